"""Long prefixes that were sent again and again with no breakpoint at their end."""

from collections import defaultdict
from dataclasses import dataclass, field
from os.path import commonprefix

from lessonlib.analysis.bills import Bill, Repricing, dollars_saved
from lessonlib.analysis.chains import fold, is_whole
from lessonlib.analysis.faults import Fault, UncachedPrefix, Waste
from lessonlib.messages.blocks import SECTIONS, Block, tool_overhead
from lessonlib.messages.cache_prefixes import OVERHEAD_BEFORE_SYSTEM, is_outside
from lessonlib.messages.json_values import dump
from lessonlib.messages.models import LIFETIME, WRITE_PRICE
from lessonlib.messages.request_store import Link
from lessonlib.trace.events import Lane

LEAST_REPEAT = 1024  # tokens that one request repeats uncached
LEAST_IN_ALL = 40_000  # and that all the repeats of one prefix come to
SETTINGS = {"tools": ("model",), "system": ("speed",), "messages": ("tool_choice", "thinking", "output_config")}


@dataclass(eq=False)
class Prefix:
    """A node in the tree of all that was sent. The sender is the request that would have left an entry here."""

    block: Block | None
    tokens: int
    sender: Bill
    longer: dict[str, "Prefix"] = field(default_factory=dict)


@dataclass(frozen=True)
class Repeat:
    sender: Bill
    block: Block
    tokens: int  # estimated
    ends_inside: bool
    grows: bool


Place = tuple[Prefix, Prefix | None]  # a prefix, and the longest marked one within it


class _Tree:
    def __init__(self, first: Bill) -> None:
        self._root = Prefix(None, 0, first)
        self._known: dict[Place, dict[Link | None, Place]] = {}
        self._ends: dict[Bill, Prefix] = {}

    def add(self, bill: Bill) -> tuple[Repeat | None, Prefix | None]:
        """What the request repeats of one that is recent enough, and where its last mark is."""
        self._bill = bill
        self._fork: tuple[Prefix, Prefix | None, Block | None] | None = None
        request = bill.exchange.request
        place: Place = self._root, None
        for section in SECTIONS:
            salt = dump([request.settings.get(name) for name in SETTINGS[section]])
            place = self._extended(place[0], salt, None), place[1]
            place = fold(request.tails[section], self._known.setdefault(place, {None: place}), self._step)
        repeat = self._repeat(*(self._fork or (place[0], None, None)))
        self._ends[bill], place[0].sender = place[0], bill
        return repeat, place[1]

    def _step(self, place: Place, link: Link) -> Place:
        prefix, marked = place
        for block in link.blocks:
            if not is_outside(block):
                prefix = self._extended(prefix, block.key, block)
            if block.marks:
                marked = prefix
        return prefix, marked

    def _extended(self, prefix: Prefix, key: str, block: Block | None) -> Prefix:
        if key not in prefix.longer:
            self._fork = self._fork or (prefix, next(reversed(prefix.longer.values()), None), block)
            size = block.sizes[self._bill.model.tokenizer] if block else 0
            prefix.longer[key] = Prefix(block or prefix.block, prefix.tokens + size, self._bill)
        return prefix.longer[key]

    def _repeat(self, shared: Prefix, rival: Prefix | None, block: Block | None) -> Repeat | None:
        """`rival` is what followed the shared part last time, and `block` what follows it now."""
        bill, sender = self._bill, shared.sender
        shared.sender = bill
        if rival and rival.block and block and block.kind == rival.block.kind == "text" and block.text:
            alike = len(commonprefix([rival.block.text, block.text])) / len(block.text)
            inside = int(alike * block.sizes[bill.model.tokenizer])
            if inside >= LEAST_REPEAT and _is_recent(rival.sender, bill):
                return Repeat(rival.sender, block, shared.tokens + inside, ends_inside=True, grows=False)
        if not shared.block or not _is_recent(sender, bill):
            return None
        return Repeat(sender, shared.block, shared.tokens, False, grows=bool(block) and self._ends[sender] is shared)


def _is_recent(sender: Bill, bill: Bill) -> bool:
    return sender is not bill and (bill.exchange.time or 0) - (sender.exchange.time or 0) < LIFETIME["5m"]


def _billed(bill: Bill, tokens: int, block: Block | None) -> float:
    """Where a prefix of so many estimated tokens ends on the bill."""
    request = bill.exchange.request
    overhead: float = tool_overhead(request.settings, request.tails["tools"] is not None)
    if block and block.section != "messages":
        overhead *= OVERHEAD_BEFORE_SYSTEM
    return (tokens + overhead) * bill.scale(request.estimate)


def uncached_prefixes(bills: list[Bill], lost: dict[int, int]) -> dict[Fault, Waste]:
    """`lost` has each request's tokens that a cache break already answers for."""
    payers = [bill for bill in bills if bill.total - bill.cached >= LEAST_REPEAT and _could_mark(bill)]
    if not payers:
        return {}
    tree = _Tree(payers[0])
    floors: dict[Bill, float] = {}  # where the part that no mark covers begins
    marks: dict[Bill, Block | None] = {}
    origins: dict[Lane, Lane] = {}  # conversations that share a prefix are one family
    families: dict[Lane, dict[Bill, Repeat]] = defaultdict(dict)
    by_lane: dict[Lane, list[Bill]] = defaultdict(list)
    for bill in payers:
        repeat, marked = tree.add(bill)
        by_lane[bill.exchange.lane].append(bill)
        floors[bill] = max(bill.cached, bill.read + lost.get(bill.number, 0))
        marks[bill] = marked.block if marked else None
        if marked and not bill.cached and marked.tokens >= bill.model.cache_minimum:  # one more mark would not help
            floors[bill] = max(floors[bill], _billed(bill, marked.tokens, marked.block))
        end = _billed(bill, repeat.tokens, repeat.block) if repeat else 0
        if repeat and end >= bill.model.cache_minimum and end - floors[bill] >= LEAST_REPEAT:
            sender = repeat.sender.exchange.lane
            origin = origins.setdefault(bill.exchange.lane, origins.get(sender, sender))
            families[origin][bill] = repeat
    found: dict[Fault, Waste] = {}
    for repeats in families.values():
        growing = {bill.exchange.lane for bill, repeat in repeats.items() if repeat.grows}
        turns = [bill for lane in growing for bill in by_lane[lane]]
        waste, (bill, repeat) = _waste(repeats, turns, floors), next(iter(repeats.items()))
        if len(repeats) > 1 and waste.tokens >= LEAST_IN_ALL and (waste.dollars or 0) > 0:
            numbers = tuple(each.number for each in repeats)
            longest = round(max(_billed(each, its.tokens, its.block) for each, its in repeats.items()))
            mark, grows = _own(bill, marks[bill]), bool(growing)
            block = mark if grows else _own(bill, repeat.block)
            fault = UncachedPrefix(bill.number, block, numbers, longest, mark, repeat.ends_inside, grows)
            found[fault] = waste
    return found


def _own(bill: Bill, block: Block | None) -> Block | None:
    """The tree holds each block as it was first sent, which may have been in another place."""
    alike = [each for each in bill.exchange.request.blocks() if block and each.key == block.key]
    return next((each for each in alike if block and each.path == block.path), alike[0] if alike else None)


def _could_mark(bill: Bill) -> bool:
    """Where part of a request is unknown, so is whether it repeats another. A top-level mark covers all."""
    return is_whole(bill.exchange) and not bill.unseen and bill.exchange.request.settings.get("cache_control") is None


def _waste(repeats: dict[Bill, Repeat], turns: list[Bill], floors: dict[Bill, float]) -> Waste:
    """Each repeat is read. Its sender writes it, and the `turns` of a growing conversation write all."""
    reads = {bill: _billed(bill, repeat.tokens, repeat.block) for bill, repeat in repeats.items()}
    writes: dict[Bill, float] = defaultdict(float, {bill: bill.total for bill in turns})
    for repeat in repeats.values():
        writes[repeat.sender] = max(writes[repeat.sender], _billed(repeat.sender, repeat.tokens, repeat.block))
    repricings = [Repricing(bill, floors[bill], end, bill.model.read_price) for bill, end in reads.items()]
    for bill, end in writes.items():
        repricings.append(Repricing(bill, max(floors[bill], reads.get(bill, 0)), end, WRITE_PRICE["5m"]))
    tokens = sum(end - floors[bill] for bill, end in reads.items())
    return Waste([*repeats], tokens, dollars_saved(repricings), repricings)
