"""What the benchmarks share: a Gradle project, its classpaths, a free port, and a scripted model."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

BENCH = Path(__file__).resolve().parent
ANTIGEN = os.environ["ANTIGEN_PREBUILT"]


def new_project(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(BENCH / "author" / "build.gradle", folder)
    (folder / "settings.gradle").write_text("")
    return folder


def classpath(project: Path, configuration: str) -> str:
    asked = ["gradle", "--quiet", "--no-daemon", "classpath", f"-Pconfiguration={configuration}"]
    return subprocess.run(asked, cwd=project, check=True, capture_output=True, text=True).stdout.strip()


def compile_java(sources: list[Path], libraries: str, classes: Path) -> None:
    subprocess.run(
        ["javac", "-g", "-parameters", "-Xlint:none", "-nowarn", "-cp", libraries, "-d", classes, *sources], check=True
    )


def add_resources(project: Path, classes: Path) -> None:
    """A suite of 0.1.0 has none."""
    resources = project / "src" / "test" / "resources"
    if resources.exists():
        shutil.copytree(resources, classes, dirs_exist_ok=True)


def with_statuses_only(source: str, keeps_schemas: bool = False) -> str:
    """Takes the other assertions out of generated Java."""
    kept = r"\.statusCode\(\w+(?:\(\d*\))?\)" + (r'|\.body\(matchesSchema\("\w+"\)\)' if keeps_schemas else "")
    source = re.sub(r"(?ms)^ +(assert\w+\(|JsonPath \w+ = findEntry).*?;\n", "", source)
    return re.sub(r"(?s)\.then\(\).*?;\n", lambda it: ".then()" + "".join(re.findall(kept, it[0])) + ";\n", source)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def scripted_model(reply: Callable[[str], str]) -> Iterator[str]:
    """The URL of a server that speaks OpenAI's protocol, and gives each prompt to `reply`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            prompt = "\n".join(message["content"] for message in request["messages"])
            choice = {"finish_reason": "stop", "message": {"content": reply(prompt)}}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
