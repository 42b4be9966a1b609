"""What a fix would do to the bills."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.contents import Content

Rates = list[tuple[Bill, Band]]  # stretches that would be read or written instead


@dataclass
class Fix:
    rates: Rates = field(default_factory=list)
    cuts: set[Content] = field(default_factory=set)  # what would not be sent at all
    upkeep: float = 0  # dollars, for reading what would be kept and was not
    is_one_hour: bool = False  # it makes every mark last an hour,
    with_one_hour: Rates = field(default_factory=list)  # and what another fix then reaches besides


def pays(fix: Fix) -> bool:
    """On one model, that does not depend on its price. On several, every price must be known."""
    bills = [bill for bill, _band in fix.rates if bill.total]
    can_tell = all(bill.prices for bill in bills) or len({bill.exchange.model for bill in bills}) == 1
    return can_tell and saving([fix], {}) > 0


def saving(fixes: list[Fix], costs: dict[Content, float]) -> float:
    """Dollars, with all these fixes made. What is cut is saved whole, and only what is left can be made cheaper."""
    cuts = {content for fix in fixes for content in fix.cuts}
    one_hour = {bill for fix in fixes if fix.is_one_hour for bill, _band in fix.rates}
    new_bands = defaultdict(list)
    for fix in fixes:
        for bill, band in fix.rates + [(bill, band) for bill, band in fix.with_one_hour if bill in one_hour]:
            new_bands[bill].append(band)
    dollars = sum(costs.get(content, 0) for content in cuts) - sum(fix.upkeep for fix in fixes)
    return max(0, dollars + sum(_cheaper_by(bill, bands, cuts) for bill, bands in new_bands.items()))


def _cheaper_by(bill: Bill, bands: list[Band], cuts: set[Content]) -> float:
    dollars, edges = 0.0, {edge for band in [*bill.bands, *bands] for edge in (band.start, band.end)}
    for start, end in pairwise(sorted(edges)):
        old, new = ([band.rate for band in each if band.start <= start < band.end] for each in (bill.bands, bands))
        if old and new:
            # What one fix reads, no other needs to write. And if one fix writes for an hour, they all do.
            rate = min(new) if min(new) < 1 else max(band.rate for band in bands)
            cut = sum(n for content, n in bill.contents(start, end).items() if content in cuts) if cuts else 0
            dollars += (end - start - cut) * (old[0] - rate) * bill.token_price
    return dollars
