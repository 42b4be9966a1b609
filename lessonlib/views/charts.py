"""Bar charts and tables of values that a lesson computed, with a slider or a list where one helps."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from lessonlib.views import markup as m
from lessonlib.views.display import panel, picker, present

Drawing = tuple[m.Html, str]
MAX_TWINS = 8


def _number(value: float, unit: str) -> str:
    if unit == "$":
        return f"${value:,.4f}"
    return f"{value:,.{0 if value == int(value) else 2}f} {unit}".strip()


def _bars(values: Mapping[Any, float], unit: str) -> Drawing:
    if not isinstance(values, Mapping) or not all(
        isinstance(v, int | float) and math.isfinite(v) for v in values.values()
    ):
        raise TypeError('chart takes a dict from labels to numbers, such as {"before": 120, "after": 80}.')
    longest = max(map(abs, values.values()), default=0) or 1
    width = min(260, 12 + 7 * max((len(str(label)) for label in values), default=0))
    rows = []
    for label, value in values.items():
        fill = m.tint(m.RED if value < 0 else m.BLUE, 0.65)
        bar = f"width:{78 * abs(value) / longest:.1f}%;height:16px;{fill};border-radius:2px"
        drawn = m.div(
            m.div(style=bar),
            m.span(_number(value, unit), style="white-space:nowrap"),
            style=f"{m.ROW};flex:1 1 0;align-items:center",
        )
        rows.append(
            m.div(
                m.div(label, style=f"width:{width}px;text-align:right"),
                drawn,
                style=f"{m.ROW};margin:3px 0;align-items:center",
            )
        )
    return m.join(*rows), "\n".join(f"{label}: {_number(value, unit)}" for label, value in values.items())


def _cells(rows: Any) -> Drawing:
    def shown(value: Any) -> str:
        if isinstance(value, list | tuple | set | frozenset):
            return (
                ", ".join(sorted(map(str, value)) if isinstance(value, set | frozenset) else map(str, value)) or "none"
            )
        return f"{value:,}" if type(value) is int else str(value)

    if isinstance(rows, Mapping):
        header, body = ["", ""], [[str(name), shown(value)] for name, value in rows.items()]
        return m.grid([], ([m.tag("b", name), value] for name, value in body)), m.text_grid(header, body).strip()
    rows = list(rows)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("table takes a list of dicts, one for each row, or a single dict.")
    header = list(dict.fromkeys(name for row in rows for name in row))
    body = [[shown(row.get(name, "")) for name in header] for row in rows]
    return (m.grid(header, body), m.text_grid(header, body)) if rows else (m.div("No rows.", style=m.DIM), "No rows.")


def _present(
    draw: Callable[[Any], Drawing], data: Any, title: str, over: Iterable[Any] | None, label: str, start: Any
) -> None:
    if callable(data) != (over is not None):
        raise TypeError("Pass either values, or a function together with over=, the choices to call it with.")
    if over is None:
        html, text = draw(data)
        return present(m.join(m.title(title), html), f"{title}\n{text}".strip())
    options = list(over)
    if not options or (start is not None and start not in options):
        raise ValueError("over= needs at least one choice, and start= must be one of them.")
    first = options[0] if start is None else start
    drawn = cache(lambda option: draw(data(option)))

    def widgets() -> list[Any]:
        control = picker(label, options, first)
        return [panel(lambda: m.title(title)), control, panel(lambda: drawn(control.value)[0], control)]

    others = [option for option in options if option != first and isinstance(option, str)][:MAX_TWINS]
    folds = [m.folded(f"{label} {option}", drawn(option)[0]) for option in others]
    static = m.join(m.title(title), m.div(f"{label} ", m.tag("b", first)), drawn(first)[0], *folds)
    return present(
        static,
        "\n".join([title, *(f"{label} {option}\n{drawn(option)[1]}" for option in [first, *others])]).strip(),
        widgets,
    )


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
