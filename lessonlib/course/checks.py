"""`with check(name):` turns plain asserts into feedback, without stopping Run All."""

import os
import sys
from types import TracebackType

import anthropic

from lessonlib.client import checking
from lessonlib.trace.refusals import explain
from lessonlib.views import markup as m
from lessonlib.views.display import present

LOOKS = {"passed": ("✓", m.GREEN), "not yet": ("○", m.GREY), "failed": ("✗", m.RED)}
MAX_MESSAGE = 2000


class check:  # lower case, because it reads as a statement
    """Show passed, not yet, or the message of the assert that failed. Under nbgrader, a failure raises."""

    def __init__(self, name: str, points: float = 1) -> None:
        self.name, self.points = name, points
        self.status, self.message = "", ""

    def __enter__(self) -> "check":
        self._token = checking.set(True)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        checking.reset(self._token)
        if isinstance(error, KeyboardInterrupt):
            return False
        caller = sys._getframe(1)
        untouched = any(caller.f_globals.get(name) is ... for name in caller.f_code.co_names)
        if error is None:
            self.status = "passed"
        elif isinstance(error, NotImplementedError) or untouched:
            self.status, self.message = "not yet", "Write your answer above, run that cell, then run this one again."
        else:
            self.status, self.message = "failed", _feedback(error)[:MAX_MESSAGE]
        symbol, colour = LOOKS[self.status]
        headline = f"{symbol} {self.name}: {self.status}."
        result = {"exercise": self.name, "status": self.status, "message": self.message}
        html = m.callout(m.tag("b", headline), " ", m.span(self.message, style="white-space:pre-wrap"), colour=colour)
        present(html, f"{headline} {self.message}".strip(), lessonlib=result)
        return not os.environ.get("NBGRADER_EXECUTION")


def _feedback(error: BaseException) -> str:
    if isinstance(error, AssertionError):
        return str(error) or "An assert in the check above is false."
    if isinstance(error, anthropic.APIStatusError):
        return f"The API refused a request. {explain(error.api_message or '')} It said: {error.api_message}"
    advice = " Is it spelt right, and have you run the cells above?" if isinstance(error, NameError) else ""
    return f"Running your answer raised {type(error).__name__}: {str(error).rstrip('.')}.{advice}"
