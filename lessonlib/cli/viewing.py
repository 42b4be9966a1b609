"""The command that audits recorded traffic."""

import argparse
import json
import math
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from lessonlib.cli.common import Commands, command, offer_language
from lessonlib.errors import UserError
from lessonlib.i18n import _, join_sentences
from lessonlib.terminal import say
from lessonlib.views.wording.figures import dollars

if TYPE_CHECKING:
    from lessonlib.views.reports.findings import Findings

JSON_FORMAT = 1


def view(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from lessonlib.files import write_atomically
    from lessonlib.trace.import_notes import Chosen
    from lessonlib.trace.importers.opening import MAX_CAPTURE_BYTES, read_trace
    from lessonlib.views.reports.findings import audit, findings_json
    from lessonlib.views.wording.trace_notes import about

    path, out = options.path.expanduser(), options.html and options.html.expanduser()
    if out and _may_be_input(out, path):
        raise UserError(
            _("--html names the capture itself, or another file of JSON: {out}. Choose another file.").format(out=out)
        )
    size = path.stat().st_size if path.is_file() else None
    with tqdm(desc=_("Reading"), total=size, unit="B", unit_scale=True, leave=False, delay=1, disable=None) as bar:
        trace = read_trace(path, MAX_CAPTURE_BYTES, bar.update)
    findings = audit(trace)
    has_failed, verdict = (bool(findings), "") if options.fail_over is None else _verdict(findings, options.fail_over)
    status = 1 if trace.problems or has_failed else 0
    if not options.json:
        say(f"{about(trace)}\n{findings}\n\n{verdict}".rstrip())
    if out:
        from lessonlib.views.stepper.page import page_bytes

        name = next((remark.opened for remark in trace.remarks if isinstance(remark, Chosen)), path.resolve().name)
        write_atomically(out, page_bytes(trace, findings, name), private=True)
    if options.json:
        remarks = [{"remark": type(remark).__name__, **asdict(remark)} for remark in trace.remarks]
        head = {"format": JSON_FORMAT, "status": status, "requests": len(trace.exchanges), "skipped": trace.skipped}
        report = {**head, "problems": trace.problems, "remarks": remarks, **findings_json(findings)}
        print(json.dumps(report, indent=2), flush=True)
        if verdict:
            print(verdict, file=sys.stderr)
    elif out:
        say(_("The page is in {file}.").format(file=out))
    return status


def _may_be_input(out: Path, path: Path) -> bool:
    """A folder or a transcript brings other files with it, by any link, so no JSON is ever written over."""
    if not out.is_file():
        return False
    if path.exists() and out.samefile(path):
        return True
    with out.open("rb") as file:
        start = file.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")
    return start.startswith((b"{", b"[")) or out.resolve().suffix.lower() in (".json", ".jsonl")


def _verdict(findings: "Findings", limit: float) -> tuple[bool, str]:
    """Whether the audit fails, and why."""
    unpriced = [finding for finding in findings if finding.saving is None and not finding.is_note]
    is_unknown = any("unknown price" in finding.caveats for finding in unpriced)
    words = _("The saving of {saving} is within the limit of {limit}.")
    if findings.saving > limit:
        words = _("The saving of {saving} is over the limit of {limit}.")
    elif is_unknown:
        words = _("A model's price is not known, so the saving cannot be shown to be within the limit of {limit}.")
    words = words.format(saving=dollars(findings.saving), limit=dollars(limit))
    if unpriced and not is_unknown:
        unjudged = _("Findings with no price, which a limit does not judge: {n}.").format(n=len(unpriced))
        words = join_sentences(words, unjudged)
    return findings.saving > limit or is_unknown, words


def _amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(text.removeprefix("$"))) < math.inf:
            return amount
    words = _("give a number of dollars, 0 or more, such as 0.50, not {text!r}")
    raise argparse.ArgumentTypeError(words.format(text=text))


def add_commands(commands: Commands) -> None:
    parser = command(commands, view, _("audit a capture or a transcript, and write it as one HTML page"))
    parser.add_argument("path", type=Path, metavar="PATH", help=_("a saved trace, a capture, a transcript or a folder"))
    parser.add_argument("--html", type=Path, metavar="OUT", help=_("where to write the page"))
    parser.add_argument("--json", action="store_true", help=_("print the audit as JSON, and nothing else"))
    parser.add_argument(
        "--fail-over",
        type=_amount,
        metavar="DOLLARS",
        help=_("let findings fail only if their fixes could save more than this in all"),
    )
    offer_language(parser, _("the language of the audit and the page"))
