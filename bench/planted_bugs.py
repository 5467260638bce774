"""Switches on each bug of some ordinary APIs, and counts those that a generated suite catches.

Where a bug is one of the behaviour faults, the verdict of its replay is held against what really happened.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from real_bugs import SOURCES, OneByOne, tests_of, weaken
from tools import ANTIGEN, BENCH, classpath, free_port, new_project

TOKENS = {"ann": "token-of-ann-5f2c81d9", "bob": "token-of-bob-9a7e43c0"}
VARIABLES = {
    "API_HEADER_AUTHORIZATION": f"Bearer {TOKENS['ann']}",
    "API_BOB_HEADER_AUTHORIZATION": f"Bearer {TOKENS['bob']}",
}
APIS = sorted(spec.stem for spec in (BENCH / "planted").glob("*.yaml"))


class Api:
    def __init__(self, name: str, folder: Path) -> None:
        self.source = BENCH / "planted" / f"{name}.py"
        self.bugs: dict[str, str] = importlib.import_module(f"planted.{name}").BUGS
        self.switch, self.port = folder / "bug", free_port()
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, bug: str = "") -> None:
        """With its first data, whatever an earlier bug did to them."""
        self.stop()
        self.switch.write_text(bug)
        self.process = subprocess.Popen([sys.executable, self.source, str(self.port), self.switch])
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def antigen(binary: str, command: list[str], project: Path, api: Api) -> None:
    users = {name: {"bearer": token} for name, token in TOKENS.items()}
    (project / "antigen.yml").write_text(
        json.dumps({"spec": str(api.source.with_suffix(".yaml")), "baseUrl": api.url, "auth": {"users": users}})
    )
    api.start()
    with (project / f"{command[0]}.log").open("w") as log:
        subprocess.run(
            [binary, *command, "--no-held-out", f"--project={project}"], stdout=log, env=os.environ | VARIABLES
        )


def measure(project: Path, api: Api, libraries: str) -> None:
    antigen(ANTIGEN, ["simulate"], project, api)
    report = json.loads((project / "build/reports/antigen/report.json").read_text())
    replayed = {fault["id"]: fault["verdict"] for fault in report["behaviours"]}
    missed, wrong = list[str](), list[str]()
    with OneByOne(project, libraries, os.environ | VARIABLES | {"API_BASE_URL": api.url}) as jvm:
        tests = [test for test in tests_of(project) if jvm.run(test) == "passed"]
        for bug, fault in api.bugs.items():
            api.start(bug)
            is_caught = any(jvm.run(test) == "failed" for test in tests)
            missed += [] if is_caught else [bug]
            verdict = replayed.get(fault, "not planned")
            if fault and verdict not in (["caught"] if is_caught else ["escaped", "uncovered"]):
                wrong.append(f"{fault}: {verdict}, and really {'caught' if is_caught else 'missed'}")
    score, caught, comparable = report["score"], len(api.bugs) - len(missed), sum(map(bool, api.bugs.values()))
    print(
        f"{api.source.stem}, {project.name}: {len(tests)} tests catch "
        f"{caught} of {len(api.bugs)} bugs ({caught / len(api.bugs):.0%}); "
        f"faults {score['faults']['caught']} of {score['faults']['total']}; "
        f"behaviour {score['behaviour']['caught']} of {score['behaviour']['total']}; "
        f"{len(wrong)} of {comparable} verdicts differ"
    )
    print(
        "".join(f"  missed: {it}\n" for it in missed if project.name == "now") + "".join(f"  {it}\n" for it in wrong),
        end="",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench planted-bugs", description=__doc__)
    parser.add_argument("apis", nargs="*", default=APIS, help=f"some of {', '.join(APIS)}")
    parser.add_argument("--baseline", help="another binary, whose suite meets the same bugs")
    parser.add_argument("--keep", type=Path, help="a folder for suites and logs; a suite that is there is used again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        libraries = classpath(new_project(Path(scratch)), "console")
        binaries = {"now": ANTIGEN} | ({"baseline": options.baseline} if options.baseline else {})
        for subject in options.apis:
            folder, api = (options.keep or Path(scratch)).resolve() / subject, Api(subject, Path(scratch))
            try:
                for name in [*binaries, "shapes"]:
                    project = folder / name
                    if not (project / SOURCES).exists() and name in binaries:
                        antigen(binaries[name], ["generate", "--author=builtin"], new_project(project), api)
                    elif not (project / SOURCES).exists():
                        weaken(folder / "now", project, name)
                    measure(project, api, libraries)
            finally:
                api.stop()


if __name__ == "__main__":
    main()
