"""A connection to Antigen. A message is a count and that many strings, each preceded by its length in bytes."""

from __future__ import annotations

import _socket
import struct

# Tests replace `socket.socket`, to forbid the network or to record it.
Socket = _socket.socket


class Channel:
    def __init__(self, port: str) -> None:
        self.socket = Socket()
        self.socket.settimeout(None)
        self.socket.connect(("127.0.0.1", int(port)))
        self.socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self.received = bytearray()

    def ask(self, *messages: list[str]) -> list[str]:
        """Sends the messages, and waits for the next one from Antigen. That is empty at the end of the connection."""
        data = bytearray()
        for message in messages:
            parts = [part.encode(errors="replace") for part in message]
            data += struct.pack(">I", len(parts)) + b"".join(struct.pack(">I", len(it)) + it for it in parts)
        self.socket.sendall(data)
        return [self.read(self.number()).decode() for _ in range(self.number())]

    def close(self) -> None:
        self.socket.close()

    def number(self) -> int:
        return int.from_bytes(self.read(4), "big")

    def read(self, length: int) -> bytes:
        while len(self.received) < length and (more := self.socket.recv(1 << 16)):
            self.received += more
        taken = bytes(self.received[:length])
        del self.received[:length]
        return taken
