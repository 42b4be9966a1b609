"""The report on a skills folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lessonlib.i18n import N_
from lessonlib.messages.blocks import estimate_tokens
from lessonlib.messages.json_values import Json
from lessonlib.skills.catalog import Catalog, Problem, Skill
from lessonlib.skills.header import SkillError
from lessonlib.skills.matching import COMMON, choose, score, terms

EMPTY_WORDS = COMMON | terms(
    "assist assistant helper helpful useful general generic various stuff task tool utility skill good best practice "
    "handle everything many kind request question problem job way provide support appropriate relevant necessary "
    "misc todo description project 帮助 处理 各种 任务 事情 工具"
)
FEWEST_TERMS = 2
TOO_ALIKE = 0.7  # share of their words that two descriptions have in common


@dataclass(frozen=True)
class Row:
    name: str
    description: str
    catalog_tokens: int
    body_tokens: int | None  # None if the body is refused
    manual_only: bool


@dataclass(frozen=True)
class FolderReport:
    skills: list[Row]
    problems: list[Problem]
    catalog_tokens: int
    preload_tokens: int


def report_on(catalog: Catalog) -> FolderReport:
    rows, problems = [], list(catalog.problems)
    for skill in catalog.skills.values():
        try:
            body: int | None = estimate_tokens(catalog.load(skill.name))
        except SkillError as error:
            body = None
            if not any(problem.path == skill.place and problem.fix == error.fix for problem in problems):
                problems.append(Problem(skill.place, error.cause, error.fix))
        if body == 0:
            problems.append(
                Problem(skill.place, N_("The body is empty."), N_("Write the steps under the header."), warning=True)
            )
        listed = 0 if skill.manual_only else estimate_tokens(skill.line + "\n")
        rows.append(Row(skill.name, skill.description, listed, body, skill.manual_only))
    problems += _weak_descriptions(catalog.offered)
    preload = sum(row.body_tokens or 0 for row in rows if not row.manual_only)
    return FolderReport(
        rows, sorted(problems, key=lambda p: p.warning), sum(row.catalog_tokens for row in rows), preload
    )


def _weak_descriptions(skills: list[Skill]) -> Iterator[Problem]:
    words = [terms(skill.description) - EMPTY_WORDS for skill in skills]
    users: dict[str, list[int]] = defaultdict(list)
    for n, skill in enumerate(skills):
        if len(words[n]) < FEWEST_TERMS:
            fix = N_("Name the task, the kind of file and the words that a request would use.")
            yield Problem(skill.place, N_("The description is too vague to be chosen."), fix, warning=True)
            continue
        # Only skills that share a word can be alike. The latest few of each word keep a large folder quick.
        for other, _shared in Counter(other for word in sorted(words[n]) for other in users[word][-50:]).most_common(5):
            if len(words[n] & words[other]) >= TOO_ALIKE * len(words[n] | words[other]):
                cause = N_("The description is too alike to that of {name} to tell them apart.").format(
                    name=skills[other].name
                )
                yield Problem(skill.place, cause, N_("Say in each what sets it apart, or merge them."), warning=True)
                break
        for word in words[n]:
            users[word].append(n)


def trial(catalog: Catalog, request: str) -> list[Json]:
    """What the offline model would load for a request, and the closest of the rest."""
    scores = score({skill.name: skill.description for skill in catalog.offered}, request)
    chosen = choose(scores)
    close = [entry for entry in scores if entry not in chosen and entry.weights][:3]
    return [{"name": e.name, "loads": e in chosen, "score": e.value, "why": str(e)} for e in chosen + close]
