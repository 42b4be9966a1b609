"""What the model had of a request: less than was sent, if the server held some back, or more than a trace shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import CLEAR_THINKING, Unseen, edit_asked_for, sight
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.models import facts
from lessonlib.messages.usage import INPUT_FIELDS, Usage, billed, whole
from lessonlib.trace.events import Exchange
from lessonlib.trace.request_store import Link, Request, fold


class Fate(NamedTuple):
    """Of a block that is not simply read as it was sent."""

    unseen: Unseen | None
    shown: Block | None  # what stood in the context for it: a placeholder, or a reference with its definitions

    def tokens(self, tokenizer: int) -> int:
        return self.shown.sizes[tokenizer] if self.shown else 0


@dataclass(frozen=True, eq=False)
class Seen:
    fates: dict[Block, Fate] = field(default_factory=dict)  # in the order of the request

    @cached_property
    def unseen(self) -> dict[Block, Unseen]:
        return {block: fate.unseen for block, fate in self.fates.items() if fate.unseen}

    @cached_property
    def is_certain(self) -> bool:
        return all(fact.certain for block, fact in self.unseen.items() if block.section == "messages")

    def tokens(self, request: Request, section: str | None = None) -> int:
        """The estimate for what is in the context."""
        total = request.section_tokens(section) if section else request.estimate
        tokenizer = request.tokenizer
        for block, fate in self.fates.items():
            if section in (None, block.section):
                total += fate.tokens(tokenizer) - block.sizes[tokenizer]
        return total

    def unseen_tokens(self, request: Request, section: str | None = None) -> int:
        gone = [block for block, unseen in self.unseen.items() if unseen.certain and section in (None, block.section)]
        tokenizer = request.tokenizer
        return sum(block.full_sizes[tokenizer] for block in gone)

    def hides(self, request: Request, section: str, is_sought: Callable[[Block], bool]) -> Unseen | None:
        """Why the model saw none of the sought blocks of a section. None if it saw one."""
        hidden = [why for block, why in self.unseen.items() if block.section == section and is_sought(block)]
        for block in filter(is_sought, request.blocks(section) if hidden else ()):
            shown = self.fates[block].shown if block in self.unseen else None
            if block not in self.unseen or (shown and shown.data is not block.data and is_sought(shown)):
                return None  # a call keeps its name when its arguments are cleared
        return min(hidden, key=lambda why: why.certain, default=None)

    def after(self, reply: list[Block]) -> "Seen":
        """The API's own tool search brings a tool into sight in the middle of a reply."""
        names = {name for block in reply for name in block.references}
        found = {block: Fate(None, block) for block in self.unseen if block.is_deferred and block.name in names}
        return Seen(self.fates | found) if found else self

    def since(self, before: "Seen") -> tuple[list[Block], list[Block]]:
        """The blocks that have left the context though they are still sent, and those that have entered it."""
        if self is before:
            return [], []
        was_unseen = {block.key for block in before.unseen}
        was_seen = {block.key for block in before.fates} - was_unseen
        left = [block for block in self.unseen if block.key not in was_unseen]
        entered = [block for block, fate in self.fates.items() if block.is_deferred and not fate.unseen]
        return left, [block for block in entered if block.key not in was_seen]


class _Outline(NamedTuple):
    """All that decides what is seen of a history, unless the server edits it."""

    references: tuple[Block, ...] = ()
    hides_blocks: bool = False
    has_thinking: bool = False
    turn: Link | None = None  # the user's latest words after thinking, where some models forget that thinking

    def extended(self, link: Link) -> "_Outline":
        opens_turn = any(block.role == "user" and block.kind != "tool_result" for block in link.blocks)
        return _Outline(
            self.references + tuple(block for block in link.blocks if block.references),
            self.hides_blocks or any(block.affects_sight for block in link.blocks),
            self.has_thinking or any(block.is_thinking for block in link.blocks),
            link if opens_turn and self.has_thinking else self.turn,
        )


class ContextReader:
    """Requests with the same outline share one answer, so that a long history is not read again for each."""

    def __init__(self) -> None:
        self._outlines: dict[Link | None, _Outline] = {None: _Outline()}
        self._answers: dict[object, Seen] = {}

    def of(self, exchange: Exchange) -> Seen:
        seen = self.of_request(exchange.request, exchange.response)
        if "messages" not in exchange.unknown or not seen.unseen:
            return seen
        # A reference to a deferred tool may stand in the part of the history that is missing.
        doubts = {block: Fate(Unseen("deferred", certain=False), block) for block in seen.unseen if block.is_deferred}
        return Seen(seen.fates | doubts)

    def of_request(self, request: Request, response: Json) -> Seen:
        outline = fold(request.tails["messages"], self._outlines, _Outline.extended)
        is_edited = outline.hides_blocks or _may_be_edited(request.settings, response)
        keeps_thinking = facts(request.settings.get("model")).keeps_thinking
        keeps_thinking |= bool(edit_asked_for(request.settings, CLEAR_THINKING))
        key = is_edited, request.tails["tools"], outline.references, None if keeps_thinking else outline.turn
        if is_edited or key not in self._answers:
            self._answers[key] = _seen(request.settings, request.blocks(), response)
        return self._answers[key]


def _may_be_edited(settings: Json, response: Json) -> bool:
    if response.get("input_transformations") or as_dict(response.get("context_management")).get("applied_edits"):
        return True
    edits = as_list(as_dict(settings.get("context_management")).get("edits"))
    return any(edit != {"type": CLEAR_THINKING, "keep": "all"} for edit in edits)


def _seen(settings: Json, blocks: list[Block], response: Json) -> Seen:
    found = sight(settings, blocks, response)
    by_path = {block.path: block for block in found.blocks}
    fates = {}
    for block in blocks:
        shown, unseen = by_path.get(block.path), found.unseen.get(block)
        if unseen or block.is_deferred or shown is not block:
            fates[block] = Fate(unseen, shown)
    return Seen(fates)


def passes(exchange: Exchange) -> list[tuple[str, Usage]]:
    """The kind and the usage of each time that the server ran a model for this request, if it lists them."""
    iterations = map(as_dict, as_list(as_dict(exchange.response.get("usage")).get("iterations")))
    return [(str(each.get("type")), billed(each, exchange.model)) for each in iterations if "input_tokens" in each]


def reported_tokens(exchange: Exchange) -> int:
    """The size of the context, which the bill counts again for each further pass."""
    listed = passes(exchange)
    usage = as_dict(exchange.response.get("usage"))
    return listed[0][1].total if listed else sum(whole(usage.get(name)) for name in INPUT_FIELDS)


def unknown_tokens(exchange: Exchange, seen: Seen) -> int:
    """The reported usage less our estimate of what is known. 0 if that does not tell."""
    if not (exchange.unknown and exchange.measured):
        return 0
    return max(0, reported_tokens(exchange) - seen.tokens(exchange.request))
