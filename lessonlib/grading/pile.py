"""Sort a download into learners and their notebooks, and account for every other file."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lessonlib.authoring.source import Lesson
from lessonlib.grading.files import File
from lessonlib.grading.layouts import Person, is_backup, read_layout, seems_several_people
from lessonlib.grading.origin import Origin
from lessonlib.grading.roster import Roster
from lessonlib.grading.submissions import identify, named_lesson, read_submission
from lessonlib.i18n import _


@dataclass(frozen=True)
class Trouble:
    words: str
    is_unread: bool = True  # else it was read, and is no lesson


@dataclass(eq=False)
class Learner:
    person: Person
    label: str = ""  # the name, and the id too if the name is shared
    enrolled: Person | None = None  # as the roster has them
    notebooks: dict[str, list[File]] = field(default_factory=dict)  # by lesson
    unusable: dict[File, Trouble] = field(default_factory=dict)
    others: list[File] = field(default_factory=list)
    has_notebook: bool = False  # of any kind
    may_be_several: bool = False


@dataclass
class Pile:
    layout: str
    learners: list[Learner]
    lessons: list[Lesson]  # those to grade
    passed_over: dict[File, str]  # and why
    absent: list[Learner]  # on the roster, with no file
    strangers: list[Learner]  # not on the roster
    may_be_split: bool  # one learner's files may have been taken for several learners'


def sort_out(
    source: Path, files: list[File], lessons: dict[str, Lesson], only: str, roster: Roster | None, origin: Origin
) -> Pile:
    lesson_of, troubles = _identify_all(files, lessons, origin)
    if not any(file.kind == "notebook" for file in files):
        unopened = "".join(f" {trouble.words}" for trouble in list(troubles.values())[:3])
        raise ValueError(f"{source} holds no notebooks.{unopened} Give a platform's zip, or a folder for each learner.")
    layout = read_layout(files, lesson_of, source.is_file(), roster.knows if roster else lambda name: False)
    learners = {person: Learner(person) for person in sorted(set(layout.owners.values()))}
    passed_over = {}
    for file in files:
        learner = learners[layout.owners[file]] if file in layout.owners else None
        name = lesson_of.get(file, "")
        if learner and file.kind == "notebook":
            learner.has_notebook = True
        if file.kind == "hidden":
            passed_over[file] = "hidden, or kept by a program"
        elif file.kind == "other":
            passed_over[file] = "no notebook"
            if learner:
                learner.others.append(file)
        elif file.kind == "folder":
            continue
        elif not learner:
            passed_over[file] = "outside the learners' folders"
        elif not name:
            passed_over[file] = "unreadable, or no lesson of this course"
            learner.unusable[file] = troubles[file]
        elif not lessons[name].exercises or only not in ("", name):
            passed_over[file] = "another lesson" if lessons[name].exercises else "a lesson without exercises"
        else:
            learner.notebooks.setdefault(name, []).append(file)
            if is_backup(file):
                passed_over[file] = "a backup"
    found = list(learners.values())
    handed_in = {name for each in found for name, own in each.notebooks.items() if not all(map(is_backup, own))}
    if only and only not in handed_in:
        raise ValueError(f"Nobody in {source} handed in {only}. Check --lesson, and the download.")
    if not handed_in and not any(learner.unusable for learner in found):
        raise ValueError(f"{source} holds no notebook with exercises, other than backups.")
    for learner in found:
        own = [file for notebooks in learner.notebooks.values() for file in notebooks]
        learner.may_be_several = layout.has_folders and seems_several_people(own, lesson_of, names=3)
    absent = _enrol(found, roster) if roster else []
    _label(found + absent)
    return Pile(
        layout.description,
        sorted(found + absent, key=lambda learner: learner.label),
        [lessons[name] for name in sorted(handed_in)],
        passed_over,
        absent,
        strangers=[learner for learner in found if roster and not learner.enrolled],
        may_be_split=layout.guesses_names and len(handed_in) > 1 and all(len(each.notebooks) < 2 for each in found),
    )


def _identify_all(
    files: list[File], lessons: dict[str, Lesson], origin: Origin
) -> tuple[dict[File, str], dict[File, Trouble]]:
    """Each notebook's lesson, and the trouble with those that have none."""
    lesson_of, troubles = {}, {}
    for file in files:
        if file.kind == "unopened":
            troubles[file] = Trouble(_("{name} cannot be opened: {why}.").format(name=file.name, why=file.problem))
        elif file.kind == "notebook" and file.path:
            try:
                submission = read_submission(file.path, file.name)
                lesson = identify(submission, file.parts[-1], lessons)
                origin.note(submission, lesson)
                words = _("{name} matches no lesson of this course.").format(name=file.name)
                troubles[file] = Trouble(words, is_unread=False)
            except ValueError as error:
                lesson, troubles[file] = named_lesson(file.parts[-1], lessons), Trouble(str(error))
            if lesson:
                lesson_of[file] = lesson.name
    return lesson_of, troubles


def _enrol(learners: list[Learner], roster: Roster) -> list[Learner]:
    """Tie each learner to a line of the roster, and return learners for the other lines."""
    matched = roster.match([learner.person for learner in learners])
    for learner in learners:
        learner.enrolled = matched[learner.person].person if learner.person in matched else None
    present = set(matched.values())
    return [Learner(each.person, enrolled=each.person) for each in roster.people if each not in present]


def _label(learners: list[Learner]) -> None:
    sharing = Counter(learner.person.name for learner in learners)
    taken: Counter[str] = Counter()
    for learner in learners:
        name, number = learner.person.name, learner.person.id
        label = f"{name} ({number})" if name and number and sharing[name] > 1 else name or number
        taken[label] += 1
        learner.label = label if taken[label] == 1 else f"{label} #{taken[label]}"
