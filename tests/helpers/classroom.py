"""A small course, notebooks with a learner's edits, and grading them in this process."""

import csv
import io
import json
import re
import zipfile
from contextlib import AbstractContextManager, redirect_stderr, redirect_stdout
from types import SimpleNamespace

from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.source import read_lesson
from lessonlib.cli import main
from lessonlib.execute import Ran

LESSON = "01_sample"
SOURCE = """# %%
from lessonlib import check

RATE = 2
question = "How much?"
run = {"calls": [1]}

# %%
def price(n):
    ### BEGIN SOLUTION
    return n * RATE  # only the instructor wrote this
    ### END SOLUTION

# %%
with check("price", points=1):
    assert price(3) == 3 * RATE, "Multiply by the rate."

# %%
asked = question.upper()

# %%
def shout(text):
    ### BEGIN SOLUTION
    return text.upper()
    ### END SOLUTION

# %%
with check("shout", points=2):
    assert shout(question) == asked and run["calls"], "=Louder."
    ### BEGIN HIDDEN TESTS
    assert shout("secret tea") == "SECRET TEA"
    assert shout("") == "", "Think of an empty text."
    ### END HIDDEN TESTS

# %%
### BEGIN SOLUTION
colours = ["red", "blue"]
### END SOLUTION

# %%
with check("colours", points=4):
    assert sorted(colours) == ["blue", "red"], "Name both colours."
"""
SECOND = """# %%
def half(n):
    ### BEGIN SOLUTION
    return n / 2
    ### END SOLUTION

# %%
with check("half"):
    assert half(4) == 2, "Divide."
"""
RIGHT = {
    "price": "def price(n):\n    return RATE * n",
    "shout": "def shout(text):\n    return text.upper()",
    "colours": 'colours = ["blue", "red"]',
}


def make_course(folder, source=SOURCE):
    (folder / "notebooks/source").mkdir(parents=True)
    (folder / "skills").mkdir()
    (folder / f"notebooks/source/{LESSON}.py").write_text(source, encoding="utf-8")
    (folder / "notebooks/source/02_other.py").write_text(SECOND)
    return folder


def code(source):
    return {"cell_type": "code", "source": source}


class Copy:
    """A lesson as handed out, for a test to edit."""

    def __init__(self, course, lesson=LESSON, **answers):
        self.lesson = read_lesson(course / f"notebooks/source/{lesson}.py")
        handed = json.loads(notebook(self.lesson, "handout", {}))
        self.metadata = handed["metadata"]
        self.cells = [cell | {"source": "".join(cell["source"])} for cell in handed["cells"]]
        for name, source in answers.items():
            self.cell(f"answer-{name}")["source"] = source

    def solve(self):
        for answer in (cell for cell in self.lesson.code if cell.kind == "answer"):
            rows = [
                row
                for row in answer.text.split("\n")
                if not row.strip().startswith(("### BEGIN SOLUTION", "### END SOLUTION"))
            ]
            self.cell(answer.id)["source"] = "\n".join(rows)
        return self

    def cell(self, cell_id):
        return next(cell for cell in self.cells if cell.get("id") == cell_id)

    def add(self, *sources, above=None, below=None):
        anchor = above or below
        at = self.cells.index(self.cell(anchor)) + bool(below) if anchor else len(self.cells)
        self.cells[at:at] = map(code, sources)
        return self

    def replace(self, old, new):
        assert any(old in cell["source"] for cell in self.cells), old
        self.cells = [cell | {"source": cell["source"].replace(old, new)} for cell in self.cells]
        return self

    def keep(self, is_kept):
        self.cells = [cell for cell in self.cells if is_kept(cell.get("id", ""))]
        return self

    def saved_as_passed(self, *names):
        for name in names:
            verdict = {"lessonlib": {"exercise": name, "status": "passed", "message": ""}}
            self.cell(f"check-{name}")["outputs"] = [{"output_type": "display_data", "data": {}, "metadata": verdict}]
        return self

    def strip(self):
        """As an editor does that knows neither ids nor our metadata."""
        self.cells, self.metadata = (
            [{"cell_type": each["cell_type"], "source": each["source"]} for each in self.cells],
            {},
        )
        return self

    def __bytes__(self):
        return json.dumps({"cells": self.cells, "metadata": self.metadata}).encode()


class NoKernel(AbstractContextManager):
    """For tests of whose file is whose: every check says "not yet"."""

    is_alive = True

    def __init__(self, *settings):
        pass

    def __exit__(self, *error):
        pass

    def run(self, code):
        verdicts = [
            {"exercise": name, "status": "not yet", "message": ""} for name in re.findall(r'check\("(\w+)', code)
        ]
        return Ran([{"metadata": {"lessonlib": verdict}} for verdict in verdicts])


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, bytes(content))
    return buffer.getvalue()


def lay_out(path, files):
    """As a zip or a folder, by the path's ending."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir()
        else:
            (path / name).write_bytes(bytes(content))
    return path


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grade(pile, *options):
    out, said = pile.with_name("marks.csv"), io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        status = main(["grade", *map(str, [pile, "--out", out, *options])])
    rows = rows_of(out) if status != 2 else []
    points = {}
    for row in rows:
        points[row["learner"]] = points.get(row["learner"], 0) + float(row["points"])
    marks = {(row["learner"], row["exercise"]): (row["status"], row["note"]) for row in rows}
    return SimpleNamespace(status=status, said=said.getvalue(), rows=rows, points=points, marks=marks)
