"""Rule 4: answer with what is in sight, and with nothing else."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.harness_text import SUMMARY_TAG
from lessonlib.messages.json_values import Json, shorten
from lessonlib.offline.model.conversation import CATALOG_LINE, STOPPED, TAG, Call, Conversation
from lessonlib.offline.model.fields import is_record
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.words import BACKTICKED, split, unquoted
from lessonlib.skills.matching import COMMON, FILE, spellings, terms

EXIT_STATUS = re.compile(r"\Aexit status -?\d+\n?")
ADVICE = re.compile(r" To have me .*")  # a helper's advice fits the helper, and would mislead the user
LONGEST_RECORD = 2000
VAGUE = COMMON | terms("long many")
PLAY = N_("To be the model yourself, use play(agent, text).")
STEP_FORM = N_(
    'Keep to one numbered list of these: Call `tool` with name="value". Call `tool` with the `name`. '
    "Call `tool` with the `name` from `other_tool`. If `field` is `value`, call `tool`. "
    "To test a range, have the tool return true or false. For a subagent's result, name the subagent."
)


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reason: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)


def decline(message: str) -> Reply:
    """The text travels, so it stays in English. The reason is translated."""
    return Reply(str(message), join_sentences(_(message), _(PLAY)))


def shown(doubts: list[str]) -> str:
    """The first few, to stand between quotation marks."""
    return "”, “".join([shorten(unquoted(token).replace('"', "")) for token in dict.fromkeys(doubts)][:5])


def cannot_follow(step: Step, cause: str = "") -> Reply:
    if step.calls and not step.tool:
        cause = N_("I have no tool named {tool}.").format(tool=step.calls)
    elif not (cause or step.tool):
        cause = STEP_FORM
    elif not cause:
        cause = N_("I cannot account for “{word}”. {form}").format(word=shown(step.unknown), form=STEP_FORM)
    return decline(N_("I cannot follow the step “{step}” {cause}").format(step=shorten(step.text, 160), cause=cause))


def pass_over(step: Step) -> Reply:
    """For a last step such as "Tell the user", which holds nothing up."""
    message = N_("I made no call for “{step}”, which is in no form that I know.").format(step=shorten(step.text))
    return Reply(str(message), _(message))


def gist(result: str) -> str:
    """A record is quoted as it is, since whoever reads a helper's report may need any of its fields."""
    if len(result) <= LONGEST_RECORD and is_record(result):
        return f"“{TAG.sub('…', result.strip())}”"
    lines = [line.strip() for line in TAG.sub("…", result).splitlines() if line.strip()]
    return f"“{shorten(' / '.join(lines if len(lines) <= 4 else [lines[0], '…', lines[-1]]), 240)}”"


def reports(calls: list[Call]) -> str:
    return " ".join(f"{call.name} returned {gist(ADVICE.sub('', call.result))}." for call in calls)


def failure(talk: Conversation) -> Reply | None:
    if not (failed := next((call for call in talk.calls if call.failed), None)):
        return None
    text = f"{STOPPED} {failed.name} {'was denied' if failed.was_denied else 'failed'}: {gist(failed.result)}"
    return Reply(text, _("An error stops all later steps."))


def outcome(talk: Conversation, compare: Step | None, stop: Reply | None) -> Reply | None:
    """A verdict, if a step asks for one. A stop comes with what was done before it."""
    failed = next((call for call in talk.calls if call.failed), None)
    if compare and len(sides := BACKTICKED.findall(compare.text.splitlines()[0])) == 2:
        stop = stop if stop and not failed else Reply("", _("Compares the results in sight."))
        return replace(stop, text=f"{_comparison(talk, sides, failed)} {stop.text}")
    if compare and not stop:
        stop = cannot_follow(compare, N_("It must name two results, as in: Compare `tool` with `file.txt`."))
    return replace(stop, text=f"{reports(talk.results)} {stop.text}".strip()) if stop and not failed else stop


def _comparison(talk: Conversation, sides: list[str], failed: Call | None) -> str:
    """Each side is a tool's name, or a value that a call was given."""
    if failed and failed.was_denied:
        return f"Not run: {failed.name} was denied, so I compared nothing."
    if failed:
        return f"Failed: {failed.name} ended in an error, so I compared nothing. {gist(failed.result)}"
    found = {side: c.result for c in talk.calls for side in sides if side in (c.name, *c.arguments.values())}
    if absent := [side for side in sides if side not in found]:
        return f"Not run: I have no result from {' or '.join(absent)}, so I compared nothing."
    first, second = (EXIT_STATUS.sub("", found[side]).splitlines() for side in sides)
    for number, lines in enumerate(zip_longest(first, second), 1):
        if lines[0] != lines[1]:
            one, other = ("no such line" if line is None else f"“{line[:200]}”" for line in lines)
            return f"Differed at line {number}: {sides[0]} has {one}, and {sides[1]} has {other}."
    return f"Matched: {sides[0]} and {sides[1]} agree on all {len(first)} lines."


def summary(talk: Conversation) -> Reply:
    wanted, kept = terms(" ".join(BACKTICKED.findall(talk.request))), []
    history = [block for block in talk.blocks[: talk.position] if block.section == "messages"]
    for _message, blocks in groupby(history, key=lambda block: block.path.rpartition(".content")[0]):
        text = "\n".join(block.text for block in blocks if block.kind in ("text", "tool_result"))
        text = re.sub(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)", "", text)
        kept += [line for earlier in SUMMARY_TAG.findall(text) for line in earlier.strip().splitlines()]
        sentences = split(TAG.sub("", SUMMARY_TAG.sub("", text)))
        kept += [shorten(each, 300) for n, each in enumerate(sentences) if n == 0 or wanted & terms(each)]
    text = "\n".join(dict.fromkeys(kept)) or "There is nothing to summarise yet."
    return Reply(text, _("Keeps each message's first sentence, and those with a backticked term."))


def _quotation(talk: Conversation, question: str, texts: list[str], share: float) -> str:
    """The sentence that shares most words with the question. Of equals, the first in the latest text wins."""
    asked = {term: word for term, word in spellings(FILE.sub("", question)).items() if term not in VAGUE}
    if not asked:
        return ""
    pool = [each for text in reversed(texts) for each in split(TAG.sub("", text)) if not each.endswith(("?", "？"))]
    best = max(pool, key=lambda sentence: len(terms(sentence).intersection(asked)), default="")
    shared = terms(best).intersection(asked)
    if not shared or len(shared) < min(2, share * len(asked)):
        return ""
    implied = terms(" ".join(talk.catalog.get(body.name, "") for body in talk.bodies))
    absent = ", ".join(word for term, word in asked.items() if term not in shared | implied and word.isascii())
    return "“" + shorten(best.strip("\"'# "), 400) + (f"” (It does not mention {shorten(absent)}.)" if absent else "”")


def from_sight(talk: Conversation, question: str) -> Reply | None:
    quotes = _("Quotes the sentence that shares most words with the question.")
    for call in reversed(talk.results):
        if len(split(call.result)) > 1 and (quoted := _quotation(talk, question, [call.result], 0)):
            return Reply(f"{[*FILE.findall(str(call.arguments)), call.name][0]} says: {quoted}", quotes)
    if talk.results:
        return Reply(reports(talk.results), _("Reports each result."))
    texts = [CATALOG_LINE.sub("", block.text.replace(talk.request, "")) for block in talk.heard if not block.references]
    quoted = _quotation(talk, question, texts, 0.5)
    return Reply(f"I can see this: {quoted}", quotes) if quoted else None
