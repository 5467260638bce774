"""Usage: ./dev bench sandbox BASELINE [LIBRARY...]

Runs the work of `./dev bench faults speed` and `./dev bench units` with this build and with BASELINE, in turns.
BASELINE is a binary that has no sandbox, such as that of 0.1.0.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faults
import units
from tools import ANTIGEN


def compare(what: str, unit: str, baseline: list[float], own: list[float]) -> None:
    before, now = statistics.median(baseline), statistics.median(own)
    print(f"{what}: {before:.2f} {unit} without, {now:.2f} {unit} with, {now / before - 1:+.0%}", flush=True)


def measure_faults(programs: list[str], folder: Path) -> None:
    project = faults.Project(folder)
    with project.served(0):
        for body in faults.BODIES:
            project.write_suite(body, faults.things(faults.TESTS))
            rounds = [
                [project.inject("--jobs", "1", "--fresh", program=program) for program in programs]
                for _ in range(faults.ROUNDS)
            ]
            sides = list(zip(*rounds, strict=True))
            compare(f"{body}, CPU a fault", "ms", *([1e3 * run.cpu / run.faults for run in side] for side in sides))
            compare(f"{body}, whole stage", "s", *([run.stage for run in side] for side in sides))


def time_units(program: str, library: str, folder: Path) -> float:
    project = units.unpack(library, folder)
    started = time.monotonic()
    run = subprocess.run([program, "unit", "--author=builtin", "--format=json"], cwd=project, capture_output=True)
    seconds, summary = time.monotonic() - started, json.loads(run.stdout.splitlines()[-1])
    if "mutants" not in summary:
        raise SystemExit(run.stdout.decode()[-3000:])
    print(f"  {seconds:.0f} s, {summary['tests']['total']} tests, mutants {summary['mutants']}", flush=True)
    return seconds


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    programs = [str(Path(sys.argv[1]).resolve()), ANTIGEN]
    with tempfile.TemporaryDirectory() as scratch:
        measure_faults(programs, Path(scratch))
        for library in sys.argv[2:]:
            baseline, own = ([time_units(program, library, Path(scratch))] for program in programs)
            compare(library, "s", baseline, own)


if __name__ == "__main__":
    main()
