"""The stepper in a notebook: a widget while the kernel lives, and a twin that works without one."""

import base64
import zlib
from functools import cache
from typing import Any

from markupsafe import Markup

from lessonlib.i18n import _, count, join_sentences
from lessonlib.messages.json_values import digest
from lessonlib.trace.trace import Trace
from lessonlib.views.display import present
from lessonlib.views.markup import asset, macros
from lessonlib.views.stepper.still import MAX_LISTED_STEPS, still_picture
from lessonlib.views.stepper.trace_cards import TraceCards
from lessonlib.views.stepper.viewer_data import ViewerData
from lessonlib.views.wording import narration
from lessonlib.views.wording.trace_notes import remark_text, trace_summary
from lessonlib.views.wording.unseen import FIDELITIES, gap_size

MAX_LISTED_BLOCKS = 40
MAX_SAVED_STEPS, MAX_SAVED_SIZE = 300, 1_500_000  # a larger trace is left out of the twin, so the notebook stays small


def show_steps(trace: Trace, step: int | None) -> None:
    parts, cards = macros("parts"), TraceCards(trace)
    if not (total := len(cards.steps)):
        return present(parts.callout(_("No request has been sent yet.")), _("No request has been sent yet."))
    if step == 0:
        raise ValueError(_("Give a step from 1 to {total}, or -1 for the last.").format(total=total))
    for remark in map(remark_text, trace.remarks):
        present(parts.callout(remark), remark)
    warnings = [trace_summary(trace)] if trace.problems else []
    if step and abs(step) > total:
        warnings.append(_("⚠ This run has only {steps}, so it opens at the last.").format(steps=count(total, "step")))
        step = -1
    for warning in warnings:
        present(parts.callout(warning, "red"), warning)
    start = 0 if step is None else step - 1 if step > 0 else total + step
    data = b"".join(ViewerData(cards).as_json(start)).decode()
    is_saved = total <= MAX_SAVED_STEPS and len(data) <= MAX_SAVED_SIZE
    twin = still_picture(cards, total - 1 if step is None else start, _saved(data) if is_saved else Markup())
    return present(twin, _as_text(cards), lambda: _widget_class()(data=data))


def _saved(data: str) -> Markup:
    """A notebook saves the script with every stepper, so it is packed along with the data."""
    script = f"(() => {{{asset('viewer.js')}\nmountAt(document.currentScript, {data});}})()"
    packed = base64.b64encode(zlib.compress(script.encode())).decode()
    holder = '<script type="application/json" data-digest="{}">"packed:{}"</script><script>{}</script>'
    return Markup(holder).format(digest(script), packed, Markup(asset("unpack.js")))


@cache
def _widget_class() -> Any:
    import anywidget
    import traitlets

    class Stepper(anywidget.AnyWidget):
        _esm = asset("viewer.js") + "\nexport default { render: mountInWidget };"
        data = traitlets.Unicode().tag(sync=True)

    return Stepper


def _as_text(cards: TraceCards) -> str:
    lines = []
    has_several = sum(not conversation.parent for conversation in cards.names) > 1
    for number, step in enumerate(cards.steps[:MAX_LISTED_STEPS], 1):
        who = f"[{cards.names[step.conversation]}] " if has_several or step.conversation.parent else ""
        lines.append(f"{number}. {who}{join_sentences(narration.sentence(step), narration.why(step))}".rstrip())
        if step.kind == "request" and step.exchange.fidelity in FIDELITIES:
            lines[-1] += f" [{_(FIDELITIES[step.exchange.fidelity][1])}]"
        if step.kind == "request" and step.unknown:
            lines.append(f"   ? {', '.join(step.unknown)}: {gap_size(step.exchange, step.seen)}")
        moved = set(step.moved)
        shifted = tuple(block for block in (*step.left, *step.entered) if block not in moved)
        earlier = [*step.request.blocks("messages"), *step.stored, *step.dropped]
        for sign, blocks in (("-", step.dropped), ("~", shifted), ("+", () if step.kind == "gate" else step.moved)):
            listed = blocks[:MAX_LISTED_BLOCKS]
            lines += [f"   {sign} {cards.all[id]}" for id in cards.ids(step, listed, earlier)]
            if len(blocks) > MAX_LISTED_BLOCKS:
                lines.append("   " + _("… and {n} more").format(n=len(blocks) - MAX_LISTED_BLOCKS))
    if len(cards.steps) > MAX_LISTED_STEPS:
        lines.append(_("… and {n} more steps").format(n=len(cards.steps) - MAX_LISTED_STEPS))
    return "\n".join([*lines, narration.provenance(cards.steps[0].exchange.real)])
