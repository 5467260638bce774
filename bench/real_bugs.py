"""Draws seeded mutants from the handlers of real servers, and counts those that a generated suite kills.

docs/benchmarks.md has the method, and says what a script must do.
"""

from __future__ import annotations

import argparse
import json
import mmap
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from handlers.switched_mutants import SWITCH_BYTES, mutate
from servers import Server, generate_command, started, variables_of
from tools import ANTIGEN, BENCH, add_resources, classpath, compile_java, free_port, new_project, with_statuses_only

# The files that serve the operations which a server's script does not exclude.
HANDLERS = {
    "kinto": [
        *(f"kinto/views/{name}.py" for name in ["__init__", "buckets", "collections", "groups", "records"]),
        "kinto/core/resource/__init__.py",
        "kinto/core/resource/model.py",
    ],
    "flexget": [
        "flexget/components/managed_lists/lists/*/api.py",
        *(f"flexget/components/{name}/api.py" for name in ["seen", "series", "history", "status"]),
    ],
    "argus": [
        f"argus/{app}/v2/{name}.py" for app in ["incident", "notificationprofile"] for name in ["views", "serializers"]
    ],
}
SOURCES = "src/test/java/generated"


@dataclass
class Switches:
    shared: mmap.mmap
    mutants: list[str]

    def turn_on(self, mutant: int | None) -> None:
        self.shared[:SWITCH_BYTES] = (0 if mutant is None else mutant + 1).to_bytes(SWITCH_BYTES, "little")

    def take_reached(self) -> set[int]:
        marks = self.shared[SWITCH_BYTES:]
        self.shared[SWITCH_BYTES:] = bytes(len(marks))
        return {mutant for mutant, mark in enumerate(marks) if mark}


@contextmanager
def mutated(script: Path, folder: Path) -> Iterator[Switches]:
    """Puts the hook into the server's environment, which the first start installs."""
    home = Path(os.environ["ANTIGEN_SERVERS_CACHE"]) / script.name
    if not home.exists():
        with started(script, folder / "server"):
            pass
    packages = next(home.glob("lib/python*/site-packages"))
    firsts, mutants = dict[str, int](), list[str]()
    for file in sorted(file for pattern in HANDLERS[script.name] for file in packages.glob(pattern)):
        firsts[str(file)] = len(mutants)
        mutants += [f"{file.relative_to(packages)}:{line} {change}" for line, change in mutate(file, 0)[1]]
    switches, hook = folder / "switches", packages / "switched_mutants.pth"
    switches.write_bytes(bytes(SWITCH_BYTES + len(mutants)))
    shutil.copy(BENCH / "handlers" / "switched_mutants.py", packages)
    hook.with_suffix(".json").write_text(json.dumps({"switches": str(switches), "files": firsts}))
    hook.write_text("import switched_mutants; switched_mutants.install()\n")
    try:
        with switches.open("r+b") as shared:
            yield Switches(mmap.mmap(shared.fileno(), 0), mutants)
    finally:
        hook.unlink()


class OneByOne(subprocess.Popen[str]):
    """A warm JVM that runs one test of a suite at a time."""

    def __init__(self, project: Path, libraries: str, variables: dict[str, str]) -> None:
        classes = project / "classes"
        compile_java([*(project / SOURCES).glob("*.java"), BENCH / "handlers" / "OneByOne.java"], libraries, classes)
        add_resources(project, classes)
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{classes}{os.pathsep}{libraries}", "OneByOne"]
        super().__init__(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def run(self, test: str) -> str:
        """`passed`, `failed` on an assertion, or `broke`."""
        assert self.stdin and self.stdout
        self.stdin.write(test + "\n")
        return self.stdout.readline().strip()


class Rig:
    """A server that can be started anew at the same address, and a JVM that runs a suite against it."""

    def __init__(self, script: Path, project: Path, libraries: str) -> None:
        self.script, self.project, self.libraries = script, project, libraries
        self.port, self.running = free_port(), ExitStack()
        self.variables: dict[str, str] = {}

    def start(self) -> None:
        self.running.close()
        server = self.running.enter_context(started(self.script, self.project.parent / "server", self.port))
        # Some servers draw a new token each time.
        if variables_of(server) != self.variables:
            self.stop_jvm()
            self.variables = variables_of(server)
            self.jvm = OneByOne(self.project, self.libraries, self.variables)

    def run(self, test: str) -> str:
        return self.jvm.run(test)

    def stop_jvm(self) -> None:
        if self.variables:
            self.jvm.communicate()


def tests_of(project: Path) -> list[str]:
    files = sorted((project / SOURCES).glob("*Test.java"))
    return [f"generated.{it.stem}#{name}" for it in files for name in re.findall(r"@Test\s+void (\w+)", it.read_text())]


def verdict(rig: Rig, switches: Switches, mutant: int, tests: list[str], is_fresh: bool = False) -> str:
    """A kill is a failed assertion of a test that passes again once the mutant is off."""
    for test in tests:
        switches.turn_on(mutant)
        result = rig.run(test)
        switches.turn_on(None)
        if result == "passed":
            continue
        if rig.run(test) != "passed":
            # A mutant has spoiled the server's data, and it may have been an earlier one.
            rig.start()
            if not is_fresh:
                return verdict(rig, switches, mutant, tests, is_fresh=True)
            result = result if rig.run(test) == "passed" else "broke"
        return "killed" if result == "failed" else "crashed or timed out"
    return "survived" if tests else "not reached"


def verdict_from_start(rig: Rig, switches: Switches, mutant: int, tests: list[str]) -> str:
    """For code that runs as the server starts."""
    switches.turn_on(mutant)
    try:
        rig.start()
        ends = ((test, rig.run(test)) for test in tests)
        test, result = next((it for it in ends if it[1] != "passed"), ("", "passed"))
    except SystemExit:
        test, result = "", "broke"
    switches.turn_on(None)
    rig.start()
    if result == "passed":
        return "survived"
    return "killed" if result == "failed" and rig.run(test) == "passed" else "crashed or timed out"


def count_kills(script: Path, project: Path, libraries: str, switches: Switches, drawn: list[int]) -> Counter[str]:
    rig, reached, verdicts = Rig(script, project, libraries), dict[str, set[int]](), dict[int, str]()
    with rig.running:
        switches.take_reached()
        rig.start()
        at_start = switches.take_reached()
        for test in tests_of(project):
            switches.take_reached()
            if rig.run(test) == "passed":
                reached[test] = switches.take_reached()
        for mutant in drawn:
            tests = [test for test in reached if mutant in reached[test]]
            if mutant in at_start and not tests:
                verdicts[mutant] = verdict_from_start(rig, switches, mutant, list(reached))
            else:
                verdicts[mutant] = verdict(rig, switches, mutant, tests)
    rig.stop_jvm()
    (project / "mutants.txt").write_text("".join(f"{verdicts[it]}: {switches.mutants[it]}\n" for it in sorted(drawn)))
    return Counter(verdicts.values())


def generate(binary: str, server: Server, project: Path) -> None:
    command = [binary, *generate_command(server, new_project(project))[1:], "--no-held-out", "--max-retries=2"]
    # A baseline may be older than this flag.
    if "--disposable" not in subprocess.run([binary, "generate", "--help"], capture_output=True, text=True).stdout:
        command.remove("--disposable")
    with (project / "antigen.log").open("w") as log:
        subprocess.run(command, stdout=log)


def weaken(source: Path, project: Path, name: str) -> None:
    """A copy of a suite with only its `statuses`, a `fifth` of its tests, or the `shapes` of its successful replies."""
    shutil.copytree(source / "src", new_project(project) / "src")
    chance = random.Random(0)

    def weakened(test: re.Match[str]) -> str:
        if name == "fifth":
            return test[0] if chance.random() < 0.2 else ""
        if name == "statuses":
            return with_statuses_only(test[0])
        has_refusal = re.search(r"statusCode\([34]", test[0])
        return "" if has_refusal else with_statuses_only(test[0], keeps_schemas=True)

    for file in sorted((project / SOURCES).glob("*Test.java")):
        file.write_text(re.sub(r"(?ms)^    @Test$.*?^    }$", weakened, file.read_text()))


def behaviour_score(server: Server, project: Path) -> str:
    command = [ANTIGEN, "simulate", "--format=json", "--no-held-out", f"--project={project}"]
    command += [f"--spec={server.spec}", f"--base-url={server.base_url}"]
    events = subprocess.run(command, env=variables_of(server), capture_output=True, text=True).stdout.splitlines()
    score = json.loads(events[-1])["behaviour"]
    return f"; behaviour score {score['caught'] / score['total']:.0%}"


def measure(script: Path, folder: Path, libraries: str, options: argparse.Namespace) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    binaries = {"now": ANTIGEN} | ({"baseline": options.baseline} if options.baseline else {})
    suites = [*binaries, *(["statuses", "fifth"] if options.rank else [])]
    with mutated(script, folder) as switches:
        drawn = random.Random(options.seed).sample(range(len(switches.mutants)), options.count)
        for name in suites:
            project, score = folder / name, ""
            if not (project / SOURCES).exists() and name in binaries:
                with started(script, folder / "server") as server:
                    generate(binaries[name], server, project)
            elif not (project / SOURCES).exists():
                weaken(folder / "now", project, name)
            if options.rank:
                with started(script, folder / "server") as server:
                    score = behaviour_score(server, project)
            counts = count_kills(script, project, libraries, switches, drawn)
            rest = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()) if verdict != "killed")
            print(
                f"{script.name}, {name}: {len(tests_of(project))} tests kill {counts['killed']} of {len(drawn)} "
                f"mutants ({counts['killed'] / len(drawn):.0%}); {rest}{score}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench real-bugs", description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path, help=f"named one of {', '.join(HANDLERS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=50, help="mutants to draw for each server")
    parser.add_argument("--baseline", help="another binary, whose suite meets the same mutants")
    parser.add_argument("--rank", action="store_true", help="add two weakened suites, and each suite's behaviour score")
    parser.add_argument(
        "--keep", type=Path, help="a folder for suites and verdicts; a suite that is there is used again"
    )
    options = parser.parse_args()
    # The hook must not get into an environment that anything else uses.
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "antigen-dev" / "mutated-servers"
    os.environ.setdefault("ANTIGEN_SERVERS_CACHE", str(cache))
    with tempfile.TemporaryDirectory() as scratch:
        libraries = classpath(new_project(Path(scratch)), "console")
        for script in options.scripts:
            measure(script.resolve(), (options.keep or Path(scratch)).resolve() / script.name, libraries, options)


if __name__ == "__main__":
    main()
