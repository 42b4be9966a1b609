"""A lesson as a notebook, in each of the forms that people get."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lessonlib.authoring.blocks import rows_in
from lessonlib.authoring.source import HINT, Cell, Lesson, literal_arguments
from lessonlib.execute import Ran
from lessonlib.i18n import ENGLISH, _, speaking
from lessonlib.learner.exercise_cells import cell_id
from lessonlib.locations import course_id
from lessonlib.messages.json_values import Json
from lessonlib.views.widgets.prediction import seal

Form = Literal["learner", "solved", "handout"]
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
PREDICTION = re.compile(r"(#.*\n)*(?=predict\()")


def notebook(lesson: Lesson, form: Form, ran: dict[str, Ran]) -> str:
    """`ran` gives the outputs, by each cell's id."""
    unwanted = "not-in-handout" if form == "handout" else "only-in-handout"
    cells = []
    with speaking(lesson.language):
        for cell in lesson.cells:
            if cell.is_prose and unwanted in cell.metadata.get("tags", []):
                continue
            if form == "solved" or cell.visible.strip():
                made = _text_cell(cell, form) if cell.is_prose else _code_cell(lesson, cell, form, ran.get(cell.id))
                made.metadata.update(cell.metadata)
                cells.append(made)
        if form == "learner":
            _add_pointers(cells, lesson)
        if lesson.untranslated:
            notice = _("> Parts of this lesson have changed since it was translated, and are in English.")
            cells.insert(1, new_markdown_cell(notice, id="untranslated"))
    stamp: Json = {"lesson": lesson.name, "course": course_id(lesson.path.resolve().parent.parent.parent)}
    stamp["versions"] = {cell.id: cell.version for cell in lesson.cells if cell.version}
    if lesson.language != ENGLISH:
        stamp["language"] = lesson.language
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, "lessonlib": stamp}
    return nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n"


def _text_cell(cell: Cell, form: Form) -> Any:
    text = cell.text if form == "solved" else cell.visible
    if label := HINT.match(text):
        hint = text[label.end() :].strip()
        text = _folded(_("Hint"), hint[:1].upper() + hint[1:])
    made = new_markdown_cell(text, id=cell.id)
    if form == "solved" and rows_in("MARK SCHEME", cell.text):  # nbgrader allows one only in a task
        made.metadata["nbgrader"] = _for_nbgrader(cell, locked=True, task=True, points=0)
    return made


def _code_cell(lesson: Lesson, cell: Cell, form: Form, ran: Ran | None) -> Any:
    made = new_code_cell(cell.runnable if form == "solved" else _sealed(cell.unsolved), id=cell.id)
    if cell.kind == "check" or PREDICTION.match(cell.visible):  # these start folded to their first line
        made.metadata["jupyter"] = {"source_hidden": True}
    if form == "solved" and cell.kind == "answer":
        made.metadata["nbgrader"] = _for_nbgrader(cell, solution=True)
    if form == "solved" and cell.kind == "check":
        points = next(exercise.points for exercise in lesson.exercises if exercise.check is cell)
        made.metadata["nbgrader"] = _for_nbgrader(cell, grade=True, locked=True, points=points)
    if ran:
        made.execution_count = lesson.code.index(cell) + 1
        numbered = {"execution_count": made.execution_count}
        made.outputs = nbformat.from_dict([out | numbered if "execution_count" in out else out for out in ran.outputs])
    return made


def _for_nbgrader(cell: Cell, **role: object) -> Json:
    plain = {"grade": False, "locked": False, "solution": False, "task": False}
    return {"grade_id": cell.id, "schema_version": 3} | plain | role


def _sealed(code: str) -> str:
    """If this is one call of `predict` with plain values, its answer and reasons are encoded."""
    if comments := PREDICTION.match(code):
        with suppress(SyntaxError, ValueError, TypeError, AttributeError):
            values, named = literal_arguments(code)
            return comments[0] + _sealed_call(*values, **named)
    return code


def _sealed_call(question: Any, choices: Any, answer: Any) -> str:
    asked, *offered = (json.dumps(text, ensure_ascii=False) for text in (question, *choices))
    listed = "".join(f"        {choice},\n" for choice in offered)
    sealed = "".join(f'    "{part}"\n' for part in re.findall(".{1,88}", seal(choices, answer)))
    return f"predict(\n    {asked},\n    [\n{listed}    ],\n{sealed})"


def _add_pointers(cells: list[Any], lesson: Lesson) -> None:
    """After each check and its hints, a fold that says how to see the solution."""
    number = lesson.name.partition("_")[0]
    name = number if number.isdecimal() else lesson.name
    hints = {cell.id for cell in lesson.cells if cell.kind == "hint"}
    for exercise in lesson.exercises:
        place = [cell.id for cell in cells].index(exercise.check.id) + 1
        while place < len(cells) and cells[place].id in hints:
            place += 1
        code = f'from lessonlib import solution\nsolution("{name}", "{exercise.name}")'
        how = _("Run this in a new cell:") + f"\n\n```python\n{code}\n```"
        pointer = _folded(_("Still stuck? See a worked solution"), how)
        cells.insert(place, new_markdown_cell(pointer, id=cell_id("pointer", exercise.name)))


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>"
