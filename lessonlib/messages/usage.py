"""What a request cost, from the usage that came back with its reply."""

from dataclasses import dataclass
from typing import Any

from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.models import LONG_PROMPT_PRICE, WRITE_PRICE, facts


@dataclass(frozen=True)
class Usage:
    """The tokens of one request: read from the cache, written to it, uncached, and in the reply."""

    read: int = 0
    written: int = 0
    uncached: int = 0
    output: int = 0
    cost: float = 0.0  # dollars

    @property
    def total(self) -> int:
        """All input tokens."""
        return self.read + self.written + self.uncached

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})


def whole(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < 10**12 else 0


def billed(reported: Json, model_id: object) -> Usage:
    """The top-level figures leave out such work as a server's compaction. `iterations` lists all of it."""
    iterations = [each for each in map(as_dict, as_list(reported.get("iterations"))) if "input_tokens" in each]
    if not iterations:
        return _priced(reported, model_id)
    return sum((_priced(each, each.get("model") or model_id) for each in iterations), Usage())


def _priced(reported: Json, model_id: object) -> Usage:
    names = ("cache_read_input", "cache_creation_input", "input", "output")
    read, written, uncached, output = (whole(reported.get(f"{name}_tokens")) for name in names)
    model = facts(model_id)
    for_an_hour = whole(as_dict(reported.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    writes = for_an_hour * WRITE_PRICE["1h"] + (written - for_an_hour) * WRITE_PRICE["5m"]
    cost = (uncached + writes + read * model.read_price) * model.input_price + output * model.output_price
    if model.dearer_above and read + written + uncached > model.dearer_above:
        cost *= LONG_PROMPT_PRICE
    return Usage(read, written, uncached, output, cost / 1e6)
