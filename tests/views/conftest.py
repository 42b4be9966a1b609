import pytest

from lessonlib.views import show
from lessonlib.views.reports import charts, diff, strip, where
from lessonlib.views.stepper import notebook as stepper
from lessonlib.views.widgets import live_form, prediction, workbench


@pytest.fixture
def shown(monkeypatch):
    """What each view presents: its static HTML, its text, and the parts of its live widget."""
    views = []

    def present(html, text, widget=None):
        live = widget and widget()
        views.append((html, text, getattr(live, "children", [live] if live else [])))

    for module in (live_form, charts, diff, prediction, show, stepper, strip, where, workbench):
        monkeypatch.setattr(module, "present", present)
    return views
