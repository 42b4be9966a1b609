"""Whether submissions come from this course, by the checks that they carry."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from lessonlib.authoring.source import Lesson
from lessonlib.grading.statements import Statement, statements
from lessonlib.grading.submissions import Submission
from lessonlib.locations import stock_course

RELEASED = Path(__file__).with_name("released_checks.txt")  # of the stock course, which learners may still hold


class Origin:
    """Collects the evidence, one notebook at a time."""

    def __init__(self, course: Path, lessons: dict[str, Lesson], only: str) -> None:
        self._course, self._lessons, self._only = course, lessons, only
        self._claimed: Counter[str] = Counter()
        self._familiar: Counter[tuple[str, str]] = Counter()  # by lesson and exercise
        self._strange: Counter[tuple[str, str, str]] = Counter()  # and by the check's fingerprint
        self._handed_out: list[tuple[str, str]] = []  # strange, and by the notebook's stamp not the learner's doing

    def note(self, submission: Submission, lesson: Lesson | None) -> None:
        if submission.claims and submission.claims not in self._lessons:
            self._claimed[submission.claims] += 1
        if not lesson or self._only not in ("", lesson.name):
            return
        for name, check in submission.checks.items():
            is_as_handed = submission.is_as_handed.get(f"check-{name}")
            if self._is_familiar(check, lesson):
                self._familiar[lesson.name, name] += 1
            elif is_as_handed:
                self._handed_out.append((lesson.name, name))
            elif is_as_handed is False:
                continue  # the learner's own edit says nothing about the course
            elif f"check-{name}" in submission.ids or any(each.name == name for each in lesson.exercises):
                self._strange[lesson.name, name, check.fingerprint] += 1

    def differences(self) -> Iterator[str]:
        """Without a stamp, a strange check was handed out if two learners share it or nobody has the course's."""
        for name in self._claimed:
            yield f"The course has no lesson {name}."
        found = [key[:2] for key, copies in self._strange.items() if copies > 1 or not self._familiar[key[:2]]]
        for lesson, exercise in dict.fromkeys(self._handed_out + found):
            yield f"The check “{exercise}” in the submitted {lesson} is not the course's."

    def _is_familiar(self, check: Statement, lesson: Lesson) -> bool:
        texts = [text for each in lesson.exercises for text in (each.check.visible, each.check.text)]
        current = [statement for text in texts for statement in statements(text)]
        if any(check.fingerprint == each.fingerprint for each in current) or check.fingerprint in self._released:
            return True
        is_translated = any(letter.isalpha() and not letter.isascii() for letter in set(check.code).difference(*texts))
        return is_translated and any(check.shape == each.shape for each in current)

    @cached_property
    def _released(self) -> set[str]:
        return set(RELEASED.read_text().split()) if self._course.resolve() == stock_course() else set()
