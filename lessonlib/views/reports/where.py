"""Where is this text?"""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any

from markupsafe import Markup

from lessonlib.analysis.model_context import ContextReader, Seen
from lessonlib.i18n import _
from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.json_values import shorten
from lessonlib.trace.events import Exchange
from lessonlib.trace.trace import Trace, text_finder, trace_of
from lessonlib.views.display import controls, panel, present
from lessonlib.views.markup import macros
from lessonlib.views.parts import View, grid, hint, stack, title
from lessonlib.views.text_tables import text_grid
from lessonlib.views.wording.narration import ROLES
from lessonlib.views.wording.unseen import absence

MAX_UNMERGED, COLUMNS = 8, 6
Places = dict[str, Unseen | None]  # the parts of a request that hold the text, and why the model did not see it there


def _finder(text: str, any_case: bool) -> Callable[[Block], bool]:
    is_in = text_finder(text, any_case)
    return cache(lambda block: is_in(block.searchable))


def _places(sections: list[str], exchange: Exchange, seen: Seen, holds: Callable[[Block], bool]) -> Places:
    places: Places = {}
    for section in sections:
        name, unseen = section, seen.hides(exchange.request, section, holds)
        if name == "tools" and not unseen and all(t.is_deferred for t in exchange.request.blocks(name) if holds(t)):
            name = _("tools (seen at its reference)")
        places[name] = unseen
    if places and exchange.conversation.parent:  # what matters then is that it was the helper's request
        return {_(ROLES[exchange.conversation.role]): next(iter(places.values())) if all(places.values()) else None}
    return places


def _cell(places: Places, is_exact: bool, is_known: bool) -> View:
    parts, faint = macros("parts"), macros("reports").faint
    if not places:
        words = _("not sent") if is_known else _("cannot tell")
        return View(faint(words) if is_known else parts.bold(f"? {words}"), words)
    html, names = Markup(), []
    for name, unseen in places.items():
        why = absence(unseen) if unseen else ""
        html += macros("cards").unseen_place(name, why) if why else parts.chips([(parts.bold(name), "grey")])
        names.append(name + _(" ({aside})").format(aside=why) if why else name)
    if is_exact:
        return View(html, " + ".join(names))
    return View(html + faint(_("other letter case")), " + ".join(names) + _(" (other letter case)"))


def _row(trace: Trace, text: str, contexts: list[Seen]) -> list[View]:
    """A cell for each request."""
    cells = []
    holds, holds_in_any_case = _finder(text, any_case=False), _finder(text, any_case=True)
    found = zip(trace.exchanges, contexts, trace.places(text), trace.places(text, any_case=True), strict=True)
    for exchange, seen, exact, loose in found:
        places = _places(exact or loose, exchange, seen, holds if exact else holds_in_any_case)
        cells.append(_cell(places, bool(exact), exchange.is_whole))
    return cells


def _columns(trace: Trace, texts: list[str]) -> dict[str, list[View]]:
    """By heading. In a long trace, neighbouring requests with the same answers share a column."""
    reader = ContextReader()
    contexts = [reader.of(exchange).after(exchange.reply) for exchange in trace.exchanges]
    rows = [_row(trace, text, contexts) for text in texts]
    answers = [(exchange.conversation.role, [row[n] for row in rows]) for n, exchange in enumerate(trace.exchanges)]
    columns = {}
    for _answer, alike in groupby(range(len(answers)), lambda n: answers[n] if len(answers) > MAX_UNMERGED else n):
        first, *later = alike
        role, cells = answers[first]
        heading = _("requests {first}–{last}") if later else _("request {first}")
        heading = heading.format(first=first + 1, last=first + len(later) + 1)
        columns[heading if role == "agent" else heading + "\n" + _("({remark})").format(remark=_(ROLES[role]))] = cells
    return columns


def _draw(trace: Trace, texts: list[str]) -> View:
    """On screen, the columns go on in a further table where they do not fit."""
    columns = _columns(trace, texts)
    header = [_("text"), *columns]
    rows = [[f"“{shorten(text, 60)}”", *cells] for text, *cells in zip(texts, *columns.values(), strict=True)]
    html = title(_("Where is this text?")).html
    for start in range(1, len(header), COLUMNS):
        part = slice(start, start + COLUMNS)
        html += grid([header[0], *header[part]], [[row[0], *row[part]] for row in rows])
    return View(html, text_grid(header, rows))


def where(source: Any, *texts: str) -> None:
    """Show which requests carried each text, and in which part."""
    trace = Trace(list(trace_of(source).events))

    def widget() -> Any:
        import ipywidgets

        def draw() -> View:
            return _draw(trace, [*texts, search.value] if search.value.strip() else [*texts])

        search = ipywidgets.Text(placeholder=_("Type any other text to look for"), layout={"width": "320px"})
        return controls(panel(draw, search), search)

    present(*stack(_draw(trace, list(texts)), hint(_("Looking for other text needs a kernel: run this cell."))), widget)
