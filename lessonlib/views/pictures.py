"""One step as HTML: tools, system and messages, with what moved marked."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from lessonlib.explain.steps import Step
from lessonlib.i18n import _
from lessonlib.views import absences, narration
from lessonlib.views.cards import Look, Mark
from lessonlib.views.deck import Deck
from lessonlib.views.markup import macros
from lessonlib.wire.blocks import SECTIONS
from lessonlib.wire.tags import skill_bodies

MAX_CARDS = {"tools": 12, "system": 8, "messages": 12}
MAX_DROPPED = 3
MARKS: dict[str, Mark] = {"request": "first sent", "refused": "at fault", "gate": "at the gate"}


class Pane(NamedTuple):
    section: str
    note: str
    node: int | None
    start: int  # of the cards that are drawn; the viewer unfolds those before and after
    total: int
    cards: list[Markup]
    stored: list[Markup]
    dropped: list[Markup]
    more_dropped: int
    is_busy: bool  # system is narrow, except in a step that is about it
    unseen: str  # how much of it is not in the context
    unknown: str


def _is_same(step: Step, section: str) -> bool:
    previous = step.exchange.previous
    if not previous or section in step.unknown:
        return False
    return previous.request.tails[section] is step.request.tails[section]


def _fidelity(step: Step) -> str:
    sign, name = absences.FIDELITIES.get(step.exchange.fidelity, ("", ""))
    return f"{sign} {_(name)}" if sign else ""


def _unknown(step: Step, section: str) -> str:
    if section not in step.unknown:
        return ""
    if step.exchange.continues_thread:
        return _("The server holds the rest.")
    return _("The file holds only part of this.") if step.request.tails[section] else _("The file does not hold this.")


class Pictures:
    def __init__(self, deck: Deck, draw: Callable[[int, Look], Markup], cut: Markup) -> None:
        """`cut` goes between the pieces of a picture that other steps may share."""
        self._deck, self._draw, self._cut = deck, draw, cut
        self._standing: dict[object, Markup] = {}

    def html(self, index: int) -> Markup:
        step, names = self._deck.steps[index], self._deck.names
        shown = [step]
        if step.beside:
            shown = [step.beside, step] if step.lane.parent is step.beside.lane else [step, step.beside]
        labels = [_("The parent's context"), _("The {name}'s own context").format(name=names[shown[-1].lane])]
        loaded = shown[0].request.skills | {body.name for body in skill_bodies(shown[0].stored)}
        return macros("stepper").picture(
            place=_("Step {n} of {total}").format(n=index + 1, total=len(self._deck.steps)),
            move=_(narration.MOVES[step.kind]),
            who=names[step.lane] if len(names) > 1 else "",
            fidelity=_fidelity(step),
            step=step,
            sentence=narration.sentence(step),
            why=narration.why(step),
            contexts=[
                (
                    label,
                    each is step,
                    Markup().join(self._pane_html(each, name, bool(step.beside)) for name in SECTIONS),
                )
                for label, each in zip(labels, shown, strict=False)
            ],
            on_disk=[name for name in shown[0].lane.skills if name not in loaded] if shown[0].lane.skills else None,
            sizes=narration.sizes(step),
            cut=self._cut,
        )

    def _pane_html(self, step: Step, section: str, is_narrow: bool) -> Markup:
        changed = (*step.moved, *step.dropped, *step.left, *step.entered)
        if section == "messages" or any(block.section == section for block in changed):
            return macros("stepper").draw_pane(self._pane(step, section, is_narrow), is_narrow, self._cut)
        # Tools and system stand still in most steps, so they are drawn once, as one piece.
        key = section, self._deck.node(step, section), _is_same(step, section), is_narrow, _unknown(step, section)
        if key not in self._standing:
            self._standing[key] = macros("stepper").draw_pane(self._pane(step, section, is_narrow), is_narrow, Markup())
        return self._cut + self._standing[key] + self._cut

    def _pane(self, step: Step, section: str, is_narrow: bool) -> Pane:
        deck, most, moved = self._deck, MAX_CARDS[section], set(step.moved)
        node = deck.node(step, section)
        total = node.length if node else 0
        if section == "messages" and not (step.kind in ("refused", "compaction") and moved):
            sent, start = deck.sent(step, section, most), max(0, total - most)
        else:  # the window starts at the first block that moved, if that would be out of sight
            sent = deck.sent(step, section)
            sought = set(step.entered) if section == "tools" and step.entered else moved
            first = next((n for n, (block, _id) in enumerate(sent) if block in sought), 0)
            start = 0 if first < most else min(first, total - most)
            sent = sent[start : start + most]
        left = set(step.left)
        stored = step.stored if section == "messages" else ()
        recent = [*(block for block, _id in sent), *stored][-2 if is_narrow else -3 :]

        def look(block: object, unsent: bool) -> Look:
            if block in step.entered:
                return Look("entered")
            if block in moved and step.kind == "request" and block in left:  # it was never in the context
                return Look(brief=True)
            if block in left:
                return Look("left")
            if block in moved:
                return Look(MARKS.get(step.kind, "new"), unsent)
            return Look("", unsent, brief=block not in recent if section == "messages" else is_narrow)

        dropped = [block for block in step.dropped if block.section == section]
        note = _("{n:,} tok, same") if total and _is_same(step, section) else _("{n:,} tok")
        if section in step.unknown:
            note = _("{n:,} tok known") if total else ""
        unseen = step.seen.unseen_tokens(step.request, section)
        return Pane(
            section,
            note.format(n=step.seen.tokens(step.request, section)),
            node.id if node else None,
            start,
            total,
            [self._draw(id, look(block, False)) for block, id in sent],
            [self._draw(id, look(block, True)) for block, id in zip(stored, deck.ids(step, stored, []), strict=True)],
            [self._draw(id, Look("dropped", brief=True)) for id in deck.ids(step, dropped[-MAX_DROPPED:], dropped)],
            max(0, len(dropped) - MAX_DROPPED),
            section == "system" and any(block in moved for block, _id in sent),
            _("{n:,} more tok sent, not in the context").format(n=unseen) if unseen else "",
            _unknown(step, section),
        )
