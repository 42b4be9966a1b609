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
from lessonlib.grading.marking import mark_lesson
from lessonlib.grading.outputs import require_ours, write_ours
from lessonlib.grading.overrides import read_overrides, with_overrides
from lessonlib.grading.roster import Roster, read_roster
from lessonlib.grading.submissions import Course, read_submissions
from lessonlib.grading.upload import Upload
from lessonlib.learner.record import course_of
from lessonlib.locations import course_id, home
from lessonlib.messages.json_values import shorten
from lessonlib.terminal import say


def grade(options: Namespace) -> bool:
    """Returns whether anything needs the instructor's eye. Whatever is refused is refused before a notebook runs."""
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
    say("\n".join(reports.summary(marks)))
    write_ours({options.out: reports.marks_table(marks)})
    if options.gradebook:
        write_ours({options.gradebook: reports.gradebook(marks)})
    write_ours({page: reports.feedback_page(learner, marks[learner]) for learner, page in pages.items()})
    say(f"Written: {', '.join(str(path) for path in (options.out, options.gradebook, options.feedback) if path)}")
    if upload:
        out_of = reports.out_of(marks[learners[0]])
        write_ours({options.upload: upload.content(marks, out_of)})
        say("\n".join([f"To upload: {options.upload}", *upload.remarks(marks, out_of)]))
    has_stranger = bool(options.roster) and any(learner.submissions and not learner.enrolled for learner in learners)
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
    files = Unpacker(scratch, _own_files(options)).files(options.dir)
    submissions = read_submissions(files, course)
    lessons = {file: submission.lesson for file, submission in submissions.items()}
    layout, owners = read_layout(files, lessons, options.dir.is_file(), lambda name: bool(roster.fitting(Person(name))))
    learners = find_learners(layout, owners, submissions, roster)
    say(f"Course: {course.folder}\nLayout: {layout}")
    for learner in learners:
        found = ", ".join(file.name + " (no lesson)" * (not lessons[file]) for file in learner.submissions)
        remark = " (not on the roster)" if options.roster and not learner.enrolled else ""
        say(f"  {learner.label}{remark}: {found or ('no notebook' if learner.files else 'handed in nothing')}")
    if unowned := [file.name for file in files if file.parts[-1] and file not in owners]:
        say(f"Passed over, as no learner's notebook or folder: {shorten(', '.join(unowned), 2000)}")
    return learners


def _lessons_to_grade(options: Namespace, course: Course, learners: list[Learner]) -> list[str]:
    only = pick(list(course.paths.values()), options.lesson).stem if options.lesson else ""
    handed_in = {file: each for learner in learners for file, each in learner.submissions.items() if not each.problem}
    stamp = course_id(course.folder)
    for file, each in handed_in.items():
        if each.course != stamp and (each.lesson or each.course) and not options.course:
            raise UserError(
                f"{file.name} {'is from another course' if each.course else 'does not say which course it is from'}. "
                f"Name the course whose checks count with --course DIR, even if it is {course.folder}"
            )
    wanted = [each for each in handed_in.values() if each.lesson and only in ("", each.lesson)]
    # Each edition is read now, since threads cannot share that work.
    if not (lessons := {each.lesson for each in wanted if course.lesson(each.lesson, each.language).exercises}):
        problems = [each.problem for learner in learners for each in learner.submissions.values() if each.problem]
        what = only or "a lesson of this course that has exercises"
        raise UserError(" ".join([f"Nobody in {options.dir} handed in {what}.", *problems[:3]]))
    return sorted(course.lesson(name).name for name in lessons)


def _mark(options: Namespace, course: Course, learners: list[Learner], lessons: list[str]) -> reports.Marks:
    limits = Limits(options.timeout, options.memory)
    tasks = [(learner, lesson) for learner in learners for lesson in lessons]
    results = in_parallel(lambda task: mark_lesson(*task, course, limits), tasks)
    marks: reports.Marks = {}
    try:
        for (learner, _), own in zip(tasks, tqdm(results, "Grading", len(tasks), disable=None), strict=True):
            marks.setdefault(learner, []).extend(own)
    except KeyboardInterrupt:
        write_ours({(unfinished := options.out.with_suffix(".unfinished.csv")): reports.marks_table(marks)})
        say(f"Interrupted. What was finished is in {unfinished}.")
        raise
    return marks
