"""Each request repeats the whole history, so what is worked out for one message is kept for the next request."""

from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

from lessonlib.trace.request_store import Link, backwards

State = TypeVar("State")


def fold(tail: Link | None, known: dict[Link | None, State], step: Callable[[State, Link], State]) -> State:
    """The state after `tail`. `known` holds the first state under None, and keeps every one that is worked out."""
    for link in reversed([*takewhile(lambda each: each not in known, backwards(tail))]):
        known[link] = step(known[link.parent], link)
    return known[tail]
