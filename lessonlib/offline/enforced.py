"""When no request may go live: inside a check, and in the kernels that build and grade."""

from contextvars import ContextVar

OFFLINE_VARIABLE = "LESSONLIB_OFFLINE"
checking: ContextVar[bool] = ContextVar("checking", default=False)
