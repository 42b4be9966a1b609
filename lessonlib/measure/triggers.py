"""Send each labelled request in a fresh conversation, and note which skills the model asks for."""

from dataclasses import dataclass
from typing import Any

from lessonlib.measure.labelled import read_requests
from lessonlib.skillfiles.catalog import Catalog
from lessonlib.trace.blocks import count


@dataclass(frozen=True)
class Trial:
    request: str
    expected: tuple[str, ...]
    loaded: tuple[str, ...]

    @property
    def outcomes(self) -> list[str]:
        found = ["hit" if name in self.loaded else "miss" for name in self.expected]
        return found + ["false alarm" for name in self.loaded if name not in self.expected] or ["quiet"]


@dataclass(frozen=True, repr=False)
class Scorecard:
    trials: list[Trial]

    def _with(self, outcome: str) -> list[Trial]:
        return [trial for trial in self.trials if outcome in trial.outcomes]

    @property
    def hits(self) -> list[Trial]:
        return self._with("hit")

    @property
    def misses(self) -> list[Trial]:
        return self._with("miss")

    @property
    def false_alarms(self) -> list[Trial]:
        return self._with("false alarm")

    @property
    def summary(self) -> str:
        misses = f"{len(self.misses)} miss{'' if len(self.misses) == 1 else 'es'}"
        parts = f"{count(len(self.hits), 'hit')}, {misses} and {count(len(self.false_alarms), 'false alarm')}"
        return f"{parts} in {count(len(self.trials), 'request')}."

    def __repr__(self) -> str:
        rows = (f"{', '.join(t.outcomes)}: {t.request} -> {', '.join(t.loaded) or 'nothing'}" for t in self.trials)
        return "\n".join([self.summary, *rows])


def score_descriptions(skills: Catalog, requests: Any, client: Any = None) -> Scorecard:
    """Measure a catalog on labelled requests: a CSV or YAML file, or a dict from request to skill (None for none).

    Each costs one request on `client`, which is a fresh offline one unless you pass another. No tool runs.
    """
    from lessonlib.client import connect
    from lessonlib.harness.agent import Agent

    client = client or connect()
    trials = []
    for request, expected in read_requests(requests, skills.skills):
        agent = Agent(client, skills=skills, messages=[{"role": "user", "content": request}], max_tokens=1024)
        reply = client.messages.create(**agent.request())
        loaded = [str(block.input.get("name")) for block in reply.content if block.type == "tool_use"]
        trials.append(Trial(request, expected, tuple(dict.fromkeys(loaded))))
    return Scorecard(trials)
