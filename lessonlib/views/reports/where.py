"""Where is this text?"""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from lessonlib.analysis.model_context import ContextReader, Seen, is_whole
from lessonlib.i18n import _
from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.json_values import shorten
from lessonlib.trace.events import Exchange
from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views.display import controls, panel, present
from lessonlib.views.markup import macros
from lessonlib.views.text_tables import text_grid
from lessonlib.views.wording.narration import ROLES
from lessonlib.views.wording.unseen import absence

MAX_UNMERGED, COLUMNS = 8, 6


class Place(NamedTuple):
    name: str
    unseen: Unseen | None = None

    def __str__(self) -> str:
        return self.name + _(" ({aside})").format(aside=absence(self.unseen)) if self.unseen else self.name


class Cell(NamedTuple):
    places: tuple[Place, ...]
    is_exact: bool  # else it is there only in another letter case
    has_gaps: bool

    def __str__(self) -> str:
        if not self.places:
            return _("cannot tell") if self.has_gaps else _("not sent")
        return " + ".join(map(str, self.places)) + ("" if self.is_exact else _(" (other letter case)"))


def _finder(text: str, any_case: bool) -> Callable[[Block], bool]:
    wanted = " ".join(text.split())
    return cache(lambda block: wanted.lower() in block.searchable.lower() if any_case else wanted in block.searchable)


def _place(name: str, exchange: Exchange, seen: Seen, holds: Callable[[Block], bool]) -> Place:
    """It is unseen if every copy in that part is."""
    hidden = [unseen for block, unseen in seen.unseen.items() if block.section == name and holds(block)]
    if not hidden:
        tools = filter(holds, exchange.request.blocks("tools")) if name == "tools" else ()
        is_deferred = {tool.is_deferred for tool in tools} == {True}
        return Place(_("tools (seen at its reference)") if is_deferred else name)
    for block in filter(holds, exchange.request.blocks(name)):
        fate = seen.fates.get(block)
        if not fate or not fate.unseen or (fate.shown and fate.shown.data is not block.data and holds(fate.shown)):
            return Place(name)
    return Place(name, min(hidden, key=lambda unseen: unseen.certain))


def _cells(trace: Trace, text: str, sights: list[Seen]) -> list[Cell]:
    cells = []
    holds, holds_in_any_case = _finder(text, any_case=False), _finder(text, any_case=True)
    found = zip(trace.exchanges, sights, trace.places(text), trace.places(text, any_case=True), strict=True)
    for exchange, seen, exact, loose in found:
        places = [_place(name, exchange, seen, holds if exact else holds_in_any_case) for name in exact or loose]
        if places and exchange.conversation.parent:
            unseen = places[0].unseen if all(place.unseen for place in places) else None
            places = [Place(_(ROLES[exchange.conversation.role]), unseen)]
        cells.append(Cell(tuple(places), bool(exact), not places and not is_whole(exchange)))
    return cells


def _columns(trace: Trace, texts: list[str]) -> dict[str, list[Cell]]:
    """By heading. In a long trace, neighbouring requests with the same answers share a column."""
    reader = ContextReader()
    sights = [reader.of(exchange).after(exchange.reply) for exchange in trace.exchanges]
    rows = [_cells(trace, text, sights) for text in texts]
    columns = []
    for n, exchange in enumerate(trace.exchanges):
        helper = (
            _(ROLES[exchange.conversation.role])
            if exchange.conversation.parent or exchange.conversation.role == "side"
            else ""
        )
        columns.append((helper, [row[n] for row in rows]))
    merged = {}
    for _key, run in groupby(range(len(columns)), lambda n: columns[n] if len(columns) > MAX_UNMERGED else n):
        first, *later = run
        helper, cells = columns[first]
        heading = _("requests {first}–{last}") if later else _("request {first}")
        heading = heading.format(first=first + 1, last=max([first, *later]) + 1)
        merged[f"{heading}\n" + _("({remark})").format(remark=helper) if helper else heading] = cells
    return merged


def _cell_html(cell: Cell) -> Markup:
    parts = macros("parts")
    if not cell.places:
        return parts.bold(f"? {cell}") if cell.has_gaps else macros("reports").faint(cell)
    chips = Markup()
    for name, unseen in cell.places:
        if unseen:
            chips += macros("cards").unseen_place(name, absence(unseen))
        else:
            chips += parts.chips([(parts.bold(name), "grey")])
    return chips if cell.is_exact else chips + macros("reports").faint(_("other letter case"))


def _draw(trace: Trace, texts: list[str]) -> tuple[Markup, str]:
    parts, columns = macros("parts"), _columns(trace, texts)
    labels = [f"“{shorten(text, 60)}”" for text in texts]
    html = parts.title(_("Where is this text?"))
    for start in range(0, len(columns), COLUMNS):
        headings = list(columns)[start : start + COLUMNS]
        rows = [[label, *(_cell_html(columns[name][n]) for name in headings)] for n, label in enumerate(labels)]
        html += parts.grid([_("text"), *headings], rows)
    rows = [[label, *(str(cells[n]) for cells in columns.values())] for n, label in enumerate(labels)]
    return html, text_grid([_("text"), *columns], rows)


def where(source: Any, *texts: str) -> None:
    """Show which requests carried each text, and in which part."""
    trace = Trace(list(trace_of(source).events))

    def widget() -> Any:
        import ipywidgets

        def draw() -> Markup:
            return _draw(trace, [*texts, search.value] if search.value.strip() else [*texts])[0]

        search = ipywidgets.Text(placeholder=_("Type any other text to look for"), layout={"width": "320px"})
        return controls(panel(draw, search), search)

    html, text = _draw(trace, list(texts))
    present(html + macros("parts").aside(_("Looking for other text needs a kernel: run this cell.")), text, widget)
