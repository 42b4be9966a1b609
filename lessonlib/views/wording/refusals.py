"""In words: why the API refused a request."""

from contextlib import suppress
from typing import Any

from lessonlib.analysis.refusals import refusal_of
from lessonlib.i18n import _
from lessonlib.offline.api.validation import parse, refusal_behind
from lessonlib.offline.refusal import Refusal
from lessonlib.trace.events import Exchange


def explain_refusal(exchange: Exchange) -> str:
    """Empty where the request does not show why it was refused."""
    refusal = refusal_of(exchange)
    return _(refusal.explanation) if refusal else ""


def explain_api_error(error: Any) -> str:
    """The same, for an APIStatusError of the SDK's."""
    body = None
    with suppress(Refusal):
        body = parse(error.request.content)
    refusal = refusal_behind(error.api_message or "", body)
    return _(refusal.explanation) if refusal else ""
