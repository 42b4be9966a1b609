"""A notebook's own record of how it was handed over, which tells the learner's cells from the lesson's.

It is in the notebook, and not beside it, so that it stays true when an open tab saves an older version over the file.
"""

import json
from contextlib import suppress

from lessonlib.i18n import ENGLISH
from lessonlib.messages.json_values import Json, as_dict, digest

Stamp = dict[str, str]  # the fingerprint of each cell as it was given, by its id


def parse(content: bytes) -> Json | None:
    """None for anything but a notebook whose cells can be read."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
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


def fingerprint(cell: Json) -> str:
    return digest(cell["cell_type"], text_of(cell).replace("\r\n", "\n").strip())[:12]


def fingerprints(notebook: Json) -> Stamp:
    return {cell["id"]: fingerprint(cell) for cell in notebook["cells"] if "id" in cell}


def stamp(notebook: Json) -> None:
    edition = digest(*map(fingerprint, notebook["cells"]), *fingerprints(notebook))[:12]
    ours = our_metadata(notebook) | {"edition": edition, "given": fingerprints(notebook)}
    notebook["metadata"] = as_dict(notebook.get("metadata")) | {"lessonlib": ours}


def our_metadata(notebook: Json) -> Json:
    return as_dict(as_dict(notebook.get("metadata")).get("lessonlib"))


def lesson_of(notebook: Json) -> str:
    return str(our_metadata(notebook).get("lesson", ""))


def language_of(notebook: Json) -> str:
    return str(our_metadata(notebook).get("language", ENGLISH))


def edition_of(notebook: Json) -> str:
    return str(our_metadata(notebook).get("edition", ""))


def stamp_of(notebook: Json) -> Stamp:
    return {id: str(given) for id, given in as_dict(our_metadata(notebook).get("given")).items()}
