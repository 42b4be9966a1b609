"""Small pieces of HTML. Styles are inline, with translucent colours, to survive untrusted notebooks and both themes."""

import html
from collections.abc import Iterable, Sequence

GREY, BLUE, GREEN, AMBER = "128,128,128", "52,120,230", "30,160,95", "240,165,0"
RED, PURPLE, TEAL, PINK = "225,60,60", "150,95,225", "0,160,175", "220,85,160"
DIM = "opacity:.75;font-size:12px"
MONO = "font-family:monospace"
ROW = "display:flex;gap:8px"


class Html(str):
    """Markup that is safe to place in a page. Any other text is escaped on its way in."""


def join(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def escape(text: object) -> str:
    return html.escape(str(text), quote=False).encode(errors="replace").decode()


def tag(name: str, *parts: object, style: str = "", **attributes: str) -> Html:
    given = {"style": style, **attributes}.items()
    spelled = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in given if value)
    return Html(f"<{name}{spelled}>{join(*parts)}</{name}>")


def div(*parts: object, style: str = "", class_: str = "") -> Html:
    return tag("div", *parts, style=style, class_=class_)


def span(*parts: object, style: str = "") -> Html:
    return tag("span", *parts, style=style)


def tint(colour: str, strength: float = 0.14) -> str:
    return f"background-color:rgba({colour},{strength})"


def chip(text: object, colour: str = GREY) -> Html:
    return span(text, style=f"{tint(colour, 0.3)};border-radius:4px;padding:0 5px;font-size:11px;white-space:nowrap")


def callout(*parts: object, colour: str = GREY) -> Html:
    return div(*parts, style=f"{tint(colour)};border-left:4px solid rgb({colour});padding:7px 10px;margin:4px 0")


def title(text: str) -> Html:
    return div(text, style="font-weight:bold;font-size:14px;margin:2px 0 6px") if text else Html()


def folded(summary: object, *parts: object) -> Html:
    return tag("details", tag("summary", summary, style="cursor:pointer"), *parts)


def lines(text: str, style: str = "") -> Html:
    return div(text, style=f"white-space:pre-wrap;{style}".rstrip(";"))


def frame(*parts: object, marker: str = "") -> Html:
    # The ignore classes keep MathJax from reading "$1 or $2" as a formula.
    style = "font-family:sans-serif;font-size:13px;line-height:1.4;word-wrap:break-word;text-align:left;width:100%"
    return div(*parts, style=style, class_=f"lessonlib tex2jax_ignore mathjax_ignore {marker}".strip())


def _breaking(value: object) -> str:
    """Only a cell with a very long word may break inside words, so that narrow columns stay whole."""
    long = not isinstance(value, Html) and any(len(word) > 32 for word in str(value).split())
    return ";word-break:break-word" if long else ";word-break:normal"


def grid(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    cell = "text-align:left;vertical-align:top;padding:4px 10px 4px 6px;white-space:pre-wrap;max-width:none"
    line = f"border-bottom:1px solid rgba({GREY},.35);background-color:transparent"

    def row(name: str, values: Sequence[object]) -> Html:
        return tag("tr", *(tag(name, value, style=cell + _breaking(value)) for value in values), style=line)

    style = "border-collapse:collapse;table-layout:auto;margin:0 0 4px;font-size:13px;color:inherit"
    return div(
        tag("table", row("th", header), *(row("td", values) for values in rows), style=style), style="overflow-x:auto"
    )


def text_grid(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    table = [[" ".join(str(value).split()) for value in row] for row in (header, *rows)]
    widths = [min(48, max(map(len, column))) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(value.ljust(width) for value, width in zip(row, widths, strict=True)).rstrip() for row in table
    )
