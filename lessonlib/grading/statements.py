"""A cell's code as top-level statements, each with the names that it sets and reads. Nothing here runs it."""

import ast
import dis
import re
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from IPython.core.inputtransformer2 import TransformerManager

from lessonlib.authoring.source import CHECK_NAME
from lessonlib.authoring.syntax import parse
from lessonlib.messages.json_values import digest

PYTHON_CELL_MAGIC = re.compile(r"\A\s*%%(?:time|capture|prun)\b.*")  # these run their body in the notebook's names
LOOKS_BOUND = re.compile(r"^\s*(?:(?:async +)?def|class)\s+(\w+)|^(\w+) *=", re.M)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_silencing = threading.Lock()  # the filters of warnings are shared by all threads


@dataclass(frozen=True)
class Statement:
    code: str
    line: int
    binds: frozenset[str]
    reads: frozenset[str] = frozenset()
    fingerprint: str = ""  # blind to comments, docstrings, layout and the messages of asserts
    shape: str = ""  # blind to every string too, so that a translation keeps it
    check: str = ""  # the exercise, if this is `with check(...):`
    is_import: bool = False
    is_definition: bool = False  # of a function or class, or an import: what it binds is not data
    has_gap: bool = False  # `raise NotImplementedError` or `name = ...`, anywhere in it
    is_blank: bool = False  # nothing but such a gap

    @property
    def in_place(self) -> str:
        """The code on the lines that it has in its cell, so that errors give the learner's line numbers."""
        return "#\n" * (self.line - 1) + self.code


@lru_cache(maxsize=1024)
def statements(source: str) -> tuple[Statement, ...]:
    """A cell that Python cannot read is one statement, with the names that it seems to set."""
    with _silencing, warnings.catch_warnings(action="ignore"):
        try:
            return tuple(_split(TransformerManager().transform_cell(PYTHON_CELL_MAGIC.sub("#", source))))
        except Exception:  # IPython's transformers raise more than SyntaxError
            names = frozenset(defined or assigned for defined, assigned in LOOKS_BOUND.findall(source))
            checked = CHECK_NAME.search(source)
            check = checked[1] if checked and not re.search(r"^(def|class) ", source, re.M) else ""
            return (Statement(source, 1, names, fingerprint=digest(source), shape=digest(source), check=check),)


def _split(python: str) -> Iterator[Statement]:
    groups: list[list[ast.stmt]] = []
    for node in parse(python).body:
        if groups and groups[-1][-1].end_lineno == node.lineno:  # a; b
            groups[-1].append(node)
        else:
            groups.append([node])
    rows = python.split("\n")
    for nodes in groups:
        line = min(part.lineno for part in [nodes[0], *getattr(nodes[0], "decorator_list", [])])
        module = ast.Module(nodes, [])
        binds, reads = _names(compile(module, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))
        yield Statement(
            "\n".join(rows[line - 1 : nodes[-1].end_lineno]),
            line,
            frozenset(binds),
            frozenset(reads),
            fingerprint=digest(*_words(module, with_strings=True)),
            shape=digest(*_words(module, with_strings=False)),
            check=_checked_exercise(nodes[0]),
            is_import=all(isinstance(node, IMPORTS) for node in nodes),
            is_definition=all(isinstance(node, (*FUNCTIONS, *IMPORTS, ast.ClassDef)) for node in nodes),
            has_gap=any(map(_is_gap, ast.walk(module))),
            is_blank=all(map(_is_blank, nodes)),
        )


def _names(code: CodeType, is_top: bool = True) -> tuple[set[str], set[str]]:
    """The notebook's variables that the code binds and reads. A function's own do not count."""
    binds, reads = set(), set()
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            reads.add(step.argval)
        elif step.opname == "STORE_GLOBAL" or (is_top and step.opname == "STORE_NAME"):
            binds.add(step.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_binds, inner_reads = _names(constant, is_top=False)
            binds |= inner_binds
            reads |= inner_reads
    return binds, reads


def _words(node: object, with_strings: bool) -> Iterator[str]:
    """Like ast.dump, but the same in every version of Python, since fingerprints are stored."""
    if isinstance(node, ast.JoinedStr):
        yield "text"
    elif isinstance(node, ast.Constant):
        yield "text" if isinstance(node.value, str) and not with_strings else ascii(node.value)
    elif isinstance(node, list):
        for item in node:
            yield from _words(item, with_strings)
    elif not isinstance(node, ast.AST):
        if node is not None:
            yield str(node)
    elif not _is_docstring(node):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if name != "msg":
                yield from _words(value, with_strings)
        yield ")"


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _is_gap(node: ast.AST) -> bool:
    match node:
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
        case ast.Assign(value=ast.Constant(value=value)):
            return value is ...
    return False


def _is_blank(node: ast.stmt) -> bool:
    if isinstance(node, FUNCTIONS):
        body = [part for part in node.body if not _is_docstring(part)]
        return len(body) == 1 and isinstance(body[0], ast.Raise) and _is_gap(body[0])
    return _is_gap(node)


def _checked_exercise(node: ast.stmt) -> str:
    match node:
        case ast.With(items=[ast.withitem(context_expr=ast.Call(func=ast.Name(id="check")) as call)]):
            for value in [*call.args[:1], *(word.value for word in call.keywords if word.arg == "name")]:
                if isinstance(value, ast.Constant):
                    return str(value.value)
    return ""
