"""Counts the calls that this process makes, and knows the ports of its own servers."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

PROXY_PORT = os.environ.get("ANTIGEN_PROXY_PORT", "")


class Traffic:
    calls = 0
    # It receives the ports of this process's servers before each call.
    on_call: Callable[[list[int]], None] | None = None


def patch_socket(module: Any) -> None:
    servers: WeakSet[Any] = WeakSet()
    real_listen, real_connect = module.socket.listen, module.socket.connect

    def own_ports() -> list[int]:
        ports = []
        for server in list(servers):
            with suppress(OSError):
                ports.append(server.getsockname()[1])
        return ports

    def listen(socket: Any, *arguments: int) -> None:
        real_listen(socket, *arguments)
        if socket.family in (module.AF_INET, module.AF_INET6):
            servers.add(socket)

    def connect(socket: Any, address: Any) -> None:
        if isinstance(address, tuple) and str(address[1]) == PROXY_PORT:
            Traffic.calls += 1
            if Traffic.on_call and servers:
                Traffic.on_call(own_ports())
        real_connect(socket, address)

    module.socket.listen, module.socket.connect = listen, connect
