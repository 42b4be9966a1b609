"""What an audit can find, and what a fix would do to the bills."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.analysis.contents import Content
from lessonlib.messages.blocks import Block


@dataclass
class Fix:
    rates: list[tuple[Bill, Band]] = field(default_factory=list)  # stretches that would be read or written instead
    cuts: set[Content] = field(default_factory=set)  # what would not be sent at all
    upkeep: float = 0  # dollars, for reading what would be kept and was not


@dataclass(eq=False)
class Evidence:
    kind: str  # as docs/audit.md lists them
    bill: Bill  # the first that shows it
    block: Block | None  # the one at fault
    names: tuple[str, ...] = ()  # of the tools, skills or blocks in question
    detail: str = ""  # which form of its kind it is, or the words that it is about
    miss: Miss | None = None
    payers: list[Bill] = field(default_factory=list)
    tokens: float = 0  # in all of those
    fix: Fix | None = None  # None if no change is known to save anything
    is_note: bool = False  # worth knowing, but nothing that the user did wrong or can put right
    is_claude_codes: bool = False  # only Claude Code's makers could change it

    @property
    def is_priced(self) -> bool:
        return all(bill.prices for bill in self.payers if bill.total)


def pays(fix: Fix) -> bool:
    """On one model, that does not depend on its price. On several, every price must be known."""
    bills = [bill for bill, _band in fix.rates if bill.total]
    can_tell = all(bill.prices for bill in bills) or len({bill.exchange.model for bill in bills}) == 1
    return can_tell and saving([fix], {}) > 0


def saving(fixes: list[Fix], costs: dict[Content, float]) -> float:
    """Dollars, with all these fixes made. What is cut is saved whole, and only what is left can be made cheaper."""
    cuts = {content for fix in fixes for content in fix.cuts}
    dollars = sum(costs.get(content, 0) for content in cuts) - sum(fix.upkeep for fix in fixes)
    new_bands = defaultdict(list)
    for bill, band in (pair for fix in fixes for pair in fix.rates):
        new_bands[bill].append(band)
    for bill, bands in new_bands.items():
        edges = sorted({edge for band in [*bill.bands, *bands] for edge in (band.start, band.end)})
        for start, end in pairwise(edges):
            old, new = ([band.rate for band in each if band.start <= start < band.end] for each in (bill.bands, bands))
            if old and new:
                # What one fix reads, no other needs to write. And if one fix writes for an hour, they all do.
                rate = min(new) if min(new) < 1 else max(band.rate for band in bands)
                cut = sum(n for content, n in bill.contents(start, end).items() if content in cuts) if cuts else 0
                dollars += (end - start - cut) * (old[0] - rate) * bill.token_price
    return max(0, dollars)
