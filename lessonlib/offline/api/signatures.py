"""Signatures on thinking and summaries. Ours record what they vouch for, so the API needs no memory to verify one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from lessonlib.messages.blocks import Block, request_blocks, with_definitions
from lessonlib.messages.cache_prefixes import is_attribution
from lessonlib.messages.json_values import Json, as_dict, digest
from lessonlib.messages.models import facts

OURS = "offline."
CLAIMS = {"thinking": ("history", "previous"), "compaction": ("summary", "standing", "history")}


@dataclass
class _Past:
    """Digests of what stands before a block."""

    standing: str = ""  # the tools and the system prompt
    history: str = ""  # those, and the messages without their thinking
    previous: str = ""  # the latest thinking's signature

    def add(self, block: Block) -> None:
        if block.is_thinking:
            self.previous = digest(str(block.data.get("signature")))[:8]
        elif block.kind == "compaction" and _claims(block).get("standing") == digest(self.standing):
            self.history = _claims(block)["history"]  # the server's summary stands for the messages that it replaced
        elif not (block.is_deferred or is_attribution(block)):
            self.history = digest(self.history, block.key)
            if block.section != "messages":
                self.standing = self.history


def _signature(*claims: str) -> str:
    return f"{OURS}{'.'.join(claims)}.{digest(*claims)[:8]}"


def _claims(block: Block) -> dict[str, str]:
    """What its signature vouches for. Empty unless we signed it, and the signature is unedited."""
    names, claims = CLAIMS.get(block.kind, ()), str(block.data.get("signature")).split(".")[1:-1]
    is_whole = is_ours(block) and len(claims) == len(names) and block.data["signature"] == _signature(*claims)
    return dict(zip(names, claims, strict=True)) if is_whole else {}


def is_ours(block: Block) -> bool:
    return block.kind in CLAIMS and str(block.data.get("signature")).startswith(OURS)


def is_forged(block: Block) -> bool:
    return is_ours(block) and not _claims(block)


def has_other_summary(block: Block) -> bool:
    return _claims(block).get("summary") not in (None, digest(block.text))


def _compared_blocks(body: Json) -> list[Block]:
    """The order of keys and of tools does not count, and nor does white space at the ends of a text."""
    copy = json.loads(json.dumps(body, sort_keys=True))
    copy.get("tools", []).sort(key=lambda tool: str(tool.get("name")))
    blocks = request_blocks(copy)
    for block in blocks:
        if block.kind == "text":
            block.data["text"] = block.data["text"].strip()
    return with_definitions(blocks)


def _whole_past(body: Json) -> _Past:
    past = _Past()
    for block in _compared_blocks(body):
        past.add(block)
    return past


def sign(body: Json) -> str:
    """For the thinking in the reply to this request."""
    past = _whole_past(body)
    return _signature(past.history, past.previous)


def sign_summary(body: Json, summary: str) -> str:
    """Only a model that binds thinking vouches for the history, so that the thinking of later turns stays valid."""
    past, vouches = _whole_past(body), facts(body["model"]).binds_thinking != "never"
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
    if facts(body["model"]).binds_thinking == "never":
        return
    past = _Past()
    for block in _compared_blocks(body):
        claims = _claims(block) if block.is_thinking else {}
        if claims and (past.history != claims["history"] or past.previous not in ("", claims["previous"])):
            yield block
        past.add(block)
