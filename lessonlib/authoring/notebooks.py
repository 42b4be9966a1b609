"""A lesson as a notebook, in each of the forms that people get."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lessonlib.authoring.blocks import rows_in
from lessonlib.authoring.source import HINT, Cell, Exercise, Lesson, literal_arguments
from lessonlib.i18n import ENGLISH, _
from lessonlib.learner.cells import cell_id, scoped
from lessonlib.learner.links import Titles, fitted
from lessonlib.locations import course_id
from lessonlib.messages.json_values import Json
from lessonlib.views.widgets.prediction import seal

Form = Literal["learner", "solved", "handout"]
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
PREDICTION = re.compile(r"(#.*\n)*(?=predict\()")


def as_given(cell: Cell) -> str:
    """A code cell as learners get it: an answer as its stub, a check without hidden tests, and a prediction sealed."""
    if comments := PREDICTION.match(cell.visible):
        with suppress(SyntaxError, ValueError, TypeError, AttributeError):  # then it is not one call of plain values
            values, named = literal_arguments(cell.visible)
            return cell.stub or comments[0] + _sealed_call(*values, **named)
    return cell.stub or scoped(cell.visible)


def _sealed_call(question: Any, choices: Any, answer: Any) -> str:
    asked, *offered = (json.dumps(text, ensure_ascii=False) for text in (question, *choices))
    listed = "".join(f"        {choice},\n" for choice in offered)
    sealed = "".join(f'    "{part}"\n' for part in re.findall(".{1,88}", seal(choices, answer)))
    return f"predict(\n    {asked},\n    [\n{listed}    ],\n{sealed})"


def notebook(lesson: Lesson, form: Form, outputs: dict[str, list[Json]], titles: Titles | None = None) -> str:
    """With `titles`, its links are fitted to those lessons. A hand-out's are fitted as it is delivered."""
    cells, is_solved = [], form == "solved"
    unpointed = None  # an exercise whose pointer follows its check and hints
    unwanted = "not-in-handout" if form == "handout" else "only-in-handout"
    for cell in lesson.cells:
        if unwanted in cell.metadata.get("tags", []) or not (is_solved or cell.visible.strip()):
            continue
        if unpointed and cell.kind != "hint":
            cells.append(_pointer(lesson, unpointed))
            unpointed = None
        if cell.kind in ("hint", "markdown"):
            cells.append(_text_cell(cell, is_solved))
        else:
            cells.append(_code_cell(lesson, cell, is_solved, outputs.get(cell.id)))
        cells[-1].metadata.update(cell.metadata)
        if form == "learner" and cell.kind == "check":
            unpointed = _exercise_of(lesson, cell)
    if unpointed:
        cells.append(_pointer(lesson, unpointed))
    for made in cells:
        if titles and made.cell_type == "markdown":
            made.source = fitted(made.source, f"{lesson.name}.ipynb", titles, made is cells[-1])
    if lesson.untranslated:
        notice = _("> Parts of this lesson have changed since it was translated, and are in English.")
        cells.insert(1, new_markdown_cell(notice, id="untranslated"))
    ours: Json = {"lesson": lesson.name, "course": course_id(lesson.path.resolve().parent.parent.parent)}
    ours["versions"] = {cell.id: cell.version for cell in lesson.cells if cell.version}
    if lesson.language != ENGLISH:
        ours["language"] = lesson.language
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, "lessonlib": ours}
    return nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n"


def _exercise_of(lesson: Lesson, check: Cell) -> Exercise:
    return next(exercise for exercise in lesson.exercises if exercise.check is check)


def _for_nbgrader(cell: Cell, **role: object) -> Json:
    plain = {"grade": False, "locked": False, "solution": False, "task": False}
    return {"grade_id": cell.id, "schema_version": 3} | plain | role


def _text_cell(cell: Cell, is_solved: bool) -> Any:
    text = cell.text if is_solved else cell.visible
    if label := HINT.match(text):
        hint = text[label.end() :].strip()
        text = _folded(_("Hint"), hint[:1].upper() + hint[1:])
    made = new_markdown_cell(text, id=cell.id)
    if is_solved and rows_in("MARK SCHEME", cell.text):  # nbgrader allows one only in a task
        made.metadata["nbgrader"] = _for_nbgrader(cell, locked=True, task=True, points=0)
    return made


def _code_cell(lesson: Lesson, cell: Cell, is_solved: bool, outputs: list[Json] | None) -> Any:
    made = new_code_cell(cell.runnable if is_solved else as_given(cell), id=cell.id)
    if cell.kind == "check" or PREDICTION.match(cell.visible):  # these start folded to their first line
        made.metadata["jupyter"] = {"source_hidden": True}
    if is_solved and cell.kind == "answer":
        made.metadata["nbgrader"] = _for_nbgrader(cell, solution=True)
    if is_solved and cell.kind == "check":
        points = _exercise_of(lesson, cell).points
        made.metadata["nbgrader"] = _for_nbgrader(cell, grade=True, locked=True, points=points)
    if outputs is not None:
        made.execution_count = lesson.code.index(cell) + 1
        numbered = {"execution_count": made.execution_count}
        made.outputs = nbformat.from_dict([out | numbered if "execution_count" in out else out for out in outputs])
    return made


def _pointer(lesson: Lesson, exercise: Exercise) -> Any:
    number = lesson.name.partition("_")[0]
    name = number if number.isdecimal() else lesson.name
    code = f'from lessonlib import solution\nsolution("{name}", "{exercise.name}")'
    how = _("Run this in a new cell:") + f"\n\n```python\n{code}\n```"
    pointer = _folded(_("Still stuck? See a worked solution"), how)
    return new_markdown_cell(pointer, id=cell_id("pointer", exercise.name))


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>"
