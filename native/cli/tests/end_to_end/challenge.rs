//! `antigen challenge` on small tasks, each with a right and a subtly wrong implementation. The tester is a script.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::archive::Archive;
use crate::support::libraries::has_program;
use crate::support::project::Project;
use crate::support::run::Finished;

fn challenge(project: &Project, archive: &Archive, options: &[&str]) -> Finished {
    project.run_with_real_tools(&[&["challenge", "--task", archive.text("task")], options].concat())
}

fn result(run: &Finished) -> &Value {
    run.events.iter().find(|event| event["event"] == "challenged").unwrap_or_else(|| panic!("{}", run.text))
}

fn spoil(project: &Project, archive: &Archive) {
    for (name, text) in archive.files() {
        project.write(name, &text.replace(archive.text("right line"), archive.text("wrong line")));
    }
}

/// `options` are for the run on the right one.
fn tells_right_from_wrong(task: &str, options: &[&str]) -> Option<Finished> {
    let archive = Archive::read(&format!("tasks/{task}"));
    let mut project = archive.project()?;
    let model = archive.model(&mut project);
    let cleared = challenge(&project, &archive, options).exits(0).says(&["The tests ran in a copy"]);
    assert_eq!(result(&cleared)["verdict"], "cleared");

    spoil(&project, &archive);
    let second_model = archive.model(&mut project);
    let caught = challenge(&project, &archive, &["--no-mutants"]).exits(1).says(&["The code is wrong"]);

    let findings = result(&caught)["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 1, "{}", caught.text);
    for (field, part) in ["input", "expected", "actual", "sentence"].into_iter().zip(archive.text("finding").lines()) {
        assert!(findings[0][field].as_str().unwrap().contains(part), "no `{part}` as {field} in:\n{}", caught.text);
    }
    let prompts: String =
        [model, second_model].iter().flat_map(|it| it.asked()).map(|it| it.system + &it.user).collect();
    let code = archive.files().map(|(_, text)| text).find(|text| text.contains(archive.text("right line"))).unwrap();
    let bodies = code.lines().filter(|line| line.starts_with([' ', '\t']) && line.trim().len() > 8).map(str::trim);
    for line in bodies.chain([archive.text("right line"), archive.text("wrong line")]) {
        assert!(!prompts.contains(line), "`{line}` is in:\n{prompts}");
    }
    Some(cleared)
}

fn scores(task: &str) {
    let Some(run) = tells_right_from_wrong(task, &[]) else { return };
    assert!(run.summary()["mutants"]["killed"].as_u64() > Some(0), "{}", run.text);
}

#[test]
fn python_tasks() {
    scores("shipping");
    ["median", "initials"].into_iter().for_each(|task| drop(tells_right_from_wrong(task, &["--no-mutants"])));
    let Some(repaired) = tells_right_from_wrong("leap", &["--no-mutants"]) else { return };
    assert_eq!(result(&repaired)["repairs"], 1);
}

#[test]
fn javascript_tasks() {
    scores("retries");
    ["chunk", "highest"].into_iter().for_each(|task| drop(tells_right_from_wrong(task, &["--no-mutants"])));
}

#[test]
fn go_tasks() {
    if has_program("go") {
        ["truncate", "pages"].into_iter().for_each(|task| drop(tells_right_from_wrong(task, &["--no-mutants"])));
    }
}

#[test]
fn java_and_go_tasks_with_their_mutants() {
    ["clock", "pages"].into_iter().for_each(scores);
}

#[test]
fn a_repair_that_weakens_a_test_is_refused_and_clears_nothing() {
    let archive = Archive::read("tasks/leap");
    let Some(mut project) = archive.project() else { return };
    spoil(&project, &archive);
    let _model = archive.with("reply 2", &archive.text("reply 2").replace("== False", "== True")).model(&mut project);

    let run = challenge(&project, &archive, &["--no-mutants"]).exits(3).says(&["is refused", "There is no verdict"]);

    assert_eq!(result(&run)["broken"][0]["test"], "test_a_plain_century", "{}", run.text);
}

#[test]
fn tests_see_only_the_named_variables_end_within_their_limits_and_install_no_made_up_package() {
    let archive = Archive::read("tasks/shipping");
    let Some(mut project) = archive.project() else { return };
    project.environment.extend([("NAMED", "yes".into()), ("UNNAMED", "yes".into())]);
    project.write("shipping.py", "import os\n\ndef fee(cents):\n    open('ran', 'w')\n    while cents == 1:\n        pass\n    return sorted(it for it in os.environ if 'NAMED' in it)\n");
    let tests = project.outside("given.py");
    let cases = [
        ("variables", "assert fee(0) == ['NAMED']"),
        ("an_endless_loop", "assert fee(1) == 499"),
        ("a_package", "import no_such_helper\n    assert no_such_helper.of(fee(0)) == 1"),
    ];
    let cases: String = cases.iter().map(|(name, body)| format!("\ndef test_{name}():\n    {body}\n")).collect();
    std::fs::write(&tests, format!("from shipping import fee\n{cases}")).unwrap();

    let run = challenge(
        &project,
        &archive,
        &["--tests", tests.to_str().unwrap(), "--env", "NAMED", "--time-limit", "2", "--no-mutants"],
    );

    let run = run.exits(1).says(&["--allow-package no_such_helper", "Variables passed on: NAMED."]);
    let found = result(&run);
    assert_eq!(found["passed"], serde_json::json!(["test_variables"]), "{}", run.text);
    assert_eq!(
        (&found["findings"][0]["test"], &found["broken"][0]["test"]),
        (&"test_an_endless_loop".into(), &"test_a_package".into())
    );
    assert!(!project.path("ran").exists() && found["installed"] == serde_json::json!([]));
}

#[test]
fn after_three_crashes_the_remaining_tests_are_not_run() {
    let python = |it| format!("def test_{it}():\n    assert fee({it}) == 499\n");
    let java = |it| format!("@Test void shifts{it}() {{ assertEquals({it}, Clock.shift({it}, 0)); }}\n");
    let (python, java): (String, String) = ((0..6).map(python).collect(), (0..6).map(java).collect());
    let java_imports = "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;";
    let clock = "package time;\npublic class Clock { public static int shift(int a, int b) { while (true) {} } }";
    for (task, (code_file, code), file, tests) in [
        (
            "shipping",
            ("shipping.py", "import os\n\ndef fee(cents):\n    os._exit(1)\n"),
            "given.py",
            format!("from shipping import fee\n{python}"),
        ),
        (
            "clock",
            ("src/main/java/time/Clock.java", clock),
            "Given.java",
            format!("{java_imports}\nclass ClockTest {{\n{java}}}"),
        ),
    ] {
        let archive = Archive::read(&format!("tasks/{task}"));
        let Some(project) = archive.project() else { continue };
        project.write(code_file, code);
        std::fs::write(project.outside(file), tests).unwrap();

        let given = project.outside(file);
        let run = challenge(&project, &archive, &["--tests", given.to_str().unwrap(), "--time-limit", "1"]).exits(1);

        let counts = ["findings", "broken"].map(|list| result(&run)[list].as_array().unwrap().len());
        assert_eq!(counts, [3, 3], "{}", run.text);
    }
}

/// Each waits for the other to have begun, so the run ends only if they work at the same time.
#[test]
fn the_coder_and_an_agent_work_at_the_same_time_and_the_agent_is_kept_from_the_project() {
    let archive = Archive::read("tasks/shipping");
    let Some(project) = archive.project() else { return };
    let (meeting, agent) = (project.outside(""), project.outside("agent"));
    std::fs::rename(project.path("shipping.py"), project.outside("shipping.py")).unwrap();
    std::fs::write(project.outside("reply"), archive.text("reply 1")).unwrap();
    let meet = |own: &str, other: &str| {
        format!(
            "cd '{}'; touch {own}; for i in $(seq 600); do [ -e {other} ] && break; sleep 0.1; done; [ -e {other} ]",
            meeting.display()
        )
    };
    std::fs::write(&agent, format!("#!/bin/sh\n{} && ls 'my project' > seen; cat reply\n", meet("tester", "coder")))
        .unwrap();
    std::fs::set_permissions(&agent, PermissionsExt::from_mode(0o755)).unwrap();
    project.write("antigen.yml", &format!("command: {}\n", agent.display()));
    let coder = format!("{} && cp shipping.py 'my project'", meet("coder", "tester"));

    let run =
        challenge(&project, &archive, &["--tester", "command", "--with", &coder, "--no-mutants", "--keep"]).exits(0);

    let is_blind = std::fs::read_to_string(project.outside("seen")).unwrap().is_empty();
    assert_eq!(result(&run)["confinement"]["tester_is_blind"], is_blind);
    assert!(project.read("test_shipping_challenge.py").contains("fee(5000) == 0"));
}

#[test]
fn a_change_is_challenged_from_its_diff() {
    let archive = Archive::read("tasks/shipping");
    let Some(mut project) = archive.project() else { return };
    project.commit();
    spoil(&project, &archive);
    let model = archive.with("reply 1", &archive.text("reply 1").replace("# task:", "# change:")).model(&mut project);

    project.run_line("challenge --diff --no-mutants").exits(1).says(&["input:    fee(5000)"]);

    assert!(model.asked()[0].user.contains("+    return 0 if cents > 5000"), "{}", model.asked()[0].user);
}
