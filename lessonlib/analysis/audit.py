"""Faults that the structure of a trace's requests reveals, and what putting them right would save."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lessonlib.analysis import faults
from lessonlib.analysis.bills import Bill, Repricing, bills_of, dollars_saved
from lessonlib.analysis.cache_misses import Miss, cache_misses
from lessonlib.analysis.chains import is_whole
from lessonlib.analysis.faults import Fault, Numbered, Waste
from lessonlib.analysis.guesses import undelegated_rules, ungated_calls
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.analysis.uncached import uncached_prefixes
from lessonlib.analysis.wasted_tokens import Surplus
from lessonlib.messages.harness_text import is_summary, skill_bodies
from lessonlib.messages.models import LIFETIME, WRITE_PRICE
from lessonlib.messages.pairing import pairing_faults
from lessonlib.messages.request_store import divergence
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.trace import Trace

REPORTED_STATUSES = (400, 404, 413)
LEAST_LOSS = 100  # tokens; going back a turn loses a few


@dataclass(frozen=True)
class Audit:
    faults: dict[Fault, Waste]
    misses: list[Miss | None]  # one for each request
    saving: float  # dollars, with every fix made and each token counted once. Notes are left out


def audit_of(trace: Trace) -> Audit:
    numbered = list(enumerate(trace.exchanges, 1))
    bills = bills_of(trace.exchanges)
    misses = cache_misses(trace.exchanges, bills)
    unpriced = [*_lost_skills(bills), *_unpaired_calls(numbered), *undelegated_rules(numbered)]
    unpriced += ungated_calls(trace, numbered)
    unpriced += _refusals(numbered, {fault.request for fault in unpriced if isinstance(fault, faults.UnpairedCall)})
    lost = {bill.number: miss.lost_tokens for bill, miss in zip(bills, misses, strict=True) if miss}
    surplus = Surplus(bills)
    found = {fault: Waste() for fault in unpriced} | _cache_breaks(bills, misses) | uncached_prefixes(bills, lost)
    cheaper = [waste for fault, waste in found.items() if waste.is_priced and not fault.is_note]
    return Audit(found | surplus.found, misses, _joint_saving(cheaper, surplus))


def _joint_saving(cheaper: list[Waste], surplus: Surplus) -> float:
    """What is cut is saved whole, and only what is left can be made cheaper."""
    cuts = {bill: each for bill, each in surplus.together().items() if bill.model.listed}
    dollars = sum(each.dollars for each in cuts.values())
    for waste in cheaper:
        dollars -= waste.upkeep
        for each in waste.repricings:
            dollars += each.dollars() - (each.dollars(cuts[each.bill].tokens_before) if each.bill in cuts else 0)
    return dollars


def _conversation(exchange: Exchange) -> Lane | None:
    return exchange.lane.parent if exchange.lane.role == "summariser" else exchange.lane


def _compacts(exchange: Exchange, miss: Miss, before: Exchange) -> bool:
    """Compaction breaks the cache on purpose: it asks for a summary, then sends that in the place of many blocks."""
    if miss.edit:
        return miss.edit.why == "compacted"
    if not miss.changes or miss.changes[0].section != "messages":
        return False
    is_shorter = len(exchange.request.links("messages")) < len((exchange.previous or before).request.links("messages"))
    written = [change.new for change in miss.changes if change.new and change.kind in ("added", "changed")]
    opens_anew = is_shorter and any(block.path.startswith("messages.0.") for block in written)
    return exchange.summarises or before.summarises or opens_anew or any(map(is_summary, exchange.added))


def _cache_breaks(bills: list[Bill], misses: list[Miss | None]) -> dict[Fault, Waste]:
    """One for each way of breaking, with every request in which that happened."""
    groups: dict[object, dict[Bill, Miss]] = defaultdict(dict)
    latest: dict[Lane | None, Exchange] = {}
    for bill, miss in zip(bills, misses, strict=True):
        exchange = bill.exchange
        if miss and miss.sender and miss.lost_tokens >= LEAST_LOSS:
            before = latest.get(_conversation(exchange)) or latest.get(_conversation(miss.sender), miss.sender)
            if not _compacts(exchange, miss, before):
                ways = [(each.kind, each.setting, each.section, each.position) for each in miss.changes[:1]]
                groups[miss.cause, *ways][bill] = miss
        latest[_conversation(exchange)] = exchange
    return dict(_cache_break(group, bills) for group in groups.values())


def _cache_break(group: dict[Bill, Miss], bills: list[Bill]) -> tuple[Fault, Waste]:
    reads = {bill: bill.reading(miss.lost_tokens) for bill, miss in group.items()}
    bill, miss = next(iter(group.items()))
    numbers = tuple(each.number for each in group)
    fix: list[Repricing] = []
    if miss.cause == "expired":
        fix = _kept_for_an_hour(
            {each: reads[each] for each, its in group.items() if _is_within_hour(its)}, group, bills
        )
    elif miss.cause in ("changed", "lookback"):  # one that had expired as well would have missed anyway
        fix = [reads[each] for each, its in group.items() if its.expired_after is None]
    waste = Waste([*group], sum(each.lost_tokens for each in group.values()))
    upkeep = _upkeep(group, bills)
    if dollars_saved(fix) > upkeep:
        waste.dollars, waste.repricings, waste.upkeep = dollars_saved(fix) - upkeep, fix, upkeep
    return faults.CacheBreak(bill.number, miss.block, numbers, tuple(group.values())), waste


def _upkeep(group: dict[Bill, Miss], bills: list[Bill]) -> float:
    """History that is kept, and not dropped, is read in every later request of its conversation."""
    kept, dollars = Counter[Lane](), 0.0
    for bill in bills if any(miss.dropped_tokens for miss in group.values()) else ():
        if bill in group:
            kept[bill.exchange.lane] += group[bill].dropped_tokens
        if bill.total:
            dollars += kept[bill.exchange.lane] * bill.model.read_price * bill.token_price
    return dollars


def _is_within_hour(miss: Miss) -> bool:
    return (miss.expired_after or 0) < LIFETIME["1h"]


def _kept_for_an_hour(reads: dict[Bill, Repricing], group: dict[Bill, Miss], bills: list[Bill]) -> list[Repricing]:
    """Those reads come back, and every write of the conversations in question gets dearer."""
    lanes = {exchange.lane for bill in reads for exchange in (bill.exchange, group[bill].sender) if exchange}
    writes = [
        Repricing(bill, reads[bill].end if bill in reads else bill.read, bill.cached, WRITE_PRICE["1h"])
        for bill in bills
        if bill.exchange.lane in lanes
    ]
    return [*reads.values(), *writes]


def _refusals(numbered: Numbered, explained: set[int]) -> Iterator[Fault]:
    for number, exchange in numbered:
        if exchange.status in REPORTED_STATUSES and number not in explained:
            block = next(iter(offending_blocks(exchange)), None) if is_whole(exchange) else None
            yield faults.Refused(number, block, exchange.error)


def _lost_skills(bills: list[Bill]) -> Iterator[Fault]:
    latest: dict[object, Exchange] = {}  # by tools, which may be all that links a summary to the history it replaced
    in_sight: dict[Exchange, set[str]] = {}
    for bill in bills:
        exchange = bill.exchange
        request, before = exchange.request, exchange.previous
        gone = {block for block, fact in bill.unseen.items() if fact.certain}
        bodies = skill_bodies(request.blocks()) if gone else []
        in_sight[exchange] = {body.name for body in bodies if body.carrier not in gone} if gone else request.skills
        if exchange.summarises or not is_whole(exchange):  # a summariser is shown only the older turns
            continue
        if (not before or before.summarises) and any(map(is_summary, request.blocks())):
            before = latest.get(request.tails["tools"], before)
        latest[request.tails["tools"]] = exchange
        held = in_sight.get(before, before.request.skills) if before else set()
        for name in sorted((held | request.skills) - in_sight[exchange]):
            cleared = next((body.carrier for body in bodies if body.name == name), None)
            yield faults.LostSkill(bill.number, cleared or next(filter(is_summary, exchange.added), None), name)


def _unpaired_calls(numbered: Numbered) -> Iterator[Fault]:
    for number, exchange in numbered:
        if exchange.request.settings.get("thread") or not is_whole(exchange):  # the other half may be out of sight
            continue
        old = exchange.previous.request.tails["messages"] if exchange.previous else None
        _, added = divergence(old, exchange.request.tails["messages"])
        if added and added[0].role != "assistant":  # its calls are in the part that did not change
            added = exchange.request.blocks("messages")
        for fault in pairing_faults(added):
            if fault.kind != "repeated call":  # some servers use an id again, and take that
                name = fault.block.name if fault.block.kind == "tool_use" else fault.block.call_id
                yield faults.UnpairedCall(number, fault.block, fault.kind, name)
