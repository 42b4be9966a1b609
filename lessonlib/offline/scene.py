"""What the offline model makes of a request: who asked for what, and what has happened since."""

import re
from dataclasses import dataclass, field

from lessonlib.trace.blocks import SKILL_TAG, Block, Json, as_dict, request_blocks, skill_bodies

LOADER = "load_skill"
NAME_WORD = r"(?:[^\s`*:]|:(?=\S))+"  # a plugin's skill has a colon inside its name, but never one before a space
CATALOG_LINE = re.compile(rf"^[ \t]*[-*] +[`*]*({NAME_WORD}(?: {NAME_WORD}){{0,5}})[`*]*: +(\S.*)$", re.M)
QUESTION_TO_USER = "May I call "
YES = re.compile(
    r"\W*(yes|y|yeah|yep|ok|okay|sure|go ahead|go on|do it|please do|approved?|allow(ed)?|proceed)\b|好|是|可以", re.I
)
NO = re.compile(r"\W*(no|n|nope|stop|don't|do not|deny|denied|cancel)\b|不", re.I)


@dataclass
class Call:
    name: str
    arguments: Json
    result: str = ""
    failed: bool = False

    @property
    def denied(self) -> bool:
        return self.failed and bool(
            re.search(r"\b(denied|not allowed|not permitted|cancelled)\b", self.result[:80], re.I)
        )

    @property
    def is_load(self) -> bool:
        return self.name == LOADER and not self.arguments.get("file")


@dataclass
class Scene:
    blocks: list[Block]
    tools: dict[str, Json]
    request: str = ""  # the user's latest
    earlier_request: str = ""
    position: int = 0  # of the block that holds the request
    calls: list[Call] = field(default_factory=list)  # since the request
    consent: dict[str, bool] = field(default_factory=dict)  # the user's answers since the request, by tool
    catalog: dict[str, str] = field(default_factory=dict)
    bodies: list[tuple[str, str, Block]] = field(default_factory=list)

    @property
    def heard(self) -> list[Block]:
        """Everything in sight that the model did not write itself."""
        return [
            block
            for block in self.blocks
            if block.role != "assistant" and block.kind in ("text", "tool_result", "document")
        ]


def read_scene(body: Json) -> Scene:
    blocks = request_blocks(body)
    tools = {
        block.data["name"]: block.data for block in blocks if block.kind == "tool" and "input_schema" in block.data
    }
    scene = Scene(
        blocks, {name: tool for name, tool in tools.items() if isinstance(name, str)}, bodies=skill_bodies(blocks)
    )
    waiting: dict[str, Call] = {}
    asked_about, same_message = "", ""
    for position, block in enumerate(blocks):
        message = block.path.rpartition(".content")[0]
        if block.kind == "tool_use":
            waiting[block.call_id] = Call(block.data["name"], block.data["input"])
            scene.calls.append(waiting[block.call_id])
        elif block.kind == "tool_result" and block.call_id in waiting:
            waiting[block.call_id].result, waiting[block.call_id].failed = block.text, bool(block.data.get("is_error"))
            same_message = f"after results in {message}"
        elif block.role == "assistant" and block.kind == "text":
            asked = re.search(rf"{QUESTION_TO_USER}([\w-]+)", block.text)
            asked_about = asked[1] if asked else ""
        elif words := block.users_words:
            if asked_about and (YES.match(words) or NO.match(words)):
                scene.consent[asked_about] = not NO.match(words) and not re.search(r"\bnot (now|yet)\b", words, re.I)
            elif same_message == message:
                scene.request += f"\n{words}"
            elif same_message != f"after results in {message}":  # text that rides with results is no new request
                scene.earlier_request, scene.request, scene.position = scene.request, words, position
                scene.calls, scene.consent, same_message = [], {}, message
            asked_about = ""
    scene.catalog = _catalog(scene)
    return scene


def _catalog(scene: Scene) -> dict[str, str]:
    """Lines of the form "- name: description", except those in a skill's body, a summary or a tool's result."""
    texts = [str(as_dict(scene.tools.get(LOADER)).get("description", ""))]
    texts += [block.text for block in scene.heard if block.kind == "text"]
    outside = (re.sub(r"<summary>.*?</summary>", "", SKILL_TAG.sub("", text), flags=re.S) for text in texts)
    return {name: description for text in outside for name, description in CATALOG_LINE.findall(text)}
