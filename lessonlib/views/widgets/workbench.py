"""The workbench: edit one description, and measure it."""

import json
from contextlib import suppress
from typing import Any

from lessonlib.files import write_atomically
from lessonlib.i18n import _
from lessonlib.locations import home, is_copy
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.skills.catalog import Catalog
from lessonlib.skills.request_lists import read_requests
from lessonlib.views.display import button, controls, panel, present, update_twin
from lessonlib.views.parts import View, aside, callout, hint, stack, title
from lessonlib.views.reports.scorecards import Scorecard, score_descriptions

DRAFTS = ".workbench.json"  # in a working copy, so that a draft outlasts the kernel
_unsaved: Json = {}  # elsewhere


def _drafts() -> Json:
    """What was last typed on each workbench, by the skill's name and its own description."""
    with suppress(OSError, ValueError):
        return as_dict(json.loads((home() / DRAFTS).read_bytes()))
    return _unsaved


def _keep_draft(key: str, description: str) -> None:
    if is_copy(home()):
        write_atomically(home() / DRAFTS, [json.dumps(_drafts() | {key: description})])
    else:
        _unsaved[key] = description


def workbench(skills: Catalog, name: str, requests: Any, client: Any = None) -> None:
    """Edit one skill's description, and see hits, misses and false alarms change. The skill's file stays as it is."""
    original = skills.only(name).skills[name].description
    key = f"{name}: {original}"
    labelled = read_requests(requests, skills.skills)
    heading = title(_("The description of {name}").format(name=name))
    cards: dict[str, Scorecard] = {}

    def score(description: str) -> Scorecard:
        if description not in cards or cards[description].untried:
            cards[description] = score_descriptions(skills.edit(name, description=description), labelled, client)
        return cards[description]

    def twin(description: str) -> View:
        result = cards[description].as_view() if description in cards else aside(_("Not measured."))
        return stack(heading, callout(description), hint(_("Editing needs a kernel: run this cell.")), result)

    def widget() -> Any:
        import ipywidgets

        def draw() -> View:
            if editor.value in cards:
                return cards[editor.value].as_view()
            return callout(_("This text is not measured yet. Press Measure."), "amber")

        def edited(_change: object = None) -> None:
            _keep_draft(key, editor.value)
            result.redraw()
            update_twin(box, *twin(editor.value))

        def measure() -> None:  # on a click, and not on each key: with a live client every request costs money
            result.value = panel(lambda: score(editor.value).as_view()).value
            update_twin(box, *twin(editor.value))

        def ask(is_asking: bool) -> None:
            """The first button keeps its place, so a double click on Start over loses nothing."""
            again.description = _("Keep my text") if is_asking else _("Start over")
            discard.layout.display = None if is_asking else "none"

        def start_over() -> None:
            editor.value = original
            ask(False)
            measure()

        again = button(_("Start over"), lambda: ask(editor.value != original and discard.layout.display == "none"))
        discard = button(_("Discard my text"), start_over, "danger")
        ask(False)
        editor = ipywidgets.Textarea(start, rows=3, layout={"width": "98%"}, tooltip=_("Description"))
        result = panel(draw)
        editor.observe(edited, "value")
        buttons = ipywidgets.HBox([button(_("Measure"), measure, "primary"), again, discard])
        box = controls(panel(lambda: heading), editor, buttons, result)
        return box

    start = str(_drafts().get(key, original))
    score(start)
    present(*twin(start), widget)
