//! The ways in which one plan is worked through: again, in shares, later, or the slow way.

use std::sync::Arc;
use std::time::{Duration, Instant};

use antigen_engine::Judge;
use antigen_events::Event;
use antigen_openapi::Spec;
use antigen_report::{Goal, Report, Verdict};
use antigen_runner::{FailureCause, Mode};

use super::harness::{End, Harness, check, counter, ending_in};
use super::{asked, notes, only_null, verdicts};
use crate::{HeldOut, ReferenceSample};

fn checking_id() -> Harness {
    Harness::new().replying(r#"{"id":1,"n":2}"#).test("T.it", |it| check(it.has_id()))
}

#[tokio::test]
async fn verdicts_are_reused_until_the_test_or_the_shape_of_a_reply_changes() {
    let mut harness = checking_id();
    let first = harness.judge().await;
    harness.log.lock().unwrap().clear();
    let second = harness.clone().replying(r#"{"id":7,"n":8}"#).judge().await;
    assert_eq!((first.reused, second.reused, verdicts(&second), harness.count("T.it")), (0, 6, verdicts(&first), 2));

    assert_eq!(harness.judge_with(|settings| settings.is_fresh = true).await.reused, 0);
    harness.version = "2";
    assert_eq!(harness.judge().await.reused, 0);
    let shapes = [
        r#"{"id":1,"n":""}"#,
        r#"{"id":1,"n":"x"}"#,
        r#"{"id":1,"n":[1]}"#,
        r#"{"id":1,"n":[1,2]}"#,
        r#"{"id":1,"n":[1,true]}"#,
    ];
    for body in shapes {
        assert_eq!(harness.clone().replying(body).judge().await.reused, 0, "{body}");
    }
}

#[tokio::test]
async fn a_doubt_is_never_reused_and_nor_is_anything_where_tests_touch_a_database() {
    let hangs = Harness::new().test("T.it", |it| if it.has_id() { End::Passes } else { End::Hangs });
    let connects =
        checking_id().test("T.other", |it| (it.other_socket.lock().unwrap().replace("db:1".into()), End::Passes).1);
    for harness in [hangs, connects] {
        assert_eq!((harness.judge().await.reused, harness.judge().await.reused), (0, 0));
    }
}

#[tokio::test]
async fn a_known_catcher_is_asked_first_and_a_verdict_is_reused_only_as_a_whole() {
    let harness = Harness::new().replying(r#"{"id":1,"n":2}"#).test("T.looks", |it| check(it.get("/a").is_object()));
    harness.judge_with(only_null).await;
    let harness = harness.test("T.checks", |it| check(it.has_id()));

    let (grown, again) = (harness.judge_with(only_null).await, harness.judge_with(only_null).await);
    assert_eq!((&*asked(&grown), grown.reused), ("looks checks, checks looks", 0));
    assert_eq!((&*asked(&again), again.reused), ("checks, looks checks", 2));
}

#[tokio::test]
async fn faults_off_the_gate_are_injected_at_once_or_when_the_loop_is_over() {
    let harness = Harness::new().test("T.it", |it| check(it.send("GET /a", "").0 == 200));
    let at_once = harness.judge_with(|settings| settings.held_out = HeldOut::AtOnce).await.held_out.unwrap();
    assert_eq!((at_once.caught, at_once.total), (1, 3));

    let judge = &mut harness.open(|settings| settings.held_out = HeldOut::AtTheEnd).await;
    let judgement = harness.judge_suite(judge).await.unwrap();
    assert_eq!((judgement.held_out, judge.conclude(&judgement).await.unwrap().held_out), (None, Some(at_once)));
}

#[tokio::test]
async fn shards_share_the_fields_and_the_tests_and_merge_into_the_whole() {
    let brittle = |it: &super::harness::Client| check(!it.send("GET /a", "").1.contains('\n'));
    let harness = checking_id().test("T.one", brittle).test("T.two", brittle);
    let whole = harness.judge_with(|settings| settings.is_fresh = true).await;
    let mut files = Vec::new();
    for (shard, verdict, brittle) in [("1/2", "caught", "two"), ("2/2", "escaped", "one")] {
        let report = harness.judge_with(|settings| settings.shard = shard.parse().ok()).await;
        assert_eq!((verdicts(&report), report.shortfalls.len()), ([verdict; 3].join(", "), 0));
        assert_eq!(report.brittle.iter().map(|it| &it.test.method).collect::<Vec<_>>(), [brittle]);
        files.push(harness.folder.path().join(verdict));
        report.write(files.last().unwrap()).unwrap();
    }

    let merged = antigen_report::merge(&files, &Goal::default()).unwrap();
    assert_eq!((verdicts(&merged), merged.score), (verdicts(&whole), whole.score));
}

#[tokio::test]
async fn a_recording_is_judged_with_no_server_and_only_with_its_own_tests() {
    let mut harness = checking_id();
    let (file, judge) = (harness.folder.path().join("recording.json"), &mut harness.open(|_| {}).await);
    let (clean_run, counts) = judge.run_clean(harness.runner()).await.unwrap().unwrap();
    judge.record(clean_run, &file).await.unwrap();

    harness = harness.serving(|_, _| panic!("the server was called"));
    let report = harness.judge_with(|settings| settings.recording = Some(file.clone())).await;
    assert_eq!((counts.total, report.score.faults.caught, report.score.faults.total), (1, 3, 6));
    harness.version = "2";
    let judge = &mut harness.open(|settings| settings.recording = Some(file)).await;
    assert!(judge.run_clean(harness.runner()).await.err().unwrap().message.contains("made with other tests"));
}

#[tokio::test]
async fn a_verdict_that_differs_the_slow_way_misses_the_goal() {
    let harness = Harness::new()
        .replying(r#"{"id":1,"n":2}"#)
        .test("T.it", |it| check(it.has_id() || it.mode == Mode::Reference));
    let sampling = |size| {
        harness.judge_with(move |settings| {
            only_null(settings);
            settings.reference = Some(ReferenceSample { size, seed: 1 });
        })
    };
    let report = sampling(5).await;

    assert_eq!(
        report.reference.unwrap().disagreements,
        ["GET /a 200 id null_field: caught, and escaped in the reference run"]
    );
    assert_eq!(report.shortfalls.last().unwrap(), "1 of 2 verdicts differ in the reference run");
    assert_eq!(sampling(1).await.reference.unwrap().sampled, 1);
}

#[tokio::test]
async fn one_fault_is_replayed_by_its_name_with_what_the_tests_print() {
    let harness = Harness::new().test("T.looks", |it| check(it.get("/a").is_object()));
    let harness = harness.test("T.checks", |it| check(it.has_id())).test("T.spare", |it| check(it.has_id()));
    let replay = async |name: &str| {
        let judge = &mut harness.open(|_| {}).await;
        let (clean_run, _) = judge.run_clean(harness.runner()).await.unwrap().unwrap();
        judge.replay(clean_run, name).await
    };
    let (fault, outputs) = replay("GET /a  200 id null_field").await.unwrap();

    assert_eq!((fault.verdict, outputs.join(", ")), (Verdict::Caught, "T.looks ran, T.checks ran".into()));
    assert_eq!(
        replay("GET /a 200 id nul_field").await.unwrap_err().hint.unwrap(),
        "Did you mean 'GET /a 200 id null_field'?"
    );
}

#[tokio::test]
async fn each_test_is_probed_for_whether_it_can_fail_at_all() {
    let harness = checking_id()
        .test("T.status", |it| check(it.send("GET /a", "").0 == 200))
        .test("T.value", |it| check(it.get("/a")["n"].as_u64().is_none_or(|n| n == 2)))
        .test("T.blind", |it| (it.get("/a"), End::Passes).1)
        .test("T.idle", |_| End::Passes);
    for (probes, able) in [(true, "T.it T.status T.value T.idle"), (false, "")] {
        let judgement = harness.judge_suite(&mut harness.open(|it| it.probes_each_test = probes).await).await.unwrap();
        assert_eq!(judgement.able_to_fail.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "), able);
    }
}

#[tokio::test]
async fn the_probes_reach_the_last_value_of_a_wide_reply() {
    let fields: Vec<_> = (0..40).map(|it| format!(r#""field{it}":2"#)).collect();
    let harness = Harness::new().serving(move |_, _| (200, format!("{{{}}}", fields.join(","))));
    let harness = harness.test("T.it", |it| check(it.get("/a")["field39"].as_u64().is_none_or(|n| n == 2)));
    let judgement = harness.judge_suite(&mut harness.open(|it| it.probes_each_test = true).await).await.unwrap();
    assert_eq!(judgement.able_to_fail.len(), 1);
}

#[tokio::test]
async fn what_a_test_caught_goes_to_the_others_when_a_late_run_sets_it_aside() {
    let harness = Harness::new().test("T.it", |it| check(it.mode != Mode::Reference && it.has_id()));
    let harness = harness.test("T.looks", |it| check(it.get("/a").is_object()));
    let report = harness.judge_with(|settings| settings.reference = Some(ReferenceSample { size: 1, seed: 1 })).await;
    assert_eq!((&*verdicts(&report), report.set_aside.len()), ("escaped, escaped, escaped", 1));
}

#[tokio::test]
async fn workers_share_a_large_reply_unless_their_tests_want_one_port() {
    let fields: Vec<_> = (0..150).map(|it| format!(r#""field{it}":null"#)).collect();
    let body = format!(r#"{{"id":1,{}}}"#, fields.join(","));
    for wants_port in [false, true] {
        let (body, by_second) = (body.clone(), Arc::new(counter()));
        let count = Arc::clone(&by_second);
        let mut harness =
            Harness::new().serving(move |_, _| (200, body.clone())).test("T.it", move |it| match it.worker {
                1 if (count(), wants_port).1 => End::Fails(FailureCause::PortInUse),
                _ => check(it.has_id()),
            });
        harness.workers = 2;
        let report = harness.judge().await;

        assert_eq!((report.score.faults.caught, report.score.faults.escaped, &*notes(&report.set_aside)), (3, 150, ""));
        assert_eq!(by_second() > 2, !wants_port);
    }
}

#[tokio::test]
async fn a_second_worker_is_started_only_for_a_recording_that_earns_it() {
    for (calls, padding, is_shared) in [(4, 0, false), (5, 0, true), (1, 1500, false), (1, 2000, true)] {
        let body = format!(r#"{{"id":1,"n":"{}"}}"#, "x".repeat(padding));
        let by_second = Arc::new(counter());
        let count = Arc::clone(&by_second);
        let mut harness = Harness::new().serving(move |_, _| (200, body.clone())).test("T.it", move |it| {
            (it.worker == 1).then(&*count);
            check((0..calls).all(|call| it.get(&format!("/a/{call}")).is_object()))
        });
        harness.workers = 2;
        harness.judge().await;
        assert_eq!(by_second() > 1, is_shared, "{calls} calls, {padding} bytes");
    }
}

#[tokio::test]
async fn a_replay_is_allowed_five_seconds_and_three_times_its_live_run() {
    let (start, pause) = (Instant::now(), Duration::from_millis(50));
    let harness = Harness::new().test("T.it", move |it| {
        if it.is_live {
            std::thread::sleep(pause);
            return check(it.has_id() && it.timeout == Duration::from_secs(600));
        }
        let allowed = it.timeout.saturating_sub(Duration::from_secs(5));
        check(it.has_id() && (pause * 3..start.elapsed() * 3).contains(&allowed))
    });
    assert_eq!(verdicts(&harness.judge_with(only_null).await), "caught");
}

#[tokio::test]
async fn progress_counts_each_fault_and_guesses_the_rest_from_half_way() {
    let harness = checking_id();
    harness.judge().await;
    let step = |event: &Event| match event {
        Event::Progress { done, total, seconds_left, .. } => {
            Some(format!("{done}/{total}{}", if seconds_left.is_some() { "~" } else { "" }))
        }
        _ => None,
    };
    assert_eq!(
        harness.events.lock().unwrap().iter().filter_map(step).collect::<Vec<_>>().join(" "),
        "0/6 1/6 2/6 3/6~ 4/6~ 5/6~ 6/6~"
    );
}

#[tokio::test]
async fn the_spec_names_the_operations_and_those_that_are_not_reached() {
    let harness = Harness::new().serving(|line, _| (if line == "GET /c" { 404 } else { 200 }, r#"{"id":1}"#.into()));
    let harness = harness.test("T.it", |it| check(it.has_id() && it.get("/c").is_object()));
    let file = harness.folder.path().join("api.yaml");
    std::fs::write(&file, "swagger: '2.0'\npaths:\n  /a: {get: {}, put: {}}\n  /b: {get: {}}\n  /c: {get: {}}")
        .unwrap();
    let Report { score, unreached, replies, .. } = harness
        .judge_with(|settings| {
            settings.spec = Some(Arc::new(Spec::load(&file).unwrap()));
            settings.target.exclusions.add("* /b").unwrap();
        })
        .await;

    assert_eq!(
        (score.operations.reached, score.operations.total, unreached.join(", ")),
        (1, 3, "PUT /a, GET /c".into())
    );
    assert_eq!(
        (&*replies[0].reply, replies[0].place.as_ref().unwrap().line, &*replies[0].lines[1].text),
        ("GET /a 200", 3, r#"  "id": 1"#)
    );
}

#[tokio::test]
async fn the_report_has_the_plans_remarks_and_no_secret() {
    let deep = format!("{}1{}", r#"{"a":"#.repeat(70), "}".repeat(70));
    let body = format!(r#"{{"hunter22":[1,null],"deep":{deep}}}"#);
    let harness = Harness::new().serving(move |_, _| (200, body.clone()));
    let harness = harness.test("T.it", |it| check(it.send("GET /a", "").0 == 200));
    let harness = harness.test("Other.crashes", ending_in(&[3], End::Crashes));
    let file = harness.folder.path().join("api.yaml");
    let schema = "{properties: {hunter22: {items: {type: integer}}, absent: {}}}";
    std::fs::write(
        &file,
        format!("swagger: '2.0'\npaths: {{/a: {{get: {{responses: {{200: {{schema: {schema}}}}}}}}}}}"),
    )
    .unwrap();
    let report = harness
        .judge_with(|settings| {
            only_null(settings);
            settings.spec = Some(Arc::new(Spec::load(&file).unwrap()));
            settings.secrets.add("hunter22");
            settings.secrets.add("ended: gone");
        })
        .await;

    assert_eq!(report.finding_groups[0].headline(), "GET /a 200: ***[] is sometimes null, which the spec forbids");
    assert_eq!(report.notices, ["GET /a 200: fields more than 64 levels deep get no faults."]);
    assert_eq!(report.unseen_fields, 1);
    assert!(notes(&report.set_aside).ends_with("its process ***"), "{}", notes(&report.set_aside));
}
