"""A pytest plugin that writes how each test ended, and whether the test or the code is to blame."""

from __future__ import annotations

import ast
import asyncio
import inspect
import json
import linecache
import os
import re
import signal
import traceback
from collections.abc import Generator
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

PROJECT = Path.cwd()
TEST_FILE = PROJECT / os.environ["ANTIGEN_TEST_FILE"]
SECONDS = float(os.environ["ANTIGEN_TIME_LIMIT"])
WRONG_CALL = re.compile(r"\(\) (takes|missing \d|got an unexpected|got multiple)|object is not callable")

outcomes: list[dict[str, Any]] = []
load_failures: list[dict[str, Any]] = []
comparisons: list[tuple[str, str, str]] = []


class OutOfTime(BaseException):
    """No `except Exception` in the code can swallow it."""


def is_code(file: str) -> bool:
    return PROJECT in Path(file).parents and Path(file) != TEST_FILE


def is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except ValueError:
        return False
    return True


def compared(error: BaseException, line: int | None) -> tuple[str, str] | None:
    missed = re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)", str(error))
    if missed:
        return f"raises {missed[1]}", "nothing was raised"
    nodes = ast.walk(ast.parse("".join(linecache.getlines(str(TEST_FILE)))))
    checks = (it for it in nodes if isinstance(it, ast.Assert) and it.lineno <= (line or 0) <= (it.end_lineno or 0))
    check = next((it.test for it in checks), None)
    if not comparisons or not isinstance(check, ast.Compare) or len(check.ops) > 1:
        return None
    operator, left, right = comparisons[-1]
    is_equality = operator in ("==", "is")
    if is_literal(check.left) or "expected" in getattr(check.left, "id", ""):
        return (left if is_equality else f"{left} {operator} it"), right
    return (right if is_equality else f"{operator} {right}"), left


def describe(error: BaseException) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)
    line = next((it.lineno for it in frames if Path(it.filename) == TEST_FILE), None)
    places = [(it.filename, it.lineno) for it in frames if is_code(it.filename)]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        text = error.msg
        places += [(error.filename, error.lineno)] if is_code(error.filename) else []
        line = error.lineno if Path(error.filename) == TEST_FILE else line
    message = f"{type(error).__name__}: {text}".removesuffix(": ")
    failure: dict[str, Any] = {"kind": "unbound", "message": message, "line": line}
    # A decorator's wrapper passes a wrong call on, and so seems to have made it.
    is_passed_on = isinstance(error, TypeError) and WRONG_CALL.search(text) and "*" in (frames[-1].line or "")
    if isinstance(error, OutOfTime):
        failure.update(kind="died" if places else "unsure", message=f"no result within {SECONDS:g}s")
    elif isinstance(error, MemoryError):
        failure.update(kind="died" if places else "unsure", message="it ran out of memory")
    elif places and not is_passed_on:
        file, number = places[-1]
        failure.update(kind="raised", message=f"{message} ({Path(file).relative_to(PROJECT).as_posix()}:{number})")
    elif isinstance(error, (AssertionError, pytest.fail.Exception)) and "<coroutine object" not in text:
        failure.update(kind="check", message=text or message, compared=compared(error, line))
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        failure["missing"] = error.name
    return failure


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    comparisons.append((op, repr(left), repr(right)))


def pytest_exception_interact(node: object, call: pytest.CallInfo[Any]) -> None:
    if isinstance(node, pytest.Collector) and call.excinfo:
        error = call.excinfo.value
        load_failures.append(describe(error.__cause__ or error if isinstance(error, node.CollectError) else error))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    def stop(_number: int, _frame: FrameType | None) -> None:
        raise OutOfTime

    comparisons.clear()
    if not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, SECONDS)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs an `async def` test that no plugin has taken over."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj) or "anyio_backend" in pyfuncitem.funcargs:
        return None
    asyncio.run(pyfuncitem.obj(**{it: pyfuncitem.funcargs[it] for it in inspect.signature(pyfuncitem.obj).parameters}))
    return True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    name = ".".join(item.nodeid.split("[")[0].split("::")[1:])
    if report.failed and call.excinfo:
        failure = describe(call.excinfo.value)
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        failure["case"] = ", ".join(f"{key}={value!r}" for key, value in parameters.items()) or None
        outcomes.append({"name": name, "failure": failure})
        # The error's frames hold whatever filled the memory.
        traceback.clear_frames(call.excinfo.tb)
    elif report.passed and call.when == "call":
        outcomes.append({"name": name})


def pytest_sessionfinish() -> None:
    sitting = {"unloadable": load_failures} if load_failures else {"ran": outcomes}
    text = json.dumps(sitting, ensure_ascii=False)
    Path(os.environ["ANTIGEN_REPORT"]).write_text(text, encoding="utf-8", errors="replace")
