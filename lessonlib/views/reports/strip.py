"""The cache strip: one bar a request, split into read, written and uncached."""

from itertools import groupby, pairwise
from typing import Any

from lessonlib.analysis.bills import Bill, bills_of
from lessonlib.analysis.cache_misses import Miss, cache_misses
from lessonlib.i18n import _, count, join_sentences
from lessonlib.messages.json_values import shorten
from lessonlib.messages.models import AS_OF, WRITE_PRICE
from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.parts import View, aside, stack
from lessonlib.views.reports.block_links import Pointer, once_each
from lessonlib.views.reports.spending import cost_sentence
from lessonlib.views.text_tables import text_grid
from lessonlib.views.wording.figures import numbered
from lessonlib.views.wording.miss_causes import miss_sentence
from lessonlib.views.wording.narration import provenance, request_label
from lessonlib.views.wording.trace_notes import unrecorded

UNFOLDED_ROWS = 20
MAX_MARKS = 8  # twice what the API takes


def _remark(bill: Bill, miss: Miss | None) -> str:
    exchange = bill.exchange
    if exchange.error:
        return _("Refused: {message}").format(message=shorten(exchange.error, 160))
    if exchange.unanswered:
        return _("No reply is on record, so this attempt is not counted.")
    unmeasured = "" if exchange.measured else _("No usage was recorded: this is an estimate.")
    if not miss or miss.cause == "hidden":  # one note under the strip speaks for all of those
        return join_sentences(unmeasured, _("Miss.") if miss and bill.previous else "")
    words = _("Partial miss: {cause}.") if bill.usage.read else _("Miss: {cause}.")
    return join_sentences(unmeasured, words.format(cause=miss_sentence(bill, miss)))


def _notes(trace: Trace, bills: list[Bill], misses: dict[Bill, Miss]) -> list[str]:
    sources = dict.fromkeys(provenance(bill.exchange.real) for bill in bills if bill.exchange.measured)
    requests = _("{requests}.").format(requests=count(len(bills), "request"))
    notes = [join_sentences(requests, cost_sentence(bills), *sources), *unrecorded(trace)]
    if hidden := [bill.number for bill, miss in misses.items() if bill.previous and miss.cause == "hidden"]:
        words = _("The cache missed in {requests}, and with part of the traffic unknown, the cause cannot be told.")
        notes.insert(0, words.format(requests=numbered(hidden)))
    words = _(
        "{name}, as of {date}: ${price.input:g} a million input tokens, and ${price.output:g} for the reply. "
        "A read costs {read:g} times the input price, and a write {short:g} (5m) or {long:g} (1h)."
    )
    terms = {"date": AS_OF, "short": WRITE_PRICE["5m"], "long": WRITE_PRICE["1h"]}
    for name, model in {shorten(bill.exchange.model): bill.model for bill in bills if bill.model.price}.items():
        notes.append(words.format(name=name, price=model.price, read=model.read_price, **terms))
    return notes


def strip_view(trace: Trace, bills: list[Bill], misses: dict[Bill, Miss], point_at: Pointer) -> View:
    longest = max([1, *(bill.usage.total for bill in bills)])
    losses = {bill for bill in bills if bill.exchange.error or (bill in misses and misses[bill].lost_tokens)}
    drawn, listed = {}, []
    for bill in bills:
        exchange, usage, miss, is_loss = bill.exchange, bill.usage, misses.get(bill), bill in losses
        lifetime = "+".join(bill.lifetimes) or ("?" if usage.written else "")  # older usage does not say
        cost, remark = "?" if usage.cost is None else f"${usage.cost:.4f}", _remark(bill, miss)
        link = point_at(bill.number, exchange, miss.block if miss else None) if is_loss else ""
        marks = bill.marks[:MAX_MARKS] if exchange.is_whole and bill.total else []
        gaps = [100 * (end - start) / longest for start, end in pairwise([0, *marks])]
        label = request_label(bill.number, exchange)
        drawn[bill] = macros("strip").row(label, usage, longest, gaps, lifetime, cost, remark, is_loss, link)
        listed.append([bill.number, usage.read, usage.written, usage.uncached, lifetime, cost, remark])
    stretches = []  # only quiet rows are folded, so that no miss is out of sight
    for is_folded, group in groupby(bills, lambda bill: bill.number > UNFOLDED_ROWS and bill not in losses):
        rows = {bill.number: drawn[bill] for bill in group}
        stretches.append((is_folded and len(rows) > 1, rows))
    names = {"read": _("read"), "written": _("written"), "uncached": _("uncached")}
    table = text_grid([_("request"), *names.values(), _("lifetime"), _("cost"), ""], listed)
    return stack(View(macros("strip").strip(stretches, names), table), *map(aside, _notes(trace, bills, misses)))


def cache_strip(source: Any) -> None:
    """Show what each request read from the cache, wrote to it and cost, and why it missed."""
    trace = trace_of(source)
    bills = bills_of(trace.exchanges)
    present(*strip_view(trace, bills, cache_misses(bills), once_each()))
