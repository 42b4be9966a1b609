"""show(): the stepper for a trace, or the report on a catalog, a scorecard or an audit."""

from typing import Any

from lessonlib.measure.folder import FolderReport, report_on
from lessonlib.measure.triggers import Scorecard, score_descriptions
from lessonlib.skillfiles.catalog import Catalog
from lessonlib.trace.blocks import shorten
from lessonlib.trace.findings import Findings
from lessonlib.trace.trace import trace_of
from lessonlib.views import markup as m
from lessonlib.views.display import button, panel, present
from lessonlib.views.stepper import show_steps

OUTCOME_COLOURS = {"hit": m.GREEN, "quiet": m.GREY, "miss": m.RED, "false alarm": m.AMBER}
MAX_ROWS = 200


def show(source: Any, step: int | None = None) -> None:
    """Step through a run, agent, client or trace, opening at `step`. Also shows a catalog, scorecard or audit."""
    if isinstance(source, Catalog):
        report = report_on(source)
        present(_folder_html(report), str(report))
    elif isinstance(source, Scorecard):
        present(_scorecard_html(source), repr(source))
    elif isinstance(source, Findings):
        present(findings_html(source), repr(source))
    else:
        show_steps(trace_of(source), step)


def findings_html(findings: Findings, lessons_at: str = "") -> m.Html:
    rows = [
        m.callout(
            m.tag("b", f"Request {finding.request}: "),
            f"{finding.message} ",
            m.tag(
                "a",
                f"Lesson {finding.lesson[:2]}",
                href=f"{lessons_at}{finding.lesson}.ipynb",
                style="text-decoration:underline;white-space:nowrap",
            ),
            colour=m.AMBER,
        )
        for finding in findings
    ]
    return m.join(*rows) or m.callout("No findings.", colour=m.GREEN)


def _folder_html(report: FolderReport) -> m.Html:
    rows = (
        [m.tag("b", row.name, style=m.MONO), shorten(row.description, 160), *row.figures]
        for row in report.skills[:MAX_ROWS]
    )
    more = m.div(f"… and {len(report.skills) - MAX_ROWS} more", style=m.DIM) if len(report.skills) > MAX_ROWS else ""
    problems = (
        m.callout(
            m.tag("b", f"{'Warning' if p.warning else 'Not loaded'}: {p.path}"),
            m.div(f"{p.cause} {p.fix}"),
            colour=m.AMBER if p.warning else m.RED,
        )
        for p in report.problems[:MAX_ROWS]
    )
    return m.join(
        m.grid(["skill", "description", "catalog tokens", "body tokens"], rows),
        more,
        m.callout(report.totals),
        *problems,
    )


def _scorecard_html(card: Scorecard) -> m.Html:
    rows = (
        [
            trial.request,
            ", ".join(trial.expected) or "nothing",
            ", ".join(trial.loaded) or "nothing",
            m.join(*(m.div(m.chip(m.tag("b", name), OUTCOME_COLOURS[name])) for name in trial.outcomes)),
        ]
        for trial in card.trials[:MAX_ROWS]
    )
    return m.join(
        m.callout(m.tag("b", card.summary), colour=m.BLUE),
        m.grid(["request", "should load", "loaded", "outcome"], rows),
    )


def workbench(skills: Catalog, name: str, requests: Any, client: Any = None) -> None:
    """Edit one skill's description, and see hits, misses and false alarms change. No file changes."""
    skills.only(name)
    first = score_descriptions(skills, requests, client)
    labelled = [(trial.request, trial.expected) for trial in first.trials]

    def widgets() -> list[Any]:
        import ipywidgets

        editor = ipywidgets.Textarea(
            skills.skills[name].description, rows=3, layout={"width": "98%"}, tooltip="Description"
        )
        cards = {editor.value: first}

        def draw() -> m.Html:
            if editor.value not in cards:
                cards[editor.value] = score_descriptions(skills.edit(name, description=editor.value), labelled, client)
            return _scorecard_html(cards[editor.value])

        result = panel(draw)  # redrawn on a click, not on each key: with a live client every request costs money
        return [
            panel(lambda: m.title(f"The description of {name}")),
            editor,
            ipywidgets.HBox([button("Measure", result.redraw, "primary")]),
            result,
        ]

    description = m.callout(skills.skills[name].description)
    present(m.join(m.title(f"The description of {name}"), description, _scorecard_html(first)), repr(first), widgets)
