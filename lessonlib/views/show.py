"""show(): the stepper for a trace, or the report on a catalog, a scorecard or an audit."""

from typing import Any

from lessonlib.skills.catalog import Catalog
from lessonlib.trace.trace import trace_of
from lessonlib.views.display import present
from lessonlib.views.stepper.notebook import show_steps


def show(source: Any, step: int | None = None) -> None:
    """Step through a run, agent, client or trace, opening at `step`. Also shows a catalog, scorecard or audit."""
    if isinstance(source, Catalog):
        from lessonlib.analysis.skill_folder import report_on  # most lessons need not wait for these
        from lessonlib.views.reports.folders import folder_view

        present(*folder_view(report_on(source)))
    elif hasattr(source, "as_view"):
        present(*source.as_view())
    else:
        show_steps(trace_of(source), step)
