"""Usage: ./dev bench ecosystems [NAME...]

On a real library in each toolchain, a scripted model writes a weak test and, once told of the mutants that survive, a
better one. Then `debt` and `--validate-only` are set beside the ecosystem's own tools. KEEP names a folder in which the
projects stay.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools import ANTIGEN, BENCH, scripted_model

STRYKER = "@stryker-mutator/core@9.6.1"


def shell(line: str, folder: Path) -> str:
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True).stdout


def from_npm(package: str, tools: str, script: str, folder: Path) -> None:
    shell(f"tar xzf $(npm pack --silent {package}) --strip-components 1", folder)
    manifest = json.loads((folder / "package.json").read_text())
    ranges = manifest["devDependencies"]
    wanted = " ".join(f"'{it}@{ranges[it]}'" if it in ranges else it for it in tools.split())
    (folder / "package.json").write_text(json.dumps({**manifest, "devDependencies": {}, "scripts": {"test": script}}))
    shell(f"npm install --ignore-scripts --save-dev {wanted} {STRYKER}", folder)


def fetch_immer(folder: Path) -> None:
    from_npm(
        "immer@10.1.1", "vitest@4 @vitest/coverage-istanbul@4 @stryker-mutator/vitest-runner@9.6.1", "vitest", folder
    )


def fetch_inflection(folder: Path) -> None:
    shell("python3 -m venv .venv && .venv/bin/pip install pytest coverage==7.18.0 mutmut==3.10.0", folder)
    shell(".venv/bin/pip download --no-deps --no-binary inflection inflection==0.5.1", folder)
    shell("tar xzf inflection-0.5.1.tar.gz --strip-components 1", folder)


def fetch_csv(folder: Path) -> None:
    shell("cp $(go env GOROOT)/src/encoding/csv/*er*.go . && chmod u+w *.go && go mod init example.com/csv", folder)
    shell("GOBIN=$PWD/.bin go install github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0", folder)


def row(lines: str, branches: str, verdicts: Counter[str]) -> str:
    return f"{lines} | {branches} | {verdicts.total()}: " + ", ".join(f"{n} {it}" for it, n in sorted(verdicts.items()))


def by_stryker(folder: Path, target: str, coverage: str, runner: dict[str, Any]) -> str:
    shell(coverage, folder)
    counts = json.loads((folder / "coverage/coverage-summary.json").read_text())[str(folder / target)]
    (folder / "by-hand.json").write_text(json.dumps({**runner, "mutate": [target], "reporters": ["json"]}))
    shell("npx stryker run by-hand.json", folder)
    mutants = json.loads((folder / "reports/mutation/mutation.json").read_text())["files"][target]["mutants"]
    lines, branches = (f"{counts[it]['covered']}/{counts[it]['total']}" for it in ("lines", "branches"))
    return row(lines, branches, Counter(mutant["status"] for mutant in mutants))


def by_vitest(folder: Path, target: str) -> str:
    coverage = "npx vitest run --coverage.enabled --coverage.provider=istanbul --coverage.reporter=json-summary"
    return by_stryker(folder, target, coverage, {"testRunner": "vitest"})


def by_mutmut(folder: Path, target: str) -> str:
    shell(".venv/bin/coverage run --branch -m pytest test_inflection.py && .venv/bin/coverage json", folder)
    counts = json.loads((folder / "coverage.json").read_text())["files"][target]["summary"]
    (folder / "setup.cfg").write_text("[mutmut]\nsource_paths=inflection\nalso_copy=test_inflection.py\n")
    shell(".venv/bin/mutmut run", folder)
    verdicts = Counter(re.findall(r"__mutmut_\d+: (.*)", shell(".venv/bin/mutmut results --all true", folder)))
    lines = f"{counts['covered_lines']}/{counts['num_statements']}"
    return row(lines, f"{counts['covered_branches']}/{counts['num_branches']}", verdicts)


def by_gremlins(folder: Path, target: str) -> str:
    shell("go test -coverprofile cover.out", folder)
    blocks = re.findall(rf"/{target}:\S+ (\d+) (\d+)", (folder / "cover.out").read_text())
    statements = f"{sum(int(size) for size, runs in blocks if runs != '0')}/{sum(int(size) for size, _ in blocks)}"
    shell(".bin/gremlins unleash --timeout-coefficient 30 --exclude-files reader.go --output gremlins.json", folder)
    files = json.loads((folder / "gremlins.json").read_text())["files"]
    return row(statements, "0/0", Counter(mutant["status"] for file in files for mutant in file["mutations"]))


@dataclass
class Library:
    fetch: Callable[[Path], None]
    target: str
    # The one that the scripted model writes tests for.
    method: str
    # Its own tests. Where it ships none, the scripted model's are measured.
    tests: str
    by_hand: Callable[[Path, str], str]


LIBRARIES = {
    "immer": Library(fetch_immer, "src/utils/common.ts", "isPlainObject", "", by_vitest),
    "csv": Library(fetch_csv, "writer.go", "Write", "*_test.go", by_gremlins),
    "inflection": Library(fetch_inflection, "inflection/__init__.py", "ordinal", "**/test_inflection.py", by_mutmut),
}


def antigen(folder: Path, library: Library, *arguments: str) -> list[str]:
    """The figures of each proof."""
    command = [ANTIGEN, *arguments, "--target", library.target, "--format", "json"]
    events = [json.loads(it) for it in subprocess.run(command, cwd=folder, capture_output=True).stdout.splitlines()]
    if events[-1]["outcome"] == "error":
        raise SystemExit(events[-2]["message"])

    def figures(event: dict[str, Any]) -> str:
        lines, branches = (f"{event[it]['covered']}/{event[it]['total']}" for it in ("lines", "branches"))
        return row(lines, branches, +Counter({**event["mutants"], "total": 0}))

    return [figures(event) for event in events if event["event"] == "measured"]


def drive_up(name: str, library: Library, folder: Path) -> None:
    weak, strong = (BENCH / "ecosystems" / f"{name}.md").read_text().split("\n---\n")

    def reply(prompt: str) -> str:
        if f"tests for `{library.method}`" not in prompt:
            return "NOTHING TO ADD"
        return strong if "Mutants that survive" in prompt else weak

    own = {file: file.read_bytes() for file in folder.glob(library.tests)} if library.tests else {}
    for file in own:
        file.unlink()
    with scripted_model(reply) as url:
        model = ["--protocol", "openai", "--llm-base-url", url, "--api-key", "scripted-key", "--model", "script"]
        proofs = antigen(folder, library, "unit", "--loop", "2", "--mutation-threshold", "100", *model)
    print(f"| {name} | weak first try | {proofs[1]} | |\n| {name} | after the feedback | {proofs[-1]} | |")
    for file in folder.glob(library.tests) if own else []:
        file.unlink()
    for file, content in own.items():
        file.write_bytes(content)


def measure(name: str, folder: Path) -> None:
    library = LIBRARIES[name]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    library.fetch(folder)
    drive_up(name, library, folder)
    ways: dict[str, Callable[[], str]] = {
        "debt": lambda: antigen(folder, library, "debt")[-1],
        "--validate-only": lambda: antigen(folder, library, "unit", "--validate-only", "--author", "builtin")[-1],
        "by hand": lambda: library.by_hand(folder, library.target),
    }
    for title, way in ways.items():
        start = time.monotonic()
        print(f"| {name} | {title} | {way()} | {time.monotonic() - start:.0f} s |", flush=True)


if __name__ == "__main__":
    print("| Library | Run | Lines | Branches | Mutants | Time |")
    with tempfile.TemporaryDirectory() as temporary:
        for chosen in sys.argv[1:] or LIBRARIES:
            measure(chosen, Path(os.environ.get("KEEP", temporary)).resolve() / chosen)
