"""Read labelled requests from CSV or YAML, as people and spreadsheets save them."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lessonlib.i18n import _, join_names
from lessonlib.skills.header import UNREADABLE, decode

REQUEST_COLUMNS = ("request", "requests", "prompt", "query", "请求")
SKILL_COLUMNS = ("skill", "skills", "expected", "expected skill", "label", "should load", "技能")
NO_SKILL = ("", "none", "nothing", "null", "~", "-", "n/a", "无")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .numbers begin, and .xls
MAX_LIST_BYTES = 1024**2
Row = tuple[str, Any, Any]  # where it stands, the request and its label
Rows = list[Row]
Labelled = list[tuple[str, tuple[str, ...]]]


def read_requests(source: Any, known: Iterable[str]) -> Labelled:
    """Each request with the skills it should load, from a file, a dict, or a list of pairs or dicts."""
    if isinstance(source, str | os.PathLike):
        name, rows = Path(source).name, _file_rows(Path(source))
    else:
        name, rows = _("The list"), _data_rows(source)
    names = {skill.lower(): skill for skill in known}
    labelled = []
    for place, request, label in rows:
        labels = label if isinstance(label, list | tuple) else re.split(r"[,;|\n，；、｜]", str(label or ""))
        if not isinstance(request, str) or not request.strip() or not all(isinstance(each, str) for each in labels):
            raise ValueError(
                _("{name}, {place}: expected a request, as text, and the skill that it should load.").format(
                    name=name, place=place
                )
            )
        if any(ending.lower() in names for ending in re.findall(r"[,;|\t] *([\w:-]+)\n", request)):
            raise ValueError(
                _("{name}, {place}: this request holds whole rows, so a quote is never closed. Close it.").format(
                    name=name, place=place
                )
            )
        wanted = [each.strip() for each in labels if each.strip().lower() not in NO_SKILL]
        if unknown := [each for each in wanted if each.lower() not in names]:
            listed = join_names(list(names.values())[:10])
            raise ValueError(
                _("{name}, {place}: no skill is named {skill!r}. Leave it empty, or use one of: {listed}.").format(
                    name=name, place=place, skill=unknown[0], listed=listed
                )
            )
        labelled.append((request.strip(), tuple(dict.fromkeys(names[each.lower()] for each in wanted))))
    if not labelled:
        raise ValueError(
            _("{name} holds no requests. Add one a row, with the skill that it should load.").format(name=name)
        )
    return labelled


def _heading(cell: object) -> str:
    return " ".join(str(cell).lower().replace("_", " ").split()).rstrip(":：")


def _file_rows(path: Path) -> Rows:
    if not path.is_file():
        raise ValueError(_("{path} is not a file. Give the path of a CSV or YAML list of requests.").format(path=path))
    with path.open("rb") as file:
        if file.read(4) in WORKBOOKS:
            raise ValueError(
                _(
                    "{name} is a spreadsheet's own file, or an archive. Choose Save As > CSV UTF-8, and give that."
                ).format(name=path.name)
            )
    if path.stat().st_size > MAX_LIST_BYTES:
        raise ValueError(
            _("{name} is over the limit of {limit:,} bytes for a request list. Split it.").format(
                name=path.name, limit=MAX_LIST_BYTES
            )
        )
    if UNREADABLE.search(text := decode(path.read_bytes()).replace("\xa0", " ")):
        raise ValueError(
            _("{name} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: CSV UTF-8).").format(name=path.name)
        )
    try:
        return _yaml_rows(text, path.name) if path.suffix.lower() in (".yaml", ".yml") else _csv_rows(text, path.name)
    except (csv.Error, RecursionError) as error:
        raise _unreadable(path.name, error) from None


def _unreadable(name: str, error: Exception) -> ValueError:
    why = " ".join(str(error).split())
    return ValueError(_("{name} cannot be read: {why}. Check its quotes and indents.").format(name=name, why=why))


def _yaml_rows(text: str, name: str) -> Rows:
    import yaml  # slow to import

    try:
        return _data_rows(yaml.load(text, yaml.BaseLoader) or [])
    except yaml.YAMLError as error:
        raise _unreadable(name, error) from None


def _csv_rows(text: str, name: str) -> Rows:
    lines = ["" if line.startswith("```") else line for line in text.split("\n")]  # as pasted from a chat
    for start, line in enumerate(lines[:50]):
        for separator in ",;\t|，；":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            headings = [_heading(cell) for cell in cells]
            if set(headings) & set(REQUEST_COLUMNS) and set(headings) & set(SKILL_COLUMNS):
                return list(_rows_below(lines, start + 1, separator, headings, name))
    raise ValueError(
        _("{name} has no heading row. Its first row should name two columns: request,skill.").format(name=name)
    )


def _rows_below(lines: list[str], first: int, separator: str, headings: list[str], name: str) -> Iterator[Row]:
    request = next(n for n, heading in enumerate(headings) if heading in REQUEST_COLUMNS)
    skill = next(n for n, heading in enumerate(headings) if heading in SKILL_COLUMNS)
    # With an empty line after the last, a quote that is never closed always spans lines.
    rest = [f"{line}\n" for line in [*lines[first:], ""]]
    reader, start = csv.reader(rest, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        place, spanned = _("line {n}").format(n=first + start + 1), rest[start : reader.line_num]
        start = reader.line_num
        if len(spanned) > 1 and not _is_well_quoted(spanned, separator):
            raise ValueError(_("{name}, {place}: a quote is never closed. Close it.").format(name=name, place=place))
        if "".join(cells[len(headings) :]).strip():
            raise ValueError(
                _(
                    "{name}, {place}: more cells than headings. Put a request that holds {separator!r} in quotes."
                ).format(name=name, place=place, separator=separator)
            )
        cells += [""] * len(headings)
        if "".join(cells).strip() and _heading(cells[request]) != headings[request]:
            yield place, cells[request], cells[skill]


def _is_well_quoted(record: list[str], separator: str) -> bool:
    """A loose quote is closed by the end of the file, or by the next row's opening quote."""
    without_padding = [re.sub(rf'" +(?={re.escape(separator)}|\n)', '"', line) for line in record]
    try:
        next(csv.reader(without_padding, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _data_rows(data: Any) -> Rows:
    if isinstance(data, Mapping):
        lists = [value for key, value in data.items() if _heading(key) == "requests" and isinstance(value, list)]
        data = lists[0] if lists else list(data.items())
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise ValueError(_("Expected a list of requests, each with a request and a skill."))
    rows = []
    for number, item in enumerate(data, 1):
        if isinstance(item, Mapping):
            fields = {_heading(key): value for key, value in item.items()}
            request, label = (
                next((fields[n] for n in names if n in fields), None) for names in (REQUEST_COLUMNS, SKILL_COLUMNS)
            )
            # A misspelt key must not mean "none".
            unlabelled = len(fields) > 1 and fields.keys().isdisjoint(SKILL_COLUMNS)
            item = (None if unlabelled else request, label)
        request, label = item if isinstance(item, list | tuple) and len(item) == 2 else (None, None)
        if isinstance(label, Mapping):
            label = [label]  # so that it is refused, and not read as text
        rows.append((_("entry {number}").format(number=number), request, label))
    return rows
