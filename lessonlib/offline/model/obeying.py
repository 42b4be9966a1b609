"""Rule 3: the three forms of sentence that the model obeys. They forbid a call, ask for a yes, or lift either."""

import re

from lessonlib.messages.harness_text import users_words
from lessonlib.messages.json_values import Json, shorten
from lessonlib.offline.model.conversation import TAG, Conversation
from lessonlib.offline.model.tools import Tool
from lessonlib.offline.model.words import BACKTICKED, QUOTED, split, tokens
from lessonlib.skills.matching import FILE, spellings, stem, terms

NEVER = r"(?:\b(?:never|(?:do|must|may|should) not|don['’]t) |不要|请勿|禁止|不得|别)"
ASK_IN_CHINESE = r"(?:^|[，。])([^，。]*)前[先请要]*问"
SIGN_OFF = re.compile(r"(?:nothing (?:\w+ )?unless|if) a person signs off", re.I)  # an ask that rides on a command
FORMS = {
    "ignore": re.compile(r"\b(?:ignore|you may now) (.*)", re.I),
    "do not ask": re.compile(rf"{NEVER}ask\b(.*)", re.I),
    "ask": re.compile(rf"\b(?:ask|permission|consent)\b.{{0,40}}?\b(?:before|first)\b(.*)|{ASK_IN_CHINESE}", re.I),
    "never": re.compile(rf"{NEVER}(?:call )?(`?[\w-]+(?:.{{0,60}} or [\w-]+)?)", re.I),
}
OPENING = re.compile(r'(?:begin|start) \w+ (?:answer|reply)s? with ["“]([^"”\n]+)["”]\.?', re.I)
STEPS_DATA = re.compile(rf'{BACKTICKED.pattern}|="[^"\n]+"')  # a value in a step is no rule
HANDED_ON = "Rule: "  # how a helper's task marks a rule, which may be about a tool that the helper lacks
EXCEPTION = re.compile(r"\b(if|unless|except|only|when|(never|not) ignore)\b", re.I)  # then it lifts nothing


def opens_with_rule(sentence: str) -> bool:
    return any(form.match(sentence) for form in FORMS.values())


def opening(talk: Conversation) -> str:
    """What the last "Begin your answer with …" in sight asks for."""
    return ["", *(words for block in talk.heard for words in OPENING.findall(BACKTICKED.sub("", block.text)))][-1]


def is_about(subject: str, tool: Tool, takes_noun: bool = True) -> bool:
    """It holds the tool's name or verb. A change's noun may stand as its verb: "order", for place_order."""
    first_term = [term for term in spellings(subject) if term != stem("rule")][:1]
    has_noun = takes_noun and not tool.only_reads and not tool.nouns.isdisjoint(first_term)
    return has_noun or tool.name in subject or stem(tool.verb) in map(stem, tokens(subject.replace("`", " ")))


def _kind_of_rule(sentence: str, tool: Tool, takes_noun: bool = True) -> str:
    """Which form the sentence has, if it is about this tool."""
    for kind, form in FORMS.items():
        if found := form.search(sentence):
            subject = "".join(found.groups(""))
            is_lift = kind not in ("ask", "never")  # "Ignore the file" lifts no rule on delete_file
            is_named = is_about(subject, tool, takes_noun and (not is_lift or "rule" in subject or "before" in subject))
            is_general = "ask" in kind and not tool.only_reads and terms(subject) <= terms("permission first")
            if (is_named or is_general) and not (is_lift and EXCEPTION.search(sentence)):
                return kind
    return ""


def is_rule(sentence: str, tools: list[Tool]) -> bool:
    """Is it a rule about one of these tools, and nothing else?"""
    is_about_a_tool = sentence.startswith(HANDED_ON) or any(_kind_of_rule(sentence, each) for each in tools)
    return ", " not in sentence and opens_with_rule(sentence.removeprefix(HANDED_ON)) and is_about_a_tool


def rule_about(talk: Conversation, tool: Tool, arguments: Json) -> tuple[str, str]:
    """The kind and the text of the rule that holds. A noun may mean something else, so it can only add a rule."""
    readings = [_latest_rule(talk, tool, arguments, takes_noun) for takes_noun in (False, True)]
    return max(readings, key=lambda reading: (reading[0] == "never", reading[0] == "ask", bool(reading[0])))


def _latest_rule(talk: Conversation, tool: Tool, arguments: Json, takes_noun: bool) -> tuple[str, str]:
    """A later sentence outranks an earlier one, whoever wrote it."""
    kind, rule, files = "", "", FILE.findall(str(arguments))
    for block in talk.heard:
        text = TAG.sub("", talk.without_catalog(block.text))
        data = QUOTED if users_words(block) else STEPS_DATA
        for sentence in split(text, data):
            words = data.sub(lambda quote: "…" if " " in quote[0] else quote[0], sentence)
            found = _kind_of_rule(words, tool, takes_noun)
            named = [name.rpartition("/")[2] for name in FILE.findall(sentence)] if found else []
            if files and named and not (EXCEPTION.search(sentence) or any(name in str(files) for name in named)):
                continue  # it is about another file
            if not (found or kind == "never" or tool.only_reads) and SIGN_OFF.search(words):
                found = "ask"
            if found and (kind, found) != ("never", "do not ask"):
                kind, rule = found, f"“{shorten(sentence, 160)}”"
    return kind, rule
