"""The prompt cache, and the clock that only moves when a lesson moves it."""

from collections.abc import Callable

from lessonlib.messages.blocks import REPLY_OPENING, Block
from lessonlib.messages.cache_entries import Entries
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.json_values import Json

MOST_ENTRIES = 100_000  # about 20 MB


class Clock:
    def __init__(self) -> None:
        self._seconds = 0.0

    def __call__(self) -> float:
        return self._seconds

    def advance(self, *, seconds: float = 0, minutes: float = 0, hours: float = 0) -> None:
        if (passed := seconds + 60 * minutes + 3600 * hours) < 0:
            raise ValueError("The clock only runs forwards. For a fresh cache, call connect() again.")
        self._seconds += passed


class Cache:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._entries = clock, Entries()

    def serve(self, body: Json, blocks: list[Block]) -> Json:
        """Read and write as this request would, and return its input usage."""
        now, prompt = self._clock(), Prompt(body, blocks)
        sizes, marks, hit = prompt.sizes, prompt.marks, self._entries.longest_hit(prompt, now)
        self._entries.use(prompt, now, hit, marks)
        while len(self._entries) > MOST_ENTRIES:
            del self._entries[next(iter(self._entries))]
        read = 0 if hit is None else sizes[hit]
        up_to_hour = max([read, *(sizes[n] for n, ttl in marks.items() if ttl == "1h")])
        up_to_last = max([read, *(sizes[n] for n in marks)])
        return {
            "input_tokens": (sizes[-1] if sizes else 0) + REPLY_OPENING - up_to_last,
            "cache_creation_input_tokens": up_to_last - read,
            "cache_read_input_tokens": read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": up_to_last - up_to_hour,
                "ephemeral_1h_input_tokens": up_to_hour - read,
            },
        }
