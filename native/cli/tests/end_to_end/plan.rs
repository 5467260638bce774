//! `antigen plan`, and specs that come from a URL.

use serde_json::json;

use crate::support::library::Library;
use crate::support::project::Project;

#[test]
fn it_shows_each_operation_after_those_it_needs_and_neither_calls_nor_writes() {
    let project = Project::with_spec("exclude: ['DELETE *']");
    let run = project.run(&["plan"]).exits(0).says(&[
        "1. POST /notes",
        "NoteApiTest.",
        "2. GET /notes/",
        "Left out",
        "excluded",
    ]);
    assert_eq!(run.events[1]["operations"][1]["set_up"], json!(["POST /notes"]));
    assert_eq!(project.server.calls(), [""; 0]);
    assert_eq!(project.files_in(".").into_keys().collect::<Vec<_>>(), ["antigen.yml", "notes.yaml"]);
}

#[test]
fn a_spec_is_fetched_from_a_url_and_a_wrong_one_is_explained() {
    let (library, project) = (Library::start(), Project::new());
    let plan = |path: &str| project.run(&["plan", "--spec", &format!("{}{path}", library.origin)]);
    plan("/docs/openapi.yaml").exits(0).says(&["15 operations"]);
    let refusal =
        plan("/docs?key=hunter2").exits(2).says(&["Cannot fetch the spec", "/docs: the server answered 401", "hint:"]);
    assert!(!refusal.text.contains("hunter2"));
}
