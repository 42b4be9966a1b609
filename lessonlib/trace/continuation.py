"""The rules by which a new request goes on from an old one. docs/captures.md gives them in the same order."""

from functools import cached_property

from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.harness_text import SUMMARY_TAG, is_summary, users_words
from lessonlib.messages.json_values import as_dict
from lessonlib.trace import claude_code
from lessonlib.trace.events import Exchange
from lessonlib.trace.request_store import beginning, shared_length

TELLING_LENGTH = 40  # characters; a shorter text may be the same by chance


class Traits:
    """What the rules ask about a request. Each is worked out once, however many conversations there are."""

    def __init__(self, exchange: Exchange) -> None:
        request = exchange.request
        self.exchange, self.tail = exchange, request.tails["messages"]
        self.length = self.tail.length if self.tail else 0
        self.key = self.tail.key if self.tail else ""
        self.model = request.settings.get("model")
        self.tools = tools.key if (tools := request.tails["tools"]) else ""
        self.system = [block.key for block in request.blocks("system") if not is_attribution(block)]
        self.setup = self.model, self.tools, self.system
        self.session = claude_code.session(request)
        self.thread = as_dict(request.settings.get("thread"))

    @cached_property
    def history(self) -> list[Block]:
        return self.exchange.request.blocks("messages")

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
        for link in self.exchange.request.links("messages"):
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


def continued(new: Traits, candidates: list[Traits]) -> Traits | None:
    """The request that it goes on from, by the first rule that any candidate passes."""

    def likeness(old: Traits) -> tuple[int, bool, bool]:
        shared_messages, has_same_setup = shared_length(new.tail, old.tail), new.setup == old.setup
        return shared_messages, _repeats_its_reply(new, old), has_same_setup

    for rule in RULES:
        if passed := [old for old in candidates if rule(new, old)]:
            return max(passed, key=likeness)
    return None


def names_its_reply(new: Traits, old: Traits) -> bool:
    """The server holds the history, as a thread. A second attempt names the same reply as the first did."""
    if not (named := new.thread.get("previous_message_id")):
        return False
    return named in (old.exchange.response.get("id"), old.thread.get("previous_message_id"))


def names_a_missing_reply(new: Traits, old: Traits) -> bool:
    return new.exchange.continues_thread and bool(old.thread) and "id" not in old.exchange.response


def tries_it_again(new: Traits, old: Traits) -> bool:
    """After a refusal, a client may fall back on another model."""
    if old.exchange.status == 200 or (new.key, new.tools, new.system) != (old.key, old.tools, old.system):
        return False
    return new.model == old.model or bool(old.exchange.error)


def extends_its_history(new: Traits, old: Traits) -> bool:
    """Another model or other tools, with a reply that this conversation never got, make another agent."""
    start = beginning(new.tail, old.length)
    if new.exchange.continues_thread or new.length == old.length or not start or start.key != old.key:
        return False
    is_same_agent = (new.model, new.tools) == (old.model, old.tools)
    return is_same_agent or not old.exchange.reply or _repeats_its_reply(new, old)


def opens_with_its_summary(new: Traits, old: Traits) -> bool:
    """A client may wrap a summary and change its line breaks."""
    reply = "".join(block.text for block in old.exchange.reply if block.kind in ("text", "compaction"))
    tagged = SUMMARY_TAG.search(reply)
    summary = _one_line(tagged[1] if tagged else reply)
    if len(summary) < TELLING_LENGTH:
        is_expected = old.exchange.conversation.role == "summariser" and new.opens_with_a_summary
    else:
        is_expected = new.setup == old.setup or old.exchange.summarises
    return is_expected and summary in new.opening_text


def keeps_one_of_its_calls(new: Traits, old: Traits) -> bool:
    calls = old.call_ids | {block.call_id for block in old.exchange.reply}
    return (new.tools == old.tools or new.system == old.system) and not calls.isdisjoint(new.call_ids)


def keeps_one_of_its_replies(new: Traits, old: Traits) -> bool:
    replies = old.long_replies | {block.text for block in old.exchange.reply}
    return new.setup == old.setup and not replies.isdisjoint(new.long_replies)


def is_in_its_session(new: Traits, old: Traits) -> bool:
    """In Claude Code. Older versions' subagents share the session, but each starts with a task, and has no past."""
    if not new.session or (new.session, new.system) != (old.session, old.system):
        return False
    has_past = bool(old.exchange.error) or new.opens_with_a_summary or len(new.history) > len(new.opening)
    return has_past and old.exchange.conversation.role == "agent" and not claude_code.is_subagent(new.exchange.request)


RULES = (
    names_its_reply,
    names_a_missing_reply,
    tries_it_again,
    extends_its_history,
    opens_with_its_summary,
    keeps_one_of_its_calls,
    keeps_one_of_its_replies,
    is_in_its_session,
)


def gist(blocks: list[Block]) -> tuple[str, ...]:
    """What a client sends back of a reply, whether or not it keeps the thinking."""
    return tuple(block.call_id or block.text for block in blocks if block.kind in ("text", "tool_use"))


def _repeats_its_reply(new: Traits, old: Traits) -> bool:
    follower = beginning(new.tail, old.length + 1)
    return bool(follower and gist(follower.blocks) == gist(old.exchange.reply))


def _one_line(text: str) -> str:
    return " ".join(text.split())
