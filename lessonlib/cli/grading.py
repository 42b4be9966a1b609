"""The command that grades a class."""

import argparse
from pathlib import Path

from lessonlib.cli.common import Commands, command, offer_course
from lessonlib.errors import UserError
from lessonlib.i18n import _


def grade(options: argparse.Namespace) -> int:
    if not (options.timeout > 0 and options.memory > 0):
        raise UserError("--timeout and --memory must be above 0.")
    if bool(options.upload) != bool(options.column):
        raise UserError("Give --upload and --column together.")
    from lessonlib.grading import grade as grading

    return 1 if grading.grade(options) else 0


def add_commands(commands: Commands) -> None:
    parser = command(commands, grade, _("grade a platform's download, or a folder for each learner, into a CSV file"))
    parser.add_argument("dir", type=Path, metavar="DIR_OR_ZIP")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="a row for each learner's exercise")
    parser.add_argument("--lesson", metavar="N", help="only this lesson; default: each that someone handed in")
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class list, as CSV or a name on each line")
    parser.add_argument("--overrides", type=Path, metavar="FILE", help="your own: learner, exercise, points, comment")
    parser.add_argument("--gradebook", type=Path, metavar="FILE.csv", help="also write one row for each learner")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="also write a page for each learner")
    parser.add_argument("--upload", type=Path, metavar="FILE.csv", help="also write the roster with each total")
    parser.add_argument("--column", default="", metavar="NAME", help="the column of --upload that holds the totals")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for one cell; default: 30")
    parser.add_argument("--memory", type=int, default=2048, metavar="MB", help="for one kernel; default: 2048")
    offer_course(parser)
