"""A multiple-choice question, asked before a run, with a reason for each choice."""

import base64
import json
from collections.abc import Mapping

from lessonlib.i18n import _
from lessonlib.messages.json_values import digest
from lessonlib.views.display import present
from lessonlib.views.markup import macros

SEALED = "sealed:"


def seal(choices: Mapping[str, str], answer: str) -> str:
    """The answer and the reasons, in a form that a glance at the cell does not give away."""
    return SEALED + base64.b64encode(json.dumps([list(choices).index(answer), *choices.values()]).encode()).decode()


def predict(question: str, choices: Mapping[str, str] | list[str], answer: str) -> None:
    """Ask a question. `choices` maps each choice to the reason it is right or wrong, and `answer` is the right one."""
    if isinstance(choices, list) and str(answer).startswith(SEALED):
        right, *reasons = json.loads(base64.b64decode(answer.removeprefix(SEALED)))
        choices, answer = dict(zip(choices, reasons, strict=True)), choices[right]
    if not isinstance(choices, Mapping) or answer not in choices:
        raise ValueError(
            _("choices must map each choice to its reason, and one of them must be the answer, {answer!r}.").format(
                answer=answer
            )
        )
    html = macros("reports").prediction(question, choices, answer, digest(str(question)))
    present(html, "\n".join([question, *(f"- {choice}" for choice in choices)]))
