"""Print the figures as Markdown rows. Exits 1 if one misses its bound."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import accuracy, grading, long_traces, serving, site, skill_scan, transcripts, word_matching, workbook

BENCHMARKS = {
    "workbook": workbook.measure,
    "accuracy": accuracy.measure,
    "skills": skill_scan.measure,
    "traces": long_traces.measure,
    "transcripts": transcripts.measure,
    "serve": serving.measure,
    "words": word_matching.measure,
    "nbgrader": grading.measure_compatibility,
    "grading": grading.measure,
    "site": site.measure,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := [name for name in names if name not in BENCHMARKS]:
    parser.error(f"there is no benchmark {unknown[0]}")
missed = False
for name in names:
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
                missed |= not figure.holds
        except LookupError as missing:
            if type(missing) is not LookupError:
                raise
            print(f"Skipped: {missing}.")
raise SystemExit(missed)
