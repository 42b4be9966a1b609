"""Why the API refused a recorded request, found by holding that request against the rules again."""

from lessonlib.messages.blocks import Block
from lessonlib.offline.api.validation import refusal_behind
from lessonlib.offline.refusal import Refusal
from lessonlib.trace.events import Exchange

FAULTS_OF_THE_REQUEST = (None, 400, 404, 413)  # some captures keep an error without its status


def refusal_of(exchange: Exchange) -> Refusal | None:
    if not exchange.error or exchange.status not in FAULTS_OF_THE_REQUEST:
        return None
    return refusal_behind(exchange.error, exchange.request.body())


def offending_blocks(exchange: Exchange) -> list[Block]:
    """A place is a block's path, or that of its whole message."""
    places = set(refusal.places) if (refusal := refusal_of(exchange)) else set()
    return [block for block in exchange.request.blocks() if {block.path, block.path.partition(".content")[0]} & places]
