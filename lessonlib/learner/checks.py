"""`check` turns plain asserts into feedback, without stopping Run All."""

import inspect
import linecache
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import CodeType, TracebackType
from typing import Any, Self

from lessonlib.i18n import _, join_sentences
from lessonlib.learner.verdicts import LOOKS
from lessonlib.offline.enforced import OFFLINE_VARIABLE, checking
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.wording.refusals import explain_api_error

MAX_MESSAGE = 2000
MAX_BUSY_SECONDS = 20  # of processor time, so that neither a slow machine nor the debugger uses it up
HIDDEN_TESTS_EDGE = re.compile(r"^\W*(BEGIN|END)[ _-]+HIDDEN", re.I | re.M)


class _Endless(BaseException):
    """No Exception, so that a loop which catches those still ends."""


class check:  # lower case, because it reads as a statement
    """Show passed, not yet, or the message of the assert that failed. Under nbgrader, a failure raises.

    Use it in a `with` statement, or on a function, which runs at once and has variables of its own.
    """

    def __init__(self, name: str, points: float = 1) -> None:
        self.name, self.points = name, points
        self.status, self.message = "", ""

    def __call__(self, asserts: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(asserts):
            return self._awaiting(asserts)
        with self:
            asserts()
        return self

    async def _awaiting(self, asserts: Callable[[], Any]) -> Self:
        with self:
            await asserts()
        return self

    def __enter__(self) -> Self:
        self._token = checking.set(True)
        _watch_the_clock(MAX_BUSY_SECONDS)
        return self

    def __exit__(self, kind: object, error: BaseException | None, _frames: TracebackType | None) -> bool:
        _watch_the_clock(0)
        checking.reset(self._token)
        if isinstance(error, KeyboardInterrupt):
            return False
        self.status, self.message = _judge(error) if error else ("passed", "")
        look = LOOKS[self.status]
        headline = f"{look.symbol} " + _("{exercise}: {verdict}.").format(exercise=self.name, verdict=_(look.word))
        result = {"exercise": self.name, "status": self.status, "message": self.message}
        html = macros("parts").callout(self.message, look.colour, headline)
        present(html, join_sentences(headline, self.message).strip(), lessonlib=result)
        return not os.environ.get("NBGRADER_EXECUTION")


def _watch_the_clock(seconds: float) -> None:
    """Stop the check after this long. 0 calls that off. Building and grading have limits of their own."""

    def stop(*_signal: object) -> None:
        raise _Endless

    can_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if can_signal and not os.environ.get(OFFLINE_VARIABLE):
        signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _judge(error: BaseException) -> tuple[str, str]:
    """The status and the message of a check that raised this."""
    steps = list(traceback.walk_tb(error.__traceback__))
    frames = [frame for frame, _line in steps]
    own = next((frame for frame in frames if frame.f_globals is not globals()), frames[0])  # the check's asserts
    is_blank = any(own.f_globals.get(name) is ... for name in own.f_code.co_names)  # a stub leaves name = ...
    if is_blank or isinstance(error, NotImplementedError):
        return "not yet", _("Write your answer above, run that cell, then run this one again.")
    check_cell = own.f_code.co_filename
    in_notebook = [(frame.f_code, line) for frame, line in steps if frame.f_globals is own.f_globals]
    is_hidden = any(_is_hidden(check_cell, line) for code, line in in_notebook if code.co_filename == check_cell)
    is_authors = frames[-1].f_code.co_filename == check_cell
    if isinstance(error, AssertionError) and str(error) and (is_authors or not is_hidden):
        return "failed", str(error)[:MAX_MESSAGE]
    if is_hidden:  # the error's own text could give the test's input away
        raised = _("Running your answer raised {kind}.").format(kind=type(error).__name__)
        cause = _cause(error) if isinstance(error, AssertionError | _Endless) else raised
        where = _("This was in a hidden test. Does your answer take and give what the task says?")
        return "failed", f"{cause}\n{where}"
    place = _place(*in_notebook[-1], check_cell)
    return "failed", "\n".join([_cause(error), *getattr(error, "__notes__", []), place])[:MAX_MESSAGE]


def _is_hidden(cell: str, line: int) -> bool:
    return len(HIDDEN_TESTS_EDGE.findall("".join(linecache.getlines(cell)[:line]))) % 2 == 1


def _cause(error: BaseException) -> str:
    if isinstance(error, _Endless):
        return _("Stopped after {n} seconds. Does a loop in your answer never end?").format(n=MAX_BUSY_SECONDS)
    if isinstance(error, AssertionError):
        return _("An assert is false.")
    if (sdk := sys.modules.get("anthropic")) and isinstance(error, sdk.APIStatusError):  # it is slow to import
        cause = _("The API refused a request. {why} It said: {message}")
        return cause.format(why=explain_api_error(error), message=error.api_message)
    cause = _("Running your answer raised {kind}: {message}.")
    cause = cause.format(kind=type(error).__name__, message=str(error).rstrip("."))
    if isinstance(error, NameError):
        cause += _(" Is it spelt right? After a restart, use Run > Run All Above Selected Cell.")
    return cause


def _place(code: CodeType, number: int, check_cell: str) -> str:
    """The last line of the notebook's own code that was running."""
    line = linecache.getline(code.co_filename, number).strip()
    if code.co_filename != check_cell:
        words = _("This was in {function}, line {n} of its cell: {line}")
        return words.format(function=code.co_qualname.partition(".<")[0], n=number, line=line)
    return _("This was in the check, at: {line}\nDoes your answer take and give what the task says?").format(line=line)
