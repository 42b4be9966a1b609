"""Where the lessons, skills and fixtures are: in a working copy, an instructor's course, or this package."""

import os
from pathlib import Path

from lessonlib.files import decode
from lessonlib.manifest_file import MANIFEST, OLD_MANIFEST
from lessonlib.skills.catalog import Catalog
from lessonlib.skills.header import Limits
from lessonlib.skills.scan import scan

COURSE_VARIABLE = "LESSONLIB_COURSE"  # set for the kernels that build and grade, which run in temporary folders
STOCK = "stock"
COURSE_ID_FILE = "lessonlib-course.txt"


def stock_course() -> Path:
    package = Path(__file__).resolve().parent
    return package / "stock" if (package / "stock").is_dir() else package.parent


def course_id(course: Path) -> str:
    """What a course stamps into its notebooks, so that grading can tell whose checks they are due."""
    if (path := course / COURSE_ID_FILE).is_file():
        return decode(path.read_bytes(), path).strip()
    return STOCK if course.resolve() == stock_course() else "own"


def holds_lessons(folder: Path) -> bool:
    """Whether a notebook here has the keys of our stamp. Every kernel may ask, so none is parsed."""
    contents = (path.read_bytes() for path in folder.glob("*.ipynb") if os.path.isfile(path))
    return any(b'"lessonlib":' in content and b'"lesson":' in content for content in contents)


def is_copy(folder: Path) -> bool:
    """Whether this is a working copy or a hand-out, even one that has lost its manifest."""
    if os.path.isfile(folder / OLD_MANIFEST) or os.path.isfile(folder / MANIFEST):
        return True
    return os.path.isdir(folder / "skills") and os.path.isdir(folder / "data") and holds_lessons(folder)


def home() -> Path:
    """The working copy or course that this process runs in."""
    if course := os.environ.get(COURSE_VARIABLE):
        return Path(course)
    for folder in (Path.cwd(), *Path.cwd().parents):
        if os.path.isdir(folder / "notebooks" / "source") or is_copy(folder):
            return folder
    return stock_course()


def skills_folder(root: Path) -> Path:
    return root / "skills" if (root / "skills").is_dir() else stock_course() / "skills"


def data_folders(root: Path) -> list[Path]:
    """Where fixtures are looked for, in order."""
    own = root / "data" if is_copy(root) else root / "notebooks" / "data"
    return [folder for folder in dict.fromkeys([own, stock_course() / "notebooks" / "data"]) if folder.is_dir()]


def scan_skills(*roots: str | os.PathLike[str], **limits: int) -> Catalog:
    """Find the skills under these folders; by default, those of the working copy, else the packaged ones.

    The limits are max_body_bytes, max_header_bytes, max_folders and max_aliases.
    """
    return scan(roots or [skills_folder(home())], Limits(**limits))
