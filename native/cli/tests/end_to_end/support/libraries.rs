//! The test libraries, as a real Gradle resolves them. It is asked once, since that takes longer than most tests.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::fixture;

const SETS: [&str; 4] = ["usual", "clients", "spring", "newest"];

static MODULES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries");
    SETS.iter().for_each(|set| fs::create_dir_all(project.join(set)).unwrap());
    // Rewriting an unchanged file would make the binary ask again.
    for name in ["build.gradle", "settings.gradle"] {
        let content = fs::read(fixture("libraries").join(name)).unwrap();
        if fs::read(project.join(name)).ok().as_ref() != Some(&content) {
            fs::write(project.join(name), content).unwrap();
        }
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_antigen"));
    let output = command.args(["simulate", "--project"]).arg(&project).env("PATH", path_with_tools()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("There are no tests"), "{said}\nRun these tests with ./dev test, which installs Gradle.");
    let cache: Value =
        serde_json::from_slice(&fs::read(project.join("build/antigen/facts-for-judging.json")).unwrap()).unwrap();
    cache["answer"]["modules"].as_array().unwrap().clone()
});

/// The facts of a project that has one set of `fixtures/libraries` and nothing else.
pub fn facts_of(set: &str) -> Value {
    MODULES
        .iter()
        .find(|facts| facts["buildFile"].as_str().unwrap().ends_with(&format!("/{set}/build.gradle")))
        .unwrap()
        .clone()
}

pub fn path_with_tools() -> String {
    let path = std::env::var("PATH").unwrap();
    match std::env::var("ANTIGEN_TEST_GRADLE") {
        Ok(gradle) => format!("{}:{path}", Path::new(&gradle).parent().unwrap().display()),
        Err(_) => path,
    }
}

/// What `./dev` has set this variable to. CI must run every test.
pub fn provided(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
    assert!(value.is_some() || std::env::var_os("CI").is_none(), "CI must set {variable}");
    value.or_else(|| {
        eprintln!("skipped: {variable} is not set");
        None
    })
}

pub fn has_program(name: &str) -> bool {
    let is_found = std::env::split_paths(&path_with_tools()).any(|folder| folder.join(name).is_file());
    assert!(is_found || std::env::var_os("CI").is_none(), "CI must have {name}");
    is_found
}
