"""A small course, built without running it, and a learner's hands on its notebook."""

import json
from pathlib import Path

from lessonlib.authoring.handout import make_handout
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.source import read_lesson
from lessonlib.learner.safe_changes import LOCK

LESSON = """# %% [markdown]
# # Sums

# %%
from lessonlib import check
start = 1

# %% [markdown]
# Double a number, and see [the next lesson](02_b.ipynb).

# %%
def double(n):
    ### BEGIN SOLUTION
    return 2 * n  # the_key
    ### END SOLUTION

# %%
with check("double"):
    assert double(2) == 4, "Twice."

# %% [markdown]
# Hint: add it to itself.

# %%
print("half way", start)

# %%
def halve(n):
    ### BEGIN SOLUTION
    return n / 2  # the_key
    ### END SOLUTION

# %%
with check("halve"):
    assert halve(4) == 2, "Half."
"""
ANSWER = "def double(n):\n    return n + n"


def publish(text=LESSON, name="01_a"):
    """Write a source in ./course, its notebook, and ./handout."""
    source = Path(f"course/notebooks/source/{name}.py")
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text, encoding="utf-8")
    lesson = read_lesson(source)
    Path(f"course/notebooks/{name}.ipynb").write_text(notebook(lesson, "learner", {}), encoding="utf-8")
    return make_handout(Path("handout"), Path("course"), {f"{name}.ipynb": notebook(lesson, "handout", {}).encode()})


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != LOCK)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def text_of(cell):
    return "".join(cell["source"])


def code(source, id):
    return {"cell_type": "code", "id": id, "metadata": {}, "source": source, "outputs": [], "execution_count": None}


class Sheet:
    """A notebook, saved as the `with` block ends."""

    def __init__(self, path="work/01_a.ipynb", content=None):
        self.path = Path(path)
        self.notebook = content or json.loads(self.path.read_bytes())
        self.cells = self.notebook["cells"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.path.write_text(json.dumps(self.notebook), encoding="utf-8")

    def texts(self, kind="code"):
        return ["".join(cell["source"]) for cell in self.cells if cell["cell_type"] == kind]

    def cell(self, text):
        return next(cell for cell in self.cells if text in "".join(cell["source"]))

    def add_after(self, text, source):
        self.cells.insert(self.cells.index(self.cell(text)) + 1, code(source, f"added-{len(self.cells)}"))
