"""Traffic that another tool captured: bare request bodies, claude-trace's logs, and claude-tap's logs and exports."""

from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.replies import parse_reply
from lessonlib.messages.usage import whole
from lessonlib.trace.conversations import Log
from lessonlib.trace.events import Exchange
from lessonlib.trace.importers.json_lines import Values, seconds
from lessonlib.trace.importers.providers import CONVERSE, Route, own_name, reply_in, route_of
from lessonlib.trace.key_masking import with_keys_masked, without_keys
from lessonlib.trace.trace import Trace

BUNDLE, BUNDLED_RECORD, BLOB = (f"__claude_tap_{name}__" for name in ("compact_trace", "compact_record", "blob_ref"))
BESIDE_BODY = ("response", "turn", "timestamp", "duration_ms")  # in a line that holds both the request and its reply
BESIDE_REPLY = ("status", "status_code", "headers", "timestamp")
BODY_NAMES = ("body", "body_raw", "sse_events", "events")


class CaptureReader:
    def __init__(self, endpoint: str) -> None:
        self._endpoint, self._log = endpoint, Log()

    def read(self, line: Json, trace: Trace) -> None:
        """Add the line's exchange to the trace. A reply that cannot be read is raised after that."""
        request, response = as_dict(line.get("request")) or line, as_dict(line.get("response"))
        address = request.get("path") or request.get("url") or line.get("endpoint")
        route = route_of(str(address)) if address else Route(self._endpoint)
        if route.endpoint == CONVERSE:
            raise ValueError(_("it is a call to Bedrock's Converse API, whose bodies lessonlib cannot read"))
        # claude-tap's --format json keeps no path, no status, and of the settings only the model.
        is_abridged = request is line and "turn" in line and "response" in line
        if route.endpoint != self._endpoint or (is_abridged and line.get("messages") == []):
            trace.skipped += 1
            return
        body = request.get("body", request)
        body = parse_reply(body) if isinstance(body, str) else as_dict(body)
        if "messages" not in body:
            raise ValueError(_("it holds no request with messages"))
        if body is line and "response" in line:
            body = {name: value for name, value in line.items() if name not in BESIDE_BODY and value is not None}
        reply = with_keys_masked(_reply(line), as_dict(request.get("headers")), body)
        if model := own_name(body.get("model") or route.model or reply.get("model"), reply.get("model")):
            body = body | {"model": model}
        exchange = self._log.begin(body)
        exchange.time = seconds(request.get("timestamp") or line.get("timestamp"))
        if exchange.time and "turn" in line:  # claude-tap notes when the call ended
            exchange.time -= whole(line.get("duration_ms")) / 1000
        if is_abridged:
            exchange.fidelity, exchange.unanswered = "partial", not (reply.get("content") or reply.get("usage"))
        if not exchange.unanswered:
            answer(exchange, reply, response.get("status") or response.get("status_code") or line.get("status"))
        trace.events.append(exchange)
        if not exchange.error and not reply.keys() & {"content", "usage", "input_tokens"} and _holds_reply(line):
            raise ValueError(_("its reply is in no form that lessonlib can read, so it is shown without one"))


def as_sent(params: Json) -> Json:
    """The body for a call's parameters, as Claude Code notes them down. `betas` travel in a header."""
    body = {name: value for name, value in without_keys(params).items() if name != "betas"}
    return body | {"model": own_name(body["model"])} if "model" in body else body


def answer(exchange: Exchange, reply: Json, status: Any = None) -> None:
    if isinstance(status, int) and status >= 400 and "error" not in reply and "message" in reply:  # Bedrock's form
        reply = {"type": "error", "error": reply}
    exchange.response = reply
    exchange.status = status if isinstance(status, int) else 200 if reply else None


def _reply(line: Json) -> Json:
    response = line.get("response")
    found = [reply_in(as_dict(response).get(name)) for name in BODY_NAMES]
    if not isinstance(response, dict) or response.keys() & {"content", "usage", "error"}:
        found.append(reply_in(response))
    beside = {name: line[name] for name in ("usage", "stop_reason", "error") if line.get(name)}
    return beside | next(filter(None, found), {})


def _holds_reply(line: Json) -> bool:
    response = line.get("response")
    if not isinstance(response, dict):
        return bool(response)
    return any(value for name, value in response.items() if name not in BESIDE_REPLY)


def unbundled(values: Values) -> Values:
    """The values, with each compact export of claude-tap's as its records."""
    unknown = _("it is a claude-tap export of version {version}, and only version 1 is known")
    for number, value in values:
        if BUNDLE not in as_dict(value):
            yield number, value
        elif (version := as_dict(value[BUNDLE]).get("version")) != 1:
            yield number, ValueError(unknown.format(version=version))
        else:
            for record in as_list(value.get("records")):
                yield number, _restored(record, as_dict(value.get("blobs")))


def _restored(record: Any, blobs: Json) -> Any:
    """A large value stands once among the blobs: a field of a body, or an item of such a field."""

    def inflated(value: Any) -> Any:
        return blobs[value[BLOB]["hash"]]["payload"] if as_dict(value).keys() == {BLOB} else value

    if BUNDLED_RECORD not in as_dict(record):
        return record
    try:
        for side in ("request", "response"):
            body = as_dict(as_dict(record["record"].get(side)).get("body"))
            for name, value in body.items():
                body[name] = [inflated(item) for item in value] if isinstance(value, list) else inflated(value)
    except (KeyError, TypeError, AttributeError):
        return ValueError(_("one of its records needs a blob that it does not hold"))
    return record["record"]
