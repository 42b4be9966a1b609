"""Open a file or a folder, and hand it to the reader for its kind."""

import os
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.usage import whole
from lessonlib.terminal import printable
from lessonlib.trace.import_notes import Chosen, Listed, PassedOver
from lessonlib.trace.importers.captures import BUNDLE, CaptureReader, unbundled
from lessonlib.trace.importers.json_lines import Progress, Values, as_object, noting, values_in
from lessonlib.trace.importers.providers import COUNT_TOKENS, MESSAGES
from lessonlib.trace.importers.raw_bodies import INDEX, REQUEST, RESPONSE, read_bodies
from lessonlib.trace.importers.transcripts.files import companions, is_row, transcripts_in
from lessonlib.trace.importers.transcripts.session import read_session
from lessonlib.trace.reading import SavedReader
from lessonlib.trace.trace import Trace
from lessonlib.trace.writing import FORMAT

MAX_CAPTURE_BYTES = 512 * 1024**2
TELLING_LINES = 100
NOT_THERE = N_("{path} is not a file or a folder. Give the path of a capture, a transcript or a saved trace.")
NEVER_ASKED = N_("The model was never asked in any transcript in {folder}, so there is nothing to show.")
NO_REQUEST = N_("{file} is a Claude Code transcript with no request to the model{cause}. Try its folder.")
NO_FILES = N_(
    "{folder} holds no transcript and no .json or .jsonl file. Give a folder of request bodies, or a "
    "Claude Code project's folder, which is in ~/.claude/projects."
)


class NoRequest(UserError):
    """A transcript in which the model was never asked."""


def open_trace(path: str | os.PathLike[str], *, max_bytes: int = MAX_CAPTURE_BYTES) -> Trace:
    """Open a saved trace, a Claude Code transcript or project folder, request bodies, or a capture tool's log.

    Lines that cannot be read are listed in the trace's `problems`; the rest still opens.
    """
    return read_trace(path, max_bytes, lambda length: None)


def read_trace(path: str | os.PathLike[str], max_bytes: int, progress: Progress) -> Trace:
    place = Path(path).expanduser()
    if place.is_dir():
        return _read_folder(place, max_bytes, progress)
    if not place.is_file():
        raise UserError(printable(_(NOT_THERE).format(path=path)))
    _check_size(place, [place], max_bytes)
    values, start = values_in(place, progress), []
    for number, value in islice(values, TELLING_LINES):  # up to the first that shows what kind of file this is
        start.append((number, value))
        if is_row(value):
            return _read_transcript(place, chain(start, values), max_bytes, progress)
        if as_dict(value).keys() & {"format", "request", "messages", BUNDLE}:
            break
    return _read_captures(place, {place: chain(start, values)}, progress)


def _check_size(place: Path, files: list[Path], max_bytes: int) -> None:
    if sum(file.stat().st_size for file in files) > max_bytes:
        words = _("{place} is over the limit of {limit:,} bytes for a capture.")
        if files != [place]:
            words = _("{place}, with all {n} files that belong to it, is over the limit of {limit:,} bytes.")
        remedy = _("Split it, or open it in Python with open_trace(path, max_bytes=...).")
        raise UserError(join_sentences(words.format(place=printable(place), n=len(files), limit=max_bytes), remedy))


def _read_folder(folder: Path, max_bytes: int, progress: Progress) -> Trace:
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    has_raw_bodies = any(file.name.endswith(REQUEST) for file in files)
    if not has_raw_bodies and (listing := transcripts_in(folder)):
        return _read_newest(folder, listing, max_bytes, progress)
    endings = (REQUEST, RESPONSE, INDEX) if has_raw_bodies else (".json", ".jsonl")
    wanted = [file for file in files if file.name.lower().endswith(endings)]
    if not wanted:
        raise UserError(printable(_(NO_FILES).format(folder=folder)))
    _check_size(folder, wanted, max_bytes)
    wanted.sort(key=lambda file: (file.stat().st_mtime, len(file.name)))  # 2.json comes before 10.json
    values = {file: values_in(file, progress) for file in wanted}
    trace = read_bodies(values) if has_raw_bodies else _read_captures(folder, values, progress)
    if has_raw_bodies and not trace.events:
        raise _nothing_in(folder, trace, _("a request body in each *.request.json"))
    if others := [file.name for file in files if file not in values]:
        trace.remarks.append(PassedOver(tuple(others)))
    return trace


def _read_newest(folder: Path, listing: list[Listed], max_bytes: int, progress: Progress) -> Trace:
    for listed in listing:
        with suppress(NoRequest):
            trace = read_trace(folder / listed.name, max_bytes, progress)
            trace.remarks.insert(0, Chosen(listed.name, tuple(listing)))
            return trace
    raise UserError(printable(_(NEVER_ASKED).format(folder=folder)))


def _read_transcript(file: Path, values: Values, max_bytes: int, progress: Progress) -> Trace:
    others = companions(file)
    _check_size(file, [file, *others], max_bytes)
    trace = read_session({file: values} | {other: values_in(other, progress) for other in others})
    if not trace.exchanges:
        cause = _(" ({aside})").format(aside=trace.problems[0]) if trace.problems else ""
        raise NoRequest(printable(_(NO_REQUEST).format(file=file, cause=cause)))
    return trace


def _read_captures(place: Path, files: dict[Path, Values], progress: Progress, endpoint: str = MESSAGES) -> Trace:
    trace, captures, saved = Trace(), CaptureReader(endpoint), None
    for file, values in files.items():
        saved = None
        for number, value in unbundled(values):
            if as_dict(value).get("format") == FORMAT:
                saved = SavedReader(value)
                trace.skipped += whole(value.get("skipped"))
                trace.remarks += saved.remarks
                continue
            with noting(trace.problems, file, number):
                (saved or captures).read(as_object(value), trace)
    if trace.events or (saved and not trace.problems):  # a saved trace may be empty
        return trace
    if trace.skipped and endpoint == MESSAGES:  # a capture of nothing but token counts still has requests to show
        return _read_captures(place, {file: values_in(file, progress) for file in files}, progress, COUNT_TOKENS)
    raise _nothing_in(place, trace, _("a saved trace, a transcript, request bodies or a capture tool's log"))


def _nothing_in(place: Path, trace: Trace, expected: str) -> UserError:
    cause = next(iter(trace.problems), _("only other endpoints") if trace.skipped else _("it is empty"))
    words = _("{place} holds no Messages API request ({cause}). Expected {expected}.")
    return UserError(printable(words.format(place=place, cause=cause, expected=expected)))
