"""Turn a cell with a solution into the stub that learners get."""

import ast
import re

from lessonlib.authoring.syntax import parse
from lessonlib.i18n import _, count
from lessonlib.learner.hidden import Misplaced, visible_rows

BEGIN = re.compile(r"\s*(?:#|=|<!--)[#=\s]*BEGIN[ _-]+SOLUTION", re.I)
END = re.compile(r"\s*(?:#|=|<!--)[#=\s]*END[ _-]+SOLUTION", re.I)


def is_marker(row: str) -> bool:
    return bool(BEGIN.match(row) or END.match(row))


def stub_of(text: str) -> str:
    kept: list[str] = []
    solution: list[str] = []
    opened: int | None = None
    for number, row in visible_rows(text).items():
        if BEGIN.match(row):
            if opened is not None:
                break
            opened, solution = number, []
        elif END.match(row):
            if opened is None:
                raise Misplaced(number, "END SOLUTION closes nothing. Add ### BEGIN SOLUTION above it.")
            kept += _gap(solution, opened)
            opened = None
        elif opened is None:
            kept.append(row)
        elif row.strip():
            solution.append(row)
    if opened is not None:
        raise Misplaced(opened, "BEGIN SOLUTION is never closed. Add ### END SOLUTION in the same cell.")
    return "\n".join(kept)


def _gap(solution: list[str], opened: int) -> list[str]:
    """Outside a function a raise would stop Run All, so each name that the solution sets becomes `...`."""
    if not solution:
        raise Misplaced(opened, "The solution is empty. Write it between the markers.")
    comment = _("# Your code here (about {lines})").format(lines=count(len(solution), "line"))
    if indent := solution[0].removesuffix(solution[0].lstrip()):
        return [indent + comment, indent + "raise NotImplementedError"]
    try:
        statements = parse("\n".join(solution)).body
    except SyntaxError as error:
        fix = "Put the markers around whole statements."
        raise Misplaced(opened + (error.lineno or 1), f"{error.msg}. {fix}") from None
    return [comment, *(f"{name} = ..." for name in _names_set(statements))]


def _names_set(statements: list[ast.stmt]) -> list[str]:
    names = [node.name for node in statements if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    targets: list[ast.expr] = []
    for node in statements:
        if isinstance(node, ast.Assign):
            targets += node.targets
        elif isinstance(node, ast.AnnAssign):
            targets.append(node.target)
    parts = [part for target in targets for part in ast.walk(target)]
    names += [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    return list(dict.fromkeys(names))
