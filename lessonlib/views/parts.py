"""The parts that reports are put together from. Each is HTML and plain text at once, so a report is written once."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from lessonlib.i18n import _
from lessonlib.views.markup import macros
from lessonlib.views.text_tables import text_grid

MAX_DRAWN_ROWS = 1000  # of a table. Its text has them all


class View(NamedTuple):
    html: Markup
    text: str = ""

    def __html__(self) -> Markup:
        return self.html

    def __str__(self) -> str:
        return self.text


def stack(*views: View) -> View:
    return View(Markup().join(views), "\n".join(view.text for view in views if view.text))


def title(text: str) -> View:
    return View(macros("parts").title(text), text)


def callout(text: str = "", colour: str = "grey", heading: str = "") -> View:
    below = f"\n{text}" if heading and text else text
    return View(macros("parts").callout(below, colour, heading), "\n  ".join(filter(None, [heading, text])))


def aside(text: str) -> View:
    return View(macros("parts").aside(text), text)


def hint(text: str) -> View:
    """About the controls, which the text does not have."""
    return View(macros("parts").aside(text))


def bold(text: str) -> View:
    return View(macros("parts").bold(text), text)


def grid(header: Sequence[object], rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> View:
    """A cell is a view, or any value. In the text, the columns in `right` are aligned to the right."""
    html = macros("parts").grid(header, rows[:MAX_DRAWN_ROWS])
    if len(rows) > MAX_DRAWN_ROWS:
        html += aside(_("… and {n} more").format(n=len(rows) - MAX_DRAWN_ROWS))
    return View(html, text_grid(header, rows, right))
