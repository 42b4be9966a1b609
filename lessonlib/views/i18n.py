"""Moved to lessonlib.i18n."""

from lessonlib.i18n import N_, _, count, ngettext

__all__ = ["N_", "_", "count", "ngettext"]
