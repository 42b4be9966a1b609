"""Why a request read less from the cache than it could have, judged by the entries that earlier ones left."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from lessonlib.analysis.bills import Bill, bills_of
from lessonlib.analysis.chains import Marks, is_whole
from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_entries import Entries, Entry
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.models import LIFETIME
from lessonlib.messages.prefix_changes import Change, changes_to, likeness
from lessonlib.trace.events import Exchange

RECENT_ENTRIES = 12  # of other conversations, that a request may be a revision of
LEAST_SHARED = 100  # tokens; with fewer in common, another conversation is no revision
RECENT_REQUESTS = 4  # that are replayed even if they only carried on a conversation whose cache was sound

Cause = Literal[
    "unmarked",
    "short",
    "first",
    "changed",
    "expired",
    "lookback",
    "edited",  # by the server
    "unknown",  # the whole request is here, and it does not explain the usage
    "ignored",  # likewise, and nothing was even written
    "hidden",  # part of the request is not here
]


@dataclass(frozen=True)
class Miss:
    """Where an entry was lost, every obstacle between it and the request is listed, and `cause` is the first."""

    cause: Cause
    size: int = 0  # tokens of a prefix that is too short,
    minimum: int = 0  # and the model's minimum
    changes: tuple[Change, ...] = ()
    expired_after: float | None = None  # seconds since the entry's last use,
    lifetime: str = ""  # and how long it lasts
    unreached: Block | None = None  # where the entry ends, if no breakpoint can find it there
    lost_tokens: int = 0  # cached earlier, and paid for again
    lost_dollars: float = 0.0  # over what reading them costs
    dropped_tokens: int = 0  # by which the changes made the history shorter
    edit: Unseen | None = None  # what the server did,
    edited: Block | None = None  # and the first block that it did it to
    sender: Exchange | None = field(default=None, compare=False)  # the request that left the entry

    @property
    def block(self) -> Block | None:
        """The first of the request's blocks that is at fault."""
        return self.edited or next((change.new for change in self.changes if change.new), None)


def cache_misses(exchanges: list[Exchange], bills: list[Bill] | None = None) -> list[Miss | None]:
    """Why each request missed the cache, or None where it read all that there was to read."""
    replay, misses = _Replay(), []
    for exchange, bill in zip(exchanges, bills or bills_of(exchanges), strict=True):
        replay.recall_before(exchange)
        miss = None if exchange.has_failed or _reads_all(exchange) else replay.explain(exchange)
        misses.append(miss and replace(miss, lost_dollars=bill.reading(miss.lost_tokens).dollars()))
        replay.add(exchange)
    return misses


def _prompt(exchange: Exchange) -> Prompt:
    return Prompt(exchange.request.settings, exchange.request.blocks(), exchange.response)


def _by_usage_alone(exchange: Exchange) -> Miss | None:
    """With part of a request missing, the counts still show a loss, and the clock can show an expiry."""
    usage, before = exchange.usage, exchange.previous
    cached = before.usage.read + before.usage.written if before else 0
    if not before or cached <= usage.read or not exchange.measured:
        return None if usage.read else Miss("hidden")
    dropped, added = exchange.changes
    if summary := next((block for block in added if block.kind == "compaction"), None):
        return Miss("edited", edit=Unseen("compacted"), edited=summary)
    if dropped or usage.total < cached:  # the history was cut, so nobody can say how much was paid for again
        return Miss("hidden")
    miss, lifetime = Miss("hidden", lost_tokens=cached - usage.read, sender=before), _longest_lifetime(before)
    if exchange.time is not None and before.time is not None and exchange.time - before.time >= LIFETIME[lifetime]:
        return replace(miss, cause="expired", expired_after=exchange.time - before.time, lifetime=lifetime)
    return miss


def _longest_lifetime(exchange: Exchange) -> str:
    """An hour, unless the usage says that its write was for five minutes."""
    written = as_dict(as_dict(exchange.response.get("usage")).get("cache_creation"))
    return "5m" if written.get("ephemeral_5m_input_tokens") else "1h"


def _with_edits(miss: Miss, exchange: Exchange, prompt: Prompt) -> Miss:
    """Name the server's editing if that is the first obstacle, and point at blocks as they were sent."""
    sent = {block.path: block for block in exchange.request.blocks()}
    changes = tuple(replace(change, new=change.new and sent[change.new.path]) for change in miss.changes)
    miss = replace(miss, changes=changes)
    first = changes[0] if changes else None
    if first and first.by_server and first.old:
        block = sent.get(first.old.path, first.old)
        return replace(miss, cause="edited", changes=(), edit=Unseen(first.by_server), edited=block)
    for block, fact in prompt.sight.unseen.items():
        if miss.cause == "unknown" and not fact.certain:
            return replace(miss, cause="edited", changes=(), edit=fact, edited=block)
    summary = next((block for block in exchange.added if block.kind == "compaction"), None)
    if summary and first and first.section == "messages":  # the client itself left out what the summary replaces
        return replace(miss, cause="edited", changes=(), edit=Unseen("compacted"), edited=summary)
    return miss


def _reads_all(exchange: Exchange) -> bool:
    usage, before = exchange.usage, exchange.previous
    continues = before and 0 < before.usage.read + before.usage.written <= usage.read
    return bool(continues or (usage.read and not usage.written))


def _carries_on(exchange: Exchange) -> bool:
    return exchange.previous is not None and _reads_all(exchange) and not exchange.changes[0]


class _Replay:
    """The cache as the requests so far have left it. It catches up only when there is a miss to explain."""

    def __init__(self) -> None:
        self._entries, self._marks = Entries(), Marks()
        self._seen: set[Exchange] = set()
        self._waiting: list[Exchange] = []
        self._outgrown: set[Exchange | None] = set()  # the next request read all of it, and only added to it
        self._origins: dict[Entry, tuple[Exchange, int]] = {}  # the request that last marked it, and at which block

    def recall_before(self, exchange: Exchange) -> None:
        """A trace can begin in the middle of a conversation, whose earlier requests left entries too."""
        earlier, before = [], exchange.previous
        while before and before not in self._seen:
            earlier.append(before)
            before = before.previous
        for each in reversed(earlier):
            self.add(each)

    def add(self, exchange: Exchange) -> None:
        self._seen.add(exchange)
        usage = exchange.usage
        if is_whole(exchange) and not exchange.has_failed and (usage.read or usage.written or not exchange.measured):
            self._waiting.append(exchange)

    def _catch_up(self) -> None:
        self._outgrown.update(each.previous for each in self._waiting if _carries_on(each))
        for later, exchange in zip(reversed(range(len(self._waiting))), self._waiting, strict=True):
            if later >= RECENT_REQUESTS and exchange in self._outgrown and _carries_on(exchange):
                continue
            prompt, now = _prompt(exchange), exchange.time or 0
            hit = self._entries.longest_hit(prompt, now) if exchange.usage.read or not exchange.measured else None
            marks = prompt.marks
            if exchange.measured and not marks:  # the usage shows that the last mark was long enough after all
                marks = dict([*prompt.all_marks.items()][-1:])
            self._entries.use(prompt, now, hit, marks)
            self._origins |= {self._entries[prompt.keys[end]]: (exchange, end) for end in marks}
        self._waiting.clear()

    def explain(self, exchange: Exchange) -> Miss | None:
        if not is_whole(exchange) or not is_whole(exchange.previous or exchange):
            return _by_usage_alone(exchange)
        if not self._marks.finds_in(exchange):
            return Miss("unmarked")
        prompt, usage = _prompt(exchange), exchange.usage
        if not prompt.all_marks:
            return Miss("unmarked")
        if not prompt.marks and not usage.read + usage.written:
            return Miss("short", prompt.sizes[max(prompt.all_marks)], prompt.model.cache_minimum)
        if exchange.measured and not usage.read + usage.written:
            return Miss("ignored")
        self._catch_up()
        hit = self._entries.longest_hit(prompt, exchange.time or 0)
        read = usage.read if exchange.measured or hit is None else prompt.sizes[hit]
        exact = [self._entries[key] for key in dict.fromkeys(prompt.keys) if key in self._entries]
        own = (entry for entry in reversed(self._entries.values()) if self._is_own(entry, exchange))
        recent = islice(reversed(self._entries.values()), RECENT_ENTRIES)
        latest = [entry for entry in recent if self._origins[entry][0] not in self._outgrown]
        candidates = [*exact[-1:], *islice(own, 1), *latest]
        losses = [loss for entry in dict.fromkeys(candidates) if (loss := self._loss(entry, exchange, prompt, read))]
        if not losses:
            return None if read else Miss("first")
        miss = _with_edits(max(losses, key=lambda loss: loss[0])[1], exchange, prompt)
        # A shorter entry may be intact, and lost only to the lookback.
        stranded = next((other.unreached for _, other in losses if other.cause == "lookback"), None)
        return replace(miss, unreached=stranded if miss.edit else miss.unreached or stranded)

    def _is_own(self, entry: Entry, exchange: Exchange) -> bool:
        """A summariser shares its parent's history."""
        lanes = (self._origins[entry][0].lane, exchange.lane)
        return len({lane.parent if lane.role == "summariser" else lane for lane in lanes}) == 1

    def _loss(self, entry: Entry, exchange: Exchange, prompt: Prompt, read: int) -> tuple[float, Miss] | None:
        """The miss of one entry, and how close it came: by its unread tokens that the request holds unchanged."""
        (sender, old_end), now = self._origins[entry], exchange.time or 0
        earlier = _prompt(sender)
        is_counted = sender.measured and old_end == max(earlier.all_marks)
        size = sender.usage.read + sender.usage.written if is_counted else earlier.sizes[old_end]
        is_rough = exchange.real and exchange.measured and not is_counted  # an estimate against a count
        slack = size // 4 if is_rough else 0
        if size - read <= slack:
            return None
        key = earlier.keys[old_end]
        changes, end = ([], prompt.keys.index(key)) if key in prompt.keys else changes_to(earlier, old_end, prompt)
        gone = sum(_tokens_gone(change, earlier.model.tokenizer) for change in changes)
        # A helper starts afresh on purpose, however much it has in common with its parent.
        is_revision = sender.lane.role == exchange.lane.role and size - read - gone >= max(LEAST_SHARED, gone)
        if changes and not self._is_own(entry, exchange) and not is_revision:
            return None
        is_reached = any(end in prompt.searched_from(mark) for mark in prompt.all_marks)
        cause: Cause = "unknown" if is_reached else "lookback"
        if changes or not entry.is_alive(now):
            cause = "changed" if changes else "expired"
        kept = round(size * (1 - gone / earlier.sizes[old_end]))  # what is gone is not paid for again
        lost = max(0, min(kept, exchange.usage.total) - read)
        altered = sum(change.old.sizes[earlier.model.tokenizer] for change in changes if change.old)
        return size - read - altered - len(changes), Miss(
            cause,
            changes=tuple(changes),
            expired_after=None if entry.is_alive(now) else now - entry.last_use,
            lifetime=entry.lifetime,
            unreached=None if is_reached or not prompt.blocks else prompt.blocks[end],
            lost_tokens=lost,
            dropped_tokens=_tokens_dropped(changes, earlier.model.tokenizer),
            sender=sender,
        )


def _tokens_dropped(changes: list[Change], tokenizer: int) -> int:
    in_history = [change for change in changes if change.section == "messages"]
    old = sum(change.old.sizes[tokenizer] for change in in_history if change.old)
    new = sum(change.new.sizes[tokenizer] for change in in_history if change.new)
    return max(0, old - new)


def _tokens_gone(change: Change, tokenizer: int) -> float:
    if not change.old or change.kind == "moved":
        return 0
    return change.old.sizes[tokenizer] * (1 - likeness(change.old, change.new) if change.new else 1)
