"""The command that audits recorded traffic."""

import argparse
import gc
from pathlib import Path

from lessonlib.cli.common import Commands, command, say

QUICK_BYTES = 10_000_000  # a smaller capture is read before a progress bar could be


def view(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from lessonlib.files import write_atomically
    from lessonlib.trace.opening import MAX_CAPTURE_BYTES, read_trace
    from lessonlib.views.findings import audit
    from lessonlib.views.page import page
    from lessonlib.views.problems import trace_summary

    gc.set_threshold(200_000)  # a trace is many small objects that stay alive, and sweeping them often is slow
    size = options.file.stat().st_size if options.file.is_file() else None
    with tqdm(
        desc="Reading", total=size, unit="B", unit_scale=True, leave=False, disable=(size or 0) < QUICK_BYTES
    ) as bar:
        trace = read_trace(options.file, MAX_CAPTURE_BYTES, bar.update)
    if options.html and options.html.exists() and options.html.samefile(options.file):
        raise ValueError("--html names the capture itself. Choose another file for the page.")
    findings = audit(trace)
    say(f"{trace_summary(trace)}\n{findings}")
    if options.html:
        write_atomically(options.html, [page(trace, findings, options.file.name)])
        say(f"The page is in {options.html}.")
    return 1 if trace.problems or findings else 0


def add_commands(commands: Commands) -> None:
    parser = command(commands, view, "audit a capture, and write it as one HTML page")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--html", type=Path, metavar="OUT", help="where to write the page")
