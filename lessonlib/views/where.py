"""Where is this text? And what differs between two requests?"""

from itertools import groupby
from typing import Any

from lessonlib.trace.blocks import SECTIONS, Json, count, plain_json, shorten
from lessonlib.trace.store import Store, differences
from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views import markup as m
from lessonlib.views.cards import Cards
from lessonlib.views.display import panel, present

PLACE_COLOURS = {"tools": m.TEAL, "system": m.BLUE, "messages": m.GREEN, "subagent": m.PINK}
MAX_COLUMNS, MAX_TABLES, MAX_CARDS = 8, 10, 12


def _table(trace: Trace, texts: list[str]) -> tuple[list[str], list[list[str]]]:
    columns = []
    for exchange, *places in zip(trace.exchanges, *map(trace.places, texts), strict=True):
        helper = exchange.lane.name if exchange.lane.parent else ""
        columns.append((helper, [(helper or " + ".join(found)) if found else "not sent" for found in places]))
    # In a long trace, neighbouring requests with the same answers share a column.
    runs = [
        [*run] for _, run in groupby(range(len(columns)), lambda n: columns[n] if len(columns) > MAX_COLUMNS else n)
    ]
    header = [
        (f"request {run[0] + 1}" if len(run) == 1 else f"requests {run[0] + 1}–{run[-1] + 1}")
        + (f"\n({columns[run[0]][0]})" if columns[run[0]][0] else "")
        for run in runs
    ]
    rows = [[f"“{shorten(text, 60)}”", *(columns[run[0]][1][n] for run in runs)] for n, text in enumerate(texts)]
    return ["text", *header], rows


def _draw(headings: list[str], rows: list[list[str]]) -> m.Html:
    def cell(place: str) -> m.Html:
        if place == "not sent":
            return m.span(place, style="opacity:.6;font-size:11px;white-space:nowrap")
        return m.join(
            *(m.div(m.chip(m.tag("b", part), PLACE_COLOURS.get(part, m.PINK))) for part in place.split(" + "))
        )

    corner, *header = headings
    tables = [
        m.grid(
            [corner, *header[start : start + MAX_COLUMNS]],
            ([text, *map(cell, places[start : start + MAX_COLUMNS])] for text, *places in rows),
        )
        for start in range(0, len(header), MAX_COLUMNS)[:MAX_TABLES]
    ]
    cut = len(header) > MAX_COLUMNS * MAX_TABLES
    notice = m.div("Later requests are left out. trace.places(text) gives them all.", style=m.DIM) if cut else ""
    return m.join(m.title("Where is this text?"), *tables, notice)


def where(source: Any, *texts: str) -> None:
    """Show which requests carried each text, and in which part."""
    trace = Trace(list(trace_of(source).events))

    def widgets() -> list[Any]:
        import ipywidgets

        search = ipywidgets.Text(placeholder="Type any other text to look for", layout={"width": "320px"})
        return [
            panel(lambda: _draw(*_table(trace, [*texts, *[search.value] * bool(search.value.strip())])), search),
            search,
        ]

    table = _table(trace, list(texts))
    present(_draw(*table), m.text_grid(*table), widgets)


def diff(before: Json, after: Json) -> None:
    """Show the blocks that differ between two requests, such as two from `run.requests`."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        raise TypeError("diff takes two requests, such as run.requests[0] or agent.request().")
    store = Store()
    old, new = store.add(plain_json(before)), store.add(plain_json(after))
    dropped, added = differences(old, new)
    settings = [name for name in {**before, **after} if name not in SECTIONS and before.get(name) != after.get(name)]
    if dropped or added or settings:
        growth = new.estimate - old.estimate
        change = f"{count(len(added), 'block')} added, {len(dropped)} dropped: about {growth:+,} tokens."
        sentence = change + (f" Settings changed: {', '.join(settings)}." if settings else "")
    else:
        sentence = (
            "The two requests are identical."
            if old == new
            else "The same blocks, in another order, form or with other marks."
        )
    cards = Cards(tokenizer=new.tokenizer, fold_limit=1500)
    cards.note_calls(old.blocks() + new.blocks())
    changes = [(block, "DROPPED") for block in dropped] + [(block, "NEW") for block in added]
    panes = []
    for section in SECTIONS if changes else ():
        here = [change for change in changes if change[0].section == section]
        more = f"… and {len(here) - MAX_CARDS} more" if len(here) > MAX_CARDS else "" if here else "the same"
        heading = m.div(m.tag("b", section, style=m.MONO), style=f"border-bottom:2px solid rgba({m.GREY},.6)")
        drawn = [cards.html(*change) for change in here[:MAX_CARDS]]
        panes.append(m.div(heading, *drawn, m.div(more, style=m.DIM), style=f"flex:{3 if here else 1} 1 0;min-width:0"))
    lines = [f"{'+' if badge == 'NEW' else '-'} {cards.text(block)}" for block, badge in changes]
    present(m.join(m.callout(sentence), m.div(*panes, style=m.ROW)), "\n".join([sentence, *lines]))
