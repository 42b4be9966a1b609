"""Scanning skills, against just reading the files and against the spec's reference library."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, best_of
from benchmarks.rivals import rival_program
from lessonlib import scan_skills

# The forms that published skills use: plain, quoted and folded.
DESCRIPTIONS = ("{}", '"{}"', ">-\n  {}\n  Ask when unsure.")
REFERENCE = """
import sys, time, pathlib, skills_ref
start = time.perf_counter()
found = [skills_ref.read_properties(path.parent) for path in pathlib.Path(sys.argv[1]).rglob("SKILL.md")]
print(time.perf_counter() - start, len(found))
"""


def write_skills(root: Path, count: int) -> Path:
    for n in range(count):
        folder = root / f"group-{n // 100}" / f"skill-{n}"
        folder.mkdir(parents=True)
        description = DESCRIPTIONS[n % 3].format(
            f"Prepare report {n} from a table of figures. Use it for monthly totals. " * 3
        )
        header = f"name: skill-{n}\ndescription: {description}\nlicense: MIT\nmetadata:\n  version: '1.0'"
        (folder / "SKILL.md").write_text(f"---\n{header}\n---\n" + "Check the figures twice.\n" * 250)
    return root


def walk_and_read(root: Path) -> None:
    for folder, _, files in os.walk(root):
        for name in files:
            with open(os.path.join(folder, name), "rb") as file:
                file.read(4096)


def measure(scratch: Path) -> Iterator[Figure]:
    small, large = write_skills(scratch / "small", 2000), write_skills(scratch / "large", 20_000)
    assert len(scan_skills(small).skills) == 2000
    floor, scan, tenfold = best_of(
        5, lambda: walk_and_read(small), lambda: scan_skills(small), lambda: scan_skills(large)
    )
    yield Figure(
        "Scan of 2,000 skills ÷ walking and reading 4 KB of each",
        scan / floor,
        None,
        f"{scan * 1000:.0f} ms and {floor * 1000:.0f} ms",
    )
    yield Figure("Scan of 20,000 skills ÷ 2,000", tenfold / scan, 15, f"{tenfold:.2f} s")
    took, found = subprocess.check_output([rival_program("python"), "-c", REFERENCE, small], text=True).split()
    assert found == "2000"
    yield Figure("skills-ref ÷ our scan", float(took) / scan, None, f"{float(took):.1f} s")
