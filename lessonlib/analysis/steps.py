"""A trace as the steps that the stepper walks through."""

from dataclasses import dataclass, replace
from typing import Literal

from lessonlib.analysis.model_context import ContextReader, Seen
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.messages.blocks import Block, element_blocks
from lessonlib.trace.events import Conversation, Exchange, Note
from lessonlib.trace.harness_events import Compacted, Event, Halted, Judged, Stored
from lessonlib.trace.request_store import Request, Store, differences
from lessonlib.trace.trace import Trace

Kind = Literal["request", "reply", "refused", "gate", "result", "compaction", "stop"]


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    kind: Kind
    exchange: Exchange  # the conversation's latest
    number: int  # of that request in the trace
    request: Request  # what the panes show
    seen: Seen  # what the model had of it
    stored: tuple[Block, ...] = ()  # in the history, but in no request yet
    moved: tuple[Block, ...] = ()  # the blocks that this step is about
    dropped: tuple[Block, ...] = ()
    left: tuple[Block, ...] = ()  # sent, and out of the context from this step on
    entered: tuple[Block, ...] = ()  # deferred tools that are in the context from this step on
    event: Event | None = None  # what the harness announced, if anything
    beside: "Step | None" = None  # the parent's picture during a subagent's step, and the reverse just after

    @property
    def conversation(self) -> Conversation:
        return self.exchange.conversation

    @property
    def unknown(self) -> tuple[str, ...]:
        return self.exchange.unknown

    def at_rest(self) -> "Step":
        """The same picture, with nothing on the move."""
        return Step(self.kind, self.exchange, self.number, self.request, self.seen, self.stored, event=self.event)


def _sent(exchange: Exchange, number: int, seen: Seen, before: Seen) -> Step:
    dropped, added = map(tuple, exchange.changes)
    left, entered = map(tuple, seen.since(before))
    return Step("request", exchange, number, exchange.request, seen, (), added, dropped, left, entered)


def _answered(sent: Step) -> Step:
    if sent.exchange.error:
        return replace(sent.at_rest(), kind="refused", moved=tuple(offending_blocks(sent.exchange)))
    reply = sent.exchange.reply
    seen = sent.seen.after(reply)
    entered = tuple(seen.since(sent.seen)[1])
    blocks = tuple(reply)
    return Step("reply", sent.exchange, sent.number, sent.request, seen, stored=blocks, moved=blocks, entered=entered)


def _stored(before: Step, blocks: list[Block]) -> Step:
    return replace(before.at_rest(), kind="result", stored=(*before.stored, *blocks), moved=tuple(blocks))


def _noted(before: Step, event: Event, reader: ContextReader) -> Step:
    quiet = replace(before.at_rest(), event=event)
    match event:
        case Stored(blocks):
            return _stored(quiet, element_blocks("messages", -1, {"role": "user", "content": blocks}))
        case Judged(call_id):
            calls = tuple(block for block in before.stored if block.kind == "tool_use" and block.call_id == call_id)
            return replace(quiet, kind="gate", moved=calls)
        case Compacted(messages):
            tail = Store().add({"messages": messages}).tails["messages"]
            request = replace(before.request, tails=before.request.tails | {"messages": tail})
            dropped, added = map(tuple, differences(before.request, request, before.stored))
            compacted = replace(quiet, kind="compaction", request=request, seen=reader.of_request(request, {}))
            return replace(compacted, stored=(), moved=added, dropped=dropped)
        case Halted():
            return replace(quiet, kind="stop")


def steps_of(trace: Trace) -> list[Step]:
    steps: list[Step] = []
    latest: dict[Conversation | None, Step] = {}
    reader = ContextReader()
    seen_by: dict[Exchange | None, Seen] = {}

    def take(step: Step) -> None:
        beside = latest.get(step.conversation.parent)
        if steps and steps[-1].conversation.parent is step.conversation and step.kind == "result":
            beside = steps[-1]
        latest[step.conversation] = step
        steps.append(replace(step, beside=beside.at_rest()) if beside else step)

    number = 0
    for entry in trace.events:
        before = latest.get(entry.conversation)
        if isinstance(entry, Note):
            if before:
                take(_noted(before, entry.event, reader))
            continue
        if before and before.kind == "reply" and before.stored:  # no notes: the next request shows what the tools gave
            _, added = differences(before.request, entry.request, before.stored)
            if any(block.kind == "tool_result" for block in added):
                take(_stored(before, [block for block in added if block.role == "user"]))
        number += 1
        sent = _sent(entry, number, reader.of(entry), seen_by.get(entry.previous) or Seen())
        take(sent)
        take(_answered(sent))
        seen_by[entry] = steps[-1].seen
    return steps
