"""Long prefixes that were sent again and again with no breakpoint at their end."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix
from typing import NamedTuple

from lessonlib.analysis.audit.evidence import Evidence, Fix, pays
from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import Prompt, is_outside
from lessonlib.messages.models import LIFETIME, WRITE_PRICE
from lessonlib.trace.events import Conversation
from lessonlib.trace.request_store import divergence

LEAST_REPEAT = 1024  # tokens that one request repeats uncached
LEAST_IN_ALL = 40_000  # and that all the repeats of one prefix come to


class Repeat(NamedTuple):
    sender: Bill  # the request that would have written the prefix
    end: float  # of the prefix, in billed tokens
    form: str  # it is a whole "history" that grew, or it ends with a "block", or "inside" one
    block: Block | None = None


def uncached_prefixes(bills: list[Bill], misses: dict[Bill, Miss]) -> Iterator[Evidence]:
    floors = {bill: _floor(bill, misses.get(bill)) for bill in bills if _could_mark(bill)}
    origins: dict[Conversation, Conversation] = {}  # conversations that share a prefix are one family
    families: dict[Conversation, dict[Bill, Repeat]] = defaultdict(dict)
    for bill, repeat in _repeats(floors):
        if repeat.end >= max(bill.model.cache_minimum, floors[bill] + LEAST_REPEAT):
            conversation = repeat.sender.exchange.conversation
            families[origins.setdefault(bill.exchange.conversation, origins.get(conversation, conversation))][bill] = (
                repeat
            )
    for repeats in families.values():
        tokens = sum(repeat.end - floors[bill] for bill, repeat in repeats.items())
        if len(repeats) < 2 or tokens < LEAST_IN_ALL or not pays(fix := _breakpoint(repeats, floors)):
            continue
        bill, repeat = next(iter(repeats.items()))
        early = tuple(block.path for tally in bill.tallies for block, _end in tally.marks)[-1:]
        form = "history" if any(each.form == "history" for each in repeats.values()) else repeat.form
        yield Evidence("uncached-prefix", bill, repeat.block, early, form, payers=[*repeats], tokens=tokens, fix=fix)


def _could_mark(bill: Bill) -> bool:
    """Where part of a request is unknown, so is whether it repeats another. A top-level mark covers all."""
    is_open = bill.total - bill.cached >= LEAST_REPEAT and not bill.exchange.request.settings.get("cache_control")
    return is_open and bill.exchange.is_whole and bill.seen.is_certain


def _floor(bill: Bill, miss: Miss | None) -> float:
    """Where the part begins that no mark covers, and that no cache break answers for."""
    if miss and miss.cause == "ignored":  # one more mark would not have helped
        return bill.marks[-1]
    return max(bill.cached, bill.read + (miss.lost_tokens if miss else 0))


def _repeats(bills: Collection[Bill]) -> Iterator[tuple[Bill, Repeat]]:
    """Each request's longest prefix that one of the last five minutes also sent."""
    senders: dict[int, tuple[Bill, Block | None]] = {}  # by a prefix's key: who sent it last, and the block after it
    unread: dict[Bill, None] = {}  # each history is read only once it has stopped growing
    for bill in bills:
        before = bill.previous
        if before and before in bills and _is_recent(before, bill) and _only_adds_to(before, bill):
            unread.pop(before, None)
            yield bill, Repeat(before, before.total, "history")
        else:
            for sender in unread:
                prompt = sender.prompt()
                followers = zip([0, *prompt.keys], [*prompt.blocks, None], strict=True)  # 0 is the empty prefix's key
                senders |= {key: (sender, block) for key, block in followers}
            unread.clear()
            if repeat := _shared_prefix(bill, senders):
                yield bill, repeat
        unread[bill] = None


def _only_adds_to(before: Bill, bill: Bill) -> bool:
    def setup(each: Bill) -> object:
        request = each.exchange.request
        keys = [block.key for block in request.blocks("tools", "system") if not is_outside(block)]
        return keys, Prompt(request.settings, []).settings

    removed, added = divergence(before.exchange.request.tails["messages"], bill.exchange.request.tails["messages"])
    return bool(added) and not removed and not bill.seen.since(before.seen)[0] and setup(before) == setup(bill)


def _shared_prefix(bill: Bill, senders: dict[int, tuple[Bill, Block | None]]) -> Repeat | None:
    prompt = bill.prompt()
    keys, sizes, blocks = [0, *prompt.keys], [0, *prompt.sizes], [None, *prompt.blocks, None]
    end = max((n for n, key in enumerate(keys) if key in senders and _is_recent(senders[key][0], bill)), default=None)
    if end is None:
        return None
    (sender, rival), block = senders[keys[end]], blocks[end + 1]
    is_same_model = sender.exchange.model == bill.exchange.model
    if is_same_model and rival and block and block.kind == rival.kind == "text" and rival.text != block.text != "":
        inside = len(commonprefix([rival.text, block.text])) / len(block.text) * (sizes[end + 1] - sizes[end])
        if inside >= LEAST_REPEAT:
            return Repeat(sender, (sizes[end] + inside) * bill.scale, "inside", block)
    return Repeat(sender, sizes[end] * bill.scale, "block", blocks[end])


def _is_recent(sender: Bill, bill: Bill) -> bool:
    return bill.time - sender.time < LIFETIME["5m"]


def _breakpoint(repeats: dict[Bill, Repeat], floors: dict[Bill, float]) -> Fix:
    """Each repeat is read, and its sender writes it. A mark that follows a history writes every request whole."""
    growing = {bill.exchange.conversation for bill, repeat in repeats.items() if repeat.form == "history"}
    writes = [(repeat.sender, repeat.end) for repeat in repeats.values()]
    writes += [(bill, bill.total) for bill in floors if bill.exchange.conversation in growing]
    rates = [(bill, Band(floors[bill], repeat.end, bill.model.read_price)) for bill, repeat in repeats.items()]
    return Fix(rates + [(bill, Band(floors[bill], end, WRITE_PRICE["5m"])) for bill, end in writes])
