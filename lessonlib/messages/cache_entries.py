"""The prompt cache's entries. The offline API serves from them, and a trace is replayed on them to explain a miss."""

from dataclasses import dataclass

from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.models import LIFETIME


@dataclass(eq=False)
class Entry:
    lifetime: str
    last_use: float

    def is_alive(self, now: float) -> bool:
        return now - self.last_use < LIFETIME[self.lifetime]


class Entries(dict[int, Entry]):
    """By the key of their prefix, the latest marked last. Those that have expired stay, since they explain a miss."""

    def longest_hit(self, prompt: Prompt, now: float) -> int | None:
        """The last block of the longest living entry that one of the prompt's breakpoints can find."""
        searched = sorted({n for mark in prompt.marks for n in prompt.searched_from(mark)}, reverse=True)
        return next((n for n in searched if prompt.keys[n] in self and self[prompt.keys[n]].is_alive(now)), None)

    def use(self, prompt: Prompt, now: float, hit: int | None, marks: dict[int, str]) -> None:
        """Renew the entry that was read, and write one at each mark. A living entry keeps its own lifetime."""
        if hit is not None:
            self[prompt.keys[hit]].last_use = now
        for end, lifetime in marks.items():
            old = self.pop(prompt.keys[end], None)
            self[prompt.keys[end]] = Entry(old.lifetime if old and old.is_alive(now) else lifetime, now)
