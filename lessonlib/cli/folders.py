"""The command that reports on a folder of skills."""

import argparse
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lessonlib.cli.common import Commands, command
from lessonlib.errors import UserError
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.terminal import say

WORD_MATCHING = N_(
    "The offline model matches words, and is no forecast of what Claude would load: it agreed with "
    "expectation on 17 of 30 real requests."
)


def skills(options: argparse.Namespace) -> int:
    from lessonlib.analysis.skill_folder import report_on, trial
    from lessonlib.locations import scan_skills
    from lessonlib.skills.claude_code import differences
    from lessonlib.views.reports.folders import folder_view
    from lessonlib.views.text_tables import MAX_PADDED_WIDTH

    if not os.access(options.dir.expanduser(), os.R_OK):
        words = _("{dir} does not exist or cannot be read. Give a folder that holds SKILL.md files.")
        raise UserError(words.format(dir=options.dir))
    catalog = scan_skills(options.dir)
    report = report_on(catalog)
    report.problems.extend(differences(options.dir, catalog))
    tried = [] if options.request is None else trial(catalog, options.request)
    if options.json:
        attempt = {} if options.request is None else {"try": tried, "caveat": WORD_MATCHING}
        print(json.dumps(asdict(report) | attempt, indent=1))
    elif report.skills or report.problems:
        say(folder_view(report, description_length=MAX_PADDED_WIDTH).text)
    else:
        say(_("There is no SKILL.md under {dir}.").format(dir=options.dir))
    if options.request is not None and not options.json:
        _say_what_loads(tried)
    return 1 if any(problem.fix for problem in report.problems) or not report.skills else 0


def _say_what_loads(tried: list[dict[str, Any]]) -> None:
    from lessonlib.skills.matching import THRESHOLD

    say(f"\n{_(WORD_MATCHING)}")
    say(_("A skill needs {score:g}. For this request:").format(score=THRESHOLD))
    for entry in tried:
        words = _("loads: {why}") if entry["loads"] else _("stays on disk: {why}")
        say("  " + words.format(why=entry["why"]))
    if not any(entry["loads"] for entry in tried):
        say("  " + _("Nothing would load: no description shares enough of its words."))


def add_commands(commands: Commands) -> None:
    parser = command(commands, skills, _("report on a skills folder"))
    parser.add_argument("dir", type=Path, metavar="DIR")
    parser.add_argument(
        "--try", dest="request", help=join_sentences(_("show what this request would load."), _(WORD_MATCHING))
    )
    parser.add_argument("--json", action="store_true", help=_("print the report as JSON"))
