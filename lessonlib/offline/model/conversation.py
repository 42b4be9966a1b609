"""What is in sight: the tools, the skills, the user's latest request, and the calls made since."""

import re
from dataclasses import dataclass

from lessonlib.messages.blocks import Block, request_blocks
from lessonlib.messages.harness_text import LOADERS, SKILL_TAG, SUMMARY_TAG, skill_bodies, users_words
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.pairing import with_calls
from lessonlib.offline.model.tools import Tool

TAG = re.compile(r"</?(?:system-reminder|summary|skill)\b[^>\n]{0,300}>")
CATALOG_LINE = re.compile(r"^[-*] [`*]*([\w.:-]{0,80}\w(?: [\w-]+){0,3}?)[`*]*: +(\S.*)$", re.M)
LOADER = re.compile(r"((load|read|get|fetch|use|activate|open)[_-]?)?(skill|guide|playbook)", re.I)
MAY_I, WAS_TOLD = "May I call ", "because I was told"  # how a reply says that a rule held it
STOPPED = "I stopped, because"  # or that a call failed
ANSWER = re.compile(r"(?P<yes>((yes|y|ok|okay|sure|please|go ahead|do it|好的?|可以)\W*)+)|(no|n|不行?|不要)\W*", re.I)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json
    result: str
    failed: bool

    @property
    def was_denied(self) -> bool:
        return bool(re.search(r"\b(denied|not allowed|declined|rejected)\b", self.result[:80], re.I))


class Conversation:
    def __init__(self, body: Json) -> None:
        self.blocks = request_blocks(body)
        heard = [b for b in self.blocks if b.role != "assistant" and b.kind in ("text", "tool_result", "document")]
        self.heard = sorted(heard, key=lambda b: b.section == "messages" and b.role == "system")  # it has the last word
        self.tools = _visible_tools(self.blocks, as_dict(body.get("tool_choice")))
        usable = [tool for tool in self.tools.values() if tool.required]
        self.finder = next((tool for tool in usable if tool.finds_tools), None)
        self.loader = next((tool for tool in usable if LOADER.fullmatch(tool.name)), None)
        self.ordinary_tools = [tool for tool in self.tools.values() if tool not in (self.finder, self.loader)]
        loaders = [*LOADERS, self.loader.name] if self.loader else LOADERS
        self.bodies = skill_bodies(self.blocks, loaders)
        self.request, self.position = "", 0
        self.calls: list[Call] = []
        self.consent: bool | None = None  # the answer to "May I call …?", which is good for one call
        self._read_turns()
        self.loads = [call for call in self.calls if call.name in loaders and not call.arguments.get("file")]
        finder = self.finder.name if self.finder else ""
        self.results = [call for call in self.calls if call not in self.loads and call.name != finder]
        # What the harness wrote, apart from skills' bodies and summaries.
        carriers = [body.carrier for body in self.bodies if "<skill name=" not in body.carrier.text]
        texts = [b.text.replace(users_words(b), "") for b in heard if b.kind == "text" and b not in carriers]
        self.standing = [SUMMARY_TAG.sub("", SKILL_TAG.sub("", text)) for text in texts]
        self.catalog = _catalog([*self.standing, self.loader.description if self.loader else ""])

    def without_catalog(self, text: str) -> str:
        return CATALOG_LINE.sub(lambda line: "" if line[1] in self.catalog else line[0], text)

    def _read_turns(self) -> None:
        last, was_asked = "reply", False
        for position, (block, call) in enumerate(with_calls(self.blocks)):
            typed = users_words(block)
            if call:
                self.calls.append(Call(call.name, call.data["input"], block.text, bool(block.data.get("is_error"))))
                last, self.consent = "result", None
            elif block.role == "assistant":
                last, was_asked = "reply", MAY_I in block.text
            elif was_asked and (answer := ANSWER.fullmatch(typed)):
                self.consent = bool(answer["yes"])
            elif typed and (last == "reply" or block.path.endswith(".0")):
                self.request, self.position, self.calls, self.consent, last = typed, position, [], None, "request"
            elif typed and last == "request":  # text that rides with results is no request
                self.request += f"\n{typed}"


def _visible_tools(blocks: list[Block], choice: Json) -> dict[str, Tool]:
    offered = [block for block in blocks if block.kind == "tool" and "input_schema" in block.data]
    is_shown = {block.name: not block.is_deferred for block in offered}
    for block in blocks:
        is_shown |= dict.fromkeys(block.references, True)
        if block.kind == "tool_removal":
            is_shown[str(as_dict(block.data.get("tool")).get("name"))] = False
    if choice.get("type") in ("none", "tool"):
        is_shown = {name: name == choice.get("name") for name in is_shown}
    return {block.name: Tool(block.data) for block in offered if is_shown[block.name]}


def _catalog(texts: list[str]) -> dict[str, str]:
    """The "- name: description" lines under a heading that speaks of skills, or failing that, all such lines."""
    titled, is_titled = {}, False
    for line in "\n".join(texts).splitlines():
        if is_titled and (entry := CATALOG_LINE.match(line)):
            titled[entry[1]] = entry[2]
        elif line.strip() and not line.startswith((" ", "-", "*")):
            is_titled = bool(re.search(r"skill|catalog|guide|playbook|index", line, re.I))
    return titled or {name: text for name, text in CATALOG_LINE.findall("\n".join(texts)) if name.islower()}
