"""Which conversation a request belongs to, worked out from its content when no harness says."""

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_tags import SUMMARY_REQUEST
from lessonlib.messages.harness_text import asks_for_summary
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.trace import claude_code
from lessonlib.trace.continuation import Traits, continued
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.key_masking import without_keys
from lessonlib.trace.request_store import Request, Store

RECENT_CONVERSATIONS = 50  # older ones are taken to be over
TELLING_TASK = 30  # characters


class Log:
    """Turns request bodies into exchanges, each in its conversation."""

    def __init__(self) -> None:
        self.store = Store()
        self._recent: dict[Conversation, Traits] = {}  # each one's latest request, the latest conversation first

    def begin(self, body: Json, conversation: Conversation | None = None) -> Exchange:
        return self.place(self.store.add(without_keys(body)), conversation)

    def place(self, request: Request, conversation: Conversation | None = None) -> Exchange:
        exchange = Exchange(request, conversation or Conversation(), from_claude_code=claude_code.is_sender(request))
        if not conversation:
            new = Traits(exchange)
            exchange.conversation = self._conversation_of(new)
            if exchange.conversation.role != "side":  # which nothing goes on from
                self._link_subagents(new)
                self._remember(new)
        exchange.join_conversation()
        return exchange

    def forget_all_but(self, living: set[Conversation]) -> None:
        """Share nothing with earlier requests, so that they can be freed. These conversations can still go on."""
        self.store = Store()
        self._recent = {each: latest for each, latest in self._recent.items() if each in living}

    def _conversation_of(self, new: Traits) -> Conversation:
        request, old = new.exchange.request, continued(new, [*self._recent.values()])
        if _is_clients_summary_request(new):
            if old and old.exchange.conversation.role == "summariser" and old.exchange.status != 200:
                return old.exchange.conversation  # it is trying again
            parent = self._most_quoted(new)
            return Conversation("summariser" if parent else "agent", parent, inferred=True)
        is_side_call = claude_code.is_aside(request) if old else claude_code.is_errand(request, new.first_words)
        if is_side_call:
            return Conversation("side", inferred=True)
        if not old:
            return Conversation("subagent" if claude_code.is_subagent(request) else "agent", inferred=True)
        found = old.exchange.conversation
        return found.parent if found.role == "summariser" and found.parent else found

    def _most_quoted(self, new: Traits) -> Conversation | None:
        keys = {block.key for block in new.history}
        most, found = 0, None
        for conversation, old in self._recent.items():
            quoted = sum(block.key in keys for block in old.history + old.exchange.reply)
            if quoted > most and conversation.role != "summariser":
                most, found = quoted, conversation
        return found

    def _link_subagents(self, new: Traits) -> None:
        """One follows the reply that calls it. Where replies are missing, the parent's next request shows the call."""
        conversation = new.exchange.conversation
        if conversation not in self._recent:
            for old in self._recent.values():
                _adopt(new, old, old.exchange.reply)
            return
        before = self._recent[conversation]
        for since in self._recent.values():
            if since is before or before.exchange.reply:
                break
            _adopt(since, new, new.history[len(before.history) :])

    def _remember(self, new: Traits) -> None:
        conversation, earlier = new.exchange.conversation, self._recent
        self._recent = {conversation: new}
        for other, latest in earlier.items():
            has_served = other.role == "summariser" and other.parent is conversation
            if not has_served and len(self._recent) < RECENT_CONVERSATIONS:
                self._recent.setdefault(other, latest)


def _is_clients_summary_request(new: Traits) -> bool:
    """A user may ask for a summary too, but not in a form for a program to read."""
    if not new.tail or not new.tail.blocks:
        return False
    question = new.tail.blocks[-1]
    is_in_claude_codes_words = question.role == "user" and SUMMARY_REQUEST.match(question.text)
    if is_in_claude_codes_words or new.exchange.request.settings.get("compaction"):
        return True
    return "</summary>" in question.text and asks_for_summary(question)


def _adopt(helper: Traits, caller: Traits, blocks: list[Block]) -> None:
    """Make the helper a subagent of the caller, if the call that started it is among these blocks."""
    child, parent = helper.exchange.conversation, caller.exchange.conversation
    if child.parent or parent.descends_from(child):
        return
    for call in (block for block in blocks if block.kind == "tool_use"):
        is_for_subagent = call.name in parent.subagents
        may_delegate = is_for_subagent or not helper.exchange.from_claude_code
        # A skill may fork, and then no call holds the task.
        is_fork = call.name == "Skill" and child.role == "subagent" and helper.session == caller.session
        if is_fork or (may_delegate and hands_over(call, helper.first_words, is_for_subagent)):
            child.role, child.parent = "subagent", parent


def hands_over(call: Block, words: list[str], is_for_subagent: bool) -> bool:
    """Does this call hold the task that a conversation opens with? A harness may add to the task."""
    tasks = [value.strip() for value in as_dict(call.data.get("input")).values() if isinstance(value, str)]
    task = max(tasks, key=len, default="")
    is_distinctive = task and (len(task) >= TELLING_TASK or is_for_subagent)
    return any(said in tasks or (is_distinctive and task in said) for said in words)
