"""Name a wrong setting of an agent at once, where it would otherwise fail in the middle of a run."""

from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.json_values import require_number
from lessonlib.skills.catalog import Catalog

CHOICES: dict[str, tuple[str | None, ...]] = {
    "catalog_in": ("system", "reminder"),
    "body_as": ("result", "message"),
    "keep_skills": (None, "protect", "reload"),
}


def check_settings(agent: Any) -> None:
    for setting, choices in CHOICES.items():
        if (value := getattr(agent, setting)) not in choices:
            words = _("{setting} must be {allowed}, not {value!r}.")
            raise ValueError(words.format(setting=setting, allowed=_(" or ").join(map(repr, choices)), value=value))
    for setting in ("max_tokens", "max_steps", "max_depth", "max_result_chars"):
        require_number(setting, getattr(agent, setting))
    require_number("compact_at", agent.compact_at or 0)
    if agent.skills is not None and not isinstance(agent.skills, Catalog):
        words = _("skills must be a catalog from scan_skills(), not a {kind}.")
        raise TypeError(words.format(kind=type(agent.skills).__name__))
    if agent.gate and not callable(agent.gate):
        words = _('gate must be a function from a call to "allow", "ask" or "deny", not {gate!r}.')
        raise TypeError(words.format(gate=agent.gate))
