"""The rules by which one request goes on from another. docs/captures.md gives them in the same order."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.harness_text import SUMMARY_TAG, is_summary, users_words
from lessonlib.messages.json_values import as_dict
from lessonlib.trace import claude_code
from lessonlib.trace.events import Exchange
from lessonlib.trace.request_store import Request, beginning

TELLING_LENGTH = 40  # characters; a shorter text may be the same by chance
THREAD_DEPTH = 50  # how far back a thread may branch


class Traits:
    """What the rules ask about a request. Each is worked out once, however many conversations there are."""

    def __init__(self, request: Request) -> None:
        self.request, self.tail = request, request.tails["messages"]
        self.length = self.tail.length if self.tail else 0
        self.model = request.settings.get("model")
        self.tools = tools.key if (tools := request.tails["tools"]) else ""
        self.system = [block.key for block in request.blocks("system") if not is_attribution(block)]
        self.setup = self.model, self.tools, self.system
        self.session = claude_code.session(request)
        self.previous_reply_id = as_dict(request.settings.get("thread")).get("previous_message_id")

    @cached_property
    def history(self) -> list[Block]:
        return self.request.blocks("messages")

    @cached_property
    def call_ids(self) -> set[str]:
        return {block.call_id for block in self.history if block.call_id}

    @cached_property
    def long_replies(self) -> set[str]:
        return {block.text for block in self.history if block.role == "assistant" and len(block.text) >= TELLING_LENGTH}

    @cached_property
    def opening(self) -> list[Block]:
        """What stands before the first reply, in however many messages."""
        blocks: list[Block] = []
        for link in self.request.links("messages"):
            if blocks and link.blocks and link.blocks[0].role == "assistant":
                break
            blocks += link.blocks
        return blocks

    @cached_property
    def opening_text(self) -> str:
        return _one_line(" ".join(block.text for block in self.opening))

    @cached_property
    def opens_with_a_summary(self) -> bool:
        return any(map(is_summary, self.opening))

    @cached_property
    def first_words(self) -> list[str]:
        return [words for words in map(users_words, self.opening) if words]


# A rule is given the new request, then a conversation's latest request and its exchange.
Rule = Callable[[Traits, Traits, Exchange], bool]


def names_its_reply(new: Traits, old: Traits, last: Exchange) -> bool:
    """The server holds the history, as a thread."""
    reply_ids = (exchange.response.get("id") for exchange in islice(_with_earlier(last), THREAD_DEPTH))
    return bool(new.previous_reply_id) and new.previous_reply_id in reply_ids


def names_a_missing_reply(new: Traits, old: Traits, last: Exchange) -> bool:
    return bool(new.previous_reply_id and old.request.settings.get("thread")) and "id" not in last.response


def extends_its_history(new: Traits, old: Traits, last: Exchange) -> bool:
    """Another model or other tools, with a reply that this conversation never got, make another agent."""
    start = beginning(new.tail, old.length)
    if new.previous_reply_id or new.length == old.length or not (start and old.tail and start.key == old.tail.key):
        return False
    is_same_agent = (new.model, new.tools) == (old.model, old.tools)
    return is_same_agent or not last.reply or repeats_its_reply(new, old, last)


def repeats_its_reply(new: Traits, old: Traits, last: Exchange) -> bool:
    follower = beginning(new.tail, old.length + 1)
    return bool(follower and gist(follower.blocks) == gist(last.reply))


def has_its_setup(new: Traits, old: Traits, last: Exchange) -> bool:
    return new.setup == old.setup


def tries_it_again(new: Traits, old: Traits, last: Exchange) -> bool:
    """After a refusal, a client may fall back on another model."""
    if last.status == 200 or not (new.tail and old.tail and new.tail.key == old.tail.key):
        return False
    return (new.tools, new.system) == (old.tools, old.system) and (new.model == old.model or bool(last.error))


def opens_with_its_summary(new: Traits, old: Traits, last: Exchange) -> bool:
    """A client may wrap a summary and change its line breaks."""
    reply = "".join(block.text for block in last.reply if block.kind in ("text", "compaction"))
    tagged = SUMMARY_TAG.search(reply)
    summary = _one_line(tagged[1] if tagged else reply)
    if len(summary) < TELLING_LENGTH:
        return last.conversation.role == "summariser" and new.opens_with_a_summary and summary in new.opening_text
    return (new.setup == old.setup or last.summarises) and summary in new.opening_text


def keeps_one_of_its_calls(new: Traits, old: Traits, last: Exchange) -> bool:
    calls = old.call_ids | {block.call_id for block in last.reply}
    return (new.tools == old.tools or new.system == old.system) and not calls.isdisjoint(new.call_ids)


def keeps_one_of_its_replies(new: Traits, old: Traits, last: Exchange) -> bool:
    replies = old.long_replies | {block.text for block in last.reply}
    return new.setup == old.setup and not replies.isdisjoint(new.long_replies)


def is_in_its_session(new: Traits, old: Traits, last: Exchange) -> bool:
    """In Claude Code. Older versions' subagents share the session, but each starts with a task, and has no past."""
    if not new.session or (new.session, new.system) != (old.session, old.system) or last.conversation.role != "agent":
        return False
    has_past = last.error or new.opens_with_a_summary or len(new.history) > len(new.opening)
    return bool(has_past) and not claude_code.is_subagent(new.request)


WHOLE_HISTORY: tuple[Rule, ...] = (names_its_reply, names_a_missing_reply, tries_it_again, extends_its_history)
EDITED_HISTORY: tuple[Rule, ...] = (
    opens_with_its_summary,
    keeps_one_of_its_calls,
    keeps_one_of_its_replies,
    is_in_its_session,
)


def gist(blocks: list[Block]) -> tuple[str, ...]:
    """What a client sends back of a reply, whether or not it keeps the thinking."""
    return tuple(block.call_id or block.text for block in blocks if block.kind in ("text", "tool_use"))


def _with_earlier(exchange: Exchange | None) -> Iterator[Exchange]:
    while exchange:
        yield exchange
        exchange = exchange.previous


def _one_line(text: str) -> str:
    return " ".join(text.split())
