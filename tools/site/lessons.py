"""A built notebook as the parts of a readable page. It is the learner's form, so it holds no solution."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from lessonlib.authoring.notebooks import PREDICTION
from lessonlib.learner.notebook_files import read_notebook
from lessonlib.messages.json_values import Json
from tools.site.places import NEED_AN_INSTALL
from tools.site.prose import with_page_links

Kind = Literal["text", "code", "prediction", "answer", "check"]
SCROLLING = '<div style="overflow-x:auto"'  # around a wide table. Keys can scroll it only if it takes the focus
RUN_THIS_CELL = re.compile(r'<div style="opacity[^"]*">[^<]*(kernel|内核)[^<]*</div>')  # a page has a button for that


@dataclass(frozen=True)
class Output:
    text: str
    html: Markup = Markup()

    @property
    def needs_kernel(self) -> bool:
        """A widget's still picture does, unless it brings its own script, as a stepper's does."""
        return "lessonlib-twin" in self.html and "<script" not in self.html


@dataclass(frozen=True)
class Cell:
    id: str
    kind: Kind
    source: str
    outputs: list[Output]


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    cells: list[Cell]

    @property
    def runs_in_browser(self) -> bool:
        return self.name not in NEED_AN_INSTALL

    def answer_to(self, check: Cell) -> Cell:
        """The first cell of the exercise that this check ends."""
        first = check
        for cell in reversed(self.cells[: self.cells.index(check)]):
            if cell.kind == "check":
                break
            if cell.kind == "answer":
                first = cell
        return first


def built_notebook(path: Path) -> Json:
    if not (notebook := read_notebook(path.read_bytes())):
        raise ValueError(f"{path} cannot be read as a notebook.")
    return notebook


def read_lesson(path: Path) -> Lesson:
    cells = [_cell(cell) for cell in built_notebook(path)["cells"]]
    heading = cells[0].source.partition("\n")[0]
    if not heading.startswith("# "):
        raise ValueError(f"{path} does not begin with a heading, which its page needs as a title.")
    return Lesson(path.stem, heading.removeprefix("# "), cells)


def _cell(cell: Json) -> Cell:
    return Cell(cell["id"], _kind(cell), cell["source"], [read_output(each) for each in cell.get("outputs", [])])


def _kind(cell: Json) -> Kind:
    if cell["cell_type"] != "code":
        return "text"
    if PREDICTION.match(cell["source"]):
        return "prediction"
    if cell["id"].startswith("answer-"):
        return "answer"
    if any("lessonlib" in output.get("metadata", {}) for output in cell["outputs"]):  # a verdict
        return "check"
    return "code"


def read_output(output: Json) -> Output:
    if output["output_type"] == "stream":
        return Output("".join(output["text"]))
    forms = output["data"]
    html = "".join(forms.get("text/html", "")).replace(SCROLLING, f'{SCROLLING} tabindex="0"')
    if "lessonlib-twin" in html:
        html = RUN_THIS_CELL.sub("", html)
    return Output("".join(forms["text/plain"]), with_page_links(html))
