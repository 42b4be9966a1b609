"""Breakpoints and prefixes, and why a request read less from the cache than it could have."""

from dataclasses import dataclass
from itertools import accumulate
from os.path import commonprefix

from lessonlib.trace.blocks import Block, Json, as_dict, shorten, tool_overhead
from lessonlib.trace.events import Exchange
from lessonlib.trace.models import LIFETIME, LOOKBACK, WRITE_PRICE, facts

OVERHEAD_BEFORE_SYSTEM = 0.36  # the rest of the tool overhead falls after the system breakpoint
# The settings that belong to the prefix from each section on.
SETTINGS = {"tools": ("model",), "system": ("speed",), "messages": ("tool_choice", "thinking", "effort")}


def lifetime_name(mark: object) -> str:
    return "1h" if as_dict(mark).get("ttl") == "1h" else "5m"


def last_markable(blocks: list[Block]) -> int | None:
    eligible = (n for n in reversed(range(len(blocks))) if "thinking" not in blocks[n].kind and blocks[n].text)
    return next(eligible, None)


def breakpoints(settings: Json, blocks: list[Block]) -> dict[int, str]:
    """Position and lifetime of each breakpoint, the top-level one included."""
    marked = {n: lifetime_name(marks[-1]) for n, block in enumerate(blocks) if (marks := block.marks)}
    if settings.get("cache_control") is not None and (last := last_markable(blocks)) is not None:
        marked.setdefault(last, lifetime_name(settings["cache_control"]))
    return dict(sorted(marked.items()))


def prefix_tokens(settings: Json, blocks: list[Block]) -> list[int]:
    """Estimated tokens up to and including each block."""
    overhead = tool_overhead(settings, bool(blocks) and blocks[0].section == "tools")
    tokenizer = facts(settings.get("model")).tokenizer
    return [
        size + (overhead if block.section == "messages" else round(overhead * OVERHEAD_BEFORE_SYSTEM))
        for block, size in zip(blocks, accumulate(block.sizes[tokenizer] for block in blocks), strict=True)
    ]


def prefix_settings(settings: Json, blocks: list[Block]) -> dict[str, Json]:
    """What must stay the same, besides the blocks, for each section to be read from the cache."""
    given = settings | {"effort": as_dict(settings.get("output_config")).get("effort")}
    for name, default in (("tool_choice", {"type": "auto"}), ("speed", "standard")):
        given[name] = given.get(name) or default
    found = {section: {name: given.get(name) for name in names} for section, names in SETTINGS.items()}
    parts = [part for block in blocks for part in block.parts]
    found["system"]["citations"] = any(as_dict(part.get("citations")).get("enabled") for part in parts)
    found["system"]["web search"] = any(map(is_web_search, blocks))
    found["messages"]["images"] = any(part.get("type") == "image" for part in parts)
    return found


def is_web_search(block: Block) -> bool:
    """Web search is listed with the tools, but changes the system prompt."""
    return block.kind == "tool" and str(block.data.get("type")).startswith("web_search")


@dataclass(frozen=True)
class Change:
    section: str  # tools, system, messages or model
    position: int  # of the first block that can no longer be read
    sentence: str
    block: Block | None = None


def first_change(old_settings: Json, old: list[Block], settings: Json, blocks: list[Block]) -> Change | None:
    """Where a request stops being a continuation of an older one."""
    changes = []
    old_blocks = [block for block in old if not is_web_search(block)]
    positions = [n for n, block in enumerate(blocks) if not is_web_search(block)]
    for was, n in zip(old_blocks, positions, strict=False):
        if was.key != blocks[n].key:
            start = max(0, len(commonprefix([was.text, blocks[n].text])) - 24)
            before, after = (("…" if start else "") + shorten(b.text[start:], 56) for b in (was, blocks[n]))
            detail = f"“{before}” became “{after}”" if before != after else f"in a field of “{after}”"
            section = min(was.section, blocks[n].section, key=list(SETTINGS).index)
            changes.append(Change(section, n, f"{blocks[n].path} changed: {detail}", blocks[n]))
            break
    earlier, sections = prefix_settings(old_settings, old), list(SETTINGS)
    for section, values in prefix_settings(settings, blocks).items():
        start = sum(sections.index(block.section) < sections.index(section) for block in blocks)
        for name in (name for name, value in values.items() if earlier[section][name] != value):
            changes.append(Change("model" if name == "model" else section, start, f"the setting “{name}” changed"))
    return min(changes, key=lambda change: change.position, default=None)


@dataclass(frozen=True)
class Miss:
    cause: str  # unmarked, short, first, changed, expired, lookback or unknown
    sentence: str
    block: Block | None = None
    lost_tokens: int = 0  # cached earlier, and paid for again
    lost_dollars: float = 0.0


def cache_misses(exchanges: list[Exchange]) -> list[Miss | None]:
    """Why each request missed the cache, or None where it read all that there was to read."""
    misses: list[Miss | None] = []
    latest: dict[object, Exchange] = {}  # by lane, and by kind of lane
    for exchange in exchanges:
        lane = exchange.lane
        kind = lane.name if lane.parent else ""
        # A summariser resends its parent's history. A new conversation is compared with the last one of its kind.
        continued = exchange.previous or (latest.get(lane.parent) if kind == "summariser" else None)
        misses.append(None if exchange.error else _miss(exchange, continued or latest.get(kind), bool(continued)))
        if not exchange.error:
            latest[kind] = latest[lane] = exchange
    return misses


def _miss(exchange: Exchange, before: Exchange | None, continues: bool) -> Miss | None:
    usage = exchange.usage
    if before and 0 < before.usage.read + before.usage.written <= usage.read:
        return None
    settings, blocks = exchange.request.settings, exchange.request.blocks()
    model, marks = facts(settings.get("model")), breakpoints(settings, blocks)
    if not marks:
        return None if usage.read else Miss("unmarked", "the request has no breakpoint")
    size = prefix_tokens(settings, blocks)[max(marks)]
    if not usage.read + usage.written and size < model.cache_minimum:
        return Miss("short", f"the prefix, about {size:,} tokens, is under the minimum of {model.cache_minimum:,}")
    first = None if usage.read else Miss("first", "nothing was cached yet")
    if before is None:
        return first
    old_settings, old = before.request.settings, before.request.blocks()
    old_sizes = prefix_tokens(old_settings, old)
    cached = before.usage.read + before.usage.written
    old_marks = breakpoints(old_settings, old)
    if not continues:  # a new conversation cannot be expected to share the messages
        shared = {n: ttl for n, ttl in old_marks.items() if old[n].section != "messages"}
        cached, old_marks = cached if shared == old_marks else -1, shared
    if not old_marks or (before.measured and not cached):
        return first
    end = max(old_marks)
    expected = cached if before.measured and cached > 0 else old_sizes[end]
    change = first_change(old_settings, old, settings, blocks)
    if change and change.position > end:
        change = None
    waited = (exchange.time or 0) - (before.time or 0) if None not in (exchange.time, before.time) else 0
    lost = expected - usage.read
    if not exchange.measured and change:
        lost = expected - max((old_sizes[n] for n in old_marks if n < change.position), default=0)
    slack = 0 if expected == cached else expected // 4  # an estimate is being held against a real count
    if old_sizes[end] < model.cache_minimum and expected != cached:
        return first
    if change and lost > 0:
        cause, sentence = "changed", change.sentence
    elif lost <= slack or not exchange.measured:
        return None
    elif waited >= LIFETIME[old_marks[end]]:
        cause, sentence = "expired", f"expired: {waited / 60:.0f} minutes passed, and the entry lasts {old_marks[end]}"
    elif not any(end <= n < end + LOOKBACK for n in marks):
        cause, sentence = "lookback", f"no breakpoint is within {LOOKBACK} blocks after the entry at {old[end].path}"
    else:
        cause, sentence = "unknown", "the prefix is the same, so the entry expired or was dropped"
    dollars = lost * (WRITE_PRICE[marks[max(marks)]] - model.read_price) * model.input_price / 1e6
    return Miss(cause, sentence, change.block if change else None, lost, dollars)
