"""Usage: ./dev bench tokens [URL]

Compares the size of `antigen unit`'s prompts with that of whole files. The server is a script that hands out the
built-in author's tests, a third at a time: no model takes part. With the URL of a llama.cpp server, its tokenizer
counts.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

from tools import ANTIGEN, scripted_model
from units import unpack

LIBRARY = "commons-csv"
ROUNDS = 3


@dataclass
class Exchange:
    test_class: str
    prompt: str
    reply: str


def size(text: str) -> int:
    if len(sys.argv) < 2:
        return len(text.encode())
    with urlopen(Request(f"{sys.argv[1]}/tokenize", json.dumps({"content": text}).encode())) as reply:
        return len(json.load(reply)["tokens"])


def unit(project: Path, *options: str) -> None:
    run = subprocess.run([ANTIGEN, "unit", "--tier=light", *options], cwd=project, capture_output=True, text=True)
    if run.returncode > 1:
        raise SystemExit(run.stdout[-2000:] + run.stderr)


def converse(project: Path) -> list[Exchange]:
    unit(project, "--author=builtin")
    drafts = {file.stem: file.read_text().split("\n    @Test") for file in project.glob("src/test/**/*.java")}
    shutil.rmtree(project / "src" / "test")
    exchanges, askings = list[Exchange](), defaultdict[str, int](int)

    def reply(prompt: str) -> str:
        test_class = re.findall(r"tests for `\w+`, in `(\w+)`", prompt)[0]
        head, *tests = drafts.get(test_class, [""])
        askings[test_class] += 1
        due = tests[askings[test_class] - 1 :: ROUNDS]
        code = "\n    @Test".join([head, *(re.sub(r"\n}\s*$", "\n", test) for test in due)])
        answer = f"```java\n{code}}}\n```" if due else "NOTHING TO ADD"
        exchanges.append(Exchange(test_class, prompt, answer))
        return answer

    with scripted_model(reply) as url:
        unit(project, "--author=openai", "--api-key=none", f"--llm-base-url={url}", f"--loop={ROUNDS}", "--no-draft")
    return exchanges


def with_history(start: int, turns: list[int]) -> int:
    """Each request repeats the first one, and every reply so far."""
    return sum(start + sum(turns[:done]) for done in range(len(turns)))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = unpack(LIBRARY, Path(scratch))
        exchanges = converse(project)
        sources = {f"{file.stem}Test": size(file.read_text()) for file in project.glob("src/main/**/*.java")}
    rules = size(exchanges[0].prompt.split("\nWrite ")[0])
    baseline = 0
    for test_class, source in sources.items():
        baseline += with_history(rules + source, [size(it.reply) for it in exchanges if it.test_class == test_class])
    sent, measure = sum(size(it.prompt) for it in exchanges), "tokens" if sys.argv[1:] else "bytes"
    print(f"Antigen: {sent} {measure} in {len(exchanges)} requests")
    print(f"As many, each with the whole file and the replies so far: {baseline}, {1 - sent / baseline:.0%} saved")


if __name__ == "__main__":
    main()
