"""Tables as plain text, aligned by the width that each character takes on screen."""

import re
from collections.abc import Iterable, Sequence

MAX_PADDED_WIDTH = 48
NARROW = re.compile(r"[ -~¡-¬®-˿‐-‧]*")  # Latin letters, dashes and quotation marks: one column each


def width(text: str) -> int:
    if NARROW.fullmatch(text):
        return len(text)
    from wcwidth import wcswidth  # its tables are slow to load

    return len(text) if wcswidth(text) < 0 else wcswidth(text)


def text_grid(header: Sequence[object], rows: Iterable[Sequence[object]], right: Sequence[int] = ()) -> str:
    """`right` lists the columns that are aligned to the right."""
    table = [[" ".join(str(value).split()) for value in row] for row in (header, *rows)]
    widths = [min(MAX_PADDED_WIDTH, max(map(width, column))) for column in zip(*table, strict=True)]

    def padded(column: int, text: str) -> str:
        padding = " " * (widths[column] - width(text))
        return padding + text if column in right else text + padding

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in table)
