"""Run a lesson's own cells in this process, solved, with edits of the kind a learner makes."""

import atexit
import io
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from functools import cache

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from lessonlib.authoring.source import pick, read_lesson, source_paths
from lessonlib.learner.exercise_cells import scoped
from lessonlib.locations import stock_course


@cache
def _lesson(number):
    return read_lesson(pick(source_paths(stock_course()), number))


def stock_lesson(number):
    """A copy, which the test may change."""
    return deepcopy(_lesson(number))


def starts_pytest(text):
    """Lesson 18 has such a cell. It takes longer than any lesson, and uses no client of the notebook's."""
    return '"-m", "pytest"' in text


class _Displays(DisplayPublisher):
    def publish(self, data, metadata=None, *more, update=False, **options):
        if "text/plain" in data and not update:
            print(data["text/plain"])
        if verdict := (metadata or {}).get("lessonlib"):
            self.shell.verdicts[verdict["exercise"]] = verdict["status"], verdict["message"]


class _Results(DisplayHook):
    def write_output_prompt(self):
        pass

    def write_format_data(self, format_dict, md_dict=None):
        print(format_dict["text/plain"])


class _Shell(InteractiveShell):
    kernel = None  # so views show their saved form, and make no widgets

    def showtraceback(self, *details, **options):
        """`Session.run` raises the error."""


class Session:
    """One notebook's variables, and the latest verdict of each check."""

    def __init__(self):
        self._main = sys.modules["__main__"]
        self._become(None, self._main)
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"separate_out2": "", "xmode": "Minimal"})
        self._shell = _Shell.instance(config=config, display_pub_class=_Displays, displayhook_class=_Results)
        atexit.unregister(self._shell.atexit_operations)  # it would keep every test's variables to the end of the run
        self._notebook = sys.modules["__main__"]
        self.variables = self._shell.user_ns
        self.verdicts = self._shell.verdicts = {}
        self._become(None, self._main)

    @staticmethod
    def _become(shell, main):
        """Between cells the process is no notebook, so that a test's own views print their text."""
        for kind in _Shell._walk_mro():
            kind._instance = shell
        sys.modules["__main__"] = main

    @property
    def statuses(self):
        return {name: status for name, (status, _) in self.verdicts.items()}

    def run(self, text, as_built=True):
        """Run one cell, and return what it showed. A check gets its own scope, as the build gives it."""
        self._become(self._shell, self._notebook)
        try:
            with redirect_stdout(io.StringIO()) as shown, redirect_stderr(shown):
                result = self._shell.run_cell(scoped(text) if as_built else text, store_history=True)
        finally:
            self._become(None, self._main)
        if error := result.error_before_exec or result.error_in_exec:
            raise AssertionError(f"{type(error).__name__}: {error}, in:\n{text}") from error
        return shown.getvalue()

    def run_all(self, cells):
        return [self.run(cell.text) for cell in cells]

    def judge(self, exercise, *answers):
        """Run answer cells and then the check. Returns its status and message."""
        for text in (*answers, exercise.check.text):
            self.run(text)
        return self.verdicts[exercise.name]


def _edited(cells, edits):
    for old, new in (edits or {}).items():
        assert any(old in text for text in cells), f"The lesson no longer holds {old!r}."
        cells = [text.replace(old, new) for text in cells]
    return cells


class RunLesson:
    """A lesson that has run up to a cell. Its attributes are the notebook's variables."""

    def __init__(self, session, cells, shown):
        self._session, self._cells, self.shown = session, cells, shown

    def __getattr__(self, name):
        if name not in self._session.variables:
            raise AttributeError(name)
        return self._session.variables[name]

    def rerun(self, text, edits=None):
        """Run the first cell that holds this text, with these edits. Returns what it showed."""
        [cell] = _edited([next(cell for cell in self._cells if text in cell)], edits)
        return self._session.run(cell)

    @contextmanager
    def editing(self, text, edits):
        """Run that cell with these edits, and yield what it showed. Afterwards it runs again as written."""
        try:
            yield self.rerun(text, edits)
        finally:
            self.rerun(text)


def run_lesson(number, until, edits=None, as_built=True):
    """Run up to the first cell that holds `until`, after replacing each key of `edits` by its value.

    Earlier checks are left out. `.shown` is what the last cell showed. Unless `as_built`, a check keeps its variables.
    """
    code = stock_lesson(number).code
    last = next(n for n, cell in enumerate(code) if until in cell.text)
    cells = _edited([cell.text for cell in code[:last] if cell.kind != "check"] + [code[last].text], edits)
    session = Session()
    shown = [session.run(text, as_built) for text in cells]
    return RunLesson(session, [cell.text for cell in code], shown[-1])
