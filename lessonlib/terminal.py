"""Text for a terminal. What came from a file, a tool or a model must not be able to steer it."""

import io
import re
import sys
from typing import TextIO

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # and halves of characters


def printable(text: object) -> str:
    return CONTROL_CHARACTERS.sub("?", str(text).replace("\r\n", "\n"))


def say(text: object, file: TextIO | None = None) -> None:
    """A character that the stream's encoding lacks is written as its escape."""
    encoding = getattr(file or sys.stdout, "encoding", None) or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=file, flush=True)


def use_utf8_unless_terminal() -> None:
    """For a command. Windows gives a pipe or a file its local code page, which has no ✓, and often no Chinese."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
