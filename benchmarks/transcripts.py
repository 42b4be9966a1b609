"""A 50 MB transcript of Claude Code's as a page, against claude-code-log, and the memory that it takes."""

import random
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, best_of
from benchmarks.rivals import rival_program
from tests.helpers.transcribing import Transcriber

MEGABYTES = 50
REQUESTS_BETWEEN_COMPACTIONS = 100
# A child's peak counts the memory of the process that started it, so a small one stands in between.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def passages(size: int) -> Iterator[str]:
    """Pieces of Python's own source, as a tool would read them. Numbered lines make each one distinct."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    chance, number = random.Random(0), 0
    while True:
        start, length, text = chance.randrange(len(lines)), chance.randrange(size // 10, 2 * size), ""
        while len(text) < length:
            number += 1
            text += f"{number}\t{lines[(start + number) % len(lines)]}\n"
        yield text


def transcript(folder: Path, hashed: bool, megabytes: float) -> Path:
    """A long day of reading files, half of them code."""
    day, texts, size = Transcriber(hashed), passages(6000), 0
    day.say("Read through the library.")
    while size < megabytes * 1e6:
        before = len(day.rows)
        text = next(texts)
        day.read(text, suffix="py" if len(day.sent) % 2 else "txt")  # claude-code-log colours code, which takes time
        if len(day.sent) % 10 == 0:
            day.reply(f"## Part {len(day.sent)}\n\nIt holds `{text[:60]!r}`, and **more** of the kind.")
            day.say("Go on.")
        if len(day.messages) > 2 * REQUESTS_BETWEEN_COMPACTIONS:
            day.compact(f"{len(day.sent)} files have been read.")
        size += len(repr(day.rows[before:]))
    day.reply("That is all.")
    return day.write(folder)


def peak_memory(command: list[str | Path], env: dict[str, str] | None = None) -> float:
    """Runs it, and gives the most megabytes that its process held."""
    done = subprocess.run([sys.executable, "-c", PEAK_OF_COMMAND, *command], capture_output=True, check=True, env=env)
    return int(done.stdout) / 1e6


def view(path: Path) -> float:
    return peak_memory([sys.executable, "-m", "lessonlib", "view", path, "--html", path.parent.with_suffix(".html")])


def race(path: Path, kind: str) -> tuple[Figure, float, float]:
    """The figure for time, then our peak memory and theirs."""
    program, home = rival_program("claude-code-log"), path.parent.with_name("theirs")
    peaks = {}

    def ours() -> None:
        peaks["ours"] = view(path)

    def theirs() -> None:
        shutil.rmtree(home, ignore_errors=True)  # it would keep a page that is up to date
        home.mkdir()
        command: list[str | Path] = [program, path, "--no-cache", "--output", home / "page.html"]
        peaks["theirs"] = peak_memory(command, {"HOME": str(home)})

    our_time, their_time = best_of(2, ours, theirs)
    sizes = [file.stat().st_size / 1e6 for file in (path, path.parent.with_suffix(".html"), home / "page.html")]
    detail = (
        f"{their_time:.1f} s and {our_time:.1f} s; {sizes[0]:.0f} MB, pages of {sizes[2]:.0f} and {sizes[1]:.0f} MB"
    )
    figure = Figure(f"claude-code-log ÷ `view --html`, a transcript {kind}", their_time / our_time, 2, detail, True)
    return figure, peaks["ours"], peaks["theirs"]


def measure(scratch: Path) -> Iterator[Figure]:
    path = transcript(scratch / "hashed", True, MEGABYTES)
    figure, peak, their_peak = race(path, "with hashes")
    yield figure
    yield race(transcript(scratch / "plain", False, MEGABYTES), "without")[0]
    detail = f"{their_peak:.0f} MB and {peak:.0f} MB"
    yield Figure("Peak memory, claude-code-log ÷ `view --html`", their_peak / peak, None, detail)
    idle = view(transcript(scratch / "tiny", True, 0))
    used = peak - idle
    doubled = view(transcript(scratch / "doubled", True, 2 * MEGABYTES)) - idle
    yield Figure(
        "Our memory, for twice the transcript ÷ once", doubled / used, 3, f"{doubled:.0f} MB and {used:.0f} MB"
    )
