//! Which tests are fit to judge, and which are brittle.

use std::sync::atomic::Ordering::Relaxed;

use antigen_runner::FailureCause::*;

use super::harness::{Client, End, FAILS, Harness, check, counter, ending_in, looks};
use super::{asked, notes, only_null, verdicts};

const NO_FIT_TEST: &str = "inconclusive (no test that received the reply is fit to judge)";

#[tokio::test]
async fn a_failure_that_does_not_come_again_sets_the_test_aside() {
    let report = Harness::new().test("T.it", ending_in(&[5], FAILS)).judge_with(only_null).await;
    assert_eq!(verdicts(&report), NO_FIT_TEST);
    assert_eq!(notes(&report.set_aside), "T.it: It is flaky: it failed on a fault once, and passed the next time");

    let among_misses = Harness::new().test("T.it", ending_in(&[6], FAILS)).judge().await;
    assert_eq!(verdicts(&among_misses), [NO_FIT_TEST; 3].join(", "));
}

#[tokio::test]
async fn a_test_that_has_come_to_fail_on_anything_loses_its_catches_to_the_others() {
    let runs = counter();
    let harness = Harness::new().test("T.decays", move |it| check(it.get("/a").is_object() && runs() < 5));
    let report = harness.test("T.looks", looks).judge().await;

    assert_eq!((&*verdicts(&report), &*asked(&report)), ("escaped, escaped, escaped", "looks, looks, looks"));
    assert_eq!(notes(&report.set_aside), "T.decays: It is flaky, or leaves state behind. With no fault, it failed: no");
}

#[tokio::test]
async fn a_failure_before_the_fault_arrives_sets_the_test_aside() {
    for (starts_clean, failing, is_aside) in [(true, 5..6, true), (false, 5..6, false), (false, 5..7, true)] {
        let runs = counter();
        let mut harness = Harness::new().test("T.it", move |it| check(!failing.contains(&runs()) && it.has_id()));
        harness.starts_clean = starts_clean;
        let report = harness.judge_with(only_null).await;

        assert_eq!(verdicts(&report), if is_aside { NO_FIT_TEST } else { "caught" });
        assert_eq!(notes(&report.set_aside).contains("Before any fault, it failed: no"), is_aside);
        assert!(harness.count("replace") > 0);
    }
}

#[tokio::test]
async fn what_one_fault_leaves_in_a_worker_is_not_taken_for_a_catch_of_the_next() {
    let spoils = |it: &Client| {
        let reply = it.get("/a");
        check(it.state.fetch_add(usize::from(!reply["id"].is_number()), Relaxed) == 0)
    };
    let mut harness = Harness::new().replying(r#"{"id":1,"n":2}"#).test("T.spoils", spoils);
    harness = harness.test("T.checks", |it| check(it.get("/a")["n"].is_number())).test("T.looks", looks);
    harness.starts_clean = false;
    let report = harness.judge_with(only_null).await;

    assert_eq!((&*verdicts(&report), &*notes(&report.set_aside)), ("escaped, caught", ""));
    assert_eq!(asked(&report), "spoils checks looks, spoils checks");
}

#[tokio::test]
async fn where_state_stays_each_catch_is_made_again_after_a_control() {
    let mut harness = Harness::new().test("T.looks", looks).test("T.checks", |it| check(it.has_id()));
    harness.starts_clean = false;
    let report = harness.judge().await;

    assert_eq!((&*verdicts(&report), &*asked(&report)), ("caught, caught, caught", "looks checks, checks, checks"));
    assert_eq!((harness.count("T.checks"), harness.count("T.looks")), (2 + 3 * 3, 2 + 1));
}

#[tokio::test]
async fn a_control_is_repeated_only_for_trouble_that_may_be_chance() {
    let refusal = "T.it: It does not pass against the recording (validation.liveFallback would try the server): ";
    for (runs, end, problem) in [
        (&[3, 4][..], End::Fails(Environment), None),
        (&[3, 4, 5], End::Fails(Environment), Some("no")),
        (&[3], FAILS, Some("no")),
        (&[3], End::Skips, Some("it was skipped")),
        (&[3], End::Hangs, Some("the run timed out")),
        (&[3], End::Crashes, Some("its process ended: gone")),
    ] {
        let report = Harness::new().test("T.it", ending_in(runs, end)).judge_with(only_null).await;
        assert_eq!(notes(&report.set_aside), problem.map_or(String::new(), |it| format!("{refusal}{it}")));
    }
}

#[tokio::test]
async fn a_test_that_leans_on_those_before_it_is_run_with_them() {
    for is_ordered in [false, true] {
        let mut harness = Harness::new()
            .test("Other.it", |_| End::Passes)
            .test("T.first", |it| check(it.state.fetch_add(1, Relaxed) == 0))
            .test("T.second", |it| check(it.state.load(Relaxed) == 1 && it.has_id()))
            .test("T.third", |_| End::Passes);
        harness.is_ordered = is_ordered;
        let report = harness.judge_with(only_null).await;

        assert_eq!((&*verdicts(&report), &*asked(&report), &*notes(&report.set_aside)), ("caught", "second", ""));
        // With no declared order, it is first tried alone.
        assert_eq!(
            (harness.count("Other.it"), harness.count("T.third"), harness.count("T.second")),
            (1, 1 + usize::from(is_ordered), 7 - usize::from(!is_ordered))
        );
    }
}

#[tokio::test]
async fn a_test_that_cannot_be_replayed_is_judged_live_only_on_request() {
    // The server answers with what it was sent, turned round, which no recording can follow.
    let harness =
        Harness::new().serving(|_, sent| (200, format!(r#"{{"id":"{}"}}"#, sent.chars().rev().collect::<String>())));
    let runs = counter();
    let harness = harness.test("T.it", move |it| {
        let word = format!("ab{}", runs());
        check(it.send("POST /a", &word).1.contains(&word.chars().rev().collect::<String>()))
    });
    assert_eq!(verdicts(&harness.judge_with(only_null).await), NO_FIT_TEST);

    let live = harness.judge_with(|settings| {
        only_null(settings);
        settings.config.validation.live_fallback = true;
    });
    assert_eq!(verdicts(&live.await), "caught");
}

#[tokio::test]
async fn a_test_that_fails_on_a_harmless_change_is_brittle_or_if_a_persons_strict() {
    let text = |it: &Client| it.send("GET /a", "").1;
    let harness = Harness::new()
        .replying(r#"{"id":1,"n":2}"#)
        .test("T.order", move |it| check(text(it).trim_start_matches(['{', ' ', '\n']).starts_with("\"id\"")))
        .test("T.space", move |it| check(!text(it).contains('\n')))
        .test("T.size", |it| check(it.get("/a").as_object().unwrap().len() <= 2))
        .test("T.slow", move |it| if text(it).contains('\n') { End::Fails(TimeLimit) } else { End::Passes })
        .test("T.strays", move |it| check(!text(it).contains('\n') || it.send("PUT /a", "").0 == 200))
        .test("T.fine", looks);
    let brittle = "T.order: It fails when the keys of a reply come in another order: no\n\
                   T.space: It fails when the white space of a reply changes: no";
    let strict = "T.size: It fails when a reply gains a field: no";

    let report = harness.judge_with(only_null).await;
    assert_eq!((notes(&report.brittle), notes(&report.strict)), (format!("{brittle}\n{strict}"), String::new()));
    assert_eq!(report.shortfalls.last().unwrap(), "3 of 6 tests are brittle");
    let report = harness.judge_with(|settings| settings.users_classes = vec!["T".into()]).await;
    assert_eq!((&*notes(&report.brittle), &*notes(&report.strict)), (brittle, strict));
}

#[tokio::test]
async fn the_body_of_an_error_is_given_no_harmless_change() {
    let harness = Harness::new().serving(|_, _| (404, r#"{"id":1}"#.into()));
    let report = harness.test("T.it", |it| check(it.send("GET /a", "").1 == r#"{"id":1}"#)).judge().await;
    assert_eq!((&*notes(&report.brittle), report.score.operations.reached), ("", 0));
}

#[tokio::test]
async fn a_flaky_test_is_not_called_brittle() {
    let report = Harness::new().test("T.it", ending_in(&[4, 5, 6, 7, 8], FAILS)).judge().await;
    assert_eq!((report.brittle.len(), report.set_aside.len()), (0, 1));
}

#[tokio::test]
async fn a_test_that_fails_its_second_live_run_is_brittle_and_must_pass_many_controls() {
    let report = Harness::new().test("T.it", ending_in(&[2], FAILS)).judge_with(only_null).await;
    assert_eq!(notes(&report.brittle), "T.it: It fails when the suite is run a second time: no");
    assert_eq!(verdicts(&report), "escaped");

    let harness = Harness::new().test("T.it", ending_in(&[2, 12], FAILS));
    assert_eq!((&*verdicts(&harness.judge_with(only_null).await), harness.count("T.it")), (NO_FIT_TEST, 10));
}
