"""Run a lesson's own cells in this process, solved, with edits of the kind a learner makes."""

import ast
import atexit
import io
import pickle
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from types import SimpleNamespace

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from lessonlib.authoring.source import pick, read_lesson, source_paths
from lessonlib.learner.exercise_cells import scoped
from lessonlib.locations import stock_course

# IPython would tokenise and parse a cell again at each run.
_as_python = cache(TransformerManager().transform_cell)
_as_tree = cache(ast.parse)


@cache
def _pickled(path):
    return pickle.dumps(read_lesson(path))


def stock_lesson(number):
    """A copy, which the test may change."""
    return pickle.loads(_pickled(pick(source_paths(stock_course()), number)))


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
        self._shell.input_transformer_manager.transform_cell = _as_python
        self._shell.compile.ast_parse = lambda source, filename: _as_tree(source)
        # This would keep every test's variables to the end of the run, and then collect garbage once for each shell.
        atexit.unregister(self._shell.atexit_operations)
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
        self._shell.autoawait = "await" in text  # IPython would compile each cell twice to find that out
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


def run_lesson(number, until, edits=None, checks=(), as_built=True):
    """Run up to the first cell that holds `until`, after replacing each key of `edits` by its value.

    On the way it runs only the checks that hold one of `checks`. Returns the notebook's variables, with what that last
    cell showed as `.shown`, and the checks' verdicts as `.statuses`. Unless `as_built`, the checks' variables too.
    """
    code, wanted = stock_lesson(number).code, [until, *checks]
    cells = [cell.text for cell in code if cell.kind != "check" or any(text in cell.text for text in wanted)]
    cells = cells[: next(n for n, text in enumerate(cells) if until in text) + 1]
    for old, new in (edits or {}).items():
        assert any(old in text for text in cells), f"The lesson no longer holds {old!r}."
        cells = [text.replace(old, new) for text in cells]
    session = Session()
    everything = [session.run(text, as_built) for text in cells]
    return SimpleNamespace(**session.variables | {"shown": everything[-1], "statuses": session.statuses})
