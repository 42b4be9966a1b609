"""Put a view on screen twice: as a widget, and as a static twin that survives saving, exporting and nbval."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from lessonlib.views.markup import Html, callout, frame

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
# This rule lives inside the widget, so the twin is hidden exactly while the widget works.
HIDE_TWIN = (
    "<style>.jp-OutputArea:has(.lessonlib-live) .jp-OutputArea-child:has(.lessonlib-twin){display:none}"
    ".lessonlib-live .widget-html,.lessonlib-live .widget-html-content{min-width:0;width:100%;margin:0}"
    ".lessonlib-live{overflow:visible;color:var(--jp-content-font-color1)}"
    ".lessonlib-live .jupyter-button:focus-visible{outline:2px solid rgb(52,120,230);outline-offset:-2px}</style>"
)


def present(html: Html, text: str, widgets: Callable[[], list[Any]] | None = None, **metadata: Any) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    text = text.encode(errors="replace").decode()
    if not hasattr(shell, "kernel"):
        print(text)
        return
    from IPython.display import display

    if widgets:
        import ipywidgets

        box = ipywidgets.VBox([*widgets(), ipywidgets.HTML(HIDE_TWIN)]).add_class("lessonlib-live")
        view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
        display({WIDGET_TYPE: view}, raw=True)  # with no other form, so that nbval has nothing to compare
    twin = frame(html, marker="lessonlib-twin" if widgets else "")
    display({"text/html": str(twin), "text/plain": text}, raw=True, metadata=metadata)


def panel(draw: Callable[[], Html], *controls: Any) -> Any:
    """An HTML widget that is drawn now, and again whenever one of the controls changes."""
    import ipywidgets

    def redraw(_: object = None) -> None:
        try:
            html.value = frame(draw())
        except Exception as error:  # an error in a widget's callback would otherwise go unseen
            html.value = frame(callout(f"{type(error).__name__}: {error}"))

    html = ipywidgets.HTML()
    html.redraw = redraw
    for control in controls:
        control.observe(redraw, "value")
    redraw()
    return html


def button(label: str, action: Callable[[], object], style: str = "") -> Any:
    import ipywidgets

    widget = ipywidgets.Button(
        description=label, button_style=style, layout={"width": "auto", "min_width": "84px", "flex": "none"}
    )
    widget.on_click(lambda _: action())
    return widget


def picker(label: str, options: Sequence[Any], start: Any) -> Any:
    """A slider for numbers, and a drop-down list for anything else."""
    import ipywidgets

    numeric = all(isinstance(option, int | float) for option in options)
    kind = ipywidgets.SelectionSlider if numeric else ipywidgets.Dropdown
    layout = {"width": "480px" if numeric else "max-content", "max_width": "98%"}
    named = [(f"{option:,}" if numeric else str(option), option) for option in options]
    return kind(options=named, value=start, description=label, layout=layout, style={"description_width": "initial"})
