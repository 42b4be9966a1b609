"""How a prompt differs from a prefix that an earlier one cached."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.context_edits import Why
from lessonlib.messages.json_values import Json


@dataclass(frozen=True)
class Change:
    kind: Literal["setting", "added", "removed", "moved", "changed", "spaced"]
    section: str  # tools, system, messages or model
    position: int  # of the earlier prompt's first block that can no longer be read
    old: Block | None = None
    new: Block | None = None
    setting: str = ""
    by_server: Why | None = None  # the old block was sent unchanged, and this is why the model did not see it


def changes_to(earlier: Prompt, end: int, prompt: Prompt) -> tuple[list[Change], int]:
    """What differs up to block `end` of the earlier prompt, in order, and the block of `prompt` where that now ends."""
    old = [block for block in earlier.blocks[: end + 1] if not earlier.passes_over(block)]
    new = [block for block in prompt.blocks if not prompt.passes_over(block)]
    pairs = list(_aligned(old, new))
    old_positions, new_positions = ({block: n for n, block in enumerate(p.blocks)} for p in (earlier, prompt))
    unpaired = set(new) - {now for was, now in pairs if was and now and was.key == now.key}
    arrivals = {block.key: block for block in reversed(new) if block in unpaired}
    moves = {was: arrivals.pop(was.key) for was, now in pairs if was and not now and was.key in arrivals}
    found, position = [], 0
    for was, now in pairs:
        if was in moves:
            found.append(Change("moved", was.section, position, was, moves[was]))
        elif was and not now:
            found.append(Change("removed", was.section, position, was))
        elif now and not was and now not in moves.values():
            found.append(Change("added", now.section, position, new=now))
        elif was and now and was.key != now.key:
            found.append(_edit(was, now, position))
        position = old_positions[was] + 1 if was else position
    found = [*_with_servers_part(found, prompt), *_changed_settings(earlier, end, prompt)]
    last = max((new_positions[now] for _was, now in pairs if now), default=0)
    return sorted(found, key=lambda change: change.position), last


def _edit(was: Block, now: Block, position: int) -> Change:
    section = now.section
    if was.text == now.text:  # then a definition that it brings in may be what changed
        pairs = zip(was.definitions or (), now.definitions or (), strict=False)
        was, now = next(((old, new) for old, new in pairs if old.key != new.key), (was, now))
    is_spacing = was.text != now.text and "".join(was.text.split()) == "".join(now.text.split())
    return Change("spaced" if is_spacing else "changed", section, position, was, now)


def _with_servers_part(changes: list[Change], prompt: Prompt) -> Iterator[Change]:
    unseen = {block.key: fact.why for block, fact in prompt.sight.unseen.items() if fact.certain}
    for change in changes:
        old = replace(change.old, definitions=None) if change.old and change.old.definitions else change.old
        yield replace(change, by_server=unseen.get(old.key)) if old and unseen else change


def _aligned(old: list[Block], new: list[Block]) -> Iterator[tuple[Block | None, Block | None]]:
    """Each old block beside what it became. New blocks after the last old one only continue it, and are left out."""
    matcher = SequenceMatcher(None, [block.key for block in old], [block.key for block in new], autojunk=False)
    kept = {block.key for block in old} & {block.key for block in new}
    for action, start, stop, new_start, new_stop in matcher.get_opcodes():
        others = new[new_start:new_stop]
        if action == "equal":
            yield from zip(old[start:stop], others, strict=True)
            continue
        for was in old[start:stop]:
            alike = [n for n, now in enumerate(others) if _could_become(was, now) and now.key not in kept]
            partner = None if was.key in kept else _closest(was, others, alike, old[start:stop])
            if partner is None:
                yield was, None
                continue
            yield from ((None, now) for now in others[:partner])
            yield was, others[partner]
            others = others[partner + 1 :]
        if stop < len(old):
            yield from ((None, now) for now in others)


def _could_become(was: Block, now: Block) -> bool:
    return (was.section, was.role, was.kind, was.name) == (now.section, now.role, now.kind, now.name)


def _closest(was: Block, others: list[Block], alike: list[int], rivals: list[Block]) -> int | None:
    """The candidate that is most like `was`, unless a later old block is more like it still."""
    best = max(alike[:20], key=lambda n: likeness(was, others[n]), default=None)
    later = rivals[rivals.index(was) + 1 :][:20]
    if best is None or any(likeness(rival, others[best]) > max(0.5, likeness(was, others[best])) for rival in later):
        return None
    return best


def likeness(was: Block, now: Block) -> float:
    """The share of their words that two blocks have in common."""
    old, new = Counter(was.text.split()), Counter(now.text.split())
    return 2 * (old & new).total() / (old.total() + new.total()) if old or new else 1.0


def _changed_settings(earlier: Prompt, end: int, prompt: Prompt) -> Iterator[Change]:
    for rank, section in enumerate(SECTIONS):
        start = sum(SECTIONS.index(block.section) < rank for block in earlier.blocks)
        for name, value in prompt.settings[section].items():
            if start <= end and earlier.settings[section][name] != value:
                yield Change("setting", "model" if name == "model" else section, start, setting=name)


def first_change(old_body: Json, old: list[Block], body: Json, blocks: list[Block]) -> Change | None:
    """Where a request stops being a continuation of an older one. Stopping short of its end is no change."""
    found, end = changes_to(Prompt(old_body, old), len(old) - 1, Prompt(body, blocks))
    stops_short = end == len(blocks) - 1 and all(c.kind == "removed" and c.position > end for c in found)
    return found[0] if found and not stops_short else None
