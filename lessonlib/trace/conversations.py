"""Which conversation a request belongs to, worked out from its content when no harness says."""

from collections.abc import Callable

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import asks_for_summary, users_words
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.request_store import Request, Store
from lessonlib.messages.text_pieces import SUMMARY_REQUEST
from lessonlib.trace import claude_code
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.keys import without_keys
from lessonlib.trace.parent_matching import distant_kinship, kinship, opening, shared_blocks

RECENT_LANES = 50  # older conversations are taken to be over
RECENT_SIDE_CALLS = 3  # a client makes so many that they would push the conversations out


def join_lane(exchange: Exchange) -> None:
    """Make it the latest of its lane."""
    last = exchange.lane.last
    is_repeat = last and last.status is None and last.request.tails == exchange.request.tails
    if last and (last.has_failed or is_repeat):
        last = last.previous
    exchange.previous, exchange.lane.last = last, exchange


def hands_over(call: Block, words: list[str], is_for_subagent: bool) -> bool:
    """Does this call hold the task that a conversation opens with? A harness may add to the task."""
    tasks = [value.strip() for value in as_dict(call.data.get("input")).values() if isinstance(value, str)]
    task = max(tasks, key=len, default="")
    is_distinctive = task and (len(task) >= 30 or is_for_subagent)
    return any(said in tasks or (is_distinctive and task in said) for said in words)


def first_words(request: Request) -> list[str]:
    return [words for words in map(users_words, opening(request)) if words]


def _is_clients_summary_request(request: Request) -> bool:
    """A user may ask for a summary too, but not in a form for a program to read."""
    tail = request.tails["messages"]
    if not tail or not tail.blocks:
        return False
    question = tail.blocks[-1]
    if request.settings.get("compaction") or (question.role == "user" and SUMMARY_REQUEST.match(question.text)):
        return True
    return "</summary>" in question.text and asks_for_summary(question)


class Log:
    """Turns request bodies into exchanges, each in its lane."""

    def __init__(self) -> None:
        self._store = Store()
        self._recent: list[Lane] = []  # the latest first
        self._first_words: dict[Lane, list[str]] = {}

    def begin(self, body: Json, lane: Lane | None = None) -> Exchange:
        return self.place(self._store.add(without_keys(body)), lane)

    def place(self, request: Request, lane: Lane | None = None) -> Exchange:
        exchange = Exchange(request, lane or self._lane_of(request))
        exchange.from_claude_code = claude_code.is_sender(request)
        join_lane(exchange)
        if exchange.continues_thread:
            exchange.unknown = ("messages",)
        if not lane:
            self._link_helpers(exchange)
            self._remember(exchange.lane)
        return exchange

    def forget_all_but(self, living: set[Lane]) -> None:
        """Share nothing with earlier requests, so that they can be freed. These conversations can still go on."""
        self._store = Store()
        self._recent = [lane for lane in self._recent if lane in living]
        self._first_words = {lane: self._first_words[lane] for lane in self._recent}

    def _lane_of(self, request: Request) -> Lane:
        if _is_clients_summary_request(request):
            return self._summariser(request)
        kin = _closest(self._recent, request, kinship)
        if kin and kin.role == "side" and kin.last and len(kin.last.request.links("messages")) == 1:
            if kin.last.status == 200:  # it is a conversation after all, though it has no tools
                kin.role = "agent"
            return kin
        kin = kin or _closest([lane for lane in self._recent if lane.role != "side"], request, distant_kinship)
        if kin and not claude_code.is_aside(request):
            return kin.parent if kin.role == "summariser" and kin.parent else kin
        lane = self._new_lane(request)
        if kin or claude_code.is_errand(request, self._first_words[lane]):
            lane.role = "side"
        elif claude_code.is_subagent(request):
            lane.role = "subagent"
        return lane

    def _new_lane(self, request: Request) -> Lane:
        lane = Lane(inferred=True)
        self._first_words[lane] = first_words(request)
        return lane

    def _summariser(self, request: Request) -> Lane:
        conversations = [lane for lane in self._recent if lane.role in ("agent", "subagent")]
        parent = _closest(conversations, request, kinship) or _closest(conversations, request, shared_blocks)
        latest = next((lane for lane in self._recent if parent in (lane, lane.parent)), None)
        if parent and latest and latest.role == "summariser" and latest.last and latest.last.status != 200:
            return latest  # it tries again
        lane = self._new_lane(request)
        if parent:
            lane.role, lane.parent = "summariser", parent
        return lane

    def _link_helpers(self, exchange: Exchange) -> None:
        """A helper follows the reply that calls it. Where replies are missing, the parent's next request shows it."""
        lane = exchange.lane
        if lane in self._recent:
            unseen = exchange.added if exchange.previous and not exchange.previous.reply else []
            pairs = [(lane, unseen, helper) for helper in self._recent[: self._recent.index(lane)]]
        else:
            pairs = [(parent, parent.last.reply, lane) for parent in self._recent if parent.last]
        for is_sure in (True, False):
            for parent, blocks, helper in pairs:
                is_free = not helper.parent and not parent.descends_from(helper) and parent.role != "side"
                if is_free and self._starts(parent, blocks, helper, is_sure):
                    helper.role, helper.parent = "subagent", parent

    def _starts(self, parent: Lane, blocks: list[Block], helper: Lane, is_sure: bool) -> bool:
        calls = [block for block in blocks if block.kind == "tool_use"]
        if not calls or not helper.last or not parent.last:
            return False
        if not is_sure:  # it says that it is a subagent, and no call holds its task, as when a skill forks
            same_session = claude_code.session(helper.last.request) == claude_code.session(parent.last.request)
            return helper.role == "subagent" and same_session and any(call.name == "Skill" for call in calls)
        if claude_code.is_sender(helper.last.request):  # its side calls quote commands and questions from other calls
            calls = [call for call in calls if call.name in parent.subagents]
        return any(hands_over(call, self._first_words[helper], call.name in parent.subagents) for call in calls)

    def _remember(self, lane: Lane) -> None:
        others = [each for each in self._recent if each is not lane]
        spent = [each for each in others if each.role == "side"][RECENT_SIDE_CALLS:]
        spent += [each for each in others if each.role == "summariser" and each.parent is lane]
        self._recent = [lane, *(each for each in others if each not in spent)][:RECENT_LANES]
        self._first_words = {each: self._first_words[each] for each in self._recent}


def _closest(
    lanes: list[Lane], request: Request, measure: Callable[[Request, Exchange], tuple[int, ...] | int]
) -> Lane | None:
    """Of equals, the latest."""
    scores = {lane: measure(request, lane.last) for lane in lanes if lane.last}
    return max((lane for lane in scores if scores[lane]), key=lambda lane: scores[lane], default=None)
