"""The commands for a learner's working copy."""

import argparse
import os
from pathlib import Path

from lessonlib.cli.common import Commands, command, offer_course, say

DEFAULT_COPY = Path("work")


def _copy_folder(options: argparse.Namespace) -> Path:
    from lessonlib.locations import MARKER

    return options.dir or (Path() if Path(MARKER).is_file() else DEFAULT_COPY)


def init(options: argparse.Namespace) -> int:
    from lessonlib.course.working_copy import make_working_copy
    from lessonlib.locations import MARKER

    folder = _copy_folder(options)
    here = Path() if Path("notebooks/source").is_dir() and not (folder / MARKER).exists() else None
    for notice in make_working_copy(folder, options.course or here):
        say(notice)
    say(f"Your working copy is in {folder}.")
    return 0


def lab(options: argparse.Namespace) -> int:
    from lessonlib.course.lab import start

    init(options)
    return start(_copy_folder(options), options.rest)


def _existing_copy(options: argparse.Namespace) -> Path:
    """The one that is named, else the nearest: this folder or one above it, or the work/ beside one of those."""
    from lessonlib.locations import MARKER

    places = [place for folder in (Path(), *Path.cwd().parents) for place in (folder, folder / DEFAULT_COPY)]
    return options.dir or next((place for place in places if os.path.isfile(place / MARKER)), DEFAULT_COPY)


def reset(options: argparse.Namespace) -> int:
    from lessonlib.course import working_copy
    from lessonlib.course.source import pick

    folder = _existing_copy(options)
    lessons, skills = working_copy.original_notebooks(folder), working_copy.original_skills(folder)
    try:
        lesson = pick(lessons, options.lesson)
    except ValueError as error:
        if (name := Path(options.lesson).name) not in skills:
            raise ValueError(f"{error} Or name a skill: {', '.join(skills) or 'there is none to restore'}.") from None
        say(working_copy.reset_skill(folder, name))
    else:
        say(working_copy.reset_lesson(folder, lesson))
    return 0


def status(options: argparse.Namespace) -> int:
    from lessonlib.course.progress import progress_text, standings

    say(progress_text(standings(_existing_copy(options))))
    return 0


def add_commands(commands: Commands) -> None:
    opening = command(commands, lab, "make the working copy and open JupyterLab, which gets any further arguments")
    making = command(commands, init, "make or refresh the working copy, keeping every edit")
    for parser in (opening, making):
        parser.add_argument("dir", nargs="?", type=Path, metavar="DIR", help="default: work")
        offer_course(parser)
    restoring = command(commands, reset, "restore one lesson or skill, keeping yours in backups/")
    restoring.add_argument("lesson", metavar="NAME", help="a lesson's number or name, or a skill's name")
    reporting = command(commands, status, "show which exercises have passed, and where to go on")
    for parser in (restoring, reporting):
        parser.add_argument("--dir", type=Path, help="the working copy; default: the nearest")
