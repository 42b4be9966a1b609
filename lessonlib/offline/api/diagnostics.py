"""Cache diagnostics: what changed since an earlier request that also asked for them."""

from lessonlib.messages.blocks import SECTIONS, request_blocks
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.json_values import Json

MOST_REQUESTS = 500  # that are remembered


class _Outline:
    """What the cache compares in a request, without its text."""

    def __init__(self, body: Json) -> None:
        prompt = Prompt(body, request_blocks(body))
        self.settings = prompt.settings
        self.keys: dict[str, list[str]] = {section: [] for section in SECTIONS}
        self.sizes = [0]  # the tokens before each of those blocks, and after the last
        for block, size in zip(prompt.blocks, prompt.sizes, strict=True):
            if not prompt.passes_over(block):
                self.keys[block.section].append(block.key)
                self.sizes.append(size)


class Diagnostics:
    def __init__(self) -> None:
        self._answered: dict[str, _Outline] = {}  # by the id of the reply, the latest last

    def compare(self, body: Json, message_id: str) -> Json | None:
        """The `diagnostics` of the reply to this request."""
        previous_id, new = body["diagnostics"].get("previous_message_id"), _Outline(body)
        reason = _miss_reason(self._answered.get(previous_id), new) if previous_id else None
        self._answered.pop(message_id, None)
        self._answered[message_id] = new
        if len(self._answered) > MOST_REQUESTS:
            del self._answered[next(iter(self._answered))]
        return {"cache_miss_reason": reason} if reason else None


def _miss_reason(old: _Outline | None, new: _Outline) -> Json | None:
    """The first section that differs. Messages that only go on, or stop short, are no change."""
    if not old:
        return {"type": "previous_message_not_found"}
    start = 0
    for section in SECTIONS:
        before, now = old.keys[section], new.keys[section]
        shared = min(len(before), len(now))
        same = next((n for n in range(shared) if before[n] != now[n]), shared)
        changed = {name for name, value in old.settings[section].items() if value != new.settings[section][name]}
        if section == "messages" and changed - {"images"}:
            return {"type": "unavailable"}
        if changed or same < shared or (section != "messages" and before != now):
            missed = old.sizes[-1] - old.sizes[start if changed else start + same]
            what = "model" if "model" in changed else section
            return {"type": f"{what}_changed", "cache_missed_input_tokens": missed}
        start += len(before)
    return None
