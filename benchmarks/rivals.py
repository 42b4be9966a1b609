"""nbgrader and skills-ref, in an environment of their own: the project depends on neither."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = Path(os.environ.get("LESSONLIB_RIVALS", ROOT / ".venv" / "rivals"))


@cache
def rival_program(name: str) -> Path:
    if not (FOLDER / "bin" / "nbgrader").exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER], check=True)
        packages = ["nbgrader>=0.9.6,<0.10", "skills-ref", "-e", ROOT]
        subprocess.run([FOLDER / "bin" / "python", "-m", "pip", "install", "--quiet", *packages], check=True)
    return FOLDER / "bin" / name
