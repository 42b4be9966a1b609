"""A lesson as a notebook, in each of the forms that people get."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, Literal

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lessonlib.authoring.source import HINT, Cell, Exercise, Lesson, id_part
from lessonlib.authoring.syntax import lone_call
from lessonlib.i18n import ENGLISH, _
from lessonlib.learner.hidden import blocks_by_row
from lessonlib.messages.json_values import Json
from lessonlib.views.prediction import seal

Form = Literal["learner", "solved", "handout"]
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
PREDICTION = re.compile(r"(#.*\n)*(?=predict\()")


def as_given(cell: Cell) -> str:
    """A code cell as the learner gets it: an answer as its stub, a check without its hidden tests, and a prediction
    with its answer sealed."""
    if cell.stub:
        return cell.stub
    if comments := PREDICTION.match(cell.visible):
        with suppress(SyntaxError, ValueError, TypeError, AttributeError):  # then it is not one call of plain values
            call = lone_call(cell.visible)
            named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            return comments[0] + _sealed_call(*map(ast.literal_eval, call.args), **named)
    return cell.visible


def _sealed_call(question: str, choices: dict[str, str], answer: str) -> str:
    asked, *offered = (json.dumps(text, ensure_ascii=False) for text in (question, *choices))
    listed = "".join(f"        {choice},\n" for choice in offered)
    sealed = "".join(f'    "{part}"\n' for part in re.findall(".{1,88}", seal(choices, answer)))
    return f"predict(\n    {asked},\n    [\n{listed}    ],\n{sealed})"


def notebook(lesson: Lesson, form: Form, outputs: dict[str, list[Json]]) -> str:
    cells = []
    for position, cell in enumerate(lesson.cells):
        if form != "solved" and not cell.visible.strip():
            continue  # all of it is a mark scheme
        if cell.kind in ("hint", "markdown"):
            cells.append(_text_cell(cell, form == "solved"))
        else:
            cells.append(_code_cell(lesson, cell, form == "solved", outputs.get(cell.id)))
        if form == "learner" and (exercise := _exercise_ending_at(lesson, position)):
            cells.append(_pointer(lesson, exercise))
    if lesson.untranslated:
        notice = _("> Parts of this lesson have changed since it was translated, and are in English.")
        cells.insert(1, new_markdown_cell(notice, id="untranslated"))
    ours = {"lesson": lesson.name}
    if lesson.language != ENGLISH:
        ours["language"] = lesson.language
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, "lessonlib": ours}
    return nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n"


def _text_cell(cell: Cell, is_solved: bool) -> Any:
    text = cell.text if is_solved else cell.visible
    if label := HINT.match(text):
        hint = text[label.end() :].strip()
        text = _folded(_("Hint"), hint[:1].upper() + hint[1:])
    made = new_markdown_cell(text, id=cell.id)
    if is_solved and "MARK SCHEME" in blocks_by_row(cell.text):  # nbgrader allows one only in a task
        role = {"grade": False, "locked": True, "solution": False, "task": True, "points": 0}
        made.metadata["nbgrader"] = {"grade_id": cell.id, "schema_version": 3, **role}
    return made


def _code_cell(lesson: Lesson, cell: Cell, is_solved: bool, outputs: list[Json] | None) -> Any:
    made = new_code_cell(cell.text if is_solved else as_given(cell), id=cell.id)
    is_check = cell.kind == "check"
    if is_check or PREDICTION.match(cell.visible):  # these start folded to their first line
        made.metadata["jupyter"] = {"source_hidden": True}
    if is_solved and cell.kind != "code":
        role = {"grade": is_check, "locked": is_check, "solution": not is_check, "task": False}
        made.metadata["nbgrader"] = {"grade_id": cell.id, "schema_version": 3, **role}
        if is_check:
            made.metadata["nbgrader"]["points"] = next(each.points for each in lesson.exercises if each.check is cell)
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
    return new_markdown_cell(pointer, id=f"pointer-{id_part(exercise.name)}")


def _exercise_ending_at(lesson: Lesson, position: int) -> Exercise | None:
    """An exercise ends with its check, or with the last of the hints right after it."""
    if position + 1 < len(lesson.cells) and lesson.cells[position + 1].kind == "hint":
        return None
    last = next((cell for cell in reversed(lesson.cells[: position + 1]) if cell.kind != "hint"), None)
    return next((exercise for exercise in lesson.exercises if exercise.check is last), None)


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>"
