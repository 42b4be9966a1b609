"""Which conversation a request belongs to, worked out from its content when no harness says."""

from itertools import takewhile

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import asks_for_summary
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.text_pieces import SUMMARY_REQUEST
from lessonlib.trace import claude_code, continuation
from lessonlib.trace.continuation import EDITED_HISTORY, WHOLE_HISTORY, Rule, Traits
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.keys import without_keys
from lessonlib.trace.request_store import Request, Store

RECENT_LANES = 50  # older conversations are taken to be over
RECENT_SIDE_CALLS = 3  # a client makes so many that they would push the conversations out
TELLING_TASK = 30  # characters


def join_lane(exchange: Exchange) -> None:
    """Make it the latest of its lane."""
    last = exchange.lane.last
    is_repeat = last and last.status is None and last.request.tails == exchange.request.tails
    if last and (last.has_failed or is_repeat):
        last = last.previous
    exchange.previous, exchange.lane.last = last, exchange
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
    """Turns request bodies into exchanges, each in its lane."""

    def __init__(self) -> None:
        self.store = Store()
        self._recent: dict[Lane, Traits] = {}  # of each one's latest request; the latest lane comes first

    def begin(self, body: Json, lane: Lane | None = None) -> Exchange:
        return self.place(self.store.add(without_keys(body)), lane)

    def place(self, request: Request, lane: Lane | None = None) -> Exchange:
        new = Traits(request)
        exchange = Exchange(request, lane or self._lane_of(new), from_claude_code=claude_code.is_sender(request))
        join_lane(exchange)
        if not lane:
            self._link_subagents(exchange, new)
            self._remember(exchange.lane, new)
        return exchange

    def forget_all_but(self, living: set[Lane]) -> None:
        """Share nothing with earlier requests, so that they can be freed. These conversations can still go on."""
        self.store = Store()
        self._recent = {lane: traits for lane, traits in self._recent.items() if lane in living}

    def _lane_of(self, new: Traits) -> Lane:
        if _is_clients_summary_request(new):
            return self._summariser(new)
        found = self._continued(new, [*self._recent], WHOLE_HISTORY)
        if found and found.role == "side" and self._recent[found].length == 1:
            if found.last and found.last.status == 200:  # it is a conversation after all, though it has no tools
                found.role = "agent"
            return found
        found = found or self._continued(new, [lane for lane in self._recent if lane.role != "side"], EDITED_HISTORY)
        if found and not claude_code.is_aside(new.request):
            return found.parent if found.role == "summariser" and found.parent else found
        if found or claude_code.is_errand(new.request, new.first_words):
            return Lane("side", inferred=True)
        return Lane("subagent" if claude_code.is_subagent(new.request) else "agent", inferred=True)

    def _continued(self, new: Traits, lanes: list[Lane], rules: tuple[Rule, ...]) -> Lane | None:
        """The lane that passes the first rule which any passes."""
        for rule in rules:
            if passed := self._passing(rule, new, lanes):
                if rule is continuation.extends_its_history:  # agents may open with the same words
                    longest = max(self._recent[lane].length for lane in passed)
                    passed = [lane for lane in passed if self._recent[lane].length == longest]
                    passed = self._passing(continuation.repeats_its_reply, new, passed) or passed
                return (self._passing(continuation.has_its_setup, new, passed) or passed)[0]
        return None

    def _passing(self, rule: Rule, new: Traits, lanes: list[Lane]) -> list[Lane]:
        return [lane for lane in lanes if lane.last and rule(new, self._recent[lane], lane.last)]

    def _summariser(self, new: Traits) -> Lane:
        """Its parent is the conversation that it extends, or else the one that it quotes most."""
        conversations = [lane for lane in self._recent if lane.role in ("agent", "subagent")]
        parent = self._continued(new, conversations, WHOLE_HISTORY) or self._most_quoted(new, conversations)
        if not parent:
            return Lane(inferred=True)
        latest = next(lane for lane in self._recent if parent in (lane, lane.parent))
        is_retry = latest.role == "summariser" and latest.last and latest.last.status != 200
        return latest if is_retry else Lane("summariser", parent, inferred=True)

    def _most_quoted(self, new: Traits, lanes: list[Lane]) -> Lane | None:
        keys = {block.key for block in new.history}
        quoted = {
            lane: sum(block.key in keys for block in self._recent[lane].history + lane.last.reply)
            for lane in lanes
            if lane.last
        }
        return max((lane for lane in quoted if quoted[lane]), key=lambda lane: quoted[lane], default=None)

    def _link_subagents(self, exchange: Exchange, new: Traits) -> None:
        """One follows the reply that calls it. Where replies are missing, the parent's next request shows the call."""
        lane = exchange.lane
        if lane not in self._recent:
            _find_parent(lane, new, [(each, each.last.reply) for each in self._recent if each.last])
        elif exchange.previous and not exchange.previous.reply:
            for since in takewhile(lambda each: each is not lane, self._recent):
                _find_parent(since, self._recent[since], [(lane, exchange.added)])

    def _remember(self, lane: Lane, new: Traits) -> None:
        others = [each for each in self._recent if each is not lane]
        spent = [each for each in others if each.role == "side"][RECENT_SIDE_CALLS:]
        spent += [each for each in others if each.role == "summariser" and each.parent is lane]
        kept = [each for each in others if each not in spent][: RECENT_LANES - 1]
        self._recent = {lane: new} | {each: self._recent[each] for each in kept}


def _find_parent(lane: Lane, traits: Traits, candidates: list[tuple[Lane, list[Block]]]) -> None:
    """Make the lane a subagent of the candidate whose blocks hold the call that started it."""
    if lane.parent:
        return
    calls = [
        (parent, block)
        for parent, blocks in candidates
        for block in blocks
        if block.kind == "tool_use" and parent.role != "side" and not parent.descends_from(lane)
    ]
    is_claude_code = claude_code.is_sender(traits.request)  # its side calls quote the arguments of other calls
    for parent, call in calls:
        is_for_subagent = call.name in parent.subagents
        if (is_for_subagent or not is_claude_code) and hands_over(call, traits.first_words, is_for_subagent):
            lane.role, lane.parent = "subagent", parent
            return
    for parent, call in calls:  # a skill may fork, and then no call holds the task
        is_same_session = parent.last and claude_code.session(parent.last.request) == traits.session
        if lane.role == "subagent" and call.name == "Skill" and is_same_session:
            lane.parent = parent
            return
