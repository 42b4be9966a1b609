"""Every file of a folder or zip, and of the zips inside it.

What is unpacked gets a number for its name, in a folder of ours, so no name in a zip can lead anywhere else.
"""

import os
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lessonlib.grading.submissions import MAX_NOTEBOOK_BYTES
from lessonlib.i18n import _

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 4 * 1024**3
MAX_INNER_BYTES = 512 * 1024**2  # unpacked from one zip inside the download
MAX_INNER_FILES = 20_000
MAX_DEPTH = 4  # of zips in zips
CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|Thumbs\.db|desktop\.ini", re.S)
MAYBE_NOTEBOOK = re.compile(r"\.ipynb|\.json$|\.txt$|^[^.]*$", re.I)  # browsers and mail add endings
OTHER_ARCHIVE = re.compile(r"\.(rar|7z|tar|tgz|gz|bz2|xz)$", re.I)
UTF8_NAME, ENCRYPTED = 0x800, 0x1
Parts = tuple[str, ...]


@dataclass(frozen=True)
class File:
    parts: Parts  # a zip counts as a folder
    kind: Literal["notebook", "other", "hidden", "folder", "unopened"]
    path: Path | None = None  # where its content is, if that may be needed
    problem: str = ""  # why it is unopened

    @property
    def name(self) -> str:
        return "/".join(self.parts)


class PastLimit(ValueError):
    """The whole download is refused."""


def decoded(raw: bytes, western: str) -> str:
    """Windows saves names and rosters in its own code page, and does not say which."""
    for encoding in ("utf-8-sig", "gb2312"):
        with suppress(UnicodeDecodeError):
            return unicodedata.normalize("NFC", raw.decode(encoding))
    return raw.decode(western, errors="replace")


class Unpacker:
    def __init__(self, scratch: Path, outputs: set[Path]) -> None:
        self._scratch, self._outputs = scratch, outputs
        self._unpacked_files = self._unpacked_bytes = 0

    def files(self, source: Path) -> list[File]:
        if not source.exists():
            raise ValueError(f"{source} does not exist. Give the folder or the zip that holds the submissions.")
        found = []
        for file in self._walk(source, ()) if source.is_dir() else self._unzip(source, (), 0):
            if not file.parts:
                raise ValueError(f"{source} cannot be opened: {file.problem}. Give a folder or a zip.")
            found.append(file)
            if len(found) > MAX_FILES:
                raise PastLimit(f"{source} is over the limit of {MAX_FILES:,} files. Grade it in parts.")
        return sorted(dict.fromkeys(found), key=lambda file: file.parts)

    def _walk(self, folder: Path, above: Parts) -> Iterator[File]:
        try:
            entries = list(folder.iterdir())
        except OSError as error:
            yield File(above, "unopened", problem=str(error.strerror))
            return
        if above and not entries:
            yield File(above, "folder")
        for entry in entries:
            parts = (*above, decoded(os.fsencode(entry.name), "cp437"))
            if entry in self._outputs:
                continue
            if CLUTTER.fullmatch(entry.name):
                yield File(parts, "hidden")
            elif os.path.isfile(entry):
                yield from self._open(entry, parts, 0)
            elif os.path.isdir(entry) and not (above and entry.is_symlink()):
                yield from self._walk(entry, parts)
            elif entry.suffix.lower() == ".ipynb" or not os.path.lexists(entry):
                yield File(parts, "unopened", problem=_("it is a broken link, or not yours to read"))
            else:
                yield File(parts, "other")

    def _open(self, path: Path, parts: Parts, depth: int) -> Iterator[File]:
        name = parts[-1].lower()
        if name.endswith(".zip"):
            yield from self._unzip(path, parts, depth + 1)
        elif OTHER_ARCHIVE.search(name):
            yield File(parts, "unopened", problem=_("only zip archives are unpacked"))
        elif name.endswith((".ipynb", ".ipynb.json")) or (MAYBE_NOTEBOOK.search(name) and _looks_like_notebook(path)):
            yield File(parts, "notebook", path)
        else:
            yield File(parts, "other", path)

    def _unzip(self, path: Path, above: Parts, depth: int) -> Iterator[File]:
        try:
            if depth > MAX_DEPTH:
                raise ValueError(_("it is more than {limit} zips deep").format(limit=MAX_DEPTH))
            with zipfile.ZipFile(path) as archive:
                members = [(member, _member_parts(member)) for member in archive.infolist()]
                wanted = {member for member, parts in members if _is_wanted(member, parts)}
                self._count(len(members), sum(member.file_size for member in wanted), is_inner=depth > 0)
                if above and not members:
                    yield File(above, "folder")
                for member, parts in members:
                    if member in wanted:
                        yield from self._extract(archive, member, above + parts, depth)
                    elif hidden := next((n for n, part in enumerate(parts, 1) if CLUTTER.fullmatch(part)), 0):
                        yield File(above + parts[:hidden], "hidden")
                    elif parts:
                        yield _left_packed(member, above + parts)
        except PastLimit:
            raise
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            problem = _("it is no zip, or is cut short") if isinstance(error, zipfile.BadZipFile) else str(error)
            yield File(above, "unopened", problem=problem)

    def _count(self, files: int, size: int, is_inner: bool) -> None:
        """By the sizes that a zip declares, past which zipfile never reads."""
        if is_inner and (files > MAX_INNER_FILES or size > MAX_INNER_BYTES):
            words = _("it is over the limit of {max_inner_files:,} files or {max_inner_bytes:,} bytes")
            raise ValueError(words.format(max_inner_files=MAX_INNER_FILES, max_inner_bytes=MAX_INNER_BYTES))
        self._unpacked_bytes += size
        if self._unpacked_bytes > MAX_UNPACKED_BYTES or files > MAX_FILES:
            limit = f"{MAX_FILES:,} files or {MAX_UNPACKED_BYTES:,} bytes"
            raise PastLimit(f"Unpacked, the submissions are over the limit of {limit}. Grade them in parts.")

    def _extract(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, parts: Parts, depth: int) -> Iterator[File]:
        if member.flag_bits & ENCRYPTED:
            yield File(parts, "unopened", problem=_("it needs a password"))
            return
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            yield File(parts, "unopened", problem=_("it is packed in an unusual way; unpack it yourself"))
            return
        self._unpacked_files += 1
        target = self._scratch / str(self._unpacked_files)
        try:
            with archive.open(member) as packed, target.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            yield File(parts, "unopened", problem=_("it is damaged"))
        else:
            yield from self._open(target, parts, depth)


def _member_parts(member: zipfile.ZipInfo) -> Parts:
    name = decoded(member.filename.encode("utf-8" if member.flag_bits & UTF8_NAME else "cp437", "replace"), "cp437")
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))


def _is_wanted(member: zipfile.ZipInfo, parts: Parts) -> bool:
    if not parts or member.filename.endswith(("/", "\\")) or any(map(CLUTTER.fullmatch, parts)):
        return False
    is_small = member.file_size <= MAX_NOTEBOOK_BYTES
    return parts[-1].lower().endswith(".zip") or (is_small and bool(MAYBE_NOTEBOOK.search(parts[-1])))


def _left_packed(member: zipfile.ZipInfo, parts: Parts) -> File:
    if member.filename.endswith(("/", "\\")):
        return File(parts, "folder")
    if OTHER_ARCHIVE.search(parts[-1]):
        return File(parts, "unopened", problem=_("only zip archives are unpacked"))
    if ".ipynb" in parts[-1].lower():
        problem = _("it is over the limit of {limit:,} bytes").format(limit=MAX_NOTEBOOK_BYTES)
        return File(parts, "unopened", problem=problem)
    return File(parts, "other")


def _looks_like_notebook(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(re.match(rb'(?s)\W*\{.*"(cell_type|nbformat)"', file.read(4096)))
    return False
