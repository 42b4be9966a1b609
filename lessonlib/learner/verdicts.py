"""How a check's verdict looks, and where a cell's outputs keep it."""

from collections.abc import Iterable
from typing import NamedTuple

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, as_dict


class Look(NamedTuple):
    symbol: str
    word: str
    colour: str


LOOKS = {
    "passed": Look("✓", N_("passed"), "green"),
    "not yet": Look("○", N_("not yet"), "grey"),
    "failed": Look("✗", N_("failed"), "red"),
}


def verdicts_in(outputs: Iterable[object]) -> list[Json]:
    """The exercise, status and message of each check that these outputs show."""
    metadata = (as_dict(as_dict(output).get("metadata")) for output in outputs)
    return [verdict for each in metadata if (verdict := as_dict(each.get("lessonlib")))]
