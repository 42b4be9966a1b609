"""Run a lesson's own cells in this process, solved, with edits of the kind a learner makes."""

import io
from contextlib import redirect_stdout
from types import SimpleNamespace

from lessonlib.course.source import pick, read_lesson, source_paths
from lessonlib.locations import stock_course


def run_lesson(number, until, edits=None):
    """Run up to the first cell that holds `until`, after replacing each key of `edits` by its value.

    Returns the notebook's variables, with what that last cell showed as `.shown`, and all cells' as `.all_shown`.
    """
    lesson = read_lesson(pick(source_paths(stock_course()), number))
    cells = [cell.text for cell in lesson.code if cell.kind != "check" or until in cell.text]
    cells = cells[: next(n for n, text in enumerate(cells) if until in text) + 1]
    for old, new in (edits or {}).items():
        assert any(old in text for text in cells), f"The lesson no longer holds {old!r}."
        cells = [text.replace(old, new) for text in cells]
    variables, everything = {"__name__": "__main__"}, []
    for text in cells:
        with redirect_stdout(io.StringIO()) as shown:
            exec(text, variables)
        everything.append(shown.getvalue())
    return SimpleNamespace(**variables | {"shown": everything[-1], "all_shown": everything})
