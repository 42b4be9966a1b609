"""A trace, and the questions that it answers."""

import os
from dataclasses import dataclass, field
from typing import Any

from lessonlib.trace.blocks import SECTIONS, Json, count, strings
from lessonlib.trace.events import Event, Exchange
from lessonlib.trace.store import Link, backwards


@dataclass(eq=False, repr=False)
class Trace:
    """Requests, replies and the harness's notes, in the order they happened."""

    events: list[Event] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # lines of a file that could not be read
    skipped: int = 0  # calls to other endpoints

    def __repr__(self) -> str:
        return f"<Trace: {self.summary}>"

    @property
    def summary(self) -> str:
        skipped = f", {count(self.skipped, 'call')} to other endpoints passed over" if self.skipped else ""
        more = [f"… and {len(self.problems) - 20} more broken lines"] if len(self.problems) > 20 else []
        return "\n".join([count(len(self.exchanges), "request") + skipped, *self.problems[:20], *more])

    @property
    def exchanges(self) -> list[Exchange]:
        return [event for event in self.events if isinstance(event, Exchange)]

    @property
    def requests(self) -> list[Json]:
        """The JSON body of each request."""
        return [exchange.request.body() for exchange in self.exchanges]

    @property
    def cost(self) -> float:
        """Dollars, replies included."""
        return sum(exchange.usage.cost for exchange in self.exchanges)

    def places(self, text: str) -> list[list[str]]:
        """For each request, the parts that carried `text`. Line breaks and runs of spaces count as one space."""
        if not isinstance(text, str) or not (wanted := " ".join(text.split())):
            raise ValueError(f"Give some text to look for, not {text!r}.")
        holds: dict[Link | None, bool] = {None: False}

        def chain_holds(tail: Link | None) -> bool:
            unseen = []
            for link in backwards(tail):
                if link in holds:
                    break
                unseen.append(link)
            for link in reversed(unseen):
                holds[link] = holds[link.parent] or any(wanted in block.searchable for block in link.blocks)
            return holds[tail]

        places = []
        for exchange in self.exchanges:
            request = exchange.request
            others = [value for name, value in request.settings.items() if name not in SECTIONS]
            found = [section for section in SECTIONS if chain_holds(request.tails[section])]
            places.append(found + ["settings"] * any(wanted in value for value in strings(others)))
        return places

    def sent(self, text: str) -> bool:
        """Did any request carry this text?"""
        return any(self.places(text))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trace as JSON Lines, for `open_trace`."""
        from lessonlib.trace.files import save_trace

        save_trace(self, path)


def trace_of(source: Any) -> Trace:
    """The trace of a run, an agent or a recorded client."""
    trace = getattr(source, "trace", source)
    if not isinstance(trace, Trace):
        raise TypeError(
            f"A {type(source).__name__} has no recorded requests. Pass a run, an agent, a client from connect(), "
            "or a trace from record(client) or open_trace(path)."
        )
    return trace
