//! Behaviour faults, held against the same bugs in a real server.

use std::sync::{Arc, Mutex};

use antigen_engine::Judge;
use antigen_events::BehaviourCounts;
use antigen_openapi::Spec;
use antigen_report::{Judged, Report, Shard, Verdict};
use serde_json::{Value, json};

use super::harness::{Client, Harness, check, counter};
use super::shelves::{BUGS, SPEC, Shelves};
use crate::JudgeSettings;

/// A new shelf of Ann's.
struct Shelf<'c>(&'c Client, String);

impl<'c> Shelf<'c> {
    fn new(client: &'c Client) -> Self {
        Self(client, format!("/shelves/{}/books", Self(client, "/shelves".into()).ann("POST", "", json!({})).1["id"]))
    }

    fn call(&self, method: &str, rest: &str, body: Value) -> (u16, Value) {
        let body = if body == json!({}) { String::new() } else { body.to_string() };
        let (status, reply) = self.0.send(&format!("{method} {}{rest}", self.1), &body);
        (status, serde_json::from_str(&reply).unwrap_or_default())
    }

    fn ann(&self, method: &str, rest: &str, body: Value) -> (u16, Value) {
        self.call(method, &format!("{rest}{}api_key=ann", if rest.contains('?') { '&' } else { '?' }), body)
    }

    fn get(&self, rest: &str) -> (u16, Value) {
        self.ann("GET", rest, json!({}))
    }

    /// Gives the book's address below the shelf.
    fn add(&self, title: &str, genre: &str) -> String {
        format!("/{}", self.ann("POST", "", json!({"title": title, "genre": genre})).1["id"])
    }

    fn fill(&self) -> &Self {
        let _ = [("m", "poem"), ("z", "play"), ("a", "poem")].map(|(title, genre)| self.add(title, genre));
        self
    }

    fn titles(&self, query: &str) -> String {
        self.get(query).1["items"].as_array().into_iter().flatten().filter_map(|it| it["title"].as_str()).collect()
    }
}

type Test = fn(Shelf) -> bool;

/// The first three check forms and statuses alone.
const TESTS: [(&str, Test); 25] = [
    ("T.listsSomething", |it| {
        it.fill().get("?genre=poem&sort=title&limit=2&offset=0").1["items"][0]["title"].is_string()
    }),
    ("T.updatesSomething", |it| {
        let book = it.add("a", "poem");
        it.ann("PATCH", &book, json!({"title": "b"})).0 == 200 && it.get(&book).1["genre"].is_string()
    }),
    ("T.lendsAndDeletes", |it| {
        let book = it.add("a", "poem");
        it.ann("POST", &format!("{book}/lend"), json!({})).0 == 200 && it.ann("DELETE", &book, json!({})).0 == 204
    }),
    ("T.filters", |it| it.fill().titles("?genre=poem") == "ma"),
    ("T.sorts", |it| it.fill().titles("?sort=title") == "amz"),
    ("T.pages", |it| it.fill().titles("?limit=2") + &it.titles("?limit=2&offset=2") == "mza"),
    ("T.counts", |it| it.fill().get("?limit=2").1["total"] == 3),
    ("T.listsOneShelf", |it| Shelf::new(it.fill().0).titles("").is_empty()),
    ("T.readsUnderItsShelf", |it| {
        let book = it.add("a", "poem");
        Shelf::new(it.0).get(&book).0 == 404
    }),
    ("T.keepsBobOut", |it| it.call("GET", &format!("{}?api_key=bob", it.add("a", "poem")), json!({})).0 == 403),
    ("T.storesTheGenre", |it| it.get(&it.add("a", "poem")).1["genre"] == "poem"),
    ("T.storesTheDefault", |it| it.get(&it.add("a", "none")).1["genre"] == "none"),
    ("T.refusesALongTitle", |it| it.ann("POST", "", json!({"title": "far too long"})).0 == 400),
    ("T.needsAKey", |it| it.call("POST", "", json!({"title": "a"})).0 == 401),
    ("T.needsARealKey", |it| it.call("GET", "?api_key=eve", json!({})).0 == 401),
    ("T.updatesTheTitleAlone", |it| {
        let book = it.add("a", "poem");
        it.ann("PATCH", &book, json!({"title": "b"}));
        let read = it.get(&book).1;
        read["title"] == "b" && read["genre"] == "poem"
    }),
    ("T.updatesOneBook", |it| {
        let (sibling, book) = (it.add("a", "poem"), it.add("b", "poem"));
        it.ann("PATCH", &book, json!({"title": "c"}));
        it.get(&sibling).1["title"] == "a"
    }),
    ("T.storesNothingInvalid", |it| {
        let book = it.add("a", "poem");
        it.ann("PATCH", &book, json!({"title": "far too long"}));
        it.get(&book).1["title"] == "a"
    }),
    ("T.deletesOneBook", |it| {
        it.ann("DELETE", &it.fill().add("b", "poem"), json!({}));
        it.titles("") == "mza"
    }),
    ("T.addsADeletedBookAgain", |it| {
        it.ann("DELETE", &it.add("a", "poem"), json!({}));
        it.ann("POST", "", json!({"title": "a", "genre": "poem"})).0 == 201
    }),
    ("T.usesADeletedTitleAgain", |it| {
        it.ann("DELETE", &it.add("a", "poem"), json!({}));
        it.ann("POST", "", json!({"title": "a", "genre": "play"})).0 == 201
    }),
    ("T.addsAnotherBookAfterADelete", |it| {
        it.ann("DELETE", &it.add("a", "poem"), json!({}));
        it.ann("POST", "", json!({"title": "b", "genre": "poem"})).0 == 201
    }),
    ("T.emptiesTheShelf", |it| it.fill().ann("DELETE", "", json!({})).0 == 204 && it.titles("").is_empty()),
    ("T.lends", |it| {
        let book = it.add("a", "poem");
        it.ann("POST", &format!("{book}/lend"), json!({}));
        it.get(&book).1["lent"] == true
    }),
    ("T.lendsOnce", |it| {
        let lend = format!("{}/lend", it.add("a", "poem"));
        [0, 1].map(|_| it.ann("POST", &lend, json!({})).0) == [200, 409]
    }),
];

fn harness(bug: &'static str, tests: &[(&'static str, Test)]) -> Harness {
    let server = Mutex::new(Shelves::default());
    server.lock().unwrap().bug = bug;
    let harness = Harness::new().serving(move |line, sent| {
        let (status, reply) = server.lock().unwrap().answer(line, sent);
        (status, if reply.is_null() { String::new() } else { reply.to_string() })
    });
    tests
        .iter()
        .copied()
        .fold(harness, |harness, (name, test)| harness.test(name, move |it| check(test(Shelf::new(it)))))
}

/// With the spec, and with no field faults but a few.
fn with_spec(settings: &mut JudgeSettings) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, SPEC).unwrap();
    settings.spec = Some(Arc::new(Spec::load(file.path()).unwrap()));
    settings.config.metatest.fault_types = Some(Vec::new());
}

fn fault<'r>(report: &'r Report, bug: &str) -> &'r Judged {
    let id = bug.replace("/books", "/shelves/{shelf}/books");
    report.behaviours.iter().find(|it| it.id == id).unwrap_or_else(|| panic!("{id} is not planned"))
}

#[tokio::test]
async fn a_test_catches_a_replayed_fault_just_where_it_fails_on_the_real_bug() {
    let mut wrong = Vec::new();
    for test in TESTS {
        let report = harness("", &[test]).judge_with(with_spec).await;
        for bug in BUGS {
            let buggy = harness(bug, &[test]);
            let fails = buggy.open(with_spec).await.run_clean(buggy.runner()).await.unwrap().is_err();
            let verdict = fault(&report, bug).verdict;
            if fails != (verdict == Verdict::Caught) || verdict == Verdict::Inconclusive {
                wrong.push(format!("{}, {bug}: {}", test.0, verdict.name()));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[tokio::test]
async fn a_suite_that_checks_only_forms_scores_low_and_is_told_which_tests_to_write() {
    let (weak, strong) =
        (harness("", &TESTS[..3]).judge_with(with_spec).await, harness("", &TESTS).judge_with(with_spec).await);

    assert!(BUGS.iter().all(|bug| fault(&strong, bug).verdict == Verdict::Caught));
    assert_eq!((weak.score.behaviour.caught, weak.score.behaviour.total), (1, strong.score.behaviour.total));
    let (escaped, uncovered) = (fault(&weak, BUGS[0]), fault(&weak, "DELETE /books/{id} effect lost_write"));
    assert_eq!((escaped.verdict, uncovered.verdict), (Verdict::Escaped, Verdict::Uncovered));
    assert_eq!(
        escaped.explanation(),
        "Nothing would notice if GET /shelves/{shelf}/books ignored `genre`. \
         Make one thing that fits it and one that does not, and see that only the first is shown."
    );
    assert_eq!(fault(&weak, "POST /books Location missing_header").verdict, Verdict::Escaped);
}

#[tokio::test]
async fn a_filter_that_every_entry_fits_is_uncovered() {
    let test: Test = |it| !it.add("a", "poem").is_empty() && it.titles("?genre=poem") == "a";
    assert_eq!(fault(&harness("", &[("T.it", test)]).judge_with(with_spec).await, BUGS[0]).verdict, Verdict::Uncovered);
}

#[tokio::test]
async fn the_score_gates_only_when_asked_and_leaves_out_what_is_waived() {
    let judge = async |threshold, waiver: &'static str| {
        let harness = harness("", &TESTS[3..4]);
        let adjust = |it: &mut JudgeSettings| {
            with_spec(it);
            (it.goal.rate, it.goal.behaviour) = (0.0, threshold);
            let (operation, field, fault, reason) =
                ("*".into(), "*".into(), Some(waiver.into()), "We accept it".into());
            it.config.waive.push(antigen_config::Waiver { operation, field, fault, reason });
        };
        harness.judge_with(adjust).await
    };
    let (free, gated) = (judge(0.0, "null_field").await, judge(0.5, "skipped_check").await);

    let names_score = |report: &Report| report.shortfalls.iter().any(|it| it.starts_with("The behaviour score is "));
    assert_eq!([names_score(&free), names_score(&gated)], [false, true]);
    let waived = gated.behaviours.iter().filter(|it| it.verdict == Verdict::Excused).count();
    assert!(waived > 0 && gated.score.behaviour.total + waived == free.score.behaviour.total);
}

#[tokio::test]
async fn shards_of_a_stored_recording_come_to_the_same_score_with_no_server() {
    let harness = harness("", &TESTS[3..8]);
    let (file, whole) = (harness.folder.path().join("recording.json"), harness.judge_with(with_spec).await);
    let mut judge = harness.open(with_spec).await;
    let (clean_run, _) = judge.run_clean(harness.runner()).await.unwrap().unwrap();
    judge.record(clean_run, &file).await.unwrap();

    let (offline, mut shards) = (harness.clone().serving(|line, _| panic!("{line} reached the server")), Vec::new());
    for shard in ["1/2", "2/2"] {
        let adjust = |it: &mut JudgeSettings| {
            with_spec(it);
            (it.recording, it.shard) = (Some(file.clone()), Some(shard.parse::<Shard>().unwrap()));
        };
        shards.push(harness.folder.path().join(shard.replace('/', "-of-")));
        offline.judge_with(adjust).await.write(&shards[shards.len() - 1]).unwrap();
    }

    let merged = antigen_report::merge(&shards, &Default::default()).unwrap();
    let verdicts = |report: &Report| report.behaviours.iter().map(|it| (it.id.clone(), it.verdict)).collect::<Vec<_>>();
    assert_eq!(verdicts(&merged), verdicts(&whole));
    assert!(matches!(merged.score.behaviour, BehaviourCounts { caught: 5.., inconclusive: 0, .. }));
}

#[tokio::test]
async fn one_fault_is_replayed_by_its_id() {
    let harness = harness("", &TESTS[3..5]);
    let mut judge = harness.open(with_spec).await;
    let (clean_run, _) = judge.run_clean(harness.runner()).await.unwrap().unwrap();
    let (judged, outputs) = judge.replay(clean_run, "GET /shelves/{shelf}/books sort=title wrong_order").await.unwrap();
    assert_eq!((judged.verdict, outputs), (Verdict::Caught, vec!["T.sorts ran".to_owned()]));
}

#[tokio::test]
async fn without_a_spec_the_traffic_stands_in_and_the_report_says_so() {
    let report = harness("", &TESTS[3..4]).judge().await;
    let filter = report.behaviours.iter().find(|it| it.id == "GET /shelves/{id}/books genre ignored_parameter");
    assert_eq!(filter.unwrap().verdict, Verdict::Caught);
    assert!(report.notices[0].starts_with("There is no spec"), "{:?}", report.notices);
}

#[tokio::test]
async fn a_parameter_that_holds_a_call_back_is_never_dropped_and_neither_is_one_of_a_write() {
    let lines =
        ["GET /jobs?dry_run=true", "GET /jobs/reset?only=mine", "DELETE /jobs?only=mine", "GET /jobs?api_key=k"];
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let harness =
        Harness::new().serving(move |line, _| (log.lock().unwrap().push(line.to_owned()), (200, "[]".into())).1);

    harness.test("T.it", move |it| check(lines.iter().all(|line| it.send(line, "").0 == 200))).judge().await;

    assert_eq!(*seen.lock().unwrap(), [lines, lines].concat());
}

#[tokio::test]
async fn a_suite_that_counts_its_reads_is_recorded_again_without_probes() {
    let views = counter();
    let harness = Harness::new().serving(move |_, _| (200, json!({"views": views()}).to_string())).test("T.it", |it| {
        let [first, second] = [0, 1].map(|_| it.get("/page?lang=en")["views"].as_u64());
        check(first.map(|it| it + 1) == second)
    });

    let report = harness.judge().await;

    assert_eq!((report.set_aside.len(), report.behaviours[0].verdict), (0, Verdict::Inconclusive));
}
