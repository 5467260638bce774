"""Usage: ./dev bench challenge

Times `challenge` with a coder and a scripted tester that each take a fixed time: side by side, and one after the other.
"""

from __future__ import annotations

import subprocess
import tempfile
import time
from pathlib import Path

from tools import ANTIGEN, scripted_model

CODER_SECONDS, TESTER_SECONDS = 8, 6
TASK = "Export `double(number)` from double.js. It gives twice the number."
CODER = f"sleep {CODER_SECONDS}; echo 'exports.double = (number) => 2 * number;' > double.js"
TESTS = """```javascript
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { double } = require("./double.js");

// task: "It gives twice the number."
test("doubles a negative number", () => assert.equal(double(-2), -4));
```"""


def reply(_: str) -> str:
    time.sleep(TESTER_SECONDS)
    return TESTS


def seconds(url: str, is_side_by_side: bool) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        project, start = Path(temporary), time.monotonic()
        if not is_side_by_side:
            subprocess.run(CODER, shell=True, cwd=project, check=True)
        command = [
            ANTIGEN,
            "challenge",
            "--task",
            TASK,
            "--no-mutants",
            "--tester",
            "ollama/script",
            "--llm-base-url",
            url,
        ]
        subprocess.run(command + ["--with", CODER] * is_side_by_side, cwd=project, check=True, capture_output=True)
        return time.monotonic() - start


if __name__ == "__main__":
    with scripted_model(reply) as address:
        print(f"A coder of {CODER_SECONDS} s and a tester of {TESTER_SECONDS} s")
        print(f"One after the other: {seconds(address, False):.1f} s\nWith --with: {seconds(address, True):.1f} s")
