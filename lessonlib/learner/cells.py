"""What a lesson's notebook says about itself and its cells, whichever release built it."""

import ast
import inspect
import json
import re
from contextlib import suppress

from lessonlib.i18n import ENGLISH
from lessonlib.messages.json_values import Json, as_dict, digest

WITH_CHECK = re.compile(r"^with (?P<call>check\(.*\))(?: as (?P<name>\w+))?:(?P<comment> *(?:#.*)?)$", re.M)
CHECK_NAME = re.compile(r"""^(?:with |@)check\((?:name=)?["']([\w-]+)""", re.M)
EXERCISE_CELL_ID = re.compile(r"(?:check|answer\d*)-.+")


def parse(content: bytes) -> Json | None:
    """None for anything but a notebook whose cells can be read."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        notebook = json.loads(content)
        for cell in notebook["cells"]:
            text_of(cell)
            if cell["cell_type"] not in ("code", "markdown", "raw") or not isinstance(cell.get("id", ""), str):
                return None
        if isinstance(notebook["cells"], list):
            return notebook
    return None


def serialise(notebook: Json) -> bytes:
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def text_of(cell: Json) -> str:
    return "".join(cell["source"])


def fingerprint(text: str, cell_type: str = "code") -> str:
    return digest(cell_type, text.replace("\r\n", "\n").strip())[:12]


def fingerprints(cells: list[Json]) -> dict[str, str]:
    return {cell["id"]: fingerprint(text_of(cell), cell["cell_type"]) for cell in cells if "id" in cell}


def our_metadata(holder: Json) -> Json:
    return as_dict(as_dict(holder.get("metadata")).get("lessonlib"))


def lesson_of(notebook: Json) -> str:
    return str(our_metadata(notebook).get("lesson", ""))


def language_of(notebook: Json) -> str:
    return str(our_metadata(notebook).get("language", ENGLISH))


def course_of_notebook(notebook: Json) -> str:
    return str(our_metadata(notebook).get("course", ""))


def cell_id(role: str, exercise: str) -> str:
    """Jupyter keeps ids to ASCII."""
    return f"{role}-{exercise if exercise.isascii() else digest(exercise)[:12]}"


def check_names(text: str) -> list[str]:
    return CHECK_NAME.findall(text)


def exercise_cell_id(cell: Json) -> str:
    """The id of the check or answer that a learner's cell stands for, or nothing. A check is known by its text too."""
    if cell["cell_type"] == "code" and (names := check_names(text_of(cell))):
        return cell_id("check", names[0])
    return cell["id"] if EXERCISE_CELL_ID.fullmatch(cell.get("id", "")) else ""


def scoped(text: str) -> str:
    """Turn a `with check(...):` block into a decorated function, so that its variables are its own."""
    if not (header := WITH_CHECK.search(text)):
        return text
    name, above, below = header["name"] or "_check", text[: header.start()], text[header.end() :]
    decorator = f"{above}@{header['call']}{header['comment']}"
    if "await" in text or "async" in text:
        with suppress(SyntaxError):  # running the cell will report it
            code = compile(text, "check", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if code.co_flags & inspect.CO_COROUTINE:
                return f"{decorator}\nasync def {name}():{below}\n{name} = await {name}"
    return f"{decorator}\ndef {name}():{below}"
