"""Grade a class: read the download, mark each learner's lessons, and write the results."""

import tempfile
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from lessonlib.authoring.source import pick
from lessonlib.errors import UserError
from lessonlib.execute import Limits, in_parallel
from lessonlib.grading import reports
from lessonlib.grading.download import Unpacker
from lessonlib.grading.layouts import Person, read_layout
from lessonlib.grading.learners import Learner, find_learners
from lessonlib.grading.marking import Marks, mark_lesson
from lessonlib.grading.outputs import require_ours, write_ours
from lessonlib.grading.overrides import read_overrides, with_overrides
from lessonlib.grading.roster import Roster, read_roster
from lessonlib.grading.submissions import Course, identify, submissions
from lessonlib.grading.upload import Upload
from lessonlib.learner.manifest import course_of
from lessonlib.locations import course_id, home
from lessonlib.messages.json_values import shorten
from lessonlib.terminal import say


def grade(options: Namespace) -> bool:
    """Returns whether anything needs the instructor's eye. Bad input is refused before a notebook runs."""
    _require_places(options)
    course = Course(options.course or course_of(home()))
    roster = read_roster(options.roster) if options.roster else Roster()
    upload = Upload(roster, options.column) if options.upload else None
    with tempfile.TemporaryDirectory(prefix="lessonlib-") as scratch:
        learners = _read_download(options, course, roster, Path(scratch))
        lessons = _lessons_to_grade(options, course, learners)
        overrides = read_overrides(options.overrides, learners, course, lessons) if options.overrides else []
        names = reports.page_names(learners)
        pages = {learner: options.feedback / names[learner] for learner in learners} if options.feedback else {}
        require_ours(pages.values())
        marks = _mark(options, course, learners, lessons)
    marks = {learner: with_overrides(learner, own, overrides) for learner, own in marks.items()}
    tables = {options.out: reports.marks_table(marks)}
    if options.gradebook:
        tables[options.gradebook] = reports.gradebook(marks)
    if upload:
        tables[options.upload] = upload.content(marks)
    write_ours(tables | {page: reports.feedback_page(learner, marks[learner]) for learner, page in pages.items()})
    say(f"Written: {', '.join(str(path) for path in (*tables, options.feedback) if path)}")
    say("\n".join([*(upload.remarks(marks) if upload else ()), *reports.summary(marks)]))
    has_stranger = bool(options.roster) and any(submissions(each.files) and not each.enrolled for each in learners)
    return has_stranger or any(mark.doubt for own in marks.values() for mark in own)


def _own_files(options: Namespace) -> list[Path]:
    """The instructor's, which may lie among the submissions."""
    named = (options.out, options.gradebook, options.upload, options.roster, options.overrides, options.feedback)
    return [path.resolve() for path in named if path]


def _require_places(options: Namespace) -> None:
    tables = [path for path in (options.out, options.gradebook, options.upload) if path]
    paths = [options.dir.resolve(), *_own_files(options)]
    if len(set(paths)) < len(paths):
        raise UserError("Give the submissions, and each file that an option names, a path of its own.")
    for path in tables:
        if path.suffix.lower() != ".csv" or not path.parent.is_dir() or path.is_dir():
            raise UserError(f"Cannot write {path}. Give a name that ends in .csv, in a folder that exists.")
    if options.feedback and options.feedback.is_file():
        raise UserError(f"{options.feedback} is a file. Give --feedback a folder.")
    require_ours(tables)


def _read_download(options: Namespace, course: Course, roster: Roster, scratch: Path) -> list[Learner]:
    files = [identify(file, course) for file in Unpacker(scratch, _own_files(options)).files(options.dir)]
    layout, owners = read_layout(files, options.dir.is_file(), lambda name: bool(roster.fitting(Person(name))))
    learners = find_learners(layout, owners, roster)
    say(f"Course: {course.folder}\nLayout: {layout}")
    for learner in learners:
        found = ", ".join(each.name + ("" if each.lesson else " (no lesson)") for each in submissions(learner.files))
        remark = " (not on the roster)" if options.roster and not learner.enrolled else ""
        say(f"  {learner.label}{remark}: {found or ('no notebook' if learner.files else 'handed in nothing')}")
    for row in sorted(roster.incomplete - {learner.enrolled for learner in learners}, key=lambda row: row.line):
        say(f"Passed over line {row.line} of the roster, {row.name or row.ids[0]}: it lacks a name or an id.")
    owned = {file.name for learner in learners for file in learner.files}
    if unowned := [file.name for file in files if (file.path or file.problem) and file.name not in owned]:
        say(f"Passed over, as no learner's notebook or folder: {shorten(', '.join(unowned), 2000)}")
    return learners


def _lessons_to_grade(options: Namespace, course: Course, learners: list[Learner]) -> list[str]:
    only = pick(list(course.paths.values()), options.lesson).stem if options.lesson else ""
    handed_in = [each for learner in learners for each in submissions(learner.files)]
    stamp, lessons = course_id(course.folder), set()
    for each in (each for each in handed_in if not each.problem):
        if not options.course and each.course != stamp and (each.lesson or each.course):
            raise UserError(
                f"{each.name} {'is from another course' if each.course else 'does not say which course it is from'}. "
                f"Name the course whose checks count with --course DIR, even if it is {course.folder}"
            )
        if each.lesson and only in ("", each.lesson) and course.lesson(each.lesson).exercises:
            lessons.add(each.lesson)
            course.lesson(each.lesson, each.language)  # now, since Python cannot parse in two threads at once
    if not lessons:
        what = only or "a lesson of this course that has exercises"
        problems = [each.problem for each in handed_in if each.problem]
        raise UserError(" ".join([f"Nobody in {options.dir} handed in {what}.", *problems[:3]]))
    return sorted(lessons)


def _mark(options: Namespace, course: Course, learners: list[Learner], lessons: list[str]) -> Marks:
    limits = Limits(options.timeout, options.memory)
    tasks = [(learner, lesson) for learner in learners for lesson in lessons]
    results = in_parallel(lambda task: mark_lesson(*task, course, limits), tasks)
    marks: Marks = {}
    try:
        for (learner, _), own in zip(tasks, tqdm(results, "Grading", len(tasks), disable=None), strict=True):
            marks.setdefault(learner, []).extend(own)
    except KeyboardInterrupt:
        unfinished = options.out.with_suffix(".unfinished.csv")
        write_ours({unfinished: reports.marks_table(marks)})
        say(f"Interrupted. What was finished is in {unfinished}.")
        raise
    return marks
