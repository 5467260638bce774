"""Usage: ./dev bench mutants

Mutates the example's server with PIT, and runs the example's generated suite against each mutant. The baseline is the
same suite with every assertion but those on the status taken out.
"""

from __future__ import annotations

import csv
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tools import BENCH, add_resources, classpath, compile_java, new_project, with_statuses_only

EXAMPLE = BENCH.parent / "example" / "src"


def keep_only_statuses(suite: Path) -> None:
    for file in [*suite.glob("*Test.java"), suite / "ApiSteps.java"]:
        file.write_text(with_statuses_only(file.read_text()))


def mutate(folder: Path, libraries: str, is_status_only: bool) -> list[list[str]]:
    server, tests, suite = folder / "server", folder / "tests", folder / "suite"
    shutil.copytree(EXAMPLE / "test" / "java" / "generated", suite)
    if is_status_only:
        keep_only_statuses(suite)
    compile_java(list((EXAMPLE / "main").rglob("*.java")), libraries, server)
    compile_java([*suite.glob("*.java"), BENCH / "author" / "FreshShop.java"], libraries, tests)
    add_resources(EXAMPLE.parent, tests)
    (tests / "META-INF" / "services").mkdir(parents=True)
    (tests / "META-INF" / "services" / "org.junit.jupiter.api.extension.Extension").write_text("FreshShop")
    (tests / "junit-platform.properties").write_text("junit.jupiter.extensions.autodetection.enabled=true")
    command = [
        *("java", "-cp", os.pathsep.join([str(server), str(tests), libraries])),
        "org.pitest.mutationtest.commandline.MutationCoverageReport",
        *("--targetClasses=com.example.shop.*", "--targetTests=generated.*Test", f"--sourceDirs={EXAMPLE}"),
        *(f"--reportDir={folder}", "--outputFormats=CSV", f"--threads={os.cpu_count()}", "--timeoutConst=30000"),
        *("--mutationUnitSize=1000", "--jvmArgs=-XX:TieredStopAtLevel=1,-XX:+UseSerialGC"),
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(f"PIT failed:\n{run.stderr[-3000:]}")
    with (folder / "mutations.csv").open() as rows:
        return list(csv.reader(rows))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        libraries = classpath(new_project(Path(scratch)), "pit")
        for name, is_status_only in [("generated", False), ("status-only", True)]:
            mutants = mutate(Path(scratch) / name, libraries, is_status_only)
            verdicts = Counter(row[5] for row in mutants)
            # A time-out or a crash is no kill.
            killed, covered = verdicts["KILLED"], len(mutants) - verdicts["NO_COVERAGE"]
            print(f"{name}: {killed} of {covered} covered mutants killed, {killed / covered:.1%}; {dict(verdicts)}")
            for file, _, mutator, method, line, verdict, *_ in mutants:
                if verdict != "KILLED" and not is_status_only:
                    print(f"  {verdict} {file}:{line} {method} {mutator.rsplit('.')[-1]}", flush=True)


if __name__ == "__main__":
    main()
