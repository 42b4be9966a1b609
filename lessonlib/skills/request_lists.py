"""Read requests, each with the skills that it should load, from CSV or YAML as people and spreadsheets save them."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from lessonlib.errors import UserError
from lessonlib.files import NOT_UTF8, decode
from lessonlib.i18n import _, join_names

REQUEST_COLUMNS = ("request", "requests", "prompt", "query", "请求")
SKILL_COLUMNS = ("skill", "skills", "expected", "expected skill", "label", "should load", "技能")
NO_SKILL = ("", "none", "nothing", "null", "~", "-", "n/a", "无")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .numbers begin, and .xls
MAX_LIST_BYTES = 1024**2
Row = tuple[str, Any, Any]  # where it stands, the request and its label
Labelled = list[tuple[str, tuple[str, ...]]]


class _BadRow(Exception):
    """Its place, and what is wrong there."""


def read_requests(source: Any, known: Iterable[str]) -> Labelled:
    """The source is a file, a dict, or a list of pairs or dicts. It is read whole, or refused."""
    is_file = isinstance(source, str | os.PathLike)
    name, skills = Path(source).name if is_file else _("The list"), {skill.lower(): skill for skill in known}
    try:
        labelled = [_checked(row, skills) for row in (_file_rows(Path(source)) if is_file else _data_rows(source))]
    except _BadRow as bad:
        place, why = bad.args
        raise UserError(_("{name}, {place}: {why}").format(name=name, place=place, why=why)) from None
    except (csv.Error, yaml.YAMLError, RecursionError) as error:
        words = _("{name} cannot be read: {why}. Check its quotes and indents.")
        raise UserError(words.format(name=name, why=" ".join(str(error).split()))) from None
    if not labelled:
        words = _("{name} holds no requests. Add one a row, with the skill that it should load.")
        raise UserError(words.format(name=name))
    return labelled


def _checked(row: Row, skills: dict[str, str]) -> tuple[str, tuple[str, ...]]:
    place, request, label = row
    labels = re.split(r"[,;|\n，；、｜]", label) if isinstance(label, str) else label or []
    are_names = isinstance(labels, list | tuple) and all(isinstance(each, str) for each in labels)
    if not (isinstance(request, str) and request.strip() and are_names):
        raise _BadRow(place, _("expected a request, as text, and the skill that it should load."))
    wanted = [each.strip() for each in labels if each.strip().lower() not in NO_SKILL]
    if unknown := [each for each in wanted if each.lower() not in skills]:
        words = _("no skill is named {skill!r}. Leave it empty, or use one of: {listed}.")
        raise _BadRow(place, words.format(skill=unknown[0], listed=join_names(list(skills.values())[:10])))
    return request.strip(), tuple(dict.fromkeys(skills[each.lower()] for each in wanted))


def _heading(cell: object) -> str:
    return " ".join(str(cell).lower().replace("_", " ").split()).rstrip(":：")


def _line(index: int) -> str:
    return _("line {n}").format(n=index + 1)


def _file_rows(path: Path) -> Iterator[Row]:
    if not path.is_file():
        raise UserError(_("{path} is not a file. Give the path of a CSV or YAML list of requests.").format(path=path))
    with path.open("rb") as file:
        data = file.read(MAX_LIST_BYTES + 1)
    if data.startswith(WORKBOOKS):
        words = _("{name} is a spreadsheet's own file, or an archive. Choose Save As > CSV UTF-8, and give that.")
        raise UserError(words.format(name=path.name))
    if len(data) > MAX_LIST_BYTES:
        words = _("{name} is over the limit of {limit:,} bytes for a request list. Split it.")
        raise UserError(words.format(name=path.name, limit=MAX_LIST_BYTES))
    text = re.sub(r"\r\n?", "\n", decode(data, path.name)).replace("\xa0", " ")
    if "\0" in text:
        raise UserError(_(NOT_UTF8).format(name=path.name))
    if path.suffix.lower() in (".yaml", ".yml"):
        return _data_rows(yaml.load(text, _LosslessLoader) or [])
    lines = [f"{line}\n" for line in text.split("\n")]
    for index, line in enumerate(lines[:50]):
        for separator in ",;\t|，；":
            headings = [*map(_heading, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))]
            if set(headings) & set(REQUEST_COLUMNS) and set(headings) & set(SKILL_COLUMNS):
                return _csv_rows(lines, index + 1, separator, headings)
    words = _("{name} has no heading row. Its first row should name two columns: request,skill.")
    raise UserError(words.format(name=path.name))


class _LosslessLoader(yaml.BaseLoader):
    """Reads every value as text, and refuses where YAML would drop some of it in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                words = _("{key!r} stands twice. Begin each request with a dash, or remove one.")
                raise _BadRow(_line(key.start_mark.line), words.format(key=key.value))
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        if node.style is None and re.compile(r"[ \t]+#\S").match(node.end_mark.buffer, node.end_mark.pointer):
            raise _BadRow(_line(node.end_mark.line), _("YAML would cut this text at its #. Put it in quotes."))
        return super().construct_scalar(node)


def _csv_rows(lines: list[str], first: int, separator: str, headings: list[str]) -> Iterator[Row]:
    request = next(n for n, heading in enumerate(headings) if heading in REQUEST_COLUMNS)
    skill = next(n for n, heading in enumerate(headings) if heading in SKILL_COLUMNS)
    reader, start = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True), first
    try:
        for cells in reader:
            if "".join(cells[len(headings) :]).strip():
                words = _("more cells than headings. Put a request that holds {separator!r} in quotes.")
                raise _BadRow(_line(start), words.format(separator=separator))
            if "".join(cells).strip() not in ("", "```"):  # a list that is pasted from a chat ends in a fence
                cells += [""] * len(headings)
                yield _line(start), cells[request], cells[skill]
            start = first + reader.line_num
    except csv.Error:
        words = _("a quote is never closed, or something follows it. A cell that opens with a quote must end with one.")
        raise _BadRow(_line(start), words) from None


def _data_rows(data: Any) -> Iterator[Row]:
    if isinstance(data, Mapping):
        data = data["requests"] if list(data) == ["requests"] else data.items()
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise UserError(_("Expected a list of requests, each with a request and a skill."))
    for number, item in enumerate(data, 1):
        if isinstance(item, Mapping):
            requests = [value for key, value in item.items() if _heading(key) in REQUEST_COLUMNS]
            labels = [value for key, value in item.items() if _heading(key) in SKILL_COLUMNS]
            is_clear = len(requests) == 1 and (len(labels) == 1 or len(item) == 1)  # a misspelt key is no "none"
            item = (requests[0], labels[0] if labels else None) if is_clear else None
        request, label = item if isinstance(item, list | tuple) and len(item) == 2 else (None, None)
        yield _("entry {number}").format(number=number), request, label
