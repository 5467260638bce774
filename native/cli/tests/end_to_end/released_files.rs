//! What users stored with the first release still opens whole, and what their scripts read is still there.

use antigen_base::files;
use antigen_report::Report;
use serde_json::Value;

use crate::support::archive::Archive;
use crate::support::project::{OUTPUT, Project};
use crate::support::{fixture, fixture_text};

fn text(name: &str) -> String {
    fixture_text(&format!("released/{name}"))
}

fn json(name: &str) -> Value {
    serde_json::from_str(&text(name)).unwrap()
}

/// Checks that `new` has all that `old` has. `agree` compares the values that are no list and no object.
#[track_caller]
fn check_keeps(old: &Value, new: &Value, path: &str, agree: fn(&Value, &Value) -> bool) {
    let parts: Vec<(String, &Value, Option<&Value>)> = match old {
        Value::Object(members) => members.iter().map(|(key, it)| (key.clone(), it, new.get(key))).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, it)| (index.to_string(), it, new.get(index))).collect()
        }
        _ => return assert!(agree(old, new), "{path} was {old} and is {new}"),
    };
    for (key, old, new) in parts {
        check_keeps(old, new.unwrap_or_else(|| panic!("{path}.{key} is gone")), &format!("{path}.{key}"), agree);
    }
}

fn have_one_type(old: &Value, new: &Value) -> bool {
    old.is_null() || std::mem::discriminant(old) == std::mem::discriminant(new)
}

#[test]
fn its_settings_and_its_edited_suite_are_taken_over_and_the_events_keep_their_fields() {
    let mut project = Project::with_spec("");
    project.write("antigen.yml", &text("antigen.yml"));
    for name in files::list(&fixture("released/suite")).unwrap() {
        project.write(&format!("{OUTPUT}/{name}"), &text(&format!("suite/{name}")));
    }
    project.environment = vec![("NOTES_URL", project.server.url.clone()), ("NOTES_KEY", "k3y-of-the-notes".to_owned())];
    project.server.require_header("X-Api-Key", "k3y-of-the-notes");

    let run = project.run(&["generate"]).exits(0).says(&["Attempt 1/2"]);

    assert_eq!(run.summary()["faults"]["excused"], 1, "the waiver holds");
    assert!(project.read(&format!("{OUTPUT}/NoteApiTest.java")).contains("doesNotContain(\"edited by hand\")"));
    let mut edited = run.text.lines().filter(|line| line.contains("edited by hand"));
    assert!(edited.clone().count() > 0 && edited.all(|line| line.contains("NoteApiTest")), "{}", run.text);
    for line in text("events.jsonl").lines() {
        let mut old: Value = serde_json::from_str(line).unwrap();
        // These lists hold what this run happened to say and write.
        old.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut).for_each(Vec::clear);
        let new = run.events.iter().find(|new| new["event"] == old["event"] && new["stage"] == old["stage"]);
        check_keeps(
            &old,
            new.unwrap_or_else(|| panic!("no event like {old}")),
            &old["event"].to_string(),
            have_one_type,
        );
    }
}

#[test]
fn its_report_and_shards_lose_nothing_and_its_recording_gives_the_same_verdicts() {
    let project = Project::new();
    for name in ["report.json", "shard-1-of-2.json", "shard-2-of-2.json", "recording.json", "check.cjs"] {
        project.write(name, &text(name));
    }
    for name in ["report.json", "shard-1-of-2.json"] {
        let opened = serde_json::to_value(Report::read(&project.path(name)).unwrap()).unwrap();
        check_keeps(&json(name), &opened, name, Value::eq);
    }
    let old = json("report.json");
    let verdict = |fault: &Value| (fault["id"].as_str().unwrap().to_owned(), fault["verdict"].clone());
    let verdicts = old["faults"].as_array().unwrap().iter().map(verdict).collect();

    let merged = project.run_line("merge shard-1-of-2.json shard-2-of-2.json").exits(1);
    assert_eq!(merged.faults("verdict"), verdicts);

    let options = "--no-held-out --faults null_field --recording recording.json --baseline report.json";
    let replayed = project.run_line(&format!("simulate --base-url {} {options} -- node check.cjs", project.server.url));
    assert_eq!(replayed.exits(0).faults("verdict"), verdicts);
    assert_eq!(project.server.calls(), [""; 0]);
}

#[test]
fn its_saved_model_settings_are_read() {
    let project = Project::new();
    files::write(&project.outside("home/.config/antigen/llm.json"), text("llm.json")).unwrap();
    let parts = ["anthropic", "http://localhost:9", "some-model", "set (from ", "0.5", "90s", "X-Team"];
    project.run(&["config"]).exits(0).says(&parts);
}

#[test]
fn the_report_of_a_challenge_keeps_its_fields() {
    let archive = Archive::read("tasks/shipping");
    let Some(mut project) = archive.project() else { return };
    let _model = archive.model(&mut project);
    project.write("shipping.py", &archive.text("shipping.py").replace(">=", ">"));

    project.run_with_real_tools(&["challenge", "--task", archive.text("task"), "--no-mutants"]).exits(1);

    let (old, new) = (json("challenge.json"), project.read("build/reports/antigen/challenge.json"));
    let new: Value = serde_json::from_str(&new).unwrap();
    check_keeps(&old, &new, "challenge.json", have_one_type);
    for field in ["version", "verdict", "findings"] {
        check_keeps(&old[field], &new[field], field, Value::eq);
    }
}
