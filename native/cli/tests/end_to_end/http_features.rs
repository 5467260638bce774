//! The built-in author, and the code that it writes in each language, against an API that uses more of HTTP than plain JSON.

use crate::support::archive::Archive;
use crate::support::fixture_text;
use crate::support::libraries::provided;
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

#[test]
fn cursors_etags_csrf_cookies_patches_uploads_xml_202s_and_slash_redirects_all_get_passing_tests() {
    let (studio, project) = (Studio::start(), Project::new());
    project.write("antigen.yml", &SETTINGS.replace("ORIGIN", &studio.origin));
    // No literal of Java's may be this long.
    let long_example = format!("artist: {{type: string, examples: [{}]}}", "la".repeat(35_000));
    project.write("openapi.yaml", &fixture_text("studio.yaml").replace("artist: {type: string}", &long_example));

    let run = project.run(&["generate"]).exits(0).says(&["Detection Rate: 100.0%", "11 of 11 reached", "Attempts: 1"]);

    assert_eq!(run.report()["findings"], serde_json::json!([]));
    let suite: String = project.files_in(OUTPUT).into_values().collect();
    for part in
        ["byCursor(", "CURRENT_ETAG)", "SampleFile.SAMPLE_PNG", r#"cookieOf(login, "XSRF-TOKEN")"#, "statusCode(412)"]
    {
        assert!(suite.contains(part), "no {part} in {suite}");
    }
    let java: String =
        project.files_in(OUTPUT).into_iter().filter(|(name, _)| name.ends_with(".java")).map(|it| it.1).collect();
    assert_eq!(java.lines().find(|line| line.len() > 120), None);
    let patching = suite.split("@Test").find(|test| test.contains("void updatesTrack()")).unwrap();
    assert!(patching.contains(r#".body("title", equalTo(sent(updated).get("[0].value")))"#), "{patching}");
}

#[test]
fn the_same_api_gets_passing_tests_in_python_and_typescript() {
    for (language, file) in [("python", "test_track_api.py"), ("typescript", "track.api-test.ts")] {
        let (studio, Some(project)) = (Studio::start(), Archive::read(&format!("drafts/{language}")).project()) else {
            continue;
        };
        project.write("antigen.yml", &SETTINGS.replace("ORIGIN", &studio.origin).replace("heldOut", "enabled"));
        project.write("openapi.yaml", &fixture_text("studio.yaml"));

        project.run(&["generate", "--language", language]).exits(0).says(&["Attempts: 1"]);

        let tests = project.read(&format!("tests/generated/{file}"));
        assert!(tests.contains("CURRENT_ETAG") && !tests.contains("skip"), "{tests}");
        if language == "python" {
            let ruff = provided("ANTIGEN_TEST_PYTEST").unwrap().replace("/bin/pytest", "/bin/ruff");
            let rules = ["check", "--isolated", "--no-cache", "--select=B,E,F,I,SIM,UP", "--line-length=120", "tests"];
            let linted = std::process::Command::new(ruff).args(rules).current_dir(project.folder()).output().unwrap();
            assert!(linted.status.success(), "{}", String::from_utf8_lossy(&linted.stdout));
        }
    }
}
