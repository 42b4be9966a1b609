"""One step as plain HTML, for where no script runs. Where one does, the viewer takes its place."""

from markupsafe import Markup

from lessonlib.views.markup import macros
from lessonlib.views.stepper.pictures import Pane, picture_of
from lessonlib.views.stepper.trace_cards import TraceCards, cards_up_to
from lessonlib.views.wording import narration

MAX_LISTED_STEPS = 60
MAX_FOLDED = 500  # characters of each text
RECENT = 3  # messages that take more than a line, so that what is new stays on the screen


def still_picture(cards: TraceCards, index: int, scripts: Markup) -> Markup:
    def draw(pane: Pane) -> dict[str, object]:
        sent = cards_up_to(pane.node).values()
        ids, marks = [*sent, *pane.stored], dict(pane.marks)

        def card(at: int) -> Markup:
            is_old = pane.section == "messages" and at < len(ids) - RECENT and not marks.get(at)
            is_brief = is_old or pane.section == "tools"
            return cards.all[ids[at]].html(marks.get(at, ""), at >= len(sent), is_brief, MAX_FOLDED)

        return {
            "sent": [card(at) for at in range(*pane.shown)],
            "later": len(sent) - pane.shown[1],
            "stored": [card(at) for at in range(len(sent), len(ids))],
            "dropped": [cards.all[id].html("dropped", is_brief=True, most_folded=MAX_FOLDED) for id in pane.dropped],
        }

    story = [narration.sentence(step) for step in cards.steps[:MAX_LISTED_STEPS]]
    return macros("stepper").still(picture_of(cards, index), draw, story, scripts)
