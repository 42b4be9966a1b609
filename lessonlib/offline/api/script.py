"""Replies that were written or recorded in advance, and stand in for the model's."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json
from lessonlib.messages.replies import is_sound
from lessonlib.offline.model.respond import Reply
from lessonlib.offline.refusal import Refusal


class Script:
    def __init__(self, items: Sequence[Any]) -> None:
        if isinstance(items, str | tuple | dict):
            example = '[("read_file", {"path": "a.txt"}), "Done."]'
            raise TypeError(_("A script is a list of replies, such as {example}.").format(example=example))
        self._items = deque(items)

    def reply_to(self, body: Json) -> Reply | Json:
        if not self._items:
            raise Refusal("The scripted model has no reply left. Add one to the script, or call connect() again.")
        return scripted(self._items.popleft(), body)


def scripted(item: Any, body: Json) -> Reply | Json:
    """One item: a text, a (tool, arguments) pair, a list of those, a recorded message, or a function that gives one."""
    item = item(body) if callable(item) else item
    if isinstance(item, dict) and is_sound(item):
        return item
    parts = item if isinstance(item, list) else [item]
    calls = [part for part in parts if not isinstance(part, str)]
    if not all(isinstance(call, tuple) and [*map(type, call)] == [str, dict] for call in calls):
        raise Refusal(
            "A scripted reply is a text, a (tool name, arguments) tuple, a list of those, or a whole message, "
            f"not {item!r}."
        )
    text = " ".join(part for part in parts if isinstance(part, str))
    return Reply(text, _("Scripted: this reply was written in advance."), calls)
