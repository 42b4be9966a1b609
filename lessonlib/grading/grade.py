"""Grade a class: read the download, mark each learner's lessons, and write the reports."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.running import Limits, cores, start_early
from lessonlib.authoring.source import Lesson, pick, read_lesson, source_paths
from lessonlib.grading import reports
from lessonlib.grading.files import File, Unpacker
from lessonlib.grading.layouts import is_backup
from lessonlib.grading.marking import Examiner, Mark, solution_fails
from lessonlib.grading.origin import Origin
from lessonlib.grading.pile import Learner, Pile, sort_out
from lessonlib.grading.reports import Row
from lessonlib.grading.roster import read_roster
from lessonlib.grading.submissions import Submission, read_submission
from lessonlib.i18n import TRANSLATIONS, _, join_names, join_sentences, speaking
from lessonlib.locations import stock_course


@dataclass(frozen=True)
class Job:
    source: Path
    out: Path
    course: Path
    is_course_named: bool
    limits: Limits
    lesson: str | None
    roster: Path | None
    gradebook: Path | None
    feedback: Path | None

    @property
    def own_files(self) -> list[Path]:
        """The instructor's, which may lie among the submissions."""
        return [path.resolve() for path in (self.out, self.roster, self.gradebook, self.feedback) if path]


def grade(job: Job, say: Callable[[str], None]) -> list[Row]:
    _check_outputs(job)
    start_early()
    # Rows are kept as they finish, but never in place of an earlier run's.
    unfinished = job.out.with_suffix(".unfinished.csv") if job.out.exists() else job.out
    with tempfile.TemporaryDirectory(prefix="lessonlib-") as scratch:
        pile = _read_pile(job, Path(scratch), say)
        reports.write_marks(unfinished, [])
        try:
            rows = _mark_all(job, pile, unfinished)
        except KeyboardInterrupt:
            untouched = f" {job.out} is as it was." if unfinished != job.out else ""
            say(f"Interrupted. What was finished is in {unfinished}.{untouched}")
            raise
    rows = _doubt_broken_checks(job, pile, rows)
    rows += list(_unusable_rows(pile, rows))
    rows.sort(key=lambda row: (row.learner.label, row.lesson))
    reports.write_marks(job.out, rows)
    job.out.with_suffix(".unfinished.csv").unlink(missing_ok=True)
    say("\n".join([*reports.summary(rows), f"The grades are in {job.out}."]))
    if job.gradebook:
        reports.write_gradebook(job.gradebook, pile, rows)
        say(f"The gradebook is in {job.gradebook}.")
    if job.feedback:
        reports.write_feedback(job.feedback, pile, rows)
        say(f"Each learner's feedback page is in {job.feedback}.")
    return rows


def _check_outputs(job: Job) -> None:
    for flag, path in [("--out", job.out), ("--gradebook", job.gradebook)]:
        if path and path.suffix.lower() != ".csv":
            raise ValueError(f"{path} would be overwritten with CSV. Give {flag} a name that ends in .csv.")
        if path and (not path.parent.is_dir() or path.is_dir()):
            raise ValueError(f"Cannot write {path}. Give {flag} the name of a file in a folder that exists.")
    paths = [job.source.resolve(), *job.own_files]
    if len(set(paths)) < len(paths):
        raise ValueError("Give the submissions, --out, --roster, --gradebook and --feedback each a path of its own.")
    if job.gradebook and job.gradebook.exists():
        heading = job.gradebook.read_bytes().removeprefix(reports.BOM)
        if heading and not heading.startswith(",".join(reports.GRADEBOOK_COLUMNS).encode()):
            raise ValueError(f"{job.gradebook} exists, and is no gradebook that lessonlib wrote. Choose another name.")
    if job.feedback and job.feedback.is_file():
        raise ValueError(f"{job.feedback} is a file. Give --feedback a folder.")


def _read_pile(job: Job, scratch: Path, say: Callable[[str], None]) -> Pile:
    paths = source_paths(job.course)
    lessons = {path.stem: read_lesson(path) for path in paths}
    only = pick(paths, job.lesson).stem if job.lesson else ""
    roster = read_roster(job.roster) if job.roster else None
    files = Unpacker(scratch, set(job.own_files)).files(job.source.resolve())
    origin = Origin(job.course, lessons, only)
    pile = sort_out(job.source, files, lessons, only, roster, origin)
    course = f"the stock course, in {job.course}" if job.course.resolve() == stock_course() else str(job.course)
    differences = list(origin.differences())
    if differences and not job.is_course_named:
        raise ValueError(
            f"Without --course, these would be graded against {course}, but they seem to come from another course or "
            f"version. {differences[0]} Name the right one with --course DIR, even if it is that one."
        )
    say("\n".join([f"Course: {course}", *(f"  {each}" for each in differences), *reports.reading(pile)]))
    return pile


def _mark_all(job: Job, pile: Pile, unfinished: Path) -> list[Row]:
    rows = []
    pool = ThreadPoolExecutor(cores())
    try:
        tasks = [(learner, lesson) for learner in pile.learners for lesson in pile.lessons]
        futures = [pool.submit(_mark_lesson, job, pile, learner, lesson) for learner, lesson in tasks]
        with unfinished.open("ab", buffering=0) as file:
            for future in tqdm(as_completed(futures), total=len(futures), desc="Grading", unit=" notebook"):
                rows += future.result()
                file.write(reports.csv_lines(future.result()))
    finally:
        job.limits.cancelled.set()
        pool.shutdown(cancel_futures=True)
    return rows


def _mark_lesson(job: Job, pile: Pile, learner: Learner, lesson: Lesson) -> list[Row]:
    """Of several files the best counts, and of equals the last by name. A backup never counts, but may raise doubt."""
    files = learner.notebooks.get(lesson.name, [])
    attempts = [_mark_file(job, learner, lesson, file) for file in files if not is_backup(file)]
    best = max(reversed(attempts), key=_merit, default=_same_for_all(learner, lesson, _missing(pile, learner)))
    doubt = ""
    if _points(best) < sum(exercise.points for exercise in lesson.exercises):
        for backup in filter(is_backup, files):
            if _points(_mark_file(job, learner, lesson, backup)) > _points(best):
                doubt = _("The backup {name} would earn more.").format(name=backup.name)
        for other in attempts:
            unjudged = sum(row.max_points for row in other if row.mark.status == "error")
            if other is not best and _points(other) + unjudged > _points(best):
                doubt = _("{name} could not be judged to the end, and may be better.").format(name=other[0].file)
    if learner.may_be_several and len({_points(rows) for rows in attempts}) > 1:
        doubt = _("The files of {name} may be several learners'.").format(name=learner.label)
    remark = _("(From {name}, the best of {n} files.)").format(name=best[0].file, n=len(attempts))
    return [_with(row, remark if len(attempts) > 1 else "", doubt) for row in best]


def _mark_file(job: Job, learner: Learner, lesson: Lesson, file: File) -> list[Row]:
    assert file.path
    try:
        submission = read_submission(file.path, file.name)
    except ValueError as error:
        return _same_for_all(learner, lesson, Mark("error", doubt=str(error)), file.name)
    marks = Examiner(submission, lesson, job.course, job.limits).marks()
    rows = [Row(learner, lesson.name, each.name, each.points, marks[each.name], file.name) for each in lesson.exercises]
    if job.feedback and submission.language in TRANSLATIONS:
        return _translated(job, submission, lesson, rows)
    return rows


def _translated(job: Job, submission: Submission, lesson: Lesson, rows: list[Row]) -> list[Row]:
    """The marks stand. The learner's edition is run only for its messages, and counts only where it agrees."""
    notes = {}
    if any(row.mark.status in ("failed", "not yet") for row in rows):
        edition = read_edition(lesson.path, submission.language)
        with speaking(submission.language):
            marks = Examiner(submission, edition, job.course, job.limits).marks()
        notes = {(name, mark.status): mark.note for name, mark in marks.items()}
    return [
        replace(row, language=submission.language, translated_note=notes.get((row.exercise, row.mark.status), ""))
        for row in rows
    ]


def _missing(pile: Pile, learner: Learner) -> Mark:
    note, doubt = _("No readable notebook for this lesson."), ""
    if learner in pile.absent and any(stranger.notebooks for stranger in pile.strangers):
        doubt = _("Their work may be under a name that is not on the roster.")
    elif learner.others and not learner.has_notebook:
        names = join_names(file.parts[-1] for file in learner.others[:3])
        doubt = _("Other files were handed in, such as {names}.").format(names=names)
    elif pile.may_be_split and learner.notebooks:
        doubt = _("Nobody has two lessons, so one learner's files may have been taken for several learners'.")
    return Mark("missing", note, doubt)


def _unusable_rows(pile: Pile, rows: list[Row]) -> Iterator[Row]:
    """A row for each file that may hold points which its learner did not get."""
    short = {row.learner for row in rows if row.points < row.max_points}
    without_lesson = {row.learner for row in rows if row.mark.status == "missing"}
    for learner in pile.learners:
        for file, trouble in learner.unusable.items():
            if learner in (short if trouble.is_unread else without_lesson) or not pile.lessons:
                yield Row(learner, Path(file.parts[-1]).stem, "", 0, Mark("error", doubt=trouble.words), file.name)


def _doubt_broken_checks(job: Job, pile: Pile, rows: list[Row]) -> list[Row]:
    """Where nobody passes, make sure that the solution does: the source may have changed since it was built."""
    passed = {(row.lesson, row.exercise) for row in rows if row.mark.status == "passed"}
    failed = {(row.lesson, row.exercise) for row in rows if row.mark.status == "failed"}
    limits = Limits(job.limits.cell_seconds, job.limits.megabytes)
    broken = set()
    for lesson in pile.lessons:
        for exercise in lesson.exercises:
            if (lesson.name, exercise.name) in failed - passed and solution_fails(exercise, lesson, job.course, limits):
                broken.add((lesson.name, exercise.name))
    doubt = _("The course's own solution fails this check too.")
    return [_with(row, "", doubt) if (row.lesson, row.exercise) in broken else row for row in rows]


def _same_for_all(learner: Learner, lesson: Lesson, mark: Mark, file: str = "") -> list[Row]:
    return [Row(learner, lesson.name, exercise.name, exercise.points, mark, file) for exercise in lesson.exercises]


def _points(rows: list[Row]) -> float:
    return sum(row.points for row in rows)


def _merit(rows: list[Row]) -> tuple[float, int]:
    """More points, and then fewer doubts."""
    return _points(rows), -sum(bool(row.mark.doubt) for row in rows)


def _with(row: Row, remark: str, doubt: str) -> Row:
    mark = replace(row.mark, note=join_sentences(row.mark.note, remark), doubt=join_sentences(row.mark.doubt, doubt))
    return replace(row, mark=mark)
