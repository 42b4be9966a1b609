"""One step as HTML: tools, system and messages, with what moved marked."""

from collections.abc import Callable

from lessonlib.analysis.steps import Step
from lessonlib.i18n import _, count, join_sentences
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import shorten
from lessonlib.views import absences, narration
from lessonlib.views.cards import Look, Mark
from lessonlib.views.deck import Deck, Node, cards_up_to
from lessonlib.views.fragments import Fragment, Piece
from lessonlib.views.markup import macros

MAX_CARDS = {"tools": 12, "system": 8, "messages": 12}
MAX_DROPPED = 3
WHOLE, BRIEF = Look(), Look(brief=True)
MARKS: dict[str, Mark] = {"request": "first sent", "refused": "at fault", "gate": "at the gate"}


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


def _why(step: Step) -> str:
    if why := narration.why(step):
        return join_sentences(_("It says:") if step.kind == "refused" else _("Why:"), shorten(why, 700))
    return ""


def _shelf(step: Step) -> Piece:
    if not step.lane.skills:
        return ""
    loaded = step.request.skills | {body.name for body in skill_bodies(step.stored)}
    return Fragment(macros("stepper").shelf, (tuple(name for name in step.lane.skills if name not in loaded),), ())


def _more(node: Node | None, start: int, end: int, label: str) -> Piece:
    """A fold for the cards that are not drawn, which the viewer fills."""
    if not node or start >= end:
        return ""
    values = str(node.id), str(start), str(end), label.format(blocks=count(end - start, "block"))
    return Fragment(macros("stepper").more, (), values)


def _unsent(look: Look) -> Look:
    return Look(look.mark, True, look.brief)


def _looks(step: Step) -> dict[Block, Look]:
    """Of the blocks that the step is about."""
    looks = dict.fromkeys(step.moved, Look(MARKS.get(step.kind, "new")))
    for block in step.left:
        was_never_in = step.kind == "request" and block in looks
        looks[block] = BRIEF if was_never_in else Look("left")
    return looks | dict.fromkeys(step.entered, Look("entered"))


class Pictures:
    def __init__(self, deck: Deck, draw: Callable[[int, Look], Piece], keep: Callable[[Fragment], Piece]) -> None:
        """`draw` gives a card. `keep` gets each fragment that many steps share, and gives what stands for it."""
        self._deck, self._draw, self._keep = deck, draw, keep
        self._standing: dict[object, Piece] = {}

    def fragment(self, index: int) -> Fragment:
        step, names = self._deck.steps[index], self._deck.names
        first = step
        panes: list[Piece] = []
        if step.beside:
            first, helper = (step.beside, step) if step.lane.parent is step.beside.lane else (step, step.beside)
            role = _(narration.ROLES[helper.lane.role])
            labels = _("The parent's context"), _("The {name}'s own context").format(name=role)
            for each, label in zip((first, helper), labels, strict=True):
                inside = label, self._panes(each, is_narrow=True)
                panes.append(Fragment(macros("stepper").context, (each is first, each is step), inside))
        else:
            panes = self._panes(step, is_narrow=False)
        shape = step.kind, bool(step.lane.parent), not step.beside, _(narration.MOVES[step.kind]), _fidelity(step)
        place = _("Step {n} of {total}").format(n=index + 1, total=len(self._deck.steps))
        who = names[step.lane] if len(names) > 1 else ""
        sentence = shorten(narration.sentence(step), 500)
        values = place, who, sentence, _why(step), panes, _shelf(first), narration.sizes(step)
        return Fragment(macros("stepper").picture, shape, values)

    def _panes(self, step: Step, is_narrow: bool) -> list[Piece]:
        changed = {block.section for block in (*step.moved, *step.dropped, *step.left, *step.entered)}
        panes: list[Piece] = []
        for section in SECTIONS:
            node = self._deck.node(step, section)
            if section == "messages" or section in changed:
                panes.append(self._pane(step, section, node, is_narrow))
                continue
            # Tools and system stand still in most steps, so they are drawn once.
            key = section, node, _is_same(step, section), is_narrow, _unknown(step, section)
            if key not in self._standing:
                self._standing[key] = self._keep(self._pane(step, section, node, is_narrow))
            panes.append(self._standing[key])
        return panes

    def _pane(self, step: Step, section: str, node: Node | None, is_narrow: bool) -> Fragment:
        deck, most, moved = self._deck, MAX_CARDS[section], set(step.moved)
        total = node.length if node else 0
        if section == "messages" and not (step.kind in ("refused", "compaction") and moved):
            sent, start = cards_up_to(node, most), max(0, total - most)
        else:  # the window starts at the first block that moved, if that would be out of sight
            sent = cards_up_to(node)
            sought = set(step.entered) if section == "tools" and step.entered else moved
            first = next((n for n, (block, _id) in enumerate(sent) if block in sought), 0)
            start = 0 if first < most else min(first, total - most)
            sent = sent[start : start + most]
        stored = [*zip(step.stored, deck.stored(step), strict=True)] if section == "messages" else []
        usual = BRIEF if section == "messages" or is_narrow else WHOLE
        recent = [*sent, *stored][-2 if is_narrow else -3 :] if section == "messages" else []
        looks = {block: WHOLE for block, _id in recent} | _looks(step)
        dropped = [block for block in step.dropped if block.section == section]
        note = _("{n:,} tok, same") if total and _is_same(step, section) else _("{n:,} tok")
        if section in step.unknown:
            note = _("{n:,} tok known") if total else ""
        unseen = step.seen.unseen_tokens(step.request, section)
        is_busy = section == "system" and any(block in moved for block, _id in sent)  # it is narrow in other steps
        values: tuple[Piece, ...] = (
            note.format(n=step.seen.tokens(step.request, section)),
            _("{n:,} more tok sent, not in the context").format(n=unseen) if unseen else "",
            _unknown(step, section),
            _more(node, 0, start, _("{blocks} before these, sent too")),
            [self._draw(id, looks.get(block, usual)) for block, id in sent],
            _more(node, start + len(sent), total, _("{blocks} more, sent too")),
            [self._draw(id, _unsent(looks.get(block, usual))) for block, id in stored],
            [self._draw(id, Look("dropped", brief=True)) for id in deck.ids(step, dropped[-MAX_DROPPED:], dropped)],
        )
        shape = section, is_narrow, is_busy, max(0, len(dropped) - MAX_DROPPED)
        return Fragment(macros("stepper").pane, shape, values)
