"""Every file of a folder or zip, and of the zips inside it.

What is unpacked gets a name of ours, in a folder of ours, so no name in a zip can lead anywhere else.
"""

import os
import re
import shutil
import unicodedata
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lessonlib.errors import UserError
from lessonlib.files import decode

DOWNLOAD_LIMITS = (200_000, 4 * 1024**3)  # files and bytes
LEARNER_LIMITS = (20_000, 512 * 1024**2)  # for a zip in the download, and for the files beside a notebook
MAX_DEPTH = 4  # of zips in zips
CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|Thumbs\.db|desktop\.ini", re.S)
UTF8_NAME = 0x800
Parts = tuple[str, ...]


@dataclass(frozen=True)
class File:
    parts: Parts  # a zip is also a folder, and each folder has an entry whose last part is ""
    path: Path | None = None  # of its content
    problem: str = ""  # why it cannot be opened

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def require_within(limits: tuple[int, int], files: int, size: int) -> None:
    if files > limits[0] or size > limits[1]:
        raise UserError(f"the files are over the limit of {limits[0]:,} in number or {limits[1]:,} bytes")


class Unpacker:
    def __init__(self, scratch: Path, left_out: Collection[Path] = ()) -> None:
        self._scratch, self._left_out = scratch, left_out
        self._files = self._bytes = 0

    def files(self, source: Path) -> list[File]:
        found = list(self._walk(source.resolve(), ()) if source.is_dir() else self._unzip(source, (), 0))
        if found and not found[0].parts:
            raise UserError(f"{source} cannot be opened: {found[0].problem}. Give a folder, or a zip that opens.")
        self._count(0, 0)  # the limit may have been passed further in
        return sorted(found, key=lambda file: file.parts)

    def _count(self, files: int, size: int) -> None:
        self._files, self._bytes = self._files + files, self._bytes + size
        require_within(DOWNLOAD_LIMITS, self._files, self._bytes)

    def _walk(self, folder: Path, above: Parts) -> Iterator[File]:
        try:
            entries = [entry for entry in folder.iterdir() if entry not in self._left_out]
            self._count(len(entries), 0)
        except (OSError, UserError) as error:
            yield File(above, problem=str(error))
            return
        yield File((*above, ""))
        for entry in (entry for entry in entries if not CLUTTER.fullmatch(entry.name)):
            parts = (*above, unicodedata.normalize("NFC", entry.name))
            if os.path.isfile(entry):
                yield from self._open(entry, parts, 0)
            elif os.path.isdir(entry) and not (above and entry.is_symlink()):
                yield from self._walk(entry, parts)
            elif entry.suffix == ".ipynb":
                yield File(parts, problem="it is a broken link, or not yours to read")

    def _open(self, path: Path, parts: Parts, depth: int) -> list[File]:
        inside = self._unzip(path, parts, depth + 1) if parts[-1].lower().endswith(".zip") else []
        return inside if inside and inside[0].problem and inside[0].parts == parts else [File(parts, path), *inside]

    def _unzip(self, path: Path, above: Parts, depth: int) -> list[File]:
        try:
            with ZipFile(path) as archive:
                named = ((member, _parts(member, is_inner=depth > 0)) for member in archive.infolist())
                members = [(member, parts) for member, parts in named if not any(map(CLUTTER.fullmatch, parts))]
                size = sum(member.file_size for member, _ in members)  # zipfile never reads past these sizes
                require_within(LEARNER_LIMITS if depth else DOWNLOAD_LIMITS, len(members), size)
                self._count(len(members), size)
                if depth > MAX_DEPTH:
                    raise UserError(f"it is more than {MAX_DEPTH} zips deep")
                return [file for each, parts in members for file in self._extract(archive, each, above + parts, depth)]
        except (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
            return [File(above, problem=str(error) or "it is cut short")]

    def _extract(self, archive: ZipFile, member: ZipInfo, parts: Parts, depth: int) -> list[File]:
        if not parts[-1]:
            return [File(parts)]
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others have no bound
            raise UserError("it needs a password, or is packed in an unusual way")
        with archive.open(member) as packed, NamedTemporaryFile(dir=self._scratch, delete=False) as unpacked:
            shutil.copyfileobj(packed, unpacked)
        return self._open(Path(unpacked.name), parts, depth)


def _parts(member: ZipInfo, is_inner: bool) -> Parts:
    name = member.filename
    is_marked = member.flag_bits & UTF8_NAME or name != member.orig_filename  # or an extra field gave the name
    try:
        name = name if is_marked else decode(name.encode("cp437"), name)
    except UserError:
        if not is_inner:  # only the download's own names say whose work a file is
            raise UserError("its names are not in UTF-8, so unpack it on the computer that made it") from None
    *folders, last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return (*(folder for folder in folders if folder not in ("", ".", "..")), last)
