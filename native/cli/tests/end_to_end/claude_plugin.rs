//! The plugin in the real Claude Code CLI, against a scripted server. No model takes part.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::archive::Archive;
use crate::support::project::{CACHE, Project};
use crate::support::scripted_model::{ScriptedModel, real_claude, write};

#[test]
fn it_validates_installs_from_the_repository_and_each_hook_fires() {
    let (Some(claude), Some(project)) = (real_claude(), Archive::read("tasks/shipping").project()) else { return };
    project.commit();
    let failing = "from shipping import fee\n\ndef test_a_small_order_pays():\n    assert fee(1) == 1\n";
    let turns = vec![
        write(project.path("test_gone.py"), "import no_such_module\n"),
        write(project.path("test_shipping.py"), failing),
    ];
    let model = ScriptedModel::start(vec![turns]);
    let binaries = Path::new(env!("CARGO_BIN_EXE_antigen")).parent().unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(&claude);
        command.args(arguments).current_dir(project.folder()).stdin(Stdio::null());
        command.env_clear().env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command.envs(model.environment(&project.outside("home"))).envs(project.environment.iter().cloned());
        let output = command.env("ANTIGEN_CACHE_DIR", CACHE).env("ANTIGEN_REMIND", "1").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    // This installs the measuring tools, which takes settings that the CLI is not given.
    project.run_line("debt --tier light").exits(0);
    let repository = antigen_base::files::resolve(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    for folder in [repository.clone(), repository.join("claude-plugin")] {
        run(&["plugin", "validate", "--strict", folder.to_str().unwrap()]);
    }
    run(&["plugin", "marketplace", "add", repository.to_str().unwrap()]);
    run(&["plugin", "install", "antigen@antigen"]);

    run(&["--print", "--permission-mode", "acceptEdits", "/antigen:tests tests for shipping, loop 3"]);

    let heard: String = model.requests().iter().map(|request| request["messages"].to_string()).collect();
    for part in [
        "The request: tests for shipping, loop 3",
        "use the skill antigen:tests",
        "test_gone.py does not compile.\\n- test_gone.py:1: ModuleNotFoundError",
        "changed tests fail.",
    ] {
        assert!(heard.contains(part), "no `{part}` in:\n{heard}");
    }
    assert!(!heard.contains("test_shipping.py does not compile"));
}

#[test]
fn the_stop_hook_blocks_until_the_tests_pass_or_the_agent_stops_trying() {
    let Some(project) = Archive::read("tasks/shipping").project() else { return };
    project.commit();
    let stop = |expected: u32, has_blocked: bool| {
        project.write(
            "test_shipping.py",
            &format!("from shipping import fee\n\ndef test_pays():\n    assert fee(1) == {expected}\n"),
        );
        std::fs::write(project.outside("event"), format!(r#"{{"stop_hook_active": {has_blocked}}}"#)).unwrap();
        let mut command = project.real_command(&["hook", "stop"]);
        let output = command
            .env_remove("CLAUDE_PROJECT_DIR")
            .stdin(std::fs::File::open(project.outside("event")).unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };

    assert!(stop(1, false).contains(r#""decision":"block""#));
    assert!(stop(2, true).contains("assert 499 == 2"));
    assert!(stop(2, true).starts_with(r#"{"systemMessage":"Antigen: changed tests still fail."#));
    assert_eq!(stop(499, true), "");
}

/// What the stop hook answers to an agent that works in this folder.
fn stop_hook(project: &Project, folder: &Path) -> String {
    std::fs::write(project.outside("event"), serde_json::json!({"cwd": folder}).to_string()).unwrap();
    let mut command = project.real_command(&["hook", "stop"]);
    command.env("CLAUDE_PROJECT_DIR", project.folder()).stdin(std::fs::File::open(project.outside("event")).unwrap());
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn a_hook_checks_the_worktree_that_the_agent_has_entered() {
    let Some(project) = Archive::read("tasks/shipping").project() else { return };
    project.commit();
    let worktree = project.outside("worktree");
    let mut git = Command::new("git");
    assert!(
        git.args(["worktree", "add", "-q"]).arg(&worktree).current_dir(project.folder()).status().unwrap().success()
    );
    std::fs::create_dir(worktree.join("docs")).unwrap();
    std::fs::write(worktree.join("test_shipping.py"), "def test_fails():\n    assert 1 == 2\n").unwrap();
    let stop = |folder: &Path| stop_hook(&project, folder);

    assert!(stop(&worktree.join("docs")).contains("assert 1 == 2"));
    assert_eq!([stop(&project.folder()), stop(&project.outside(""))], ["", ""]);
}

#[test]
fn the_stop_hook_runs_a_new_java_test() {
    let Some(project) = Archive::read("tasks/clock").project() else { return };
    project.commit();
    let test =
        "class LateTest { @org.junit.jupiter.api.Test void fails() { throw new AssertionError(\"too late\"); } }\n";
    project.write("src/test/java/LateTest.java", test);

    let answer = stop_hook(&project, &project.folder());

    assert!(answer.contains("too late"), "{answer}");
}
