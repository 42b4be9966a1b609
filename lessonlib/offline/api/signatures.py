"""Signatures on thinking and summaries. Ours record what they vouch for, so the API needs no memory to verify one."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from lessonlib.messages.blocks import Block, request_blocks, with_definitions
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.json_values import Json, as_dict, digest
from lessonlib.messages.models import facts

OURS = "offline."


class _Past(NamedTuple):
    """Digests of what stands before a block."""

    standing: str = ""  # the tools and the system prompt
    history: str = ""  # those, and the messages without their thinking
    previous: str = ""  # the latest thinking's signature


def _signature(*claims: str) -> str:
    return f"{OURS}{'.'.join(claims)}.{digest(*claims)[:8]}"


def _claims(block: Block) -> list[str]:
    return str(block.data["signature"]).split(".")[1:-1]


def is_ours(block: Block) -> bool:
    return block.kind in ("thinking", "compaction") and str(block.data.get("signature")).startswith(OURS)


def is_intact(block: Block) -> bool:
    claims = _claims(block)
    return len(claims) == (2 if block.kind == "thinking" else 3) and block.data["signature"] == _signature(*claims)


def holds_its_summary(block: Block) -> bool:
    return _claims(block)[0] == digest(block.text)


def _compared_blocks(body: Json) -> list[Block]:
    """The order of keys and of tools does not count, and nor does white space at the ends of a text."""
    copy = json.loads(json.dumps(body, sort_keys=True))
    copy.get("tools", []).sort(key=lambda tool: str(tool.get("name")))
    blocks = request_blocks(copy)
    for block in blocks:
        if block.kind == "text":
            block.data["text"] = block.data["text"].strip()
    return with_definitions(blocks)


def _pasts(body: Json) -> Iterator[tuple[Block | None, _Past]]:
    """Each thinking block, then None for the reply's."""
    standing = history = previous = ""
    for block in _compared_blocks(body):
        if block.is_thinking:
            yield block, _Past(standing, history, previous)
            previous = digest(str(block.data.get("signature")))[:8]
        elif is_ours(block) and is_intact(block) and _claims(block)[1] == digest(standing):
            history = _claims(block)[2]  # the server's own summary stands for the messages that it replaced
        elif not (block.is_deferred or is_attribution(block)):
            history = digest(history, block.key)
            standing = standing if block.section == "messages" else history
    yield None, _Past(standing, history, previous)


def sign(body: Json) -> str:
    """For the thinking in the reply to this request."""
    *_, (_, past) = _pasts(body)
    return _signature(past.history, past.previous)


def sign_summary(body: Json, summary: str) -> str:
    """Only a model that binds thinking vouches for the history, so that the thinking of later turns stays valid."""
    *_, (_, past) = _pasts(body)
    vouches = facts(body["model"]).binds_thinking != "never"
    return _signature(digest(summary), digest(past.standing) if vouches else "", past.history)


def on_mismatch(body: Json) -> str | None:
    """What happens to thinking whose history has changed: "error", "drop_block", or None if nobody looks."""
    binds = facts(body["model"]).binds_thinking
    binding = as_dict(body.get("thinking")).get("block_binding")
    if binds == "never" or (binds == "if asked" and binding is None):
        return None
    return as_dict(binding).get("prefix_mismatch_behavior") or "error"


def unbound(body: Json) -> Iterator[Block]:
    """Our thinking blocks that follow a changed history, or a gap. Earlier ones may be dropped from the front."""
    for block, past in _pasts(body):
        if block and is_ours(block) and is_intact(block):
            history, previous = _claims(block)
            if past.history != history or past.previous not in ("", previous):
                yield block
