"""Runs pytest as Antigen's plan says, and writes what happens to its journal.

With `serve`, it does so in a fork for each line of its input, so that pytest is loaded once for many mutants.
"""

import asyncio
import inspect
import json
import os
import signal
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Generator
from importlib.util import find_spec
from pathlib import Path
from traceback import clear_frames
from typing import Any

from antigen_failure import Comparison, OutOfTime, describe

PLAN_FILE = Path(os.environ.pop("ANTIGEN_PLAN"))
PLAN = json.loads(PLAN_FILE.read_text(encoding="utf-8"))
ROOT = Path(PLAN["root"])
# It is opened before any test can replace `open`.
JOURNAL = os.open(PLAN["journal"], os.O_WRONLY | os.O_APPEND)
LOADED = "loaded"
CODE = {str(ROOT / file): file for file in PLAN["code"]}
# The limit for one test of `challenge`. None for any other command.
CHALLENGE_SECONDS = PLAN["challengeSeconds"]
MESSAGE_LINES = 12


def note(event: str, write: Any = os.write, dumps: Any = json.dumps, **fields: Any) -> None:
    write(JOURNAL, (dumps({"event": event, **fields}) + "\n").encode())


def relative(path: Path) -> str:
    return Path(os.path.relpath(path, ROOT)).as_posix()


def name_of(item: Any) -> tuple[str, str]:
    """All the cases of a parametrized test are one test."""
    return relative(item.path), item.nodeid.partition("::")[2].partition("[")[0]


class CoverageMeter:
    """Coverage of the targets, with one context for each test."""

    def __init__(self) -> None:
        import coverage  # type: ignore[import-not-found]

        self.paths = {str(ROOT / file): file for file in PLAN["targets"]}
        self.data = PLAN["journal"] + ".coverage"
        self.coverage = coverage.Coverage(data_file=self.data, branch=True)
        # The project's exclusions are used. Its settings for sources and for the data file are not.
        include = [path.replace("[", "?").replace("]", "?") for path in self.paths]
        options = {"source": None, "source_pkgs": [], "source_dirs": [], "include": include, "omit": [], "patch": []}
        for key, value in {**options, "parallel": False, "relative_files": False, "dynamic_context": None}.items():
            self.coverage.set_option(f"run:{key}", value)
        self.coverage.set_option("run:disable_warnings", ["no-data-collected"])
        self.coverage.erase()
        self.coverage.start()

    def report(self, tests: set[tuple[str, str]]) -> None:
        from coverage.python import PythonFileReporter  # type: ignore[import-not-found]

        self.coverage.stop()
        self.coverage.save()
        arcs: dict[tuple[str, str], set[tuple[int, int]]] = defaultdict(set)
        query = "select path, context, fromno, tono from arc, file, context"
        query += " where file_id = file.id and context_id = context.id"
        for path, context, start, end in sqlite3.connect(self.data).execute(query) if Path(self.data).exists() else []:
            arcs[path, context].add((start, end))
        coverage_items: dict[str, dict[str, list[str]]] = defaultdict(dict)
        reporters = {path: PythonFileReporter(path, self.coverage) for path in self.paths}
        for (path, context), seen in arcs.items():
            if reporter := reporters.get(path):
                lines = reporter.translate_lines(line for arc in seen for line in arc if line > 0)
                exits = reporter.exit_counts()
                branches = [f"{start}>{end}" for start, end in reporter.translate_arcs(seen) if exits.get(start, 0) > 1]
                coverage_items[context][self.paths[path]] = [*map(str, lines), *branches]
        loaded = {file for reached in coverage_items.values() for file in reached}
        note("loaded", coverage_items=coverage_items[""])
        for file, title in tests:
            own = coverage_items[json.dumps([file, title])]
            reached = {it: [LOADED, *own.get(it, [])] for it in loaded}
            note("reached", file=file, title=title, coverage_items=reached)
        note("measured", files=[self.measured(path, file) for path, file in self.paths.items()])

    def measured(self, path: str, file: str) -> dict[str, Any]:
        self.coverage.get_data().add_arcs({path: []})
        _, statements, _, missing, _ = self.coverage.analysis2(path)
        branches, missed = self.coverage.branch_stats(path), set(missing)
        lines = [
            {"line": line, "covered": line not in missed, "branches": {"total": total, "covered": taken}}
            for line in statements
            for total, taken in [branches.get(line, (0, 0))]
        ]
        return {"file": file, "lines": lines, "mutants": []}


def run_tests(meter: CoverageMeter | None, ran: set[tuple[str, str]]) -> int:
    import pytest

    class Plugin:
        comparison: Comparison | None = None

        def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
            self.comparison = (op, repr(left), repr(right))

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(self) -> Generator[None, Any, None]:
            self.comparison = None
            set_alarm(CHALLENGE_SECONDS)
            yield
            set_alarm(0)

        @pytest.hookimpl(tryfirst=True)
        def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
            """Runs an `async def` test that no plugin has run. A tester does not know the project's plugins."""
            test, given = pyfuncitem.obj, pyfuncitem.funcargs
            if not CHALLENGE_SECONDS or not inspect.iscoroutinefunction(test) or "anyio_backend" in given:
                return None
            asyncio.run(test(**{name: given[name] for name in inspect.signature(test).parameters}))
            return True

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            excepted = {tuple(it) for it in PLAN["except"]}
            items[:] = [item for item in items if name_of(item) not in excepted]
            if PLAN["only"] is not None:
                positions = {tuple(it): position for position, it in enumerate(PLAN["only"])}
                items[:] = sorted(
                    (it for it in items if name_of(it) in positions), key=lambda it: positions[name_of(it)]
                )

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            if not isinstance(node, pytest.Item):
                error = call.excinfo.value
                error = (error.__cause__ or error) if isinstance(error, node.CollectError) else error
                fail(relative(node.path), "", describe(error, node.path, CODE, None))

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
            file, title = name = name_of(item)
            ran.add(name)
            note("started", file=file, title=title)
            if meter:
                meter.coverage.switch_context(json.dumps(name))
            yield
            if meter:
                meter.coverage.switch_context("")
            note("ended")

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
            report = (yield).get_result()
            file, title = name_of(item)
            if report.failed:
                case = item.name.partition("[")[2]
                failure: dict[str, Any] = {"kind": "mistake", "message": str(report.longrepr)}
                if call.excinfo:
                    failure = describe(call.excinfo.value, item.path, CODE, self.comparison)
                    # The error's frames hold whatever filled the memory.
                    clear_frames(call.excinfo.tb)
                parameters = getattr(getattr(item, "callspec", None), "params", {})
                failure["case"] = ", ".join(f"{key}={value!r}" for key, value in parameters.items()) or None
                fail(file, title, failure, f"[{case} " if case else "")
            elif report.passed and report.when == "call":
                note("passed", file=file, title=title)

    arguments = ["-q", "--tb=no", "--continue-on-collection-errors", f"--maxfail={int(PLAN['stopsAtFailure'])}"]
    arguments += ["-p", "no:randomly", "-p", "no:unraisableexception", "-o", f"cache_dir={PLAN['journal']}.cache"]
    if CHALLENGE_SECONDS:
        # The project's options may ask for plugins, or for other names of tests.
        arguments += ["-o", "addopts=", "-o", "python_functions=test", "-o", "python_classes=*"]
    for plugin, option in [("pytest_cov", "--no-cov"), ("xdist", "-n0")]:
        arguments += [option] if find_spec(plugin) else []
    status = pytest.main([*arguments, *(str(ROOT / file) for file in PLAN["files"])], plugins=[Plugin()])
    return 0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else int(status)


def fail(file: str, title: str, failure: dict[str, Any], prefix: str = "") -> None:
    lines = [line.strip() for line in (prefix + failure["message"]).splitlines() if line.strip()]
    note("failed", file=file, title=title, **{**failure, "message": "\n".join(lines[:MESSAGE_LINES])})


def stop_test(*_: object) -> None:
    raise OutOfTime


def set_alarm(seconds: float) -> None:
    if CHALLENGE_SECONDS and hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, stop_test)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def main() -> int:
    sys.path[0] = os.getcwd()
    meter = CoverageMeter() if PLAN["targets"] else None
    ran: set[tuple[str, str]] = set()
    status = run_tests(meter, ran) if PLAN["files"] else 0
    if meter:
        meter.report(ran)
    note("done")
    return status


def serve() -> None:
    import pytest  # noqa: F401

    while os.read(0, 1):
        PLAN.update(json.loads(PLAN_FILE.read_text(encoding="utf-8")))
        if child := os.fork():
            note("exited", status=os.waitpid(child, 0)[1])
        else:
            # Nobody reads what a fork prints, and a full pipe would hold it up.
            for stream in (0, 1):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            os._exit(main())


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    else:
        status = main()
        sys.stdout.flush()
        # A thread that a test left running must not hold up the end.
        os._exit(status)
