"""Bar charts and tables of values that a lesson computed, with a slider or a list where one helps."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.models import AS_OF
from lessonlib.views import parts
from lessonlib.views.display import controls, panel, picker, present
from lessonlib.views.markup import macros
from lessonlib.views.parts import View, aside, bold, grid, hint, stack
from lessonlib.views.text_tables import width

MAX_TWINS = 8


def _number(value: float, unit: str) -> str:
    if unit == "$":
        return f"${value:,.4f}"
    if unit == "tokens":
        unit = _("token") if value == 1 else _("tokens")
    return f"{value:,.{0 if value == int(value) else 2}f} {unit}".strip()


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _bars(values: Mapping[Any, float], unit: str) -> View:
    if not isinstance(values, Mapping) or not all(map(_is_number, values.values())):
        raise TypeError(_('chart takes a dict from labels to numbers, such as {"before": 120, "after": 80}.'))
    longest = max(map(abs, values.values()), default=0) or 1
    label_width = min(220, 12 + 7 * max((width(str(label)) for label in values), default=0))
    rows = [(label, value / longest, _number(value, unit)) for label, value in values.items()]
    bars = View(macros("reports").bars(rows, label_width), "\n".join(f"{label}: {n}" for label, _share, n in rows))
    return stack(bars, aside(_("API costs are at the prices of {date}.").format(date=AS_OF))) if unit == "$" else bars


def _shown(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(map(str, value))
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or _("none")
    return f"{value:,}" if type(value) is int else str(value)


def _cells(rows: Any) -> View:
    if isinstance(rows, Mapping):
        return grid([], [(bold(str(name)), _shown(value)) for name, value in rows.items()])
    if not (rows := list(rows)):
        return aside(_("No rows."))
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError(_("table takes a list of dicts, one for each row, or a single dict."))
    header = list(dict.fromkeys(name for row in rows for name in row))
    return grid(header, [[_shown(row.get(name, "")) for name in header] for row in rows])


def _present(
    draw: Callable[[Any], View], data: Any, title: str, over: Iterable[Any] | None, label: str, start: Any
) -> None:
    if callable(data) != (over is not None):
        raise TypeError(_("Pass either values, or a function together with over=, the choices to call it with."))
    if over is None:
        return present(*stack(parts.title(title), draw(data)))
    options = list(over)
    if not options or (start is not None and start not in options):
        raise ValueError(_("over= needs at least one choice, and start= must be one of them."))
    first = options[0] if start is None else start
    drawn = cache(lambda option: draw(data(option)))

    def captioned(option: Any) -> View:
        """The choice is part of the picture, so that the two cannot disagree."""
        return stack(View(macros("reports").choice(label, _shown(option)), f"{label} {option}"), drawn(option))

    def folded(option: Any) -> View:
        return View(macros("parts").fold(f"{label} {option}", drawn(option)), captioned(option).text)

    def widget() -> Any:
        control = picker(label, options, first)
        return controls(panel(lambda: parts.title(title)), control, panel(lambda: captioned(control.value), control))

    others = [option for option in options if option != first and isinstance(option, str)][:MAX_TWINS]
    twin = stack(parts.title(title), captioned(first), *map(folded, others))
    if len(others) + 1 < len(options):
        twin = stack(twin, hint(_("Other choices need a kernel: run this cell.")))
    return present(*twin, widget)


def chart(
    values: Any,
    title: str = "",
    *,
    unit: str = "",
    over: Iterable[Any] | None = None,
    label: str = "",
    start: Any = None,
) -> None:
    """Show a dict of numbers as bars. With `over`, `values` is a function from the learner's choice to that dict."""
    _present(lambda data: _bars(data, unit), values, title, over, label, start)


def table(rows: Any, title: str = "", *, over: Iterable[Any] | None = None, label: str = "", start: Any = None) -> None:
    """Show a list of dicts, or one dict. With `over`, `rows` is a function from the learner's choice to those."""
    _present(_cells, rows, title, over, label, start)
