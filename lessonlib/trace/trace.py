"""A trace, and the questions that it answers."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from lessonlib.files import write_atomically
from lessonlib.i18n import _
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, strings
from lessonlib.messages.usage import Usage
from lessonlib.trace.events import Entry, Exchange
from lessonlib.trace.import_notes import Remark
from lessonlib.trace.request_store import Link, fold
from lessonlib.trace.writing import TraceWriter


@dataclass(eq=False, repr=False)
class Trace:
    """Requests, replies and the harness's notes, in the order they happened."""

    events: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what could not be read or recorded
    skipped: int = 0  # calls to other endpoints
    remarks: list[Remark] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Trace: requests={len(self.exchanges)}, skipped={self.skipped}, problems={self.problems[:20]}>"

    @property
    def exchanges(self) -> list[Exchange]:
        return [event for event in self.events if isinstance(event, Exchange)]

    @property
    def requests(self) -> list[Json]:
        """The JSON body of each request."""
        return [exchange.request.body() for exchange in self.exchanges]

    @property
    def cost(self) -> float | None:
        """Dollars, replies included. None if a model's price is not known."""
        return sum((exchange.usage for exchange in self.exchanges), Usage()).cost

    def places(self, text: str, any_case: bool = False) -> list[list[str]]:
        """For each request, the parts that carried `text`. Line breaks and runs of spaces count as one space."""
        is_in = text_finder(text, any_case)
        known: dict[Link | None, bool] = {None: False}

        def step(is_found: bool, link: Link) -> bool:
            return is_found or any(is_in(block.searchable) for block in link.blocks)

        places = []
        for exchange in self.exchanges:
            request = exchange.request
            others = [value for name, value in request.settings.items() if name not in SECTIONS]
            found = [section for section in SECTIONS if fold(request.tails[section], known, step)]
            if any(map(is_in, strings(others))):
                found.append("settings")
            places.append(found)
        return places

    def sent(self, text: str) -> bool:
        """Did any request carry this text?"""
        return any(self.places(text))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trace as JSON Lines, for `open_trace`."""
        writer = TraceWriter()
        lines = chain([writer.header(self.skipped, self.remarks)], map(writer.lines, self.events))
        write_atomically(Path(path), lines, private=True)


def text_finder(text: str, any_case: bool) -> Callable[[str], bool]:
    """Tells whether another text, whose runs of white space are single spaces, holds this one."""
    if not isinstance(text, str) or not (wanted := " ".join(text.split())):
        raise ValueError(_("Give some text to look for, not {text!r}.").format(text=text))
    # A result is often JSON, which escapes quotes, backslashes and perhaps accents. Its \n is not taken for a line
    # break, since checks ask `sent` whether a skill's body arrived as it was written.
    escaped = [json.dumps(wanted, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True)]
    forms = {form.lower() if any_case else form for form in (wanted, *escaped)}
    return lambda other: any(form in (other.lower() if any_case else other) for form in forms)


def trace_of(source: Any) -> Trace:
    """The trace of a run, an agent or a recorded client."""
    trace = getattr(source, "trace", source)
    if not isinstance(trace, Trace):
        raise TypeError(
            _(
                "A {kind} has no recorded requests. Pass a run, an agent, a client from connect(), or a trace "
                "from record(client) or open_trace(path)."
            ).format(kind=type(source).__name__)
        )
    return trace
