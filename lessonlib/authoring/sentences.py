"""Find what a cell says, so that it can be said in another language: lines of prose, comments and strings."""

import ast
import io
import re
import textwrap
import tokenize
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from string import Formatter

from wcwidth import wcswidth

COLUMNS = 100
WORD = re.compile(r"[A-Za-z]{2}")
WORDS = re.compile(r"[A-Za-z]{2}\S*\s.*[A-Za-z]|[A-Za-z]\S*\s.*[A-Za-z]{2}", re.S)


@dataclass(frozen=True)
class Sentence:
    text: str  # an f-string's expressions stand as {fields}
    start: int
    end: int
    write: Callable[[str], str] = str  # turns a translation into source
    context: str | None = None  # for a lone word its line, which tells a heading from the same word as a key
    fields: tuple[tuple[str, str], ...] = ()  # each field's name and expression


def reworded(text: str, sentences: list[Sentence], say: Callable[[Sentence], str]) -> str:
    for sentence in sorted(sentences, key=lambda each: each.start, reverse=True):
        if (said := say(sentence)) != sentence.text:
            text = text[: sentence.start] + sentence.write(said) + text[sentence.end :]
    return text


def in_prose(text: str) -> list[Sentence]:
    """Each line, apart from fenced code."""
    found, is_code = [], False
    for line in re.finditer(r"\S.*", text):
        if line[0].startswith("```"):
            is_code = not is_code
        elif not is_code and WORD.search(line[0]):
            found.append(Sentence(line[0], *line.span()))
    return found


def in_code(text: str) -> list[Sentence]:
    with suppress(SyntaxError):  # a cell with a magic stays as it is
        strings = list(_strings(text))
        comments = [each for each in _comments(text) if not any(s.start < each.start < s.end for s in strings)]
        return sorted(strings + comments, key=lambda each: each.start)
    return []


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


def _comments(text: str) -> Iterator[Sentence]:
    starts = _line_starts(text)
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        is_marker = token.string.startswith(("##", "# noqa"))
        if token.type == tokenize.COMMENT and not is_marker and WORD.search(token.string):
            words, end = token.string.lstrip("# "), starts[token.end[0] - 1] + token.end[1]
            yield Sentence(words, end - len(words), end)


def _literals(node: ast.AST) -> Iterator[ast.Constant | ast.JoinedStr]:
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)


def _strings(text: str) -> Iterator[Sentence]:
    lines, starts = text.split("\n"), _line_starts(text)

    def column(row: int, byte: int) -> int:
        return len(lines[row - 1].encode()[:byte].decode())

    for node in _literals(ast.parse(text)):
        template, fields = _template(node)
        words = re.sub(r"\{\w+\}", "x", template) if fields else template
        if not WORD.search(words):
            continue
        first, last = node.lineno, node.end_lineno or node.lineno
        indent = column(first, node.col_offset)
        start, end = starts[first - 1] + indent, starts[last - 1] + column(last, node.end_col_offset or 0)
        write = partial(_literal, fields=fields, original=text[start:end], indent=indent)
        context = None if WORDS.search(words) else lines[first - 1].strip()
        yield Sentence(template, start, end, write, context, tuple(fields.items()))


def _template(node: ast.Constant | ast.JoinedStr) -> tuple[str, dict[str, str]]:
    """A string's text, and the source of each of its fields."""
    if isinstance(node, ast.Constant):
        return str(node.value), {}
    template = ""
    fields: dict[str, str] = {}
    for part in node.values:
        if isinstance(part, ast.Constant):
            template += str(part.value).replace("{", "{{").replace("}", "}}")
        else:
            source = ast.unparse(part)
            name = source[1:-1] if source[1:-1].isidentifier() else str(len(fields) + 1)
            fields[name] = source
            template += f"{{{name}}}"
    return template if fields else template.format(), fields


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")


def _pieces(template: str, fields: dict[str, str]) -> Iterator[str]:
    """The source of each word, character or field. A line may break between any two."""
    parts = Formatter().parse(template) if fields else [(template, None, None, None)]
    for text, name, _, _ in parts:
        text = text.replace("{", "{{").replace("}", "}}") if fields else text
        yield from map(_escaped, re.findall(r"(?:[!-~]+ ?|.)[，。：；？！、）”]*", text, re.S))
        if name is not None:
            yield fields[name]


def _literal(template: str, fields: dict[str, str], original: str, indent: int) -> str:
    """Python source for a translation. It takes several lines only where the original did."""
    if original.startswith('"""') and not fields:
        return '"""' + _escaped(template).replace("\\n", "\n") + '"""'
    rows = [""]
    for piece in _pieces(template, fields):
        if "\n" in original and rows[-1] and indent + wcswidth(rows[-1] + piece) > COLUMNS - 4:
            rows.append("")
        rows[-1] += piece
    quote = '"""' if any('"' in source for source in fields.values()) else '"'
    source = "\n".join(f"{'f' if fields else ''}{quote}{row}{quote}" for row in rows)
    source = textwrap.indent(source, " " * indent).lstrip()
    return f"({source})" if len(rows) > 1 and original.endswith(('"""', "'''")) else source
