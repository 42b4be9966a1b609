"""Grading a class, beside real nbgrader on the same submissions."""

import csv
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.figures import Figure, seconds
from benchmarks.rivals import rival_program

LESSON = "03_load_skill_round_trip"
LESSONLIB = [sys.executable, "-m", "lessonlib"]


def nbgrader(folder: Path, *arguments: str) -> None:
    program = rival_program("nbgrader")
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}  # it looks for alembic
    subprocess.run([program, *arguments], cwd=folder, env=environment, check=True, capture_output=True)


def set_up_class(folder: Path, size: int) -> None:
    """Alternate learners hand in nbgrader's blank release and the solved notebook."""
    solved = folder / "source" / "one"
    subprocess.run([*LESSONLIB, "build", LESSON, "--check", "--solved", solved], check=True, capture_output=True)
    (folder / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "workbook"\n')
    nbgrader(folder, "generate_assignment", "one")
    for n in range(size):
        kind, origin = ("solved", solved) if n % 2 else ("blank", folder / "release" / "one")
        shutil.copytree(origin, folder / "submitted" / f"{kind}{n}" / "one")


def nbgrader_shares(folder: Path) -> dict[str, float]:
    nbgrader(folder, "export")
    with (folder / "grades.csv").open() as file:
        return {row["student_id"]: float(row["score"]) / float(row["max_score"]) for row in csv.DictReader(file)}


def grade(pile: Path, out: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and its kernels together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*LESSONLIB, "grade", pile, "--out", out], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def measure_compatibility(scratch: Path) -> Iterator[Figure]:
    set_up_class(scratch, 2)
    nbgrader(scratch, "autograde", "one")
    shares = nbgrader_shares(scratch)
    yield Figure("nbgrader's marks for a blank lesson (%)", 100 * shares["blank0"], 0)
    yield Figure("nbgrader's marks for a solved lesson (%)", 100 * shares["solved1"], 100, at_least=True)


def measure(scratch: Path) -> Iterator[Figure]:
    set_up_class(scratch, 30)
    for learner in sorted((scratch / "submitted").iterdir())[12:18]:
        shutil.copytree(learner, scratch / "few" / learner.name)
    ours, memory = grade(scratch / "submitted", scratch / "ours.csv")
    _, memory_of_few = grade(scratch / "few", scratch / "few.csv")
    theirs = seconds(lambda: nbgrader(scratch, "autograde", "one"))
    shares = nbgrader_shares(scratch)
    with (scratch / "ours.csv").open(encoding="utf-8-sig") as file:
        assert all(
            float(row["points"]) / float(row["max_points"]) == shares[row["learner"]] for row in csv.DictReader(file)
        )
    yield Figure(
        "nbgrader ÷ lessonlib grade, 30 submissions",
        theirs / ours,
        2,
        f"{theirs:.0f} s and {ours:.0f} s, same marks",
        at_least=True,
    )
    yield Figure(
        "Peak memory, 30 submissions ÷ 6", memory / memory_of_few, 1.2, f"{memory:.0f} MB and {memory_of_few:.0f} MB"
    )
