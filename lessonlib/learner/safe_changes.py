"""Changing the files of a copy: one command at a time, a whole file at a time, and with room for backups."""

import os
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count
from pathlib import Path

from lessonlib.browser import IN_BROWSER
from lessonlib.files import write_atomically
from lessonlib.locations import is_copy

LOCK = ".lessonlib.lock"


def locked(folder: Path) -> AbstractContextManager[object]:
    if IN_BROWSER or not is_copy(folder) or not os.access(folder, os.W_OK):  # no second process, or no work to lose
        return nullcontext()
    from filelock import FileLock

    return FileLock(folder / LOCK)


def free_backup(folder: Path, name: str) -> str:
    names = (f"backups/{Path(name).stem}.{n}{Path(name).suffix}" for n in count(1))
    return next(name for name in names if not os.path.lexists(folder / name))


def put(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, [content])


def remove(path: Path) -> None:
    """The file, and each folder that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        os.removedirs(path.parent)
