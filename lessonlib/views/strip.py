"""The cache strip: one bar a request, split into read, written and uncached."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from os.path import commonprefix
from typing import Any

from markupsafe import Markup

from lessonlib.analysis.cache_misses import Miss, cache_misses
from lessonlib.analysis.marks import mark_shares
from lessonlib.i18n import N_, _, count, join_sentences
from lessonlib.messages import models
from lessonlib.messages.json_values import shorten
from lessonlib.messages.prefix_changes import Change
from lessonlib.trace.events import Exchange
from lessonlib.trace.import_notes import Unrecorded
from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views.culprits import Pointer, once_each
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.narration import provenance, request_label
from lessonlib.views.remarks import remark_text
from lessonlib.views.tables import text_grid

PARTS = {"read": N_("read"), "written": N_("written"), "uncached": N_("uncached")}
CAUSES = {
    "unmarked": N_("the request has no breakpoint"),
    "short": N_("the prefix, about {miss.size:,} tokens, is under the minimum of {miss.minimum:,}"),
    "first": N_("nothing was cached yet for this prefix"),
    "unknown": N_("an entry for this prefix should have been there, and nothing that can be seen here explains it"),
    "ignored": N_(
        "a breakpoint is set, yet nothing was read or written, and nothing that can be seen here explains it"
    ),
    "hidden": N_("part of this request or of the one before is unknown, so the cause cannot be told"),
}
EDITS = {
    "cleared": N_("the server cleared the result at {path}"),
    "cleared input": N_("the server cleared the arguments of the call at {path}"),
    "cleared thinking": N_("the server cleared the thinking at {path}"),
    "dropped thinking": N_("the server dropped the thinking at {path}"),
    "expired": N_("the server cleared the system message at {path}, as its clear_at asks"),
    "deferred": N_("the tool at {path} is deferred, and nothing in sight refers to it"),
    "compacted": N_("the server's compaction put a summary in the place of the history"),
}
CHANGES = {
    "setting": N_("the setting “{setting}” changed"),
    "added": N_("{path} was added: “{new}”"),
    "removed": N_("what was {old_path} was removed: “{old}”"),
    "moved": N_("“{old}” moved from {old_path} to {path}"),
    "changed": N_("{path} changed: “{old}” became “{new}”"),
    "spaced": N_("{path} changed only in its white space, at “{new}”"),
}
UNFOLDED_ROWS, MAX_TEXT_ROWS, MAX_CHANGES = 20, 200, 3


def miss_sentence(miss: Miss) -> str:
    obstacles = []
    if miss.edit and miss.edited:
        words = _(EDITS[miss.edit.why])
        if not miss.edit.certain:
            words = _("the server may have cleared {path}, and the reply does not say")
        obstacles.append(words.format(path=miss.edited.path))
    for kind, run in groupby(miss.changes, lambda change: change.kind):
        first, *more = run
        if kind == "removed" and len(more) > 1:
            words = _("{change}, with {blocks} more")
            obstacles.append(words.format(change=_change_sentence(first), blocks=count(len(more), "block")))
        else:
            obstacles += map(_change_sentence, [first, *more])
    if len(obstacles) > MAX_CHANGES:
        obstacles[MAX_CHANGES:] = [_("other differences: {n}").format(n=len(obstacles) - MAX_CHANGES)]
    if miss.expired_after is not None:
        words = _("expired: {minutes:.0f} minutes passed, and the entry lasts {lifetime}")
        obstacles.append(words.format(minutes=miss.expired_after / 60, lifetime=miss.lifetime))
    if miss.unreached:
        words = _("no breakpoint is within {lookback} blocks after the entry at {path}")
        obstacles.append(words.format(lookback=models.LOOKBACK, path=miss.unreached.path))
    return _("; ").join(obstacles) or _(CAUSES[miss.cause]).format(miss=miss)


def _change_sentence(change: Change) -> str:
    texts = [block.text if block else "" for block in (change.old, change.new)]
    start = 0 if change.kind == "moved" else max(0, len(commonprefix(texts)) - 24)
    old, new = (("…" if start else "") + shorten(text[start:], 56) for text in texts)
    old_path, path = (block.path if block else "" for block in (change.old, change.new))
    words = _(CHANGES[change.kind])
    if change.kind == "changed" and texts[0] == texts[1]:
        words = _("{path} changed: in a field of “{new}”")
    return words.format(setting=change.setting, old=old, new=new, old_path=old_path, path=path)


def _remark(exchange: Exchange, miss: Miss | None) -> str:
    if exchange.error:
        return _("Refused: {message}").format(message=shorten(exchange.error, 160))
    if exchange.unanswered:
        return _("No reply is on record, so this attempt is not counted.")
    if miss and miss.cause == "hidden" and not miss.lost_tokens:  # nor is it known that there was anything to read
        return _("Part of this request or of the one before is unknown, so its use of the cache cannot be explained.")
    unmeasured = "" if exchange.measured else _("No usage was recorded: this is an estimate. ")
    words = _("Partial miss: {cause}.") if exchange.usage.read else _("Miss: {cause}.")
    return unmeasured + (words.format(cause=miss_sentence(miss)) if miss else "")


def _notes(trace: Trace) -> list[str]:
    real = [exchange for exchange in trace.exchanges if exchange.real]
    source = provenance(bool(real))
    if real and not any(exchange.measured for exchange in real):
        source = _("Token counts are estimates.")
    total = _("{requests}, ${cost:.4f} in all, replies included.")
    notes = [join_sentences(total.format(requests=count(len(trace.exchanges), "request"), cost=trace.cost), source)]
    notes += [remark_text(remark) for remark in trace.remarks if isinstance(remark, Unrecorded)]
    prices = _(
        "{name}, as of {date}: ${model.input_price:g} a million input tokens, and ${model.output_price:g} for the "
        "reply. A read costs {model.read_price:g} times the input price, and a write {short:g} (5m) or {long:g} (1h)."
    )
    for name in dict.fromkeys(str(exchange.request.settings.get("model")) for exchange in trace.exchanges):
        model, (short, long) = models.facts(name), models.WRITE_PRICE.values()
        if not model.listed:
            name = _("The price of {name} is not known, so Sonnet 4.6's stands in").format(name=shorten(name))
        notes.append(prices.format(name=name, date=models.AS_OF, model=model, short=short, long=long))
        if model.cache_assumed:
            notes[-1] += _(" Its read price and cache minimum were not published, so its predecessor's stand in.")
    return notes


def _ticks(shares: list[float], length: float) -> list[float]:
    """How far each breakpoint stands from the one before, in per cent of the longest bar."""
    return [100 * length * (end - start) for start, end in pairwise([0, *shares])]


def strip_rows(trace: Trace, misses: list[Miss | None], point_at: Pointer) -> Iterator[Markup]:
    longest = max([1, *(exchange.usage.total for exchange in trace.exchanges)])
    shares = mark_shares(trace.exchanges)
    for number, (exchange, miss) in enumerate(zip(trace.exchanges, misses, strict=True), 1):
        is_loss = bool(exchange.error or (miss and miss.lost_tokens))
        culprit = point_at(number, exchange, miss.block if miss else None) if is_loss else ""
        label, ticks = request_label(number, exchange), _ticks(shares[number - 1], exchange.usage.total / longest)
        yield macros("strip").row(label, exchange.usage, longest, ticks, _remark(exchange, miss), is_loss, culprit)


def strip_html(trace: Trace, rows: list[Markup]) -> Markup:
    return macros("strip").strip(rows, {part: _(name) for part, name in PARTS.items()}, _notes(trace), UNFOLDED_ROWS)


def cache_strip(source: Any) -> None:
    """Show what each request read from the cache, wrote to it and cost, and why it missed."""
    trace = trace_of(source)
    misses, rows = cache_misses(trace.exchanges), []
    for number, (exchange, miss) in enumerate(zip(trace.exchanges[:MAX_TEXT_ROWS], misses, strict=False), 1):
        usage = exchange.usage
        rows.append([number, usage.read, usage.written, usage.uncached, f"${usage.cost:.4f}", _remark(exchange, miss)])
    table = text_grid([_("request"), *map(_, PARTS.values()), _("cost"), ""], rows)
    present(strip_html(trace, [*strip_rows(trace, misses, once_each())]), "\n".join([table, *_notes(trace)]))
