"""What a trace holds: exchanges with the API, and notes on what happened off the wire."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lessonlib.trace.blocks import Block, Json, as_dict, element_blocks
from lessonlib.trace.models import WRITE_PRICE, facts
from lessonlib.trace.store import Request, differences


@dataclass(eq=False, repr=False)
class Lane:
    """One conversation. A subagent's lane has a parent."""

    name: str = "agent"
    parent: "Lane | None" = None
    skills: tuple[str, ...] = ()  # on disk, whether or not they were sent
    subagents: tuple[str, ...] = ("delegate", "Task", "Agent")  # tools whose results a subagent wrote
    last: "Exchange | None" = None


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


def _whole(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < 10**12 else 0


@dataclass(eq=False, repr=False)
class Exchange:
    """One request and its answer. `status` is None if no answer was recorded."""

    request: Request
    lane: Lane
    previous: "Exchange | None" = None  # the lane's last request that did not fail
    time: float | None = None
    real: bool = True  # False when the offline API answered
    status: int | None = None
    response: Json = field(default_factory=dict)
    reason: str = ""  # the offline model's one line on why

    def __repr__(self) -> str:
        return f"<Exchange: status {self.status}, {self.usage}>"

    @property
    def error(self) -> str:
        """The API's message, if it refused."""
        message = as_dict(self.response.get("error")).get("message")
        return str(message or (f"status {self.status}" if (self.status or 0) >= 400 else ""))

    @cached_property
    def changes(self) -> tuple[list[Block], list[Block]]:
        """The blocks that this request dropped, and those that it added, since the one before it."""
        return differences(self.previous.request if self.previous else None, self.request)

    @property
    def added(self) -> list[Block]:
        return self.changes[1]

    @property
    def reply(self) -> list[Block]:
        tail = self.request.tails["messages"]
        message = {"role": "assistant", "content": self.response.get("content")}
        return element_blocks("messages", tail.length if tail else 0, message)

    @property
    def measured(self) -> bool:
        return "input_tokens" in as_dict(self.response.get("usage"))

    @property
    def usage(self) -> Usage:
        """What the API reported. Without a report, the estimate, all of it uncached."""
        reported = as_dict(self.response.get("usage"))
        if self.error and not reported:
            return Usage()
        read, written, uncached, output = (
            _whole(reported.get(f"{name}_tokens"))
            for name in ("cache_read_input", "cache_creation_input", "input", "output")
        )
        if "input_tokens" not in reported:
            uncached = self.request.estimate
        model = facts(self.request.settings.get("model"))
        for_an_hour = _whole(as_dict(reported.get("cache_creation")).get("ephemeral_1h_input_tokens"))
        writes = for_an_hour * WRITE_PRICE["1h"] + (written - for_an_hour) * WRITE_PRICE["5m"]
        cost = (uncached + writes + read * model.read_price) * model.input_price + output * model.output_price
        if model.dearer_above and read + written + uncached > model.dearer_above:
            cost *= 5
        return Usage(read, written, uncached, output, cost / 1e6)


@dataclass(eq=False, repr=False)
class Note:
    """Something the harness did. Kinds: gate, result, compaction, stop."""

    kind: str
    lane: Lane
    data: Json


Event = Exchange | Note
