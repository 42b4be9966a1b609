"""A view with HTML forms, whose submissions go to Python. `play` and `approval` are both made of one."""

from collections.abc import Callable
from functools import cache
from typing import Any

from lessonlib.messages.json_values import Json
from lessonlib.views.display import present, update_twin
from lessonlib.views.markup import asset, encodable, macros
from lessonlib.views.parts import View


class LiveForm:
    """`draw` is told whether its forms will work. `act` gets a form's action, and what was typed into it."""

    def __init__(self, draw: Callable[[bool], View], act: Callable[[str, list[str]], None]) -> None:
        self._draw, self._act = draw, act
        self._version = 0  # so that a second click, meant for the last drawing, does nothing
        self._widgets: list[Any] = []

    def show(self) -> None:
        present(*self._draw(False), self._widget)

    def redraw(self) -> None:
        self._version += 1
        for widget in self._widgets:
            widget.html = self._html()

    def _html(self) -> str:
        return encodable(macros("play").live(self._version, self._draw(True)))

    def _widget(self) -> Any:
        widget = _widget_class()(html=self._html())
        widget.on_msg(self._receive)
        self._widgets.append(widget)
        return widget

    def _receive(self, widget: Any, form: Json, _buffers: object) -> None:
        try:
            if form["version"] == self._version:
                self._act(form["action"], form["typed"])
        except Exception as error:  # in a widget's callback it would go unseen
            widget.send({"problem": str(error)})
        update_twin(widget, *self._draw(False))


@cache
def _widget_class() -> Any:
    import anywidget
    import traitlets

    class Widget(anywidget.AnyWidget):
        _esm, _css = asset("live_form.js"), asset("live_form.css")
        html = traitlets.Unicode().tag(sync=True)

    return Widget
