"""nbgrader's blocks that only the instructor sees: hidden tests and mark schemes."""

import re
from functools import lru_cache
from typing import Literal

Block = Literal["HIDDEN TESTS", "MARK SCHEME"]
WORDS = r"(?P<edge>BEGIN|END)[ _-]+(?:(?P<tests>HIDDEN[ _-]*TESTS?)|MARK(?:ING)?[ _-]*SCHEMES?)"
# After # or = in any letter case, or alone on its line. A sentence that starts with the same words is neither.
MARKER = re.compile(rf"(?=\s*[#=<]|[\W_]*[a-z _-]+[\W_]*$)[\W_]*{WORDS}(?![a-z])", re.I)


class Misplaced(ValueError):
    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def blocks_by_row(text: str) -> list[Block | None]:
    """The block that each line is in. A block's markers are in it."""
    blocks: list[Block | None] = []
    inside: Block | None = None
    opened = 0
    for number, row in enumerate(text.split("\n")):
        marker = MARKER.match(row)
        if not marker:
            if stray := re.search(WORDS, row):  # nbgrader would take this line for a marker
                raise Misplaced(number, f"{stray[0]} shares its line. Give the marker a line of its own.")
            blocks.append(inside)
            continue
        block: Block = "HIDDEN TESTS" if marker["tests"] else "MARK SCHEME"
        begins = marker["edge"].upper() == "BEGIN"
        if inside and (begins or block != inside):
            break
        if not inside and not begins:
            raise Misplaced(number, f"END {block} closes nothing. Add ### BEGIN {block} above it, in the same cell.")
        blocks.append(block)
        inside, opened = (block if begins else None), number
    if inside:
        raise Misplaced(opened, f"BEGIN {inside} is never closed. Add ### END {inside} in the same cell.")
    return blocks


def visible_rows(text: str) -> dict[int, str]:
    """The lines that learners may see, by their place in the text."""
    blocks = blocks_by_row(text)
    return {number: row for number, row in enumerate(text.split("\n")) if not blocks[number]}


@lru_cache(maxsize=2048)  # grading asks again for each submission
def visible_text(text: str) -> str:
    return "\n".join(visible_rows(text).values()).strip("\n")
