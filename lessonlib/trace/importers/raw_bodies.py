"""The folder that Claude Code fills under OTEL_LOG_RAW_API_BODIES=file:DIR: a file for each request and each reply."""

from dataclasses import dataclass
from pathlib import Path

from lessonlib.i18n import _
from lessonlib.messages.blocks import element_blocks
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import facts
from lessonlib.terminal import printable
from lessonlib.trace.continuation import gist
from lessonlib.trace.conversations import Log
from lessonlib.trace.importers.captures import answer, as_sent
from lessonlib.trace.importers.json_lines import Values, as_object, noting, seconds
from lessonlib.trace.key_masking import with_keys_masked
from lessonlib.trace.request_store import Request, backwards
from lessonlib.trace.trace import Trace

REQUEST, RESPONSE, INDEX = ".request.json", ".response.json", "index.jsonl"


@dataclass(eq=False)
class _Call:
    request: Request
    time: float
    reply: Json | None = None


def read_bodies(files: dict[Path, Values]) -> Trace:
    trace, log = Trace(), Log()
    calls: dict[str, _Call] = {}  # by the name of the file, like the replies
    replies: dict[str, tuple[Json, float]] = {}
    index: list[Json] = []
    for file, values in files.items():
        if file.name.endswith(RESPONSE):  # even an empty one shows that a request was answered
            replies[file.name] = {}, file.stat().st_mtime
        for number, value in [*values] or [(1, ValueError(_("it is empty")))]:
            with noting(trace.problems, file, number):
                body = as_object(value)
                if file.name.endswith(INDEX):
                    index.append(body)
                elif file.name.endswith(RESPONSE):
                    replies[file.name] = body, file.stat().st_mtime
                elif "messages" in body:
                    calls[file.name] = _Call(log.store.add(as_sent(body)), file.stat().st_mtime)
                else:
                    raise ValueError(_("it holds no request with messages"))
    has_replies = bool(replies)
    for line in index:
        call, name = calls.get(str(line.get("request_file"))), str(line.get("response_file"))
        if call and name in replies and not call.reply:
            call.reply = replies.pop(name)[0]
            call.time = min(call.time, seconds(line.get("timestamp")) or call.time)  # a copy's files are all new
    in_order = sorted(calls.values(), key=lambda call: call.time)
    _pair_without_index(in_order, replies)
    left_out = _("{name}: its request cannot be told, so its reply and usage are left out")
    trace.problems += [printable(left_out.format(name=name)) for name in replies if replies[name][0]]
    for call in in_order:
        exchange = log.place(call.request)
        exchange.time, exchange.unanswered, exchange.from_claude_code = call.time, has_replies and not call.reply, True
        answer(exchange, with_keys_masked(call.reply or {}, {}, {}))
        trace.events.append(exchange)
    return trace


def _pair_without_index(calls: list[_Call], replies: dict[str, tuple[Json, float]]) -> None:
    """A reply that is sent back shows which history it answered. Any other goes to the only request that it can."""
    latest: dict[str, _Call] = {}  # by the key of its messages; of several attempts, the last one was answered
    askers: dict[tuple[str, ...], list[_Call]] = {}  # by the gist of the reply
    for call in calls:
        tail = call.request.tails["messages"]
        echo = next((link for link in backwards(tail) if link.blocks and link.blocks[0].role == "assistant"), None)
        if echo and echo.parent and echo.parent.key in latest:
            askers.setdefault(gist(echo.blocks), []).append(latest[echo.parent.key])
        latest[tail.key if tail else ""] = call
    for name, (reply, _written_at) in [*replies.items()]:
        echoed = askers.get(gist(element_blocks("messages", 0, reply)), [])
        if waiting := [call for call in echoed if call.reply is None]:
            waiting[0].reply = replies.pop(name)[0]
    unechoed = {*latest.values()}.difference(*askers.values())
    for name, (reply, written_at) in [*replies.items()]:
        waiting = [call for call in unechoed if call.reply is None and call.time <= written_at]
        model = facts(reply.get("model"))
        waiting = [call for call in waiting if not reply or facts(call.request.settings.get("model")) == model]
        if len(waiting) == 1:
            waiting[0].reply = replies.pop(name)[0]
