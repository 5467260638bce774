"""Usage: ./dev bench units [NAME...]

Has the built-in author write tests for real libraries that have none. Gradle then runs them five times, and JaCoCo and
PIT measure them with no part of Antigen. KEEP names a folder in which the projects stay. BASELINE names another binary
of Antigen, which is timed on each library too.
"""

from __future__ import annotations

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tools import ANTIGEN, BENCH

# Each with its package, and what it compiles against.
LIBRARIES = {
    "commons-csv": (
        "org.apache.commons:commons-csv:1.14.1",
        "org.apache.commons.csv",
        "commons-io:commons-io:2.20.0 commons-codec:commons-codec:1.19.0"
        " com.github.spotbugs:spotbugs-annotations:4.9.3",
    ),
    "commons-cli": ("commons-cli:commons-cli:1.10.0", "org.apache.commons.cli", ""),
    "semver4j": ("org.semver4j:semver4j:6.0.0", "org.semver4j", "org.jspecify:jspecify:1.0.0"),
}
RUNS = 5


def gradle(project: Path, *tasks: str) -> bool:
    return (
        subprocess.run(["gradle", "--quiet", "--no-daemon", *tasks], cwd=project, capture_output=True).returncode == 0
    )


def unpack(name: str, folder: Path) -> Path:
    library, code, needs = LIBRARIES[name]
    project = folder / name
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(BENCH / "units", project)
    (project / "settings.gradle").write_text("")
    (project / "gradle.properties").write_text(f"library={library}\ncode={code}\nneeds={needs}\n")
    if not gradle(project, "unpack") or not gradle(project, "classes"):
        raise SystemExit(f"Gradle cannot fetch or compile {library}")
    return project


def coverage(project: Path, counter: str) -> str:
    report = ElementTree.parse(project / "build/reports/jacoco/test/jacocoTestReport.xml").getroot()
    counts = next(it.attrib for it in report.findall("counter") if it.get("type") == counter)
    covered, total = int(counts["covered"]), int(counts["covered"]) + int(counts["missed"])
    return f"{covered}/{total} ({covered / total:.1%})"


def write_tests(antigen: str | Path, project: Path) -> tuple[float, dict[str, Any]]:
    started = time.monotonic()
    run = subprocess.run(
        [antigen, "unit", "--author=builtin", "--format=json"], cwd=project, capture_output=True, text=True
    )
    seconds, summary = time.monotonic() - started, json.loads(run.stdout.splitlines()[-1])
    if "mutants" not in summary:
        raise SystemExit(run.stdout[-3000:])
    return seconds, summary


def measure(name: str, folder: Path) -> None:
    if baseline := os.environ.get("BASELINE"):
        seconds, summary = write_tests(baseline, unpack(name, folder))
        print(f"{name}, by the baseline: {summary['tests']['total']} tests, {seconds:.0f} s, {summary['mutants']}")
    project = unpack(name, folder)
    seconds, summary = write_tests(ANTIGEN, project)
    own = json.loads((project / "build/reports/antigen/report.json").read_text())["code"]
    classes = len(own["files"])
    print(
        f"{name}: {summary['tests']['total']} tests, {classes} classes, {seconds:.0f} s, {seconds / classes:.1f} s each"
    )
    print(f"  Antigen: {own['figures']}", flush=True)

    passes = sum(gradle(project, "test", "--rerun", "jacocoTestReport") for _ in range(RUNS))
    print(f"  Gradle: passes {passes} of {RUNS} runs")
    print(f"  JaCoCo: lines {coverage(project, 'LINE')}, branches {coverage(project, 'BRANCH')}", flush=True)
    if not gradle(project, "pit"):
        raise SystemExit("PIT failed")
    with (project / "build/pit/mutations.csv").open() as rows:
        verdicts = Counter(row[5] for row in csv.reader(rows))
    killed, total = verdicts["KILLED"], verdicts.total()
    print(f"  PIT: {killed}/{total} killed ({killed / total:.1%}); {dict(verdicts)}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or LIBRARIES:
            measure(name, Path(os.environ.get("KEEP", scratch)))


if __name__ == "__main__":
    main()
