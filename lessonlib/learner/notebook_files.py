"""Read and write a notebook, whichever release built it, and the stamp that we keep in its metadata."""

import json
from contextlib import suppress
from dataclasses import dataclass

from lessonlib.files import decode
from lessonlib.i18n import ENGLISH
from lessonlib.messages.json_values import Json, as_dict, digest


@dataclass(frozen=True)
class Stamp:
    """It is in the notebook, so that it stays true when an open tab saves an older version over the file."""

    lesson: str
    course: str
    language: str
    versions: Json  # by id, the fingerprint of each stub and check in English
    given: Json  # by id, the fingerprint of each cell as it was delivered
    edition: str  # changes whenever the delivered notebook does


def read_notebook(content: bytes) -> Json | None:
    """None for anything but a notebook whose cells can be read. It need not be valid.

    nbformat takes seconds to import beside JupyterLab, and the start page would wait for it.
    """
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        notebook: Json = json.loads(decode(content, "The notebook"))
        for part in (notebook, *notebook["cells"]):  # a tool may have stripped it
            part["metadata"] = as_dict(part.get("metadata"))
        for cell in notebook["cells"]:
            if isinstance(cell["source"], list):
                cell["source"] = "".join(cell["source"])
        if isinstance(notebook["cells"], list) and all(map(_is_cell, notebook["cells"])):
            return notebook
    return None


def _is_cell(cell: Json) -> bool:
    has_texts = isinstance(cell["source"], str) and isinstance(cell.get("id", ""), str)
    return has_texts and cell["cell_type"] in ("code", "markdown", "raw")


def notebook_bytes(notebook: Json) -> bytes:
    """nbformat's writer would raise for a malformed output, which an update must carry over all the same."""
    cells = [cell | {"source": cell["source"].splitlines(keepends=True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def stamp_of(notebook: Json | None) -> Stamp:
    """Its fields are empty where an editor has dropped them, or an earlier release wrote none."""
    ours = as_dict(notebook["metadata"].get("lessonlib")) if notebook else {}
    return Stamp(
        lesson=str(ours.get("lesson", "")),
        course=str(ours.get("course", "")),
        language=str(ours.get("language", ENGLISH)),
        versions=as_dict(ours.get("versions")),
        given=as_dict(ours.get("given")),
        edition=str(ours.get("edition", "")),
    )


def fingerprint(text: str, cell_type: str = "code") -> str:
    return digest(cell_type, text.replace("\r\n", "\n").strip())[:12]


def cell_fingerprint(cell: Json) -> str:
    return fingerprint(cell["source"], cell["cell_type"])


def fingerprints(cells: list[Json]) -> dict[str, str]:
    return {cell["id"]: cell_fingerprint(cell) for cell in cells if "id" in cell}
