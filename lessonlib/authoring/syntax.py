"""Parse a cell's code. Building and grading do so in several threads."""

import ast
import threading

_parsing = threading.Lock()  # Python 3.11 miscounts its depth, and raises, when two threads parse at once


def parse(code: str) -> ast.Module:
    with _parsing:
        return ast.parse(code)


def lone_call(code: str) -> ast.Call:
    match parse(code).body:
        case [ast.Expr(value=ast.Call() as call)]:
            return call
    raise SyntaxError("This is not one call.")
