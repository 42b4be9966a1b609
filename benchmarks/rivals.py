"""The programs that we are measured against, in an environment of their own: the project depends on none of them."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = Path(os.environ.get("LESSONLIB_RIVALS", ROOT / ".venv" / "rivals"))


@cache
def rival_program(name: str) -> Path:
    is_for_transcripts = name == "claude-code-log"
    if not (FOLDER / "bin" / (name if is_for_transcripts else "nbgrader")).exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER], check=True)
        packages = [name] if is_for_transcripts else ["nbgrader>=0.9.6,<0.10", "skills-ref", "-e", str(ROOT)]
        subprocess.run([FOLDER / "bin" / "python", "-m", "pip", "install", "--quiet", *packages], check=True)
    return FOLDER / "bin" / name
