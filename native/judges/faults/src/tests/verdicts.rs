//! What counts as a catch.

use std::time::Duration;

use antigen_runner::FailureCause::*;

use super::harness::{Client, End, FAILS, Harness, check, counter};
use super::{asked, notes, only_null, verdicts};

/// The verdict on a test that goes on like this once it has received a null.
async fn after_a_null(rest: impl Fn(&Client) -> End + Send + Sync + 'static) -> String {
    let harness = Harness::new().test("T.it", move |it| if it.has_id() { End::Passes } else { rest(it) });
    verdicts(&harness.judge_with(only_null).await)
}

#[tokio::test]
async fn a_field_that_is_checked_is_caught_and_any_other_escapes() {
    let harness = Harness::new().replying(r#"{"id":1,"n":2}"#).test("T.it", |it| check(it.has_id()));
    let report = harness.judge().await;

    assert_eq!(verdicts(&report), "caught, caught, caught, escaped, escaped, escaped");
    let (caught, escaped) = (&report.faults[1], &report.faults[4]);
    assert_eq!((&*caught.id, &caught.assertion, caught.reused), ("GET /a 200 id null_field", &None, false));
    assert_eq!((caught.tests[0].error.as_deref(), caught.tests[0].location.as_deref()), (Some("no"), Some("T:1")));
    assert_eq!(escaped.assertion.as_deref(), Some("a check that n is a number"));
    assert_eq!(report.shortfalls, ["The fault detection rate is 50.0%, and the goal is 100%"]);
    assert_eq!((report.score.operations.reached, report.score.tests.total, report.held_out), (1, 1, None));
    // Two controls, the harmless changes, and each fault once: a field's faults bear each other out.
    assert_eq!(harness.count("T.it"), 9);
}

#[tokio::test]
async fn a_fault_leaves_the_same_field_of_another_reply_alone() {
    let harness = Harness::new().test("T.it", |it| check(it.get("/b").is_object() && it.has_id()));
    let report = harness.judge_with(only_null).await;
    assert_eq!((&*report.faults[1].id, &*verdicts(&report)), ("GET /b 200 id null_field", "caught, escaped"));
}

#[tokio::test]
async fn only_a_failure_of_the_tests_own_is_a_catch() {
    let busy = "inconclusive (T.it: the test failed as on a busy machine: no)";
    for (end, verdict) in [
        (FAILS, "caught"),
        (End::Fails(CleanUp), "escaped"),
        (End::Skips, "escaped"),
        (End::Fails(Environment), busy),
        (End::Fails(TimeLimit), busy),
        (End::Fails(PortInUse), busy),
        (End::Hangs, "inconclusive (T.it: the test timed out)"),
        (End::Crashes, "inconclusive (T.it: the test ended its process)"),
    ] {
        assert_eq!(after_a_null(move |_| end).await, verdict);
    }
}

#[tokio::test]
async fn only_a_crash_is_given_a_second_run() {
    for (end, runs, verdict) in
        [(End::Crashes, 1, "caught"), (End::Crashes, 2, "inconclusive"), (End::Hangs, 1, "inconclusive")]
    {
        let nulls = counter();
        assert!(after_a_null(move |_| if nulls() <= runs { end } else { FAILS }).await.starts_with(verdict));
    }
}

#[tokio::test]
async fn a_test_that_polls_until_it_gives_up_has_caught_the_fault() {
    let polls = |cause| move |it: &Client| if it.has_id() { End::Passes } else { End::Fails(cause) };
    assert_eq!(after_a_null(polls(TimeLimit)).await, "caught");
    assert!(after_a_null(polls(Environment)).await.starts_with("inconclusive"));
}

#[tokio::test]
async fn asking_twice_before_the_fault_is_no_polling() {
    let harness = Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1}"# } else { "{}" }.into()));
    let harness = harness.test("T.it", |it| {
        (0..if it.is_live { 1 } else { 2 }).for_each(|_| drop(it.get("/b")));
        if it.has_id() { End::Passes } else { End::Fails(TimeLimit) }
    });
    assert_eq!(
        verdicts(&harness.judge_with(only_null).await),
        "inconclusive (T.it: the test failed as on a busy machine: no)"
    );
}

#[tokio::test]
async fn a_failure_on_a_reply_that_no_server_gave_is_no_catch() {
    let strays = |line: &'static str| move |it: &Client| check(it.send(line, "").0 == 200);
    assert_eq!(
        after_a_null(strays("POST /a")).await,
        "inconclusive (T.it: the test accepted the reply; it then sent a POST /a that was never recorded)"
    );

    let harness =
        Harness::new().test("T.it", move |it| if it.has_id() { End::Passes } else { strays("DELETE /a")(it) });
    let excluding = harness.judge_with(|settings| {
        only_null(settings);
        settings.target.exclusions.add("DELETE *").unwrap();
    });
    assert!(verdicts(&excluding.await).ends_with("it then called something that is not allowed)"));
    // It is not repeated, as no control showed anything new.
    assert_eq!(harness.count("T.it"), 4);
}

#[tokio::test]
async fn a_failure_after_a_write_that_the_fault_made_it_skip_is_no_catch() {
    let harness = Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1}"# } else { "{}" }.into()));
    let harness = harness.test("T.it", |it| {
        let has_id = it.has_id();
        if has_id {
            it.send("PUT /b/c", "");
        }
        it.get("/b/c");
        check(has_id)
    });
    assert!(
        verdicts(&harness.judge_with(only_null).await).ends_with("left out a write that came before its GET /b/c)")
    );
}

#[tokio::test]
async fn a_faulted_id_in_a_path_finds_nothing_as_on_a_real_server() {
    let harness = Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1}"# } else { "{}" }.into()));
    let harness = harness.test("T.it", |it| {
        let id = it.get("/a")["id"].to_string().replace('"', "");
        check(it.send(&format!("GET /a/{id}"), "").0 == 200)
    });
    assert_eq!(verdicts(&harness.judge().await), "caught, caught, caught");
}

#[tokio::test]
async fn a_test_that_never_asks_for_the_reply_has_missed_nothing() {
    let runs = counter();
    let harness = Harness::new().test("T.it", move |it| check(runs() > 4 || it.has_id()));
    assert_eq!(
        verdicts(&harness.judge_with(only_null).await),
        "inconclusive (T.it: the test did not ask for the reply)"
    );
}

#[tokio::test]
async fn a_value_that_first_varies_late_is_learnt_from_a_control() {
    for is_after_the_fault in [false, true] {
        let runs = counter();
        let harness =
            Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1}"# } else { "{}" }.into()));
        let harness = harness.test("T.it", move |it| {
            let has_id = is_after_the_fault.then(|| it.has_id());
            it.send("POST /b", &format!(r#"{{"minute":"at {}"}}"#, runs().max(4)));
            check(has_id.unwrap_or_else(|| it.has_id()))
        });
        // One control is enough: it costs two runs more than a plain catch.
        assert_eq!((&*verdicts(&harness.judge_with(only_null).await), harness.count("T.it")), ("caught", 7));
    }
}

#[tokio::test]
async fn a_test_that_varies_anew_each_time_has_no_verdict() {
    let runs = counter();
    let harness = Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1}"# } else { "{}" }.into()));
    let harness = harness.test("T.it", move |it| {
        let run = runs();
        let values: Vec<_> = (0..12).map(|index| usize::from(run > 4 && index == run)).collect();
        it.send("POST /b", &format!("{values:?}"));
        check(it.has_id())
    });
    let verdict = verdicts(&harness.judge_with(only_null).await);
    assert_eq!(verdict, "inconclusive (T.it: the test's own values vary too much to replay)");
}

#[tokio::test]
async fn the_likeliest_catcher_is_asked_first_and_no_one_after_a_catch() {
    let harness =
        Harness::new().serving(|line, _| (200, if line == "GET /a" { r#"{"id":1,"n":2}"# } else { "{}" }.into()));
    let harness = harness
        .test("T.goesOn", |it| check(it.has_id() && it.send("POST /b", "").0 == 200))
        .test("T.cleansUp", |it| check(it.get("/a").is_object() && it.send("DELETE /b", "").0 == 200))
        .test("T.looks", |it| check(it.get("/a").is_object()))
        .test("T.longest", |it| check(it.has_id() && it.get("/b").is_object() && it.get("/b").is_object()));
    let report = harness.judge_with(only_null).await;

    assert_eq!(verdicts(&report), "caught, escaped");
    assert_eq!(asked(&report), "looks cleansUp goesOn, goesOn looks cleansUp longest");
}

#[tokio::test]
async fn one_catch_outweighs_a_doubt_and_one_doubt_a_miss() {
    let hangs = |it: &Client| if it.has_id() { End::Passes } else { End::Hangs };
    let doubted = Harness::new().test("T.looks", |it| check(it.get("/a").is_object())).test("T.hangs", hangs);
    assert_eq!(verdicts(&doubted.judge_with(only_null).await), "inconclusive (T.hangs: the test timed out)");
    assert!(doubted.report().faults[0].assertion.is_some());
    assert_eq!(verdicts(&doubted.test("T.checks", |it| check(it.has_id())).judge_with(only_null).await), "caught");
}

#[tokio::test]
async fn an_excused_fault_is_put_to_no_test() {
    let calls = counter();
    let harness =
        Harness::new().serving(move |_, _| (200, if calls() == 1 { r#"{"id":1}"# } else { r#"{"id":null}"# }.into()));
    let report = harness.test("T.it", |it| check(it.get("/a").is_object())).judge_with(only_null).await;

    assert_eq!((&*verdicts(&report), &*asked(&report)), ("excused (In clean runs it is sometimes null)", ""));
    assert_eq!((&report.faults[0].assertion, report.faults[0].reused), (&None, false));
}

#[tokio::test]
async fn faults_for_which_there_is_no_time_are_inconclusive() {
    let harness = Harness::new().test("T.it", |it| {
        let has_id = it.has_id();
        std::thread::sleep(Duration::from_millis(if has_id { 0 } else { 400 }));
        check(has_id)
    });
    for limit in [0, 300] {
        let report =
            harness.judge_with(|settings| settings.config.timeouts.metatest = Duration::from_millis(limit)).await;
        assert!(verdicts(&report).ends_with("time ran out (timeouts.metatest))"), "{}", verdicts(&report));
        assert_eq!(notes(&report.brittle) + &notes(&report.set_aside), "");
        assert_eq!(harness.count("T.it") > 0, limit > 0);
    }
}
