"""The context workbook's library. The names in `__all__` are its whole public interface."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that a command which needs no SDK does not wait for one.
_HOMES = {
    "Agent": "agent",
    "Subagent": "harness.subagent",
    "Tool": "harness.tools",
    "ToolCall": "harness.tools",
    "Workspace": "workspace.folder",
    "approval": "views.approval",
    "audit": "views.findings",
    "cache_strip": "views.strip",
    "chart": "views.charts",
    "check": "learner.checks",
    "connect": "client",
    "diff": "views.diff",
    "estimate_tokens": "messages.blocks",
    "open_trace": "trace.importers.opening",
    "predict": "views.prediction",
    "progress": "learner.progress",
    "record": "trace.recording",
    "scan_skills": "locations",
    "score_descriptions": "views.scorecards",
    "serve": "server.serving",
    "show": "views.show",
    "solution": "learner.solutions",
    "table": "views.charts",
    "where": "views.where",
    "workbench": "views.workbench",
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
