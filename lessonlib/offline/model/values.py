"""Finds values in a request or step. One goes to a parameter only if no other value or parameter could be meant."""

import re
from itertools import chain, takewhile

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import Parameter, Tool
from lessonlib.offline.model.words import FILLER, LIMITS, Token, listed
from lessonlib.skills.matching import terms

BLANK = re.compile(r'[<…]|\.\.\.|\{(?!")')  # how a value opens that was left to be filled in
BARE = re.compile(r"[\w./~@:+-]*[\w/](?<!\.[A-Z])")  # a text that needs no quotes, unlike A1,A3 or D.C.
# Parameters that hold what a tool acts on. Any other needs its name beside its value.
FILES = listed("path file filename file_path file_name")
PROSE = listed("text content body message")
OBJECTS = FILES | PROSE | listed("title name query item product")


def bind(
    clauses: list[list[Token]], parameters: list[Parameter], tools: list[Tool], known: list[str], takes_any_file: bool
) -> tuple[Json, list[Token]]:
    """The arguments that the clauses give beyond doubt, and the tokens that cannot be accounted for."""
    said = list(chain(*clauses))
    takers = {token: found for token in said if (found := [each for each in parameters if _naming(token, each)])}
    texts = {each: {token.text for token, found in takers.items() if each in found} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(texts[found[0]]) == 1}
    used = {said[n + offset] for n, token in enumerate(said) if token in sure for offset in _naming(token, sure[token])}
    unknown = [token for clause in clauses for token in _unknown_in(clause, tools, known) if token not in used]
    candidate = _object_in(unknown, tools, takes_any_file)
    if candidate and (place := _place_for(candidate, [each for each in parameters if each not in sure.values()])):
        sure[candidate] = place
        unknown.remove(candidate)
    return {each.name: each.read(token.text) for token, each in sure.items()}, unknown


def _fits(token: Token, parameter: Parameter) -> bool:
    is_no_value = not token.is_quoted and token.text in (token.assigned.upper(), "None", "null")  # such as n=N
    has_escape = parameter.name not in FILES and re.search(r"\\[nt]", token.text)  # a line break, or two characters?
    is_cut = token.text.endswith("\\")  # at a quote that was escaped
    is_closed = token.is_quoted or (BARE.fullmatch(token.text) and not token.may_run_on)
    needs_quotes = parameter.is_free_text and not is_closed
    is_of_other_type = parameter.is_union and token.is_quoted != (parameter.type == "string")  # false, for str | bool
    if BLANK.match(token.text) or is_no_value or has_escape or is_cut or needs_quotes or is_of_other_type:
        return False
    return parameter.read(token.text) is not None


def _naming(token: Token, parameter: Parameter) -> list[int]:
    """The words that give a value to this parameter, as offsets from it: the title "Dune", for 3 weeks, or in prod."""
    if (token.word and not parameter.options) or not _fits(token, parameter):
        return []
    if token.assigned:
        return [0] if token.assigned == parameter.name else []
    if token.unit:  # it must add to another value: "Purge logs for 7 days" may mean the latest or the older
        is_amount = token.kind == "number" and (token.is_quoted or token.follows("… for"))
        return [0, 1] if is_amount and parameter.name in (token.unit, f"{token.unit}s") else []
    has_digit = any(map(str.isdigit, token.text))  # "order A-1" gives an order_id, and the patient "Ida" no patient_id
    names = [*parameter.labels, parameter.id_label] if has_digit else parameter.labels
    labels = [*names, *(f"the {name} is" for name in names)]
    labels += ["in"] if parameter.options else []
    if token.is_quoted and token.lead in ("call with", "call on"):  # straight after Call `tool`
        labels.append(token.lead)
    return next(([*range(-len(label.split()), 1)] for label in labels if token.follows(label)), [])


def _unknown_in(clause: list[Token], tools: list[Tool], known: list[str]) -> list[Token]:
    """A tool's own words count only before the first value: in Delete "Help" from the list, "Help" is no list."""
    names = [*known, *(word for tool in tools for word in tool.title)]
    own = " ".join([*known, *(tool.own_words for tool in tools)])
    own_terms, opening = terms(own), set(takewhile(lambda token: token.word, clause))

    def is_known(token: Token) -> bool:
        if token.kind == "file":
            return token.text in re.findall(r"[\w./-]*\w", own)
        if token.word in FILLER or (token.word in names and (token in opening or token.word in ("?", "？"))):
            return not token.may_be_a_value  # "an A" is no filler
        is_plain = re.fullmatch(r"[^\W\d]+(-[^\W\d]+)*", token.word) and token.word not in LIMITS
        return bool(token in opening and is_plain and token.is_among(own_terms))

    return [token for token in clause if not is_known(token)]


def _object_in(unknown: list[Token], tools: list[Tool], takes_any_file: bool) -> Token | None:
    """A file or quoted text, if all else is accounted for. As a rule, it must follow the verb or its noun."""
    if len(unknown) != 1 or (token := unknown[0]).assigned or not (token.is_quoted or token.kind == "file"):
        return None
    if takes_any_file and token.kind == "file":
        return token
    leads = [word for word in token.lead.split() for tool in tools if tool.has_verb(word)]
    for tool in tools:  # "the note of" may lead to an owner, so a change must describe itself in that way
        leads += tool.title + [f"{word} of" for word in tool.title if tool.only_reads or f"{word} of" in tool.purpose]
    return token if token.follows(*leads, *(f"{lead} for" for lead in leads if token.is_quoted)) else None


def _place_for(candidate: Token, parameters: list[Parameter]) -> Parameter | None:
    """The only parameter that could take a value with no name beside it, if that one holds an object."""
    files = [each for each in parameters if each.name in FILES and each.is_required]
    suitable = files if candidate.kind == "file" else parameters
    fitting = [each for each in suitable if _fits(candidate, each)]
    names = OBJECTS - {"name"} if candidate.follows("of") else OBJECTS  # the owner of "Rex" is not named Rex
    if candidate.is_quoted and candidate.follows("for"):
        names = listed("query")
    if candidate.text.endswith((".", ",")):  # in Renew "Dune." the stop may be the sentence's
        names &= PROSE
    return fitting[0] if len(fitting) == 1 and fitting[0].name in names else None
