"""Run steps in a working copy, and watch what becomes of the given values that each check relies on."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lessonlib.authoring.running import Halt, Limits, Session
from lessonlib.authoring.shell import Ran
from lessonlib.grading.plans import Step
from lessonlib.learner.record import Record, save_marker
from lessonlib.locations import data_folders, skills_folder

VARIABLES = {
    "NBGRADER_EXECUTION": "autograde",  # a failing check then raises, which tells us the error and its line
    "PIP_NO_INDEX": "1",  # a learner's %pip install must not change the instructor's Python
    "PIP_DRY_RUN": "1",
}
LOOK = "__import__('lessonlib.authoring.shell').authoring.shell.Shell.instance().look_at({names})"


@dataclass(frozen=True)
class Sight:
    """The names that one check relies on."""

    values: dict[str, str] = field(default_factory=dict)  # a digest of each, as the check began
    changed_before: frozenset[str] = frozenset()  # by anything but given code
    changed_during: frozenset[str] = frozenset()
    clashes: frozenset[str] = frozenset()  # the answer uses these globals, and they were set anew during the check


@contextmanager
def working_copy(course: Path, limits: Limits) -> Iterator[Session]:
    """A hand-out as learners have it, so that relative paths work, and no answer can alter the course's files."""
    with tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        shutil.copytree(skills_folder(course), folder / "skills", copy_function=shutil.copy)
        for fixtures in reversed(data_folders(course)):
            shutil.copytree(fixtures, folder / "data", copy_function=shutil.copy, dirs_exist_ok=True)
        save_marker(folder, Record(handout=True))
        with Session(folder, limits, start_in=folder, variables=VARIABLES) as session:
            yield session


def run_check(session: Session, code: str) -> Ran:
    session.run("from lessonlib import check")
    return session.run(code)


class Watch:
    def __init__(self, session: Session, steps: list[Step]) -> None:
        self._session = session
        self._names = sorted({name for step in steps for name in step.relies_on})
        self._values: dict[str, str] | None = None  # None while given code runs, which may change what it likes
        self._changed: set[str] = set()
        self.sight = Sight()  # of the last check

    def run(self, step: Step) -> Ran:
        if step.role == "check":
            return self._check(step)
        if step.role == "given":
            if self._values is not None:
                self._look()
            self._values = None
            self._changed -= step.binds
        elif self._values is None:
            self._look()
        return self._session.run(step.code)

    def _check(self, step: Step) -> Ran:
        before = self._look()
        changed_before = step.relies_on & self._changed
        ran = run_check(self._session, step.code)
        self.sight = Sight(
            {name: before.get(name, "") for name in step.relies_on},
            changed_before,
            step.relies_on & differing(before, self._look()),
            frozenset(ran.verdict.get("clashes", "").split()),
        )
        return ran

    def _look(self) -> dict[str, str]:
        values = self._session.run(LOOK.format(names=self._names)).digests if self._names else {}
        if self._values is not None:
            self._changed |= differing(self._values, values)
        self._values = values
        return values


def differing(one: dict[str, str], other: dict[str, str]) -> set[str]:
    return {name for name in one.keys() | other.keys() if one.get(name) != other.get(name)}


@lru_cache(maxsize=64)
def sights_of(steps: tuple[Step, ...], course: Path, limits: Limits) -> dict[str, Sight]:
    """By exercise. For the instructor's solutions, so one run serves the whole class."""
    sights = {}
    with working_copy(course, limits) as session, suppress(Halt):
        watch = Watch(session, list(steps))
        for step in steps:
            watch.run(step)
            if step.role == "check":
                sights[step.exercise] = watch.sight
    return sights
