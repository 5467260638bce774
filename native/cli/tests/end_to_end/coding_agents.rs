//! `brief` and `check`, as commands and as the tools of the MCP server.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::archive::Archive;
use crate::support::fixture_text;
use crate::support::project::{OUTPUT, Project};
use crate::support::run::Finished;

const WEAK: &str = "from shipping import fee\n\n\ndef test_a_small_order_pays():\n    assert fee(1) == 499\n";

fn scores(run: &Finished) -> &Value {
    &run.events.iter().find(|event| event["event"] == "briefed").unwrap()["scores"]
}

#[test]
fn a_check_of_unit_tests_lists_what_is_open_and_tells_a_suspected_bug_from_a_wrong_test() {
    let archive = Archive::read("tasks/shipping");
    let code = archive
        .text("shipping.py")
        .replace(":\n    if", ":\n    \"\"\"An order of exactly 4000 cents ships free.\"\"\"\n    if");
    let Some(project) = archive.with("shipping.py", &code).with("test_shipping.py", WEAK).project() else { return };

    let weak = project.run_line("brief shipping").exits(0).says(&[
        "Write the tests in:\n  - test_shipping.py (1 test)",
        "Uncovered lines:\n  - line 4 in fee: raise ValueError(",
        "Surviving mutants:",
        "`>= 5000` with `> 5000`",
    ]);

    let more = "\n\ndef test_the_limit_is_free():\n    assert fee(5000) == 0\n\n\ndef test_guesses():\n    assert fee(2) == 1\n\n\n\
        # An order of exactly 4000 cents ships free.\ndef test_4000_is_free():\n    assert fee(4000) == 0\n";
    project.write("test_shipping.py", &format!("{WEAK}{more}"));
    let better = project
        .run_line("check test_shipping.py")
        .exits(1)
        .says(&["since the last run:\n  - tests pass: 1 of 1, now 2 of 4", "Tests that fail: 2."]);

    let (suspected, failing) = better.text.split_once("Tests that fail:\n").unwrap();
    assert!(suspected.contains("Suspected bugs") && suspected.contains("test_4000_is_free"), "{}", better.text);
    assert!(failing.contains("test_guesses") && !failing.contains("`> 5000`"), "{}", better.text);
    assert!(scores(&better)["mutants"]["covered"].as_u64() > scores(&weak)["mutants"]["covered"].as_u64());
    project.run_line("check nothing.py").exits(2).says(&["nothing.py is no file of the project"]);
}

#[test]
fn a_brief_of_a_resource_has_its_helpers_and_replies_and_a_check_its_escapes() {
    let mut project = Project::with_spec("author: builtin\nauth: {headers: {X-Api-Key: '${env:NOTES_KEY}'}}");
    project.environment.push(("NOTES_KEY", "k3y-of-the-notes".to_owned()));
    project.run(&["generate", "--no-held-out"]).exits(0);
    let report = project.read("build/reports/antigen/report.json");

    let brief = project.run(&["brief", "notes"]).exits(0).says(&[
        "POST /notes",
        "RequestSpecification api()",
        "POST /notes 201: {",
    ]);

    assert_eq!(scores(&brief)["faults"], json!({"covered": 22, "total": 22}));
    assert!(!brief.text.contains("k3y-of-the-notes"));

    let weak = format!("{OUTPUT}/NoteApiTest.java");
    let test = r#"@org.junit.jupiter.api.Test void creates() {
        api().body(java.util.Map.of("name", "n" + System.nanoTime() % 1000000)).post("/notes").then().statusCode(201);
    }"#;
    project.write(&weak, &format!("package generated;\nclass NoteApiTest extends ApiTestBase {{\n{test}\n}}\n"));
    project
        .run(&["check", &weak])
        .exits(0)
        .says(&["Operations that no test gets a 2xx from", "catches it:\n  - POST /notes 201  "]);

    let red = "@org.junit.jupiter.api.Test void isRed() { api().get(\"/notes\").then().statusCode(418); }\n@org";
    project.write(&weak, &project.read(&weak).replacen("@org", red, 1));
    let with_failure =
        project.run(&["check", &weak]).exits(1).says(&["earn nothing:\n  - NoteApiTest.isRed", "Tests that fail: 1."]);
    assert_eq!(scores(&with_failure)["tests pass"], json!({"covered": 1, "total": 2}));

    project.write(&weak, &project.read(&weak).replace("statusCode", "statusCod"));
    project.run(&["check", &weak]).exits(1).says(&["Compile errors", "statusCod"]);
    project.run(&["brief", "/nothing"]).exits(2).says(&["one of these resources: Note"]);
    assert_eq!(project.read("build/reports/antigen/report.json"), report);
}

#[test]
fn a_check_whose_test_fails_shows_the_servers_own_error() {
    let archive = Archive::read("tasks/shipping");
    let server = "import http.server, sys\nclass Notes(http.server.BaseHTTPRequestHandler):\n    def do_GET(self):\n        \
        self.send_response(500); self.end_headers(); self.wfile.flush(); {}['no such note']\n\
        http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Notes).serve_forever()\n";
    let test = "import os, urllib.request\n\n\ndef test_lists():\n    \
        assert urllib.request.urlopen(os.environ['API_BASE_URL'] + '/notes').status == 200\n";
    let settings =
        "spec: notes.yaml\nbaseUrl: 'http://127.0.0.1:{port}'\nserver: {command: [python3, notes.py, '{port}']}";
    let archive = archive.with("notes.py", server).with("tests/test_notes_api.py", test).with("antigen.yml", settings);
    let Some(project) = archive.with("notes.yaml", &fixture_text("notes.yaml")).project() else { return };

    let run = project.run_line("check tests/test_notes_api.py --for /notes -- pytest").exits(1);

    run.says(&["errors that the server printed:\n  - KeyError: 'no such note'"]);
}

#[test]
fn the_mcp_server_answers_with_both_tools_and_goes_on_after_an_error() {
    let Some(project) = Archive::read("tasks/shipping").with("test_shipping.py", WEAK).project() else { return };
    let mut server = project.real_command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})).unwrap();
        let answer: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        if method == "initialize" {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
        }
        answer["result"].clone()
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}),
    );

    let tools = ask("tools/list", json!({}));
    let unknown = ask("tools/call", json!({"name": "brief", "arguments": {"name": "shiping"}}));
    let checked = ask("tools/call", json!({"name": "check", "arguments": {"file": "test_shipping.py"}}));

    assert_eq!([&tools["tools"][0]["name"], &tools["tools"][1]["name"]], ["brief", "check"]);
    assert!(unknown["isError"] == true && unknown.to_string().contains("Did you mean shipping?"), "{unknown}");
    let text = checked["content"][0]["text"].as_str().unwrap();
    assert!(
        checked["isError"] == false && text.contains("Surviving mutants:") && !text.contains("shiping"),
        "{checked}"
    );
    drop(input);
    assert!(server.wait().unwrap().success());
}
