"""show(): the stepper for a trace, or the report on a catalog, a scorecard or an audit."""

from typing import Any

from lessonlib.trace.trace import Trace, trace_of
from lessonlib.views.display import present
from lessonlib.views.stepper.notebook import show_steps


def show(source: Any, step: int | None = None) -> None:
    """Step through a run, agent, client or trace, opening at `step`. Also shows a catalog, scorecard or audit."""
    if isinstance(getattr(source, "trace", source), Trace):
        show_steps(trace_of(source), step)
    else:
        _show_report(source)


def _show_report(source: Any) -> None:
    # Most lessons show only runs, and need not wait for these.
    from lessonlib.analysis.skill_folder import report_on
    from lessonlib.skills.catalog import Catalog
    from lessonlib.views.reports.block_links import folded_card
    from lessonlib.views.reports.findings import Findings, findings_html
    from lessonlib.views.reports.folders import folder_html, folder_text
    from lessonlib.views.reports.scorecards import Scorecard, scorecard_html

    if isinstance(source, Catalog):
        report = report_on(source)
        present(folder_html(report), folder_text(report))
    elif isinstance(source, Scorecard):
        present(scorecard_html(source), repr(source))
    elif isinstance(source, Findings):
        present(findings_html(source, folded_card, in_notebook=True), repr(source))
    else:
        trace_of(source)  # raises the error that names what can be shown
