"""A pytest plugin that runs the tests Antigen asks for, and tells it how each goes."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Generator
from typing import Any

import pytest
from antigen_reporter import FIRST_TEST, Reporter, name_in_project
from antigen_traffic import Traffic


def file_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]


def id_of(item: pytest.Item) -> str:
    return "pytest/" + item.nodeid.replace("::", "/", 1)


def hidden_id_of(item: pytest.Item) -> str:
    """A recording names a test by a digest if one of its parameters is a secret."""
    return f"pytest/{file_of(item)}/{hashlib.sha256(id_of(item).encode()).hexdigest()}"


class Reporting:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.file = ""

    def id_of(self, item: pytest.Item) -> str:
        return id_of(item)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        module = os.path.splitext(file_of(item))[0].replace("/", ".")
        if file_of(item) != self.file:
            self.end_file()
            self.file = file_of(item)
            self.reporter.start(f"pytest/{self.file}", module)
        location = f"{name_in_project(str(item.path))}:{(item.location[1] or 0) + 1}"
        self.reporter.start(self.id_of(item), module, item.nodeid.partition("::")[2] or item.name, location)
        outcome = yield
        if outcome.excinfo:
            self.reporter.results[-1] = ["environment", repr(outcome.excinfo[1]), ""]
        self.reporter.finish()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report: pytest.TestReport = (yield).get_result()
        if report.skipped:
            self.reporter.skip()
        elif report.failed:
            error = call.excinfo.value if call.excinfo else report.longreprtext
            self.reporter.fail(error, str(item.path), is_clean_up=call.when == "teardown")

    def end_file(self) -> None:
        if self.file:
            self.file = ""
            self.reporter.finish()


class LiveRun(Reporting):
    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter)
        reporter.connect([])
        reporter.start("pytest", "")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self.reporter.matches(item.nodeid)]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.reporter.fail(report.longreprtext[-2000:])

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.end_file()
        self.reporter.finish()
        self.reporter.disconnect()


class Replays(Reporting):
    """Fixtures of a wider scope than one test stay from run to run, so the application starts once."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter)
        self.ids: list[str] = []
        # Fixtures that have made calls or have failed. They must run again, to get the next fault.
        self.spent_fixtures: list[tuple[Any, Any]] = []

    def id_of(self, item: pytest.Item) -> str:
        return hidden_id_of(item) if hidden_id_of(item) in self.ids else id_of(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        calls_before = Traffic.calls
        outcome = yield
        if fixturedef.scope != "function" and (Traffic.calls > calls_before or outcome.excinfo):
            self.spent_fixtures.append((fixturedef, request))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        by_id = {name(item): item for item in session.items for name in (id_of, hidden_id_of)}
        if FIRST_TEST in by_id:
            for ids in self.reporter.replays(sorted({f"pytest/{file_of(item)}" for item in session.items})):
                self.ids = ids
                self.run([by_id[it] for it in self.ids if it in by_id], session)
        return True

    def run(self, items: list[Any], session: Any) -> None:
        self.reporter.announce(["preparing"])
        self.clean_up(lambda: session._setupstate.teardown_exact(items[0]))
        self.reporter.announce(["ready"])
        for index, item in enumerate(items):
            item._report_sections.clear()
            session.shouldfail = session.shouldstop = False
            # pytest keeps the set-up of whatever the next test is in.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=[*items, item.parent][index + 1])
        while self.spent_fixtures:
            fixture, request = self.spent_fixtures.pop()
            self.clean_up(fixture.finish, request)
        self.end_file()

    def clean_up(self, action: Any, *arguments: Any) -> None:
        try:
            action(*arguments)
        except (Exception, pytest.fail.Exception) as error:
            self.reporter.fail(error, is_clean_up=True)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    # An exchange belongs to the test that is running, so only one may be.
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    outcome = yield
    # Failed tests are reported one by one. pytest gives the same exit code when coverage is too low.
    if config.pluginmanager.has_plugin("antigen") and not outcome.excinfo and outcome.get_result() in (1, 5):
        outcome.force_result(0)


def pytest_configure(config: pytest.Config) -> None:
    reporter = Reporter.take()
    if reporter:
        if FIRST_TEST:
            # The other styles parse the test's source for each failure.
            config.option.maxfail, config.option.tbstyle = 0, "native"
        config.pluginmanager.register(Replays(reporter) if FIRST_TEST else LiveRun(reporter), "antigen")
        # What fails on a fault must not count as having failed last time.
        config.pluginmanager.set_blocked("lfplugin")
