"""A trace's steps as cards. Each distinct block has one card, and each beginning of a request one node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from lessonlib.analysis.authors import noted_authors
from lessonlib.analysis.model_context import Fate
from lessonlib.analysis.steps import Step, steps_of
from lessonlib.messages.blocks import Block
from lessonlib.trace.request_store import Link, backwards, fold
from lessonlib.trace.trace import Trace
from lessonlib.views.cards import Card, cards_of
from lessonlib.views.wording.narration import conversation_names


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Node:
    """The cards of one tool, system entry or message, after those of its parent."""

    id: int
    parent: "Node | None"
    link: Link
    cards: tuple[int, ...]
    length: int  # cards up to and including its own


class TraceCards:
    def __init__(self, trace: Trace) -> None:
        self.steps = steps_of(trace)
        self.names = conversation_names(list(dict.fromkeys(step.conversation for step in self.steps)))
        self.request_steps = [index for index, step in enumerate(self.steps) if step.kind == "request"]
        self.all: list[Card] = []
        self.nodes: dict[object, Node] = {}
        self._noted = noted_authors(trace.events)
        self._card_ids: dict[object, int] = {}
        self._chains: dict[object, dict[Link | None, Node | None]] = {}

    def ids(self, step: Step, blocks: Sequence[Block], before: Sequence[Block] = ()) -> tuple[int, ...]:
        """Where the cards of these blocks are in `all`. `before` holds any calls that they answer."""
        if not blocks:
            return ()
        in_order = dict.fromkeys([*before, *blocks])
        cards = cards_of(in_order, step.conversation, step.request.tokenizer, self._noted, step.seen.fates, {*blocks})
        return tuple(self._id(cards[block]) for block in blocks)

    def node(self, step: Step, section: str) -> Node | None:
        """The end of one section of the step's request."""
        known = self._chains.setdefault((step.seen, step.request.tokenizer, step.conversation.role), {None: None})
        return fold(step.request.tails[section], known, partial(self._extended, step))

    def sent(self, step: Step, section: str) -> dict[Block, int]:
        return cards_up_to(self.node(step, section))

    def _id(self, card: Card) -> int:
        authors = tuple(passage.author for passage in card.passages)
        identity = card.block.key, card.tokens, bool(card.block.marks), authors, _identity(card.fate)
        if identity not in self._card_ids:
            self._card_ids[identity] = len(self.all)
            self.all.append(card)
        return self._card_ids[identity]

    def _extended(self, step: Step, parent: Node | None, link: Link) -> Node:
        """Two requests share a node if they sent the same up to there, and the model saw the same of it."""
        fates = (_identity(step.seen.fates.get(block)) for block in link.blocks)
        key = parent, link, step.request.tokenizer, step.conversation.role, *fates
        if key not in self.nodes:
            cards = self.ids(step, link.blocks, _since_reply(link.parent))
            self.nodes[key] = Node(len(self.nodes), parent, link, cards, len(cards) + (parent.length if parent else 0))
        return self.nodes[key]


def cards_up_to(node: Node | None) -> dict[Block, int]:
    """A section's blocks in order, with the ids of their cards."""
    pairs: list[tuple[Block, int]] = []
    while node:
        pairs += zip(node.link.blocks[::-1], node.cards[::-1], strict=True)
        node = node.parent
    return dict(reversed(pairs))


def _identity(fate: Fate | None) -> object:
    return fate and (fate.unseen, fate.shown and fate.shown.key)


def _since_reply(link: Link | None) -> list[Block]:
    """The latest message that holds no result, and the results after it."""
    blocks: list[Block] = []
    for each in backwards(link):
        blocks[:0] = each.blocks
        if not any(block.kind == "tool_result" for block in each.blocks):
            break
    return blocks
