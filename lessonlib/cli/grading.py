"""The command that marks a class's notebooks."""

import argparse
from pathlib import Path

from lessonlib.cli.common import Commands, chosen_course, command, offer_course, say
from lessonlib.i18n import _


def grade(options: argparse.Namespace) -> int:
    from lessonlib.course.grading import grade
    from lessonlib.course.running import Limits

    if not (options.timeout > 0 and options.memory > 0):
        raise ValueError("--timeout and --memory must be above 0.")
    job = grade.Job(
        options.dir,
        options.out,
        chosen_course(options),
        is_course_named=bool(options.course),
        limits=Limits(options.timeout, options.memory),
        lesson=options.lesson,
        roster=options.roster,
        gradebook=options.gradebook,
        feedback=options.feedback,
    )
    return 1 if any(row.mark.doubt for row in grade.grade(job, say)) else 0


def add_commands(commands: Commands) -> None:
    parser = command(commands, grade, _("grade a platform's download, or a folder for each learner, into a CSV file"))
    parser.add_argument("dir", type=Path, metavar="DIR_OR_ZIP")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="a row for each learner's exercise")
    parser.add_argument("--lesson", metavar="N", help="only this lesson; default: each that someone handed in")
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class list, as CSV or a name on each line")
    parser.add_argument("--gradebook", type=Path, metavar="FILE.csv", help="also write one row for each learner")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="also write a page for each learner")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for one cell; default: 30")
    parser.add_argument("--memory", type=int, default=2048, metavar="MB", help="for one kernel; default: 2048")
    offer_course(parser)
