"""A multiple-choice question, asked before a run, with a reason for each choice."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from lessonlib.views import markup as m
from lessonlib.views.display import button, panel, present


def predict(question: str, choices: Mapping[str, str], answer: str) -> None:
    """Ask a question. `choices` maps each choice to the reason it is right or wrong, and `answer` is the right one."""
    if not isinstance(choices, Mapping) or answer not in choices:
        raise ValueError(f"choices must map each choice to its reason, and one of them must be the answer, {answer!r}.")
    heading = m.callout(m.div("Predict", style=m.DIM), m.div(question, style="font-size:15px"), colour=m.BLUE)

    def verdict(choice: str) -> m.Html:
        right = choice == answer
        return m.callout(
            m.tag("b", "✓ Yes. " if right else "✗ Not this one. "), choices[choice], colour=m.GREEN if right else m.RED
        )

    def widgets() -> list[Any]:
        import ipywidgets

        picked: list[str] = []
        rows: list[tuple[Any, Any]] = []

        def pick(choice: str) -> None:
            picked[:] = [choice]
            for _, reason in rows:
                reason.redraw()

        def draw(choice: str) -> m.Html:
            return m.join(m.div(choice, style="padding:7px 6px"), verdict(choice) if choice in picked else "")

        for letter, choice in enumerate(choices, ord("A")):
            rows.append((button(chr(letter), partial(pick, choice)), panel(partial(draw, choice))))
            rows[-1][0].layout.min_width, rows[-1][0].tooltip = "40px", choice
        return [panel(lambda: heading), *(ipywidgets.HBox(row) for row in rows)]

    folds = (m.div(m.folded(choice, verdict(choice)), style="margin:4px 10px") for choice in choices)
    present(m.join(heading, *folds), "\n".join([question, *(f"- {choice}" for choice in choices)]), widgets)
