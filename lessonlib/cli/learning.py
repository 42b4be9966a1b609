"""The commands for a learner's working copy."""

import argparse
from pathlib import Path

from lessonlib.cli.common import Commands, command, offer_course, offer_language
from lessonlib.errors import UserError
from lessonlib.i18n import _, join_names, join_sentences, language_for, speaking
from lessonlib.terminal import say

DEFAULT_COPY = Path("work")


def _copy_folder(options: argparse.Namespace) -> Path:
    from lessonlib.locations import is_copy

    return options.dir or (Path() if is_copy(Path()) else DEFAULT_COPY)


def _default_course(folder: Path) -> Path | None:
    """A new copy that is made from inside a course is of that course."""
    from lessonlib.locations import holds_lessons, is_copy, stock_course

    is_in_course = Path("notebooks/source").is_dir() and Path.cwd() != stock_course()
    return Path() if is_in_course and not is_copy(folder) and not holds_lessons(folder) else None


def init(options: argparse.Namespace) -> int:
    from lessonlib.learner.working_copy import make_working_copy

    folder = _copy_folder(options)
    for notice in make_working_copy(folder, options.course or _default_course(folder), options.lang):
        say(notice)
    with speaking(options.lang or language_for(folder)):  # a new copy takes its hand-out's language
        say(_("Your working copy is in {folder}.").format(folder=folder if folder.name else folder.resolve()))
    return 0


def lab(options: argparse.Namespace) -> int:
    from lessonlib.learner.lab import start
    from lessonlib.learner.manifest import LostManifest

    try:
        init(options)
    except LostManifest as error:  # the lessons still work
        say(error)
    return start(_copy_folder(options), options.rest)


def _existing_copy(options: argparse.Namespace) -> Path:
    """The one that is named, else the nearest: this folder or one above it, or the work/ beside one of those."""
    from lessonlib.locations import is_copy

    places = [place for folder in (Path(), *Path.cwd().parents) for place in (folder, folder / DEFAULT_COPY)]
    return options.dir or next(filter(is_copy, places), DEFAULT_COPY)


def reset(options: argparse.Namespace) -> int:
    from lessonlib.authoring.source import pick
    from lessonlib.learner.links import is_lesson
    from lessonlib.learner.resetting import originals, restore

    folder = _existing_copy(options)
    files, name = originals(folder), Path(options.name).name
    skills = sorted({each.split("/")[1] for each in files if each.startswith("skills/")})
    if name in skills and f"{name}.ipynb" not in files:  # a skill's whole name goes before part of a lesson's
        say(restore(folder, f"skills/{name}", files))
        return 0
    try:
        lesson = pick([Path(each) for each in files if is_lesson(each)], options.name).name
    except UserError as error:
        names = join_names(skills) or _("there is none to restore")
        raise UserError(join_sentences(str(error), _("Or name a skill: {names}.").format(names=names))) from None
    say(restore(folder, lesson, files))
    return 0


def status(options: argparse.Namespace) -> int:
    from lessonlib.learner.progress import progress_text, standings

    say(progress_text(standings(_existing_copy(options))))
    return 0


def add_commands(commands: Commands) -> None:
    opening = command(commands, lab, _("make the working copy and open JupyterLab, which gets any further arguments"))
    making = command(commands, init, _("make the working copy, or update it and carry your work over"))
    for parser in (opening, making):
        parser.add_argument("dir", nargs="?", type=Path, metavar="DIR", help=_("default: work"))
        offer_course(parser, _("an instructor's course or hand-out, which the copy then remembers"))
        offer_language(parser, _("the language of the lessons, which the copy then remembers"))
        parser.set_defaults(find_copy=_copy_folder)
    restoring = command(commands, reset, _("restore one lesson or skill, keeping yours in backups/"))
    restoring.add_argument("name", metavar="NAME", help=_("a lesson's number or name, or a skill's name"))
    reporting = command(commands, status, _("show which exercises have passed, and where to go on"))
    for parser in (restoring, reporting):
        parser.add_argument("--dir", type=Path, help=_("the working copy; default: the nearest"))
        parser.set_defaults(find_copy=_existing_copy)
