//! Each mistake gets a message that names it, the right exit code, and no change to the suite that is there.

use std::net::TcpListener;

use crate::support::project::{OUTPUT, Project};
use crate::support::run::{Finished, Running};

fn project() -> Project {
    let project = Project::with_spec("author: builtin");
    project.write(&format!("{OUTPUT}/EarlierTest.java"), "class EarlierTest {}");
    project
}

#[track_caller]
fn refuses(project: &Project, arguments: &[&str], code: i32, parts: &[&str]) {
    check(project, project.run(&[&["generate"], arguments].concat()), code, parts);
}

#[track_caller]
fn check(project: &Project, run: Finished, code: i32, parts: &[&str]) {
    assert_eq!(run.exits(code).says(parts).summary()["outcome"], "error");
    let earlier = [("EarlierTest.java".to_owned(), "class EarlierTest {}".to_owned())];
    assert_eq!(project.files_in(OUTPUT), earlier.into());
}

#[test]
fn a_spec_that_is_missing_empty_or_malformed() {
    let project = project();
    for (content, parts) in [
        ("", &["notes.yaml", "empty", "hint:"][..]),
        ("openapi: 3.0.3\npaths: {/a: [\n", &["notes.yaml:", "hint:"]),
        ("title: Not a spec\n", &["notes.yaml", "hint:"]),
    ] {
        project.write("notes.yaml", content);
        refuses(&project, &[], 2, parts);
    }
    std::fs::remove_file(project.path("notes.yaml")).unwrap();
    refuses(&project, &[], 2, &["notes.yaml", "hint:"]);
}

#[test]
fn an_antigen_yml_that_is_missing_empty_malformed_or_mistyped() {
    let project = project();
    for (content, parts) in [
        ("", &["antigen.yml:1", "empty", "hint:"][..]),
        ("spec: [notes.yaml\n", &["antigen.yml:", "hint:"]),
        ("spec: notes.yaml\nmaxRetrys: 2\n", &["antigen.yml:2", "maxRetrys", "maxRetries"]),
        ("maxRetries: 2\n", &["antigen.yml has no `spec` key", "hint:"]),
    ] {
        project.write("antigen.yml", content);
        refuses(&project, &[], 2, parts);
    }
    std::fs::remove_file(project.path("antigen.yml")).unwrap();
    refuses(&project, &[], 2, &["has no antigen.yml", "hint:"]);
}

#[test]
fn a_wrong_command_line() {
    refuses(&project(), &["--max-retries", "0"], 2, &["--max-retries"]);
    refuses(&project(), &["--max-retrys", "2"], 2, &["--max-retrys", "--max-retries"]);
}

#[test]
fn a_server_that_is_down() {
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    refuses(&project(), &["--base-url", &format!("http://{free}")], 3, &[&free.to_string(), "hint:"]);
}

#[test]
fn a_server_that_does_not_start() {
    let project = project();
    let server = "server: {command: 'echo no database >&2; exit 4'}";
    project.write(
        "antigen.yml",
        &format!("spec: notes.yaml\nauthor: builtin\nbaseUrl: http://127.0.0.1:{{port}}\n{server}"),
    );
    refuses(&project, &[], 3, &["ended before it was ready", "no database", "hint:"]);
}

#[test]
fn a_missing_library() {
    let mut project = project();
    project.lacks.push("assertj");
    refuses(&project, &[], 3, &["lack AssertJ", "build.gradle", "testImplementation(\"org.assertj:assertj-core:"]);
}

#[test]
fn no_claude_cli_when_it_is_asked_for() {
    let mut project = project();
    project.environment.push(("PATH", project.outside("empty").display().to_string()));
    refuses(&project, &["--author", "claude"], 3, &["Claude CLI is not available", "hint:"]);
}

#[test]
fn no_jdk() {
    let project = project();
    let mut command = project.bare_command(&["generate"]);
    command.env("PATH", project.outside("empty"));
    check(&project, Running::start(command, project.folder()).finish(), 3, &["No JDK was found", "hint:"]);
}
