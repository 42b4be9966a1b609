"""The cache strip: one bar a request, split into read, written and uncached."""

from typing import Any

from lessonlib.trace.blocks import count, shorten
from lessonlib.trace.caching import Miss, breakpoints, cache_misses, prefix_tokens
from lessonlib.trace.events import Exchange
from lessonlib.trace.models import facts
from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views import markup as m
from lessonlib.views.display import panel, picker, present
from lessonlib.views.stepper import provenance

# Each part has an outline of its own, so that the strip reads without colour.
PARTS = {"read": (m.GREEN, "solid"), "written": (m.AMBER, "dashed"), "uncached": (m.GREY, "dotted")}
PAGE = 20


def _swatch(part: str) -> str:
    colour, outline = PARTS[part]
    return f"{m.tint(colour, 0.4)};border:2px {outline} rgb({colour});box-sizing:border-box"


class Strip:
    def __init__(self, trace: Trace) -> None:
        self.exchanges = trace.exchanges
        self.misses = cache_misses(self.exchanges)
        self.longest = max([1, *(exchange.usage.total for exchange in self.exchanges)])
        real = any(exchange.real and exchange.measured for exchange in self.exchanges)
        unpriced = any(not facts(exchange.request.settings.get("model")).listed for exchange in self.exchanges)
        source = provenance(real) if real or not any(e.real for e in self.exchanges) else "Token counts are estimates."
        self.total = f"{count(len(self.exchanges), 'request')}, ${trace.cost:.4f} in all, replies included. {source}"
        self.total += " This model's price is not known, so Sonnet 4.6's stands in." if unpriced else ""

    def _remark(self, exchange: Exchange, miss: Miss | None) -> str:
        if exchange.error:
            return f"Refused: {shorten(exchange.error, 160)}"
        unmeasured = "" if exchange.measured else "No usage was recorded: this is an estimate. "
        return unmeasured + (f"Miss: {miss.sentence}." if miss else "")

    def _row(self, index: int) -> m.Html:
        exchange, miss = self.exchanges[index], self.misses[index]
        usage, blocks = exchange.usage, exchange.request.blocks()
        bar = [
            m.div(
                part if share > 12 else "",
                style=f"width:{share:.1f}%;height:20px;font-size:11px;line-height:16px;text-align:center;{_swatch(part)}",
            )
            for part in PARTS
            if (share := 100 * getattr(usage, part) / self.longest)
        ]
        marks = [*breakpoints(exchange.request.settings, blocks)][:8] if usage.total else []
        sizes = prefix_tokens(exchange.request.settings, blocks) if marks else []
        ends = [0.0, *(100 * sizes[n] / exchange.request.estimate * usage.total / self.longest for n in marks)]
        ticks = [
            m.div("◆", style=f"width:{b - a:.1f}%;direction:rtl;text-align:right")
            for a, b in zip(ends, ends[1:], strict=False)
        ]
        drawing = m.div(
            m.div(*ticks, style="display:flex;font-size:10px;line-height:11px;height:11px"),
            m.div(*bar, style="display:flex"),
            style="flex:1 1 0;min-width:0",
        )
        figures = [m.div(f"{getattr(usage, part):,}", style="width:62px;text-align:right") for part in PARTS]
        name = m.div(m.tag("b", index + 1), " sub" if exchange.lane.parent else "", style="width:56px")
        line = m.div(
            name,
            drawing,
            *figures,
            m.div(f"${usage.cost:.4f}", style="width:62px;text-align:right"),
            style=f"{m.ROW};align-items:flex-end",
        )
        broke = f";{m.tint(m.RED)};padding:1px 4px" if exchange.error or (miss and miss.lost_tokens) else ";opacity:.75"
        remark = self._remark(exchange, miss)
        return m.join(line, m.div(remark, style=f"font-size:12px;margin:2px 0 0 64px{broke}") if remark else "")

    def html(self, start: int = 0, rows: int = PAGE) -> m.Html:
        names = [
            m.div(
                m.span(part, style=f"{_swatch(part)};padding:0 2px;font-size:11px"),
                style="width:62px;text-align:right;white-space:nowrap",
            )
            for part in PARTS
        ]
        key = m.div("input tokens, from first to last; ◆ is a breakpoint", style=f"flex:1 1 0;{m.DIM}")
        header = m.div(
            m.div("request", style=f"width:56px;{m.DIM}"),
            key,
            *names,
            m.div("cost", style=f"width:62px;text-align:right;{m.DIM}"),
            style=m.ROW,
        )
        shown = range(start, min(start + rows, len(self.exchanges)))
        part = f"Requests {start + 1} to {shown.stop} of " if len(shown) < len(self.exchanges) else ""
        return m.join(header, *map(self._row, shown), m.div(part, self.total, style=f"{m.DIM};margin-top:6px"))

    def text(self) -> str:
        rows = [
            [
                n,
                *(getattr(exchange.usage, part) for part in PARTS),
                f"${exchange.usage.cost:.4f}",
                self._remark(exchange, miss),
            ]
            for n, (exchange, miss) in enumerate(zip(self.exchanges, self.misses, strict=True), 1)
        ]
        return f"{m.text_grid(['request', *PARTS, 'cost', ''], rows[:200])}\n{self.total}"


def cache_strip(source: Any) -> None:
    """Show what each request read from the cache, wrote to it and cost, and why it missed."""
    strip = Strip(trace_of(source))

    def widgets() -> list[Any]:
        first = picker("From request", range(1, len(strip.exchanges) + 1, PAGE), 1)
        return [first, panel(lambda: strip.html(first.value - 1), first)]

    present(strip.html(), strip.text(), widgets if len(strip.exchanges) > PAGE else None)
