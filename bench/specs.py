"""Usage: ./dev bench specs LIST

LIST has a line for each spec: its path from the list's folder, a tab, and its number of operations. Checks that
number, times `antigen plan`, and compiles what `--no-server` writes. Then times a plan of ten times the operations.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools import ANTIGEN, new_project


def plan(spec: Path) -> tuple[int, float, float]:
    """The operations, the seconds and the peak megabytes."""
    start = time.monotonic()
    run = subprocess.Popen([ANTIGEN, "plan", "--format=json", f"--spec={spec}"], stdout=subprocess.PIPE)
    output = run.stdout.read() if run.stdout else b""
    peak = os.wait4(run.pid, 0)[2].ru_maxrss / 1024
    seconds, events = time.monotonic() - start, map(json.loads, output.splitlines())
    return sum(len(event["operations"]) for event in events if event["event"] == "planned"), seconds, peak


def compiles(spec: Path, project: Path) -> bool:
    shutil.rmtree(project / "src", ignore_errors=True)
    options = ["--no-server", "--author=builtin", "--max-retries=1", f"--spec={spec}", f"--project={project}"]
    return subprocess.run([ANTIGEN, "generate", *options], capture_output=True).returncode == 0


def multiplied(spec: Path, copies: int, file: Path) -> Path:
    document = json.loads(spec.read_text())
    paths = document["paths"].items()
    document["paths"] = {f"/v{copy}{path}": item for copy in range(copies) for path, item in paths}
    file.write_text(json.dumps(document))
    return file


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    index = Path(sys.argv[1]).resolve()
    rows = [line.split("\t") for line in index.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        project = new_project(Path(scratch))
        for name, expected in rows:
            (count, seconds, peak), is_compiled = plan(index.parent / name), compiles(index.parent / name, project)
            print(f"{name}: {count} of {expected}, {seconds:.2f} s, {peak:.0f} MB, compiles: {is_compiled}", flush=True)
        largest = max((row for row in rows if row[0].endswith(".json")), key=lambda row: int(row[1]))[0]
        for copies in (1, 10):
            count, seconds, peak = plan(multiplied(index.parent / largest, copies, project / "copies.json"))
            print(f"{largest} x{copies}: {count} operations, {seconds:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
