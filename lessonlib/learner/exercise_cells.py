"""How an exercise's answers and its check are written in a notebook, and so how they are recognised."""

import ast
import inspect
import re
from contextlib import suppress

from lessonlib.messages.json_values import Json, digest

ANSWER_ID = re.compile(r"answer\d*-.+")
CHECK = re.compile(r"""^(?:with |@)check\((?:(?:name=)?["']([\w-]+))?""", re.M)
WITH_CHECK = re.compile(r"^with (?P<call>check\(.*\))(?: as (?P<name>\w+))?:(?P<comment> *(?:#.*)?)$", re.M)
BESIDE_A_CHECK = re.compile(r"^(?!with check\(|@check\(|(async )?def _check\(|_check = )[^\s#]", re.M)


def cell_id(role: str, exercise: str) -> str:
    """Jupyter keeps ids to ASCII."""
    return f"{role}-{exercise if exercise.isascii() else digest(exercise)[:12]}"


def check_names(code: str) -> list[str]:
    """The exercise of each check in this code. It is empty where no name in quotes opens the call."""
    return CHECK.findall(code)


def holds_only_checks(code: str) -> bool:
    return not BESIDE_A_CHECK.search(code)


def exercise_cell_id(cell: Json) -> str:
    """The id of the check or answer that a learner's cell stands for, or nothing. A check is known by its text too."""
    if cell["cell_type"] == "code" and any(names := check_names(cell["source"])):
        return cell_id("check", names[0])
    id = cell.get("id", "")
    return id if id.startswith("check-") or ANSWER_ID.fullmatch(id) else ""


def scoped(code: str) -> str:
    """Turn a `with check(...):` block into a decorated function, so that its variables are its own."""
    if not (header := WITH_CHECK.search(code)):
        return code
    name, above, below = header["name"] or "_check", code[: header.start()], code[header.end() :]
    decorator = f"{above}@{header['call']}{header['comment']}"
    with suppress(SyntaxError, ValueError):  # running the cell will report it
        if compile(code, "check", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT).co_flags & inspect.CO_COROUTINE:
            return f"{decorator}\nasync def {name}():{below}\n{name} = await {name}"
    return f"{decorator}\ndef {name}():{below}"
