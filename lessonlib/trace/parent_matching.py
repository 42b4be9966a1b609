"""The signs that one request goes on from another."""

from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.harness_text import SUMMARY_TAG, is_summary
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.request_store import Request, backwards
from lessonlib.trace import claude_code
from lessonlib.trace.events import Exchange

TELLING_LENGTH = 40  # characters; a shorter text may be the same by chance
THREAD_DEPTH = 50  # how far back a thread may branch


def opening(request: Request) -> list[Block]:
    """What stands before the first reply, in however many messages."""
    blocks: list[Block] = []
    for link in request.links("messages"):
        if blocks and link.blocks and link.blocks[0].role == "assistant":
            break
        blocks += link.blocks
    return blocks


def kinship(request: Request, last: Exchange) -> tuple[int, ...]:
    """How surely `request` continues the conversation of `last`. Empty if it does not.

    The first number ranks the kind of sign, and the others settle a tie.
    """
    tail, old_tail = request.tails["messages"], last.request.tails["messages"]
    if not tail or not old_tail:
        return ()
    same_setup = sum(_sameness(request, last.request))
    if reply_id := as_dict(request.settings.get("thread")).get("previous_message_id"):
        return _in_thread(reply_id, last, same_setup)
    follower = None
    for link in backwards(tail):
        if link.length <= old_tail.length:
            if link.key == old_tail.key and follower:
                echoes = [block.text for block in follower.blocks] == [block.text for block in last.reply]
                return 3, link.length, echoes, same_setup
            if link.key == old_tail.key and last.status != 200 and same_setup == 2:
                return (3, link.length)  # a retry
            break
        follower = link
    return ()


def distant_kinship(request: Request, last: Exchange) -> tuple[int, ...]:
    """Likewise, where the history was edited or compacted: by what survives of it."""
    if not request.tails["messages"] or not last.request.tails["messages"]:
        return ()
    same_tools, same_system = _sameness(request, last.request)
    same_setup = same_tools + same_system
    if (same_setup == 2 or last.summarises) and _opens_with_summary(request, last):
        return 3, same_setup
    if not same_setup:
        return ()
    old, new = last.request.blocks("messages") + last.reply, request.blocks("messages")
    if {block.call_id for block in old if block.call_id} & {block.call_id for block in new}:
        return 2, same_setup
    replies = {block.text for block in old if block.role == "assistant" and len(block.text) >= TELLING_LENGTH}
    if same_setup == 2 and replies & {block.text for block in new}:
        return 1, 1
    session = claude_code.session(request)
    if same_system and session and session == claude_code.session(last.request) and last.lane.role == "agent":
        # Older versions' subagents look alike, but each one starts with a task, and this has a past.
        has_past = last.error or any(block.role == "assistant" or is_summary(block) for block in new)
        return (1, 0) if has_past and not claude_code.is_subagent(request) else ()
    return ()


def shared_blocks(request: Request, last: Exchange) -> int:
    """How much of the history of `last` a request for its summary holds."""
    old = {block.key for block in last.request.blocks("messages") + last.reply}
    return sum(block.key in old for block in request.blocks("messages"))


def _sameness(one: Request, other: Request) -> tuple[bool, bool]:
    """Of their tools, and of their system prompts. The attribution block may change with every request."""

    def tools(request: Request) -> str:
        tail = request.tails["tools"]
        return tail.key if tail else ""

    def system(request: Request) -> list[str]:
        return [block.key for block in request.blocks("system") if not is_attribution(block)]

    return tools(one) == tools(other), system(one) == system(other)


def _in_thread(reply_id: object, last: Exchange, same_setup: int) -> tuple[int, ...]:
    earlier: Exchange | None = last
    for _ in range(THREAD_DEPTH):
        if earlier and earlier.response.get("id") == reply_id:
            return (5,)
        earlier = earlier and earlier.previous
    may_be_its_reply = last.request.settings.get("thread") and "id" not in last.response
    return (4, same_setup) if may_be_its_reply else ()


def _opens_with_summary(request: Request, last: Exchange) -> bool:
    """A client may wrap a summary and change its line breaks."""
    reply = "".join(block.text for block in last.reply if block.kind in ("text", "compaction"))
    tagged = SUMMARY_TAG.search(reply)
    summary = " ".join((tagged[1] if tagged else reply).split())
    ending = summary[-120:-20].strip()
    if len(ending) < TELLING_LENGTH:
        if last.lane.role != "summariser":
            return False
        return any(is_summary(block) and summary in " ".join(block.text.split()) for block in opening(request))
    return any(ending in " ".join(block.text.split()) for block in opening(request))
