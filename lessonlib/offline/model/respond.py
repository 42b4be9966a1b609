"""One reply: choose a skill, follow steps and commands, or answer from what is in sight."""

import re
from dataclasses import replace

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.harness_text import ASKS_FOR_SUMMARY
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.offline.model import answering, forcing
from lessonlib.offline.model.answering import Reply as Reply
from lessonlib.offline.model.commands import handover_in
from lessonlib.offline.model.conversation import MAY_I, Conversation
from lessonlib.offline.model.following import Job
from lessonlib.offline.model.obeying import opening
from lessonlib.offline.model.words import is_question
from lessonlib.skills.matching import choose, explain_choice, score, spellings, terms

AGAIN = re.compile(r"\b(it|try|and) again\b", re.I)
GREETING = re.compile(r"(?:(hello|hi|hey|你好)|thanks|thank you|谢谢)\W*", re.I)
STATEMENT = re.compile(r"(the|my|our|i|we|it|this|there|never|do not|don't)\b|[^，]{0,20}[是叫]", re.I)
NOT_UNDERSTOOD = "I did not understand that, and did nothing. I match words, and found no tool or skill that fits"


def respond(body: Json) -> Reply:
    talk, choice = Conversation(body), as_dict(body.get("tool_choice"))
    if (reply := _decide(talk)).calls:
        return replace(reply, calls=reply.calls[:1]) if choice.get("disable_parallel_tool_use") else reply
    if choice.get("type") in ("any", "tool") and talk.tools:
        return forcing.forced_call(talk, reply.text)
    wanted = as_dict(as_dict(body.get("output_config")).get("format") or body.get("output_format"))
    return forcing.structured(talk, schema, reply.text) if (schema := as_dict(wanted.get("schema"))) else reply


def _decide(talk: Conversation) -> Reply:
    if ASKS_FOR_SUMMARY.match(talk.request.removeprefix("Please ")):
        return answering.summary(talk)
    is_direct = talk.request.lstrip("1. ").startswith("Call `") or handover_in(talk.request, talk.ordinary_tools)
    scores = [] if is_direct else score(talk.catalog, talk.request)
    chosen, held = [entry.name for entry in choose(scores)], [body.name for body in talk.bodies]
    loaded = [value for call in talk.loads for value in call.arguments.values()]
    if (wanted := [name for name in chosen if name not in held + loaded]) and talk.loader:
        calls = [(talk.loader.name, {talk.loader.required[0]: name}) for name in wanted]
        return Reply(reason=explain_choice(scores), calls=calls)
    # A body applies if it fits the request, was loaded for it, is asked for again, or is always there.
    applies = chosen + loaded or (held[-1:] if AGAIN.search(talk.request) else [])
    applies += [body.name for body in talk.bodies if body.name not in talk.catalog or body.carrier.role == "system"]
    job = Job(talk, {body.name: body.text for body in talk.bodies if body.name in applies})
    reply = answering.failure(talk) or job.next_reply()
    if not (reply and (reply.calls or reply.text.startswith(MAY_I))):
        reply = answering.outcome(talk, job.comparison, reply) or _answer(talk, job, explain_choice(scores))
    return reply if reply.calls else replace(reply, text=f"{opening(talk)} {reply.text}".strip())


def _answer(talk: Conversation, job: Job, scores: str) -> Reply:
    """When no step or command has a call to make."""
    question = " ".join(command.text for command in job.commands if is_question(command.text))
    unclear = [step for step in job.steps + [each for each in job.commands if each.calls] if step.unknown]
    passed_over = answering.cannot_follow(unclear[0]) if unclear else Reply()
    if talk.results and unclear and unclear == job.steps[-1:] and not (unclear[0].tool or "`" in unclear[0].text):
        passed_over = answering.pass_over(unclear[0])
    if reply := answering.from_sight(talk, question):
        text = f"{reply.text} {passed_over.text}" if talk.results else reply.text
        return Reply(text, reason=join_sentences(reply.reason, job.skipped, passed_over.reason))
    if greeting := GREETING.fullmatch(talk.request):
        return Reply("Hello! What shall we work on?" if greeting[1] else "You are welcome.", _("A greeting."))
    finder = None if talk.calls else talk.finder  # until it has searched, a tool that it lacks may be out of sight
    if unclear and (talk.loads or unclear[0] in job.commands) and not finder:
        return passed_over
    if talk.loads:
        return answering.decline(N_("I have read the skill. It gives me no step to take, such as: 1. Call `tool`."))
    words = list(spellings(talk.request).values())[:6]
    is_statement = not question and (STATEMENT.match(talk.request) or not (job.commands and words))
    if finder and not is_statement:
        reason = _("No tool in sight fits the request, so it searches for one.")
        slot = finder.required[0]
        return Reply("", reason, [(finder.name, {slot: ("|" if slot == "pattern" else " ").join(words)})])
    asked = terms(talk.request)
    suggested = [tool for tool in talk.ordinary_tools if not unclear and (tool.is_harmless or not question)]
    nearest = max(suggested, key=lambda tool: len(asked & terms(f"{tool.name} {tool.purpose}")), default=None)
    advice = passed_over.reason or join_sentences(_(nearest.advice) if nearest else "", _(answering.PLAY))
    reason = join_sentences(_("It finds no call to make."), scores if talk.catalog else "", advice)
    if talk.finder and talk.calls:
        text = f"I searched for a tool ({', '.join(words)}), and found none that fits all of your words."
        return Reply(text, join_sentences(_("It searches only once."), reason))
    if nearest and nearest.nouns & asked and not is_statement:
        return Reply(f"I did nothing, because I call a tool only on wording that I know. {nearest.advice}", reason)
    if question:
        return Reply("I cannot see an answer: I found no sentence or tool that fits your words.", reason)
    if is_statement:
        return Reply("Noted. I did nothing." if talk.ordinary_tools else "Noted.", reason)
    return Reply(f"{NOT_UNDERSTOOD} enough of these: {', '.join(words)}.", reason)
