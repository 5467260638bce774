"""Reads the error of a unit test: whether the test or the code is to blame, and what was compared."""

from __future__ import annotations

import ast
import linecache
import re
import traceback
from pathlib import Path
from typing import Any

WRONG_CALL = re.compile(r"\(\) (takes|missing \d|got an unexpected|got multiple)|object is not callable")
# An operator, and the texts of its left and right sides.
Comparison = tuple[str, str, str]


class OutOfTime(BaseException):
    """No `except Exception` in the code can swallow it."""


def describe(
    error: BaseException, test_file: Path, code: dict[str, str], comparison: Comparison | None
) -> dict[str, Any]:
    """`code` has the name in the project of each file of the code, by its path."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == test_file]
    in_code = [(frame.filename, frame.lineno) for frame in frames if frame.filename in code]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        text = error.msg
        in_code += [(error.filename, error.lineno)] if error.filename in code else []
        lines += [error.lineno] if Path(error.filename) == test_file else []
    message = f"{type(error).__name__}: {text}".removesuffix(": ")
    failure: dict[str, Any] = {"kind": "mistake", "message": message, "line": next(iter(lines), None)}
    # A decorator's wrapper passes a wrong call on, and so seems to have made it.
    is_passed_on = isinstance(error, TypeError) and WRONG_CALL.search(text) and "*" in (frames[-1].line or "")
    is_check = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
    if isinstance(error, OutOfTime):
        failure.update(kind="timed_out" if in_code else "unclear", message="It hangs in its own code.")
    elif isinstance(error, MemoryError):
        failure["kind"] = "crash" if in_code else "unclear"
    elif in_code and not is_passed_on:
        file, line = in_code[-1]
        failure.update(kind="raised", raised=f"{message} ({code[file]}:{line})")
    elif is_check and "<coroutine object" not in text:
        failure.update(kind="check", compared=compared(error, test_file, failure["line"] or 0, comparison))
    return failure


def compared(error: BaseException, test_file: Path, line: int, comparison: Comparison | None) -> tuple[str, str] | None:
    """What was expected, and what came."""
    missed = re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)", str(error))
    if missed:
        return f"raises {missed[1]}", "nothing was raised"
    nodes = ast.walk(ast.parse("".join(linecache.getlines(str(test_file))))) if comparison else ()
    checks = (it for it in nodes if isinstance(it, ast.Assert) and it.lineno <= line <= (it.end_lineno or 0))
    check = next((it.test for it in checks), None)
    if not comparison or not isinstance(check, ast.Compare) or len(check.ops) > 1:
        return None
    operator, left, right = comparison
    is_equality = operator in ("==", "is")
    if is_literal(check.left) or "expected" in getattr(check.left, "id", ""):
        return (left if is_equality else f"{left} {operator} it"), right
    return (right if is_equality else f"{operator} {right}"), left


def is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except ValueError:
        return False
    return True
