//! Shards, and the reuse of verdicts.

use serde_json::json;

use crate::support::project::Project;

const REPORTS: &str = "build/reports/antigen";

#[test]
fn shards_of_one_recording_need_no_server_and_merge_into_the_whole() {
    let project = Project::with_tests(&["FieldsTest", "FreshValuesTest", "SharedStateTest"]);
    let whole = project.simulate_all(&[]).exits(1);
    project.simulate(&["--record", "recording.json"]).exits(0);
    let calls = project.server.calls().len();
    let shard = |shard, more: &[&str]| {
        project.simulate_all(&[&["--recording", "recording.json", "--fresh", "--shard", shard], more].concat())
    };
    let merge = |arguments: &[&str]| project.run(&[&["merge"], arguments].concat());

    merge(&[]).exits(2).says(&["There is no shard-I-of-N.json"]);
    shard("1/2", &[]).exits(0);
    merge(&[]).exits(2).says(&["Shard 2/2 is missing"]);
    shard("2/2", &["--no-held-out"]).exits(0);
    merge(&[]).exits(2).says(&["are shards of different runs"]);
    shard("2/2", &[]).exits(0);
    merge(&[REPORTS, &format!("{REPORTS}/shard-1-of-2.json")]).exits(2).says(&["are both shard 1/2"]);
    merge(&[&format!("{REPORTS}/report.json")]).exits(2).says(&["is not the report of a shard"]);

    std::fs::remove_file(project.path(&format!("{REPORTS}/report.json"))).unwrap();
    let merged = merge(&[]).exits(1);
    assert_eq!((merged.faults("verdict"), merged.summary()), (whole.faults("verdict"), whole.summary()));
    merge(&["--threshold", "20%"]).exits(0);
    assert_eq!(project.server.calls().len(), calls);

    project.write("src/test/java/NewTest.java", "class NewTest {}");
    shard("1/2", &[]).exits(2).says(&["was made with other tests"]);
    project.write("recording.json", "{");
    shard("1/2", &[]).exits(2).says(&["Cannot use the recording recording.json", "hint:"]);
}

#[test]
fn a_verdict_is_reused_only_while_all_that_it_rests_on_is_unchanged() {
    let mut project = Project::with_tests(&["FieldsTest", "OrdersTest"]);
    let simulate = |project: &Project, arguments: &[&str]| {
        let run = project.simulate(arguments);
        let mut fresh: Vec<_> =
            run.faults("reused").into_iter().filter(|(_, reused)| reused == false).map(|(id, _)| id).collect();
        fresh.iter_mut().for_each(|id| *id = id.split(' ').nth(1).unwrap().to_owned());
        fresh.dedup();
        (fresh, run)
    };
    let (all, first) = simulate(&project, &[]);
    assert_eq!(all.len(), 6);

    let (fresh, second) = simulate(&project, &[]);
    assert_eq!((fresh, second.faults("verdict")), (vec![], first.faults("verdict")));
    second.says(&["verdicts of an earlier run"]);
    assert_eq!(simulate(&project, &["--fresh"]).0, all);

    let edit = |project: &Project, file: &str, from, to| project.write(file, &project.read(file).replace(from, to));
    edit(&project, "src/test/java/OrdersTest.java", ".isInt()", " != null");
    let (fresh, weakened) = simulate(&project, &[]);
    assert_eq!(
        (fresh, &weakened.faults("verdict")["GET /orders 200 count null_field"]),
        (vec!["/orders".to_owned()], &json!("escaped"))
    );

    project.server.add_to_reply("/order-items", "added");
    assert_eq!(simulate(&project, &[]).0, ["/order-items"]);

    edit(&project, "src/test/java/Http.java", "status < 400", "status <= 399");
    assert_eq!(simulate(&project, &[]).0, all);

    project.lacks.push("assertj");
    assert_eq!(simulate(&project, &[]).0, all);
}
