"""Start a course of one's own, or a lesson in it: the commands `adopt` and `new`."""

import re
import secrets
from importlib.metadata import version
from pathlib import Path

from lessonlib.authoring.wheel import installer
from lessonlib.errors import UserError
from lessonlib.learner.course_files import GUIDE, files_under
from lessonlib.learner.safe_changes import put
from lessonlib.locations import COURSE_ID_FILE, STOCK, stock_course

ADOPTED_FROM = "lessonlib-version.txt"
STARTER = Path(__file__).with_name("starter")
REPOSITORY = {
    ".gitignore": "gitignore.txt",
    ".github/workflows/check.yml": "workflow.txt",
    "conftest.py": "conftest.txt",
    "pytest.ini": "pytest.txt",
}


def adopt(folder: Path) -> None:
    """Copy the packaged course, sources and all, as a repository for an instructor to change."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty. Choose a new folder for the course.")
    stock, id = stock_course(), secrets.token_hex(6)
    if not (stock / "notebooks" / "source").is_dir():
        raise UserError("This lessonlib came with a course, and has no stock lessons. Install the workbook's own.")
    files = files_under(stock / "skills", "skills/") | {GUIDE: (stock / GUIDE).read_bytes()}
    for name, content in files_under(stock / "notebooks", "notebooks/").items():
        files[name] = content.replace(f'"course": "{STOCK}"'.encode(), f'"course": "{id}"'.encode())
    files |= {name: (STARTER / starter).read_bytes() for name, starter in REPOSITORY.items()}
    files |= {COURSE_ID_FILE: f"{id}\n".encode(), ADOPTED_FROM: f"{version('lessonlib')}\n".encode()}
    for name, content in (files | installer("nbval>=0.11,<0.12", "pytest>=9.2,<10")).items():
        put(folder / name, content)


def new_lesson(course: Path, name: str) -> Path:
    require_own(course)
    name = name.removesuffix(".py")
    if not re.fullmatch(r"\w[\w -]*", name):
        raise UserError(f"{name!r} cannot name a lesson. Use letters, digits, _ and -, as in 20_tides.")
    path = course / "notebooks" / "source" / f"{name.replace(' ', '_')}.py"
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name.")
    title = re.sub(r"^\d+[_ -]", "", name).replace("_", " ").capitalize()
    put(path, (STARTER / "lesson.txt").read_bytes().replace(b"TITLE", title.encode()))
    return path


def is_installed(course: Path) -> bool:
    return course.resolve() == stock_course() and course.name == "stock"


def require_own(course: Path) -> None:
    if is_installed(course):
        raise UserError("The installed course is not yours to change. Run lessonlib adopt DIR, and work in DIR.")
