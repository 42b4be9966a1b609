"""The old name of request_lists.py, until the workbench imports that."""

from lessonlib.skills.request_lists import read_requests

__all__ = ["read_requests"]
