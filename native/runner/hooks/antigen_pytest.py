"""A pytest plugin that runs the tests Antigen asks for, and tells it how each goes."""

from __future__ import annotations

import hashlib
import os
import re
import socket
import struct
from collections.abc import Generator
from fnmatch import fnmatchcase
from typing import Any

import pytest

MAX_MESSAGE_LENGTH = 20_000
# By the names of an exception's classes, the first that fits.
CAUSES = [
    (r"ConnectionError|ConnectError|(Read|Connect)Timeout|MemoryError|SystemExit", "environment"),
    (r"Timeout", "time limit"),
]


class Channel:
    """A message is a count and that many strings, each preceded by its length in bytes."""

    def __init__(self, control: str) -> None:
        port, token = control.split(" ")
        connection = socket.create_connection(("127.0.0.1", int(port)))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = connection.makefile("rwb")
        self.send(token)

    def send(self, *message: str) -> None:
        parts = [part.encode(errors="replace") for part in message]
        self.stream.write(struct.pack(">I", len(parts)))
        self.stream.writelines(struct.pack(">I", len(part)) + part for part in parts)
        self.stream.flush()

    def receive(self) -> list[str]:
        return [self.stream.read(self.number()).decode() for _ in range(self.number())]

    def number(self) -> int:
        return int.from_bytes(self.stream.read(4), "big")

    def announce(self, *event: str) -> None:
        """Returns once Antigen has dealt with the event, so that no later request can overtake it."""
        self.send(*event)
        self.send("sync")
        self.receive()


class Reporter:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.selection, *self.wanted = channel.receive()
        self.file = ""
        self.result = ["passed"]
        self.session_result = ["passed"]
        channel.announce("started", "pytest", "pytest", "", "container")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.selection == "ids":
            items[:] = [item for item in items if self.id_of(item) in self.wanted]
        elif self.wanted:
            items[:] = [item for item in items if any(fnmatchcase(item.nodeid, f"*{it}*") for it in self.wanted)]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.session_result = ["test", report.longreprtext[-MAX_MESSAGE_LENGTH:], report.nodeid]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
        file, _, name = item.nodeid.partition("::")
        module = os.path.splitext(file)[0].replace("/", ".")
        if file != self.file:
            self.file = file
            self.channel.announce("started", f"pytest/{file}", module, "", "container")
        self.channel.announce("started", self.id_of(item), module, name, "test")
        self.result = ["passed"]
        outcome = yield
        if outcome.excinfo:
            self.result = ["environment", repr(outcome.excinfo[1]), ""]
        self.channel.announce("finished", "", *self.result)
        if nextitem is None or not nextitem.nodeid.startswith(f"{file}::"):
            self.end_file()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report: pytest.TestReport = (yield).get_result()
        if self.result != ["passed"] or report.passed:
            return
        if report.skipped:
            self.result = ["aborted"]
            return
        self.channel.announce("failing")
        message = call.excinfo.exconly() if call.excinfo else report.longreprtext
        lines = (
            [entry.lineno + 1 for entry in call.excinfo.traceback if entry.path == item.path] if call.excinfo else []
        )
        location = f"{item.path.name}:{lines[-1]}" if lines else ""
        self.result = [cause_of(call), message[:MAX_MESSAGE_LENGTH], location]

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.end_file()
        self.channel.announce("finished", "", *self.session_result)
        self.channel.send("done")

    def id_of(self, item: pytest.Item) -> str:
        plain = "pytest/" + item.nodeid.replace("::", "/", 1)
        # A recording names a test by a digest if one of its parameters is a secret.
        digest = f"pytest/{item.nodeid.partition('::')[0]}/{hashlib.sha256(plain.encode()).hexdigest()}"
        return digest if digest in self.wanted else plain

    def end_file(self) -> None:
        if self.file:
            self.file = ""
            self.channel.announce("finished", "", "passed")


def cause_of(call: pytest.CallInfo[None]) -> str:
    if call.when == "teardown":
        return "clean-up"
    names = " ".join(kind.__name__ for kind in call.excinfo.type.__mro__) if call.excinfo else ""
    if call.excinfo and "already in use" in str(call.excinfo.value) and "OSError" in names:
        return "port in use"
    return next((cause for pattern, cause in CAUSES if re.search(pattern, names)), "test")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    # An exchange belongs to the test that is running, so only one may be.
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    yield


def pytest_configure(config: pytest.Config) -> None:
    # Taken out, so that a pytest which a test starts does not call too.
    control = os.environ.pop("ANTIGEN_WORKER_CONTROL", None)
    if control:
        config.pluginmanager.register(Reporter(Channel(control)))
        # What fails on a fault must not count as having failed last time.
        config.pluginmanager.set_blocked("lfplugin")
