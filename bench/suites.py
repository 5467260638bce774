"""Times `simulate` on suites whose application is in the tests' own process, beside each suite's own plain run."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

SECONDS = float(os.environ.get("SUITE_SECONDS", "60"))
# Each test has an operation of its own, whose reply offers four faults. Every second test catches them.
FILES, TESTS_PER_FILE = 10, 25
MILLIS = round(SECONDS * 1000 / (FILES * TESTS_PER_FILE))
NODE_PACKAGES = ["jest@30.5.2", "supertest@7.3.2"]


def paths_of(file: int) -> list[tuple[int, str]]:
    letters = "abcdefghijklmnopqrstuvwxyz"
    return [(number, f"/things-{letters[file]}{letters[number]}") for number in range(TESTS_PER_FILE)]


def is_careful(file: int, number: int) -> bool:
    return (file + number) % 2 == 0


def write_node(folder: Path, name: str = '"Ann"') -> list[str]:
    (folder / "package.json").write_text('{"scripts": {"test": "jest --runInBand"}}')
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund", *NODE_PACKAGES], cwd=folder, check=True)
    reply = 'response.setHeader("content-type", "application/json").end(JSON.stringify(row))'
    head = f"const row = {{}}; const app = (_, response) => setTimeout(() => {reply}, {MILLIS});"
    for file in range(FILES):
        tests = [
            f'test("{path}", async () => {{ row.name = {name}; '
            f'const {{ body }} = await require("supertest")(app).get("{path}").expect(200); '
            + ("expect(body.name).toBe(row.name); });" if is_careful(file, number) else "});")
            for number, path in paths_of(file)
        ]
        (folder / f"group{file}.test.js").write_text("\n".join([head, *tests]))
    return ["npm", "test"]


def write_seeded(folder: Path) -> list[str]:
    """Each test puts a random value into the application, so the application must answer in each run."""
    return write_node(folder, 'require("node:crypto").randomUUID()')


def write_go(folder: Path) -> list[str]:
    (folder / "go.mod").write_text("module things\n\ngo 1.21\n")
    head = f"""package things
import ("encoding/json"; "net/http"; "net/http/httptest"; "testing"; "time")
func read(t *testing.T, path string, isCareful bool) {{
    server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {{
        time.Sleep({MILLIS} * time.Millisecond)
        w.Header().Set("Content-Type", "application/json")
        w.Write([]byte(`{{"name":"Ann"}}`))
    }}))
    defer server.Close()
    response, _ := http.Get(server.URL + path)
    var body map[string]any
    json.NewDecoder(response.Body).Decode(&body)
    if isCareful && body["name"] != "Ann" {{ t.Fatal(body) }}
}}"""
    tests = [
        f'func Test{file}x{number}(t *testing.T) {{ read(t, "{path}", {json.dumps(is_careful(file, number))}) }}'
        for file in range(FILES)
        for number, path in paths_of(file)
    ]
    (folder / "things_test.go").write_text("\n".join([head, *tests]))
    return ["go", "test", "-count=1", "./..."]


def write_mock_mvc(folder: Path) -> list[str]:
    starters = "".join(
        f"dependencies.add('testImplementation', 'org.springframework.boot:spring-boot-starter-{it}:3.5.16')\n"
        for it in ("web", "test")
    )
    launcher = "dependencies.add('testRuntimeOnly', 'org.junit.platform:junit-platform-launcher:1.12.2')"
    build = f"plugins {{ id 'java' }}\nrepositories.mavenCentral()\n{starters}{launcher}\ntest.useJUnitPlatform()"
    (folder / "build.gradle").write_text(build)
    (folder / "settings.gradle").touch()
    tests = folder / "src/test/java/things"
    tests.mkdir(parents=True)
    (tests / "Things.java").write_text(
        "package things; import org.springframework.web.bind.annotation.*;"
        "@org.springframework.boot.autoconfigure.SpringBootApplication @RestController class Things {"
        f'@GetMapping("/*") Object read() throws Exception {{ Thread.sleep({MILLIS});'
        'return java.util.Map.of("name", "Ann"); } }'
    )
    for file in range(FILES):
        methods = [
            f"@org.junit.jupiter.api.Test void reads{number}() throws Exception {{"
            f'mvc.perform(get("{path}")).andExpect(status().isOk())'
            + ('.andExpect(jsonPath("$.name").value("Ann")); }' if is_careful(file, number) else "; }")
            for number, path in paths_of(file)
        ]
        (tests / f"Group{file}Test.java").write_text(
            "package things; import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.*;"
            "import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.*;"
            f"@org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest class Group{file}Test {{"
            "@org.springframework.beans.factory.annotation.Autowired org.springframework.test.web.servlet.MockMvc mvc;"
            f"{' '.join(methods)} }}"
        )
    subprocess.run(["gradle", "--no-daemon", "--quiet", "testClasses"], cwd=folder, check=True)
    return ["gradle", "--no-daemon", "--quiet", "test"]


SUITES: dict[str, Callable[[Path], list[str]]] = {
    "jest": write_node,
    "go": write_go,
    "mockmvc": write_mock_mvc,
    "jest-seeded": write_seeded,
}


def run(antigen: str, parent: Path) -> None:
    print("Suite          faults   caught   plain run   judging   in plain runs")
    for name in os.environ.get("SUITES", " ".join(SUITES)).split():
        folder = parent / name
        folder.mkdir()
        command = SUITES[name](folder)
        start = time.monotonic()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        plain = time.monotonic() - start
        simulate = [antigen, "simulate", "--format", "json", "--no-held-out", "--threshold", "0.5"]
        simulate += [] if command[0] == "gradle" else ["--", *command]
        events = [
            json.loads(it) for it in subprocess.run(simulate, cwd=folder, capture_output=True).stdout.splitlines()
        ]
        if events[-1]["outcome"] != "success":
            sys.exit(f"error: Expected half of the faults to be caught: {events[-1]}")
        # The stage has the second live run in it too.
        judging = [it["millis"] / 1e3 for it in events if it["event"] == "stage_finished"][-1]
        faults = events[-1]["faults"]
        figures = f"{faults['total']:7}{faults['caught']:9}{plain:10.0f} s{judging:8.0f} s{judging / plain:16.1f}"
        print(f"{name:14}{figures}", flush=True)
