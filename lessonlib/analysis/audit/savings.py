"""What a fix would do to the bills."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from lessonlib.analysis.bills import Band, Bill
from lessonlib.analysis.contents import Content
from lessonlib.messages.blocks import tool_overhead
from lessonlib.messages.models import WRITE_PRICE

Rates = list[tuple[Bill, Band]]  # stretches that would be read or written instead


@dataclass
class Fix:
    rates: Rates = field(default_factory=list)
    cuts: set[Content] = field(default_factory=set)  # what would not be sent at all
    upkeep: float = 0  # dollars, for reading what would be kept and was not
    is_one_hour: bool = False  # it makes every mark last an hour,
    with_one_hour: Rates = field(default_factory=list)  # and what another fix then reaches besides


def cutting(cuts: set[Content], bills: Iterable[Bill]) -> Fix:
    """The bills whose cached prefix this makes too short are priced anew."""
    short = [bill for bill in bills if bill.cached and _is_too_short(bill, bill.read or bill.cached, cuts)]
    return Fix([(bill, Band(0, bill.read, bill.model.read_price)) for bill in short], cuts)


def _cut_between(bill: Bill, start: float, end: float, cuts: set[Content]) -> float:
    return sum(size for content, size in bill.contents(start, end).items() if content in cuts) if cuts else 0


def _is_too_short(bill: Bill, end: float, cuts: set[Content]) -> bool:
    """With the last tool, the API's own words on tools go too."""
    tools, cut = bill.tallies[0].tokens, _cut_between(bill, 0, end, cuts)
    overhead = tool_overhead(bill.exchange.request.settings, bool(tools) and cuts.issuperset(tools))
    return cut > 0 and end - cut - overhead < bill.model.cache_minimum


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


def _within_minimum(bill: Bill, bands: list[Band], cuts: set[Content]) -> list[Band]:
    """A prefix that the cuts take under the cache's minimum is not read. It is written only as part of a longer one."""
    if _is_too_short(bill, longest := max(bill.cached, *(band.end for band in bands)), cuts):
        return [Band(0, longest, 1)]
    unread = [band for band in bands if band.rate < 1 and _is_too_short(bill, band.end, cuts)]
    return [band._replace(rate=WRITE_PRICE["5m"]) if band in unread else band for band in bands]


def _cheaper_by(bill: Bill, bands: list[Band], cuts: set[Content]) -> float:
    bands = _within_minimum(bill, bands, cuts)
    dollars, edges = 0.0, {edge for band in [*bill.bands, *bands] for edge in (band.start, band.end)}
    for start, end in pairwise(sorted(edges)):
        old, new = ([band.rate for band in each if band.start <= start < band.end] for each in (bill.bands, bands))
        if old and new:
            # What one fix reads, no other needs to write. And if one fix writes for an hour, they all do.
            rate = min(new) if min(new) < 1 else max(band.rate for band in bands)
            dollars += (end - start - _cut_between(bill, start, end, cuts)) * (old[0] - rate) * bill.token_price
    return dollars
