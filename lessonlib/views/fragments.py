"""HTML that is not rendered yet. A long trace has thousands of cards and steps, but only a few dozen shapes."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from markupsafe import Markup


class Fragment(NamedTuple):
    """A call of a macro. It may do anything with the shape, but only print a value, or ask whether that is empty."""

    macro: Callable[..., Markup]
    shape: tuple[Hashable, ...]
    values: tuple["Piece", ...]


# Text, a fragment, several pieces in a row, or the number under which the feed keeps a piece.
Piece = str | Fragment | list["Piece"] | int


def rendered(piece: Piece) -> Markup:
    if isinstance(piece, Fragment):
        return piece.macro(*piece.shape, *map(rendered, piece.values))
    if isinstance(piece, list):
        return Markup().join(map(rendered, piece))
    return Markup.escape(piece)


def form(fragment: Fragment) -> str:
    """Its HTML, with a numbered blank for each value that is not empty. Escaped text cannot hold such a blank."""
    blanks, number = [], 0
    for value in fragment.values:
        blanks.append(Markup(f"<!--{number}-->" if value else ""))
        number += bool(value)
    return str(fragment.macro(*fragment.shape, *blanks))
