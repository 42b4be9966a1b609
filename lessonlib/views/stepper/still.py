"""One step as plain HTML, for where no script runs. Where one does, the viewer takes its place."""

from markupsafe import Markup

from lessonlib.views.cards import Look
from lessonlib.views.markup import macros
from lessonlib.views.stepper.deck import Deck, cards_up_to
from lessonlib.views.stepper.pictures import Pane, picture_of
from lessonlib.views.wording import narration

MAX_LISTED_STEPS = 60
MAX_FOLDED = 500  # characters of each text
RECENT = 3  # messages that take more than a line


def still_picture(deck: Deck, index: int, scripts: Markup) -> Markup:
    def draw(pane: Pane) -> dict[str, object]:
        sent = [] if pane.node is None else [id for _block, id in cards_up_to(deck.nodes[pane.node])]
        ids, marks = [*sent, *pane.stored], dict(pane.marks)

        def card(at: int) -> Markup:
            is_brief = pane.section == "messages" and at < len(ids) - RECENT and not marks.get(at)
            return deck.cards[ids[at]].html(Look(marks.get(at, ""), at >= len(sent), is_brief), MAX_FOLDED)

        return {
            "sent": [card(at) for at in range(*pane.shown)],
            "later": len(sent) - pane.shown[1],
            "stored": [card(at) for at in range(len(sent), len(ids))],
            "dropped": [deck.cards[id].html(Look("dropped", brief=True), MAX_FOLDED) for id in pane.dropped],
        }

    story = [narration.sentence(step) for step in deck.steps[:MAX_LISTED_STEPS]]
    return macros("stepper").still(picture_of(deck, deck.steps[index]), draw, story, scripts)
