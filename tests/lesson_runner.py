"""Run a lesson's own cells in this process, solved, with edits of the kind a learner makes."""

import ast
import atexit
import pickle
import sys
from functools import cache
from types import SimpleNamespace

from IPython.core.inputtransformer2 import TransformerManager

from lessonlib.authoring.shell import Shell
from lessonlib.authoring.source import pick, read_lesson, source_paths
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


class Session:
    """One notebook's variables, and the latest verdict of each check."""

    def __init__(self):
        self._main = sys.modules["__main__"]
        self._shell = Shell.fresh()
        self._shell.input_transformer_manager.transform_cell = _as_python
        self._shell.compile.ast_parse = lambda source, filename: _as_tree(source)
        self._shell.autoawait = False  # no lesson awaits, and IPython would compile each cell twice to find that out
        # This would keep every test's variables to the end of the run, and then collect garbage once for each shell.
        atexit.unregister(self._shell.atexit_operations)
        self._notebook = sys.modules["__main__"]
        self.variables, self.verdicts = self._shell.user_ns, {}
        self._become(None, self._main)

    @staticmethod
    def _become(shell, main):
        """Between cells the process is no notebook, so that a test's own views print their text."""
        Shell.clear_instance()
        for kind in Shell._walk_mro():
            kind._instance = shell
        sys.modules["__main__"] = main

    @property
    def statuses(self):
        return {name: status for name, (status, _) in self.verdicts.items()}

    def run(self, text):
        """Run one cell, and return what it showed."""
        self._become(self._shell, self._notebook)
        try:
            ran = self._shell.run(text)
        finally:
            self._become(None, self._main)
        assert not ran.error, f"{ran.error}, at line {ran.line} of:\n{text}"
        if ran.verdict:
            self.verdicts[ran.verdict["exercise"]] = ran.verdict["status"], ran.verdict["message"]
        return "".join(output.get("text") or output["data"]["text/plain"] + "\n" for output in ran.outputs)

    def run_all(self, cells):
        return [self.run(cell.text) for cell in cells]

    def judge(self, exercise, *answers):
        """Run answer cells and then the check. Returns its status and message."""
        for text in (*answers, exercise.check.text):
            self.run(text)
        return self.verdicts[exercise.name]


def run_lesson(number, until, edits=None, checks=()):
    """Run up to the first cell that holds `until`, after replacing each key of `edits` by its value.

    On the way it runs only the checks that hold one of `checks`. Returns the notebook's variables, with what that last
    cell showed as `.shown`, and the checks' verdicts as `.statuses`.
    """
    code, wanted = stock_lesson(number).code, [until, *checks]
    cells = [cell.text for cell in code if cell.kind != "check" or any(text in cell.text for text in wanted)]
    cells = cells[: next(n for n, text in enumerate(cells) if until in text) + 1]
    for old, new in (edits or {}).items():
        assert any(old in text for text in cells), f"The lesson no longer holds {old!r}."
        cells = [text.replace(old, new) for text in cells]
    session = Session()
    everything = [session.run(text) for text in cells]
    return SimpleNamespace(**session.variables | {"shown": everything[-1], "statuses": session.statuses})
