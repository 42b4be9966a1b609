"""A check's variables are the notebook's too. Find where an answer meets them."""

import ast
import builtins
import dis
import linecache
from collections.abc import Iterator
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

_UNSET = object()
_left_by_checks: dict[str, Any] = {}


def give_back_variables(cell: FrameType, before: dict[str, Any]) -> tuple[set[str], set[str]]:
    """After a check, the notebook's variables that it borrowed get their values back.

    Returns the borrowed names that answers use, and the check's variables that they had no business to read.
    """
    notebook, mentioned = cell.f_globals, cell.f_code.co_names
    theirs = {name: value for name, value in before.items() if value is not _left_by_checks.get(name, _UNSET)}
    new = (notebook.keys() & mentioned) - theirs.keys()
    borrowed = {name for name in (notebook.keys() & mentioned) - new if notebook[name] is not theirs[name]}
    _left_by_checks.update({name: notebook[name] for name in new})
    notebook.update({name: theirs[name] for name in borrowed})
    borrowed |= new & vars(builtins).keys()
    clashes, peeked = set(), set()
    for name in mentioned:
        used = _globals_used(name, theirs, notebook)
        clashes |= borrowed & used.keys()
        if read := {each for each in new | borrowed if used.get(each) == {"LOAD_GLOBAL"}}:
            peeked |= _peeked_at(cell, name, read - borrowed, read & borrowed)
    return clashes, peeked


def _globals_used(name: str, variables: dict[str, Any], notebook: dict[str, Any]) -> dict[str, set[str]]:
    """How the notebook's code behind this name, helpers included, uses each global: LOAD_GLOBAL or STORE_GLOBAL."""
    used: dict[str, set[str]] = {}
    waiting, seen = [variables.get(name)], {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        waiting += _parts(value, notebook.get("__name__"))
        if isinstance(value, FunctionType) and value.__globals__ is notebook:
            for step in _instructions(value.__code__):
                if step.opname in ("LOAD_GLOBAL", "STORE_GLOBAL"):
                    used.setdefault(step.argval, set()).add(step.opname)
                    waiting.append(variables.get(step.argval))
    return used


def _parts(value: Any, module: object) -> list[Any]:
    """What may hold more of the notebook's functions."""
    kind = type(value)
    if kind in (dict, list, tuple):
        return list(filter(callable, value.values() if kind is dict else value))
    if kind is partial:
        return [value.func]
    if kind in (MethodType, staticmethod, classmethod):
        return [value.__func__]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if value.__module__ == module else []
    if kind.__module__ == module:
        return [kind]
    return [getattr(value, "__dict__", {}).get("__wrapped__")] if callable(value) else []


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _peeked_at(cell: FrameType, function: str, new: set[str], borrowed: set[str]) -> set[str]:
    """Of the check's variables that a function reads, those that were not set for it to read.

    A new one does not exist outside the check. A borrowed one may be a setting, unless the function gets it as an
    argument or ignores its arguments. A name that is in capitals, imported, declared global or never read by the check
    is taken for a setting.
    """
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(cell.f_code.co_filename)))))
    except SyntaxError:  # a cell with a magic
        return set()
    assigned, read, declared, passed = set[str](), set[str](), set[str](), set[str]()
    for node in nodes:
        match node:
            case ast.Name(ctx=ast.Store()) if not node.id.isupper():
                assigned.add(node.id)
            case ast.Name(ctx=ast.Load()):
                read.add(node.id)
            case ast.Global():
                declared.update(node.names)
            case ast.Call(func=ast.Name(id=called)) if called == function:
                arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
                passed.update(each.id for each in arguments if isinstance(each, ast.Name))
    if not _ignores_its_arguments(cell.f_globals.get(function)):
        borrowed = borrowed & passed
    return ((new | borrowed) & assigned & read) - declared


def _ignores_its_arguments(function: object) -> bool:
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    parameters, used = set(code.co_varnames[: code.co_argcount]), set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:  # from Python 3.13, one instruction may name two variables
            used.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return bool(parameters) and not parameters & used
