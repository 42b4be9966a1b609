"""The report on a skills folder."""

from lessonlib.analysis.skill_folder import FolderReport
from lessonlib.i18n import _, count
from lessonlib.messages.json_values import shorten
from lessonlib.views.parts import View, bold, callout, grid, stack


def folder_view(report: FolderReport, description_length: int = 160) -> View:
    rows = []
    for skill in report.skills:
        listed = _("not offered") if skill.manual_only else f"{skill.catalog_tokens:,}"
        body = _("refused") if skill.body_tokens is None else f"{skill.body_tokens:,}"
        rows.append([bold(skill.name), shorten(skill.description, description_length), listed, body])
    totals = _(
        "{skills}. The catalog adds about {catalog:,} tokens to a request; "
        "preloading the bodies would add about {bodies:,}."
    ).format(skills=count(len(report.skills), "skill"), catalog=report.catalog_tokens, bodies=report.preload_tokens)
    parts = [grid([_("skill"), _("description"), _("catalog tokens"), _("body tokens")], rows, (2, 3)), callout(totals)]
    for problem in report.problems:
        lead, colour = (_("Warning: {path}"), "amber") if problem.warning else (_("Not loaded: {path}"), "red")
        parts.append(callout(problem.advice, colour, lead.format(path=problem.path)))
    return stack(*parts)
