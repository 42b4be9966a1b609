"""Which conversation a request belongs to, worked out from its content when no harness says."""

from itertools import takewhile

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import asks_for_summary
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.text_pieces import SUMMARY_REQUEST
from lessonlib.trace import claude_code, continuation
from lessonlib.trace.continuation import EDITED_HISTORY, WHOLE_HISTORY, Rule, Traits
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.keys import without_keys
from lessonlib.trace.request_store import Request, Store

RECENT_CONVERSATIONS = 50  # older conversations are taken to be over
RECENT_SIDE_CALLS = 3  # a client makes so many that they would push the conversations out
TELLING_TASK = 30  # characters


def join_conversation(exchange: Exchange) -> None:
    """Make it the latest of its conversation."""
    last = exchange.conversation.last
    is_repeat = last and last.status is None and last.request.tails == exchange.request.tails
    if last and (last.has_failed or is_repeat):
        last = last.previous
    exchange.previous, exchange.conversation.last = last, exchange
    if exchange.continues_thread and "messages" not in exchange.unknown:
        exchange.unknown += ("messages",)


def hands_over(call: Block, words: list[str], is_for_subagent: bool) -> bool:
    """Does this call hold the task that a conversation opens with? A harness may add to the task."""
    tasks = [value.strip() for value in as_dict(call.data.get("input")).values() if isinstance(value, str)]
    task = max(tasks, key=len, default="")
    is_distinctive = task and (len(task) >= TELLING_TASK or is_for_subagent)
    return any(said in tasks or (is_distinctive and task in said) for said in words)


def _is_clients_summary_request(new: Traits) -> bool:
    """A user may ask for a summary too, but not in a form for a program to read."""
    if not new.tail or not new.tail.blocks:
        return False
    question = new.tail.blocks[-1]
    if new.request.settings.get("compaction") or (question.role == "user" and SUMMARY_REQUEST.match(question.text)):
        return True
    return "</summary>" in question.text and asks_for_summary(question)


class Log:
    """Turns request bodies into exchanges, each in its conversation."""

    def __init__(self) -> None:
        self.store = Store()
        self._recent: dict[
            Conversation, Traits
        ] = {}  # of each one's latest request; the latest conversation comes first

    def begin(self, body: Json, conversation: Conversation | None = None) -> Exchange:
        return self.place(self.store.add(without_keys(body)), conversation)

    def place(self, request: Request, conversation: Conversation | None = None) -> Exchange:
        new = Traits(request)
        exchange = Exchange(
            request, conversation or self._conversation_of(new), from_claude_code=claude_code.is_sender(request)
        )
        join_conversation(exchange)
        if not conversation:
            self._link_subagents(exchange, new)
            self._remember(exchange.conversation, new)
        return exchange

    def forget_all_but(self, living: set[Conversation]) -> None:
        """Share nothing with earlier requests, so that they can be freed. These conversations can still go on."""
        self.store = Store()
        self._recent = {conversation: traits for conversation, traits in self._recent.items() if conversation in living}

    def _conversation_of(self, new: Traits) -> Conversation:
        if _is_clients_summary_request(new):
            return self._summariser(new)
        found = self._continued(new, [*self._recent], WHOLE_HISTORY)
        if found and found.role == "side" and self._recent[found].length == 1:
            if found.last and found.last.status == 200:  # it is a conversation after all, though it has no tools
                found.role = "agent"
            return found
        found = found or self._continued(
            new, [conversation for conversation in self._recent if conversation.role != "side"], EDITED_HISTORY
        )
        if found and not claude_code.is_aside(new.request):
            return found.parent if found.role == "summariser" and found.parent else found
        if found or claude_code.is_errand(new.request, new.first_words):
            return Conversation("side", inferred=True)
        return Conversation("subagent" if claude_code.is_subagent(new.request) else "agent", inferred=True)

    def _continued(
        self, new: Traits, conversations: list[Conversation], rules: tuple[Rule, ...]
    ) -> Conversation | None:
        """The conversation that passes the first rule which any passes."""
        for rule in rules:
            if passed := self._passing(rule, new, conversations):
                if rule is continuation.extends_its_history:  # agents may open with the same words
                    longest = max(self._recent[conversation].length for conversation in passed)
                    passed = [conversation for conversation in passed if self._recent[conversation].length == longest]
                    passed = self._passing(continuation.repeats_its_reply, new, passed) or passed
                return (self._passing(continuation.has_its_setup, new, passed) or passed)[0]
        return None

    def _passing(self, rule: Rule, new: Traits, conversations: list[Conversation]) -> list[Conversation]:
        return [
            conversation
            for conversation in conversations
            if conversation.last and rule(new, self._recent[conversation], conversation.last)
        ]

    def _summariser(self, new: Traits) -> Conversation:
        """Its parent is the conversation that it extends, or else the one that it quotes most."""
        conversations = [conversation for conversation in self._recent if conversation.role in ("agent", "subagent")]
        parent = self._continued(new, conversations, WHOLE_HISTORY) or self._most_quoted(new, conversations)
        if not parent:
            return Conversation(inferred=True)
        latest = next(conversation for conversation in self._recent if parent in (conversation, conversation.parent))
        is_retry = latest.role == "summariser" and latest.last and latest.last.status != 200
        return latest if is_retry else Conversation("summariser", parent, inferred=True)

    def _most_quoted(self, new: Traits, conversations: list[Conversation]) -> Conversation | None:
        keys = {block.key for block in new.history}
        quoted = {
            conversation: sum(
                block.key in keys for block in self._recent[conversation].history + conversation.last.reply
            )
            for conversation in conversations
            if conversation.last
        }
        return max(
            (conversation for conversation in quoted if quoted[conversation]),
            key=lambda conversation: quoted[conversation],
            default=None,
        )

    def _link_subagents(self, exchange: Exchange, new: Traits) -> None:
        """One follows the reply that calls it. Where replies are missing, the parent's next request shows the call."""
        conversation = exchange.conversation
        if conversation not in self._recent:
            _find_parent(conversation, new, [(each, each.last.reply) for each in self._recent if each.last])
        elif exchange.previous and not exchange.previous.reply:
            for since in takewhile(lambda each: each is not conversation, self._recent):
                _find_parent(since, self._recent[since], [(conversation, exchange.added)])

    def _remember(self, conversation: Conversation, new: Traits) -> None:
        others = [each for each in self._recent if each is not conversation]
        spent = [each for each in others if each.role == "side"][RECENT_SIDE_CALLS:]
        spent += [each for each in others if each.role == "summariser" and each.parent is conversation]
        kept = [each for each in others if each not in spent][: RECENT_CONVERSATIONS - 1]
        self._recent = {conversation: new} | {each: self._recent[each] for each in kept}


def _find_parent(
    conversation: Conversation, traits: Traits, candidates: list[tuple[Conversation, list[Block]]]
) -> None:
    """Make the conversation a subagent of the candidate whose blocks hold the call that started it."""
    if conversation.parent:
        return
    calls = [
        (parent, block)
        for parent, blocks in candidates
        for block in blocks
        if block.kind == "tool_use" and parent.role != "side" and not parent.descends_from(conversation)
    ]
    is_claude_code = claude_code.is_sender(traits.request)  # its side calls quote the arguments of other calls
    for parent, call in calls:
        is_for_subagent = call.name in parent.subagents
        if (is_for_subagent or not is_claude_code) and hands_over(call, traits.first_words, is_for_subagent):
            conversation.role, conversation.parent = "subagent", parent
            return
    for parent, call in calls:  # a skill may fork, and then no call holds the task
        is_same_session = parent.last and claude_code.session(parent.last.request) == traits.session
        if conversation.role == "subagent" and call.name == "Skill" and is_same_session:
            conversation.parent = parent
            return
