"""Writing a file without ever leaving half of it, or showing it to more people than before."""

import os
import stat
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from lessonlib.i18n import _


def write_atomically(path: Path, pieces: Iterable[str | bytes]) -> None:
    """The file is either as it was or complete, whatever happens half-way. It keeps its permissions."""
    _require_place(path)
    old = path.stat() if path.exists() else None
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "wb", opener=_private if old else None) as file:
            file.writelines(p if isinstance(p, bytes) else p.encode(errors="backslashreplace") for p in pieces)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "geteuid"):  # Windows and the browser have no owners to keep
            _copy_access(old, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def create_private(path: Path, opening: bytes) -> BinaryIO:
    """Begin a file that only its owner can read, and leave it open to append to. One that holds anything is refused."""
    _require_place(path)
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise ValueError(
            _("{path} exists, and is left as it is. Choose another name, or move that file.").format(path=path)
        )
    try:
        with open(path, "ab", opener=_private) as file:
            file.write(opening)
        return path.open("ab")
    except OSError as error:
        raise OSError(
            _("Cannot write {path} ({why}). Choose another file.").format(path=path, why=error.strerror)
        ) from None


def _require_place(path: Path) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(_("Cannot write {path}. Give the name of a file in a folder that exists.").format(path=path))


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    mode = old.st_mode & 0o777
    try:
        os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    except OSError:  # what one group was allowed must not pass to another
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # some disks, such as a memory stick, have no permissions
        draft.chmod(mode)
