"""Histories that lost a skill's body, parted a call from its result, or were refused."""

from collections.abc import Iterator

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.messages.harness_text import is_summary, skill_bodies
from lessonlib.messages.pairing import pairing_faults
from lessonlib.trace.request_store import divergence

REPORTED_STATUSES = (400, 404, 413)


def lost_skills(bills: list[Bill]) -> Iterator[Evidence]:
    latest: dict[object, Bill] = {}  # by tools, which may be all that links a summary to the history it replaced
    for bill in bills:
        exchange, request, before = bill.exchange, bill.exchange.request, bill.previous
        if exchange.summarises or not exchange.is_whole or exchange.status == 413:  # a summariser gets older turns
            continue
        if (not before or before.exchange.summarises) and any(map(is_summary, request.blocks())):
            before = latest.get(request.tails["tools"], before)
        latest[request.tails["tools"]] = bill
        held = _skills_in_sight(before) if before else set()
        new = request.skills - (before.exchange.request.skills if before else set())
        for name in sorted((held | new) - _skills_in_sight(bill)):
            cleared = next((body.carrier for body in skill_bodies(request.blocks()) if body.name == name), None)
            yield Evidence("lost-skill", bill, cleared or next(filter(is_summary, exchange.added), None), (name,))


def _skills_in_sight(bill: Bill) -> set[str]:
    return {content.name for tally in bill.tallies for content in tally.tokens if content.kind == "skills"}


def refused_histories(bills: list[Bill]) -> Iterator[Evidence]:
    """A refusal is reported only if no parted call says why."""
    for bill in bills:
        exchange, parted = bill.exchange, [*_unpaired_calls(bill)]
        yield from parted
        if exchange.status in REPORTED_STATUSES and not parted:
            block = next(iter(offending_blocks(exchange)), None) if exchange.is_whole else None
            yield Evidence("refused", bill, block, detail=exchange.error)


def _unpaired_calls(bill: Bill) -> Iterator[Evidence]:
    request, before = bill.exchange.request, bill.exchange.previous
    if request.settings.get("thread") or not bill.exchange.is_whole:  # the other half may be out of sight
        return
    _, added = divergence(before.request.tails["messages"] if before else None, request.tails["messages"])
    if added and added[0].role != "assistant":  # its calls are in the part that did not change
        added = request.blocks("messages")
    for fault in pairing_faults(added):
        if fault.kind != "repeated call":  # some servers use an id again, and take that
            name = fault.block.name if fault.block.kind == "tool_use" else fault.block.call_id
            yield Evidence("unpaired-call", bill, fault.block, (name,), fault.kind)
