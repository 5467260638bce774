//! The built-in author against servers with bugs: it reports each, and no enabled test demands one.

use std::collections::BTreeSet;

use crate::support::ledger::{BUGS, Ledger};
use crate::support::project::{OUTPUT, Project};

/// A bug that nothing in the spec contradicts cannot be reported, and must still not be demanded.
const FINDINGS: [(&str, &str); 10] = [
    ("update ignores memo", "PUT /entries/{id} does not store `memo`"),
    ("update ignores kind", "PUT /entries/{id} does not store `kind`"),
    ("create drops voucher", "POST /entries does not store `voucher`"),
    ("delete keeps the entry", "DELETE /entries/{id} leaves the resource in place"),
    ("filter is ignored", "GET /entries ignores the filter kind"),
    ("offset is ignored", "GET /entries shows the first page again as the second"),
    ("total is that of the page", "GET /entries gives the size of one page as `total`"),
    ("long memo is accepted", "POST /entries answers 201 to a request with too long memo"),
    ("missing memo crashes", "POST /entries answers 500 to a request without memo"),
    ("create answers 200", "POST /entries answers 200, which the spec does not list"),
];

/// Each suite goes into a package of its own, so that one JVM runs all. The disabled tests must pass then too.
#[test]
fn a_suite_that_was_written_against_a_bug_passes_once_the_bug_is_put_right() {
    let mended = Ledger::start(&[]);
    let all = mended.project("");
    for (number, bug) in BUGS.into_iter().chain([""]).enumerate() {
        let ledger = Ledger::start(&[bug]);
        let (suite, findings) = ledger.explore(&format!("bug{number}"));
        let expected = FINDINGS.iter().find(|(name, _)| *name == bug).map(|(_, summary)| *summary);
        assert!(expected.is_none_or(|it| findings.contains(&it.to_owned())), "{bug}: {findings:?}");
        assert!(!bug.is_empty() || findings.is_empty(), "{findings:?}");
        for (name, source) in suite.files {
            let root = if name.ends_with(".json") { "resources" } else { "java" };
            let enabled = antigen_base::pattern!(r#"(?s)@Disabled\(.*?"\)\n"#).replace_all(&source, "");
            all.write(&format!("src/test/{root}/bug{number}/{name}"), &enabled);
        }
    }

    all.run(&["simulate", "--record", all.outside("recording.json").to_str().unwrap()]).exits(0);
}

const DYING_SERVER: &str = r#"
import http.server, json, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/fuse"):
            os._exit(1)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"name": "lamp"}).encode())
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"#;

#[test]
fn a_request_that_ends_the_server_is_a_finding_and_the_run_goes_on_without_it() {
    let project = Project::new();
    let operation = "{get: {responses: {200: {description: ok}}}}";
    project.write(
        "spec.yaml",
        &format!("openapi: 3.0.3\npaths: {{/lamp: {operation}, /fuse: {operation}, /torch: {operation}}}"),
    );
    project.write("server.py", DYING_SERVER);
    project.write(
        "antigen.yml",
        "spec: spec.yaml\nauthor: builtin\nbaseUrl: 'http://127.0.0.1:{port}'\nserver: {command: [python3, server.py, '{port}']}\n\
         validation: {heldOut: false}",
    );

    let run = project
        .run(&["generate"])
        .exits(0)
        .says(&["The server stopped answering after GET /fuse. It is started again."]);

    let finding = &run.report()["finding_groups"][0];
    assert_eq!(
        (&finding["kind"], &finding["cause"]),
        (&"server_down".into(), &"GET /fuse takes the server down".into())
    );
    assert_eq!(finding["findings"][0]["curl"], r#"curl -X GET "$API_BASE_URL"'/fuse'"#);
    let tests: BTreeSet<String> = project.files_in(OUTPUT).into_keys().filter(|it| it.ends_with("Test.java")).collect();
    assert_eq!(Vec::from_iter(tests), ["FuseApiTest.java", "LampApiTest.java", "TorchApiTest.java"]);
    assert!(project.read(&format!("{OUTPUT}/FuseApiTest.java")).contains("@Disabled"));
}
