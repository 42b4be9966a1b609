"""nbgrader's marked blocks in a cell: solutions become stubs, and learners see no hidden test or mark scheme."""

import ast
import re

from lessonlib.i18n import _, count

WORDS = r"(?P<edge>BEGIN|END)[ _-]+(?:(?P<tests>HIDDEN[ _-]*TESTS?)|MARK(?:ING)?[ _-]*SCHEMES?)"
# After # or = in any letter case, or alone on its line. A sentence that starts with the same words is neither.
HIDING = re.compile(rf"(?=\s*[#=<]|[\W_]*[a-z _-]+[\W_]*$)[\W_]*{WORDS}(?![a-z])", re.I)
SOLUTION = re.compile(r"\s*(?:#|=|<!--)[#=\s]*(?P<edge>BEGIN|END)[ _-]+SOLUTION", re.I)


class Misplaced(ValueError):
    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def _blocks(text: str, marker: re.Pattern[str]) -> list[str]:
    """For each line, the block that it is in, or nothing. A block's markers are in it."""
    blocks, inside, opened = [], "", 0
    for number, row in enumerate(text.split("\n")):
        if not (found := marker.match(row)):
            if marker is HIDING and (stray := re.search(WORDS, row)):  # nbgrader would take this line for a marker
                raise Misplaced(number, f"{stray[0]} shares its line. Give the marker a line of its own.")
            blocks.append(inside)
            continue
        block = "SOLUTION" if marker is SOLUTION else "HIDDEN TESTS" if found["tests"] else "MARK SCHEME"
        begins = found["edge"].upper() == "BEGIN"
        if inside and (begins or block != inside):
            break
        if not inside and not begins:
            raise Misplaced(number, f"END {block} closes nothing. Add ### BEGIN {block} above it, in the same cell.")
        blocks.append(block)
        inside, opened = (block if begins else ""), number
    if inside:
        raise Misplaced(opened, f"BEGIN {inside} is never closed. Add ### END {inside} in the same cell.")
    return blocks


def rows_in(block: str, text: str) -> list[int]:
    return [number for number, found in enumerate(_blocks(text, HIDING)) if found == block]


def visible_text(text: str) -> str:
    rows = zip(text.split("\n"), _blocks(text, HIDING), strict=True)
    return "\n".join(row for row, block in rows if not block).strip("\n")


def is_marker(row: str) -> bool:
    return bool(SOLUTION.match(row))


def stub_of(text: str) -> str:
    kept: list[str] = []
    solution: list[str] = []
    rows = zip(text.split("\n"), _blocks(text, SOLUTION), _blocks(text, HIDING), strict=True)
    for number, (row, in_solution, is_hidden) in enumerate(rows):
        marker = SOLUTION.match(row)
        if is_hidden:
            continue
        if not in_solution:
            kept.append(row)
        elif marker and marker["edge"].upper() == "END":
            kept += _gap(solution, number)
            solution = []
        elif row.strip() and not marker:
            solution.append(row)
    return "\n".join(kept)


def _gap(solution: list[str], row: int) -> list[str]:
    """Outside a function a raise would stop Run All, so each name that the solution sets becomes `...`."""
    if not solution:
        raise Misplaced(row, "The solution is empty. Write it between the markers.")
    comment = _("# Your code here (about {lines})").format(lines=count(len(solution), "line"))
    if indent := solution[0].removesuffix(solution[0].lstrip()):
        return [indent + comment, indent + "raise NotImplementedError"]
    try:
        statements = ast.parse("\n".join(solution)).body
    except SyntaxError as error:
        raise Misplaced(row, f"{error.msg}. Put the markers around whole statements.") from None
    names = [node.name for node in statements if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    for assignment in (node for node in statements if isinstance(node, ast.Assign | ast.AnnAssign)):
        targets = assignment.targets if isinstance(assignment, ast.Assign) else [assignment.target]
        parts = [part for target in targets for part in ast.walk(target)]
        names += [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    return [comment, *(f"{name} = ..." for name in dict.fromkeys(names))]
