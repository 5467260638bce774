use antigen_events::{Finding, TestName};
use serde_json::Value;

use super::*;
use crate::{Detail, Goal, Line, Sample, Verdict};

const HOSTILE: &str = "<script>\"&|]]>\u{1b}";

fn published() -> tempfile::TempDir {
    let test = TestName { class: "a.UserTest".into(), method: HOSTILE.into() };
    let fault = |(field, verdict, gated): (&str, Verdict, bool)| Judged {
        id: format!("GET /users 200 {field} null_field"),
        method: "GET".into(),
        path: "/users".into(),
        status: 200,
        field: field.into(),
        fault: "null_field".into(),
        gated,
        verdict,
        reason: matches!(verdict, Verdict::Inconclusive | Verdict::Excused).then(|| HOSTILE.into()),
        tests: vec![Detail { test: test.clone(), caught: verdict == Verdict::Caught, error: None, location: None }],
        ..Judged::default()
    };
    let faults = [
        ("id", Verdict::Caught, true),
        (HOSTILE, Verdict::Escaped, true),
        ("slow", Verdict::Inconclusive, true),
        ("note", Verdict::Excused, true),
        ("spare", Verdict::Escaped, false),
    ];
    let lines =
        faults.iter().map(|(field, ..)| Line { text: format!("  {field}"), field: Some(field.to_string()) }).collect();
    let position = Some(SourceLine { file: "my api.yaml".into(), line: 7 });
    let replies = vec![Sample { reply: "GET /users 200".into(), place: position, lines }];
    let mut report = Report { faults: faults.map(fault).into(), replies, ..Report::default() };
    let text = || HOSTILE.to_owned();
    let finding = Finding { summary: text(), cause: text(), curl: text(), test: text(), ..Finding::default() };
    report.add_findings(vec![finding], |_| Some(text()));
    report.settle(&Goal::default());

    let folder = tempfile::tempdir().unwrap();
    let fallback_location = SourceLine { file: "build.gradle".into(), line: 1 };
    let destination = Destination {
        project: folder.path(),
        folder: folder.path(),
        fallback_location,
        replay_options: String::new(),
        fails_on_findings: false,
    };
    publish(&report, &destination).unwrap();
    folder
}

fn read(name: &str) -> String {
    std::fs::read_to_string(published().path().join(name)).unwrap()
}

#[test]
fn junit_xml_is_well_formed_and_holds_the_gate_and_the_findings_alone() {
    let text = read("junit.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["testcase", "failure", "error", "skipped"].map(count), [5, 1, 1, 2]);
}

#[test]
fn sarif_points_at_the_line_of_the_spec() {
    let sarif: Value = serde_json::from_str(&read("report.sarif")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let location = &results[1]["locations"][0]["physicalLocation"];
    let alerts: std::collections::HashSet<_> =
        results.iter().map(|it| it["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap()).collect();
    assert_eq!((results.len(), alerts.len()), (3, 3));
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "build.gradle");
    assert_eq!(
        (&location["artifactLocation"]["uri"], &location["region"]["startLine"]),
        (&"my%20api.yaml".into(), &7.into())
    );
}

#[test]
fn strykers_score_is_the_detection_rate() {
    let stryker: Value = serde_json::from_str(&read("mutation.json")).unwrap();
    let mutants = stryker["files"]["users/GET 200.json"]["mutants"].as_array().unwrap();
    let found: Vec<_> =
        mutants.iter().map(|it| format!("{} {}", it["location"]["start"]["line"], it["status"])).collect();
    assert_eq!(found, [r#"1 "Killed""#, r#"2 "Survived""#, r#"3 "NoCoverage""#, r#"4 "Ignored""#]);
}

#[test]
fn a_servers_text_stays_text() {
    assert!(!read("index.html").contains("<script"));
    assert!(read("summary.md").contains(r#"| GET /users 200 | \<script\>"\&\|\]\]\>"#));
}

#[test]
fn a_report_opens_whole_and_a_later_version_is_refused() {
    let folder = published();
    let (file, copy) = (folder.path().join(REPORT_FILE), folder.path().join("copy.json"));
    Report::read(&file).unwrap().write(&copy).unwrap();
    assert_eq!(std::fs::read(&copy).unwrap(), std::fs::read(&file).unwrap());

    files::write(&file, r#"{"version": 2, "faults": 3}"#).unwrap();
    assert_eq!(Report::read(&file).unwrap_err().hint.unwrap(), "Upgrade Antigen.");
}

#[test]
fn a_stored_report_of_version_1_opens_whole() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/report-1.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert_holds(&serde_json::to_value(Report::read(&file).unwrap()).unwrap(), &stored);
}

/// A newer report may have more keys.
fn assert_holds(whole: &Value, part: &Value) {
    match part.as_object() {
        Some(members) => members.iter().for_each(|(key, value)| assert_holds(&whole[key], value)),
        None => assert_eq!(whole, part),
    }
}
