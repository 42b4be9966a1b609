"""Which conversation a request belongs to, worked out from its content when no harness says."""

from lessonlib.trace.events import Exchange, Lane
from lessonlib.wire.blocks import Block
from lessonlib.wire.plain import Json, as_dict
from lessonlib.wire.store import Request, Store, backwards
from lessonlib.wire.tags import users_words

RECENT_LANES = 50  # older conversations are taken to be over


def _key(request: Request, section: str) -> str:
    tail = request.tails[section]
    return tail.key if tail else ""


def _opening(request: Request) -> list[Block]:
    links = request.links("messages")
    return links[0].blocks if links else []


def _kinship(request: Request, last: Exchange) -> tuple[int, ...]:
    """How surely `request` continues the conversation of `last`. Empty if it does not."""
    tail, old_tail = request.tails["messages"], last.request.tails["messages"]
    if not tail or not old_tail:
        return ()
    if previous_id := as_dict(request.settings.get("thread")).get("previous_message_id"):
        answered = last.previous if last.status != 200 and last.previous else last
        return (4,) if previous_id == answered.response.get("id") else ()
    same_setup = sum(_key(request, name) == _key(last.request, name) for name in ("tools", "system"))
    follower = None
    for link in backwards(tail):
        if link.length <= old_tail.length:
            if link.key == old_tail.key and follower:
                echoes = [block.text for block in follower.blocks] == [block.text for block in last.reply]
                return 3, link.length, echoes, same_setup
            if link.key == old_tail.key and same_setup == 2 and last.status != 200:
                return (3, link.length)  # a retry
            break
        follower = link
    if not same_setup:
        return ()
    # The history was edited or compacted: look for what survives of it.
    old, new = last.request.blocks("messages") + last.reply, request.blocks("messages")
    if {block.call_id for block in old if block.call_id} & {block.call_id for block in new}:
        return 2, same_setup
    replies = {block.text for block in old if block.role == "assistant" and len(block.text) >= 40}
    summary = "".join(block.text for block in last.reply if block.kind == "text")[-120:-20].strip()
    summarised = len(summary) >= 40 and any(summary in block.text for block in _opening(request))
    return (1,) if same_setup == 2 and (summarised or replies & {block.text for block in new}) else ()


def _hands_over(parent: Lane, blocks: list[Block], words: list[str]) -> bool:
    """Does a call among these blocks hold the task that a conversation opens with? A harness may add to the task."""
    for call in (block for block in blocks if block.kind == "tool_use"):
        tasks = [value.strip() for value in as_dict(call.data.get("input")).values() if isinstance(value, str)]
        task = max(tasks, key=len, default="")
        is_distinctive = task and (len(task) >= 30 or call.name in parent.subagents)
        if any(said in tasks or (is_distinctive and task in said) for said in words):
            return True
    return False


class Log:
    """Turns request bodies into exchanges, each in its lane."""

    def __init__(self) -> None:
        self._store = Store()
        self._recent: list[Lane] = []  # the latest first
        self._first_words: dict[Lane, list[str]] = {}

    def begin(self, body: Json, lane: Lane | None = None) -> Exchange:
        if isinstance(servers := body.get("mcp_servers"), list):  # the one place where a body carries a key
            keyless = [{k: v for k, v in as_dict(server).items() if k != "authorization_token"} for server in servers]
            body = body | {"mcp_servers": keyless}
        request = self._store.add(body)
        given, lane = lane, lane or self._lane_of(request)
        last = lane.last
        if last and (last.error or (last.status is None and last.request.tails == request.tails)):
            last = last.previous
        lane.last = Exchange(request, lane, last)
        if lane.last.continues_thread:
            lane.last.unknown = ("messages",)
        if not given:
            self._link_helpers(lane.last)
        return lane.last

    def _lane_of(self, request: Request) -> Lane:
        scores = [_kinship(request, lane.last) if lane.last else () for lane in self._recent]
        if any(scores):
            return self._recent[scores.index(max(scores))]
        lane = Lane(inferred=True)
        self._first_words[lane] = [words for words in map(users_words, _opening(request)) if words]
        return lane

    def _link_helpers(self, exchange: Exchange) -> None:
        """A helper follows the reply that calls it. Where replies are missing, the parent's next request shows it."""
        lane = exchange.lane
        if lane in self._recent:
            unseen = exchange.added if exchange.previous and not exchange.previous.reply else []
            pairs = [(lane, unseen, helper) for helper in self._recent[: self._recent.index(lane)]]
            self._recent.remove(lane)
        else:
            pairs = [(parent, parent.last.reply, lane) for parent in self._recent if parent.last]
        for parent, blocks, helper in pairs:
            if (
                not helper.parent
                and helper is not parent.root
                and _hands_over(parent, blocks, self._first_words[helper])
            ):
                helper.role, helper.parent = "subagent", parent
        self._recent = [lane, *self._recent[: RECENT_LANES - 1]]
