"""What the commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from lessonlib.i18n import LANGUAGES

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def command(commands: Commands, action: Callable[[argparse.Namespace], int], purpose: str) -> argparse.ArgumentParser:
    """Offer `action` as a command of that name. It returns the exit status."""
    parser = commands.add_parser(action.__name__, help=purpose, description=purpose, allow_abbrev=False)
    parser.set_defaults(action=action)
    return parser


def offer_language(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--lang", choices=LANGUAGES, help=purpose)


def offer_course(parser: argparse.ArgumentParser, purpose: str = "an instructor's own sources and skills") -> None:
    parser.add_argument("--course", type=Path, metavar="DIR", help=purpose)
