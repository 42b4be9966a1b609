"""Reading a file as text, and writing one without ever leaving half of it or showing it to more people than before."""

import codecs
import io
import os
import stat
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TextIO

import webencodings

from lessonlib.errors import UserError
from lessonlib.i18n import N_, _

NOT_UTF8 = N_("{name} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).")
IN_USE = N_("Cannot replace {path}. If it is open in Excel or another program, close it and try again.")
NOT_TEXT = "\udcff"  # half a character, which no decoded text holds
codecs.register_error("lessonlib-mark", lambda error: (NOT_TEXT, getattr(error, "end", 0)))


def decode(data: bytes, name: object) -> str:
    """The one way from a user's bytes to text: UTF-8, or UTF-16 after a byte-order mark. Nothing is guessed."""
    try:
        return webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        raise UserError(_(NOT_UTF8).format(name=name)) from None


def open_text(path: Path) -> TextIO:
    """`decode`, for a file that is read a line at a time.

    Bad bytes become NOT_TEXT, and so spoil only their own line. A byte-order mark is left at the start.
    """
    file = path.open("rb")
    encoding = webencodings.decode(file.peek(3)[:3], "utf-8", errors="ignore")[1]
    return io.TextIOWrapper(file, encoding.codec_info.name, errors="lessonlib-mark")


def write_atomically(path: Path, pieces: Iterable[str | bytes], *, private: bool = False) -> None:
    """The file is either as it was or complete, whatever happens half-way.

    It keeps its permissions. A new file that is `private` can be read only by its owner.
    A link, a pipe or a device is written through, and stays what it is.
    """
    _require_place(path)
    content = (piece if isinstance(piece, bytes) else piece.encode(errors="backslashreplace") for piece in pieces)
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(content)
        return
    path = Path(os.path.realpath(path))
    old = path.stat() if path.exists() else None
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "wb", opener=_private if old or private else None) as file:
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "geteuid"):  # Windows and the browser have no owners to keep
            _copy_access(old, draft)
        try:
            draft.replace(path)
        except PermissionError:  # Windows replaces no file that is open
            raise PermissionError(_(IN_USE).format(path=path)) from None
    finally:
        draft.unlink(missing_ok=True)


def create_private(path: Path, opening: bytes) -> BinaryIO:
    """Begin a file that only its owner can read, and leave it open to append to. One that holds anything is refused."""
    _require_place(path)
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise UserError(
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
        raise UserError(_("Cannot write {path}. Give the name of a file in a folder that exists.").format(path=path))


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
