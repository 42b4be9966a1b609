"""What one step shows: its sentence, and the cards of tools, system and messages, with those that moved marked."""

from bisect import bisect
from typing import NamedTuple

from lessonlib.analysis.steps import Step
from lessonlib.i18n import _, join_sentences
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import shorten
from lessonlib.views.cards import Mark
from lessonlib.views.stepper.trace_cards import Node, TraceCards
from lessonlib.views.wording import narration
from lessonlib.views.wording import unseen as unseen_wording

MAX_CARDS, MAX_DROPPED = 12, 3  # in a pane; the other cards are folded
FEW_CARDS = 5  # of a pane that is folded anyway, so that what is new stays on the screen
MARKS: dict[str, Mark] = {"refused": "at fault", "gate": "at the gate"}


class Pane(NamedTuple):
    section: str
    size: str
    remarks: tuple[str, ...]  # on what is sent but not seen, and what is unknown
    node: Node | None  # its cards that were sent
    shown: tuple[int, int]  # the start and the end of those that are not folded
    stored: tuple[int, ...]  # cards that wait in the history for the next request
    marks: tuple[tuple[int, Mark], ...]  # by position, among the sent and then the stored
    dropped: tuple[int, ...]
    dropped_heading: str


class Context(NamedTuple):
    label: str  # empty if it stands alone
    is_subagent: bool
    is_active: bool
    panes: list[Pane]


class Picture(NamedTuple):
    place: str
    move: str
    chips: list[str]
    is_fault: bool
    sentence: str
    why: str
    contexts: list[Context]
    total: str
    on_disk: str


def picture_of(cards: TraceCards, index: int) -> Picture:
    step = cards.steps[index]
    place = _("Request {n} of {total}")
    if bisect(cards.request_steps, index) > step.number:  # a subagent or a summariser has sent a later one meanwhile
        place = _("Back at request {n} of {total}")
    chips = [cards.names[step.conversation]] if len(cards.names) > 1 else []
    if fidelity := unseen_wording.FIDELITIES.get(step.exchange.fidelity):
        chips.append(f"{fidelity[0]} {_(fidelity[1])}")
    if why := shorten(narration.why(step), 700):
        why = join_sentences(_("It says:") if step.kind == "refused" else _("Why:"), why)
    return Picture(
        place=place.format(n=step.number, total=len(cards.request_steps)),
        move=narration.move(step),
        chips=chips,
        is_fault=step.kind in ("refused", "stop"),
        sentence=shorten(narration.sentence(step), 500),
        why=why,
        contexts=_contexts(cards, step),
        total=narration.sizes(step),
        on_disk=_on_disk(_parent_of(step)),
    )


def _parent_of(step: Step) -> Step:
    """Of the step and the one that stands beside it."""
    return step.beside if step.beside and step.beside.conversation is step.conversation.parent else step


def _contexts(cards: TraceCards, step: Step) -> list[Context]:
    if not step.beside:
        return [Context("", False, True, _panes(cards, step))]
    parent = _parent_of(step)
    child = step.beside if parent is step else step
    own = _("The {name}'s own context").format(name=_(narration.ROLES[child.conversation.role]))
    return [
        Context(_("The parent's context"), False, parent is step, _panes(cards, parent)),
        Context(own, True, child is step, _panes(cards, child)),
    ]


def _on_disk(step: Step) -> str:
    if not step.conversation.skills:
        return ""
    loaded = step.request.skills | {body.name for body in skill_bodies(step.stored)}
    names = _(", ").join(name for name in step.conversation.skills if name not in loaded)
    return _("Skills still on disk: {names}").format(names=shorten(names, 300) or _("none"))


def _panes(cards: TraceCards, step: Step) -> list[Pane]:
    is_opening = step.kind == "request" and not step.exchange.previous  # all is new, so a badge would say nothing
    marks: dict[Block, Mark] = dict.fromkeys(step.moved, "" if is_opening else MARKS.get(step.kind, "new"))
    for block in step.left:
        marks[block] = "" if step.kind == "request" and block in marks else "left"  # the first was never in
    marks |= dict.fromkeys(step.entered, "entered")
    return [_pane(cards, step, section, marks) for section in SECTIONS]


def _pane(cards: TraceCards, step: Step, section: str, marks: dict[Block, Mark]) -> Pane:
    node = cards.node(step, section)
    marks = {block: mark for block, mark in marks.items() if block.section == section}
    sent, stored = node.length if node else 0, step.stored if section == "messages" else ()
    positions = {sent + n: marks.pop(block) for n, block in enumerate(stored) if block in marks}
    positions |= _positions(node, marks)
    marked = [at for at, mark in positions.items() if mark]
    shows_latest = section == "messages" and not (positions and step.kind in ("refused", "compaction"))
    dropped = [block for block in step.dropped if block.section == section]
    return Pane(
        section=section,
        size=_size(step, section) if node else "",
        remarks=_remarks(step, section),
        node=node,
        shown=_unfolded(sent, marked, shows_latest),
        stored=cards.ids(step, stored),
        marks=tuple(positions.items()),
        dropped=cards.ids(step, dropped[-MAX_DROPPED:], dropped),
        dropped_heading=narration.dropped_heading(len(dropped) - MAX_DROPPED) if dropped else "",
    )


def _unfolded(sent: int, marked: list[int], shows_latest: bool) -> tuple[int, int]:
    """The start and the end of a few cards, and of as many more as it takes to show those that are marked."""
    if sent <= MAX_CARDS:
        return 0, sent
    first = min(marked, default=sent)
    if shows_latest:
        return max(sent - MAX_CARDS, min(sent - FEW_CARDS, first)), sent
    start = min(sent - FEW_CARDS, first) if FEW_CARDS <= first < sent else 0
    in_reach = [at + 1 for at in marked if at < min(sent, start + MAX_CARDS)]
    return start, max([start + FEW_CARDS, *in_reach])


def _positions(node: Node | None, marks: dict[Block, Mark]) -> dict[int, Mark]:
    """From the end, where most of what moves is, so that a long history is not read for each step."""
    found: dict[int, Mark] = {}
    while node and len(found) < len(marks):
        numbered = enumerate(node.link.blocks, node.length - len(node.cards))
        found |= {position: marks[block] for position, block in numbered if block in marks}
        node = node.parent
    return found


def _size(step: Step, section: str) -> str:
    previous, words = step.exchange.previous, _("{n:,} tokens")
    if section in step.unknown:
        words = _("{n:,} tokens known")
    elif previous and previous.request.tails[section] is step.request.tails[section]:
        words = _("{n:,} tokens, same")
    return words.format(n=step.seen.tokens(step.request, section))


def _remarks(step: Step, section: str) -> tuple[str, ...]:
    remarks = []
    if unseen := step.seen.unseen_tokens(step.request, section):
        remarks.append(_("{n:,} more tokens are sent, but are not in the context.").format(n=unseen))
    if section in step.unknown and step.exchange.continues_thread:
        remarks.append("? " + _("The server holds the rest."))
    elif section in step.unknown and step.request.tails[section]:
        remarks.append("? " + _("The file holds only part of this."))
    elif section in step.unknown:
        remarks.append("? " + _("The file does not hold this."))
    return tuple(remarks)
