"""What the stepper says at each step."""

from collections import Counter

from lessonlib.analysis.model_context import passes, reported_tokens
from lessonlib.analysis.steps import Step
from lessonlib.harness.halts import halt_sentence
from lessonlib.i18n import N_, _, count, join_names, join_sentences
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.harness_text import LAUNCHED, LOADERS, is_stand_in, is_summary, skill_bodies
from lessonlib.messages.json_values import shorten
from lessonlib.messages.pairing import with_calls
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.harness_events import Halted, Judged, Stored
from lessonlib.views.wording import unseen as unseen_wording
from lessonlib.views.wording.refusals import explain_refusal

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


def conversation_names(conversations: list[Conversation]) -> dict[Conversation, str]:
    """A role that several conversations have is numbered."""
    totals, so_far, names = Counter(each.role for each in conversations), Counter[str](), {}
    for conversation in conversations:
        role = conversation.role
        so_far[role] += 1
        kind = _("conversation") if role == "agent" else _(ROLES[role])
        names[conversation] = f"{kind} {so_far[role]}" if totals[role] > 1 else _(ROLES[role])
    return names


def request_label(number: int, exchange: Exchange) -> str:
    labels = {"subagent": _("subagent · {n}"), "summariser": _("summary · {n}"), "side": _("side · {n}")}
    label = labels.get(exchange.conversation.role, "{n}")
    return ("✗ " if exchange.error else "") + label.format(n=number)


def row_label(step: Step) -> str:
    if step.kind == "compaction":
        return _("compacted")
    sign, _name = unseen_wording.FIDELITIES.get(step.exchange.fidelity, ("", ""))
    return f"{request_label(step.number, step.exchange)} {sign}".rstrip()


def move(step: Step) -> str:
    """What goes where. A request that is refused never reaches the model."""
    return _("harness → API") if step.kind == "request" and step.exchange.error else _(MOVES[step.kind])


def dropped_heading(more: int) -> str:
    if more > 0:
        return _("▾ no longer there: these, and {blocks} before them").format(blocks=count(more, "block"))
    return _("▾ no longer there")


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
        return join_sentences(refusal, explain_refusal(step.exchange))
    if step.kind == "compaction":
        words = _("The harness compacts the history: a summary replaces {blocks}.")
        if not any(map(is_summary, step.moved)):
            words = _("The harness cuts {blocks} short, to make the history fit.")
        return words.format(blocks=count(len(step.dropped), "block"))
    return {"request": _sent, "reply": _replied, "result": _stored}[step.kind](step)


def why(step: Step) -> str:
    if step.kind != "refused":
        return step.exchange.reason.replace("。 ", "。") if step.kind == "reply" else ""  # the model joins with spaces
    paths = join_names(block.path for block in step.moved[:5])
    return shorten(step.exchange.error, 500) + (_(" See {paths}.").format(paths=paths) if paths else "")


def _is_reported(step: Step) -> bool:
    exchange = step.exchange
    return step.request is exchange.request and exchange.measured and bool(exchange.real or exchange.unknown)


def total_tokens(step: Step) -> int:
    """The one total of a request: what the API reported, or else the estimate."""
    return reported_tokens(step.exchange) if _is_reported(step) else step.seen.tokens(step.request)


def added_tokens(step: Step) -> int:
    """The part of the total that the API adds, and no block shows."""
    return step.request.estimate - sum(map(step.request.section_tokens, SECTIONS))


def sizes(step: Step) -> str:
    exchange, sent = step.exchange, step.exchange.request
    figures = {"n": step.number, "total": total_tokens(step), "added": added_tokens(step)}
    if step.request is not sent:
        return _("About {before:,} input tokens before, and {total:,} now.").format(before=sent.estimate, **figures)
    if _is_reported(step):
        words = _("Request {n}: {total:,} input tokens. {source} Counts for single blocks are estimates.")
    elif exchange.unknown:
        words = _("About {total:,} tokens of request {n} are known.")
    elif sent.tails["tools"]:
        words = _("Request {n} is about {total:,} tokens. The API adds {added} of them, to explain how to call tools.")
    else:
        words = _("Request {n} is about {total:,} tokens. The API adds {added} of them.")
    words = words.format(source=provenance(exchange.real), **figures)
    return join_sentences(words, unseen_wording.gap_size(exchange, step.seen))


def _bill(exchange: Exchange) -> str:
    listed = passes(exchange)
    if [kind for kind, _usage in listed] in ([], ["message"]):
        return ""
    entry = _("{kind}, {input:,} tokens in and {output:,} out")
    entries = [entry.format(kind=shorten(kind, 30), input=usage.total, output=usage.output) for kind, usage in listed]
    return _("The bill is in usage.iterations: {passes}.").format(passes=shorten(_("; ").join(entries), 200))


def _brief(call: Block) -> str:
    return call.text if len(call.text) <= 70 else f"{shorten(call.text, 60)})"


def _sent(step: Step) -> str:
    sentences = [_what_goes_out(step)]
    if any(block.section == "messages" and block.role == "system" for block in step.moved):
        sentences.append(_("The harness speaks in a system message, inside messages."))
    if step.request.settings.get("compaction"):
        sentences.append(_("It asks the API for a summary, and for no answer."))
    sentences += unseen_wording.shifts(step.seen, list(step.left), list(step.entered))
    if lost := _bodies_out_of_sight(step):
        sentences.append(_("The model no longer sees the body of {names}.").format(names=join_names(lost)))
    if not step.exchange.previous or step.exchange.continues_thread or step.unknown != step.exchange.previous.unknown:
        sentences.append(unseen_wording.gap(step.exchange))
    return join_sentences(*sentences)


def _bodies_out_of_sight(step: Step) -> list[str]:
    left = {block for block in step.left if block.role == "user" and step.seen.unseen[block].certain}
    if not left or not step.request.skills:
        return []
    bodies = skill_bodies(step.request.blocks())
    in_sight = {body.name for body in bodies if body.carrier not in step.seen.unseen}
    return sorted({body.name for body in bodies if body.carrier in left} - in_sight)


def _what_goes_out(step: Step) -> str:
    exchange, previous, role = step.exchange, step.exchange.previous, step.conversation.role
    if not previous and step.conversation.parent:
        return _("Request {n} starts the {role}'s own history.").format(n=step.number, role=_(ROLES[role]))
    if not previous and role == "side":
        return _("Request {n} is the client's own errand, outside the conversation.").format(n=step.number)
    if not previous:
        is_all = exchange.is_whole and not exchange.has_failed and not step.seen.fates
        words = _("Request {n} goes out. The model sees this, and no more.") if is_all else _("Request {n} goes out.")
        return words.format(n=step.number)
    if step.number == 1:
        words = _("Request 1 resends a conversation from before this trace, with {added}.")
    elif step.dropped:
        words = _("Request {n} goes out with {added}, and without {dropped} old.")
    elif not exchange.is_whole:  # what is missing may have changed
        words = _("Request {n} goes out with {added}, as far as the file shows.")
    elif step.moved:
        words = _("Request {n} sends everything again, plus {added}.")
    else:
        words = _("Request {n} repeats the one before.")
    words = words.format(n=step.number, added=count(len(step.moved), "new block"), dropped=len(step.dropped))
    if names := step.request.skills - previous.request.skills:
        words += _(" It is the first to carry the body of {names}.").format(names=join_names(sorted(names)))
    return words


def _replied(step: Step) -> str:
    response = step.exchange.response
    if calls := [_brief(block) for block in step.moved if block.kind == "tool_use"]:
        words = _("The model asks for {calls}.").format(calls=shorten(_(" and ").join(calls), 200))
    elif any(block.kind == "text" for block in step.moved):
        words = _("The model answers.")
    else:
        words = _("The reply has no words and no call.") if "content" in response else _("No reply was recorded.")
    if any(block.kind == "compaction" for block in step.moved):
        summary = _("The API returns a summary, in a compaction block.")
        words = join_sentences(summary, words) if len(step.moved) > 1 else summary
    if (stop := response.get("stop_reason")) not in (None, "end_turn", "tool_use", "compaction"):
        words += _(" It stopped early: {reason}.").format(reason=shorten(str(stop)))
    entered = unseen_wording.shifts(step.seen, [], list(step.entered))
    return join_sentences(words, *entered, _bill(step.exchange))


def _stored(step: Step) -> str:
    pairs = [(block, call) for block, call in with_calls(step.stored) if block in step.moved]
    results = [(block, call) for block, call in pairs if block.kind == "tool_result"]
    if len(results) != 1:
        return _("The harness stores {n} results, each under its call's id.").format(n=len(results))
    [(result, call)] = results
    name = call.name if call else _("an unknown call")
    if result.data.get("is_error"):
        return _("The harness stores an error as the result of {tool}.").format(tool=name)
    if result.references:
        words = _("The harness runs {tool}. Its result names {tools} in a tool_reference, and holds no definition.")
        return words.format(tool=name, tools=shorten(join_names(result.references), 120))
    by_harness = step.event.author == "harness" if isinstance(step.event, Stored) else is_stand_in(result.text)
    if name in LOADERS and by_harness and not skill_bodies(step.moved):
        return _("The harness stores a short note under the call's id, and no body.")
    if name in LOADERS and LAUNCHED.match(result.text):
        return _("The harness stores one line under the call's id, and the skill's body after it, as text.")
    if name in LOADERS and not step.conversation.inferred:  # where another harness keeps its skills does not show
        return _("The harness reads one file from disk, and stores its text under the call's id.")
    if name in step.conversation.subagents:
        return _("The subagent is done. Only its conclusion is stored in the parent's history.")
    return _("The harness runs {tool}, and stores the result under the call's id.").format(tool=name)
