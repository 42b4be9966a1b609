"""lessonlib is in no package index, so a course and a hand-out bring it along, without the stock lessons' solutions."""

import hashlib
import io
from base64 import urlsafe_b64encode
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lessonlib.learner.course_files import GUIDE, files_under
from lessonlib.learner.manifest import Files
from lessonlib.locations import stock_course


def installer(*more_requirements: str) -> Files:
    """A wheel of the installed library, and the requirements.txt that names it."""
    installed = distribution("lessonlib")
    name = f"lessonlib-{installed.version}"
    package = files_under(Path(__file__).parent.parent, "lessonlib/")
    files = {path: content for path, content in package.items() if not path.startswith("lessonlib/stock/")}
    files[f"lessonlib/stock/{GUIDE}"] = (stock_course() / GUIDE).read_bytes()
    for part in ("skills", "notebooks/data"):
        files |= files_under(stock_course() / part, f"lessonlib/stock/{part}/")
    for part in ("METADATA", "WHEEL", "entry_points.txt"):
        files[f"{name}.dist-info/{part}"] = (installed.read_text(part) or "").encode()
    rows = [f'"{path}",sha256={_digest(content)},{len(content)}\n' for path, content in files.items()]
    files[f"{name}.dist-info/RECORD"] = "".join([*rows, f"{name}.dist-info/RECORD,,\n"]).encode()
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path, content in files.items():
            archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)  # with no date, so that each build is the same
    wheel = f"wheels/{name}-py3-none-any.whl"
    return {wheel: packed.getvalue(), "requirements.txt": "\n".join([f"./{wheel}", *more_requirements, ""]).encode()}


def _digest(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
