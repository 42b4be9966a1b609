"""Cache diagnostics: what changed since an earlier request that also asked for them."""

from collections.abc import Iterator
from typing import NamedTuple

from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.json_values import Json

MOST_REQUESTS = 500  # that are remembered
SETTING_REASONS = {"model": "model_changed"} | dict.fromkeys(("tool_choice", "thinking", "effort"), "unavailable")


class _Part(NamedTuple):
    """One thing that the cache compares."""

    value: object
    reason: str  # the API's name for a miss here
    tokens_before: int


class Diagnostics:
    def __init__(self) -> None:
        self._answered: dict[str, list[_Part]] = {}  # by the id of the reply, the latest last

    def compare(self, prompt: Prompt, previous_id: str | None, message_id: str) -> Json | None:
        """The `diagnostics` of the reply to this request."""
        new = list(_parts(prompt))
        reason = _miss_reason(self._answered.get(previous_id), new) if previous_id else None
        self._answered.pop(message_id, None)
        self._answered[message_id] = new
        if len(self._answered) > MOST_REQUESTS:
            del self._answered[next(iter(self._answered))]
        return {"cache_miss_reason": reason} if reason else None


def _parts(prompt: Prompt) -> Iterator[_Part]:
    """Each section's settings, its blocks, and its end, which has no value."""
    tokens = 0
    for section, settings in prompt.settings.items():
        reason = f"{section}_changed"
        for name, value in settings.items():
            yield _Part(value, SETTING_REASONS.get(name, reason), tokens)
        for block, size in zip(prompt.blocks, prompt.sizes, strict=True):
            if block.section == section and not prompt.passes_over(block):
                yield _Part(block.key, reason, tokens)
                tokens = size
        yield _Part(None, reason, tokens)


def _miss_reason(old: list[_Part] | None, new: list[_Part]) -> Json | None:
    if not old:
        return {"type": "previous_message_not_found"}
    for before, now in zip(old[:-1], new[:-1], strict=False):  # messages that go on, or stop short, are no change
        if before.value != now.value:
            missed = {"cache_missed_input_tokens": old[-1].tokens_before - before.tokens_before}
            return {"type": before.reason} | ({} if before.reason == "unavailable" else missed)
    return None
