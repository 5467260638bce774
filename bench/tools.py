"""What the benchmarks of the built-in author share: a Gradle project, its classpaths, and a free port."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
from pathlib import Path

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


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
