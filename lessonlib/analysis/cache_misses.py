"""Why a request read less from the cache than it could have, judged by the entries that earlier ones left."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, NamedTuple

from lessonlib.analysis.bills import Bill, with_earlier
from lessonlib.analysis.prefix_changes import Change, changes_to, likeness
from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_entries import Entries, Entry
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.models import LIFETIME

RECENT_ENTRIES = 12  # of other conversations, that a request may be a revision of
LEAST_SHARED = 100  # tokens; with fewer in common, another conversation is no revision
RECENT_REQUESTS = 4  # that are replayed even if they only carried on a conversation whose cache was sound

Cause = Literal[
    "unmarked",
    "short",
    "first",
    "switched",  # to another model
    "changed",
    "expired",
    "lookback",
    "edited",  # by the server
    "reported",  # no change can be seen, but the API names one
    "unknown",  # the whole request is here, and it does not explain the usage
    "ignored",  # likewise, and nothing was even written
    "hidden",  # part of the request is not here
]


@dataclass(frozen=True)
class Miss:
    """Where an entry was lost, every obstacle between it and the request is listed, and `cause` is the first."""

    cause: Cause
    changes: tuple[Change, ...] = ()
    expired_after: float | None = None  # seconds since the entry's last use,
    lifetime: str = ""  # and how long it lasts
    unreached: Block | None = None  # where the entry ends, if no breakpoint can find it there
    lost_tokens: int = 0  # cached earlier, and paid for again
    kept_by_an_hour: int = 0  # tokens that it would have read besides, if every entry lasted an hour
    edit: Unseen | None = None  # what the server did,
    edited: Block | None = None  # and the first block that it did it to
    reported: str = ""  # what the API says had changed
    sender: Bill | None = field(default=None, compare=False)  # the request that left the entry

    @property
    def block(self) -> Block | None:
        """The first of the request's blocks that is at fault."""
        return self.edited or next((change.new for change in self.changes if change.new), None)


class _Loss(NamedTuple):
    miss: Miss
    intact: int  # the entry's unread tokens that the request holds unchanged
    is_related: bool  # the entry is of this conversation, or of one whose prompt this one revises


def cache_misses(bills: list[Bill]) -> dict[Bill, Miss]:
    """Why each request missed the cache, unless it read all that there was to read."""
    replay, misses = _Replay(), dict[Bill, Miss | None]()
    for bill in with_earlier(bills):
        if bill.number and not bill.exchange.has_failed and not _reads_all(bill):
            is_known = bill.exchange.is_whole and (bill.previous or bill).exchange.is_whole
            misses[bill] = replay.explain(bill) if is_known else _by_usage_alone(bill)
        replay.add(bill)
    return {bill: _with_diagnosis(miss, bill) for bill, miss in misses.items() if miss}


def _with_diagnosis(miss: Miss, bill: Bill) -> Miss:
    """The API saw the whole request, so its word on a change outweighs our silence, and the clock."""
    reason = str(as_dict(as_dict(bill.exchange.response.get("diagnostics")).get("cache_miss_reason")).get("type"))
    if miss.cause not in ("hidden", "unknown", "expired") or not reason.endswith("_changed"):
        return miss
    return Miss("reported", lost_tokens=miss.lost_tokens, reported=reason.removesuffix("_changed"), sender=miss.sender)


def _reads_all(bill: Bill) -> bool:
    continues = bill.previous and 0 < bill.previous.cached <= bill.usage.read
    return bool(continues or (bill.usage.read and not bill.usage.written))


def _carries_on(bill: Bill) -> bool:
    return bill.previous is not None and _reads_all(bill) and not bill.exchange.changes[0]


def _expiry(miss: Miss, idle: float, lifetime: str) -> Miss:
    kept = miss.lost_tokens if miss.cause == "expired" and idle < LIFETIME["1h"] and not miss.unreached else 0
    return replace(miss, expired_after=idle, lifetime=lifetime, kept_by_an_hour=kept)


def _is_fast(bill: Bill) -> bool:
    return as_dict(bill.exchange.response.get("usage")).get("speed") == "fast"


def _by_usage_alone(bill: Bill) -> Miss | None:
    """With part of a request missing, the counts still show a loss, and the model or the clock may show why."""
    exchange, before = bill.exchange, bill.previous
    if not before or not before.cached or not exchange.measured:
        return None if bill.read else Miss("hidden")
    dropped, added = exchange.changes
    if summary := next((block for block in added if block.kind == "compaction"), None):
        return Miss("edited", edit=Unseen("compacted"), edited=summary)
    if dropped:  # the history was cut, so nobody can say how much was paid for again
        return Miss("hidden")
    miss = Miss("hidden", lost_tokens=max(0, min(before.cached, bill.total) - bill.read), sender=before)
    if exchange.model != before.exchange.model:
        return replace(miss, cause="switched")
    if _is_fast(bill) != _is_fast(before):
        return replace(miss, cause="changed", changes=(Change("setting", "system", setting="speed"),))
    idle, lifetime = bill.time - before.time, "5m" if "5m" in (before.lifetimes or bill.lifetimes) else "1h"
    if before.exchange.time is None or idle < LIFETIME[lifetime]:
        return miss
    expired = _expiry(replace(miss, cause="expired"), idle, lifetime)
    # If part of the prefix went as well, such as old thinking, nobody can say how much an hour would have kept.
    went = set(bill.seen.since(before.seen)[0]).intersection(before.exchange.request.blocks())
    return replace(expired, kept_by_an_hour=0) if went or bill.total < before.cached else expired


def _with_edits(miss: Miss, bill: Bill) -> Miss:
    """Name the server's editing if that is the first obstacle, and point at blocks as they were sent."""
    sent = {block.path: block for block in bill.exchange.request.blocks()}
    changes = tuple(change._replace(new=change.new and sent[change.new.path]) for change in miss.changes)
    first, edited = next(iter(changes), None), replace(miss, cause="edited", changes=())
    first_key = first and first.old and replace(first.old, definitions=None).key
    for block, fact in bill.seen.unseen.items():
        if (fact.certain and block.key == first_key) or (not fact.certain and miss.cause == "unknown"):
            return replace(edited, edit=fact, edited=block)
    summary = next((block for block in bill.exchange.added if block.kind == "compaction"), None)
    if summary and first and first.section == "messages":  # the client itself left out what the summary replaces
        return replace(edited, edit=Unseen("compacted"), edited=summary)
    return replace(miss, changes=changes)


class _Replay:
    """The cache as the requests so far have left it. It catches up only when there is a miss to explain."""

    def __init__(self) -> None:
        self._entries = Entries()
        self._waiting: list[Bill] = []
        self._outgrown: set[Bill | None] = set()  # the next request read all of it, and only added to it
        self._origins: dict[Entry, tuple[Bill, int]] = {}  # the request that last marked it, and at which block

    def add(self, bill: Bill) -> None:
        if bill.cached and bill.exchange.is_whole:
            self._waiting.append(bill)

    def _catch_up(self) -> None:
        self._outgrown.update(each.previous for each in self._waiting if _carries_on(each))
        recent = self._waiting[-RECENT_REQUESTS:]
        for bill in self._waiting:
            if bill in recent or bill not in self._outgrown or not _carries_on(bill):
                prompt = bill.prompt()
                hit = self._entries.longest_hit(prompt, bill.time) if bill.read else None
                marks = prompt.marks or dict([*prompt.all_marks.items()][-1:])  # the usage shows it was long enough
                self._entries.use(prompt, bill.time, hit, marks)
                self._origins |= {self._entries[prompt.keys[end]]: (bill, end) for end in marks}
        self._waiting.clear()

    def _candidates(self, bill: Bill, prompt: Prompt) -> list[Entry]:
        """The longest entry that it holds unchanged, its conversation's latest, and the latest of all."""
        entries = self._entries.values()
        exact = [self._entries[key] for key in dict.fromkeys(prompt.keys) if key in self._entries]
        own = (entry for entry in reversed(entries) if self._origins[entry][0].conversation is bill.conversation)
        recent = [e for e in islice(reversed(entries), RECENT_ENTRIES) if self._origins[e][0] not in self._outgrown]
        return list(dict.fromkeys([*exact[-1:], *islice(own, 1), *recent]))

    def explain(self, bill: Bill) -> Miss | None:
        if not bill.marks:
            return Miss("unmarked")
        if not bill.usage.read + bill.usage.written:
            return Miss("short" if round(bill.marks[-1]) < bill.model.cache_minimum else "ignored")
        self._catch_up()
        prompt = bill.prompt()
        losses = [loss for entry in self._candidates(bill, prompt) if (loss := self._loss(entry, bill, prompt))]
        related = [loss for loss in losses if loss.is_related]
        if not related:  # it lost nothing, but the latest entry shows why there was nothing to read
            changes = losses[0].miss.changes if losses else ()
            return Miss("first", changes=changes) if changes or not bill.usage.read else None
        miss = _with_edits(max(related, key=lambda loss: loss.intact).miss, bill)
        # A shorter entry may be intact, and lost only to the lookback or to its lifetime.
        stranded = next((loss.miss.unreached for loss in related if loss.miss.cause == "lookback"), None)
        unreached = stranded if miss.edit else miss.unreached or stranded
        return replace(miss, unreached=unreached, kept_by_an_hour=max(loss.miss.kept_by_an_hour for loss in related))

    def _loss(self, entry: Entry, bill: Bill, prompt: Prompt) -> _Loss | None:
        (sender, old_end), read = self._origins[entry], bill.usage.read
        if bill.previous and bill.exchange.model == bill.previous.exchange.model != sender.exchange.model:
            return None  # the switch was paid for by an earlier request
        earlier = sender.prompt()
        is_counted = old_end == max(earlier.all_marks)
        size = sender.cached if is_counted else earlier.sizes[old_end]
        slack = size // 4 if bill.exchange.real and bill.exchange.measured and not is_counted else 0  # of an estimate
        if size - read <= slack:
            return None
        key, tokenizer = earlier.keys[old_end], earlier.model.tokenizer
        changes, end = ([], prompt.keys.index(key)) if key in prompt.keys else changes_to(earlier, old_end, prompt)
        is_own = sender.conversation is bill.conversation
        if changes and not is_own and sender.exchange.conversation.role != bill.exchange.conversation.role:
            return None  # a helper starts afresh on purpose, however much it has in common with its parent
        gone = sum(_tokens_gone(change, tokenizer) for change in changes)
        kept = round(size * (1 - gone / max(1, earlier.sizes[old_end])))  # what is gone is not paid for again
        is_reached = any(end in prompt.searched_from(mark) for mark in prompt.all_marks)
        obstacles: dict[Cause, object] = {
            "switched": sender.exchange.model != bill.exchange.model,
            "changed": changes,
            "expired": not entry.is_alive(bill.time),
            "lookback": not is_reached,
        }
        cause: Cause = next((name for name, applies in obstacles.items() if applies), "unknown")
        unreached = None if is_reached or not prompt.blocks else prompt.blocks[end]
        lost = max(0, min(kept, bill.usage.total) - read)
        miss = Miss(cause, tuple(changes), unreached=unreached, lost_tokens=lost, sender=sender)
        if not entry.is_alive(bill.time):
            miss = _expiry(miss, bill.time - entry.last_use, entry.lifetime)
        altered = sum(change.old.sizes[tokenizer] for change in changes if change.old) + len(changes)
        is_revision = size - read - gone >= max(LEAST_SHARED, min(gone, bill.model.cache_minimum))
        return _Loss(miss, size - read - altered, not changes or is_own or is_revision)


def _tokens_gone(change: Change, tokenizer: int) -> float:
    if not change.old or change.kind == "moved":
        return 0
    return change.old.sizes[tokenizer] * (1 - likeness(change.old, change.new) if change.new else 1)
