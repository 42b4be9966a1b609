"""The offline model for a client whose tools are real. It names the calls that it would make, and withholds them."""

import re
from itertools import takewhile

from lessonlib.i18n import _, join_sentences
from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.harness_text import users_words
from lessonlib.messages.json_values import Json, as_dict, as_list, dump, shorten
from lessonlib.offline.model.respond import Reply, respond
from lessonlib.offline.refusal import Refusal

# Loading a skill may run its shell lines and hooks, so it takes these very words.
LOAD_REQUEST = re.compile(r"load the skill `?(\w[\w-]*(?:[.:][\w-]+)*)`?[.!]?", re.I)
LOADER = re.compile(r"((load|read|get)_?)?skill", re.I)
LOADER_PARAMETERS = ("skill", "name", "skill_name")
# A request does not say which tools are only the shape of an answer, so these go by the names that frameworks use.
ANSWER_TOOL = re.compile(r"final_result(_[A-Z]\w*)?|StructuredOutput")
RUNS_SOMETHING = re.compile(r"(?<![a-z])(bash|cmd|command|program|script|shell|terminal)s?(?![a-z])", re.I)

WOULD_FIT = 'The skill {name} would have fitted. To load it, say "Load the skill {name}".'
WOULD_CALL = "I would have called {call}."
WHY = "This server withholds calls, because your tools are real. To allow them, start it with --call-tools."
FORCED = "tool_choice forces a call, and no call here is known to be harmless. "


def respond_without_calls(body: Json) -> Reply:
    tools = {str(tool.get("name")): tool for tool in map(as_dict, as_list(body.get("tools")))}
    if load := _requested_load(body, tools):
        return Reply(reason=_("The user asked for this skill by name."), calls=[load])
    reply = respond(body)
    answer_tools = [name for name in tools if ANSWER_TOOL.fullmatch(name) and not _may_run_something(tools[name])]
    withheld = [(name, arguments) for name, arguments in reply.calls if name not in answer_tools]
    if not withheld:
        return reply
    text = " ".join([*(_instead_of(*call) for call in withheld), WHY])
    spelt = _(" and ").join(_spelt(*call) for call in withheld)
    typed = _typed_answer(body, answer_tools, text)
    reason = join_sentences(reply.reason, _("The server withheld {calls}.").format(calls=spelt), typed.reason)
    return Reply(typed.text or text, reason, [call for call in typed.calls if call[0] in answer_tools])


def _requested_load(body: Json, tools: dict[str, Json]) -> tuple[str, Json] | None:
    """The call that loads NAME, if the user has just said "Load the skill NAME"."""
    turn = [*takewhile(lambda block: block.role != "assistant", reversed(request_blocks(body)))]
    asked = LOAD_REQUEST.fullmatch(next(filter(None, map(users_words, turn)), ""))
    choice = as_dict(body.get("tool_choice"))
    if not asked or choice.get("type") == "none" or any(block.kind == "tool_result" for block in turn):
        return None
    for name, tool in tools.items():
        parameter = next((each for each in LOADER_PARAMETERS if each in _parameters(tool)), None)
        if parameter and LOADER.fullmatch(name) and choice.get("name", name) == name and not _may_run_something(tool):
            return name, {parameter: asked[1]}
    return None


def _typed_answer(body: Json, answer_tools: list[str], text: str) -> Reply:
    """What the reply must hold where the client cannot take words alone."""
    choice = as_dict(body.get("tool_choice")).get("type")
    if answer_tools and choice != "tool":
        return respond(body | {"tool_choice": {"type": "tool", "name": answer_tools[0]}})
    if choice in ("any", "tool"):
        raise Refusal(FORCED + text)  # the API never answers a forced choice without a call
    if as_dict(body.get("output_config")).get("format") or body.get("output_format"):
        return respond(body | {"tool_choice": {"type": "none"}})
    return Reply()


def _parameters(tool: Json) -> Json:
    return as_dict(as_dict(tool.get("input_schema")).get("properties"))


def _may_run_something(tool: Json) -> bool:
    first_sentence = str(tool.get("description", "")).partition(".")[0]
    return bool(RUNS_SOMETHING.search(" ".join([first_sentence, *_parameters(tool)])))


def _instead_of(name: str, arguments: Json) -> str:
    skill = next((arguments[each] for each in LOADER_PARAMETERS if each in arguments), None)
    if skill and len(arguments) == 1 and LOADER.fullmatch(name):
        return WOULD_FIT.format(name=skill)
    return WOULD_CALL.format(call=_spelt(name, arguments))


def _spelt(name: str, arguments: Json) -> str:
    shown = ", ".join(f"{parameter}={shorten(dump(value), 200)}" for parameter, value in arguments.items())
    return f"{name}({shown})"
