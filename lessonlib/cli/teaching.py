"""The commands for an instructor."""

import argparse
from pathlib import Path

from lessonlib.cli.common import Commands, command, offer_course, offer_language
from lessonlib.i18n import ENGLISH, _, speaking
from lessonlib.terminal import say


def _chosen_course(options: argparse.Namespace) -> Path:
    from lessonlib.learner.manifest import course_of
    from lessonlib.locations import home

    return options.course or course_of(home())


def adopt(options: argparse.Namespace) -> int:
    from lessonlib.authoring import starting

    starting.adopt(options.dir)
    say(f"The course is in {options.dir}. In that folder, edit notebooks/source and run: lessonlib build")
    return 0


def new(options: argparse.Namespace) -> int:
    from lessonlib.authoring.starting import new_lesson

    say(f"Started {new_lesson(_chosen_course(options), options.name)}. Edit it, then run lessonlib build.")
    return 0


def build(options: argparse.Namespace) -> int:
    from lessonlib.authoring.build import build as build_course

    course, language = _chosen_course(options), options.lang or ENGLISH
    with speaking(ENGLISH):  # here --lang is for the learners
        is_well = build_course(course, options.lesson, options.check, options.solved, options.handout, language)
    return 0 if is_well else 1


def add_commands(commands: Commands) -> None:
    parser = command(commands, adopt, _("copy the course, with its sources, to a folder of your own"))
    parser.add_argument("dir", type=Path, metavar="DIR")

    parser = command(commands, new, _("start a lesson from a template"))
    parser.add_argument("name", metavar="NAME", help="such as 20_tides")
    offer_course(parser)

    parser = command(commands, build, _("turn lesson sources into notebooks"))
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="its number or name; default: all")
    parser.add_argument("--check", action="store_true", help="verify the notebooks without rewriting them")
    parser.add_argument("--solved", type=Path, metavar="DIR", help="also write solved notebooks there")
    parser.add_argument("--handout", type=Path, metavar="DIR", help="also write a working copy with no solutions")
    offer_language(parser, "the language of --solved, and the one in which --handout opens")
    offer_course(parser)
