"""A trace's steps as cards. Each distinct block has one card, and each beginning of a request one node."""

from dataclasses import dataclass

from lessonlib.analysis.authors import noted_authors
from lessonlib.analysis.model_context import Fate
from lessonlib.analysis.steps import Step, steps_of
from lessonlib.messages.blocks import Block
from lessonlib.trace.request_store import Link, backwards
from lessonlib.trace.trace import Trace
from lessonlib.views.cards import Card, cards_of
from lessonlib.views.wording.narration import conversation_names


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Node:
    id: int
    parent: "Node | None"
    link: Link
    cards: list[int]
    length: int  # cards up to and including its own


class Deck:
    def __init__(self, trace: Trace) -> None:
        self.steps = steps_of(trace)
        self.names = conversation_names(list(dict.fromkeys(step.conversation for step in self.steps)))
        self.request_steps = [index for index, step in enumerate(self.steps) if step.kind == "request"]
        self.cards: list[Card] = []
        self.nodes: list[Node] = []
        self._noted = noted_authors(trace.events)
        self._card_ids: dict[object, int] = {}
        self._nodes: dict[object, Node] = {}
        self._tails: dict[object, Node | None] = {}
        self._fate_ids: dict[object, int] = {}
        self._stored: dict[Step, list[int]] = {}

    def ids(self, step: Step, blocks: list[Block] | tuple[Block, ...], before: list[Block]) -> list[int]:
        """The cards of these blocks. `before` holds any calls that they answer."""
        if not blocks:
            return []
        in_order = dict.fromkeys([*before, *blocks])
        cards = cards_of(in_order, step.conversation, step.request.tokenizer, self._noted, step.seen.fates, {*blocks})
        ids = []
        for card in (cards[block] for block in blocks):
            authors = tuple(passage.author for passage in card.passages)
            identity = card.block.key, card.tokens, bool(card.block.marks), authors, _identity(card.fate)
            if identity not in self._card_ids:
                self._card_ids[identity] = len(self.cards)
                self.cards.append(card)
            ids.append(self._card_ids[identity])
        return ids

    def stored(self, step: Step) -> list[int]:
        """The cards of what is in the step's history, but not sent yet."""
        if step.stored and step not in self._stored:
            self._stored[step] = self.ids(step, step.stored, [])
        return self._stored.get(step, [])

    def node(self, step: Step, section: str) -> Node | None:
        """The end of one section of the step's request."""
        key = step.request.tails[section], step.seen, step.request.tokenizer, step.conversation.role
        if key not in self._tails:
            self._tails[key] = self._chain(step, section)
        return self._tails[key]

    def _chain(self, step: Step, section: str) -> Node | None:
        """Two requests share a node if they sent the same up to there, and the model saw the same of it."""
        fates = [0]  # a number for each beginning of the section's fates
        for block, fate in step.seen.fates.items():
            if block.section == section:
                history = fates[-1], block, _identity(fate)
                fates.append(self._fate_ids.setdefault(history, len(self._fate_ids) + 1))
        node, missing = None, []
        for link in backwards(step.request.tails[section]):
            key = link, fates[-1], step.request.tokenizer, step.conversation.role
            if node := self._nodes.get(key):
                break
            missing.append((link, key))
            del fates[len(fates) - sum(block in step.seen.fates for block in link.blocks) :]
        for link, key in reversed(missing):
            cards = self.ids(step, link.blocks, _since_reply(link.parent))
            node = Node(len(self.nodes), node, link, cards, len(cards) + (node.length if node else 0))
            self._nodes[key] = node
            self.nodes.append(node)
        return node

    def sent(self, step: Step, section: str) -> list[tuple[Block, int]]:
        return cards_up_to(self.node(step, section))


def cards_up_to(node: Node | None) -> list[tuple[Block, int]]:
    """A section's blocks with their cards."""
    pairs: list[tuple[Block, int]] = []
    while node:
        pairs += zip(node.link.blocks[::-1], node.cards[::-1], strict=True)
        node = node.parent
    return pairs[::-1]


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
