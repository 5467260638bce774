"""Usage: ./dev bench example BASELINE

BASELINE and this build each write a suite for the example's shop, and then judge their own suite, in turns.
"""

from __future__ import annotations

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faults
from tools import ANTIGEN, BENCH, classpath, compile_java, free_port, new_project

EXAMPLE = BENCH.parent / "example"


def await_port(port: int) -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise SystemExit("error: The shop did not start.")


def write_suite(folder: Path, program: str, base_url: str) -> faults.Project:
    folder.mkdir()
    project = faults.Project(folder)
    project.base_url = base_url
    new_project(folder)
    shutil.copy(EXAMPLE / "api-spec.yaml", folder)
    (folder / "antigen.yml").write_text((EXAMPLE / "antigen.yml").read_text() + "validation: {enabled: false}\n")
    subprocess.run([program, "generate", "--base-url", base_url], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    shutil.copy(EXAMPLE / "antigen.yml", folder)
    return project


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    programs, port = [str(Path(sys.argv[1]).resolve()), ANTIGEN], free_port()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        libraries = classpath(new_project(scratch / "shop"), "pit")
        compile_java(list((EXAMPLE / "src" / "main").rglob("*.java")), libraries, scratch / "classes")
        command = ["java", "-cp", os.pathsep.join([str(scratch / "classes"), libraries]), "com.example.shop.Shop"]
        with subprocess.Popen(command, env={**os.environ, "PORT": str(port)}, stderr=subprocess.DEVNULL) as shop:
            try:
                await_port(port)
                url = f"http://localhost:{port}"
                sides = [(write_suite(scratch / str(at), it, url), it) for at, it in enumerate(programs)]
                rounds = [[side.inject("--fresh", program=it) for side, it in sides] for _ in range(faults.ROUNDS)]
            finally:
                shop.terminate()
    before, now = (statistics.median(1e3 * it.stage / it.faults for it in side) for side in zip(*rounds, strict=True))
    print(f"The whole stage, for each fault: {before:.1f} ms before, {now:.1f} ms now, {now / before:.2f} times")


if __name__ == "__main__":
    main()
