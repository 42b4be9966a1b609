"""Send a labelled request in a fresh conversation, and note which skills the model asks for."""

from dataclasses import dataclass
from typing import Any, Literal

from lessonlib.harness.agent import Agent
from lessonlib.harness.sending import send
from lessonlib.skills.catalog import Catalog

Outcome = Literal["hit", "miss", "false alarm", "quiet"]


@dataclass(frozen=True)
class Trial:
    request: str
    expected: tuple[str, ...]
    loaded: tuple[str, ...]

    @property
    def outcomes(self) -> list[Outcome]:
        found: list[Outcome] = ["hit" if name in self.loaded else "miss" for name in self.expected]
        found += ["false alarm" for name in self.loaded if name not in self.expected]
        return found or ["quiet"]


def try_request(client: Any, skills: Catalog, request: str, expected: tuple[str, ...]) -> Trial:
    agent = Agent(client, skills=skills, max_tokens=1024)
    agent.add_words(request)
    calls = [block for block in send(client, agent.request())["content"] if block["type"] == "tool_use"]
    return Trial(request, expected, tuple(dict.fromkeys(str(call["input"].get("name")) for call in calls)))
