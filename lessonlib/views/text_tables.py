"""Tables as plain text, aligned by the width that each character takes on screen."""

from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

MAX_PADDED_WIDTH = 48


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text if not combining(character))


def text_grid(header: Sequence[object], rows: Iterable[Sequence[object]], right: Sequence[int] = ()) -> str:
    """`right` lists the columns that are aligned to the right."""
    table = [[" ".join(str(value).split()) for value in row] for row in (header, *rows) if row]
    widths = [min(MAX_PADDED_WIDTH, max(map(width, column))) for column in zip(*table, strict=True)]

    def padded(column: int, text: str) -> str:
        padding = " " * (widths[column] - width(text))
        return padding + text if column in right else text + padding

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in table)
