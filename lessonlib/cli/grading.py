"""The command that marks a class's notebooks."""

import argparse
from pathlib import Path

from lessonlib.cli.common import Commands, chosen_course, command, offer_course, say


def grade(options: argparse.Namespace) -> int:
    from lessonlib.course import grade

    if not (options.timeout > 0 and options.memory > 0):
        raise ValueError("--timeout and --memory must be above 0.")
    try:
        rows = grade.grade(options.dir, options.out, chosen_course(options), options.timeout, options.memory)
    except KeyboardInterrupt:
        say(f"Interrupted. What was finished is in {options.out}.")
        raise
    say(f"{grade.summary(rows)}\nThe grades are in {options.out}.")
    return 1 if any(row.status == "error" for row in rows) else 0


def add_commands(commands: Commands) -> None:
    parser = command(commands, grade, "grade DIR/<learner>/**/*.ipynb into a CSV file")
    parser.add_argument("dir", type=Path, metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for one cell; default: 30")
    parser.add_argument("--memory", type=int, default=2048, metavar="MB", help="for one kernel; default: 2048")
    offer_course(parser)
