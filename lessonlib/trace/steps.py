"""A trace as the steps that the stepper walks through, each with its one sentence."""

from dataclasses import dataclass, replace

from lessonlib.trace.blocks import LOADERS, Block, count, element_blocks, shorten
from lessonlib.trace.events import Exchange, Lane, Note
from lessonlib.trace.refusals import explain, offending_paths
from lessonlib.trace.store import Request, Store, differences
from lessonlib.trace.trace import Trace

GATE_SENTENCES = {
    ("gate", "allow"): "The gate allows {}.",
    ("gate", "ask"): "The gate holds {} until the user decides. Nothing has run.",
    ("gate", "deny"): "The gate denies {}. It will not run.",
    ("user", "allow"): "The user allows {}, this once.",
    ("user", "deny"): "The user denies {}. It will not run.",
}


@dataclass(frozen=True)
class Step:
    kind: str  # request, reply, refused, gate, result, compaction or stop
    sentence: str
    exchange: Exchange  # the lane's latest
    number: int  # of that request in the trace
    request: Request  # what the panes show
    stored: tuple[Block, ...] = ()  # in the history, but in no request yet
    moved: frozenset[str] = frozenset()  # paths of the blocks that this step is about
    dropped: tuple[Block, ...] = ()
    why: str = ""
    named: bool = False  # whether the reader must be told which lane this is
    beside: "Step | None" = None  # the parent's picture during a subagent's step, and the reverse just after

    @property
    def lane(self) -> Lane:
        return self.exchange.lane


def _paths(blocks: list[Block]) -> frozenset[str]:
    return frozenset(block.path for block in blocks)


def _brief(call: Block) -> str:
    return call.text if len(call.text) <= 70 else f"{shorten(call.text, 60)})"


def _sent(exchange: Exchange, number: int) -> Step:
    request, lane = exchange.request, exchange.lane
    dropped, added = exchange.changes
    if not exchange.previous:
        start = f"starts the {lane.name}'s own history" if lane.parent else "goes out. The model sees this, and no more"
        sentence = f"Request {number} {start}."
    elif number == 1:
        sentence = f"Request 1 resends a conversation from before this trace, with {count(len(added), 'new block')}."
    elif dropped:
        sentence = f"Request {number} goes out with {count(len(added), 'new block')}, and without {len(dropped)} old."
    elif added:
        sentence = f"Request {number} sends everything again, plus {count(len(added), 'new block')}."
    else:
        sentence = f"Request {number} repeats the one before."
    if exchange.previous and (names := request.skills - exchange.previous.request.skills):
        sentence += f" It is the first to carry the body of {', '.join(sorted(names))}."
    return Step("request", sentence, exchange, number, request, moved=_paths(added), dropped=tuple(dropped))


def _answered(sent: Step) -> Step:
    exchange, reply = sent.exchange, sent.exchange.reply
    step = replace(sent, dropped=())
    if exchange.error:
        paths = offending_paths(exchange)
        sentence = f"The API refuses request {sent.number} ({exchange.status}). {explain(exchange.error)}".strip()
        why = shorten(exchange.error, 500) + (f" See {', '.join(paths[:5])}." if paths else "")
        return replace(step, kind="refused", sentence=sentence, why=why, moved=frozenset(paths))
    calls = [_brief(block) for block in reply if block.kind == "tool_use"]
    stop = exchange.response.get("stop_reason")
    sentence = f"The model asks for {shorten(' and '.join(calls), 200)}." if calls else "The model answers."
    if not reply:
        sentence = "No reply was recorded." if "content" not in exchange.response else "The model's reply is empty."
    if stop not in (None, "end_turn", "tool_use"):
        sentence += f" It stopped early: {shorten(str(stop))}."
    return replace(step, kind="reply", sentence=sentence, why=exchange.reason, stored=tuple(reply), moved=_paths(reply))


def _stored(before: Step, blocks: list[Block]) -> Step:
    calls = {block.call_id: block for block in before.stored if block.kind == "tool_use"}
    results = [block for block in blocks if block.kind == "tool_result"]
    names = [str(calls[b.call_id].data.get("name")) if b.call_id in calls else "an unknown call" for b in results]
    if len(results) > 1:
        sentence = f"The harness stores {len(results)} results, each under its call's id."
    elif results and results[0].data.get("is_error"):
        sentence = f"The harness stores an error as the result of {names[0]}."
    elif names and names[0] in LOADERS:
        sentence = "The harness reads one file from disk, and stores its text under the call's id."
    elif names and names[0] in before.lane.subagents:
        sentence = "The subagent is done. Only its conclusion is stored in the parent's history."
    else:
        sentence = f"The harness runs {''.join(names)}, and stores the result under the call's id."
    stored = (*before.stored, *blocks)
    return replace(before, kind="result", sentence=sentence, why="", stored=stored, moved=_paths(blocks))


def _noted(before: Step, note: Note) -> Step:
    quiet = replace(before, kind=note.kind, why="", moved=frozenset(), dropped=(), beside=None)
    if note.kind == "result":
        index = -1 - len(before.stored)  # no request holds it yet, so it needs a path of its own
        return _stored(quiet, element_blocks("messages", index, {"role": "user", "content": note.data.get("content")}))
    if note.kind == "gate":
        calls = [b for b in before.stored if b.kind == "tool_use" and b.call_id == note.data.get("id")]
        sentence = GATE_SENTENCES.get((str(note.data.get("by")), str(note.data.get("verdict"))), "The gate saw {}.")
        return replace(quiet, sentence=sentence.format(_brief(calls[0]) if calls else "a call"), moved=_paths(calls))
    if note.kind == "compaction":
        tail = Store().add({"messages": note.data.get("messages")}).tails["messages"]
        request = replace(before.request, tails=before.request.tails | {"messages": tail})
        dropped, added = differences(before.request, request, before.stored)
        sentence = f"The harness compacts the history: a summary replaces {count(len(dropped), 'block')}."
        return replace(
            quiet, sentence=sentence, request=request, stored=(), moved=_paths(added), dropped=tuple(dropped)
        )
    return replace(quiet, sentence=str(note.data.get("message", "")))


def steps_of(trace: Trace) -> list[Step]:
    steps: list[Step] = []
    latest: dict[Lane, Step] = {}

    several = len({event.lane.name for event in trace.events if not event.lane.parent}) > 1

    def take(step: Step) -> None:
        step = replace(step, named=several or bool(step.lane.parent))
        beside = latest.get(step.lane.parent) if step.lane.parent else None
        if steps and steps[-1].lane.parent is step.lane and step.kind == "result":
            beside = steps[-1]
        latest[step.lane] = replace(step, beside=None)
        steps.append(replace(step, beside=beside and replace(beside, moved=frozenset(), dropped=(), beside=None)))

    number = 0
    for event in trace.events:
        before = latest.get(event.lane)
        if isinstance(event, Note):
            if before:
                take(_noted(before, event))
            continue
        if before and before.kind == "reply" and before.stored:  # no notes: the next request shows what the tools gave
            _, added = differences(before.request, event.request, before.stored)
            if any(block.kind == "tool_result" for block in added):
                take(_stored(before, [block for block in added if block.role == "user"]))
        number += 1
        take(sent := _sent(event, number))
        take(_answered(sent))
    return steps
