"""What the offline model makes of a request: who asked for what, and what has happened since."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from lessonlib.messages.blocks import Block, request_blocks
from lessonlib.messages.harness_text import LOADERS, Body, skill_bodies, users_words
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.pairing import with_calls
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import RUN, gloss, phrases, word_behind
from lessonlib.offline.model.consent import answer_in, is_denial
from lessonlib.offline.model.listing import catalog_in, loader_among
from lessonlib.offline.model.toolkit import finds_tools, visible_tools
from lessonlib.offline.model.words import STOP_WORDS, sentences, stem, without, words_in

QUESTION_TO_USER = "May I call "


@dataclass
class Call:
    name: str
    arguments: Json
    is_load: bool
    result: str = ""
    failed: bool = False

    @property
    def denied(self) -> bool:
        return self.failed and is_denial(self.result)


@dataclass
class Scene:
    blocks: list[Block]
    tools: dict[str, Json]
    loader: str = ""  # the tool that gets a skill's body
    finder: Json = field(default_factory=dict)  # the tool that searches for tools
    searches: list[Call] = field(default_factory=list)  # with it, since the request
    typed: str = ""  # the user's latest request
    earlier_request: str = ""
    reworded: dict[str, str] = field(default_factory=dict)  # what a clause was, before "it" and the like were replaced
    position: int = 0  # of the block that holds the request
    calls: list[Call] = field(default_factory=list)  # since the request
    consent: dict[str, bool] = field(default_factory=dict)  # the user's answers since the request, by tool
    catalog: dict[str, str] = field(default_factory=dict)
    bodies: list[Body] = field(default_factory=list)

    @property
    def request(self) -> str:
        return gloss(self.typed)

    def as_written(self, text: str) -> str:
        """What a piece of the request or of a rule was, before it was glossed or reworded."""
        while text in self.reworded:
            text = self.reworded[text]
        if text == self.request:
            return self.typed
        for source in [self.typed, *(block.text for block in reversed(self.heard))]:
            if text in source:
                return text
            for sentence in filter(RUN.search, sentences(source)):
                if text.strip(".,?") in gloss(sentence):
                    if " " not in text and text != gloss(sentence):
                        return word_behind(text, sentence)
                    parts = [part + end for part, end in phrases(sentence) if gloss(part).removeprefix("then ") in text]
                    return "".join(parts).strip("，。") or sentence
        return text

    @property
    def results(self) -> list[Call]:
        """The calls since the request that did more than load a body."""
        return [call for call in self.calls if not call.is_load]

    @property
    def failure(self) -> Call | None:
        """The first call since the request that failed or was denied."""
        return next((call for call in self.calls if call.failed), None)

    @cached_property
    def heard(self) -> list[Block]:
        """Everything in sight that the model did not write itself. A system message has the last word."""
        texts = [block for block in self.blocks if block.kind in ("text", "tool_result", "document")]
        return sorted((block for block in texts if block.role != "assistant"), key=is_system_message)


def is_system_message(block: Block) -> bool:
    return block.section == "messages" and block.role == "system"


def read_scene(body: Json) -> Scene:
    blocks = request_blocks(body)
    scene = Scene(blocks, visible_tools(blocks))
    finders = [name for name, tool in scene.tools.items() if name not in LOADERS and finds_tools(tool)]
    scene.finder = scene.tools.pop(finders[0]) if finders else {}
    scene.loader = loader_among(scene.tools, scene.heard)
    scene.catalog = catalog_in(scene.heard, scene.tools.get(scene.loader))
    loaders = (*LOADERS, scene.loader)
    scene.bodies = skill_bodies(blocks, loaders)
    carriers = {body.carrier for body in scene.bodies}
    calls: dict[Block, Call] = {}
    asked_about, question, request_message, result_message = "", "", "", ""
    for position, (block, call) in enumerate(with_calls(blocks)):
        message = block.path.rpartition(".content")[0]
        if block.kind in ("tool_use", "server_tool_use") and block.name in finders:
            calls[block] = Call(block.name, block.data["input"], is_load=False)
            scene.searches.append(calls[block])
        elif block.kind == "tool_use":
            arguments = block.data["input"]
            calls[block] = Call(block.name, arguments, block.name in loaders and not arguments.get("file"))
            scene.calls.append(calls[block])
        elif scene.searches and (error := as_dict(block.data.get("content")).get("error_code")):
            scene.searches[-1].result, scene.searches[-1].failed = str(error), True
        elif call in calls:
            calls[call].result, calls[call].failed = block.text, bool(block.data.get("is_error"))
            result_message = message
        elif block.role == "assistant" and block.kind == "text":
            asked = re.search(rf"{QUESTION_TO_USER}([\w-]+)", block.text)
            asked_about, question = asked[1] if asked else "", block.text
        elif block in carriers and scene.calls and scene.calls[-1].is_load and not block.opens_turn:
            continue  # a body that follows its load
        elif words := users_words(block):
            if asked_about and (agrees := _answer_to(question, gloss(words))) is not None:
                scene.consent[asked_about] = agrees
            elif message == request_message:
                scene.typed += f"\n{words}"
            elif message != result_message:  # text that rides with results is no new request
                scene.earlier_request, scene.typed, scene.position = scene.typed, words, position
                scene.calls, scene.searches, scene.consent, request_message = [], [], {}, message
            asked_about = ""
    return scene


def _answer_to(question: str, words: str) -> bool | None:
    """A yes that brings words of its own, as in "OK, delete the log instead", is a new request."""
    agrees = answer_in(words)
    added = {stem(word) for word in words_in(without(english.YES, words)) if word not in STOP_WORDS}
    added -= set(map(stem, words_in(f"{question} {question.replace('_', ' ')} {english.AGREEING}")))
    return None if agrees and added else agrees
