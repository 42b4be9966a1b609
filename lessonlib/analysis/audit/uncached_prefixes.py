"""Long prefixes that were sent again and again with no breakpoint at their end."""

from collections import defaultdict
from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.savings import Fix, Rates, pays
from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import Prompt, is_outside
from lessonlib.messages.models import LIFETIME, MAX_BREAKPOINTS, WRITE_PRICE
from lessonlib.trace.events import Conversation
from lessonlib.trace.request_store import divergence

LEAST_REPEAT = 1024  # tokens that one request repeats uncached
LEAST_IN_ALL = 40_000  # and that all the repeats of one prefix come to


class Repeat(NamedTuple):
    sender: Bill  # the request that would have written the prefix
    end: float  # of the prefix, in billed tokens
    form: str  # it is a whole "history" that grew, or it ends with a "block", or "inside" one
    block: Block | None = None


Repeats = dict[Bill, Repeat]


def uncached_prefixes(bills: list[Bill], misses: dict[Bill, Miss]) -> Iterator[Evidence]:
    floors = {bill: _floor(bill, misses.get(bill)) for bill in bills if _could_mark(bill)}
    has_pauses = any(miss.kept_by_an_hour for miss in misses.values())
    within_an_hour = _repeats(floors, LIFETIME["1h"]) if has_pauses else {}
    for repeats in _families(_repeats(floors, LIFETIME["5m"])):
        tokens = sum(repeat.end - floors[bill] for bill, repeat in repeats.items())
        if len(repeats) < 2 or tokens < LEAST_IN_ALL or not pays(fix := Fix(_breakpoint(repeats, floors))):
            continue
        bill, forms = next(iter(repeats)), _forms(repeats)
        kinds = {each.form for each in repeats.values()}
        served = {each: repeat for each, repeat in within_an_hour.items() if repeat.form in kinds}
        fix.with_one_hour = _breakpoint(next((each for each in _families(served) if bill in each), {}), floors)
        early = tuple(block.path for tally in bill.tallies for block, _end in tally.marks)[-1:]
        block = next((each.block for each in repeats.values() if each.block), None)
        found = Evidence("uncached-prefix", bill, block, early, forms[0], payers=[*repeats], tokens=tokens, fix=fix)
        found.also = tuple(forms[1:])
        yield found


def _forms(repeats: Repeats) -> list[str]:
    """Each change that the saving needs. A mark at the end of a history serves no other conversation."""
    placed = [repeat for repeat in repeats.values() if repeat.block]
    forms = ["history"] if len(placed) < len(repeats) else []
    if placed:
        stays = len({(repeat.form, repeat.block and repeat.block.path) for repeat in placed}) == 1
        forms.append(placed[0].form if stays else "moving")
    is_full = any(len(bill.marks) + len(forms) > MAX_BREAKPOINTS for bill in repeats)
    return [*forms, "full"] if is_full else forms


def _families(repeats: Repeats) -> list[Repeats]:
    """Conversations that share a prefix are one family."""
    origins: dict[Conversation, Conversation] = {}
    families: dict[Conversation, Repeats] = defaultdict(dict)
    for bill, repeat in repeats.items():
        own, senders = bill.exchange.conversation, repeat.sender.exchange.conversation
        families[origins.setdefault(own, origins.get(senders, senders))][bill] = repeat
    return list(families.values())


def _could_mark(bill: Bill) -> bool:
    """Where part of a request is unknown, so is whether it repeats another. A top-level mark covers all."""
    is_open = bill.total - bill.cached >= LEAST_REPEAT and not bill.exchange.request.settings.get("cache_control")
    return is_open and bill.exchange.is_whole and bill.seen.is_certain


def _floor(bill: Bill, miss: Miss | None) -> float:
    """Where the part begins that no mark covers, and that no cache break answers for."""
    if miss and miss.cause == "ignored":  # one more mark would not have helped
        return bill.marks[-1]
    return max(bill.cached, bill.read + (miss.lost_tokens if miss else 0))


def _repeats(floors: dict[Bill, float], lifetime: float) -> Repeats:
    """Each request's longest prefix that an earlier one sent within this lifetime, if it is long enough to matter."""
    repeats: Repeats = {}
    senders: dict[int, tuple[Bill, Block | None]] = {}  # by a prefix's key: who sent it last, and the block after it
    unread: dict[Bill, None] = {}  # each history is read only once it has stopped growing
    for bill, floor in floors.items():
        before, since = bill.previous, bill.time - lifetime
        if before and before in floors and before.time > since and _only_adds_to(before, bill):
            unread.pop(before, None)
            repeat: Repeat | None = Repeat(before, before.total, "history")
        else:
            for sender in unread:
                prompt = sender.prompt()
                followers = zip([0, *prompt.keys], [*prompt.blocks, None], strict=True)  # 0 is the empty prefix's key
                senders |= {key: (sender, block) for key, block in followers}
            unread.clear()
            repeat = _shared_prefix(bill, senders, since)
        if repeat and repeat.end >= max(bill.model.cache_minimum, floor + LEAST_REPEAT):
            repeats[bill] = repeat
        unread[bill] = None
    return repeats


def _only_adds_to(before: Bill, bill: Bill) -> bool:
    def setup(each: Bill) -> object:
        request = each.exchange.request
        keys = [block.key for block in request.blocks("tools", "system") if not is_outside(block)]
        return keys, Prompt(request.settings, []).settings

    removed, added = divergence(before.exchange.request.tails["messages"], bill.exchange.request.tails["messages"])
    return bool(added) and not removed and not bill.seen.since(before.seen)[0] and setup(before) == setup(bill)


def _shared_prefix(bill: Bill, senders: dict[int, tuple[Bill, Block | None]], since: float) -> Repeat | None:
    prompt = bill.prompt()
    keys, sizes, blocks = [0, *prompt.keys], [0, *prompt.sizes], [None, *prompt.blocks, None]
    end = max((n for n, key in enumerate(keys) if key in senders and senders[key][0].time > since), default=None)
    if end is None:
        return None
    (sender, rival), block = senders[keys[end]], blocks[end + 1]
    is_same_model = sender.exchange.model == bill.exchange.model
    if is_same_model and rival and block and block.kind == rival.kind == "text" and rival.text != block.text != "":
        inside = len(commonprefix([rival.text, block.text])) / len(block.text) * (sizes[end + 1] - sizes[end])
        if inside >= LEAST_REPEAT:
            return Repeat(sender, (sizes[end] + inside) * bill.scale, "inside", block)
    return Repeat(sender, sizes[end] * bill.scale, "block", blocks[end])


def _breakpoint(repeats: Repeats, floors: dict[Bill, float]) -> Rates:
    """Each repeat is read, and its sender writes it. A mark that follows a history writes every request whole."""
    growing = {bill.exchange.conversation for bill, repeat in repeats.items() if repeat.form == "history"}
    writes = [(repeat.sender, repeat.end) for repeat in repeats.values()]
    writes += [(bill, bill.total) for bill in floors if bill.exchange.conversation in growing]
    rates = [(bill, Band(floors[bill], repeat.end, bill.model.read_price)) for bill, repeat in repeats.items()]
    return rates + [(bill, Band(floors[bill], end, WRITE_PRICE["5m"])) for bill, end in writes]
