"""The `lessonlib` command. Each command imports what it needs, so that the quick ones stay quick."""

import argparse
import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from lessonlib.cli import folders, grading, learning, serving, teaching, viewing
from lessonlib.errors import UserError
from lessonlib.i18n import _, language_for, speaking
from lessonlib.terminal import say, use_utf8_unless_terminal

LAB_OPTIONS = ("--course", "--lang")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(_("lessonlib: {message}. See: {command} --help").format(message=message, command=self.prog), sys.stderr)
        self.exit(2)


class Version(argparse.Action):
    """Looks the version up only when it is asked for, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_arguments: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"lessonlib {version('lessonlib')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    purpose = _("The context workbook: lessons on how a harness assembles context.")
    top: argparse.ArgumentParser = Parser(prog="lessonlib", description=purpose)
    top.add_argument("--version", action=Version, nargs=0, help=_("show the version and exit"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for group in (learning, folders, viewing, serving, teaching, grading):
        group.add_commands(commands)
    return top


def _ours_and_jupyters(arguments: list[str]) -> tuple[list[str], list[str]]:
    """For `lab`, our options may stand anywhere. Any other word after an option of JupyterLab's may be its value."""
    if arguments[:1] != ["lab"]:
        return arguments, []
    ours = ["lab"]
    jupyters: list[str] = []
    for before, word in pairwise(arguments):
        is_our_option = word.startswith(LAB_OPTIONS) or before in LAB_OPTIONS
        is_folder_or_help = not word.startswith("-") or word in ("-h", "--help")
        if is_our_option or (is_folder_or_help and not jupyters):
            ours.append(word)
        else:
            jupyters.append(word)
    return ours, [word for word in jupyters if word != "--"]


def _prepare_own_process() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python could not even import from a folder with a Chinese name, so start again in its UTF-8 mode.
        os.execve(sys.executable, [sys.executable, "-m", "lessonlib", *sys.argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    # nbformat imports jsonschema, which spends over a second on this grammar if it can. No notebook needs it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        _prepare_own_process()
    arguments, rest = _ours_and_jupyters(sys.argv[1:] if arguments is None else arguments)
    use_utf8_unless_terminal()
    with speaking(language_for(Path())):
        options = parser().parse_args(arguments, argparse.Namespace(rest=rest, lang=None, find_copy=None))
    try:
        folder = options.find_copy(options) if options.find_copy else Path()
        with speaking(options.lang or language_for(folder)):
            return options.action(options)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:  # any other is a bug, and keeps its traceback
        say(f"lessonlib: {' '.join(str(error).split())}", sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
