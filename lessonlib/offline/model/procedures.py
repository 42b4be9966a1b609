"""Finds the steps of a skill or a system prompt: one list, of numbered lines and those that open with "Call"."""

import re
from dataclasses import replace

from lessonlib.offline.model.obeying import EXCEPTION, is_about, opens_with_rule
from lessonlib.offline.model.steps import Step, step_in
from lessonlib.offline.model.tools import FILES, Tool
from lessonlib.offline.model.values import with_word_quoted
from lessonlib.offline.model.words import LIMITS, QUOTED, is_value, split, tokens

LONG_QUOTE = QUOTED.pattern.replace(r"\n", "")  # it may run over several lines
# A line break inside a sentence. One that ends a heading, or stands in a quoted text, is kept.
WRAP = re.compile(rf'(?P<kept>^#.*\n|{LONG_QUOTE})|(?<=[\w,`"]) *\r?\n[ \t]*(?=[a-z])', re.M)
UNNUMBERED = r"(?:[-*] +)?(?=(?:first|then|finally)?,? ?call |调用|if `.{0,200}`,? call )"
INDENTED = r"\n(?:[ \t\r]*\n)*\1[ \t]+"  # further than the indent in the first group
# Its indent, its number, and its text with the lines that are indented under it.
ITEM = re.compile(rf"^([ \t]*)(?:(\d+)[.)、] *|{UNNUMBERED})(\S.*(?:{INDENTED}(?!\d+[.)] )\S.*)*)", re.I | re.M)
CONDITION = re.compile(r"[#* -]*(if|unless|otherwise|never|do not|如果).*[:：]$|#+ *(if|unless|otherwise)\b", re.I)
EXAMPLE = re.compile(r"(\bexamples?|\be\.g|例如|示例)\W*$", re.I)
NESTED = re.compile(rf"^([ \t]*)(\S.*){INDENTED}{UNNUMBERED}", re.I | re.M)  # a line with a call under it
RESTRICTS = re.compile(r"\b(only|unless|except|skip)\b", re.I)
SOME_STEPS = re.compile(r"(?<!these )step|steps \w", re.I)  # "Only use these steps." holds none back
REMARK = re.compile(", ")
TEMPLATE = re.compile(r"\{\w+\}|<\w+>|^\$[A-Za-z]|^\[\w+\]$")
VARIABLE = re.compile(r"[a-z_][\w.]*")


def steps_in(procedure: str, skill: str, tools: list[Tool]) -> list[Step]:
    procedure = WRAP.sub(lambda found: found["kept"] or " ", procedure)
    parts = ITEM.split(procedure)
    numbers, texts = parts[2::4], parts[3::4]
    items = [(number, text.strip()) for number, text in zip(numbers, texts, strict=True) if not _is_rule(text)]
    if not items:
        return []
    prose = [[line.strip() for line in text.splitlines() if line.strip() and not _is_rule(line)] for text in parts[::4]]
    leads = dict.fromkeys(line.strip() for _indent, line in NESTED.findall(procedure))
    # Any of these could make the steps a branch or an example.
    doubts = [line for line in prose[0] if CONDITION.match(line) or (line in leads and EXCEPTION.search(line))]
    doubts += [*filter(_is_rule, leads), *filter(EXAMPLE.search, prose[0][-1:])]
    doubts += [line for between in prose[1:-1] for line in between]
    doubts += [f"1. {text}" for number, text in items[1:] if number == "1"]
    steps = [replace(_step(text, tools), skill=skill) for _number, text in items]
    around = split(f"{parts[0]}\n{parts[-1]}")
    limits = [sentence for sentence in around if RESTRICTS.search(sentence) and not opens_with_rule(sentence)]
    return [replace(step, unknown=step.unknown or doubts[:1] or _limits_on(step, limits)) for step in steps]


def _limits_on(step: Step, limits: list[str]) -> list[str]:
    """As "Only renew in term time." or "Skip step 2 in May." may be, though it stands outside the list."""
    if not (step.tool and step.is_change):
        return []
    return [each for each in limits if SOME_STEPS.search(each) or is_about(RESTRICTS.sub("", each), step.tool)]


def _is_rule(text: str) -> bool:
    return not re.search(r"[:\n]", text.strip()) and opens_with_rule(text.lstrip(" -*"))


def _step(text: str, tools: list[Tool]) -> Step:
    """A remark such as "minus the fee" could alter a value, so only a call with none, or a file's reading, has one."""
    step = replace(step_in(with_word_quoted(text), tools), text=text)
    if "\n" not in text and step.calls and step.tool and not step.tool.parameters:
        return replace(step, unknown=[token for token in step.unknown if token.lower() in LIMITS or is_value(token)])
    before_remark = [*split(text, QUOTED, REMARK), text][0]
    has_remark = "\n" not in text and before_remark != text and not EXCEPTION.search(text.replace("even if", ""))
    if has_remark and (opening := step_in(before_remark, tools)).reads_a_file:
        rivals = filter(is_value, tokens(text.removeprefix(before_remark)))
        step = replace(opening, text=text, unknown=[*opening.unknown, *rivals])
    return replace(step, unknown=step.unknown + _placeholders(step))


def _placeholders(step: Step) -> list[str]:
    """Its texts that may stand for something else: "users/{name}.txt", or user.email outside double quotes."""
    found = []
    for each in step.tool.parameters if step.tool else []:
        text = "" if each.options or each.types[0] != "string" else str(step.arguments.get(each.name, ""))
        is_literal = f'"{text}"' in step.text or (each.name in FILES and "." in text)
        found += [text] if TEMPLATE.search(text) or (VARIABLE.fullmatch(text) and not is_literal) else []
    return found
