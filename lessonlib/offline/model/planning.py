"""Rule 2, first half: the listed steps in sight that apply to this request."""

import re
from dataclasses import dataclass
from itertools import pairwise

from lessonlib.i18n import N_, _
from lessonlib.messages.harness_text import SKILL_TAG
from lessonlib.messages.json_values import Json
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import gloss
from lessonlib.offline.model.choosing import Score, choose
from lessonlib.offline.model.matching import clauses_of
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.words import LIST_ITEM, backticked, name_words, opening_word, says, without

REQUEST, SYSTEM = N_("the request"), N_("the system prompt")


@dataclass(frozen=True)
class Step:
    origin: str  # a skill's name, the system prompt or the request
    number: str
    text: str
    tool: str = ""
    compares: bool = False
    numbered: bool = True

    @property
    def source(self) -> str:
        return f"step {self.number} of {self.origin}"

    @property
    def place(self) -> dict[str, str]:
        """Its source as the fields of a reason, which is translated where an answer is not."""
        return {"number": self.number, "origin": _(self.origin) if self.origin in (REQUEST, SYSTEM) else self.origin}


def _applies(scene: Scene, skill: str, scores: list[Score]) -> bool:
    """A preloaded body always applies. One that the catalog lists applies to the requests that it is about."""
    chosen = [entry.name for entry in choose(scores)]
    if skill not in scene.catalog or skill in chosen:
        return True
    carriers = [body.carrier for body in scene.bodies if body.name == skill]
    if any(block.role == "system" or scene.blocks.index(block) > scene.position for block in carriers):
        return True
    related = any(entry.name == skill and entry.weights for entry in scores)
    follows_up = not chosen and skill == scene.bodies[-1].name and bool(says(english.FOLLOW_UP, scene.request))
    return follows_up and (related or not any(clause.intents for clause in clauses_of(scene)))


def standing_texts(scene: Scene, scores: list[Score]) -> list[tuple[str, str]]:
    """The system prompt, reminders and bodies that apply to this request, each after its name."""
    texts = [
        (SYSTEM, SKILL_TAG.sub("", block.text))
        for block in scene.heard
        if block.role == "system" or block.text.startswith("<system-reminder>")
    ]
    bodies = {body.name: body.text for body in scene.bodies}
    texts += [(name, body) for name, body in bodies.items() if _applies(scene, name, scores)]
    return [(name, gloss(without(english.ROSTER, text))) for name, text in texts]


def steps_in(scene: Scene, standing: list[tuple[str, str]]) -> list[Step]:
    steps = []
    for origin, text in [*standing, (REQUEST, scene.request)]:
        for place, (number, item) in enumerate(LIST_ITEM.findall(text), 1):
            item = " ".join(item.split())
            tool = "" if says(english.CALLS_NOTHING, item) else _named_tool(item, scene.tools)
            # Bullets also list and explain tools, so one is a step only if it opens as an order.
            verb = opening_word(without(english.OPENS_AN_ORDER, item))
            orders = verb in [*english.CALLING.split(), name_words(tool)[0]] and not says(english.EXPLAINS_A_TOOL, item)
            if not (number or orders):
                tool = ""
            compares = bool(says(english.COMPARES, item))
            steps.append(Step(origin, number or str(place), item, tool, compares, bool(number)))
    return steps


def _named_tool(step: str, tools: dict[str, Json]) -> str:
    if quoted := [value.partition("(")[0] for value in backticked(step) if value.partition("(")[0] in tools]:
        return quoted[0]
    words = re.findall(r"[\w-]+", re.sub(r"`[^`]*`", "", step))
    # A one-word name is also an ordinary word, so it counts only where a command would stand.
    commands = [word.lower() for word in words[:1]]
    commands += [word for before, word in pairwise(words) if before.lower() in ("call", "use")]
    for word in words + commands:
        if word in tools and (len(name_words(word)) > 1 or word in commands):
            return word
    return ""
