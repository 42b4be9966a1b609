"""Requests stored as chains that share their beginnings.

Each request repeats the whole history. Sharing it keeps memory in step with the conversation, not with its square.
"""

import hashlib
import marshal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

from lessonlib.messages.blocks import REPLY_OPENING, SECTIONS, Block, element_blocks, tool_overhead
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import Json, as_list, digest, plain_json
from lessonlib.messages.models import facts

TEXT_DEPTH = 6  # as deep as an image's data lies in a message
OBJECT_BYTES = 500  # roughly what a link or a block takes besides its text
State = TypeVar("State")


def name_of(value: Any) -> bytes:
    """Equal only for values that are the same on the wire, where the order of keys counts and 1 is not true."""
    # Quicker than JSON, since it escapes nothing. Later versions of the format depend on which objects are shared.
    return hashlib.blake2b(marshal.dumps(value, 2), digest_size=12).digest()


class Link:
    """One tool, system entry or message of a request, standing also for everything before it in its section."""

    __slots__ = ("__weakref__", "_sizes", "blocks", "key", "length", "parent", "skills", "value")

    def __init__(self, parent: "Link | None", value: Any, blocks: list[Block]) -> None:
        self.parent, self.value, self.blocks = parent, value, blocks
        self.length: int = parent.length + 1 if parent else 1
        self.key: str = digest(parent.key if parent else "", *(block.key for block in blocks))  # ignores cache marks
        self.skills: set[str] = parent.skills if parent else set()  # whose bodies are in sight
        if blocks and blocks[0].role != "assistant":
            bodies = skill_bodies([*(parent.blocks if parent else ()), *blocks])  # the parent may announce one
            if loaded := {body.name for body in bodies if body.carrier in blocks}:
                self.skills = self.skills | loaded
        self._sizes: tuple[int, ...] = ()

    @property
    def calls_before(self) -> list[Block]:
        """Those that its results answer."""
        return [block for block in self.parent.blocks if block.kind == "tool_use"] if self.parent else []

    def tokens(self, tokenizer: int) -> int:
        """Up to and including itself. Counted only when asked, so that a request too large to send costs nothing."""
        uncounted: list[Link] = []
        link: Link | None = self
        while link and not link._sizes:
            uncounted.append(link)
            link = link.parent
        for link in reversed(uncounted):
            before = link.parent._sizes if link.parent else (0, 0)
            link._sizes = tuple(before[n] + sum(block.sizes[n] for block in link.blocks) for n in (0, 1))
        return self._sizes[tokenizer]


def backwards(link: Link | None) -> Iterator[Link]:
    while link:
        yield link
        link = link.parent


def fold(tail: Link | None, known: dict[Link | None, State], step: Callable[[State, Link], State]) -> State:
    """The state after `tail`. `known` holds the first state under None, and keeps every one that is worked out."""
    unknown, link = [], tail
    while link and link not in known:
        unknown.append(link)
        link = link.parent
    for link in reversed(unknown):
        known[link] = step(known[link.parent], link)
    return known[tail]


def beginning(tail: Link | None, length: int) -> Link | None:
    """The chain, cut to at most this length."""
    return next((link for link in backwards(tail) if link.length <= length), None)


def links_after(tail: Link | None, length: int) -> list[Link]:
    """What `beginning` cuts off, in order."""
    return [*takewhile(lambda link: link.length > length, backwards(tail))][::-1]


def shared_length(one: Link | None, other: Link | None, with_marks: bool = False) -> int:
    """How many elements the chains begin with alike. Cache marks are a difference only if asked."""
    while one and other:
        if one is other or (one.key == other.key and not with_marks):
            return one.length
        if one.length > other.length:
            one = one.parent
        else:
            other = other.parent
    return 0


def divergence(old: Link | None, new: Link | None) -> tuple[list[Block], list[Block]]:
    """The blocks of each chain after the beginning that they share."""
    shared = shared_length(old, new)
    removed, added = ([block for link in links_after(tail, shared) for block in link.blocks] for tail in (old, new))
    return removed, added


@dataclass(frozen=True)
class Request:
    settings: Json  # the body, with an empty list where a chain holds the list
    tails: dict[str, Link | None]

    def links(self, section: str) -> list[Link]:
        return [*backwards(self.tails[section])][::-1]

    def blocks(self, *sections: str) -> list[Block]:
        return [block for section in sections or SECTIONS for link in self.links(section) for block in link.blocks]

    def body(self) -> Json:
        """A copy of the JSON that was sent."""
        lists = {name: [link.value for link in self.links(name)] for name in SECTIONS if self.settings.get(name) == []}
        return plain_json({**self.settings, **lists})

    @property
    def skills(self) -> set[str]:
        """The names of the bodies that it carries."""
        return {name for tail in self.tails.values() if tail for name in tail.skills}

    @cached_property
    def tokenizer(self) -> int:
        return facts(self.settings.get("model")).tokenizer

    def section_tokens(self, section: str) -> int:
        tail = self.tails[section]
        return tail.tokens(self.tokenizer) if tail else 0

    @property
    def estimate(self) -> int:
        overhead = tool_overhead(self.settings, self.tails["tools"] is not None)
        return sum(map(self.section_tokens, SECTIONS)) + overhead + REPLY_OPENING


def differences(old: Request | None, new: Request, stored: tuple[Block, ...] = ()) -> tuple[list[Block], list[Block]]:
    """Blocks that `new` has dropped, and blocks that it has added."""
    dropped, added = list[Block](), list[Block]()
    for section in SECTIONS:
        before, after = divergence(old.tails[section] if old else None, new.tails[section])
        if section == "messages":
            before += stored
        dropped += reversed([*_unmatched(before[::-1], after)])  # of equal blocks, the oldest goes
        added += _unmatched(after, before)
    return dropped, added


def _unmatched(blocks: list[Block], others: list[Block]) -> Iterator[Block]:
    """Each of the others stands for one equal block, so a second copy counts."""
    spare = Counter(block.key for block in others)
    for block in blocks:
        spare[block.key] -= 1
        if spare[block.key] < 0:
            yield block


class Store:
    """Keeps each distinct text once, and each distinct chain once."""

    def __init__(self) -> None:
        self.size = 0  # roughly, in bytes, of all that it has been given to keep
        self._texts: dict[str, str] = {}
        self._links: dict[tuple[Link | None, str, bytes], Link] = {}
        self._contents: dict[tuple[str, int, bytes, str], tuple[Any, list[Block]]] = {}

    def add(self, body: Json) -> Request:
        lists: Json = {section: [] for section in SECTIONS if isinstance(body.get(section), list)}
        tails = {section: self.extend(None, section, as_list(body.get(section))) for section in SECTIONS}
        return Request(self.shared(body | lists), tails)

    def extend(self, link: Link | None, section: str, values: Iterable[Any]) -> Link | None:
        """The chain that goes on from `link` with these elements."""
        for value in values:
            key = link, section, name_of(value)
            if key not in self._links:
                self._links[key] = self._new_link(*key, value)
            link = self._links[key]
        return link

    def _new_link(self, parent: Link | None, section: str, name: bytes, value: Any) -> Link:
        index = parent.length if parent else 0
        previous_role = parent.blocks[-1].role if parent and parent.blocks else ""
        place = section, index, name, previous_role
        if place not in self._contents:  # chains that differ early on still share their later blocks
            value = self.shared(value)
            self._contents[place] = value, element_blocks(section, index, value, previous_role)
        self.size += OBJECT_BYTES
        return Link(parent, *self._contents[place])

    def shared(self, value: Any, depth: int = TEXT_DEPTH) -> Any:
        """A copy whose texts are the store's own, so that a file that is read twice is in memory once."""
        if isinstance(value, str):
            self.size += 0 if value in self._texts else len(value)
            return self._texts.setdefault(value, value)
        if isinstance(value, list) and depth:
            return [self.shared(item, depth - 1) for item in value]
        if isinstance(value, dict) and depth:
            self.size += OBJECT_BYTES
            return {self.shared(key): self.shared(item, depth - 1) for key, item in value.items()}
        return value
