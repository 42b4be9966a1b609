"""Every file of a folder or zip, and of the zips inside it.

What is unpacked gets a name of ours, in a folder of ours, so no name in a zip can lead anywhere else.
"""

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

MAX_FILES, MAX_BYTES, MAX_ZIPS_DEEP = 200_000, 4 * 1024**3, 4
CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|Thumbs\.db|desktop\.ini", re.S)
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # flags of a zip's member
Parts = tuple[str, ...]


@dataclass
class File:
    parts: Parts  # its path, in which a zip counts as a folder. `layouts` makes it the path that the learner gave
    path: Path | None = None  # of its content. A folder has none
    problem: str = ""  # why it cannot be read
    name: str = ""  # its path in the download

    def __post_init__(self) -> None:
        self.name = self.name or "/".join(self.parts)


class Unpacker:
    def __init__(self, scratch: Path, left_out: Collection[Path] = ()) -> None:
        self._scratch, self._left_out = scratch, left_out
        self._files = self._bytes = 0

    def files(self, source: Path) -> list[File]:
        whole, *inside = self._read(source.resolve(), (), 0)
        if whole.problem:
            raise UserError(f"{source} cannot be opened: {whole.problem}. Give a folder, or a zip that opens.")
        return sorted(inside, key=lambda file: file.parts)

    def _read(self, path: Path, parts: Parts, zips_deep: int) -> list[File]:
        """This file or folder, and then all that it holds."""
        try:
            if path.is_dir() and not (len(parts) > 1 and path.is_symlink()):  # a learner's own link may loop
                return [File(parts), *self._list(path, parts)]
            if not path.is_file():
                return [File(parts, problem="there is no such file" if not parts or path.suffix == ".ipynb" else "")]
            if not parts or parts[-1].lower().endswith(".zip"):
                return [File(parts, path), *self._unzip(path, parts, zips_deep)]
            return [File(parts, path)]
        except (UserError, OSError, BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            return [File(parts, problem=str(error) or "it is cut short")]

    def _list(self, folder: Path, above: Parts) -> Iterator[File]:
        entries = [each for each in folder.iterdir() if each not in self._left_out and not CLUTTER.fullmatch(each.name)]
        self._make_room(len(entries), 0)
        for entry in entries:
            yield from self._read(entry, (*above, unicodedata.normalize("NFC", entry.name)), 0)

    def _unzip(self, path: Path, above: Parts, zips_deep: int) -> Iterator[File]:
        if zips_deep >= MAX_ZIPS_DEEP:
            raise UserError(f"it is more than {MAX_ZIPS_DEEP} zips deep")
        with ZipFile(path) as archive:
            named = {member: _parts(member, is_inner=bool(above)) for member in archive.infolist()}
            members = [each for each, parts in named.items() if parts and not any(map(CLUTTER.fullmatch, parts))]
            self._make_room(len(members), sum(each.file_size for each in members))  # zipfile never reads past these
            for member in members:
                if member.filename.endswith(("/", "\\")):
                    yield File(above + named[member])
                    continue
                if member.flag_bits & ENCRYPTED or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise UserError("it needs a password, or is packed in an unusual way")
                with archive.open(member) as packed, NamedTemporaryFile(dir=self._scratch, delete=False) as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                yield from self._read(Path(unpacked.name), above + named[member], zips_deep + 1)

    def _make_room(self, files: int, size: int) -> None:
        if self._files + files > MAX_FILES or self._bytes + size > MAX_BYTES:
            raise UserError(f"it takes the download past {MAX_FILES:,} files or {MAX_BYTES:,} bytes")
        self._files, self._bytes = self._files + files, self._bytes + size


def _parts(member: ZipInfo, is_inner: bool) -> Parts:
    name = member.filename
    is_from_extra_field = name != ZipInfo(member.orig_filename).filename  # on Windows, ZipInfo changes backslashes
    is_marked = member.flag_bits & UTF8_NAME or is_from_extra_field
    try:
        name = name if is_marked else decode(name.encode("cp437"), name)
    except UserError:
        if not is_inner:  # only the download's own names say whose work a file is
            raise UserError("its names are not in UTF-8, so unpack it on the computer that made it") from None
    return tuple(part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part not in ("", ".", ".."))
