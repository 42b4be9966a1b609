"""The folder that Claude Code fills under OTEL_LOG_RAW_API_BODIES=file:DIR: a file for each request and each reply."""

from dataclasses import dataclass
from pathlib import Path

from lessonlib.i18n import _
from lessonlib.messages.blocks import Block, element_blocks
from lessonlib.messages.json_values import Json
from lessonlib.messages.request_store import Request, Store, backwards
from lessonlib.trace.conversations import Log
from lessonlib.trace.importers.captures import answer
from lessonlib.trace.importers.lines import Progress, as_object, noting, seconds, values_in
from lessonlib.trace.importers.providers import as_sent, own_name
from lessonlib.trace.keys import with_keys_masked
from lessonlib.trace.trace import Trace

REQUEST, RESPONSE, INDEX = ".request.json", ".response.json", "index.jsonl"


@dataclass(eq=False)
class _Call:
    request: Request
    time: float
    reply: Json | None = None


def is_body(file: Path) -> bool:
    return file.name.endswith((REQUEST, RESPONSE)) or file.name == INDEX


def read_bodies(files: list[Path], progress: Progress) -> Trace:
    trace, store = Trace(), Store()
    calls: dict[str, _Call] = {}
    replies: dict[str, tuple[Json, float]] = {}
    index: list[Json] = []
    for file in sorted(files, key=lambda each: each.stat().st_mtime):
        for number, value in [*values_in(file, progress)] or [(1, ValueError(_("it is empty")))]:
            with noting(trace.problems, file, number):
                body = as_object(value)
                if file.name == INDEX:
                    index.append(body)
                elif file.name.endswith(RESPONSE):
                    replies[file.name] = body, file.stat().st_mtime
                elif "messages" in body:
                    calls[file.name] = _Call(store.add(as_sent(body)), file.stat().st_mtime)
                else:
                    raise ValueError(_("it holds no request with messages"))
    has_replies = bool(replies)
    for line in index:
        call, name = calls.get(str(line.get("request_file"))), str(line.get("response_file"))
        if call and name in replies and not call.reply:
            call.reply = replies.pop(name)[0]
            call.time = min(call.time, seconds(line.get("timestamp")) or call.time)  # a copy's files are all new
    in_order = sorted(calls.values(), key=lambda call: call.time)
    _pair_by_content(in_order, replies)
    _pair_by_time(in_order, replies)
    trace.problems += [
        _("{name}: its request cannot be told, so its reply and usage are left out").format(name=name)
        for name in replies
    ]
    log = Log()
    for call in in_order:
        exchange = log.place(call.request)
        exchange.time, exchange.unanswered = call.time, has_replies and not call.reply
        answer(exchange, with_keys_masked(call.reply or {}, {}, {}))
        trace.events.append(exchange)
    return trace


def _gist(blocks: list[Block]) -> tuple[str, ...]:
    return tuple(block.call_id or block.text for block in blocks if block.kind in ("text", "tool_use"))


def _pair_by_content(calls: list[_Call], replies: dict[str, tuple[Json, float]]) -> None:
    """Older versions keep no index. A reply that a later request sends back shows which history it answered."""
    latest: dict[str, _Call] = {}  # by the key of its messages; of several attempts, the last one was answered
    answered: dict[tuple[str, ...], list[_Call]] = {}
    for call in calls:
        tail = call.request.tails["messages"]
        echo = next((link for link in backwards(tail) if link.blocks and link.blocks[0].role == "assistant"), None)
        if echo and echo.parent and echo.parent.key in latest:
            answered.setdefault(_gist(echo.blocks), []).append(latest[echo.parent.key])
        if tail:
            latest[tail.key] = call
    for name, (reply, _written_at) in [*replies.items()]:
        askers = answered.get(_gist(element_blocks("messages", 0, reply)), [])
        if asker := next((call for call in askers if not call.reply), None):
            asker.reply = replies.pop(name)[0]


def _pair_by_time(calls: list[_Call], replies: dict[str, tuple[Json, float]]) -> None:
    """A conversation's last reply goes to the latest unanswered request to its model that was written before it."""
    for name, (reply, time) in [*replies.items()]:
        model = str(own_name(reply.get("model")))
        for call in reversed(calls):
            if not call.reply and call.time <= time and model.startswith(str(call.request.settings.get("model"))):
                call.reply = replies.pop(name)[0]
                break
