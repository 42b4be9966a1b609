"""The offline model for a client whose tools are real: it loads skills, and only names the other calls."""

import re

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json, as_dict, dump, shorten
from lessonlib.offline.model.respond import Reply, respond
from lessonlib.offline.model.scene import Scene, read_scene
from lessonlib.offline.model.toolkit import known_to_change, parameters, purpose
from lessonlib.offline.model.words import has_any, name_words
from lessonlib.offline.refusal import Refusal

LOADER = re.compile(r"((load|read|get)_?)?skill", re.I)
LOADER_SLOTS = ("name", "skill", "skill_name")
SKILL_NAME = re.compile(r"\w[\w-]*([.:][\w-]+)*")
# A request does not say which tools are only the shape of an answer, so these go by the names that frameworks use.
ANSWER_TOOL = re.compile(r"final_result(_[A-Z]\w*)?|StructuredOutput")
RUNNING = "bash cmd command program script shell terminal"
WITHHELD = (
    "I would have called {calls}. This server calls nothing but a skill loader, because your tools are real. "
    "To allow it, start the server with --call-tools, or with serve(call_tools=True)."
)
FORCED = "tool_choice forces a call, and no call here is known to be harmless. "


def restrained(body: Json) -> Reply:
    reply = respond(body)
    if not reply.calls:
        return reply
    scene = read_scene(body)
    harmless = [call for call in reply.calls if _loads_a_skill(scene, *call) or _is_an_answer(scene, call[0])]
    withheld = [call for call in reply.calls if call not in harmless]
    if not withheld:
        return reply
    spelt = [_spelt(*call) for call in withheld]
    text = WITHHELD.format(calls=" and ".join(spelt))
    reason = f"{reply.reason} " + _("The server withheld {calls}.").format(calls=_(" and ").join(spelt))
    if harmless:
        return Reply(text, reason, harmless)
    instead = _typed_answer(scene, body, text)
    return Reply(instead.text or text, f"{reason} {instead.reason}".strip(), instead.calls)


def _typed_answer(scene: Scene, body: Json, text: str) -> Reply:
    """What the reply must hold where the client cannot take words alone."""
    choice = as_dict(body.get("tool_choice")).get("type")
    answers = [name for name in scene.tools if _is_an_answer(scene, name)]
    if answers and choice != "tool":
        return respond(body | {"tool_choice": {"type": "tool", "name": answers[0]}})
    if choice in ("any", "tool"):
        raise Refusal(FORCED + text)  # the API never answers a forced choice without a call
    if as_dict(body.get("output_config")).get("format") or body.get("output_format"):
        return respond(body | {"tool_choice": {"type": "none"}})
    return Reply()


def _loads_a_skill(scene: Scene, name: str, arguments: Json) -> bool:
    """The tool's name, its one argument and that argument's value must each say so."""
    if not LOADER.fullmatch(name) or len(arguments) != 1 or _could_run_something(scene.tools[name]):
        return False
    [(slot, skill)] = arguments.items()
    is_listed = isinstance(skill, str) and skill in scene.catalog
    return slot in LOADER_SLOTS and is_listed and bool(SKILL_NAME.fullmatch(skill))


def _is_an_answer(scene: Scene, name: str) -> bool:
    return bool(ANSWER_TOOL.fullmatch(name)) and not _could_run_something(scene.tools[name])


def _could_run_something(tool: Json) -> bool:
    slots = [word for slot in parameters(tool)[0] for word in name_words(slot)]
    return known_to_change(tool) or has_any([*slots, *purpose(tool)], RUNNING)


def _spelt(name: str, arguments: Json) -> str:
    shown = ", ".join(f"{slot}={shorten(dump(value), 200)}" for slot, value in arguments.items())
    return f"{name}({shown})"
