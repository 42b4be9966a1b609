"""The way from a finding or a cache miss to the block at fault."""

from collections.abc import Callable

from markupsafe import Markup

from lessonlib.i18n import _
from lessonlib.messages.blocks import Block
from lessonlib.trace.events import Exchange
from lessonlib.views.cards import cards_of
from lessonlib.views.markup import macros

Pointer = Callable[[int, Exchange, Block | None], Markup]  # from a request's number, its exchange and a block


def folded_card(number: int, exchange: Exchange, block: Block | None) -> Markup:
    """In a notebook there is no stepper beside it to go to, so the block comes along."""
    if not block:
        return Markup()
    card = cards_of([*exchange.request.blocks(), block], exchange.conversation, exchange.request.tokenizer, {})[block]
    return macros("parts").fold(_("Show {path}").format(path=block.path), card.html("at fault"))


def once_each() -> Pointer:
    """For rows that may all blame one place: only the first of them brings its block."""
    first: dict[str, int] = {}

    def point_at(number: int, exchange: Exchange, block: Block | None) -> Markup:
        is_first = block and first.setdefault(block.path, number) == number
        return folded_card(number, exchange, block if is_first else None)

    return point_at
