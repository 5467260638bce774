//! The built-in author, and the code that it writes in each language, against an API that uses more of HTTP than plain JSON.

use crate::support::fixture_text;
use crate::support::project::{OUTPUT, Project};
use crate::support::studio::Studio;

const SETTINGS: &str = "
author: builtin
spec: openapi.yaml
baseUrl: ORIGIN
validation: {heldOut: false}
auth:
  login: {path: /session, form: {user: ann, password: ann-s3cret}, cookies: true}
";

fn project_for(studio: &Studio) -> Project {
    let project = Project::new();
    project.write("antigen.yml", &SETTINGS.replace("ORIGIN", &studio.origin));
    // No literal of Java's may be this long.
    let long_example = format!("artist: {{type: string, examples: [{}]}}", "la".repeat(35_000));
    project.write("openapi.yaml", &fixture_text("studio.yaml").replace("artist: {type: string}", &long_example));
    project
}

#[test]
fn cursors_etags_csrf_cookies_patches_uploads_xml_202s_and_slash_redirects_all_get_passing_tests() {
    let studio = Studio::start();
    let project = project_for(&studio);

    let run = project.run(&["generate"]).exits(0).says(&["Detection Rate: 100.0%", "11 of 11 reached", "Attempts: 1"]);

    assert_eq!(run.report()["findings"], serde_json::json!([]));
    let suite: String = project.files_in(OUTPUT).into_values().collect();
    for part in ["byCursor(", "CURRENT_ETAG)", "SampleFile.SAMPLE_PNG", r#"cookieOf(login, "XSRF-TOKEN")"#, "statusCode(412)"] {
        assert!(suite.contains(part), "no {part} in {suite}");
    }
    let patching = suite.split("@Test").find(|test| test.contains("void updatesTrack()")).unwrap();
    assert!(patching.contains(r#".body("title", equalTo(sent(updated).get("[0].value")))"#), "{patching}");
}
