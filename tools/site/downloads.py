"""Fetch what pins/ names, through pip and npm, so that their settings apply. Each set of pins is fetched once."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools.site.places import CACHE, PINS

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
ONLY_THESE_WHEELS = ["--no-deps", "--only-binary", ":all:"]
PYTHON = "3.14"  # that of the pinned Pyodide, as is the platform
PLATFORM = "pyemscripten_2026_0_wasm32"
# A package with no wheel for the browser comes as its Linux wheel, and runs without its compiled speed-ups.
FOR_BROWSER = [f"--python-version={PYTHON}", f"--platform={PLATFORM}", "--platform=manylinux_2_28_x86_64"]


def run(step: str, *command: str | Path, folder: Path | None = None, env: dict[str, str] | None = None) -> None:
    """Quietly, unless it fails."""
    program = shutil.which(command[0])
    if not program:
        raise RuntimeError(f"Building the site needs {command[0]} on PATH. Install Node.js 18 or newer, with npm.")
    done = subprocess.run([program, *command[1:]], cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{step} failed. It ended with:\n{(done.stdout + done.stderr)[-4000:]}")


def download_wheels(requirements: Path, folder: Path, *options: str) -> None:
    command = [*PIP, "download", *ONLY_THESE_WHEELS, *FOR_BROWSER, *options]
    run(f"Downloading {requirements.name}", *command, "--requirement", requirements, "--dest", folder)


def _cached(pins: Path, fetch: Callable[[Path], None]) -> Path:
    folder = CACHE / f"{pins.stem}-{hashlib.sha256(pins.read_bytes()).hexdigest()[:12]}"
    if not folder.is_dir():
        for outdated in CACHE.glob(f"{pins.stem}-*"):
            shutil.rmtree(outdated)
        draft = folder.with_suffix(".part")  # so that a download which is cut short is never taken for whole
        draft.mkdir(parents=True)
        fetch(draft)
        draft.rename(folder)
    return folder


def wheels(name: str) -> list[Path]:
    pins = PINS / f"{name}.txt"
    return sorted(_cached(pins, lambda folder: download_wheels(pins, folder, "--require-hashes")).glob("*.whl"))


def builder() -> Path:
    """In a folder of its own: installed beside JupyterLab, the browser's kernel would be loaded there too."""
    pins = PINS / "builder.txt"

    def install(folder: Path) -> None:
        command = [*PIP, "install", *ONLY_THESE_WHEELS, "--require-hashes", "--no-compile"]
        run("Installing JupyterLite", *command, "--requirement", pins, "--target", folder)

    return _cached(pins, install)


def npm_package(name: str) -> Path:
    def install(folder: Path) -> None:
        for file in ("package.json", "package-lock.json"):
            shutil.copy(PINS / file, folder)
        run("Installing npm's packages", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", folder=folder)

    return _cached(PINS / "package-lock.json", install) / "node_modules" / name
