"""Python for the browser: Pyodide, and two archives that hold the kernel's packages and the lessons'."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from lessonlib.learner.course_files import files_under
from lessonlib.learner.manifest import Files
from tools.site import downloads
from tools.site.places import HERE, ROOT

KERNEL_EXTENSION = "share/jupyter/labextensions/@jupyterlite/pyodide-kernel-extension"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
# The kernel would install each of these by itself, slowly, unless it is told that they are loaded.
EXPECTED_BY_KERNEL = ("micropip", "piplite", "ipykernel", "comm", "pyodide-kernel", "jedi", "ipython")
KERNEL, LESSONS = "kernel", "lessons"
STARTUP = f"/lib/python{downloads.PYTHON}/site-packages/workbook_browser/startup.py"
BYTECODE_TAG = f"cpython-{downloads.PYTHON.replace('.', '')}"
BYTECODE_ONLY = "anthropic/types/"  # thousands of generated files, whose sources would only be slow to unpack
NEVER_USED = re.compile(
    r"""\.data/ | /RECORD$ | /tests?/ | \.pyi$ | -linux-gnu\.so$ | ^anywidget/(nb|lab)extension/
    | ^babel/locale-data/(?!(root|en|en_US|en_US_POSIX|zh|zh_Hans|zh_Hans_CN)\.dat)""",
    re.VERBOSE,
)


def build_runtime(folder: Path, stock: Files, scratch: Path) -> None:
    """`stock` is the course that lessonlib carries inside it, to reset a lesson and to show a solution."""
    pyodide = downloads.npm_package("pyodide")
    kernels_own = (downloads.builder() / KERNEL_EXTENSION / "static" / "pypi").glob("*.whl")
    archives = {
        KERNEL: _unpacked([*downloads.wheels(KERNEL), *(w for w in kernels_own if "nbextension" not in w.name)]),
        LESSONS: _unpacked(downloads.wheels(LESSONS))
        | files_under(ROOT / "lessonlib", "lessonlib/")
        | {f"lessonlib/stock/{name}": content for name, content in stock.items()}
        | files_under(HERE / "browser", "workbook_browser/"),
    }
    packages, library = scratch / "packages", scratch / "library"
    write_files(packages, archives[KERNEL] | archives[LESSONS])
    library.mkdir()
    downloads.run("Importing the lessons' packages", "node", HERE / "precompile.mjs", pyodide, packages, library)

    folder.mkdir(parents=True)
    for name in PYODIDE_FILES:
        shutil.copyfile(pyodide / name, folder / name)
    _add_to_zip(folder / "python_stdlib.zip", files_under(library, ""))
    lock = {"info": json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"], "packages": {}}
    for name, files in archives.items():
        lock["packages"][name] = _archive(folder, name, _with_bytecode(files, packages), [])
    for name in EXPECTED_BY_KERNEL:
        lock["packages"][name] = _archive(folder, name, {}, [KERNEL])
    (folder / "pyodide-lock.json").write_text(json.dumps(lock, indent=1))


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _unpacked(wheels: Iterable[Path]) -> Files:
    files: Files = {}
    for wheel in wheels:
        with ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not NEVER_USED.search(name)]
            files |= {name: archive.read(name) for name in names}
    return files


def _with_bytecode(files: Files, packages: Path) -> Files:
    """These files, and what precompile.mjs has made of them."""
    found = dict(files)
    for name in (name for name in files if name.endswith(".py")):
        cached = PurePosixPath(name).parent / "__pycache__" / f"{PurePosixPath(name).stem}.{BYTECODE_TAG}.pyc"
        if not (packages / cached).is_file():
            continue
        if name.startswith(BYTECODE_ONLY):
            del found[name]
            found[f"{name}c"] = (packages / cached).read_bytes()
        else:
            found[str(cached)] = (packages / cached).read_bytes()
    return found


def _add_to_zip(path: Path, files: Files) -> None:
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        for name in sorted(files):
            archive.writestr(name, files[name])


def _archive(folder: Path, name: str, files: Files, depends: list[str]) -> dict[str, object]:
    """Write one, and return its entry in Pyodide's list. Its name holds its hash, so no browser uses an older one."""
    draft = folder / f"{name}.zip"
    _add_to_zip(draft, files)
    digest = hashlib.sha256(draft.read_bytes()).hexdigest()
    path = draft.rename(folder / f"{name}-{digest[:12]}.zip")
    entry = {"name": name, "version": "0", "file_name": path.name, "sha256": digest, "depends": depends}
    return entry | {"install_dir": "site", "package_type": "package", "imports": []}
