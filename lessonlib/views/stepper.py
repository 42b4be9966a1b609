"""The stepper in a notebook: a widget while the kernel lives, and a twin that works without one."""

import json
from functools import cache, partial
from typing import Any

from markupsafe import Markup

from lessonlib.i18n import _, count, join_sentences
from lessonlib.messages.json_values import Json
from lessonlib.trace.trace import Trace
from lessonlib.views import narration
from lessonlib.views.absences import FIDELITIES, gap_size
from lessonlib.views.cards import Folded, Look
from lessonlib.views.contextmap import still_map
from lessonlib.views.deck import Deck
from lessonlib.views.display import present
from lessonlib.views.feed import Feed, as_json, packed
from lessonlib.views.fragments import Fragment, rendered
from lessonlib.views.markup import asset, macros
from lessonlib.views.pictures import Pictures
from lessonlib.views.problems import trace_summary
from lessonlib.views.remarks import remark_text

MAX_LISTED_STEPS, MAX_LISTED_BLOCKS = 60, 40
MAX_STILL_FOLD = 500  # characters
# A larger trace stays in the kernel, and its notebook stays small.
MAX_SAVED_STEPS, MAX_SAVED_CHARACTERS = 300, 1_000_000


def show_steps(trace: Trace, step: int | None) -> None:
    parts, deck = macros("parts"), Deck(trace)
    if not (total := len(deck.steps)):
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
    feed = Feed(deck)
    data = feed.index(start)  # this also makes the deck's cards
    characters = sum(len(passage.text) for card in deck.cards for passage in card.passages)
    if is_saved := total <= MAX_SAVED_STEPS and characters <= MAX_SAVED_CHARACTERS:
        data = json.loads("".join(feed.with_all_parts(data)))
    saved = packed(data | {"script": viewer_script()}) if is_saved else None
    twin = viewer_html(deck, total - 1 if step is None else start, saved, Markup(asset("unpack.js")))
    return present(twin, _as_text(deck), partial(_widget, feed, data))


def viewer_script() -> Markup:
    return Markup("(() => {" + asset("viewer.js") + "mountHere(document.currentScript);})()")


def viewer_html(deck: Deck, index: int, data: Markup | None, script: Markup | None = None) -> Markup:
    """A still picture of one step. Where scripts run, the viewer takes its place."""

    def shortened(folded: Folded, text: str) -> Folded:
        if (hidden := len(folded.rest) - MAX_STILL_FOLD) <= 0:
            return folded
        notice = _("… and {characters} more, which the working stepper shows").format(
            characters=count(hidden, "character")
        )
        return folded._replace(rest=f"{folded.rest[:MAX_STILL_FOLD]}\n{notice}")

    def draw(id: int, look: Look) -> Fragment:
        return deck.cards[id].fragment(look, shortened)

    picture = rendered(Pictures(deck, draw, rendered).fragment(index))
    story = [narration.sentence(step) for step in deck.steps[:MAX_LISTED_STEPS]]
    scripts = (data, script or viewer_script()) if data else ()
    return macros("stepper").still(still_map(deck, index), picture, story, len(deck.steps), scripts)


@cache
def _widget_class() -> Any:
    import anywidget
    import traitlets

    class Stepper(anywidget.AnyWidget):
        _esm = asset("viewer.js") + "\nexport default { render: mountInWidget };"
        data = traitlets.Unicode().tag(sync=True)

    return Stepper


def _widget(feed: Feed, data: Json) -> Any:
    def answer(widget: Any, asked: Json, buffers: object) -> None:
        widget.send({"ticket": asked["ticket"], **feed.answer(asked["kind"], asked["ids"])})

    widget = _widget_class()(data=as_json(data))
    widget.on_msg(answer)
    return widget


def _as_text(deck: Deck) -> str:
    lines = []
    has_several = sum(not lane.parent for lane in deck.names) > 1
    for number, step in enumerate(deck.steps[:MAX_LISTED_STEPS], 1):
        who = f"[{deck.names[step.lane]}] " if has_several or step.lane.parent else ""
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
            lines += [f"   {sign} {deck.cards[id]}" for id in deck.ids(step, listed, earlier)]
            if len(blocks) > MAX_LISTED_BLOCKS:
                lines.append("   " + _("… and {n} more").format(n=len(blocks) - MAX_LISTED_BLOCKS))
    if len(deck.steps) > MAX_LISTED_STEPS:
        lines.append(_("… and {n} more steps").format(n=len(deck.steps) - MAX_LISTED_STEPS))
    return "\n".join([*lines, narration.provenance(deck.steps[0].exchange.real)])
