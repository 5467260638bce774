"""Hands the request of a client that opens no socket to Antigen's proxy, which says what the test gets."""

from __future__ import annotations

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from antigen_channel import Channel
from antigen_traffic import PROXY_PORT, Traffic

# Whether an application is working on a request. What it sends to itself meanwhile is not the test's.
IS_SERVING = ContextVar("antigen_is_serving", default=False)


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Call(NamedTuple):
    """A request for the application. A probe is the test's request without one of its parameters."""

    is_probe: bool
    query: str
    body: bytes


class Exchange:
    """Make each of `calls()` inside `answering()`. After that, `reply` is None or takes the place of the real one."""

    def __init__(self, method: str, url: str, headers: Iterable[tuple[str, str]], body: bytes) -> None:
        Traffic.calls += 1
        self.channel = Channel(PROXY_PORT)
        self.order = self.channel.ask(["request", method, url, b64encode(body).decode(), *flat(headers)])
        self.reply: Reply | None = None
        self.error: BaseException | None = None
        self.was_called = False

    def calls(self) -> Iterator[Call]:
        while self.order[:1] == ["call"]:
            self.was_called = True
            yield Call(bool(self.order[1]), self.order[2], b64decode(self.order[3]))
        self.channel.close()
        if self.order[:1] == ["reply"]:
            _, status, body, *headers = self.order
            self.reply = Reply(int(status), list(zip(headers[::2], headers[1::2], strict=True)), b64decode(body))
        elif self.error or not self.was_called:
            raise self.error or RuntimeError("The recording has no reply to this request.")

    @contextmanager
    def answering(self, call: Call) -> Iterator[list[Reply]]:
        """Add the application's reply to the list, if it can be read."""
        replies: list[Reply] = []
        token = IS_SERVING.set(True)
        try:
            yield replies
        except BaseException as error:
            self.error = self.error if call.is_probe else error
        finally:
            IS_SERVING.reset(token)
        messages = [["reply", str(it.status), b64encode(it.body).decode(), *flat(it.headers)] for it in replies]
        self.order = self.channel.ask(*messages or [["none"]])


def flat(headers: Iterable[tuple[str, str]]) -> list[str]:
    return [str(part) for header in headers for part in header]


def save_spec(application: Any) -> None:
    """FastAPI describes its own operations. Antigen names a file for that if the user has given no spec."""
    file = os.environ.get("ANTIGEN_APPLICATION_SPEC")
    if file and not os.path.exists(file):
        with suppress(Exception):
            # FastAPI keeps the spec that it has made, and a test may change the routes later.
            kept, spec = application.openapi_schema, json.dumps(application.openapi())
            application.openapi_schema = kept
            with open(file, "w", encoding="utf-8") as saved:
                saved.write(spec)
