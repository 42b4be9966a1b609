"""The Messages API as Vertex and Bedrock carry it: the model in the path, and their own streams and errors."""

import base64
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.replies import assemble, parse_reply

MESSAGES, COUNT_TOKENS, CONVERSE = "/messages", "/messages/count_tokens", "/converse"
VERTEX = re.compile(r"/publishers/anthropic/models/([^/]+):(?:rawPredict|streamRawPredict)$")
BEDROCK = re.compile(r"/model/(.+)/(invoke|invoke-with-response-stream|converse|converse-stream)$")
BEDROCK_MODEL = re.compile(r"(?:^|[./])anthropic\.(claude-[\w-]+?)(?:-v\d+)?(?::\w+)*$")
VERTEX_MODEL = re.compile(r"(claude-[\w-]+?)(?:-v\d+)?@(\w+)")
BEDROCK_CHUNK = re.compile(r'"bytes":\s*"([A-Za-z0-9+/=]*)"')  # in binary frames that a capture kept as text
BEDROCK_FAILURE = re.compile(r'(\w+Exception).{0,200}?(\{"message":\s*"(?:[^"\\]|\\.)*+")', re.S)


class Route(NamedTuple):
    endpoint: str  # empty for one that is not the Messages API
    model: str = ""


def route_of(address: str) -> Route:
    path = unquote(urlsplit(address).path).rstrip("/")
    if vertex := VERTEX.search(path):
        return Route(COUNT_TOKENS) if vertex[1] == "count-tokens" else Route(MESSAGES, vertex[1])
    if bedrock := BEDROCK.search(path):
        model, endpoint = bedrock[1], CONVERSE if bedrock[2].startswith("converse") else MESSAGES
        if "claude" in model:
            return Route(endpoint, model)
        return Route(endpoint if model.startswith("arn:") else "")  # an application's profile hides its model
    return Route(next((endpoint for endpoint in (MESSAGES, COUNT_TOKENS) if path.endswith(endpoint)), ""))


def own_name(model: Any, answering: Any = None) -> Any:
    """Anthropic's id for a provider's, by which it is priced. Where only the reply names the model, that one's."""
    if not isinstance(model, str):
        return model
    if bedrock := BEDROCK_MODEL.search(model):
        return bedrock[1]
    if vertex := VERTEX_MODEL.fullmatch(model):
        return f"{vertex[1]}-{vertex[2]}" if vertex[2].isdigit() else vertex[1]
    return own_name(answering) if answering and model.startswith("arn:") else model


def reply_in(body: Any) -> Json:
    """The message or refusal in a response's body: JSON, a list of events, or the text of a stream."""
    if isinstance(body, str):
        return parse_reply(body) or _bedrock_stream(body)
    if not isinstance(body, list):
        return as_dict(body)
    events = [as_dict(as_dict(event).get("data", event)) for event in body]
    refusal = next((event for event in events if "error" in event and "type" not in event), {})  # Vertex's form
    return assemble([_unwrapped(event) for event in events]) or refusal


def _bedrock_stream(text: str) -> Json:
    events = [_unwrapped({"bytes": chunk}) for chunk in BEDROCK_CHUNK.findall(text)]
    if events and (failure := BEDROCK_FAILURE.search(text[text.rfind('"bytes"') :][:5000])):
        events.append({"type": "error", "error": {"type": failure[1], **parse_reply(failure[2] + "}")}})
    return assemble(events)


def _unwrapped(event: Json) -> Any:
    with suppress(KeyError, TypeError, ValueError, RecursionError):
        return json.loads(base64.b64decode(event.get("chunk", event)["bytes"]))
    return event
