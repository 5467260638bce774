//! What the runs against the server decide, before any fault.

use antigen_engine::Judge;
use antigen_events::Feedback;

use super::harness::{Client, End, FAILS, Harness, check, counter, ending_in, looks};
use super::{notes, only_null, verdicts};

const WEB_SOCKET: &str = "T.streams: /feed is a WebSocket, which Antigen cannot record.";

async fn failures(harness: Harness, is_fenced: bool) -> Vec<String> {
    let judge = &mut harness
        .open(|settings| {
            settings.target.is_fenced = is_fenced;
            settings.target.exclusions.add("DELETE *").unwrap();
        })
        .await;
    let Err(Feedback::TestFailures(all)) = harness.judge_suite(judge).await else { panic!("no test failed") };
    all.iter().map(ToString::to_string).collect()
}

#[tokio::test]
async fn a_persons_flaky_test_is_set_aside_and_an_authors_fails_the_attempt() {
    let harness = || Harness::new().test("T.flaky", ending_in(&[1], FAILS)).test("T.checks", |it| check(it.has_id()));
    let report = harness().judge_with(only_null).await;
    assert_eq!(verdicts(&report), "caught");
    assert_eq!(notes(&report.set_aside), "T.flaky: It is flaky. Against the server it failed, and then passed: no");

    let lasting = Harness::new().test("T.flaky", ending_in(&[1, 2], FAILS));
    for (harness, is_fenced) in [(harness(), true), (lasting, false)] {
        let feedback =
            harness.judge_suite(&mut harness.open(|it| it.target.is_fenced = is_fenced).await).await.unwrap_err();
        assert!(matches!(feedback, Feedback::TestFailures(all) if all[0].to_string() == "T.flaky (T:1): no"));
    }
}

#[tokio::test]
async fn a_clean_run_that_gives_no_result_says_why() {
    for (end, reason) in [
        (End::Hangs, "The tests timed out in T.it after 600s (timeouts.test)."),
        (End::Crashes, "The tests' process ended in T.it: gone"),
        (End::Skips, "No test ran: none was found, or all were skipped."),
    ] {
        let harness = Harness::new().test("T.it", move |_| end);
        let mut judge = harness.open(|it| it.target.is_fenced = true).await;
        assert_eq!(harness.judge_suite(&mut judge).await.unwrap_err(), Feedback::Stalled(reason.into()));
        assert_eq!(judge.take_runs()[0].is_unfinished, !matches!(end, End::Skips), "{reason}");
    }
}

#[tokio::test]
async fn a_test_whose_calls_were_not_seen_is_named() {
    let harness = Harness::new().test("T.looks", looks).test("T.idle", |_| End::Passes).test("T.skips", |_| End::Skips);
    let connects = |it: &Client| *it.other_socket.lock().unwrap() = Some("db:1".into());
    let harness = harness
        .test("T.both", move |it| (connects(it), looks(it)).1)
        .test("T.apart", move |it| (connects(it), End::Passes).1);
    let report = harness.judge_with(only_null).await;

    let apart = "It connected to db:1 with a client that is not known to speak HTTP. If that is the API, pass it as --base-url.";
    assert_eq!(notes(&report.silent), format!("T.idle: It opened no connection.\nT.apart: {apart}"));
    assert_eq!(report.score.tests.total, 4);
}

#[tokio::test]
async fn a_test_that_calls_only_another_server_is_named() {
    let other = Harness::new().serve().await;
    let line = format!("GET {other}/a");
    let harness = Harness::new().test("T.looks", looks).test("T.away", move |it| check(it.send(&line, "").0 == 200));

    let report = harness.judge_with(only_null).await;
    assert_eq!(notes(&report.silent), format!("T.away: It called only {other}, which is not the base URL."));
}

#[tokio::test]
async fn a_suite_of_one_flaky_test_is_still_reported() {
    let report = Harness::new().test("T.flaky", ending_in(&[1], FAILS)).judge().await;
    assert_eq!((report.set_aside.len(), report.score.faults.caught), (1, 0));
}

#[tokio::test]
async fn a_refused_call_is_not_forgiven_as_flakiness() {
    let runs = counter();
    let deletes_once = move |it: &Client| check(runs() > 1 || it.send("DELETE /a", "").0 > 0);
    let harness = Harness::new().test("T.flaky", ending_in(&[1], FAILS)).test("T.deletes", deletes_once);

    assert_eq!(
        failures(harness, false).await,
        ["T.deletes: DELETE /a was refused: it is excluded, so no test may call it.", "T.flaky (T:1): no"]
    );
}

#[tokio::test]
async fn what_cannot_be_recorded_sets_a_persons_test_aside_and_fails_an_authors() {
    let streams = || Harness::new().test("T.streams", |it| check(it.opens_a_socket()));
    let report = streams().test("T.looks", looks).judge_with(only_null).await;
    assert_eq!((&*notes(&report.set_aside), &*verdicts(&report)), (WEB_SOCKET, "escaped"));

    assert_eq!(failures(streams().test("T.fails", |_| FAILS), false).await, ["T.fails (T:1): no"]);
    assert_eq!(failures(streams().test("T.fails", |_| FAILS), true).await, [WEB_SOCKET, "T.fails (T:1): no"]);
    let alone = streams();
    let feedback = alone.judge_suite(&mut alone.open(|_| {}).await).await.unwrap_err();
    assert_eq!(feedback, Feedback::Stalled(format!("No test can be judged. {WEB_SOCKET}")));
}

#[tokio::test]
async fn the_authority_for_https_is_a_certificate() {
    assert!(Harness::new().open(|_| {}).await.authority().starts_with("-----BEGIN CERTIFICATE-----"));
}
