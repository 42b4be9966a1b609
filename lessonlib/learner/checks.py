"""`with check(name):` turns plain asserts into feedback, without stopping Run All."""

import linecache
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from types import FrameType, TracebackType

import anthropic

from lessonlib.client import checking
from lessonlib.i18n import N_, _, join_names, join_sentences
from lessonlib.learner.clashes import give_back_variables
from lessonlib.learner.hidden import Misplaced, visible_rows
from lessonlib.locations import OFFLINE_VARIABLE
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.problems import explain_refusal

LOOKS = {
    "passed": ("✓", N_("passed"), "green"),
    "not yet": ("○", N_("not yet"), "grey"),
    "failed": ("✗", N_("failed"), "red"),
}
MAX_MESSAGE = 2000
MAX_BUSY_SECONDS = 20  # of processor time, so that neither a slow machine nor the debugger uses it up


class _Endless(BaseException):
    """No Exception, so that a loop which catches those still ends."""


class check:  # lower case, because it reads as a statement
    """Show passed, not yet, or the message of the assert that failed. Under nbgrader, a failure raises."""

    def __init__(self, name: str, points: float = 1) -> None:
        self.name, self.points = name, points
        self.status, self.message = "", ""

    def __enter__(self) -> "check":
        self._token = checking.set(True)
        self._variables = dict(sys._getframe(1).f_globals)
        _watch_the_clock(MAX_BUSY_SECONDS)
        return self

    def __exit__(self, kind: object, error: BaseException | None, _frames: TracebackType | None) -> bool:
        _watch_the_clock(0)
        checking.reset(self._token)
        cell = sys._getframe(1)
        untouched = any(self._variables.get(name) is ... for name in cell.f_code.co_names)
        clashes, peeked = give_back_variables(cell, self._variables)
        self._variables = {}
        if isinstance(error, KeyboardInterrupt):
            return False
        if error is None and peeked:
            words = _("Your answer reads {names}, which the check sets for itself. Use your function's arguments.")
            self.status, self.message = "failed", words.format(names=join_names(sorted(peeked)))
        elif error is None:
            self.status = "passed"
        elif isinstance(error, NotImplementedError) or untouched:
            self.status, self.message = "not yet", _("Write your answer above, run that cell, then run this one again.")
        else:
            self.status, self.message = "failed", _feedback(error, cell)[:MAX_MESSAGE]
            if clashes:
                warning = _("\n⚠ This may be unfair: the check uses your name {names} for itself. Rename yours.")
                self.message += warning.format(names=join_names(sorted(clashes)))
        symbol, word, colour = LOOKS[self.status]
        headline = f"{symbol} " + _("{exercise}: {verdict}.").format(exercise=self.name, verdict=_(word))
        result = {"exercise": self.name, "status": self.status, "message": self.message}
        is_graded = bool(os.environ.get("NBGRADER_EXECUTION"))
        if is_graded and clashes and (error or not peeked):
            result["clashes"] = " ".join(sorted(clashes))
        html = macros("parts").callout(self.message, colour, headline)
        present(html, join_sentences(headline, self.message).strip(), lessonlib=result)
        if is_graded and error is None and peeked:
            raise AssertionError(self.message)
        return not is_graded


def _watch_the_clock(seconds: float) -> None:
    """Stop the check after this long. 0 calls that off. Building and grading have limits of their own."""

    def stop(*_signal: object) -> None:
        raise _Endless

    can_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if can_signal and not os.environ.get(OFFLINE_VARIABLE):
        signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _feedback(error: BaseException, cell: FrameType) -> str:
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    if isinstance(error, _Endless):
        cause = _("Stopped after {n} seconds. Does a loop in your answer never end?").format(n=MAX_BUSY_SECONDS)
    elif isinstance(error, AssertionError):
        cause = _("An assert is false.")
    elif isinstance(error, anthropic.APIStatusError):
        cause = _("The API refused a request. {why} It said: {message}")
        cause = cause.format(why=explain_refusal(error.api_message or ""), message=error.api_message)
    else:
        cause = _("Running your answer raised {kind}: {message}.")
        cause = cause.format(kind=type(error).__name__, message=str(error).rstrip("."))
    if isinstance(error, NameError):
        cause += _(" Is it spelt right? After a restart, use Run > Run All Above Selected Cell.")
    return "\n".join([cause, *getattr(error, "__notes__", []), _place(error, cell)])


def _place(error: BaseException, cell: FrameType) -> str:
    """The last line of the notebook's own code that was running."""
    steps = traceback.walk_tb(error.__traceback__)
    frame, number = [(frame, number) for frame, number in steps if frame.f_globals is cell.f_globals][-1]
    line = linecache.getline(frame.f_code.co_filename, number).strip()
    if frame.f_code.co_filename == cell.f_code.co_filename:
        with suppress(Misplaced):
            if line and number - 1 not in visible_rows("".join(linecache.getlines(cell.f_code.co_filename))):
                return _("This was in a hidden test. Does your answer take and give what the task says?")
        return _("This was in the check, at: {line}\nDoes your answer take and give what the task says?").format(
            line=line
        )
    function = frame.f_code.co_qualname.partition(".<")[0]
    return _("This was in {function}, line {n} of its cell: {line}").format(function=function, n=number, line=line)
