"""Tokens that were cached and then paid for again, with one finding for each way in which that happened."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.savings import Fix, pays
from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.analysis.prefix_changes import Change
from lessonlib.messages.harness_text import is_summary
from lessonlib.messages.models import LIFETIME, WRITE_PRICE
from lessonlib.trace.events import Conversation

LEAST_LOSS = 100  # tokens; going back a turn loses a few
MENDABLE = ("changed", "dropped", "lookback")  # by keeping the prefix steady
Misses = dict[Bill, Miss]


def cache_breaks(bills: list[Bill], misses: Misses, lacks_subagents: bool) -> Iterator[Evidence]:
    groups: dict[object, Misses] = defaultdict(dict)
    latest: dict[Conversation | None, Bill] = {}
    for bill in bills:
        miss = misses.get(bill)
        if miss and miss.sender and miss.lost_tokens >= LEAST_LOSS:
            before = latest.get(bill.conversation) or latest.get(miss.sender.conversation, miss.sender)
            if not _compacts(bill, miss, before) and not _is_another_agent(bill, miss.sender):
                groups[_form(miss), _obstacles(miss), bill.exchange.from_claude_code][bill] = miss
        latest[bill.conversation] = bill
    for group in groups.values():
        bill, miss = next(iter(group.items()))
        form, lost = _form(miss), sum(each.lost_tokens for each in group.values())
        found = Evidence("cache-break", bill, miss.block, detail=form, miss=miss, payers=[*group], tokens=lost)
        if form == "pause":  # a missing subagent's writes would get dearer too, by an unknown amount
            fix = _one_hour_marks(bill, bills, misses)
            found.fix = fix if pays(fix) and not lacks_subagents else None
            found.also = () if all(each.exchange.is_whole for each in bills) else ("at least",)
        elif form in MENDABLE and pays(fix := _steady_prefix(group, bills)):
            others = {"several": len({change.section for change in miss.changes}) > 1, "lookback": miss.unreached}
            found.fix, found.also = fix, tuple(name for name, applies in others.items() if applies)
        found.is_note = not found.fix and form not in MENDABLE
        yield found


def _form(miss: Miss) -> str:
    if miss.cause == "expired":
        return "pause" if miss.kept_by_an_hour else "break"
    if miss.cause == "changed" and _tokens_dropped(miss) >= LEAST_LOSS:
        return "dropped"
    if miss.edit and miss.edit.why not in ("cleared", "cleared input"):
        return "left out"
    return "untold" if miss.cause in ("hidden", "unknown") else miss.cause


def _obstacles(miss: Miss) -> object:
    """A finding names those of its first miss, so only misses with the same ones may share its saving."""
    if miss.cause != "changed":
        return miss.reported
    return _place(miss.changes[0]), frozenset(change.section for change in miss.changes), bool(miss.unreached)


def _place(change: Change) -> tuple[str, ...]:
    """In a history that grows, one fault strikes at a new path each time."""
    if not (block := change.old or change.new):
        return change.kind, change.setting
    return (change.kind, block.role, block.kind) if block.section == "messages" else (change.kind, block.path)


def _compacts(bill: Bill, miss: Miss, before: Bill) -> bool:
    """Compaction breaks the cache on purpose: it asks for a summary, then sends that in the place of many blocks."""
    if miss.edit:
        return miss.edit.why == "compacted"
    if not miss.changes or miss.changes[0].section != "messages":
        return False
    now, then = (len(each.exchange.request.links("messages")) for each in (bill, bill.previous or before))
    written = [change.new for change in miss.changes if change.new and change.kind in ("added", "changed")]
    opens_anew = now < then and any(block.path.startswith("messages.0.") for block in written)
    has_new_summary = any(map(is_summary, [*bill.exchange.added, *written]))  # its first request may be too short
    return bill.exchange.summarises or before.exchange.summarises or opens_anew or has_new_summary


def _is_another_agent(bill: Bill, sender: Bill) -> bool:
    """A conversation on another model, or with other tools, was never meant to share the sender's cache."""
    tools, its_tools = ({content.name for content in each.tallies[0].tokens} for each in (bill, sender))
    is_alike = tools == its_tools and bill.exchange.model == sender.exchange.model
    return not is_alike and bill.conversation is not sender.conversation


def _reading(bill: Bill, tokens: int) -> tuple[Bill, Band]:
    return bill, Band(bill.read, bill.read + tokens, bill.model.read_price)


def _one_hour_marks(first: Bill, bills: list[Bill], misses: Misses) -> Fix:
    """A client has one setting for all its conversations: some reads come back, and every write gets dearer."""
    own = [bill for bill in bills if bill.exchange.from_claude_code == first.exchange.from_claude_code]
    reads = [_reading(bill, misses[bill].kept_by_an_hour) for bill in own if bill in misses]
    return Fix(reads + [(bill, Band(bill.read, bill.cached, WRITE_PRICE["1h"])) for bill in own], is_one_hour=True)


def _steady_prefix(group: Misses, bills: list[Bill]) -> Fix:
    """An entry that had expired would have missed anyway. History that is kept is read in every later request."""
    fix, kept = Fix(), Counter[Bill | None]()
    for bill, miss in group.items():
        if miss.expired_after is None:
            fix.rates.append(_reading(bill, miss.lost_tokens))
        elif miss.expired_after < LIFETIME["1h"]:
            fix.with_one_hour.append(_reading(bill, miss.lost_tokens))
    for bill in bills:
        kept[bill] = kept[group[bill].sender] + _tokens_dropped(group[bill]) if bill in group else kept[bill.previous]
        fix.upkeep += kept[bill] * bill.model.read_price * bill.token_price if bill.total else 0
    return fix


def _tokens_dropped(miss: Miss) -> int:
    """By how much the changes made the history shorter."""
    tokenizer = miss.sender.model.tokenizer if miss.sender else 0
    in_history = [change for change in miss.changes if change.section == "messages"]
    old = sum(change.old.sizes[tokenizer] for change in in_history if change.old)
    new = sum(change.new.sizes[tokenizer] for change in in_history if change.new)
    return max(0, old - new)
