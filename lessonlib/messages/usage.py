"""What a request cost, from the usage that came back with its reply."""

from dataclasses import dataclass
from math import prod
from typing import Any

from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.models import LONG_PROMPT_PRICE, WRITE_PRICE, facts

INPUT_FIELDS = ("cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens")
PRICE_FACTORS = {("speed", "fast"): 2, ("inference_geo", "us"): 1.1, ("service_tier", "batch"): 0.5}
WEB_SEARCH_PRICE = 0.01  # dollars


@dataclass(frozen=True)
class Usage:
    """The tokens of one request: read from the cache, written to it, uncached, and in the reply."""

    read: int = 0
    written: int = 0
    uncached: int = 0
    output: int = 0
    cost: float | None = 0.0  # dollars, or None if the model's price is not known

    @property
    def total(self) -> int:
        """All input tokens."""
        return self.read + self.written + self.uncached

    def __add__(self, other: "Usage") -> "Usage":
        tokens = {name: mine + getattr(other, name) for name, mine in vars(self).items() if name != "cost"}
        return Usage(**tokens, cost=None if self.cost is None or other.cost is None else self.cost + other.cost)


def whole(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < 10**12 else 0


def billed(reported: Json, model_id: object) -> Usage:
    """The top-level figures leave out such work as a server's compaction. `iterations` lists all of it."""
    iterations = [each for each in map(as_dict, as_list(reported.get("iterations"))) if "input_tokens" in each]
    terms = {name: reported.get(name) for name, _value in PRICE_FACTORS}
    parts = [_billed_tokens(terms | each, each.get("model") or model_id) for each in iterations]
    searches = whole(as_dict(reported.get("server_tool_use")).get("web_search_requests"))
    return sum(parts or [_billed_tokens(reported, model_id)], Usage(cost=searches * WEB_SEARCH_PRICE))


def token_prices(reported: Json, model_id: object) -> tuple[float, float] | None:
    """Dollars for one uncached input token and one output token, on the terms that this usage reveals."""
    if not (price := facts(model_id).price):
        return None
    factor = prod(times for (name, value), times in PRICE_FACTORS.items() if reported.get(name) == value)
    if sum(whole(reported.get(name)) for name in INPUT_FIELDS) > price.dearer_above:
        factor *= LONG_PROMPT_PRICE
    return factor * price.input / 1e6, factor * price.output / 1e6


def _billed_tokens(reported: Json, model_id: object) -> Usage:
    read, written, uncached, output = (whole(reported.get(name)) for name in (*INPUT_FIELDS, "output_tokens"))
    if not (prices := token_prices(reported, model_id)):
        return Usage(read, written, uncached, output, None if read + written + uncached + output else 0.0)
    for_an_hour = min(written, whole(as_dict(reported.get("cache_creation")).get("ephemeral_1h_input_tokens")))
    writes = for_an_hour * WRITE_PRICE["1h"] + (written - for_an_hour) * WRITE_PRICE["5m"]
    input_price, output_price = prices
    cost = (uncached + writes + read * facts(model_id).read_price) * input_price + output * output_price
    return Usage(read, written, uncached, output, cost)
