"""Text for a terminal. What came from a file, a tool or a model must not be able to steer it."""

import re
from typing import TextIO

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # and halves of characters


def printable(text: object) -> str:
    return CONTROL_CHARACTERS.sub("?", str(text).replace("\r\n", "\n"))


def say(text: object, file: TextIO | None = None) -> None:
    print(printable(text), file=file, flush=True)
