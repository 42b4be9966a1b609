"""Cache diagnostics: what changed since an earlier request that also asked for them."""

from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.cache_prefixes import prefix_tokens
from lessonlib.messages.json_values import Json, dump
from lessonlib.messages.prefix_changes import first_change
from lessonlib.messages.request_store import Request, Store

BATCH_BYTES = 10_000_000  # of whole requests; the batch that is filling and the one before it are remembered


class Diagnostics:
    def __init__(self) -> None:
        self._store = Store()
        self._answered: dict[str, Request] = {}  # by the id of the reply
        self._earlier: dict[str, Request] = {}
        self._size = 0

    def compare(self, body: Json, message_id: str) -> Json | None:
        """The `diagnostics` of the reply to this request."""
        previous_id = body["diagnostics"].get("previous_message_id")
        reason = self._miss_reason(previous_id, body) if previous_id else None
        if self._size > BATCH_BYTES:
            self._store, self._earlier, self._answered, self._size = Store(), self._answered, {}, 0
        self._size += len(dump(body))
        self._answered[message_id] = self._store.add(body)
        return {"cache_miss_reason": reason} if reason else None

    def _miss_reason(self, previous_id: str, body: Json) -> Json | None:
        if not (old := self._answered.get(previous_id) or self._earlier.get(previous_id)):
            return {"type": "previous_message_not_found"}
        if not (change := first_change(old.settings, old.blocks(), body, request_blocks(body))):
            return None
        if change.section == "messages" and first_change(old.settings, old.blocks(), body, old.blocks()):
            return {"type": "unavailable"}  # a setting differs, such as tool_choice
        sizes = [0, *prefix_tokens(old.settings, old.blocks())]
        missed = sizes[-1] - sizes[min(change.position, len(sizes) - 1)]
        return {"type": f"{change.section}_changed", "cache_missed_input_tokens": missed}
