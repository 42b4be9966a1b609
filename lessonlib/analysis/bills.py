"""The one analysis of each request that the strip and all findings share: what it held, and how that was billed."""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple, TypeVar

from lessonlib.analysis.contents import Content, Tallies, Tally
from lessonlib.analysis.model_context import ContextReader, Seen
from lessonlib.messages.blocks import REPLY_OPENING, tool_overhead
from lessonlib.messages.cache_prefixes import OVERHEAD_BEFORE_SYSTEM, Prompt
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import WRITE_PRICE, facts
from lessonlib.messages.usage import billed, token_prices, whole
from lessonlib.offline.api.cache import Cache
from lessonlib.trace.events import Exchange

MOST_SCALE = 1.5  # a count further above the estimate is of something that the request does not show
Sent = TypeVar("Sent", Exchange, "Bill")


class Band(NamedTuple):
    """A stretch of a request's input, in billed tokens from its start."""

    start: float
    end: float
    rate: float  # times the input price


class Bill:
    """A request's input is billed in order: first what was read, then what was written, then what was uncached."""

    number = 0  # in the trace, counted from 1
    previous: "Bill | None" = None  # in its conversation, even from before the trace began

    def __init__(self, exchange: Exchange, reported: Json, seen: Seen, tallies: list[Tally]) -> None:
        self.exchange, self.seen, self.tallies = exchange, seen, tallies
        self.model, self.usage = facts(exchange.model), billed(reported, exchange.model)
        self.time, conversation = exchange.time or 0, exchange.conversation
        # Whose history it sends.
        self.conversation = conversation.parent if conversation.role == "summariser" else conversation
        self.prices = token_prices(reported, exchange.model)
        # Where the price is unknown, any will do to tell whether a fix pays. No view shows those dollars.
        self.token_price = self.prices[0] if self.prices else 1e-6
        own = billed(reported | {"iterations": None}, exchange.model)  # a server's further passes are other prompts
        self.read, self.cached, self.total = own.read, own.read + own.written, own.total
        split = as_dict(reported.get("cache_creation"))
        written = {lifetime: whole(split.get(f"ephemeral_{lifetime}_input_tokens")) for lifetime in ("1h", "5m")}
        self.lifetimes = [lifetime for lifetime, tokens in written.items() if tokens]  # empty if the usage is silent
        hour_end = min(self.cached, self.read + written["1h"])
        self.bands = [
            Band(0, self.read, self.model.read_price),
            Band(self.read, hour_end, WRITE_PRICE["1h"]),
            Band(hour_end, self.cached, WRITE_PRICE["5m"]),
            Band(self.cached, self.total, 1),
        ]
        tools, system, messages = (tally.total for tally in tallies)
        overhead = tool_overhead(exchange.request.settings, exchange.request.tails["tools"] is not None)
        estimate = overhead + tools + system + messages + REPLY_OPENING
        self.scale = min(self.total / estimate, MOST_SCALE if exchange.is_whole else 1)  # billed for each estimated
        # Messages are placed from the end, since what is unknown of a request stands before them.
        opening = overhead * OVERHEAD_BEFORE_SYSTEM * self.scale
        self._starts = [opening, opening + tools * self.scale, self.total - (messages + REPLY_OPENING) * self.scale]

    @property
    def marks(self) -> list[float]:
        """Where each breakpoint stands on the bill."""
        sections = zip(self._starts, self.tallies, strict=True)
        marks = {start + end * self.scale for start, tally in sections for _block, end in tally.marks}
        if self.exchange.request.settings.get("cache_control") is not None:
            marks.add(self._starts[-1] + self.tallies[-1].total * self.scale)
        return sorted(marks)

    @property
    def input_cost(self) -> float:
        return self.token_price * sum((band.end - band.start) * band.rate for band in self.bands)

    @property
    def output_cost(self) -> float:
        return self.prices[1] * self.usage.output if self.prices else 0

    def prompt(self) -> Prompt:
        """The request as the cache saw it. This reads the whole history, so it is for the few that need it."""
        return Prompt(self.exchange.request.settings, self.exchange.request.blocks(), self.exchange.response)

    def contents(self, start: float, end: float) -> dict[Content, float]:
        """The billed tokens of each content between two positions."""
        found = defaultdict[Content, float](float)
        for origin, tally in zip(self._starts, self.tallies, strict=True):
            if start < end and end > origin and start < origin + tally.total * self.scale:
                earlier = tally.up_to((start - origin) / self.scale)
                for content, tokens in tally.up_to((end - origin) / self.scale).items():
                    found[content] += (tokens - earlier.get(content, 0)) * self.scale
        return found

    def tokens_of(self, contents: Container[Content]) -> float:
        return self.scale * sum(n for tally in self.tallies for each, n in tally.tokens.items() if each in contents)


def bills_of(exchanges: list[Exchange]) -> list[Bill]:
    """Where no usage was recorded, the offline cache says what a marked request would have read and written."""
    bills: dict[Exchange | None, Bill] = {}
    now, reader, tallies = 0.0, ContextReader(), Tallies()
    cache = Cache(lambda: now)
    for exchange in with_earlier(exchanges):
        request, reported, now = exchange.request, as_dict(exchange.response.get("usage")), exchange.time or 0
        is_huge = exchange.status == 413  # it would be slow to count
        seen = Seen() if is_huge else reader.of(exchange)
        sections = [Tally()] * 3 if is_huge else tallies.of(request, seen)
        if not exchange.measured and not exchange.has_failed:
            is_marked = "cache_control" in request.settings or any(tally.marks for tally in sections)
            reported = reported | {"input_tokens": seen.tokens(request)}
            reported |= cache.serve(request.settings, request.blocks()) if is_marked else {}
        bills[exchange] = Bill(exchange, reported, seen, sections)
        bills[exchange].previous = bills.get(exchange.previous)
    for number, exchange in enumerate(exchanges, 1):
        bills[exchange].number = number
    return [bills[exchange] for exchange in exchanges]


def with_earlier(requests: list[Sent]) -> list[Sent]:
    """A trace can begin in the middle of a conversation, whose earlier requests left entries in the cache too."""
    found: dict[Sent, None] = {}
    for latest in requests:
        missing = [latest]
        while (before := missing[-1].previous) and before not in found:
            missing.append(before)
        found |= dict.fromkeys(reversed(missing))
    return list(found)
