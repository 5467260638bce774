"""Usage: ./dev bench start

Times `antigen --version` beside `true`, which costs what starting any program does, and `java -version`.
"""

from __future__ import annotations

import statistics
import subprocess
import time

from tools import ANTIGEN

ROUNDS = 100


def milliseconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    commands = {"true": ["true"], "antigen --version": [ANTIGEN, "--version"], "java -version": ["java", "-version"]}
    rounds = [{name: milliseconds(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    for name in commands:
        print(f"{name:<20}{statistics.median(each[name] for each in rounds):6.1f} ms")


if __name__ == "__main__":
    main()
