"""Times the injection of faults beside a bare loop over the same test bodies. docs/benchmarks.md has the method.

Usage: ./dev bench faults [speed] [live] [reuse] [scale] [suites]. It reads /proc, so it needs Linux.
"""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import suites as in_process

SOURCES = Path(__file__).parent / "faults"
ANTIGEN = os.environ["ANTIGEN_PREBUILT"]
ROUNDS = int(os.environ.get("ROUNDS", "3"))
BODIES = os.environ.get("BODIES", "tree paths plain").split()
# Each test's reply offers 32 standard faults.
TESTS = 32
TESTS_PER_CLASS = 8
# The floor is the better of a JVM's defaults and the options that Antigen's workers have.
JVM_OPTIONS = [[], ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]]


@dataclass
class Injection:
    """From the first progress event to the last."""

    faults: int = 0
    cpu: float = 0
    wall: float = 0
    # The whole stage, with the second live run, the controls and the harmless changes.
    stage: float = 0
    binary_megabytes: float = 0
    worker_megabytes: list[float] = field(default_factory=list)


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tests = folder / "src/test/java"
        self.classes: list[str] = []
        self.base_url = ""
        shutil.copy(SOURCES / "build.gradle", folder)
        (folder / "settings.gradle").touch()

    def write_suite(self, body: str, paths: list[str]) -> None:
        shutil.rmtree(self.tests, ignore_errors=True)
        shutil.copytree(SOURCES, self.tests, ignore=shutil.ignore_patterns("build.gradle"))
        self.classes = []
        for start in range(0, len(paths), TESTS_PER_CLASS):
            name = f"Group{start}Test"
            methods = [
                f'@org.junit.jupiter.api.Test void reads{place}() throws Exception {{ Bodies.{body}("{path}"); }}'
                for place, path in enumerate(paths[start : start + TESTS_PER_CLASS])
            ]
            (self.tests / f"{name}.java").write_text(f"class {name} {{ {' '.join(methods)} }}")
            self.classes.append(name)

    @contextmanager
    def served(self, delay_millis: int) -> Iterator[None]:
        command = ["java", "-XX:TieredStopAtLevel=1", str(SOURCES / "Server.java"), str(delay_millis)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            self.base_url = f"http://127.0.0.1:{server.stdout.readline().strip()}"
            try:
                yield
            finally:
                server.terminate()

    def inject(self, *options: str, program: str = ANTIGEN) -> Injection:
        command = [program, "simulate", "--format", "json", "--no-held-out", "--base-url", self.base_url, *options]
        result = Injection()
        start = (0.0, 0.0)
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as antigen:
            for line in antigen.stdout or []:
                event = json.loads(line)
                is_quarter = len(result.worker_megabytes) == 1 and 4 * event.get("done", -1) >= event.get("total", 0)
                if event["event"] == "progress" and (is_quarter or event["done"] in (0, event["total"])):
                    now = (time.monotonic(), sum(map(cpu_seconds, family(antigen.pid))))
                    start = now if event["done"] == 0 else start
                    result.wall, result.cpu = now[0] - start[0], now[1] - start[1]
                    workers = [megabytes(worker, "VmRSS") for worker in family(antigen.pid)[1:]]
                    result.worker_megabytes.append(max(workers, default=0))
                elif event["event"] == "stage_finished":
                    result.stage = event["millis"] / 1e3
                elif event["event"] == "finished":
                    if event["outcome"] != "success":
                        sys.exit(f"error: Expected every fault to be caught: {line}")
                    result.faults = event["faults"]["total"]
                result.binary_megabytes = max(result.binary_megabytes, megabytes(antigen.pid, "VmHWM"))
        return result

    def loop(self, calls: int, options: list[str]) -> tuple[float, float]:
        """The CPU time and the wall time of the bare loop, on the classes that Antigen compiled."""
        work = self.folder / "build/antigen"
        facts = json.loads((work / "facts-for-judging.json").read_text())["answer"]["modules"][0]
        class_path = os.pathsep.join([str(work / "attempts/1/classes"), *facts["runtimeClasspath"]])
        command = ["java", *options, "-cp", class_path, "BareLoop", str(calls), *self.classes]
        cpu, wall = subprocess.check_output(command, env={**os.environ, "API_BASE_URL": self.base_url}).split()
        return float(cpu), float(wall)


def family(pid: int) -> list[int]:
    children = [child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in read(task).split()]
    return [pid, *(descendant for child in children for descendant in family(int(child)))]


def read(file: Path) -> str:
    """Empty if the process has ended."""
    try:
        return file.read_text()
    except OSError:
        return ""


def cpu_seconds(pid: int) -> float:
    ticks = read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, key: str) -> float:
    lines = read(Path(f"/proc/{pid}/status")).splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(key)), 0)


def things(count: int) -> list[str]:
    return [f"/things-{number}" for number in range(count)]


def speed(project: Project) -> None:
    """One worker beside one loop, since two busy cores may slow each other down."""
    print("CPU time a fault, in ms   faults   bare loop   Antigen   ratio")
    for body in BODIES:
        project.write_suite(body, things(TESTS))
        own, floor = [], []
        with project.served(0):
            for _ in range(ROUNDS):
                run = project.inject("--fresh", "--jobs", "1")
                own.append(run.cpu / run.faults * 1e3)
                floor.append(min(project.loop(run.faults, options)[0] for options in JVM_OPTIONS) / run.faults * 1e3)
        ours, theirs = statistics.median(own), statistics.median(floor)
        print(f"{body:24}{run.faults:8}{theirs:12.2f}{ours:10.2f}{ours / theirs:8.2f}")


def live(project: Project) -> None:
    project.write_suite("tree", things(TESTS))
    with project.served(50):
        run = project.inject("--fresh")
        wall = project.loop(run.faults, JVM_OPTIONS[1])[1]
    print(f"At 50 ms a call: live {wall:.1f} s; injection {run.wall:.1f} s ({wall / run.wall:.1f}x faster), ", end="")
    print(f"whole stage {run.stage:.1f} s ({wall / run.stage:.1f}x)")


def reuse(project: Project) -> None:
    project.write_suite("tree", things(TESTS))
    with project.served(0):
        first, second = project.inject("--fresh"), project.inject()
    print(f"A second run: injection {first.wall:.2f} s, then {second.wall:.2f} s; ", end="")
    print(f"whole stage {first.stage:.1f} s, then {second.stage:.1f} s")


def scale(project: Project) -> None:
    print("Scale             faults   injection   ms a fault   binary, MB   worker at 1/4 and at the end, MB")
    cases = [(f"{count} tests", "tree", things(count)) for count in (64, 640)]
    cases += [(f"{count} elements", "list", [f"/list/{count}"]) for count in (1000, 10000)]
    with project.served(0):
        for name, body, paths in cases:
            project.write_suite(body, paths)
            run = project.inject("--fresh")
            workers = " ".join(f"{size:6.0f}" for size in run.worker_megabytes[1:])
            per_fault = run.wall / run.faults * 1e3
            print(f"{name:16}{run.faults:8}{run.wall:10.1f} s{per_fault:13.2f}{run.binary_megabytes:13.0f}   {workers}")


def suites(_: Project) -> None:
    with tempfile.TemporaryDirectory() as folder:
        in_process.run(ANTIGEN, Path(folder))


def main() -> None:
    every: list[Callable[[Project], None]] = [speed, live, reuse, scale, suites]
    benchmarks = {benchmark.__name__: benchmark for benchmark in every}
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        for name in sys.argv[1:] or benchmarks:
            if name not in benchmarks:
                sys.exit(__doc__)
            benchmarks[name](project)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
