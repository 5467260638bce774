"""Usage: ./dev bench servers SCRIPT...

Runs the built-in author against real servers, beside Schemathesis. docs/benchmarks.md says what a script must do.
Set KEEP to a folder to keep the suites and logs there.
"""

from __future__ import annotations

import fnmatch
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools import ANTIGEN, BENCH, add_resources, classpath, compile_java, free_port, new_project

# Antigen is done with a small API in seconds, which would be too short a time to judge a fuzzer by.
LEAST_PEER_SECONDS = 60


@dataclass
class Server:
    folder: Path

    def lines(self, name: str) -> list[str]:
        return (self.folder / name).read_text().splitlines()

    @property
    def base_url(self) -> str:
        return self.lines("base-url")[0]

    @property
    def spec(self) -> Path:
        return self.folder / "openapi.json"

    def excluded(self) -> list[str]:
        paths = json.loads(self.spec.read_text())["paths"]
        names = [
            f"{method.upper()} {path}" for path, item in paths.items() for method in item if method != "parameters"
        ]
        return [name for name in names if any(fnmatch.fnmatchcase(name, rule) for rule in self.lines("exclude"))]


@contextmanager
def started(script: Path, folder: Path, port: int | None = None) -> Iterator[Server]:
    (folder / "ready").unlink(missing_ok=True)
    with subprocess.Popen([script, str(port or free_port()), folder]) as process:
        try:
            while not (folder / "ready").exists():
                if process.poll() is not None:
                    raise SystemExit(f"{script} ended before it was ready.")
                time.sleep(0.2)
            yield Server(folder)
        finally:
            process.terminate()


def generate_command(server: Server, project: Path) -> list[str]:
    command = [ANTIGEN, "generate", "--format=json", "--author=builtin", "--disposable", f"--project={project}"]
    command += [f"--spec={server.spec}", f"--base-url={server.base_url}"]
    command += [f"--header={line}" for line in server.lines("headers")]
    return command + [f"--exclude={line}" for line in server.lines("exclude")]


def generate(server: Server, project: Path) -> dict[str, Any]:
    """The last event, with the seconds that it all took, and those until a suite passed, which settles its reach."""
    start, findings, passed_after, event = time.monotonic(), 0, 0.0, dict[str, Any]()
    with (
        subprocess.Popen(generate_command(server, project), stdout=subprocess.PIPE) as run,
        (project / "antigen.log").open("w", buffering=1) as log,
    ):
        for line in run.stdout or []:
            event = json.loads(line)
            log.writelines(f"[{time.monotonic() - start:.0f}] {text}\n" for text in event.get("text", []))
            findings = len(event["findings"]) if event["event"] == "explored" else findings
            if event.get("stage") == "run_clean" and event.get("passed"):
                passed_after = passed_after or time.monotonic() - start
    return {**event, "seconds": time.monotonic() - start, "passed_after": passed_after, "findings": findings}


def fuzz(script: Path, folder: Path, seconds: float) -> int:
    """How many operations Schemathesis reaches on a server of its own."""
    with started(script, folder) as server, (folder / "schemathesis.log").open("w") as log:
        reached = folder / "reached"
        reached.write_text("")
        command = [os.environ["SCHEMATHESIS"], "run", str(server.spec), f"--url={server.base_url}"]
        command += [f"--max-time={seconds:.0f}", "--continue-on-failure", "--checks=not_a_server_error", "--seed=1"]
        command += [f"--header={line}" for line in server.lines("headers")]
        command += [f"--exclude-name={name}" for name in server.excluded()]
        hooks = {"SCHEMATHESIS_HOOKS": str(BENCH / "author" / "count_reached.py"), "REACHED_FILE": str(reached)}
        environment = {**os.environ, **hooks, "PYTHONDONTWRITEBYTECODE": "1"}
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log)
        return len(set(reached.read_text().splitlines()))


def variables_of(server: Server) -> dict[str, str]:
    """The environment in which a generated suite runs against it."""
    headers = (line.split(": ", 1) for line in server.lines("headers"))
    variables = {"API_HEADER_" + re.sub(r"\W", "_", name).upper(): value for name, value in headers}
    return {**os.environ, **variables, "API_BASE_URL": server.base_url, "API_DISPOSABLE": "true"}


def passes(server: Server, project: Path, libraries: str, number: int) -> bool:
    """Runs the suite with JUnit alone."""
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{project / 'classes'}{os.pathsep}{libraries}"]
    command += ["org.junit.platform.console.ConsoleLauncher", "execute", "--select-package=generated"]
    with (project / f"run-{number}.log").open("w") as log:
        environment = variables_of(server)
        run = subprocess.run([*command, "--fail-if-no-tests", "--details=summary"], env=environment, stdout=log)
    return run.returncode == 0


def lines_that_change(server: Server, project: Path) -> int:
    """Writes a first draft again, against the server as all the runs have left it."""
    draft = project / "build" / "antigen" / "attempts" / "1" / "sources"
    first = shutil.copytree(draft, project / "first-draft")
    # The time-out ends the run after the draft, and `--accept` lets it get past the check for regressions.
    options = ["--max-retries=1", "--timeout-test=1ms", "--accept"]
    subprocess.run([*generate_command(server, project), *options], capture_output=True)
    difference = subprocess.run(["diff", "-rN", first, draft], capture_output=True, text=True).stdout
    return sum(line.startswith(("<", ">")) for line in difference.splitlines())


def measure(script: Path, folder: Path, libraries: str) -> None:
    project = new_project(folder / "project")
    with ThreadPoolExecutor(2) as pool, started(script, folder / "server") as server:
        end = generate(server, project)
        if "held_out" not in end:
            print(f"{script.name}: no suite: {end.get('message')}", flush=True)
            return
        operations, faults, held = end["operations"], end["faults"], end["held_out"]
        print(
            f"{script.name}: {operations['reached']} of {operations['total']} operations in "
            f"{end['passed_after']:.0f} s; faults {faults['caught']} of {faults['total']}; held out {held['caught']} "
            f"of {held['total']}; tests {end['tests']}; {end['findings']} findings; {end['attempts']} attempts; "
            f"{end['seconds']:.0f} s",
            flush=True,
        )
        compile_java(list(project.glob("src/test/java/generated/*.java")), libraries, project / "classes")
        add_resources(project, project / "classes")
        with started(script, folder / "fresh") as fresh:
            *same, other = pool.map(
                lambda it: passes(it[1], project, libraries, it[0]), enumerate([server] * 5 + [fresh])
            )
        print(f"{script.name}: {sum(same)} of 5 runs pass, two at a time; on a fresh server: {other}", flush=True)
        if not all(same):
            alone = sum(passes(server, project, libraries, number) for number in range(6, 11))
            print(f"{script.name}: {alone} of 5 runs pass, one after another", flush=True)
        print(f"{script.name}: {lines_that_change(server, project)} lines differ in a second draft", flush=True)
    seconds = max(end["passed_after"], LEAST_PEER_SECONDS)
    print(
        f"{script.name}: Schemathesis reaches {fuzz(script, folder / 'peer', seconds)} in {seconds:.0f} s", flush=True
    )


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("KEEP", scratch)).resolve()
        libraries = classpath(new_project(Path(scratch)), "console")
        for script in (Path(argument).resolve() for argument in sys.argv[1:]):
            measure(script, folder / script.name, libraries)


if __name__ == "__main__":
    main()
