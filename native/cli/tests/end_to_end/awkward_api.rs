//! The built-in author against an API that is hard to call and has bugs.

use serde_json::Value;

use crate::support::library::{Library, SECRETS, SEEDED_SHELF};
use crate::support::project::{OUTPUT, Project};

const SETTINGS: &str = "
author: builtin
spec: ORIGIN/docs/openapi.yaml
requirements: [Cover overdue loans]
rateLimit: 2000/s
allow: [POST /photos]
validation: {heldOut: false}
values: {GET /editions/*: {isbn: '${env:ISBN_SECRET}'}}
auth:
  users:
    ann: {oauth2: {tokenUrl: ORIGIN/oauth/token, clientId: ann, clientSecret: ann-s3cret}}
    bob: {login: {path: /session, form: {user: bob, password: bob-s3cret}, cookies: true}}
";

#[test]
fn it_reaches_what_can_be_reached_and_reports_each_bug_with_a_disabled_test() {
    let (library, mut project) = (Library::start(), Project::new());
    project.environment.push(("ISBN_SECRET", SECRETS[2].to_owned()));
    project.write("antigen.yml", &SETTINGS.replace("ORIGIN", &library.origin));

    let run = project.run(&["generate"]).exits(0).says(&[
        "These are untested",
        "Cover overdue loans",
        "Detection Rate: 100.0%",
        "Attempts: 1",
    ]);

    let explored = run.events.iter().find(|event| event["event"] == "explored").unwrap();
    let texts = |list: &str, key: &str| -> Vec<String> {
        explored[list].as_array().unwrap().iter().map(|it: &Value| it[key].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(texts("unreached", "operation"), ["GET /loans/{card}", "GET /crash"], "{}", run.text);
    assert_eq!(texts("left_out", "operation"), ["DELETE /shelves"]);
    assert!(texts("unreached", "remedy")[0].ends_with(r#"values: {"GET /loans/{card}": {card: …}}"#));
    let mut summaries = texts("findings", "summary");
    summaries.sort();
    let bugs = [
        "DELETE /volumes/{mark} leaves the resource in place",
        "GET /crash answers 500",
        "GET /stock breaks its schema: copies has the wrong type",
        "POST /shelves answers 201 to a request with too long name",
        "PUT /shelves/{id} answers 202 to another user",
        "PUT /shelves/{id} answers 202, which the spec does not list",
    ];
    assert_eq!(summaries, bugs);
    let crash = r#"curl -X GET "$API_BASE_URL"'/crash' -H "Authorization: Bearer ${TOKEN}""#;
    assert!(texts("findings", "curl").contains(&crash.to_owned()), "{}", run.text);
    assert_eq!(run.report()["findings"].as_array().unwrap().len(), bugs.len());

    let files = project.files_in(OUTPUT);
    let suite: String = files.values().cloned().chain(project.files_in("src/test/resources").into_values()).collect();
    let suite = antigen_base::pattern!(r#""\s*\+ ""#).replace_all(&suite, "");
    assert!(bugs.iter().all(|bug| suite.contains(&format!("@Disabled(\"{bug}\")"))), "{suite}");
    for right in [
        "void anotherUserCannotGetShelf()",
        "void anotherUserCannotDeleteShelf()",
        r#""copies": { "type": "integer" }"#,
    ] {
        assert!(suite.contains(right), "no {right} in {suite}");
    }
    for bug in
        ["statusCode(202)", r#""copies": { "type": "string""#, r#"equalTo("7")"#, r#""pin": {"#, r#".body("pin""#]
    {
        assert!(!suite.contains(bug), "{bug} in {suite}");
    }
    assert_eq!(library.shelves(), [SEEDED_SHELF]);
    let written = [files, project.files_in("build/reports")].into_iter().flatten();
    for (name, content) in written.chain([("the output".to_owned(), run.text)]) {
        assert!(!SECRETS.iter().chain(&["tok0000"]).any(|secret| content.contains(secret)), "{name}");
    }
}
