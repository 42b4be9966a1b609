"""How a prompt differs from a prefix that an earlier one cached."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product, takewhile
from typing import Literal, NamedTuple

from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.tokens import WIDE

MOST_COMPARED = 20  # blocks on each side of a stretch that differs
WORD = re.compile(rf"[{WIDE}]|[^\s{WIDE}]+")  # in Chinese, one character


class Change(NamedTuple):
    kind: Literal["setting", "added", "removed", "moved", "changed", "spaced"]
    section: str  # the first that it spoils
    old: Block | None = None
    new: Block | None = None
    setting: str = ""


def changes_to(earlier: Prompt, end: int, prompt: Prompt) -> tuple[list[Change], int]:
    """What differs up to block `end` of the earlier prompt, in order, and the block of `prompt` where that now ends."""
    old = [block for block in earlier.blocks[: end + 1] if not earlier.passes_over(block)]
    new = [block for block in prompt.blocks if not prompt.passes_over(block)]
    matcher = SequenceMatcher(None, [block.key for block in old], [block.key for block in new], autojunk=False)
    stretches = [(old[a:b], new[c:d]) for action, a, b, c, d in matcher.get_opcodes() if action != "equal"]
    arrivals = {_identity(now): now for _went, came in reversed(stretches) for now in reversed(came)}
    moves = {was: now for went, _came in stretches for was in went if (now := arrivals.pop(_identity(was), None))}
    moved = {*moves, *moves.values()}
    edits = {was: now for went, came in stretches for was, now in _edits(went, came, moved).items()}
    kept = {*new} - {now for _went, came in stretches for now in came} | {*edits.values()}
    last = max((n for n, block in enumerate(prompt.blocks) if block in kept), default=0)
    added = {*prompt.blocks[:last]} - kept - moved  # what stands after the last only continues the prefix
    found = [*_changed_settings(earlier, end, prompt)]
    for went, came in stretches:
        found += [Change("added", now.section, new=now) for now in came if now in added]
        for was in went:
            kind: Literal["moved", "removed"] = "moved" if was in moves else "removed"
            found.append(_edit(was, edits[was]) if was in edits else Change(kind, was.section, was, moves.get(was)))
    return sorted(found, key=lambda change: SECTIONS.index(change.section)), last


def _identity(block: Block) -> str:
    """A text is the same one even in another section."""
    return block.text if block.kind == "text" else block.key


def _edits(went: list[Block], came: list[Block], moved: set[Block]) -> dict[Block, Block]:
    """What each block became. Those of one kind are paired off, the most alike first."""
    old, new = ([block for block in blocks if block not in moved][:MOST_COMPARED] for blocks in (went, came))
    # The end of a turn never becomes part of a later one, as a reminder that is sent only once would seem to.
    ending = {block for blocks in (went, came) for block in takewhile(lambda block: not block.opens_turn, blocks)}
    alike = [(was, now) for was, now in product(old, new) if _shape(was) == _shape(now)]
    pairs = [(was, now) for was, now in alike if now in ending or was not in ending]
    edits: dict[Block, Block] = {}
    for was, now in sorted(pairs, key=lambda pair: -likeness(*pair)):
        if was not in edits and now not in edits.values():
            edits[was] = now
    return edits


def _shape(block: Block) -> tuple[str, ...]:
    """Another call is no edit of this one, even if it read the same file."""
    return block.role, block.kind, block.name, block.call_id


def likeness(was: Block, now: Block) -> float:
    """The share of their phrases that two blocks have in common."""
    old, new = _phrases(was.text), _phrases(now.text)
    return 2 * (old & new).total() / (old.total() + new.total()) if old or new else 1.0


def _phrases(text: str) -> Counter[tuple[str, str, str]]:
    """Each word with the two before it, since any two texts share most of their single words."""
    words = WORD.findall(text)
    return Counter(zip(["", "", *words], ["", *words], words, strict=False))


def _edit(was: Block, now: Block) -> Change:
    section = now.section
    if was.text == now.text:  # then a definition that it brings in may be what changed
        pairs = zip(was.definitions or (), now.definitions or (), strict=False)
        was, now = next(((old, new) for old, new in pairs if old.key != new.key), (was, now))
    is_spacing = was.text != now.text and "".join(was.text.split()) == "".join(now.text.split())
    return Change("spaced" if is_spacing else "changed", section, was, now)


def _changed_settings(earlier: Prompt, end: int, prompt: Prompt) -> Iterator[Change]:
    for section in SECTIONS[: SECTIONS.index(earlier.blocks[end].section) + 1]:
        for name, value in prompt.settings[section].items():
            if earlier.settings[section][name] != value:
                yield Change("setting", section, setting=name)
