"""A 50 MB transcript of Claude Code's as a page, against claude-code-log, and the memory that it takes."""

import gc
import random
import shutil
import subprocess
import sys
import sysconfig
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, best_of
from benchmarks.rivals import rival_program
from lessonlib import open_trace
from tests.transcribing import Transcriber

MEGABYTES = 50
REQUESTS_BETWEEN_COMPACTIONS = 100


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


def transcript(folder: Path, hashed: bool, megabytes: float, repeats: bool = False) -> tuple[Path, int]:
    """A long day of reading files, half of them code. Returns its path, and the length of the distinct text."""
    day, texts, size, read = Transcriber(hashed), passages(6000), 0, set()
    few = [next(texts) for _ in range(20)]
    day.say("Read through the library.")
    while size < megabytes * 1e6:
        before = len(day.rows)
        text = few[len(day.sent) % len(few)] if repeats else next(texts)
        read.add(text)
        day.read(text, suffix="py" if len(day.sent) % 2 else "txt")  # claude-code-log colours code, which takes time
        if len(day.sent) % 10 == 0:
            day.reply(f"## Part {len(day.sent)}\n\nIt holds `{text[:60]!r}`, and **more** of the kind.")
            day.say("Go on.")
        if len(day.messages) > 2 * REQUESTS_BETWEEN_COMPACTIONS:
            day.compact(f"{len(day.sent)} files have been read.")
        size += len(repr(day.rows[before:]))
    day.reply("That is all.")
    return day.write(folder), sum(map(len, read))


def race(scratch: Path, hashed: bool) -> Figure:
    kind = "with hashes" if hashed else "without"
    path, _ = transcript(scratch / kind, hashed, MEGABYTES)
    program = rival_program("claude-code-log")

    def ours() -> None:
        command = [sys.executable, "-m", "lessonlib", "view", path, "--html", scratch / "ours.html"]
        subprocess.run(command, capture_output=True, check=True)

    def theirs() -> None:
        shutil.rmtree(scratch / "theirs", ignore_errors=True)  # it would keep a page that is up to date
        (scratch / "theirs").mkdir()
        command = [program, path, "--no-cache", "--output", scratch / "theirs/page.html"]
        subprocess.run(command, capture_output=True, check=True, env={"HOME": str(scratch / "theirs")})

    our_time, their_time = best_of(2, ours, theirs)
    sizes = [file.stat().st_size / 1e6 for file in (path, scratch / "ours.html", scratch / "theirs/page.html")]
    detail = (
        f"{their_time:.1f} s and {our_time:.1f} s; {sizes[0]:.0f} MB, pages of {sizes[2]:.0f} and {sizes[1]:.0f} MB"
    )
    return Figure(f"claude-code-log ÷ `view --html`, a transcript {kind}", their_time / our_time, 2, detail, True)


def peak_memory(path: Path) -> float:
    gc.collect()
    tracemalloc.start()
    open_trace(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(scratch: Path) -> Iterator[Figure]:
    yield race(scratch, hashed=True)
    yield race(scratch, hashed=False)
    path, distinct = transcript(scratch / "distinct", True, MEGABYTES)
    peak = peak_memory(path)
    detail = f"{peak:.0f} MB and {distinct / 1e6:.0f} MB"
    yield Figure("Peak memory to open it ÷ its distinct text", peak * 1e6 / distinct, 4, detail)
    repeating = peak_memory(transcript(scratch / "repeating", True, MEGABYTES, repeats=True)[0])
    detail = f"{repeating:.0f} MB and {peak:.0f} MB"
    yield Figure("The same, when 20 texts are read over and over ÷ when none is", repeating / peak, 0.7, detail)
