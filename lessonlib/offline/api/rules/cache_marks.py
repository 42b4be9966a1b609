"""Rules on the number, place and order of cache marks."""

from collections.abc import Iterator
from itertools import pairwise

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import last_markable, lifetime_name
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import MAX_BREAKPOINTS
from lessonlib.offline.api.rules.fields import HINTS, bad_field
from lessonlib.offline.refusal import Refusal


def mark_rules(body: Json, blocks: list[Block]) -> Iterator[Refusal]:
    marks = [(block.path, lifetime_name(mark)) for block in blocks for mark in block.marks]
    if body.get("cache_control") is not None and (last := last_markable(blocks)) is not None:
        automatic = (blocks[last].path, lifetime_name(body["cache_control"]))
        if not blocks[last].marks:
            marks.append(automatic)
        elif automatic != marks[-1]:
            message = "the top-level cache_control gives this block a different ttl"
            yield bad_field(f"{automatic[0]}.cache_control.ttl", message, HINTS["ttl"])
    if len(marks) > MAX_BREAKPOINTS:
        message = f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {len(marks)}."
        why = N_("Too many breakpoints. Remove old marks as you add new ones; a top-level mark counts too.")
        yield Refusal(message, why, *(block.path for block in blocks if block.marks))
    for (_path, earlier), (path, later) in pairwise(marks):
        if (earlier, later) == ("5m", "1h"):
            message = "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block. "
            message += "Note that blocks are processed in the following order: `tools`, `system`, `messages`."
            why = N_("Longer lifetimes go first: put every 1h breakpoint before the 5m ones.")
            yield bad_field(f"{path}.cache_control.ttl", message, why)
