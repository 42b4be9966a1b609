"""After a version in pins/ has changed: fetch each pinned file, and write its hash beside it."""

import hashlib
import re
import tempfile
from pathlib import Path

from packaging.utils import canonicalize_name, parse_wheel_filename

from tools.site.downloads import download_wheels, run
from tools.site.places import PINS


def rehash(pins: Path) -> None:
    bare = re.sub(r" +--hash=\S+", "", pins.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        unhashed = Path(scratch, pins.name)
        unhashed.write_text(bare, encoding="utf-8")
        download_wheels(unhashed, Path(scratch))
        hashes = {
            parse_wheel_filename(wheel.name)[0]: hashlib.sha256(wheel.read_bytes()).hexdigest()
            for wheel in Path(scratch).glob("*.whl")
        }

    def with_hash(pin: re.Match[str]) -> str:
        return f"{pin[0]} --hash=sha256:{hashes[canonicalize_name(pin[1])]}"

    pins.write_text(re.sub(r"(?m)^([\w.-]+)==\S+", with_hash, bare), encoding="utf-8")


if __name__ == "__main__":
    for path in sorted(PINS.glob("*.txt")):
        rehash(path)
    run("Locking for npm", "npm", "install", "--package-lock-only", "--omit-lockfile-registry-resolved", folder=PINS)
