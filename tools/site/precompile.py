"""Runs in Pyodide. Import what a lesson imports, and keep the bytecode, so that no visitor's browser compiles it.

A package that is missing from pins/, or cannot work in a browser, stops the build here.
"""

import importlib
import marshal
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from types import CodeType
from zipfile import ZipFile

KERNEL = ["micropip", "piplite", "ipykernel", "pyodide_kernel"]
LESSONS = ["anywidget", "ipywidgets", "babel.messages.mofile", "babel.messages.pofile", "jsonschema", "jupytext"]
LESSONS += ["sqlite3", "yaml", "workbook_browser.kernel", "lessonlib.cli", "lessonlib.workspace.in_process"]
HEADER = MAGIC_NUMBER + b"\x01\0\0\0" + bytes(8)  # says: use this without a look at the source
LIBRARY = Path("/library")
compile_source = SourceFileLoader.source_to_code


def keep(code: CodeType, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(HEADER + marshal.dumps(code))


def compile_and_keep(loader: SourceFileLoader, data: bytes, path: str, *rest: str) -> CodeType:
    code = compile_source(loader, data, path, *rest)
    keep(code, Path(cache_from_source(path)))
    return code


def use_what_lessons_use() -> None:
    for name in KERNEL + LESSONS:
        importlib.import_module(name)
    lessonlib = importlib.import_module("lessonlib")
    for name in set(lessonlib.__all__) - {"serve"}:
        getattr(lessonlib, name)
    repr(lessonlib.Agent(lessonlib.connect(), skills=lessonlib.scan_skills()).run("Hello"))


def keep_standard_library() -> None:
    """It is imported from a zip, where bytecode stands beside its source."""
    zipped = next(entry for entry in sys.path if entry.endswith(".zip"))
    files = {str(vars(module).get("__file__")) for module in list(sys.modules.values()) if hasattr(module, "__dict__")}
    with ZipFile(zipped) as archive:
        for name in archive.namelist():
            if name.endswith(".py") and (path := f"{zipped}/{name}") in files:
                keep(compile(archive.read(name), path, "exec", dont_inherit=True), LIBRARY / f"{name}c")


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    SourceFileLoader.source_to_code = compile_and_keep  # type: ignore[assignment, method-assign]
    use_what_lessons_use()
    keep_standard_library()
