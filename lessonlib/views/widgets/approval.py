"""Allow and Deny buttons for a run that waits at the gate."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from lessonlib.i18n import _
from lessonlib.views.display import button, controls, panel, present, update_twin
from lessonlib.views.markup import macros


def approval(run: Any, watch: Callable[[], object] | None = None) -> None:
    """Show the pending call with buttons that call `run.decide`. What `watch` returns is shown, and kept current."""
    decisions: list[str] = []

    def state() -> list[str]:
        now = _("The agent says: {answer}").format(answer=run.answer)
        if run.pending:
            now = _("The agent wants to call {call}").format(call=run.pending)
        return [now, str(watch())] if watch else [now]

    def draw() -> Markup:
        now, *watched = state()
        return macros("reports").approval(decisions, now, watched, bool(run.pending))

    def twin() -> tuple[Markup, str]:
        hint = macros("parts").aside(_("The Allow and Deny buttons need a kernel: run this cell."))
        return draw() + hint if run.pending else draw(), "\n".join(state())

    def widget() -> Any:
        import ipywidgets

        def offer() -> None:
            # Each call gets buttons of its own, so the second half of a double click cannot approve the next call.
            if not (call := run.pending):
                return
            number = len(buttons.children)

            def decide(allow: bool) -> None:
                pressed, other = (yes, no) if allow else (no, yes)
                if run.pending != call or len(buttons.children) > number + 2:
                    return
                # The button stays as a receipt, because the keyboard's focus would go with it.
                pressed.description, pressed.button_style = _("Allowed") if allow else _("Denied"), ""
                other.layout.display = "none"
                decisions.append((_("You allowed {call}.") if allow else _("You denied {call}.")).format(call=call))
                try:
                    run.decide(allow)
                except Exception as error:
                    decisions.append(f"{type(error).__name__}: {error}")
                status.redraw()
                offer()
                update_twin(box, *twin())

            yes = button(_("Allow"), lambda: decide(True), "success")
            no = button(_("Deny"), lambda: decide(False), "danger")
            buttons.children += (yes, no)

        status, buttons = panel(draw), ipywidgets.HBox(layout={"flex_flow": "row wrap"})
        box = controls(status, buttons)
        offer()
        return box

    present(*twin(), widget)
