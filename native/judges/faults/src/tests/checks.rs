//! The run of a suite that is already installed.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use antigen_base::{ErrorKind, Result};
use antigen_events::{Feedback, Step, TestEnd, TestRun};

use super::harness::{Client, End, FAILS, Harness, check, ending_in};
use crate::JudgeSettings;

/// Each test with how it ended, and its last exchange.
async fn ends(harness: &Harness, adjust: impl FnOnce(&mut JudgeSettings)) -> Result<Step<Vec<String>>> {
    let line = |run: TestRun| {
        let end = match run.end {
            TestEnd::Passed => "passed",
            TestEnd::Failed { .. } => "failed",
            TestEnd::Refused(_) => "refused",
            TestEnd::Unknown => "unknown",
        };
        let last = run.exchanges.last().map(|it| format!(" {} {:?}", it.operation, it.status)).unwrap_or_default();
        format!("{} {end}{last}", run.test.method)
    };
    let checked = harness.open(adjust).await.check(harness).await?;
    Ok(checked.map(|runs| runs.into_iter().map(line).collect()))
}

fn gets(path: &'static str) -> impl Fn(&Client) -> End + Send + Sync {
    move |client| check(client.send(&format!("GET {path}"), "").0 == 200)
}

#[tokio::test]
async fn a_lasting_failure_is_told_from_a_flaky_test_and_from_a_refused_call() {
    let harness = Harness::new()
        .test("T.flaky", ending_in(&[1], FAILS))
        .test("T.broken", ending_in(&[1, 2], FAILS))
        .test("T.barred", gets("/admin"));
    let ends = ends(&harness, |settings| settings.target.exclusions.add("GET /admin").unwrap()).await;
    assert_eq!(
        ends.unwrap().unwrap(),
        ["flaky passed GET /a Some(200)", "broken failed GET /a Some(200)", "barred refused"]
    );
}

#[tokio::test]
async fn a_clean_check_of_the_same_suite_stands_for_the_second_live_run() {
    // The last number counts the check, its retry and the live runs.
    for (written_again, failing_runs, requests) in [("1", &[][..], 2), ("2", &[], 3), ("1", &[1], 4)] {
        let count = Arc::new(AtomicUsize::new(0));
        let served = Arc::clone(&count);
        let mut harness = Harness::new().test("T.reads", ending_in(failing_runs, FAILS)).serving(move |_, _| {
            served.fetch_add(1, Relaxed);
            (200, r#"{"id":1}"#.into())
        });
        let mut judge = harness.open(|_| {}).await;
        judge.check(&harness).await.unwrap().unwrap();
        harness.version = written_again;
        harness.judge_suite(&mut judge).await.unwrap();
        assert_eq!(count.load(Relaxed), requests);
    }
}

#[tokio::test]
async fn a_suite_that_runs_out_of_time_blames_no_request() {
    let harness = Harness::new().test("T.slow", ending_in(&[1], End::Hangs));
    assert!(matches!(ends(&harness, |_| {}).await, Ok(Err(Feedback::Stalled(_)))));
}

#[tokio::test]
async fn the_request_that_stops_the_server_is_named_and_a_server_that_was_down_is_an_error() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        drop(listener);
        connection.read_exact(&mut [0; 4]).unwrap();
    });
    let harness = Harness::new().test("T.first", gets("/poison")).test("T.second", gets("/a"));
    let aim = |settings: &mut JudgeSettings| settings.target.base_url = Some(url.clone());

    assert_eq!(
        ends(&harness, aim).await.unwrap().unwrap(),
        ["first failed GET /poison None", "second unknown GET /a None"]
    );
    assert_eq!(ends(&harness, aim).await.unwrap_err().kind, ErrorKind::Unavailable);
}
