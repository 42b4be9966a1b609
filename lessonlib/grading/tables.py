"""CSV files: reading them as people save them, and writing them so that a spreadsheet runs nothing."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import product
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
    """The headings and the rows below them, or nothing. `known` counts the headings among a line's cells."""
    lines = text.split("\n")
    try:
        start, delimiter, headings = _find_headings(lines, known)
        below = io.StringIO("\n".join(lines[start:]) if headings else "")
        reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
        rows: Rows = {}
        for row in (row for row in reader if row != headings and "".join(row).strip()):
            line, width = start + reader.line_num, len(headings)
            if width > 1 and "".join(row[width:]).strip():
                raise csv.Error(f"line {line} has more cells than there are headings")
            rows[line] = (row + [""] * width)[:width] if width > 1 else [f"{delimiter} ".join(row)]  # as in Lee, Ann
    except csv.Error as error:
        raise UserError(f"{name} cannot be read: {error}. Check its headings and quotes.") from None
    return headings, rows


def _find_headings(lines: list[str], known: Callable[[list[str], int], int]) -> tuple[int, str, list[str]]:
    """The number, delimiter and cells of the line that has the most known headings. Titles may stand above it."""
    readings = []
    for (number, line), delimiter in product(enumerate(lines[:MAX_TITLE_LINES], 1), ",;\t|"):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        readings.append((known(cells, number), number, delimiter, cells))
    most, start, delimiter, headings = max(readings, key=lambda reading: reading[0])
    for count, number, _, cells in readings:
        if most and count == most and number != start and cells != headings:
            raise csv.Error(f"line {start} or line {number} may hold the headings")
    return start, delimiter, headings if most else []


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([map(_cell, row) for row in rows])
    return buffer.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark to read UTF-8


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return "" if math.isnan(value) else f"{value:.10g}"
    text = str(value).replace("\0", "")
    return f"'{text}" if FORMULA.match(text) else text
