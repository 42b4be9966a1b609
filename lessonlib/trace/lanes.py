"""Which conversation a request belongs to, worked out from its content when no harness says."""

from lessonlib.trace.blocks import HARNESS_TAG, Block, Json, as_dict
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.store import Request, Store, backwards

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


def _delegated(request: Request, last: Exchange) -> bool:
    words = {HARNESS_TAG.sub("", block.text).strip() for block in _opening(request)} - {""}
    calls = [as_dict(block.data.get("input")) for block in last.reply if block.kind == "tool_use"]
    tasks = {value.strip() for call in calls for value in call.values() if isinstance(value, str)}
    return any(task == said or (len(task) >= 30 and task in said) for task in tasks for said in words)


class Log:
    """Turns request bodies into exchanges, each in its lane."""

    def __init__(self) -> None:
        self._store = Store()
        self._recent: list[Lane] = []
        self._conversations = 0

    def begin(self, body: Json, lane: Lane | None = None) -> Exchange:
        if isinstance(servers := body.get("mcp_servers"), list):  # the one place where a body carries a key
            keyless = [{k: v for k, v in as_dict(server).items() if k != "authorization_token"} for server in servers]
            body = body | {"mcp_servers": keyless}
        request = self._store.add(body)
        lane = lane or self._lane_of(request)
        last = lane.last
        if last and (last.error or (last.status is None and last.request.tails == request.tails)):
            last = last.previous
        lane.last = Exchange(request, lane, last)
        return lane.last

    def _lane_of(self, request: Request) -> Lane:
        lasts = [lane.last for lane in self._recent if lane.last]
        scores = [_kinship(request, last) for last in lasts]
        if any(scores):
            lane = self._recent.pop(scores.index(max(scores)))
        elif parent := next((last.lane for last in lasts if _delegated(request, last)), None):
            lane = Lane("subagent", parent)
        else:
            self._conversations += 1
            lane = Lane(f"conversation {self._conversations}")
        self._recent = [lane, *self._recent[: RECENT_LANES - 1]]
        return lane
