import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from support import lessonlib

SECOND = """
# %%
def shout(text):
    ### BEGIN SOLUTION
    return text.upper()
    ### END SOLUTION

# %%
with check("shout", points=2):
    assert shout("a") == "A" and "total" in Workspace("project").read("expected.txt"), "=Louder."

# %%
### WRONG ANSWER: unchanged
### EXPECT: Louder
def shout(text):
    return text
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    lessonlib("new", "01_sample", "--course", folder)
    with (folder / "notebooks/source/01_sample.py").open("a") as source:
        source.write(SECOND)
    assert lessonlib("build", "--course", folder, "--solved", folder / "solved").returncode == 0
    return folder


def code(source):
    return {"cell_type": "code", "source": source}


def submit(course, path, edit=lambda cells: cells, origin="solved", bare=False):
    notebook = json.loads((course / origin / "01_sample.ipynb").read_bytes())
    cells = [cell | {"source": "".join(cell["source"])} for cell in notebook["cells"] if cell["cell_type"] == "code"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": edit(cells), "metadata": {} if bare else notebook["metadata"]}))


def between(source):
    """After the first exercise's check, and before the second exercise."""
    return lambda cells: [*cells[:4], code(source), *cells[4:]]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_mixed_pile_is_graded_to_the_end(course, tmp_path):
    pile = tmp_path / "pile"
    cases = {
        "solved": (3, {}),
        "blank": (0, {"origin": "notebooks"}),
        "blanked-checks": (
            0,
            {
                "origin": "notebooks",
                "edit": lambda cells: [
                    c | {"source": 'with check("x"):\n    pass'} if "check-" in c["id"] else c for c in cells
                ],
            },
        ),
        "only-answers": (3, {"edit": lambda cells: [cell for cell in cells if "answer" in cell["id"]]}),
        "duplicated": (3, {"edit": lambda cells: [cell for cell in cells for _ in range(2)]}),
        "no-ids": (3, {"bare": True, "edit": lambda cells: [code(cell["source"]) for cell in cells]}),
        "answer-at-the-end": (2, {"origin": "notebooks", "edit": lambda cells: [*cells, code("shout = str.upper")]}),
        "=cmd|学生": (1, {"edit": lambda cells: [c | {"source": c["source"].replace(".upper()", "")} for c in cells]}),
        "sees-no-key": (
            3,
            {
                "edit": between(
                    "import os\nif 'sample-secret' in str(os.environ): os._exit(1)\nconnect(live=True)\ninput()"
                )
            },
        ),
        "loops": (1, {"edit": between("while True: print('x' * 999)")}),
        "dies": (1, {"edit": between("import os; os._exit(1)")}),
        "hoards": (1, {"edit": between("import time\nheap = b'x' * 900_000_000\ntime.sleep(60)")}),
    }
    for learner, (_, how) in cases.items():
        submit(course, pile / learner / "sub folder" / "renamed (1).ipynb", **how)
    (pile / "solved/sub folder/data/project").mkdir(parents=True)
    (pile / "solved/sub folder/data/project/expected.txt").write_text("tampered")
    (pile / "solved/sub folder/.lessonlib.json").write_text("{}")
    submit(course, pile / "duplicated/01_sample.ipynb", origin="notebooks")
    (pile / "corrupt").mkdir()
    (pile / "corrupt/01_sample.ipynb").write_text('{"cells": [')
    (pile / "absent").mkdir()

    limits = ["--timeout", 20, "--memory", 700]
    environment = os.environ | {"ANTHROPIC_API_KEY": "sample-secret", "OTHER_TOKEN": "sample-secret"}
    done = lessonlib("grade", pile, "--out", tmp_path / "out.csv", "--course", course, *limits, env=environment)
    rows = rows_of(tmp_path / "out.csv")
    assert list(rows[0]) == ["learner", "lesson", "exercise", "status", "points", "max_points", "note"]
    assert {row["lesson"] for row in rows} == {"01_sample"} and len(rows) == 2 * (len(cases) + 2)
    earned = {name: sum(int(row["points"]) for row in rows if row["learner"].lstrip("'") == name) for name in cases}
    assert earned == {name: points for name, (points, _) in cases.items()}
    last = {row["learner"]: row for row in rows}
    assert last["'=cmd|学生"]["note"] == "'=Louder." and last["absent"]["status"] == "missing"
    for learner, cause in [
        ("loops", "20 seconds"),
        ("dies", "kernel died"),
        ("hoards", "700 MB"),
        ("corrupt", "not a readable"),
    ]:
        assert last[learner]["status"] == "error" and cause in last[learner]["note"] and cause in done.stdout
    assert done.returncode == 1 and done.stdout.index("/ shout") < done.stdout.index("/ label")


def test_an_interrupted_run_keeps_what_it_finished(course, tmp_path):
    submit(course, tmp_path / "pile/a/01.ipynb")
    submit(course, tmp_path / "pile/b/01.ipynb", between("import time; time.sleep(600)"))
    out = tmp_path / "out.csv"
    command = [
        sys.executable,
        "-m",
        "lessonlib",
        "grade",
        tmp_path / "pile",
        "--out",
        out,
        "--course",
        course,
        "--timeout",
        "600",
    ]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    ) as process:
        while process.poll() is None and not (out.exists() and rows_of(out)):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert (
        process.returncode == 130 and [(row["learner"], row["status"]) for row in rows_of(out)] == [("a", "passed")] * 2
    )


def test_misuse_is_refused(course, tmp_path):
    assert lessonlib("grade", tmp_path, "--out", tmp_path / "a.csv", "--course", course).returncode == 2
    assert lessonlib("grade", course / "solved", "--out", course / "solved/01_sample.ipynb").returncode == 2
