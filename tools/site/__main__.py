"""Build the web site: a folder of static files that works under any path, and asks no other host for anything."""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.site import downloads
from tools.site.lite import build_lite
from tools.site.pages import write_pages
from tools.site.places import LITE, SITE, size_of
from tools.site.runtime import KERNEL, LESSONS

LISTING = ".built-files"  # tells a rebuild which files are its own to replace


def files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()} - {LISTING}


def require_replaceable(folder: Path) -> None:
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Name a folder with --out.")
    listing = folder / LISTING
    ours = set(listing.read_text(encoding="utf-8").splitlines()) if listing.is_file() else set()
    if foreign := sorted(files_in(folder) - ours):
        raise ValueError(
            f"{folder} holds {foreign[0]}, which no build of the site wrote, so it is left as it is. "
            "Move that away, or name another folder with --out."
        )


def fetch_everything() -> None:
    with ThreadPoolExecutor() as pool:
        fetches: list[Future[Any]] = [pool.submit(downloads.builder), pool.submit(downloads.npm_package, "pyodide")]
        fetches += [pool.submit(downloads.wheels, name) for name in (KERNEL, LESSONS)]
    for fetch in fetches:
        fetch.result()  # raises what went wrong


def build(folder: Path) -> None:
    """The earlier site stays until the new one is whole."""
    require_replaceable(folder)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "site")
        write_pages(draft)
        fetch_everything()
        build_lite(draft / LITE, Path(scratch))
        (draft / ".nojekyll").touch()  # or GitHub Pages, serving a branch, runs Jekyll over it
        (draft / LISTING).write_text("\n".join(sorted(files_in(draft))), encoding="utf-8")
        require_replaceable(folder)
        if folder.exists():
            shutil.rmtree(folder)
        shutil.move(draft, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tools.site", description=__doc__)
    parser.add_argument("--out", type=Path, default=SITE, metavar="DIR", help="default: site")
    out = parser.parse_args().out.resolve()
    try:
        build(out)
    except (ValueError, RuntimeError, OSError) as error:
        sys.exit(str(error))
    print(f"The site is in {out} ({size_of(out) / 1e6:.0f} MB). To see it: python -m tools.site.preview")
