"""Grading a class, beside real nbgrader on the same submissions."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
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


def set_up_class(folder: Path, size: int, kinds: tuple[str, ...] = ("blank", "solved")) -> None:
    """Learners take turns at handing in each kind of notebook. The blank one is nbgrader's own release."""
    solved = folder / "source" / "one"
    built = subprocess.run([*LESSONLIB, "build", LESSON, "--check", "--solved", solved], capture_output=True)
    assert (solved / f"{LESSON}.ipynb").is_file(), built.stdout + built.stderr
    (folder / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "workbook"\n')
    nbgrader(folder, "generate_assignment", "one")
    for n in range(size):
        kind = kinds[n % len(kinds)]
        origin = folder / "release" / "one" if kind == "blank" else solved
        handed_in = shutil.copytree(origin, folder / "submitted" / f"{kind}{n}" / "one")
        if kind == "flawed":
            spoil_an_answer(handed_in / f"{LESSON}.ipynb")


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


def spoil_an_answer(path: Path) -> None:
    """A wrong answer and a scratch cell."""
    notebook = json.loads(path.read_bytes())
    answer = next(cell for cell in notebook["cells"] if cell["id"] == "answer-pair")
    answer["source"] = "def result_for(call, load):\n    return {}"
    next(cell for cell in notebook["cells"] if cell["id"] == "check-pair")["outputs"] = []  # a saved pass is a doubt
    scratch = {"cell_type": "code", "id": "scratch", "metadata": {}, "outputs": [], "execution_count": None}
    notebook["cells"].insert(notebook["cells"].index(answer), scratch | {"source": "print(TASK)"})
    path.write_text(json.dumps(notebook))


def our_shares(path: Path) -> dict[str, float]:
    earned, possible = Counter[str](), Counter[str]()
    with path.open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            earned[row["learner"]] += int(row["points"])
            possible[row["learner"]] += int(row["max_points"])
    return {learner: earned[learner] / possible[learner] for learner in possible}


def measure(scratch: Path, size: int = 30, factor: int = 10) -> Iterator[Figure]:
    set_up_class(scratch, size, ("blank", "solved", "flawed"))
    ours, memory = grade(scratch / "submitted", scratch / "ours.csv")
    theirs = seconds(lambda: nbgrader(scratch, "autograde", "one"))
    shares = nbgrader_shares(scratch)
    assert our_shares(scratch / "ours.csv") == shares and len(set(shares.values())) == 3
    detail = f"{theirs:.0f} s and {ours:.0f} s, same marks"
    yield Figure(f"nbgrader ÷ lessonlib grade, {size} submissions", theirs / ours, 4, detail, at_least=True)
    for learner, copy in product(sorted((scratch / "submitted").iterdir()), range(factor)):
        shutil.copytree(learner, scratch / "many" / f"{learner.name}-{copy}")
    ours_for_many, memory_for_many = grade(scratch / "many", scratch / "many.csv")
    assert our_shares(scratch / "many.csv") == {f"{name}-{n}": shares[name] for name in shares for n in range(factor)}
    sizes = f"{size * factor} submissions ÷ {size}"
    yield Figure(f"Time, {sizes}", ours_for_many / ours, 1.2 * factor, f"{ours_for_many:.0f} s and {ours:.0f} s")
    yield Figure(f"Peak memory, {sizes}", memory_for_many / memory, 15, f"{memory_for_many:.0f} MB and {memory:.0f} MB")
