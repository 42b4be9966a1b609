"""The offline model: a literal instruction follower, and a pure function of the request. Its rules are in the docs."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from lessonlib.i18n import _, join_names
from lessonlib.messages.harness_text import ASKS_FOR_SUMMARY
from lessonlib.messages.json_values import Json, as_dict, dump, shorten
from lessonlib.offline.model import answers, english, omissions
from lessonlib.offline.model.accounting import Doubt, doubts_about_chinese, doubts_from_rules
from lessonlib.offline.model.arguments import Intent, fill
from lessonlib.offline.model.chinese import word_behind
from lessonlib.offline.model.choosing import choose, explain_choice, score
from lessonlib.offline.model.clause_doubts import doubts_about_clause
from lessonlib.offline.model.forcing import Shaper, forced_call
from lessonlib.offline.model.holds import hold_on, is_understood
from lessonlib.offline.model.matching import Clause, clauses_of
from lessonlib.offline.model.planning import REQUEST, Step, standing_texts, steps_in
from lessonlib.offline.model.scene import QUESTION_TO_USER, Scene, read_scene
from lessonlib.offline.model.step_doubts import doubts_about_step
from lessonlib.offline.model.toolkit import parameters, search_arguments, task_parameter
from lessonlib.offline.model.words import (
    GUARDS,
    LIST_ITEM,
    QUOTED,
    VERBS,
    VETOES,
    files_in,
    guards_in,
    says,
    sentences,
    stem,
    verb_of,
)
from lessonlib.offline.refusal import Refusal


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reason: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    asks_user: bool = False
    holds_back: bool = False  # it saw a call to make, and did not make it


def respond(body: Json) -> Reply:
    scene, choice = read_scene(body), as_dict(body.get("tool_choice"))
    if choice.get("type") in ("none", "tool"):
        scene.finder = scene.finder if scene.finder.get("name") == choice.get("name") else {}
        scene.tools = {name: tool for name, tool in scene.tools.items() if name == choice.get("name")}
        scene.loader = scene.loader if scene.loader in scene.tools else ""
    forced = choice.get("type") in ("any", "tool")
    if not forced and _wants_summary(scene.request):
        reason = _("Keeps each message's first sentence, and those with a backticked term.")
        reply = Reply(answers.summary(scene), reason)
    else:
        reply = _decide(scene)
        if not reply.calls:
            reply = replace(reply, text=f"{answers.opening(scene)} {reply.text}".strip())
    if reply.calls:
        calls = [(name, _as_written(scene, arguments)) for name, arguments in reply.calls]
        return replace(reply, calls=calls[:1] if choice.get("disable_parallel_tool_use") else calls)
    if forced and not scene.tools and "input_schema" in scene.finder:
        scene.tools = {scene.finder["name"]: scene.finder}
        scene.calls += scene.searches
    if forced and scene.tools:
        name, arguments, reason = forced_call(scene, reply.text, reply.holds_back)
        if reply.holds_back:
            reason += f" {reply.reason}"
        return Reply(reason=reason, calls=[(name, _as_written(scene, arguments))])
    wanted = as_dict(as_dict(body.get("output_config")).get("format") or body.get("output_format"))
    if schema := as_dict(wanted.get("schema")):
        results = [call.result for call in reversed(scene.calls) if not call.failed]
        shaper = Shaper(schema, [*results, scene.typed], reply.text)
        return Reply(dump(shaper.shape(schema)), _("Fills the schema from fields in sight.") + shaper.admission)
    return reply


def _as_written(scene: Scene, arguments: Json) -> Json:
    """A tool that is handed the request, or a clause of it, gets the user's own words."""
    if scene.request == scene.typed:
        return arguments
    return {
        slot: scene.as_written(value) if isinstance(value, str) and " " in value else value
        for slot, value in arguments.items()
    }


def _wants_summary(request: str) -> bool:
    """Of the conversation: not of a file, and not "do not summarise"."""
    asked = ASKS_FOR_SUMMARY.search(request)
    if not asked or guards_in(request[: asked.start()][-30:], VETOES):
        return False
    sentence = QUOTED.sub("", sentences(request[asked.start() :])[0])
    return not files_in(sentence) or "conversation" in sentence


def _decide(scene: Scene) -> Reply:
    asked = [sentence for sentence in sentences(scene.request) if not is_understood(scene, sentence)]
    if len(asked) == 1 and (names := answers.inventory(scene, asked[0])):
        return Reply(names, _("Reads out what the request offers."))
    # A step of the user's own that names its tool asks for no skill.
    topic = LIST_ITEM.sub(lambda item: "" if says(english.CALLS_BY_NAME, item[2]) else item[0], scene.typed)
    scores = score(scene.catalog, topic)
    tried = {str(value) for call in scene.calls if call.is_load for value in call.arguments.values()}
    in_sight = {body.name for body in scene.bodies}
    wanted = [entry.name for entry in choose(scores) if entry.name not in tried | in_sight]
    if wanted and scene.loader:
        properties, required = parameters(scene.tools[scene.loader])
        slot = [*required, *properties, "name"][0]
        return Reply(reason=explain_choice(scores), calls=[(scene.loader, {slot: name}) for name in wanted])

    standing = standing_texts(scene, scores)
    steps = steps_in(scene, standing)
    clauses = clauses_of(scene, frozenset(s.text for s in steps if s.origin == REQUEST and (s.tool or s.compares)))
    rules = [rule for _origin, text in standing for rule in omissions.instructions_in(scene, text, steps)]
    compare = next((step for step in steps if step.compares), None)
    reply = _stop_at_error(scene) or _follow_steps(scene, steps, clauses, rules)
    if not (reply or compare):
        reply = _follow_request(scene, steps, clauses, rules)
    if reply and (reply.calls or reply.asks_user):
        return reply
    may_search = not reply and scene.finder and not (scene.searches and scene.calls)
    if may_search and (lacking := omissions.lacking_a_tool(scene, steps, clauses)):
        return _search(scene, lacking)
    if reply and scene.results and not scene.failure:
        called = f"I had called {', '.join(call.name for call in scene.results)}."
        reply = replace(reply, text=f"{called if compare else answers.reports(scene.results)} {reply.text}")
    admission = "" if reply else omissions.admission(scene, steps, clauses)
    if compare:
        stopped = f" {reply.text}" if reply and not scene.failure else ""
        reason = _("Follows step {number} of {origin}, from the results in sight.").format(**compare.place)
        if reply and reply.holds_back:
            reason = reply.reason
        reply = Reply(answers.comparison(scene, compare) + stopped, reason)
    elif not reply and wanted and not scene.calls:
        text = f"{wanted[0]} fits this request, but I have no load_skill tool to get its body."
        reply = Reply(text, explain_choice(scores))
    elif not reply:
        text, reason = answers.answer(scene, partial(_would_follow, scene, steps, rules))
        reply = Reply(text, f"{reason} {explain_choice(scores)}" if scores and not scene.calls else reason)
    passed_over = omissions.passed_over(scene, steps, clauses, rules)
    return replace(reply, text=reply.text + admission, reason=reply.reason + passed_over)


def _search(scene: Scene, words: list[str]) -> Reply:
    """Search for a tool once, and then say what came of it."""
    if scene.searches:
        last = scene.searches[-1]
        outcome = f"the search failed: {answers.gist(last.result)}" if last.failed else "found none that fits."
        return Reply(f"I searched for a tool ({', '.join(words[:8])}), and {outcome}", _("It searches only once."))
    name, reason = scene.finder["name"], _("No tool in sight fits the request, so it searches for one.")
    if "input_schema" not in scene.finder:  # it is the server's, which is not simulated
        return Reply(f"No tool in sight fits, and I have no result from {name}.", reason)
    return Reply(reason=reason, calls=[(name, search_arguments(scene.finder, words))])


def _stop_at_error(scene: Scene) -> Reply | None:
    if not (failed := scene.failure):
        return None
    what = "was denied" if failed.denied else "failed"
    text = f"I stopped, because {failed.name} {what}: {answers.gist(failed.result)}"
    return Reply(text, _("An error stops all later steps."))


def _follow_steps(scene: Scene, steps: list[Step], clauses: list[Clause], rules: list[str]) -> Reply | None:
    """The next call, or the reason to stop. None when all is done."""
    unclaimed = [call.name for call in scene.results]
    for step in (step for step in steps if step.tool):
        if step.tool in unclaimed:
            unclaimed.remove(step.tool)
            continue
        intent = fill(scene, step.tool, step=step.text)
        if step.tool != scene.loader or all(call.arguments != intent.arguments for call in scene.calls):
            doubts = doubts_about_step(scene, step, intent, steps, clauses)
            left = omissions.left_to_a_gate(scene, step.tool)
            reason = _("Follows step {number} of {origin}.").format(**step.place)
            return _attempt(scene, [intent], doubts, rules, reason + left)
    return None


def _follow_request(scene: Scene, steps: list[Step], clauses: list[Clause], rules: list[str]) -> Reply | None:
    """Likewise, for the tools that no step names."""
    stepped = {step.tool for step in steps}
    unclaimed = [call.name for call in scene.results]
    seen: list[Intent] = []
    for clause in clauses:
        batch = [intent for intent in clause.intents if intent.tool not in stepped and intent not in seen]
        seen += batch
        while batch and batch[0].tool in unclaimed:
            unclaimed.remove(batch.pop(0).tool)
        if batch:
            doubts = doubts_about_clause(scene, clause, clauses)
            reason = _("The request plainly matches {tool}.").format(tool=batch[0].tool)
            reply = _attempt(scene, batch, doubts, rules, reason)
            is_wish = clause.kind == "question" or clause.verb in VERBS or stem(clause.verb) == verb_of(batch[0].tool)
            if reply.calls or reply.asks_user or not is_wish or not _would_follow(scene, steps, rules, batch[0].tool):
                return reply
            wording = answers.wording_for(scene, batch[0].tool)
            stop = "." if wording and not reply.text.rstrip("”").endswith(tuple(".?!。？！")) else ""
            return replace(reply, text=reply.text + stop + wording)
        if clause.intents and task_parameter(scene.tools[clause.intents[0].tool]):
            break  # the helper was given the rest
    return None


def _would_follow(scene: Scene, steps: list[Step], rules: list[str], tool: str) -> bool:
    """Would a bare step get this tool called, with the rules in sight?"""
    intent, hold = fill(scene, tool), hold_on(scene, tool, {})
    is_refused = (hold and hold.kind == "never") or scene.consent.get(tool) is False
    doubts = doubts_from_rules(scene, intent, rules)
    return not (is_refused or any(step.tool or step.compares for step in steps) or any(doubt.words for doubt in doubts))


def _attempt(scene: Scene, batch: list[Intent], doubts: Iterable[Doubt], rules: list[str], reason: str) -> Reply:
    name = batch[0].tool
    holds = {hold.kind: hold for intent in batch if (hold := hold_on(scene, name, intent.arguments))}
    told = {kind: f"“{shorten(hold.sentence, 160)}”" for kind, hold in holds.items()}
    if "never" in told:
        rule = told["never"]
        return _held(f"I did not call {name}, because I was told: {rule}", _("Held by {rule}").format(rule=rule))
    if scene.consent.get(name) is False:
        return _held(f"I did not call {name}, because you said no.", _("The user declined."))
    from_rules = (doubts_from_rules(scene, intent, rules) for intent in batch)
    for doubt in chain(doubts, doubts_about_chinese(scene, batch[0]), *from_rules):
        if doubt.words:
            return _doubting(scene, name, doubt)
    if "ask" in told and name not in scene.consent:
        shown = (", ".join(f"{slot}={dump(value)}" for slot, value in each.arguments.items()) for each in batch)
        question = QUESTION_TO_USER + " and ".join(f"{name}({arguments})" for arguments in shown)
        reason = _("Held by {rule}").format(rule=told["ask"])
        return Reply(f"{question}? Say yes, and I will go on.", reason, asks_user=True, holds_back=True)
    if missing := [slot for intent in batch for slot in intent.missing]:
        return Reply(f"I stopped: I found no value for the argument “{missing[0]}” of {name}.", reason)
    if "lifted" in told:
        reason += " " + _("Does not ask, because of {rule}").format(rule=told["lifted"])
    return Reply(reason=reason, calls=[(intent.tool, intent.arguments) for intent in batch])


def _doubting(scene: Scene, tool: str, doubt: Doubt) -> Reply:
    """Name the three words that weigh most, as the user wrote them."""
    text = scene.as_written(doubt.text)
    ranked = sorted(doubt.words, key=lambda word: word not in GUARDS and word.isascii())
    weightiest = list(dict.fromkeys(word_behind(word, text) for word in ranked[:20]))[:3]
    quoted, text = [f"“{shorten(word, 40)}”" for word in weightiest], shorten(text, 160)
    reason = _("Cannot account for {words} in “{text}”").format(words=join_names(quoted), text=text)
    return _held(f"I did not call {tool}, because I cannot account for {', '.join(quoted)} in “{text}”", reason)


def _held(text: str, reason: str) -> Reply:
    return Reply(text, reason, holds_back=True)


def scripted(item: Any, body: Json) -> Reply:
    """One line of a script: a text, a (tool, arguments) pair, a list of those, or a function that returns one."""
    item = item(body) if callable(item) else item
    parts = item if isinstance(item, list) else [item]
    calls = [part for part in parts if not isinstance(part, str)]
    if not all(isinstance(call, tuple) and [*map(type, call)] == [str, dict] for call in calls):
        raise Refusal(f"A scripted reply is a text, a (tool name, arguments) tuple, or a list of those, not {item!r}.")
    text = " ".join(part for part in parts if isinstance(part, str))
    return Reply(text, _("Scripted: this reply was written in advance."), calls)
