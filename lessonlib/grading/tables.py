"""CSV files: reading them as people save them, and writing them so that a spreadsheet runs nothing."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.files import decode

MAX_BYTES, MAX_TITLE_LINES = 8 * 1024**2, 20
FORMULA = re.compile(r"[\t\r]|\s*(?!-[\d.]*\Z)[-=+@＝＋－＠]")  # but for a number, or Moodle's "-" for no date
Rows = dict[int, list[str]]  # by line


def letters(text: str) -> str:
    """What two spellings of a name or heading share, whatever their case, accents and punctuation."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text.casefold()) if letter.isalnum())


def read_text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is no file of at most {MAX_BYTES:,} bytes. Give a CSV file.")
    if "\0" in (text := decode(path.read_bytes(), path)):
        raise UserError(f"{path} is not a text file. In a spreadsheet, save it as CSV UTF-8.")
    return re.sub(r"\r+\n?", "\n", unicodedata.normalize("NFC", text))


def read_table(text: str, name: str, known: Callable[[list[str], int], int]) -> tuple[list[str], Rows]:
    """The headings and the rows below them, or nothing. The line with the most `known` headings is theirs."""
    lines = text.split("\n")
    try:
        top = [(n, mark, line) for n, line in enumerate(lines[:MAX_TITLE_LINES], 1) for mark in ",;\t|"]
        readings = {(n, mark): next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for n, mark, line in top}
        scores = {(n, mark): known(cells, n) for (n, mark), cells in readings.items()}
        start, mark = max(scores, key=lambda key: scores[key])
        headings, best = readings[start, mark], scores[start, mark]
        if not best:
            return [], {}
        if rivals := [
            key[0] for key in scores if scores[key] == best and key[0] != start and readings[key] != headings
        ]:
            raise csv.Error(f"line {start} or line {rivals[0]} may hold the headings")
        reader = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=mark, skipinitialspace=True, strict=True)
        rows = {n: row for n, row in enumerate(reader, start + 1) if row != headings and "".join(row).strip()}
        if long := [line for line, row in rows.items() if len(headings) > 1 and "".join(row[len(headings) :]).strip()]:
            raise csv.Error(f"line {long[0]} has more cells than there are headings")
    except csv.Error as error:
        raise UserError(f"{name} cannot be read: {error}. Check its headings and quotes.") from None
    if len(headings) == 1:
        return headings, {line: [f"{mark} ".join(row)] for line, row in rows.items()}
    return headings, {line: (row + [""] * len(headings))[: len(headings)] for line, row in rows.items()}


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([map(_cell, row) for row in rows])
    return buffer.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark to read UTF-8


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return "" if math.isnan(value) else f"{value:.10g}"
    text = str(value).replace("\0", "")
    return f"'{text}" if FORMULA.match(text) else text
