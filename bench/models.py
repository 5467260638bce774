"""Usage: ./dev bench models [URL]

Measures what a run sends to a model and how long it waits, against a scripted server: no model takes part. With the
URL of a real model's OpenAI-compatible server, it runs that model on a part of the example and prints its funnel.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import ANTIGEN, BENCH, new_project, scripted_model

SLOW_REPLY_SECONDS = 10
Events = list[dict[str, Any]]


@contextmanager
def scripted(reply: Callable[[str, str], str]) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    """Its URL, and the resource and the bytes of each prompt. `reply` is given the resource and the prompt."""
    prompts: list[tuple[str, int]] = []

    def note(prompt: str) -> str:
        resource = re.findall(r"## Operations of (\w+)", prompt)[0]
        prompts.append((resource, len(prompt.encode())))
        return reply(resource, prompt)

    with scripted_model(note) as url:
        yield url, prompts


def generate(project: Path, url: str, *options: str) -> Events:
    shutil.rmtree(project / "src" / "test", ignore_errors=True)
    (project / "build" / "antigen" / "verdicts.json").unlink(missing_ok=True)
    command = [ANTIGEN, "generate", "--format=json", "--author=openai", "--api-key=none", f"--llm-base-url={url}"]
    run = subprocess.run([*command, f"--project={project}", *options], capture_output=True, text=True)
    events: Events = [json.loads(line) for line in run.stdout.splitlines()]
    if run.returncode != 0:
        raise SystemExit(f"The run failed: {events[-1]}")
    return events


def spec_with(resources: int, project: Path) -> str:
    paths, schemas = dict[str, Any](), dict[str, Any]()
    for number in range(resources):
        name = "thing" + "".join(chr(ord("a") + number // 26**place % 26) for place in (2, 1, 0)) + "o"
        schemas[name] = {"properties": {"id": {"type": "integer", "readOnly": True}, "name": {"type": "string"}}}
        body = {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}}
        paths[f"/{name}s"] = {"post": {"requestBody": body, "responses": {"201": body}}}
        paths[f"/{name}s/{{id}}"] = {"get": {"responses": {"200": body}}, "delete": {"responses": {"204": {}}}}
    document = {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}
    (project / "spec.json").write_text(json.dumps(document))
    return f"--spec={project / 'spec.json'}"


def prompt_size(project: Path) -> None:
    for resources in (3, 300):
        with scripted(lambda *_: "NOTHING TO ADD") as (url, prompts):
            generate(project, url, "--no-server", spec_with(resources, project))
        print(f"{resources} resources: the first one's prompt has {min(prompts)[1]} bytes", flush=True)


def slow_model(project: Path) -> None:
    def reply(resource: str, _: str) -> str:
        time.sleep(SLOW_REPLY_SECONDS)
        return f"class {resource}FlowTest {{ @Test void works() {{}} }}"

    serial = None
    for jobs in (1, 4, 8):
        with scripted(reply) as (url, _):
            start = time.monotonic()
            generate(project, url, "--no-server", spec_with(8, project), f"--jobs={jobs}")
        seconds = time.monotonic() - start
        serial = serial or seconds
        print(f"8 resources, --jobs {jobs}: {seconds:.1f} s, {seconds / serial:.2f} of the serial time", flush=True)


def copy_of_example(folder: Path) -> Path:
    example = BENCH.parent / "example"
    shutil.copytree(example / "src" / "main", folder / "src" / "main")
    for name in ("api-spec.yaml", "antigen.yml", "gradle.properties"):
        shutil.copy(example / name, folder)
    (folder / "build.gradle.kts").write_text((example / "build.gradle.kts").read_text().replace('id("io.antigen")', ""))
    (folder / "settings.gradle.kts").write_text("")
    return folder


def retries(project: Path, broken: int) -> None:
    """The reply for `broken` of the resources does not compile, then fails, and then is right."""
    askings, tests = Counter[str](), dict[str, str]()

    def reply(resource: str, prompt: str) -> str:
        test = tests.setdefault(resource, re.findall(r"```java\n(.*?)```", prompt, re.DOTALL)[0])
        askings[resource] += 1
        endings = ["missing();", "assertThat(1).isZero();"] if list(tests).index(resource) < broken else []
        ending = [*endings, "assertThat(1).isOne();"][askings[resource] - 1]
        return f"class {resource}FlowTest extends ApiSteps {{\n{test.rstrip()[:-1]}{ending}}}\n}}"

    with scripted(reply) as (url, prompts):
        end = generate(project, url, "--no-held-out")[-1]
    whole = [project / "api-spec.yaml", *project.glob("src/test/java/generated/*.java")]
    sent, baseline = sum(size for _, size in prompts), end["attempts"] * sum(file.stat().st_size for file in whole)
    print(
        f"{broken} of {len(tests)} resources need two retries: {sent} bytes in {len(prompts)} requests; spec and suite "
        f"in each of {end['attempts']} attempts are {baseline}: {sent / baseline:.2f}. {end['funnel']}",
        flush=True,
    )


def real_model(project: Path, url: str) -> None:
    with (project / "antigen.yml").open("a") as settings:
        settings.write("llm: {timeout: 15m, maxOutputTokens: 600}\nrequirements: [A deleted user cannot log in]\n")
    others = [f"--exclude=* /api/v1/{resource}*" for resource in ("products", "orders", "payments")]
    events = generate(project, url, "--jobs=1", "--max-retries=2", *others)
    print("\n".join(line for event in events for line in event.get("text", [])))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        example = copy_of_example(Path(scratch) / "example")
        if len(sys.argv) > 1:
            return real_model(example, sys.argv[1])
        project = new_project(Path(scratch) / "project")
        prompt_size(project)
        slow_model(project)
        retries(example, 2)
        retries(example, 6)


if __name__ == "__main__":
    main()
