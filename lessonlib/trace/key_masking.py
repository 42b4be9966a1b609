"""Keep keys out of a trace. Some servers quote the key that they refuse, and under any status."""

import re
from collections.abc import Mapping
from typing import Any

from lessonlib.messages.json_values import Json, as_dict, as_list

SECRET_HEADER = re.compile(r"key|token|secret|auth|cookie", re.I)
ANTHROPIC_KEY = re.compile(r"sk-ant-[\w-]{8,}")  # for a capture that has masked its headers, or kept none
SHORTEST = 8
SHORTEST_IN_CONTENT = 20  # a local server takes any word for a key, and the model may well use that word


def without_keys(body: Json) -> Json:
    """`mcp_servers` is the one place where a body carries a key."""
    if not isinstance(servers := body.get("mcp_servers"), list):
        return body
    keyless = [{k: v for k, v in as_dict(server).items() if k != "authorization_token"} for server in servers]
    return body | {"mcp_servers": keyless}


def with_keys_masked(reply: Json, headers: Mapping[str, Any], body: Json) -> Json:
    """The reply to a request that had these headers and this body. Escapes and deltas can hide a key until parsed."""
    values = [value for name, value in headers.items() if SECRET_HEADER.search(name)]
    values += [as_dict(server).get("authorization_token") for server in as_list(body.get("mcp_servers"))]
    words = re.split(r"[\s;,'\"\[\]]+", " ".join(map(str, values)))  # "Bearer KEY", or a list of values
    keys = sorted({word for word in words if len(word) >= SHORTEST}, key=len, reverse=True)
    long_keys = [key for key in keys if len(key) >= SHORTEST_IN_CONTENT]
    return {
        name: _masked(value, long_keys, by_form=False) if name == "content" else _masked(value, keys, by_form=True)
        for name, value in reply.items()
    }


def _masked(value: Any, keys: list[str], by_form: bool) -> Any:
    if not keys and not by_form:
        return value
    if isinstance(value, dict):
        return {name: _masked(item, keys, by_form) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, keys, by_form) for item in value]
    if not isinstance(value, str):
        return value
    for key in keys:
        value = value.replace(key, "[key]")
    return ANTHROPIC_KEY.sub("[key]", value) if by_form else value
