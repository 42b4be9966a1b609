"""Allow and Deny buttons for a run that waits at the gate."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lessonlib.views import markup as m
from lessonlib.views.display import button, panel, present

if TYPE_CHECKING:
    from lessonlib.harness.loop import Run


def approval(run: "Run", watch: Callable[[], object] | None = None) -> None:
    """Show the pending call with buttons that call `run.decide`. What `watch` returns is shown, and kept current."""
    decisions: list[str] = []

    def state() -> list[str]:
        now = f"The agent wants to call {run.pending}" if run.pending else f"The agent says: {run.answer}"
        return [now, str(watch())] if watch else [now]

    def draw() -> m.Html:
        now, *watched = state()
        current = m.callout(
            m.lines(now, "font-size:15px"), *map(m.div, watched), colour=m.AMBER if run.pending else m.GREY
        )
        return m.join(*(m.div(line, style="padding:8px 0") for line in decisions), current)

    def widgets() -> list[Any]:
        import ipywidgets

        status, buttons = panel(draw), ipywidgets.HBox()

        def offer() -> None:
            # Each call gets buttons of its own, so the second half of a double click cannot approve the next call.
            call = run.pending

            def decide(allow: bool) -> None:
                try:
                    if run.pending == call:
                        decisions.append(f"You {'allowed' if allow else 'denied'} {call}.")
                        run.decide(allow)
                except Exception as error:
                    decisions.append(f"{type(error).__name__}: {error}")
                offer()

            pair = (
                [button("Allow", lambda: decide(True), "success"), button("Deny", lambda: decide(False), "danger")]
                if call
                else []
            )
            buttons.children = pair
            status.redraw()

        offer()
        return [status, buttons]

    hint = m.div("Run this cell to get the Allow and Deny buttons.", style=m.DIM) if run.pending else ""
    present(m.join(draw(), hint), "\n".join(state()), widgets)
