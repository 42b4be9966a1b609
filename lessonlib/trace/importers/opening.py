"""Open a file or a folder, and hand it to the reader for its kind."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lessonlib.i18n import _, join_sentences
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.usage import whole
from lessonlib.trace.import_notes import Chosen, PassedOver
from lessonlib.trace.importers.bodies import REQUEST, is_body, read_bodies
from lessonlib.trace.importers.captures import BUNDLE, CaptureReader, bundled_records
from lessonlib.trace.importers.lines import Progress, as_object, no_progress, noting, values_in
from lessonlib.trace.importers.providers import COUNT_TOKENS, MESSAGES
from lessonlib.trace.importers.transcripts.files import companions, is_row, transcripts_in
from lessonlib.trace.importers.transcripts.session import read_session
from lessonlib.trace.saved import SavedReader
from lessonlib.trace.saving import FORMAT
from lessonlib.trace.trace import Trace

MAX_CAPTURE_BYTES = 512 * 1024**2
TELLING_LINES = 100
Values = Iterator[tuple[int, Any]]


class NoRequest(ValueError):
    """A transcript in which the model was never asked."""


def open_trace(path: str | os.PathLike[str], *, max_bytes: int = MAX_CAPTURE_BYTES) -> Trace:
    """Open a saved trace, a Claude Code transcript or project folder, request bodies, or a capture tool's log.

    Lines that cannot be read are listed in the trace's `problems`; the rest still opens.
    """
    return read_trace(path, max_bytes, no_progress)


def read_trace(path: str | os.PathLike[str], max_bytes: int, progress: Progress) -> Trace:
    place = Path(path).expanduser()
    if place.is_dir():
        return _read_folder(place, max_bytes, progress)
    if not place.is_file():
        raise ValueError(
            _("{path} is not a file or a folder. Give the path of a capture, a transcript or a saved trace.").format(
                path=path
            )
        )
    _check_size(place, [place], max_bytes)
    values = values_in(place, progress)
    start = _telling_start(values)
    if start and is_row(start[-1][1]):
        return _read_transcript(place, chain(start, values), max_bytes, progress)
    return _read_captures(place, [(place, chain(start, values))], progress)


def _telling_start(values: Values) -> list[tuple[int, Any]]:
    """The values up to the first that shows what kind of file this is."""
    start = []
    for number, value in islice(values, TELLING_LINES):
        start.append((number, value))
        if is_row(value) or as_dict(value).keys() & {"format", "request", "messages", BUNDLE}:
            break
    return start


def _check_size(place: Path, files: list[Path], max_bytes: int) -> None:
    if sum(file.stat().st_size for file in files) > max_bytes:
        words = _("{place} is over the limit of {limit:,} bytes for a capture.")
        if files != [place]:
            words = _("{place}, with all {n} files that belong to it, is over the limit of {limit:,} bytes.")
        remedy = _("Split it, or open it in Python with open_trace(path, max_bytes=...).")
        raise ValueError(join_sentences(words.format(place=place, n=len(files), limit=max_bytes), remedy))


def _read_folder(folder: Path, max_bytes: int, progress: Progress) -> Trace:
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    if any(file.name.endswith(REQUEST) for file in files):
        wanted = [file for file in files if is_body(file)]
        _check_size(folder, wanted, max_bytes)
        trace = read_bodies(wanted, progress)
        if not trace.events:
            raise _nothing_in(folder, trace, _("a request body in each *.request.json"))
    elif listing := transcripts_in(folder):
        for listed in listing:
            try:
                trace = read_trace(folder / listed.name, max_bytes, progress)
            except NoRequest:
                continue
            trace.remarks.insert(0, Chosen(listed.name, tuple(listing)))
            return trace
        raise ValueError(
            _("The model was never asked in any transcript in {folder}, so there is nothing to show.").format(
                folder=folder
            )
        )
    else:
        wanted = [file for file in files if file.suffix.lower() in (".json", ".jsonl")]
        if not wanted:
            raise ValueError(
                _(
                    "{folder} holds no transcript and no .json or .jsonl file. Give a folder of request bodies, or a "
                    "Claude Code project's folder, which is in ~/.claude/projects."
                ).format(folder=folder)
            )
        _check_size(folder, wanted, max_bytes)
        wanted.sort(key=lambda file: (file.stat().st_mtime, len(file.name)))  # 2.json comes before 10.json
        trace = _read_captures(folder, [(file, values_in(file, progress)) for file in wanted], progress)
    if others := sorted({*files} - {*wanted}):
        trace.remarks.append(PassedOver(tuple(file.name for file in others)))
    return trace


def _read_transcript(file: Path, values: Values, max_bytes: int, progress: Progress) -> Trace:
    others = companions(file)
    _check_size(file, [file, *others], max_bytes)
    trace = read_session([(file, values), *((other, values_in(other, progress)) for other in others)])
    if not trace.exchanges:
        cause = _(" ({aside})").format(aside=trace.problems[0]) if trace.problems else ""
        raise NoRequest(
            _("{file} is a Claude Code transcript with no request to the model{cause}. Try its folder.").format(
                file=file, cause=cause
            )
        )
    return trace


def _read_captures(place: Path, files: list[tuple[Path, Values]], progress: Progress) -> Trace:
    trace, is_saved = _read(files, MESSAGES)
    if trace.skipped and not trace.events:  # a capture of nothing but token counts still has requests to show
        trace, is_saved = _read([(file, values_in(file, progress)) for file, _values in files], COUNT_TOKENS)
    if not trace.events and (trace.problems or not is_saved):
        raise _nothing_in(place, trace, _("a saved trace, a transcript, request bodies or a capture tool's log"))
    return trace


def _nothing_in(place: Path, trace: Trace, expected: str) -> ValueError:
    cause = _("only other endpoints") if trace.skipped else _("it is empty")
    cause = trace.problems[0] if trace.problems else cause
    return ValueError(
        _("{place} holds no Messages API request ({cause}). Expected {expected}.").format(
            place=place, cause=cause, expected=expected
        )
    )


def _read(files: list[tuple[Path, Values]], endpoint: str) -> tuple[Trace, bool]:
    """The files' trace, and whether lessonlib saved it."""
    trace, captures, saved = Trace(), CaptureReader(endpoint), None
    for file, values in files:
        saved = None
        for number, value in _unbundled(file, values, trace.problems):
            if as_dict(value).get("format") == FORMAT:
                saved = SavedReader(value)
                trace.skipped += whole(value.get("skipped"))
                trace.remarks += saved.remarks
                continue
            with noting(trace.problems, file, number):
                line = as_object(value)
                for entry in [saved.read(line)] if saved else captures.read(line):
                    if entry:
                        trace.events.append(entry)
                    elif not saved:
                        trace.skipped += 1
    return trace, bool(saved)


def _unbundled(file: Path, values: Values, problems: list[str]) -> Values:
    for number, value in values:
        if BUNDLE not in as_dict(value):
            yield number, value
            continue
        with noting(problems, file, number):
            yield from [(number, record) for record in bundled_records(value)]
