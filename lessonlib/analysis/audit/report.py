"""The whole audit of a trace."""

from collections import defaultdict
from dataclasses import dataclass, replace

from lessonlib.analysis.audit.broken_histories import lost_skills, refused_histories
from lessonlib.analysis.audit.cache_breaks import cache_breaks
from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.prompt_rules import undelegated_rules, ungated_calls
from lessonlib.analysis.audit.savings import saving
from lessonlib.analysis.audit.uncached_prefixes import uncached_prefixes
from lessonlib.analysis.audit.wasted_tokens import wasted_tokens
from lessonlib.analysis.bills import Bill, bills_of
from lessonlib.analysis.cache_misses import Miss, cache_misses
from lessonlib.analysis.contents import Content
from lessonlib.trace.events import Note
from lessonlib.trace.harness_events import Judged
from lessonlib.trace.import_notes import Unrecorded
from lessonlib.trace.trace import Trace

# Their fixes are in a harness's code, which a user of Claude Code cannot edit.
IN_THE_HARNESS = ("cache-break", "uncached-prefix", "repeated-result", "oversized-result", "loaded-twice")


@dataclass(frozen=True)
class Report:
    bills: list[Bill]
    misses: dict[Bill, Miss]
    tokens: dict[Content, float]  # of input, in all requests
    costs: dict[Content, float]  # and their dollars, which mean nothing if a model's price is unknown
    evidence: list[Evidence]

    def saving(self, evidence: list[Evidence]) -> float:
        """With all their fixes made, and each token counted once. Those that cannot be priced are left out."""
        return saving([each.fix for each in evidence if each.fix and each.is_priced], self.costs)


def audit_of(trace: Trace) -> Report:
    bills = bills_of(trace.exchanges)
    misses = cache_misses(bills)
    notes = [entry.event for entry in trace.events if isinstance(entry, Note)]
    held = {event.call_id for event in notes if isinstance(event, Judged) and event.verdict != "allow"}
    unpriced = [*lost_skills(bills), *refused_histories(bills), *undelegated_rules(bills), *ungated_calls(bills, held)]
    first_of_each: dict[object, Evidence] = {}
    for each in unpriced:
        first_of_each.setdefault((each.kind, each.names, each.detail), each)
    lacks_subagents = any(isinstance(each, Unrecorded) and each.kind == "subagent" for each in trace.remarks)
    tokens, costs = _spending(bills)
    costly = [*cache_breaks(bills, misses, lacks_subagents), *uncached_prefixes(bills, misses)]
    costly += wasted_tokens(bills, costs)
    report = Report(bills, misses, tokens, costs, [*first_of_each.values(), *map(_within_reach, costly)])
    for found in report.evidence:  # a new breakpoint adds writes, on which one-hour marks may lose all that they gain
        if found.fix and found.fix.is_one_hour:
            others = [each for each in report.evidence if each is not found]
            if report.saving(report.evidence) < report.saving(others):
                found.fix, found.is_note = None, True
    return report


def _within_reach(found: Evidence) -> Evidence:
    """Only a change that the user can make is a fault, and has a price."""
    is_theirs = found.bill.exchange.from_claude_code and found.kind in IN_THE_HARNESS and found.detail != "pause"
    return replace(found, fix=None, is_note=True, is_claude_codes=True) if is_theirs and not found.is_note else found


def _spending(bills: list[Bill]) -> tuple[dict[Content, float], dict[Content, float]]:
    tokens, costs = defaultdict[Content, float](float), defaultdict[Content, float](float)
    for bill in bills:
        for band in bill.bands:
            price = band.rate * bill.token_price
            for content, size in bill.contents(band.start, band.end).items():
                tokens[content] += size
                costs[content] += size * price
    return tokens, costs
