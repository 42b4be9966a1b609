"""What Claude Code's requests show of their purpose. None of it is documented: docs/captures.md has the versions."""

import re
from itertools import islice

from lessonlib.messages.blocks import Block
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.json_values import as_dict
from lessonlib.trace.request_store import Request, backwards

SESSION = re.compile(r'^user_\w+_session_([\w-]+)$|"device_id".*"session_id":\s*"([\w-]+)"')
WARM_UP = "Warmup"  # all that some versions say to a subagent at the start, to fill the cache


def attribution(request: Request) -> str:
    first = request.links("system")[:1]
    return first[0].blocks[0].text if first and is_attribution(first[0].blocks[0]) else ""


def session(request: Request) -> str:
    """Shared by a conversation, its subagents and its side calls."""
    found = SESSION.search(str(as_dict(request.settings.get("metadata")).get("user_id"))[:1000])
    return (found[1] or found[2]) if found else ""


def is_sender(request: Request) -> bool:
    return bool(session(request) or attribution(request))


def is_subagent(request: Request) -> bool:
    """Older versions do not say."""
    return "cc_is_subagent=true" in attribution(request)


def is_errand(request: Request, words: list[str]) -> bool:
    """Is this opening request one for a title, a quota or the like? It has no tools, and keeps no history."""
    if not is_sender(request) or is_subagent(request):
        return False
    has_tools = any("input_schema" in tool.data for tool in request.blocks("tools"))
    return words == [WARM_UP] or not (has_tools or _is_marked(request.blocks("messages")))


def is_aside(request: Request) -> bool:
    """Does it borrow a history for a question of the client's own? The cache mark then stands before the question."""
    tail = request.tails["messages"]
    if not (tail and tail.parent and tail.blocks and is_sender(request)):
        return False
    if _is_marked(tail.blocks) or any((block.role, block.kind) != ("user", "text") for block in tail.blocks):
        return False
    return any(_is_marked(link.blocks) for link in islice(backwards(tail.parent), 2))


def _is_marked(blocks: list[Block]) -> bool:
    return any(block.marks for block in blocks)
