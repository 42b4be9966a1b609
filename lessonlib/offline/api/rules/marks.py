"""Faults in the number and order of cache marks."""

from collections.abc import Iterator
from itertools import pairwise

from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import last_markable, lifetime_name
from lessonlib.messages.json_values import Json

MAX_BREAKPOINTS = 4


def mark_faults(body: Json, blocks: list[Block]) -> Iterator[str]:
    marks = [(block.path, lifetime_name(mark)) for block in blocks for mark in block.marks]
    if body.get("cache_control") is not None and (last := last_markable(blocks)) is not None:
        automatic = (blocks[last].path, lifetime_name(body["cache_control"]))
        if not blocks[last].marks:
            marks.append(automatic)
        elif automatic != marks[-1]:
            yield f"{automatic[0]}.cache_control.ttl: the top-level cache_control gives this block a different ttl"
    if len(marks) > MAX_BREAKPOINTS:
        yield f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {len(marks)}."
    for (_, earlier), (path, later) in pairwise(marks):
        if (earlier, later) == ("5m", "1h"):
            yield (
                f"{path}.cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "
                "cache_control block. Note that blocks are processed in the following order: "
                "`tools`, `system`, `messages`."
            )
