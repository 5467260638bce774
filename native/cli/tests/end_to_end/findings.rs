//! Suspected bugs, from a scripted model's failing tests and from people's suites, and the gates of `simulate`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::libraries::provided;
use crate::support::lockers::{Bug, Lockers};
use crate::support::project::{OUTPUT, Project};
use crate::support::strict_server::{KEY, Say, StrictServer, code};
use crate::support::{fixture, fixture_text};

const REQUIREMENTS: &str = "requirements: [A negative floor is rejected with 400, A deleted locker is gone, Locker names are unique, The fee is 40]";
const CHECK: &str = r#"
import json, os, urllib.request
def get(path): return json.load(urllib.request.urlopen(os.environ["API_BASE_URL"] + path))
get("/hours"), get("/hours")
"#;

#[test]
fn a_models_failing_test_is_kept_disabled_if_the_api_is_wrong_and_enabled_once_the_api_is_fixed() {
    let (server, mut project) = Lockers::with_project(&format!("{REQUIREMENTS}\nvalidation: {{heldOut: false}}"));
    server.set_bugs(&[Bug::AcceptsNegativeFloor, Bug::SkipsFloor13, Bug::Overcharges]);
    let first = fixture_text("drafts/locker-flows.txt");
    // Asked again, it gives in to the server: under the same names, and under new ones.
    let weakened =
        first.replace("statusCode(400)", "statusCode(201)").replace("equalTo(13)", "equalTo(locker.path(\"floor\"))");
    let renamed = weakened.replace("void rejects", "void takes").replace("void moves", "void neverMoves");
    let replies = std::sync::Mutex::new(vec![renamed, weakened, first]);
    let model = StrictServer::start(move |asked, _| {
        let next = asked.user.contains("class LockerFlowTest").then(|| replies.lock().unwrap().pop());
        next.flatten().map_or(Say::Text("NOTHING TO ADD".into()), |reply| code(&reply))
    });
    project.environment = vec![("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())];
    let flows = |project: &Project| project.read(&format!("{OUTPUT}/LockerFlowTest.java"));

    let run = project.run(&["generate", "--max-retries", "3"]).exits(0).says(&[
        "Rejected:\n  - LockerFlowTest.expectsATeapot",
        "takesANegativeFloor: It expects a suspected bug",
        "neverMovesToAnyFloor: It expects a suspected bug",
        "[lost_write] PUT /lockers/{id} does not store floor",
        "curl -X PUT \"$API_BASE_URL\"'/lockers/5",
        "[violated_requirement] POST /lockers violates the requirement: A negative floor",
        "=== SUCCESS ===\nFindings: 3 suspected bugs, 0 waived",
    ]);

    assert_eq!(run.summary()["findings"], json!({"total": 3, "waived": 0}));
    let requirements = run.report()["requirements"].as_array().unwrap();
    assert_eq!(
        requirements.iter().map(|it| &it["status"]).collect::<Vec<_>>(),
        ["violated", "covered", "untested", "violated"]
    );
    assert_eq!(requirements[2]["reason"], "LockerFlowTest.keepsTheName claims it, but sends nothing twice.");
    let buggy = flows(&project);
    assert_eq!(buggy.matches("    @Disabled(\"Suspected bug: ").count(), 3, "{buggy}");
    assert!(
        buggy.contains("statusCode(400)") && buggy.contains("equalTo(13)") && !buggy.contains("void takes"),
        "{buggy}"
    );
    assert!(model.asked().iter().all(|it| !it.user.contains("- movesToAnyFloor") && !it.user.contains("- R1")));

    server.set_bugs(&[]);
    let run = project.run(&["generate", "--author", "builtin", "--fail-on-findings"]).exits(0).says(&[
        "LockerFlowTest.chargesTheFee, LockerFlowTest.movesToAnyFloor, LockerFlowTest.rejectsANegativeFloor\n      It is enabled, because it passes now.",
    ]);
    assert_eq!(run.report()["requirements"][0]["status"], "covered");
    assert!(!flows(&project).contains("Disabled"));
    let plain = project.read(&format!("{OUTPUT}/LockerApiTest.java"));
    assert!(!plain.contains(r#""fee", equalTo"#), "only the requirement says what the fee is: {plain}");
}

#[test]
fn simulate_counts_gates_and_waives_its_findings_through_shards_and_obeys_each_threshold() {
    let (server, project) = Lockers::with_project("");
    server.set_bugs(&[Bug::ForgetsOpens]);
    project.write("check.py", CHECK);
    let settings = project.read("antigen.yml");
    let simulate =
        |options: &str| project.run_line(&format!("simulate --no-held-out {options} -- python3 -S check.py"));
    let report = |name: &str| project.read(&format!("build/reports/antigen/{name}"));

    let run = simulate("--threshold 0").exits(0).says(&[
        "[schema_mismatch] GET /hours 200: opens is sometimes null",
        "curl -X GET \"$API_BASE_URL\"'/hours'",
        "=== SUCCESS ===\nFindings: 1 suspected bug, 0 waived",
    ]);
    assert_eq!(run.report()["score"]["findings"], json!({"total": 1, "waived": 0}));
    assert_eq!(run.faults("assertion")["GET /hours 200 opens missing_field"], "a check that opens is present");
    assert!(report("summary.md").starts_with(
        "## Antigen: 0.0% of faults caught, 0.0% of behaviours guarded, 1 of 5 operations reached, 1 suspected bug\n"
    ));
    assert!(report("junit.xml").contains(r#"<testsuite name="Findings" tests="1" failures="1""#));
    check_first_screen(&project);

    simulate("--record recording.json").exits(0);
    for shard in ["1/2", "2/2"] {
        simulate(&format!("--recording recording.json --shard {shard} --fail-on-findings")).exits(0);
    }
    project.run_line("merge --threshold 0 --fail-on-findings").exits(1).says(&["1 finding is not waived"]);
    assert!(report("index.html").contains("1 finding is not waived"));

    let waiver = "waive: [{operation: GET /hours, finding: schema_mismatch, cause: opens *, reason: Known}]";
    project.write(
        "antigen.yml",
        &format!("{settings}{waiver}\nvalidation: {{failOnFindings: true, operationsThreshold: 50%}}"),
    );
    let run = simulate("--threshold 0").exits(1);
    assert_eq!(run.summary()["message"], "1 of 5 operations were reached, and the goal is 50%.");
    assert_eq!(run.summary()["findings"], json!({"total": 1, "waived": 1}));
    let sarif: Value = serde_json::from_str(&report("report.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["suppressions"][0]["justification"], "Known");
}

#[test]
fn a_baseline_fails_when_the_check_that_caught_a_fault_is_gone() {
    let project = Project::new();
    let check = |path: &str| {
        format!("assert.equal((await (await fetch(process.env.API_BASE_URL + '{path}')).json()).unused, 'x');\n")
    };
    let simulate = |checks: &[String], options: &str| {
        project.write("check.mjs", &format!("import assert from 'node:assert';\n{}", checks.concat()));
        let url = &project.server.url;
        project.run_line(&format!(
            "simulate --base-url {url} --no-held-out --faults null_field {options} -- node check.mjs"
        ))
    };
    let first = simulate(&[check("/tides"), check("/winds")], "--threshold 0").exits(0);
    assert_eq!(first.faults("assertion")["GET /tides 200 name null_field"], "a check that name is a string");
    project.write("baseline.json", &first.report().to_string());

    simulate(&[check("/tides")], "--baseline baseline.json")
        .exits(1)
        .says(&["Caught in the baseline, and no longer tested:\n  - GET /winds 200 unused null_field"]);
}

fn check_first_screen(project: &Project) {
    let Some(modules) = provided("ANTIGEN_TEST_CHROMIUM").and(provided("ANTIGEN_TEST_NODE_MODULES")) else { return };
    let mut check = Command::new("node");
    check.arg(fixture("check-first-screen.cjs")).arg(project.path("build/reports/antigen/index.html"));
    let output = check.env("NODE_PATH", modules).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
