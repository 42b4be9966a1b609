"""Each fault in words: its kind, what happened, its fix, and the lesson that explains it."""

from lessonlib.analysis import faults
from lessonlib.analysis.audit import LEAST_LOSS
from lessonlib.analysis.faults import Fault, Waste
from lessonlib.analysis.wasted_tokens import CUT_RESULT, ENOUGH_REPLIES, OVERSIZED_RESULT
from lessonlib.i18n import N_, _, count, join_names, join_sentences
from lessonlib.messages import models
from lessonlib.messages.json_values import shorten
from lessonlib.views.problems import explain_refusal
from lessonlib.views.strip import miss_sentence

LESSONS = {
    "cache-break": "06_cache_blocks",
    "uncached-prefix": "06_cache_blocks",
    "refused": "01_what_the_model_sees",
    "unused-tools": "09_layers_of_a_real_agent",
    "preloaded-body": "02_catalog_vs_body",
    "loaded-twice": "03_load_skill_round_trip",
    "unpaired-call": "03_load_skill_round_trip",
    "rule-not-delegated": "04_subagent_boundaries",
    "prompt-only-permission": "05_permission_gates",
    "lost-skill": "08_history_only_grows",
    "repeated-result": "08_history_only_grows",
    "oversized-result": "08_history_only_grows",
}
FIXES = {
    "refused": N_("A refused request gets no reply, and fails again if it is sent again as it is. Correct it."),
    "unused-tools": N_("Every definition is paid for in every request. Offer only the tools that the task may need."),
    "preloaded-body": N_(
        "Every body is paid for in every request. List the descriptions, and load a body on demand. "
        "The saving is for bodies that are never needed."
    ),
    "loaded-twice": N_("A body stays in the history. Let the loader look there before it sends one again."),
    "unpaired-call": N_("Each call needs one result with its id, at the start of the next message."),
    "rule-not-delegated": N_("A helper sees only its task. Put the rule into that."),
    "prompt-only-permission": N_("A model can be talked out of asking. Hold the call at a gate in the host."),
    "lost-skill": N_("A summary or a cleared result does not keep rules. Protect the body, or load it again."),
    "repeated-result": N_("A result stays in the history. When it is unchanged, return one line that says so."),
    "oversized-result": N_("Return at most {limit:,} tokens, and let the model ask for the next part, or search."),
}
CACHE_FIXES = {
    "changed": N_("A prefix is read only while it is unchanged. Keep it so, and put what changes after what does not."),
    "expired": N_('Give the marks "ttl": "1h". The saving allows for the dearer writes.'),
    "lookback": N_("Keep a breakpoint where the last request had one, as well as the new one."),
    "edited": N_("Each clearing breaks the cache. Clear more at once, and less often: see clear_at_least."),
    "unknown": N_("Send diagnostics.previous_message_id, and the API will say whether the prefix changed."),
    "hidden": N_("Record whole requests, to see what changed."),
}
PAIRING = {
    "stray result": N_("The result for {name} answers no call just before it."),
    "repeated result": N_("The call {name} has more than one result."),
    "late result": N_("The call to {name} has other text before its result."),
    "no result": N_("The call to {name} has no result."),
}
GUESS = N_("This is a guess from wording.")


def numbered(numbers: tuple[int, ...]) -> str:
    """So many requests, and which."""
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        listed = f"{numbers[0]}–{numbers[-1]}"
    else:
        listed = shorten(join_names(map(str, numbers)), 60)
    return _("{requests} ({numbers})").format(requests=count(len(numbers), "request"), numbers=listed)


def worded(fault: Fault, waste: Waste) -> tuple[str, str]:
    """Its kind, and what happened."""
    match fault:
        case faults.CacheBreak():
            return "cache-break", _cache_break(fault, waste)
        case faults.UncachedPrefix():
            return "uncached-prefix", _uncached_prefix(fault)
        case faults.RepeatedResult(tool=tool):
            words = _("The tool “{tool}” returned a large result that the history already held, word for word.")
            return "repeated-result", words.format(tool=shorten(tool) or "?")
        case faults.OversizedResult(tool=tool):
            words = _("The tool “{tool}” returned more than {limit:,} tokens at once.")
            return "oversized-result", words.format(tool=shorten(tool) or "?", limit=OVERSIZED_RESULT)
        case faults.Refused(message=message):
            words = _("The API refused it: “{message}” {why}")
            return "refused", words.format(message=shorten(message, 200), why=explain_refusal(message)).strip()
        case faults.UnusedTools(names=names):
            words = _("{tools} never called, at about {tokens:,.0f} tokens in all: {names}.")
            if fault.is_note:
                doubt = _("With fewer than {enough} requests, that does not show that they are not needed.")
                words = join_sentences(words, doubt)
            tools, listed = count(len(names), "tool"), shorten(join_names(names), 300)
            return "unused-tools", words.format(tools=tools, tokens=waste.tokens, names=listed, enough=ENOUGH_REPLIES)
        case faults.PreloadedBodies(names=names):
            words = _("{n} skill bodies ride in system, needed or not: {names}.")
            return "preloaded-body", words.format(n=len(names), names=shorten(join_names(names), 200))
        case faults.LoadedTwice(name=name):
            return "loaded-twice", _("The body of {name} is in the request more than once.").format(name=name)
        case faults.LostSkill(name=name):
            words = _("The body of {name} was dropped from the history, and its rules with it.")
            return "lost-skill", words.format(name=name)
        case faults.UnpairedCall(how=how, name=name):
            return "unpaired-call", _(PAIRING[how]).format(name=name)
        case faults.RuleNotDelegated(phrase=phrase):
            words = _("The parent holds a rule for its helper about “{phrase}”, and never passed it on.")
            return "rule-not-delegated", join_sentences(words.format(phrase=shorten(phrase)), _(GUESS))
        case faults.PromptOnlyPermission(tool=tool, rule=rule):
            words = _("{tool} ran with no sign of approval. Only the prompt guards it: “{rule}”")
            return "prompt-only-permission", join_sentences(words.format(tool=tool, rule=shorten(rule, 100)), _(GUESS))
    raise TypeError(fault)


def _cache_break(fault: faults.CacheBreak, waste: Waste) -> str:
    words = _(
        "The cache missed: {cause}. About {tokens:,.0f} tokens were paid for again in {n}, ${cost:.4f} extra "
        "at the prices of {date}."
    )
    if fault.is_note or not waste.is_priced:
        words = _("The cache missed: {cause}. About {tokens:,.0f} tokens that were cached went unread in {n}.")
    extra = sum(miss.lost_dollars for miss in fault.misses)
    cause, requests = miss_sentence(fault.misses[0]), numbered(fault.requests)
    return words.format(cause=cause, tokens=waste.tokens, n=requests, cost=extra, date=models.AS_OF)


def _uncached_prefix(fault: faults.UncachedPrefix) -> str:
    words = _("A prefix of up to {tokens:,} tokens was sent again in {n}, with no breakpoint.")
    if fault.mark:
        words = _("A prefix of up to {tokens:,} tokens was sent again in {n}, but its breakpoint is early, at {path}.")
    return words.format(tokens=fault.longest, n=numbered(fault.requests), path=fault.mark and fault.mark.path)


def fix_for(kind: str, fault: Fault, waste: Waste) -> str:
    match fault:
        case faults.CacheBreak(misses=misses) if misses[0].cause == "expired" and waste.dollars is None:
            return _("Send the next request sooner. Marks that last an hour would have saved nothing here.")
        case faults.CacheBreak(misses=misses) if misses[0].dropped_tokens >= LEAST_LOSS:
            if waste.dollars is None:
                return _("Drop more at once, and less often. Keeping the whole history would have saved nothing here.")
            return _("Keep the history whole while it fits. The saving allows for reading what was dropped.")
        case faults.CacheBreak(misses=misses):
            return _(CACHE_FIXES[misses[0].cause])
        case faults.UncachedPrefix(ends_inside=True, block=block) if block:
            words = _("Split {path} where it begins to differ, and put cache_control on the first part.")
            return words.format(path=block.path)
        case faults.UncachedPrefix(grows=False, block=block) if block:
            return _("Put cache_control on {path}, the last block that repeats.").format(path=block.path)
        case faults.UncachedPrefix():
            return _("Set cache_control at the top level of each request, so that a breakpoint follows the history.")
    return _(FIXES[kind]).format(limit=CUT_RESULT)
