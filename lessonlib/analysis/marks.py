"""How far along each request its breakpoints stand."""

from functools import partial

from lessonlib.analysis.chains import Search, fold, is_whole, removals
from lessonlib.messages.blocks import REPLY_OPENING, SECTIONS, tool_overhead
from lessonlib.messages.cache_prefixes import OVERHEAD_BEFORE_SYSTEM, Prompt
from lessonlib.messages.request_store import Link
from lessonlib.trace.events import Exchange

MOST_MARKS = 8  # twice what the API takes
Ends = tuple[int, ...]  # tokens from the start of a section


def mark_shares(exchanges: list[Exchange]) -> list[list[float]]:
    """For each request, the share of its input that each breakpoint covers. Empty where that is not known."""
    known: dict[int, dict[Link | None, Ends]] = {0: {None: ()}, 1: {None: ()}}  # by tokenizer
    shares: list[list[float]] = []
    edited, referring = removals(exchanges), Search(lambda block: block.references)
    for exchange in exchanges:
        request = exchange.request
        if not is_whole(exchange) or not exchange.usage.total:
            shares.append([])
        elif exchange in edited or referring.finds_in(exchange):
            prompt = Prompt(request.settings, request.blocks(), exchange.response)
            shares.append([prompt.sizes[n] / (prompt.sizes[-1] + REPLY_OPENING) for n in prompt.all_marks])
        else:
            shares.append([end / request.estimate for end in _ends(exchange, known[request.tokenizer])])
    return [each[:MOST_MARKS] for each in shares]


def _ends(exchange: Exchange, known: dict[Link | None, Ends]) -> list[float]:
    request, ends, before = exchange.request, set[float](), 0
    overhead = tool_overhead(request.settings, request.tails["tools"] is not None)
    for section in SECTIONS:
        start = before + overhead * (1 if section == "messages" else OVERHEAD_BEFORE_SYSTEM)
        ends.update(start + end for end in fold(request.tails[section], known, partial(_step, request.tokenizer)))
        before += request.section_tokens(section)
    if request.settings.get("cache_control") is not None:
        ends.add(before + overhead)
    return sorted(ends)


def _step(tokenizer: int, ends: Ends, link: Link) -> Ends:
    end = link.parent.tokens(tokenizer) if link.parent else 0
    for block in link.blocks:
        end += block.sizes[tokenizer]
        if block.marks and len(ends) < MOST_MARKS:
            ends += (end,)
    return ends
