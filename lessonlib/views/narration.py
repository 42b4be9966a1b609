"""What the stepper says at each step."""

from collections import Counter

from lessonlib.explain.steps import Step
from lessonlib.harness.events import Halted, Judged, Stored
from lessonlib.trace.events import Exchange, Lane
from lessonlib.views.i18n import N_, _, count
from lessonlib.views.problems import explain_refusal, halt_sentence
from lessonlib.wire.blocks import SECTIONS, Block
from lessonlib.wire.pairing import with_calls
from lessonlib.wire.plain import shorten
from lessonlib.wire.tags import FORKED, LOADERS, is_stand_in, is_summary, skill_bodies

MOVES = {
    "request": N_("harness → model"),
    "reply": N_("model → harness"),
    "refused": N_("API → harness"),
    "gate": N_("gate"),
    "result": N_("result → history"),
    "compaction": N_("summary → history"),
    "stop": N_("stopped"),
}
RULINGS = {
    ("gate", "allow"): N_("The gate allows {call}."),
    ("gate", "ask"): N_("The gate holds {call} until the user decides. Nothing has run."),
    ("gate", "deny"): N_("The gate denies {call}. It will not run."),
    ("user", "allow"): N_("The user allows {call}, this once."),
    ("user", "deny"): N_("The user denies {call}. It will not run."),
}
ROLES = {"agent": N_("agent"), "subagent": N_("subagent"), "summariser": N_("summariser"), "side": N_("side call")}


def lane_names(lanes: list[Lane]) -> dict[Lane, str]:
    """A role that several lanes have is numbered."""
    totals, seen, names = Counter(lane.role for lane in lanes), Counter[str](), {}
    for lane in lanes:
        seen[lane.role] += 1
        kind = _("conversation") if lane.role == "agent" else _(ROLES[lane.role])
        names[lane] = f"{kind} {seen[lane.role]}" if totals[lane.role] > 1 else _(ROLES[lane.role])
    return names


def request_label(number: int, exchange: Exchange) -> str:
    labels = {"subagent": _("helper · {n}"), "summariser": _("summary · {n}"), "side": _("side · {n}")}
    label = labels.get(exchange.lane.role, "{n}")
    return ("✗ " if exchange.error else "") + label.format(n=number)


def provenance(real: bool) -> str:
    return _("Real usage, as the API reported it.") if real else _("Offline API: token counts are estimates.")


def sentence(step: Step) -> str:
    if isinstance(step.event, Halted):
        return halt_sentence(step.event)
    if isinstance(step.event, Judged):
        ruling = RULINGS.get((step.event.by, step.event.verdict), RULINGS["gate", step.event.verdict])
        return _(ruling).format(call=_brief(step.moved[0]) if step.moved else _("a call"))
    if step.kind == "refused":
        refusal = _("The API refuses request {n} ({status}).").format(n=step.number, status=step.exchange.status)
        return f"{refusal} {explain_refusal(step.exchange.error)}".strip()
    if step.kind == "compaction":
        words = _("The harness compacts the history: a summary replaces {blocks}.")
        if not any(map(is_summary, step.moved)):
            words = _("The harness cuts {blocks} short, to make the history fit.")
        return words.format(blocks=count(len(step.dropped), "block"))
    return {"request": _sent, "reply": _replied, "result": _stored}[step.kind](step)


def why(step: Step) -> str:
    if step.kind != "refused":
        return step.exchange.reason if step.kind == "reply" else ""
    paths = ", ".join(block.path for block in step.moved[:5])
    return shorten(step.exchange.error, 500) + (_(" See {paths}.").format(paths=paths) if paths else "")


def sizes(step: Step) -> str:
    exchange, sent = step.exchange, step.exchange.request
    if step.request is not sent:
        words = _("An estimated {before:,} input tokens (tok) before, {now:,} now.")
        return words.format(before=sent.estimate, now=step.request.estimate)
    if exchange.measured and exchange.real:
        words = _("Request {n}: {total:,} input tokens. {source} Counts for single blocks are estimates.")
        return words.format(n=step.number, total=exchange.usage.total, source=provenance(True))
    words = _("Request {n}: an estimated {total:,} input tokens (tok), {added} of them added by the API.")
    return words.format(
        n=step.number, total=sent.estimate, added=sent.estimate - sum(map(sent.section_tokens, SECTIONS))
    )


def _brief(call: Block) -> str:
    return call.text if len(call.text) <= 70 else f"{shorten(call.text, 60)})"


def _sent(step: Step) -> str:
    previous = step.exchange.previous
    if not previous and step.lane.parent:
        return _("Request {n} starts the {role}'s own history.").format(n=step.number, role=_(ROLES[step.lane.role]))
    if not previous:
        return _("Request {n} goes out. The model sees this, and no more.").format(n=step.number)
    if step.number == 1:
        words = _("Request 1 resends a conversation from before this trace, with {added}.")
    elif step.dropped:
        words = _("Request {n} goes out with {added}, and without {dropped} old.")
    elif step.moved:
        words = _("Request {n} sends everything again, plus {added}.")
    else:
        words = _("Request {n} repeats the one before.")
    words = words.format(n=step.number, added=count(len(step.moved), "new block"), dropped=len(step.dropped))
    if names := step.request.skills - previous.request.skills:
        words += _(" It is the first to carry the body of {names}.").format(names=", ".join(sorted(names)))
    return words


def _replied(step: Step) -> str:
    response = step.exchange.response
    if calls := [_brief(block) for block in step.moved if block.kind == "tool_use"]:
        words = _("The model asks for {calls}.").format(calls=shorten(_(" and ").join(calls), 200))
    elif step.moved:
        words = _("The model answers.")
    else:
        words = _("The model's reply is empty.") if "content" in response else _("No reply was recorded.")
    if (stop := response.get("stop_reason")) not in (None, "end_turn", "tool_use"):
        words += _(" It stopped early: {reason}.").format(reason=shorten(str(stop)))
    return words


def _stored(step: Step) -> str:
    pairs = [(block, call) for block, call in with_calls(step.stored) if block in step.moved]
    results = [(block, call) for block, call in pairs if block.kind == "tool_result"]
    if len(results) != 1:
        return _("The harness stores {n} results, each under its call's id.").format(n=len(results))
    [(result, call)] = results
    name = call.name if call else _("an unknown call")
    if result.data.get("is_error"):
        return _("The harness stores an error as the result of {tool}.").format(tool=name)
    by_harness = step.event.author == "harness" if isinstance(step.event, Stored) else is_stand_in(result.text)
    if name in LOADERS and by_harness and not skill_bodies(step.moved):
        return _("The harness stores a short note under the call's id, and no body.")
    if name in LOADERS and FORKED.match(result.text):
        return _("The skill ran in a context of its own. Only its conclusion is stored here.")
    if name in LOADERS:
        return _("The harness reads one file from disk, and stores its text under the call's id.")
    if name in step.lane.subagents:
        return _("The subagent is done. Only its conclusion is stored in the parent's history.")
    return _("The harness runs {tool}, and stores the result under the call's id.").format(tool=name)
