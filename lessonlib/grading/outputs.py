"""Write the results, but never over a file that grading did not write, or that has changed since."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.files import IN_USE, write_atomically

CHECKSUMS = ".lessonlib-graded"  # in each folder, a line for each file that was written there


def require_ours(paths: Iterable[Path]) -> None:
    for path in filter(Path.exists, paths):
        try:
            with path.open("r+b") as file:  # Windows refuses this while Excel has the file open
                checksum = _checksum(path, file.read())
        except PermissionError:
            raise UserError(IN_USE.format(path=path)) from None
        record = path.with_name(CHECKSUMS)
        if not (record.is_file() and checksum in record.read_bytes()):
            raise UserError(
                f"{path} was not written by this command, or has changed since, so it is left as it is. "
                "Move it, or choose another name. Marks and comments of your own belong in --overrides."
            )


def write_ours(files: dict[Path, bytes]) -> None:
    """If one of them is refused, none is written, so that they always agree."""
    require_ours(files)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(CHECKSUMS).open("ab") as record:
            record.write(_checksum(path, content) + b"\n")
        write_atomically(path, [content])


def _checksum(path: Path, content: bytes) -> bytes:
    return sha256(ascii(path.name).encode() + content).hexdigest().encode()
