"""Breakpoints and prefixes: what the cache compares."""

from functools import cached_property

from lessonlib.messages.blocks import SECTIONS, Block, tool_overhead
from lessonlib.messages.context_edits import sight
from lessonlib.messages.json_values import Json, as_dict, dump
from lessonlib.messages.models import LOOKBACK, facts

OVERHEAD_BEFORE_SYSTEM = 0.36  # the rest of the tool overhead falls after the system breakpoint


def lifetime_name(mark: object) -> str:
    return "1h" if as_dict(mark).get("ttl") == "1h" else "5m"


def last_markable(blocks: list[Block]) -> int | None:
    for n in reversed(range(len(blocks))):
        if blocks[n].text and not (blocks[n].is_thinking or blocks[n].is_fleeting):
            return n
    return None


def _breakpoints(settings: Json, blocks: list[Block]) -> dict[int, str]:
    """Position and lifetime of each breakpoint, the top-level one included."""
    marked = {n: lifetime_name(block.marks[-1]) for n, block in enumerate(blocks) if block.marks}
    if settings.get("cache_control") is not None and (last := last_markable(blocks)) is not None:
        marked.setdefault(last, lifetime_name(settings["cache_control"]))
    return dict(sorted(marked.items()))


def is_outside(block: Block) -> bool:
    """The cache passes over a deferred tool and Claude Code's attribution block. Web search counts as a setting."""
    return is_attribution(block) or block.is_deferred or _is_web_search(block)


def is_attribution(block: Block) -> bool:
    return block.path == "system.0" and block.text.startswith("x-anthropic-billing-header:")


def _is_web_search(block: Block) -> bool:
    return block.kind == "tool" and str(block.data.get("type")).startswith("web_search")


def _settings(body: Json, blocks: list[Block]) -> dict[str, Json]:
    """What must stay the same, besides the blocks, from each section on. A default is the same spelt out or not."""
    parts = [part for block in blocks for part in block.parts]
    thinking = {"type": "adaptive" if facts(body.get("model")).thinks_by_default else "disabled"}
    choice = {"type": "auto", "disable_parallel_tool_use": False} | as_dict(body.get("tool_choice"))
    return {
        "tools": {"model": body.get("model")},
        "system": {
            "speed": body.get("speed") or "standard",
            "citations": any(as_dict(part.get("citations")).get("enabled") for part in parts),
            "web search": any(map(_is_web_search, blocks)),
        },
        "messages": {
            "tool_choice": choice,
            "thinking": dict(sorted(as_dict(body.get("thinking")).items())) or thinking,
            "effort": as_dict(body.get("output_config")).get("effort") or "high",
            "images": any(part.get("type") == "image" for part in parts),
        },
    }


class Prompt:
    """A request as the cache sees it. Only the reply tells what the server cleared from it."""

    def __init__(self, body: Json, blocks: list[Block], reply: Json | None = None) -> None:
        self.model, self._body = facts(body.get("model")), body
        self._seen = sight(body, blocks, reply).blocks
        by_path = {block.path: block for block in self._seen}
        self.blocks = [by_path.get(block.path, block) for block in blocks]  # as each was seen, and where it was sent
        self._hidden = {block for block in blocks if block.path not in by_path}
        self.sizes = self._running_sizes()
        self.all_marks = {n: ttl for n, ttl in _breakpoints(body, blocks).items() if blocks[n] not in self._hidden}
        self.marks = {n: ttl for n, ttl in self.all_marks.items() if self.sizes[n] >= self.model.cache_minimum}

    def _running_sizes(self) -> list[int]:
        """Estimated tokens of what is seen, up to and including each block."""
        overhead = tool_overhead(self._body, bool(self.blocks) and self.blocks[0].section == "tools")
        sizes, total = [], 0
        for block in self.blocks:
            total += 0 if block in self._hidden else block.sizes[self.model.tokenizer]
            sizes.append(total + round(overhead * (1 if block.section == "messages" else OVERHEAD_BEFORE_SYSTEM)))
        return sizes

    @cached_property
    def settings(self) -> dict[str, Json]:
        return _settings(self._body, self._seen)

    @cached_property
    def keys(self) -> list[int]:
        """For each block, a name for the whole prefix that ends with it."""
        salts = {section: dump([*self.settings.values()][: n + 1]) for n, section in enumerate(SECTIONS)}
        keys, key = [], 0
        for block in self.blocks:
            key = key if self.passes_over(block) else hash((key, block.key, salts[block.section]))
            keys.append(key)
        return keys

    def passes_over(self, block: Block) -> bool:
        return block in self._hidden or is_outside(block)

    def searched_from(self, mark: int) -> range:
        """The blocks where a breakpoint looks for an entry. A run of calls, or of results, is one position."""
        start, positions = mark, 1
        while start > 0:
            before, block = self.blocks[start - 1], self.blocks[start]
            is_in_a_run = before.kind == block.kind and block.kind in ("tool_use", "tool_result")
            if not (is_in_a_run or self.passes_over(before)):
                positions += 1
            if positions > LOOKBACK:
                break
            start -= 1
        return range(start, mark + 1)
