"""Questions about a request, answered in time that follows what it adds, though it repeats the whole history."""

from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import CLEAR_RESULTS, Unseen, edit_asked_for, sight
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.request_store import Link, backwards
from lessonlib.trace.events import Exchange

State = TypeVar("State")


def fold(tail: Link | None, known: dict[Link | None, State], step: Callable[[State, Link], State]) -> State:
    """The state after `tail`. `known` holds the first state under None, and keeps every one that is worked out."""
    if tail in known:
        return known[tail]
    for link in reversed([*takewhile(lambda each: each not in known, backwards(tail))]):
        known[link] = step(known[link.parent], link)
    return known[tail]


def is_whole(exchange: Exchange) -> bool:
    """Is everything that the model had in this request? Only then does a block's absence mean anything."""
    return exchange.fidelity != "partial" and not exchange.unknown


class Search:
    """Tells whether a request has any block that passes a test."""

    def __init__(self, test: Callable[[Block], object]) -> None:
        self._test = test
        self._known: dict[Link | None, bool] = {None: False}

    def finds_in(self, exchange: Exchange) -> bool:
        return any(fold(tail, self._known, self._step) for tail in exchange.request.tails.values())

    def _step(self, is_found: bool, link: Link) -> bool:
        return is_found or any(map(self._test, link.blocks))


class Marks(Search):
    def __init__(self) -> None:
        super().__init__(lambda block: block.marks)

    def finds_in(self, exchange: Exchange) -> bool:
        return exchange.request.settings.get("cache_control") is not None or super().finds_in(exchange)


def removals(exchanges: list[Exchange]) -> dict[Exchange, dict[Block, Unseen]]:
    """For each request from which the server took text or results, or may have, the blocks in question."""
    found, hiders = {}, Search(lambda block: block.is_fleeting or block.kind == "compaction")
    for exchange in exchanges:
        request, reply = exchange.request, exchange.response
        is_edited = as_dict(reply.get("context_management")).get("applied_edits")
        if is_edited or edit_asked_for(request.settings, CLEAR_RESULTS) or hiders.finds_in(exchange):
            unseen = sight(request.settings, request.blocks(), reply).unseen
            if gone := {block: fact for block, fact in unseen.items() if fact.why != "deferred"}:
                found[exchange] = gone
    return found
