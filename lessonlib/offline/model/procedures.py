"""Finds the steps in a skill or a system prompt, and what in their text leaves them in doubt."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from lessonlib.offline.model.obeying import is_about, opens_with_rule
from lessonlib.offline.model.steps import CALL, Step, step_in
from lessonlib.offline.model.tools import Tool
from lessonlib.offline.model.values import FILES
from lessonlib.offline.model.words import FILLER, LIMITS, PREPOSITIONS, QUOTED, Token, listed, split, tokens
from lessonlib.skills.matching import terms

LINE = re.compile(r"^([ \t]*)(?:(\d+)[.)、] *|([-*]) +)?(\S.*(?:\n[ \t]+(?![-*\d])\S.*)*)", re.M)
BRANCH = re.compile(r"#* *(if|unless|otherwise|never|do not)\b.*:$|#+ *(if|unless|otherwise)\b", re.I)
RESTRICTS = re.compile(r"\b(only|unless|except|skip)\b", re.I)
ALL_STEPS = listed("only use follow take these the steps below . :")  # "Only use these steps." holds none back
TEMPLATE = re.compile(r"\{\w+\}|<\w+>|^\$[A-Za-z]|^\[\w+\]$")
VARIABLE = re.compile(r"[a-z_][\w.]*")


class Line(NamedTuple):
    indent: str
    number: str
    bullet: str
    text: str

    @property
    def is_rule(self) -> bool:
        return ":" not in self.text and opens_with_rule(self.text)


def steps_in(procedure: str, skill: str, tools: list[Tool]) -> list[Step]:
    """The numbered lines, and those that open with "Call"."""
    lines = list(map(Line._make, LINE.findall(procedure)))
    found = [None if line.is_rule else _step_on_line(line.text, bool(line.number), tools) for line in lines]
    prose = [line.text for line, step in zip(lines, found, strict=True) if not step and RESTRICTS.search(line.text)]
    sentences = [each for text in prose for each in split(text)]
    restrictions = [each for each in sentences if RESTRICTS.search(each) and not opens_with_rule(each)]
    called = {step.tool for step in found if step and step.tool}
    held = {tool: [each for each in restrictions if _holds_back(each, tool)][:1] for tool in called}
    start, cause = min(_breaks(lines, found), key=itemgetter(0), default=(len(lines), ""))
    for place, step in enumerate(found):
        if step and step.tool:
            step.unknown += map(Token, [cause] if place >= start else held[step.tool])
    return [replace(step, skill=skill) for step in found if step]


def _breaks(lines: list[Line], found: list[Step | None]) -> Iterator[tuple[int, str]]:
    """Each line that may be a condition or an example, after the place from which it puts the steps in doubt."""
    calls = {place for place, step in enumerate(found) if step and step.tool}
    between = range(min(calls, default=0), max(calls, default=0))
    yield from [(0, lines[place].text) for place in between if not (found[place] or lines[place].is_rule)]
    yield from [(0, f"1. {line.text}") for line in lines if line.number == "1" and not line.is_rule][1:]  # a new list
    for place, (above, line) in enumerate(pairwise(lines)):
        is_nested = line.bullet and len(line.indent) > len(above.indent)
        if is_nested and (place in calls or (above.is_rule and place + 1 in calls)):
            yield place, line.text


def _holds_back(restriction: str, tool: Tool) -> bool:
    """As "Only renew in term time." or "Skip step 2 in May." may, though it stands outside the list."""
    is_about_a_step = "step" in restriction.lower() and any(each.word not in ALL_STEPS for each in tokens(restriction))
    return not tool.is_harmless and (is_about_a_step or is_about(RESTRICTS.sub("", restriction), tool))


def _step_on_line(line: str, is_numbered: bool, tools: list[Tool]) -> Step | None:
    call = CALL.match(line)
    if not (is_numbered or call or BRANCH.match(line)):
        return None
    first, *later = split(line, QUOTED)
    step = replace(step_in(first, tools), text=line.strip())
    if call and not (is_numbered or step.calls):  # such as "Call the office"
        return None
    if step.tool:
        rest = call["rest"] if call else line
        said = tokens(rest.partition(", ")[0] if step.tool.only_reads else rest)
        limits = [token for token in said if token.word in LIMITS]
        remarks = _beyond_remarks(step, step.tool, said, tokens(" ".join(later)))
        step.unknown = remarks + limits + _placeholders(step, step.tool)
    return step


def _beyond_remarks(step: Step, tool: Tool, said: list[Token], later: list[Token]) -> list[Token]:
    """A remark such as "minus the fee" could alter a value. One is harmless after a file that is only read."""
    unknown = [token for token in step.unknown if not (step.calls and token.word)]
    unknown += [token for token in later if token.assigned]
    if not (step.unset or step.arguments):
        return unknown
    if step.reads_a_file:
        return unknown + list(takewhile(lambda token: "," not in token.lead, step.unknown))
    own = " ".join([tool.name, *(each.name for each in tool.parameters + step.handed)])
    plain, own_terms = {*FILLER, *PREPOSITIONS, "it", "its", *own.lower().split()}, terms(own)
    described = [token for token in said if step.calls and step.unset and token.is_among(terms(tool.purpose))]
    remark = step.unknown + described + later  # "for the manager" is about someone else, whatever the description says
    return unknown + [token for token in remark if not (token.word in plain or token.is_among(own_terms))]


def _placeholders(step: Step, tool: Tool) -> list[Token]:
    """Its texts that may stand for something else: "users/{name}.txt", or user.email outside double quotes."""
    found = []
    for each in tool.parameters:
        text = step.arguments.get(each.name, "") if each.is_free_text else ""
        is_literal = step.quotes(text) or (each.name in FILES and "." in text)
        if TEMPLATE.search(text) or (VARIABLE.fullmatch(text) and not is_literal):
            found.append(Token(text))
    return found
