"""Each fault in words: what happened, its fix, and the lesson that explains it."""

from typing import NamedTuple

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.wasted_tokens import ENOUGH_REPLIES
from lessonlib.analysis.contents import CUT_RESULT, OVERSIZED_RESULT
from lessonlib.i18n import N_, _, count, join_names, join_sentences
from lessonlib.messages.json_values import shorten
from lessonlib.views.wording.figures import numbered
from lessonlib.views.wording.miss_causes import miss_sentence
from lessonlib.views.wording.refusals import explain_refusal


class Advice(NamedTuple):
    lesson: str
    message: str
    fix: str = ""  # where it depends on the fault's form, it is in a table below


ADVICE = {
    "cache-break": Advice("06_cache_blocks", N_("The cache missed: {cause}.")),
    "uncached-prefix": Advice("06_cache_blocks", N_("A long prefix was sent again and again, with no breakpoint.")),
    "refused": Advice(
        "01_what_the_model_sees",
        N_("The API refused it: “{detail}”"),
        N_("A refused request gets no reply, and fails again if it is sent again as it is. Correct it."),
    ),
    "unused-tools": Advice(
        "09_layers_of_a_real_agent",
        N_("{tools} never called: {names}."),
        N_("Every definition is paid for in every request. Offer only the tools that the task may need."),
    ),
    "preloaded-body": Advice(
        "02_catalog_vs_body",
        N_("{n} skill bodies ride in system, needed or not: {names}."),
        N_(
            "Every body is paid for in every request. List the descriptions, and load a body on demand. "
            "The saving is for bodies that are never needed."
        ),
    ),
    "loaded-twice": Advice(
        "03_load_skill_round_trip",
        N_("The body of {name} is in the request more than once."),
        N_("A body stays in the history. Let the loader look there before it sends one again."),
    ),
    "unpaired-call": Advice(
        "03_load_skill_round_trip", "", N_("Each call needs one result with its id, at the start of the next message.")
    ),
    "rule-not-delegated": Advice(
        "04_subagent_boundaries",
        N_("The parent holds a rule for its helper about “{detail}”, and never passed it on."),
        N_("A helper sees only its task. Put the rule into that."),
    ),
    "prompt-only-permission": Advice(
        "05_permission_gates",
        N_("{name} ran with no sign of approval. Only the prompt guards it: “{detail}”"),
        N_("A model can be talked out of asking. Hold the call at a gate in the host."),
    ),
    "lost-skill": Advice(
        "08_history_only_grows",
        N_("The body of {name} was dropped from the history, and its rules with it."),
        N_("A summary or a cleared result does not keep rules. Protect the body, or load it again."),
    ),
    "repeated-result": Advice(
        "08_history_only_grows",
        N_("The tool “{name}” returned a large result that the history already held, word for word."),
        N_("A result stays in the history. When it is unchanged, return one line that says so."),
    ),
    "oversized-result": Advice(
        "08_history_only_grows",
        N_("The tool “{name}” returned more than {limit:,} tokens at once."),
        N_("Return at most {limit:,} tokens, and let the model ask for the next part, or search."),
    ),
}
PAIRING = {
    "stray result": N_("The result for {name} answers no call just before it."),
    "repeated result": N_("The call {name} has more than one result."),
    "late result": N_("The call to {name} has other text before its result."),
    "no result": N_("The call to {name} has no result."),
}
# By the form of a cache break or of an uncached prefix.
CACHE_FIXES = {
    "changed": N_(
        "A prefix is read only while it is unchanged. Keep it so, and put what changes after what does not, "
        "with a breakpoint between them."
    ),
    "dropped": N_("Keep the history whole while it fits. The saving allows for reading what was dropped."),
    "several": N_("Nothing is saved until every one of these changes is put right."),
    "lookback": N_("Keep a breakpoint where the last request had one, as well as the new one."),
    "pause": N_('Give every mark "ttl": "1h", in all conversations. The saving allows for the dearer writes.'),
    "at least": N_("It may save more, since only misses whose cause is certain are counted."),
    "break": N_("None is needed. An entry that goes unused expires, and taking a break is no fault."),
    "switched": N_("None is needed if you meant to switch. A switch costs least while the history is short."),
    "edited": N_("Each clearing breaks the cache. Clear more at once, and less often: see clear_at_least."),
    "left out": N_("None is needed if you meant the server to leave that out. The cache is lost from there on."),
    "reported": N_("A prefix is read only while it is unchanged. This file does not show what in it changed."),
    "untold": N_("Record whole requests, and send diagnostics.previous_message_id: the API then says what changed."),
    "history": N_("Set cache_control at the top level of each request, so that a breakpoint follows the history."),
    "block": N_("Put cache_control on {path}, the last block that repeats."),
    "inside": N_("Split {path} where it begins to differ, and put cache_control on the first part."),
    "moving": N_("In each request, put cache_control at the end of what the next will repeat, at first in {path}."),
    "full": N_("A request takes at most four marks, so take away an earlier one."),
}
WHERE_NO_FIX_PAYS = {
    "dropped": N_("Drop more at once, and less often. Keeping the whole history would have saved nothing here."),
    "pause": N_("None is needed. One-hour marks make every write dearer, and cannot be shown to pay here."),
    "minimum": N_("None is needed. A shorter prefix would be under the cache's minimum, and would cost more."),
}
IN_CLAUDE_CODE = {
    "pause": N_(
        "Start Claude Code with ENABLE_PROMPT_CACHING_1H=1. That is one switch for the whole session, subagents "
        "included, and the saving allows for all their dearer writes."
    ),
    "unused-tools": N_(
        "Every definition is paid for in every request. To hide a tool that you never need, put its bare name "
        "under permissions.deny in Claude Code's settings."
    ),
}
OUT_OF_REACH = N_("None is known. Claude Code builds its own requests, so no saving is claimed.")
GUESS = N_("This is a guess from wording.")


def message(evidence: Evidence) -> str:
    """It holds none of the figures that the finding gives beside it."""
    words, more = _(ADVICE[evidence.kind].message), ""
    match evidence.kind:
        case "cache-break" if evidence.detail == "untold":
            words = _("The cause cannot be told for the cache misses in {requests}, of about {tokens:,.0f} tokens.")
            return words.format(requests=numbered([bill.number for bill in evidence.payers]), tokens=evidence.tokens)
        case "cache-break" if evidence.miss:
            return words.format(cause=miss_sentence(evidence.bill, evidence.miss))
        case "uncached-prefix" if evidence.names:
            words = _("A long prefix was sent again and again, but its breakpoint is early, at {name}.")
        case "unpaired-call":
            words = _(PAIRING[evidence.detail])
        case "refused":
            more = explain_refusal(evidence.bill.exchange)
        case "unused-tools" if evidence.is_note and not evidence.detail:
            more = _("With fewer than {enough} requests, that does not show that they are not needed.")
            more = more.format(enough=ENOUGH_REPLIES)
        case "rule-not-delegated" | "prompt-only-permission":
            more = _(GUESS)
    names, n = shorten(join_names(evidence.names), 300), len(evidence.names)
    fields = {"name": shorten(names, 80) or "?", "names": names, "n": n, "tools": count(n, "tool")}
    return join_sentences(words.format(detail=shorten(evidence.detail, 200), limit=OVERSIZED_RESULT, **fields), more)


def fix(evidence: Evidence) -> str:
    form = evidence.kind if ADVICE[evidence.kind].fix else evidence.detail
    words = ADVICE[evidence.kind].fix or CACHE_FIXES[form]
    if evidence.is_claude_codes:
        words = OUT_OF_REACH
    elif not evidence.fix and evidence.payers and evidence.detail in WHERE_NO_FIX_PAYS:
        words = WHERE_NO_FIX_PAYS[evidence.detail]
    elif evidence.bill.exchange.from_claude_code:
        words = IN_CLAUDE_CODE.get(form, words)
    sentences = map(_, dict.fromkeys([words, *(CACHE_FIXES[other] for other in evidence.also if evidence.fix)]))
    return join_sentences(*sentences).format(limit=CUT_RESULT, path=evidence.block and evidence.block.path)
