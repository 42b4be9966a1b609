"""Requests stored as chains that share their beginnings.

Each request repeats the whole history. Sharing it keeps memory in step with the conversation, not with its square.
"""

import hashlib
import marshal
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, NamedTuple

from lessonlib.messages.blocks import REPLY_OPENING, SECTIONS, Block, element_blocks, tool_overhead
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import Json, as_dict, as_list, digest, plain_json
from lessonlib.messages.models import facts

LIST_HEADER = 5  # bytes that marshal puts before a list's items
TEXT_DEPTH = 4  # as deep as an image's data lies in a result


def name_of(value: Any) -> bytes:
    """Values are told apart by marshal's bytes: as exact as JSON, order of keys and all, and far quicker."""
    return _name_of_packed(marshal.dumps(value, 2))


def _name_of_packed(packed: bytes) -> bytes:
    return hashlib.blake2b(packed, digest_size=16).digest()


class Element(NamedTuple):
    """One tool, system entry or message, kept once however many requests carry it."""

    name: bytes
    value: Any
    size: int  # in marshal's bytes


class Link:
    """One element of a request, standing also for everything before it in its section."""

    __slots__ = ("__weakref__", "_sizes", "blocks", "element", "end", "key", "length", "parent", "skills")

    def __init__(self, parent: "Link | None", element: Element, blocks: list[Block]) -> None:
        self.parent, self.element, self.blocks = parent, element, blocks
        self.length: int = parent.length + 1 if parent else 1
        self.end: int = element.size + (parent.end if parent else 0)  # in its section's bytes
        self.key: str = digest(parent.key if parent else "", *(block.key for block in self.blocks))
        loaded = {body.name for body in skill_bodies([*(parent.blocks if parent else ()), *self.blocks])}
        inherited: set[str] = parent.skills if parent else set()
        self.skills: set[str] = inherited if loaded <= inherited else inherited | loaded  # bodies in sight
        self._sizes: tuple[int, ...] = ()

    @property
    def value(self) -> Any:
        return self.element.value

    @property
    def calls_before(self) -> list[Block]:
        """Those that its results answer."""
        return [block for block in self.parent.blocks if block.kind == "tool_use"] if self.parent else []

    def tokens(self, tokenizer: int) -> int:
        """Up to and including itself. Counted only when asked, so that a request too large to send costs nothing."""
        if self._sizes:
            return self._sizes[tokenizer]
        for link in reversed([*takewhile(lambda each: not each._sizes, backwards(self))]):
            before = link.parent._sizes if link.parent else (0, 0)
            link._sizes = tuple(before[n] + sum(block.sizes[n] for block in link.blocks) for n in (0, 1))
        return self._sizes[tokenizer]


def backwards(link: Link | None) -> Iterator[Link]:
    while link:
        yield link
        link = link.parent


def divergence(old: Link | None, new: Link | None) -> tuple[list[Block], list[Block]]:
    """The blocks of each chain after the beginning that they share. Cache marks are no difference."""
    removed: list[Block] = []
    added: list[Block] = []
    while (old and old.key) != (new and new.key):
        if old and (not new or old.length >= new.length):
            removed += reversed(old.blocks)
            old = old.parent
        elif new:
            added += reversed(new.blocks)
            new = new.parent
    return removed[::-1], added[::-1]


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

    @property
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
    dropped, added = [], []
    for section in SECTIONS:
        before, after = divergence(old.tails[section] if old else None, new.tails[section])
        if section == "messages":
            before += stored
        old_keys, new_keys = {block.key for block in before}, {block.key for block in after}
        dropped += [block for block in before if block.key not in new_keys]
        added += [block for block in after if block.key not in old_keys]
    return dropped, added


class Store:
    """Keeps values that the caller must not change afterwards."""

    def __init__(self) -> None:
        self._values: dict[bytes, Any] = {}
        self._texts: dict[str, str] = {}
        self._elements: dict[bytes, Element] = {}
        self._blocks: dict[tuple[str, int, bytes, str], list[Block]] = {}
        self._links: dict[tuple[Link | None, str, bytes], Link] = {}
        self._latest: dict[str, tuple[bytes, Link | None]] = {}  # by section

    def add(self, body: Json) -> Request:
        settings = self.settings(body)
        tails = {}
        for section in SECTIONS:
            elements = body[section] if settings.get(section) == [] else as_list(settings.get(section))
            tails[section] = self._chain(section, elements)
        return Request(settings, tails)

    def settings(self, body: Json) -> Json:
        """The body, with an empty list in the place of each list that a chain holds."""
        settings = {}
        for key, value in body.items():
            settings[key] = [] if key in SECTIONS and isinstance(value, list) else self.shared(value)
        return settings

    def shared(self, value: Any) -> Any:
        """The first equal value that it was given."""
        name = name_of(value)
        if name not in self._values:
            self._values[name] = self._with_shared_texts(value, TEXT_DEPTH)
        return self._values[name]

    def _with_shared_texts(self, value: Any, depth: int) -> Any:
        """A file that is read twice gives two results, with different ids and one text."""
        if isinstance(value, str):
            return self._texts.setdefault(value, value)
        if isinstance(value, list) and depth:
            return [self._with_shared_texts(item, depth - 1) for item in value]
        if isinstance(value, dict) and depth:
            return {self._texts.setdefault(key, key): self._with_shared_texts(value[key], depth - 1) for key in value}
        return value

    def element(self, value: Any) -> Element:
        packed = marshal.dumps(value, 2)
        name = _name_of_packed(packed)
        if name not in self._elements:
            if isinstance(as_dict(value).get("content"), list):  # one block of a message may change, and not the rest
                value = value | {"content": [self.shared(block) for block in value["content"]]}
            else:
                value = self._with_shared_texts(value, 1)
            self._elements[name] = Element(name, value, len(packed))
        return self._elements[name]

    def extend(self, link: Link | None, section: str, element: Element) -> Link:
        """The chain that goes on from `link` with one more element."""
        if found := self._links.get((link, section, element.name)):
            return found
        index = link.length if link else 0
        role = link.blocks[-1].role if link and link.blocks else ""
        place = section, index, element.name, role
        if place not in self._blocks:  # chains that differ early on still share their later blocks
            self._blocks[place] = element_blocks(section, index, element.value, role)
        self._links[link, section, element.name] = Link(link, element, self._blocks[place])
        return self._links[link, section, element.name]

    def _chain(self, section: str, values: list[Any]) -> Link | None:
        packed = marshal.dumps(values, 2)[LIST_HEADER:]
        # Most requests go on from the one before, whose last two messages may since have lost a cache mark.
        last_packed, tail = self._latest.get(section, (b"", None))
        recent = islice(backwards(tail), 3)
        link = next((each for each in recent if packed.startswith(memoryview(last_packed)[: each.end])), None)
        for value in values[link.length if link else 0 :]:
            link = self.extend(link, section, self.element(value))
        self._latest[section] = packed, link
        return link
