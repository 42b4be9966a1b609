"""The context workbook's library. The names in `__all__` are its whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors, which do not run __getattr__
    from lessonlib.authoring.solutions import solution as solution
    from lessonlib.client import connect as connect
    from lessonlib.client import connect_async as connect_async
    from lessonlib.harness.agent import Agent as Agent
    from lessonlib.harness.subagent import Subagent as Subagent
    from lessonlib.harness.tools import Tool as Tool
    from lessonlib.harness.tools import ToolCall as ToolCall
    from lessonlib.learner.checks import check as check
    from lessonlib.learner.progress import progress as progress
    from lessonlib.locations import scan_skills as scan_skills
    from lessonlib.messages.blocks import estimate_tokens as estimate_tokens
    from lessonlib.server.serving import serve as serve
    from lessonlib.trace.importers.opening import open_trace as open_trace
    from lessonlib.trace.recording import record as record
    from lessonlib.views.reports.charts import chart as chart
    from lessonlib.views.reports.charts import table as table
    from lessonlib.views.reports.diff import diff as diff
    from lessonlib.views.reports.findings import audit as audit
    from lessonlib.views.reports.scorecards import score_descriptions as score_descriptions
    from lessonlib.views.reports.strip import cache_strip as cache_strip
    from lessonlib.views.reports.where import where as where
    from lessonlib.views.show import show as show
    from lessonlib.views.widgets.approval import approval as approval
    from lessonlib.views.widgets.play import play as play
    from lessonlib.views.widgets.prediction import predict as predict
    from lessonlib.views.widgets.workbench import workbench as workbench
    from lessonlib.workspace.folder import Workspace as Workspace

# Each name is imported on first use, so that a command which needs no SDK does not wait for one.
_HOMES = {
    "Agent": "harness.agent",
    "Subagent": "harness.subagent",
    "Tool": "harness.tools",
    "ToolCall": "harness.tools",
    "Workspace": "workspace.folder",
    "approval": "views.widgets.approval",
    "audit": "views.reports.findings",
    "cache_strip": "views.reports.strip",
    "chart": "views.reports.charts",
    "check": "learner.checks",
    "connect": "client",
    "connect_async": "client",
    "diff": "views.reports.diff",
    "estimate_tokens": "messages.blocks",
    "open_trace": "trace.importers.opening",
    "play": "views.widgets.play",
    "predict": "views.widgets.prediction",
    "progress": "learner.progress",
    "record": "trace.recording",
    "scan_skills": "locations",
    "score_descriptions": "views.reports.scorecards",
    "serve": "server.serving",
    "show": "views.show",
    "solution": "authoring.solutions",
    "table": "views.reports.charts",
    "where": "views.reports.where",
    "workbench": "views.widgets.workbench",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        from lessonlib.i18n import _, join_names

        raise AttributeError(
            _("lessonlib has no {name!r}. It offers: {names}.").format(name=name, names=join_names(__all__))
        )
    return getattr(import_module(f"lessonlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
