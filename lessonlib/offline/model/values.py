"""Where a call's values come from. A value goes to a parameter only if no other value or parameter could be meant."""

import json
import re
from collections import Counter

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.words import ASKING, FILLER, LIMITS, Token, listed
from lessonlib.skills.matching import STOP, terms

PLACES = listed("city town country location place port")
NO_NAMES = STOP | LIMITS | listed("everything everyone nobody someone")


def _is_labelled(token: Token, parameter: Parameter) -> bool:
    """As in "the city Rome", "the case is C-1", "a radius of 5", "3 weeks", and "to Bob" for to_account."""
    earlier, last = token.before
    if token.kind == "number" and token.is_followed:
        return parameter.words[-1] in (token.after, f"{token.after}s") and last not in ("to", "from", "in")
    label = earlier if last == "is" or (last == "of" and token.kind == "number") else last
    return label in (parameter.label, parameter.name.lower()) or label == parameter.words[0] in ("to", "from")


def _suits(token: Token, parameter: Parameter) -> bool:
    """Without a label. In "for Sam" or "at 7", the value may be anything, so it suits a place at most."""
    last = token.before[1]
    if token.quote:
        return last not in ("to", "from") or parameter.kind == token.kind == "file"
    if token.kind == "number":
        return parameter.kind == "number" and last == "of" and not token.is_followed
    if token.kind == "name" and last in ("in", "at", "for", "on", "to", "with"):
        return parameter.label in PLACES and last in ("in", "at", "for")
    return parameter.kind == token.kind and last != "from"


def _takers(token: Token, parameters: list[Parameter], title: str) -> list[Parameter]:
    """The parameters that a token could be meant for."""
    fitting = [each for each in parameters if each.read(token.text) is not None and token.text[0] not in "<{…"]
    if token.assigned:
        return [each for each in fitting if each.name == token.assigned and (token.quote or not token.is_followed)]
    labelled = [each for each in parameters if _is_labelled(token, each)]
    if options := [each for each in fitting if each.options and each in (labelled or fitting)]:
        return options
    parts = set(token.text.removeprefix("The ").lower().split())
    if token.is_bare and (token.word or token.is_followed or terms(token.text) & terms(title) or parts & NO_NAMES):
        return []  # it is no name, or may be only a part of one
    if labelled:
        return [each for each in fitting if each in labelled]
    suited = [each for each in fitting if _suits(token, each)]
    kind = "quotation" if " " in token.text and token.kind == "word" else token.kind
    if kind != "name" and (alike := [each for each in suited if each.kind == kind]):
        suited = alike
    return suited if len(suited) > 1 else [each for each in suited if each.is_required]


def bind(said: list[Token], parameters: list[Parameter], tools: list[Tool], known: str) -> tuple[Json, list[Token]]:
    """The arguments that the tokens give beyond doubt, and the tokens that cannot be accounted for."""
    title = " ".join(word for tool in tools for word in tool.title)
    takers = {token: _takers(token, parameters, title) for token in said}
    claims = Counter(name for name, _text in {(each.name, token.text) for token in said for each in takers[token]})
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and claims[found[0].name] == 1}
    # While a parameter is unset, a word of the description may be asking for a setting.
    unset = {each.name for each in parameters} - {each.name for each in sure.values()}
    purposes = [
        t.purpose for t in tools if WHOLE_REQUEST in t.required or all(p.name not in unset for p in t.parameters)
    ]
    own = " ".join([*purposes, *(f"{each.name} {each.kind}" for each in sure.values()), title, known])
    allowed = FILLER | listed(f"{title} {known}")
    unknown = [token for token in said if token not in sure and token.word not in allowed and not _is_in(token, own)]
    # An unknown word may be part of a bare value, or may say what the value after it really is.
    if strange := {token.word for token in unknown if not token.quote} - ASKING:
        after_strange = [t for t in sure if t.before[1] in strange - {""} and t.before[0] and t.kind != "file"]
        unknown += [t for t in sure if t.is_bare or (t in after_strange and t.quote != "`" and not t.assigned)]
    return {each.name: each.read(token.text) for token, each in sure.items() if token not in unknown}, unknown


def _is_in(token: Token, own_words: str) -> bool:
    if token.kind == "file":
        return token.text in re.findall(r"[\w./-]*\w", own_words)
    is_plain = token.word.replace("-", "").replace("_", "").isalpha() and token.word not in LIMITS | STOP
    return is_plain and bool(terms(token.word)) and terms(token.word) <= terms(own_words)


def field_in(results: list[str], name: str) -> str | None:
    """A field of the latest result that has it, in JSON or as "name: value". Two values in one result are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    in_line = rf"(?:^|“| / ){re.escape(name)}: *([^\n“”…]+?)(?=$|”| / )"  # a helper's report joins lines with slashes
    for result in reversed(results):
        if found := set(re.findall(f"{in_json}|{in_line}", result, re.M)):
            literal, plain = found.pop()
            value = json.loads(literal, strict=False) if literal.startswith('"') else literal or plain.strip()
            return None if found or literal == "null" else str(value)
    return None


def fields_for(parameters: list[Parameter], results: list[str]) -> Json:
    values = {each.name: each.read(text) for each in parameters if (text := field_in(results, each.name))}
    return {name: value for name, value in values.items() if value is not None}
