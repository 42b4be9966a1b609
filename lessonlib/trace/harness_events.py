"""What the harness does that no request shows. It announces each as an event, to whoever listens."""

from dataclasses import dataclass
from typing import Literal

from lessonlib.messages.json_values import Json

Verdict = Literal["allow", "ask", "deny"]
Author = Literal["tool", "skill file", "subagent", "harness"]
# An interruption can be put right, and the run resumed. A stop ends the run.
InterruptionCause = Literal["status", "connection", "no key", "bad reply", "bad summary", "held back"]
StopCause = Literal["stop reason", "max_steps", "new message"]


@dataclass(frozen=True)
class Judged:
    call_id: str
    verdict: Verdict
    by: Literal["gate", "user"]


@dataclass(frozen=True)
class Stored:
    blocks: list[Json]
    author: Author | None  # of the result; an old trace may not say


@dataclass(frozen=True)
class Compacted:
    messages: list[Json]


@dataclass(frozen=True)
class Halted:
    cause: InterruptionCause | StopCause | Literal["quoted"]  # an old trace has only the sentence
    detail: str = ""  # the status, the stop reason, the limit, or the words of whatever held it back


Event = Judged | Stored | Compacted | Halted


class Interrupted(Exception):
    def __init__(self, cause: InterruptionCause, detail: object = "") -> None:
        self.why = Halted(cause, str(detail))


class Stopped(Exception):
    def __init__(self, cause: StopCause, detail: object = "") -> None:
        self.why = Halted(cause, str(detail))
