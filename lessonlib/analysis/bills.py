"""What each stretch of a request's input was billed at, so that a saving is priced as its tokens really were."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lessonlib.analysis.chains import Marks, is_whole, removals
from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import LONG_PROMPT_PRICE, WRITE_PRICE, facts
from lessonlib.messages.usage import billed, whole
from lessonlib.offline.api.cache import Cache
from lessonlib.trace.events import Exchange

MOST_SCALE = 1.5  # a count further above the estimate is of something that the request does not show
Caveat = Literal["offline", "no usage", "untimed", "partial", "unknown price", "assumed price"]


class Band(NamedTuple):
    start: float
    end: float
    rate: float  # times the input price


class Bill:
    """Positions count billed tokens from the request's start: first those read, then written, then uncached."""

    def __init__(self, number: int, exchange: Exchange, reported: Json, unseen: dict[Block, Unseen]) -> None:
        self.number, self.exchange, self.unseen = number, exchange, unseen
        self.model = facts(exchange.request.settings.get("model"))
        usage = billed(reported | {"iterations": None}, None)  # a server's own further passes are other prompts
        self.read, self.cached, self.total = usage.read, usage.read + usage.written, usage.total
        for_an_hour = min(
            usage.written, whole(as_dict(reported.get("cache_creation")).get("ephemeral_1h_input_tokens"))
        )
        self.bands = [
            Band(0, self.read, self.model.read_price),
            Band(self.read, self.read + for_an_hour, WRITE_PRICE["1h"]),
            Band(self.read + for_an_hour, self.cached, WRITE_PRICE["5m"]),
            Band(self.cached, self.total, 1),
        ]
        self.token_price = self.model.input_price / 1e6
        if self.model.dearer_above and self.total > self.model.dearer_above:
            self.token_price *= LONG_PROMPT_PRICE

    def scale(self, estimate: int) -> float:
        """Billed tokens for each estimated one, given the estimate of all that the model saw."""
        return min(self.total / estimate, MOST_SCALE if is_whole(self.exchange) else 1)

    def reading(self, tokens: int) -> "Repricing":
        """As if it had read so many more."""
        return Repricing(self, self.read, self.read + tokens, self.model.read_price)

    @property
    def caveats(self) -> set[Caveat]:
        exchange = self.exchange
        applies: dict[Caveat, bool] = {
            "offline": exchange.measured and not exchange.real,
            "no usage": not exchange.measured,
            "untimed": exchange.time is None,
            "partial": not is_whole(exchange),
            "unknown price": not self.model.listed,
            "assumed price": self.model.cache_assumed,
        }
        return {caveat for caveat, holds in applies.items() if holds}


def bills_of(exchanges: list[Exchange]) -> list[Bill]:
    """Where no usage was recorded, the offline cache says what a marked request would have read and written."""
    bills: list[Bill] = []
    now, marks, unseen = 0.0, Marks(), removals(exchanges)
    cache = Cache(lambda: now)
    for number, exchange in enumerate(exchanges, 1):
        request, reported, now = exchange.request, as_dict(exchange.response.get("usage")), exchange.time or 0
        if not exchange.measured and not exchange.has_failed:
            reported = {"input_tokens": exchange.usage.total}
            if marks.finds_in(exchange):
                reported = cache.serve(request.settings, request.blocks())
        bills.append(Bill(number, exchange, reported, unseen.get(exchange, {})))
    return bills


@dataclass(frozen=True)
class Repricing:
    """A fix would have a stretch of one request billed at another rate. A write makes it dearer."""

    bill: Bill
    start: float
    end: float
    rate: float

    def parts(self) -> list[Band]:
        """Its stretch in each band, with the rate that is saved there."""
        clipped = [
            Band(max(band.start, self.start), min(band.end, self.end), band.rate - self.rate)
            for band in self.bill.bands
        ]
        return [band for band in clipped if band.start < band.end]

    def dollars(self, tokens_before: Callable[[float], float] = float) -> float:
        """What it saves: on every token, or only on those that `tokens_before` counts up to each position."""
        tokens = sum((tokens_before(part.end) - tokens_before(part.start)) * part.rate for part in self.parts())
        return tokens * self.bill.token_price


def dollars_saved(repricings: Iterable[Repricing]) -> float:
    return sum(each.dollars() for each in repricings)
