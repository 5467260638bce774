"""Tells Antigen, as it happens, which test runs and how it ends."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from threading import Lock
from traceback import walk_tb
from typing import Any

from antigen_channel import Channel
from antigen_traffic import Traffic

FIRST_TEST = os.environ.get("ANTIGEN_FIRST_TEST")
MAX_MESSAGE_LENGTH = 20_000
# Patterns for the names of an exception's classes. The first match counts.
CAUSES = [
    (r"ConnectionError|ConnectError|(Read|Connect)Timeout|MemoryError|SystemExit", "environment"),
    (r"Timeout", "time limit"),
]


def add_pytest_plugin(config_module: Any) -> None:
    config_module.default_plugins = (*config_module.default_plugins, "antigen_pytest")


def name_in_project(path: str) -> str:
    return os.path.relpath(path, os.environ["ANTIGEN_PROJECT_ROOT"]).replace(os.sep, "/")


class Reporter:
    def __init__(self, control: str) -> None:
        self.control = control
        self.channel: Channel | None = None
        # A server's thread may make a call while the test's thread reports.
        self.lock = Lock()
        # The result so far of each node that is running.
        self.results: list[list[str]] = []
        self.globs: list[str] = []

    @classmethod
    def take(cls) -> Reporter | None:
        """Only the first runner of a process gets one, so that a runner which a test starts does not report too."""
        control = os.environ.pop("ANTIGEN_WORKER_CONTROL", None)
        return cls(control) if control else None

    def connect(self, serves: list[str]) -> list[str]:
        """Waits for its turn, and returns what Antigen asks for."""
        port, token = self.control.split(" ")
        self.channel = Channel(port)
        Traffic.on_call = lambda ports: self.announce(*(["listening", str(it)] for it in ports))
        selection = self.channel.ask([token], ["serves", *serves])
        self.globs = selection[1:] if selection[:1] == ["matching"] else []
        return selection

    def replays(self, serves: list[str]) -> Iterator[list[str]]:
        """The ids of each run. The channel stays open, since Antigen waits for the clean-up at the process's end."""
        selection = self.connect(serves)
        while selection[:1] == ["ids"]:
            yield selection[1:]
            selection = self.done()

    def done(self) -> list[str]:
        with self.lock:
            return self.channel.ask(["done"]) if self.channel else []

    def disconnect(self) -> None:
        self.done()
        self.channel = None

    def announce(self, *events: list[str]) -> None:
        """Returns once Antigen has dealt with the events, so that no later request can overtake them."""
        with self.lock:
            if self.channel:
                self.channel.ask(*events, ["sync"])

    def matches(self, name: str) -> bool:
        return not self.globs or any(fnmatchcase(name, f"*{glob}*") for glob in self.globs)

    def start(self, node_id: str, class_name: str, method: str = "", location: str = "") -> None:
        self.results.append(["passed"])
        self.announce(["started", node_id, class_name, method, "test" if method else "container", location])

    def skip(self) -> None:
        if self.results[-1] == ["passed"]:
            self.results[-1] = ["aborted"]

    def fail(self, error: BaseException | str, file: str = "", is_clean_up: bool = False) -> None:
        """Only a node's first failure counts. `file` is the test's."""
        if self.results and len(self.results[-1]) == 1:
            self.announce(["failing"])
            frames = walk_tb(error.__traceback__) if isinstance(error, BaseException) else ()
            lines = [line for frame, line in frames if frame.f_code.co_filename == file]
            message = error if isinstance(error, str) else f"{type(error).__name__}: {error}".rstrip(": ")
            location = f"{os.path.basename(file)}:{lines[-1]}" if lines else ""
            self.results[-1] = ["clean-up" if is_clean_up else cause_of(error), message[:MAX_MESSAGE_LENGTH], location]

    def finish(self) -> None:
        self.announce(["finished", "", *self.results.pop()])


def cause_of(error: BaseException | str) -> str:
    if isinstance(error, OSError) and "already in use" in str(error):
        return "port in use"
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    return next((cause for pattern, cause in CAUSES if re.search(pattern, names)), "test")
