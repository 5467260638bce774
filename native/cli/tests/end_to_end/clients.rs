//! The same checks of the same small API, through each client and each test runner. All must get the same verdicts.

use std::collections::BTreeSet;
use std::net::TcpListener;

use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;
use crate::support::run::Finished;

const FIELDS: &str = "POST /notes      id=caught title=escaped unused=escaped
                      GET /notes/{id}  id=escaped title=caught unused=escaped
                      GET /notes       $=caught [].id=escaped [].title=caught [].unused=escaped";
/// Only a test in the application's own process can put data into it directly.
const SEEDED: &str = "GET /latest id=escaped title=caught unused=escaped";
const OTHER_CATCHES: [&str; 11] = [
    "DELETE /notes/{id} 204 $ wrong_status",
    "DELETE /notes/{id} effect lost_write",
    "GET /notes 200 $ repeated_element",
    "GET /notes 200 [].title wrong_value",
    "GET /notes title ignored_parameter",
    "GET /notes/{id} 200 title wrong_value",
    "GET /notes/{id} 404 $ wrong_status",
    "POST /notes 201 $ wrong_status",
    "POST /notes 201 id wrong_value",
    "POST /notes title lost_write",
    "GET /notes/{id} 404 skipped_check",
];

struct Setup {
    client: &'static str,
    command: &'static str,
    /// The test that an escaped field of the seeded note is advised for, and the start of that advice.
    advice: Option<(&'static str, &'static str)>,
}

#[track_caller]
fn judge(mut project: Project, Setup { client, command, advice }: Setup) {
    project.environment.push(("CLIENT", client.to_owned()));
    let run = match command {
        "" => project.run(&["simulate", "--reference", "1"]),
        _ => project.run_with_real_tools(&["simulate", "--reference", "2", "--", "sh", "-c", command]),
    };
    println!("{client} with `{command}`");
    let run = run.has_verdicts(&format!("{FIELDS}\n{}", advice.map_or("", |_| SEEDED)));
    let differing: Vec<_> =
        other_catches(&run).symmetric_difference(&OTHER_CATCHES.map(String::from).into()).cloned().collect();
    assert_eq!(differing, [""; 0], "{}", run.text);
    assert_eq!(run.report()["reference"]["disagreements"], serde_json::json!([]));
    assert_eq!([run.tests_listed("set_aside"), run.tests_listed("brittle")], [BTreeSet::new(), BTreeSet::new()]);
    if let Some((location, start)) = advice {
        let fault = "GET /latest 200 unused null_field";
        assert_eq!(run.faults("assertion_location")[fault], location);
        assert!(run.faults("assertion")[fault].as_str().unwrap().starts_with(start), "{}", run.text);
    }
}

/// Of the faults off the gate, and of the behaviour faults. None of either may be without a verdict.
fn other_catches(run: &Finished) -> BTreeSet<String> {
    let all = ["faults", "behaviours"].into_iter().flat_map(|list| run.report()[list].as_array().unwrap());
    let others = all.filter(|it| it["gated"] == false && it["path"] != "/latest");
    let line = |it: &serde_json::Value| match it["verdict"].as_str()? {
        "caught" => Some(it["id"].as_str()?.to_owned()),
        "inconclusive" => Some(format!("{}: {}", it["id"], it["reason"])),
        _ => None,
    };
    others.filter_map(line).collect()
}

fn project_with(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    files.iter().for_each(|(name, fixture)| project.write(name, &fixture_text(&format!("clients/{fixture}"))));
    project
}

#[test]
fn python() {
    let Some(pytest) = provided("ANTIGEN_TEST_PYTEST") else { return };
    let (with_pytest, with_unittest) = (r#""$TOOLS/pytest""#, r#""$TOOLS/python" -m unittest"#);
    for (client, command) in [
        ("starlette", with_pytest),
        ("httpx", with_pytest),
        ("flask", with_pytest),
        ("webtest", with_pytest),
        ("requests", with_pytest),
        ("django", with_pytest),
        ("drf", with_unittest),
    ] {
        let mut project = project_with(&[("notes.py", "notes.py"), ("test_notes.py", "test_notes.py")]);
        project.environment.push(("TOOLS", pytest.trim_end_matches("/pytest").to_owned()));
        judge(project, Setup { client, command, advice: Some(("test_notes.py:22", "assert isinstance(")) });
    }
}

fn node_project(file: &str, head: &str) -> Option<Project> {
    let (modules, project) = (provided("ANTIGEN_TEST_NODE_MODULES")?, project_with(&[("notes.cjs", "notes.cjs")]));
    let imports = match file.ends_with(".mjs") {
        true => r#"import assert from "node:assert/strict"; import { randomUUID } from "node:crypto";"#,
        false => r#"const assert = require("node:assert/strict"), { randomUUID } = require("node:crypto");"#,
    };
    project.write(file, &format!("{imports} {head}\n{}", fixture_text("clients/notes.test.txt")));
    project.write("package.json", r#"{"scripts": {"test": "NODE_OPTIONS=--no-warnings jest"}}"#);
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    Some(project)
}

#[test]
fn node() {
    let required = r#"const { call, seed } = require("./notes.cjs");"#;
    let imported = r#"import notes from "./notes.cjs"; const { call, seed } = notes;"#;
    let (in_script, in_module) = ("notes.test.js:20", "notes.test.mjs:20");
    for (client, command, location, head) in [
        ("supertest", "npm test", in_script, required.to_owned()),
        ("fetch", "node_modules/.bin/jest", in_script, required.to_owned()),
        ("inject", "node_modules/.bin/mocha notes.test.js", in_script, required.to_owned()),
        (
            "supertest",
            "node_modules/.bin/vitest run",
            in_module,
            format!(r#"{imported} import {{ describe, it }} from "vitest";"#),
        ),
        ("inject", "node --test", in_module, format!(r#"{imported} import it, {{ describe }} from "node:test";"#)),
    ] {
        let Some(project) = node_project(location.split(':').next().unwrap(), &head) else { return };
        judge(project, Setup { client, command, advice: Some((location, "assert.strictEqual(typeof ")) });
    }
}

#[test]
fn playwright_and_newman() {
    let with_newman = r#"node_modules/.bin/newman run notes.json --env-var "base=$NOTES_URL""#;
    for command in ["node_modules/.bin/playwright test", with_newman] {
        let Some(mut project) = node_project("notes.spec.js", &fixture_text("clients/playwright.txt")) else { return };
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        project.write("notes.json", &fixture_text("clients/notes.postman.json"));
        project.write("antigen.yml", &format!("baseUrl: {url}\nserver: {{command: node notes.cjs {port}}}"));
        project.environment.push(("NOTES_URL", url));
        judge(project, Setup { client: "its own", command, advice: None });
    }
}

#[test]
fn go() {
    for client in ["server", "recorder"].into_iter().filter(|_| has_program("go")) {
        let project = project_with(&[("api/notes_test.go", "notes.go.txt")]);
        project.write("go.mod", "module notes\n\ngo 1.21\n");
        judge(
            project,
            Setup { client, command: "go test ./...", advice: Some(("api/notes_test.go:107", "if _, ok :=")) },
        );
    }
}

#[test]
fn spring() {
    for client in ["MockMvc", "MockMvcTester", "RestAssuredMockMvc", "WebTestClient", "random port"] {
        let project = project_with(&[("src/test/java/notes/NotesTest.java", "NotesTest.java")]).using("spring");
        judge(
            project,
            Setup { client, command: "", advice: Some(("src/test/java/notes/NotesTest.java:111", ".body(")) },
        );
    }
}
