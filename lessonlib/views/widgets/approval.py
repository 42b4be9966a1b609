"""Allow and Deny buttons for a run that waits at the gate."""

from collections.abc import Callable
from typing import Any

from lessonlib.i18n import _
from lessonlib.views.markup import macros
from lessonlib.views.parts import View
from lessonlib.views.widgets.live_form import LiveForm


def approval(run: Any, watch: Callable[[], object] | None = None) -> None:
    """Show the pending call with buttons that call `run.decide`. What `watch` returns is shown, and kept current."""
    decisions: list[str] = []
    call = run.pending  # the one on screen

    def draw(is_live: bool) -> View:
        now = _("The agent wants to call {call}") if call else _("The agent says: {answer}")
        now, watched = now.format(call=call, answer=run.answer), [str(watch())] if watch else []
        return View(macros("play").approval(decisions, now, watched, bool(call), is_live), "\n".join([now, *watched]))

    def decide(action: str, _typed: list[str]) -> None:
        nonlocal call
        try:
            if run.pending == call:  # a cell may have decided it meanwhile
                words = _("You allowed {call}.") if action == "allow" else _("You denied {call}.")
                decisions.append(words.format(call=call))
                run.decide(action == "allow")
        finally:
            call = run.pending
            form.redraw()

    form = LiveForm(draw, decide)
    form.show()
