//! Tests that look at the times in their replies.

use std::time::SystemTime;

use super::harness::{Harness, check};

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

#[tokio::test]
async fn a_time_is_current_for_a_test_that_compares_it_with_its_clock_and_as_recorded_for_one_that_cannot_take_that() {
    let reply = |_: &str, _: &str| {
        let at = now();
        (200, format!(r#"{{"at":{at},"check":"c{}"}}"#, at % 9973))
    };
    let harness = Harness::new()
        .serving(reply)
        .test("Clock.isCurrent", |it| {
            let (before, reply) = (now(), it.get("/current"));
            check(reply["at"].as_u64().is_some_and(|at| (before..=now()).contains(&at)))
        })
        .test("Clock.isRecent", |it| check(it.get("/recent")["at"].as_u64().is_some_and(|at| now() - at < 3_600_000)))
        .test("Clock.isSigned", |it| {
            let reply = it.get("/signed");
            check(reply["at"].as_u64().is_some_and(|at| reply["check"] == format!("c{}", at % 9973)))
        });

    let report = harness.judge().await;

    assert_eq!(report.set_aside, []);
    for fault in &report.faults {
        let is_checked = fault.field == "at" || fault.path == "/signed";
        assert_eq!(fault.verdict.name(), if is_checked { "caught" } else { "escaped" }, "{}", fault.id);
    }
    assert_eq!(report.faults.len(), 3 * 7);
}
