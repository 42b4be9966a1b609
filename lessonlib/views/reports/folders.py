"""The report on a skills folder, as text and as HTML."""

from markupsafe import Markup

from lessonlib.analysis.skill_folder import FolderReport, Row
from lessonlib.i18n import _, count
from lessonlib.messages.json_values import shorten
from lessonlib.views.markup import macros
from lessonlib.views.text_tables import text_grid

MAX_ROWS = 200


def _figures(row: Row) -> list[str]:
    body = _("refused") if row.body_tokens is None else f"{row.body_tokens:,}"
    return [_("not offered") if row.manual_only else f"{row.catalog_tokens:,}", body]


def _totals(report: FolderReport) -> str:
    words = _(
        "{skills}. The catalog adds about {catalog:,} tokens to a request; "
        "preloading the bodies would add about {bodies:,}."
    )
    return words.format(
        skills=count(len(report.skills), "skill"), catalog=report.catalog_tokens, bodies=report.preload_tokens
    )


def folder_text(report: FolderReport) -> str:
    rows = [[row.name, *_figures(row), shorten(row.description, 60)] for row in report.skills]
    table = text_grid([_("skill"), _("catalog"), _("body"), _("description")], rows, right=(1, 2))
    lines = [table, "", _totals(report)]
    for problem in report.problems:
        words = _("warning: {problem}") if problem.warning else _("not loaded: {problem}")
        lines.append(words.format(problem=problem))
    return "\n".join(lines)


def folder_html(report: FolderReport) -> Markup:
    parts = macros("parts")
    rows = [[parts.bold(row.name), shorten(row.description, 160), *_figures(row)] for row in report.skills[:MAX_ROWS]]
    html = parts.grid([_("skill"), _("description"), _("catalog tokens"), _("body tokens")], rows)
    if len(report.skills) > MAX_ROWS:
        html += parts.aside(_("… and {n} more").format(n=len(report.skills) - MAX_ROWS))
    html += parts.callout(_totals(report))
    for problem in report.problems[:MAX_ROWS]:
        lead, colour = (_("Warning: {path}"), "amber") if problem.warning else (_("Not loaded: {path}"), "red")
        html += parts.callout(f"\n{problem.advice}", colour, lead.format(path=problem.path))
    return html
