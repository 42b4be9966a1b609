"""Put a view on screen. One that has a widget is shown twice: the twin survives saving, exporting and nbval."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from lessonlib.terminal import say
from lessonlib.views.markup import asset, encodable, macros
from lessonlib.views.parts import View, callout

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def cell_number() -> int | None:
    """Of the cell that is running. None outside a notebook."""
    return _shell().execution_count if hasattr(_shell(), "kernel") else None


def _bundle(html: Markup, text: str, is_twin: bool) -> dict[str, str]:
    if is_twin:
        html += Markup(f"<style>{asset('twin.css')}</style>")
    framed = macros("parts").frame(html, "lessonlib-twin" if is_twin else "")
    return {"text/html": encodable(str(framed)), "text/plain": encodable(text)}


def present(html: Markup, text: str, widget: Callable[[], Any] | None = None, **metadata: Any) -> None:
    if not hasattr(_shell(), "kernel"):
        say(text)
        return
    from IPython.display import display

    display_id = None
    if widget and _shell().kernel:
        live = widget()
        view = {"version_major": 2, "version_minor": 0, "model_id": live.model_id}
        display({WIDGET_TYPE: view}, raw=True)  # with no other form, so that nbval has nothing to compare
        display_id = live.model_id
    display(_bundle(html, text, bool(widget)), raw=True, metadata=metadata, display_id=display_id)


def update_twin(widget: Any, html: Markup, text: str) -> None:
    """Make the twin show what its widget shows now, since the twin is what gets saved."""
    if getattr(_shell(), "kernel", None):
        from IPython.display import update_display

        update_display(_bundle(html, text, True), raw=True, display_id=widget.model_id)


def controls(*children: Any) -> Any:
    import ipywidgets

    return ipywidgets.VBox(children).add_class("lessonlib-live").add_class("lessonlib-controls")


def panel(draw: Callable[[], View], *watched: Any) -> Any:
    """An HTML widget that is drawn now, and again whenever one of the watched controls changes."""
    import ipywidgets

    def redraw(_change: object = None) -> None:
        try:
            content = draw()
        except Exception as error:  # an error in a widget's callback would otherwise go unseen
            content = callout(f"{type(error).__name__}: {error}", "red")
        html.value = encodable(str(macros("parts").frame(content)))

    html = ipywidgets.HTML()
    html.redraw = redraw
    for control in watched:
        control.observe(redraw, "value")
    redraw()
    return html


def button(label: str, action: Callable[[], object], style: str = "") -> Any:
    import ipywidgets

    layout = {"width": "auto", "min_width": "84px", "flex": "none"}
    widget = ipywidgets.Button(description=label, button_style=style, layout=layout)
    widget.on_click(lambda _button: action())
    return widget


def picker(label: str, options: Sequence[Any], start: Any) -> Any:
    """A slider for numbers, and a drop-down list for anything else. The view says which choice it shows."""
    import ipywidgets

    settings = {"value": start, "description": label, "style": {"description_width": "initial"}}
    if all(isinstance(option, int | float) for option in options):
        layout = {"width": "480px", "max_width": "98%"}
        return ipywidgets.SelectionSlider(options=options, readout=False, layout=layout, **settings)
    named = [(str(option), option) for option in options]
    return ipywidgets.Dropdown(options=named, layout={"width": "max-content", "max_width": "98%"}, **settings)
