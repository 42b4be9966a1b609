"""What an audit reports, and the lesson that explains each kind."""

from dataclasses import dataclass

from lessonlib.trace.events import Exchange

LESSONS = {
    "cache-break": "06_cache_blocks",
    "unused-tools": "09_layers_of_a_real_agent",
    "preloaded-body": "02_catalog_vs_body",
    "loaded-twice": "03_load_skill_round_trip",
    "unpaired-call": "03_load_skill_round_trip",
    "rule-not-delegated": "04_subagent_boundaries",
    "prompt-only-permission": "05_permission_gates",
    "lost-skill": "08_history_only_grows",
}
Numbered = list[tuple[int, Exchange]]


@dataclass(frozen=True)
class Finding:
    kind: str
    request: int  # the first that shows it, counted from 1
    message: str

    @property
    def lesson(self) -> str:
        return LESSONS[self.kind]

    def __str__(self) -> str:
        return f"Request {self.request}: {self.message} (lesson {self.lesson[:2]})"


class Findings(list[Finding]):
    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "No findings."
