"""An agent: a client, the makings of a request, and one conversation."""

from collections.abc import Callable, Iterable
from typing import Any

from lessonlib.harness import compaction
from lessonlib.harness.assembly import assemble, user_message
from lessonlib.harness.gate import Gate
from lessonlib.harness.loop import Run
from lessonlib.harness.skills import loader
from lessonlib.harness.subagent import Subagent
from lessonlib.harness.tools import Tool
from lessonlib.skillfiles.catalog import Catalog
from lessonlib.trace.blocks import Json, plain_json
from lessonlib.trace.events import Lane
from lessonlib.trace.models import DEFAULT_MODEL
from lessonlib.trace.recording import recorder_of
from lessonlib.trace.trace import Trace

System = str | list[str | Json]


class Agent:
    """One conversation. The reference page of the docs describes each setting."""

    def __init__(
        self,
        client: Any,
        *,
        system: System | Callable[["Agent"], System] = "",
        tools: Iterable[Tool | Callable[..., Any]] = (),
        skills: Catalog | None = None,
        gate: Gate | None = None,
        messages: Iterable[Any] = (),
        reminders: Iterable[str] = (),
        catalog_in: str = "system",
        body_as: str = "result",
        cache: bool = False,
        compact_at: int | None = None,
        keep_skills: str | None = None,
        model: str | None = None,
        max_tokens: int = 4096,
        max_steps: int = 50,
        max_depth: int = 1,
        options: Json | None = None,
    ) -> None:
        _require("catalog_in", catalog_in, "system", "reminder")
        _require("body_as", body_as, "result", "message")
        _require("keep_skills", keep_skills, None, "protect", "reload")
        if skills is not None and not isinstance(skills, Catalog):
            raise TypeError(f"skills must be a catalog from scan_skills(), not a {type(skills).__name__}.")
        recorder_of(client)
        self.client, self.system, self.skills, self.gate = client, system, skills, gate
        self.messages: list[Json] = plain_json(list(messages))
        self.reminders = [reminders] if isinstance(reminders, str) else list(reminders)
        self.catalog_in, self.body_as, self.cache = catalog_in, body_as, cache
        self.compact_at, self.keep_skills = compact_at, keep_skills
        self.model: str = model or getattr(client, "model", DEFAULT_MODEL)
        self.max_tokens, self.max_steps, self.max_depth = max_tokens, max_steps, max_depth
        self.options = options or {}

        self.tools: dict[str, Tool] = {}
        for tool in (tool if isinstance(tool, Tool) else Tool(tool) for tool in tools):
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"Two tools are named {tool.name}. Rename one with tool.replace(name=...).")
        if skills and skills.offered:
            self.tools.setdefault("load_skill", loader(self))

        self.trace = Trace()
        subagents = tuple(name for name, tool in self.tools.items() if isinstance(tool, Subagent))
        self._lane = Lane(skills=tuple(skills.skills) if skills else (), subagents=subagents)
        self._run: Run | None = None

    def __repr__(self) -> str:
        return f"<Agent: {len(self.messages)} messages; tools: {', '.join(self.tools) or 'none'}>"

    def request(self) -> Json:
        """The request as it would be sent now."""
        return assemble(self)

    def run(self, text: str) -> Run:
        """Add the user's words to the conversation, and loop until the model is done or must wait."""
        return self._start(text).resume()

    def resume(self) -> Run:
        """Carry on from wherever the history ends. A call that has no stored result is run."""
        if not self.messages:
            raise ValueError("There is nothing to resume. Call run(text), or pass messages= to Agent.")
        if not self._run or self._run.status in ("done", "stopped"):
            self._run = Run(self)
        return self._run.resume()

    def compact(self, keep: int = 1, focus: Iterable[str] = ()) -> None:
        """Replace all but the last `keep` user turns with a summary, which is asked to keep the terms in `focus`."""
        compaction.compact(self, keep, [focus] if isinstance(focus, str) else list(focus), (self.trace,))

    def _start(self, text: str, parent: Run | None = None) -> Run:
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"run() needs the user's words as text, not {text!r}.")
        (self._run or Run(self))._cancel("the user sent a new message instead")
        self.messages.append(user_message(self, text))
        self._run = Run(self, parent)
        return self._run


def _require(setting: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{setting} must be {' or '.join(map(repr, choices))}, not {value!r}.")
