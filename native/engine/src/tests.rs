//! The loop, with an author, a toolchain and a judge that follow a script.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex};

use antigen_base::{Error, Result, Suite, lock};
use antigen_events::{Event, Events, Feedback, Score, Stage, Step, Summary, TestCounts};
use async_trait::async_trait;

use crate::{AttemptResult, Author, AuthorInput, Conclusion, Generation, Judge, SuiteStore, Toolchain};

/// A suite is one word: `broken` does not compile, `failing` does not pass, and a number is its score.
const FILE: &str = "Test";
const GOAL: u32 = 90;

#[derive(Debug, Clone, PartialEq)]
struct Points(u32, Vec<String>);

impl Score for Points {
    fn shortfalls(&self) -> &[String] {
        &self.1
    }

    fn compare(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }

    fn event(&self) -> Event {
        Event::Notice { message: format!("scored {}", self.0) }
    }

    fn add_to(&self, summary: Summary) -> Summary {
        summary
    }

    fn same_shortfall(&self, other: &Self) -> Option<&'static str> {
        (self == other).then_some("the same score")
    }
}

/// What the parts did, in order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, line: String) {
        lock(&self.0).push(line);
    }
}

struct FakeAuthor {
    id: &'static str,
    drafts: std::vec::IntoIter<&'static str>,
    /// What it offers in the place of a suite that has failed.
    reduced: Option<&'static str>,
    log: Log,
}

#[async_trait]
impl Author<Points> for FakeAuthor {
    fn id(&self) -> &'static str {
        self.id
    }

    fn title(&self) -> &'static str {
        self.id
    }

    fn build_on(&mut self, input: AuthorInput<'_, Points>) -> Option<Suite> {
        input.draft.inspect(|attempt| self.log.add(format!("{} builds on {}", self.id, attempt.draft.files[FILE])));
        None
    }

    async fn write(&mut self, last: Option<&AttemptResult<Points>>) -> Result<Step<Suite>> {
        last.and_then(AttemptResult::failed_stage).inspect(|stage| self.log.add(format!("told of {stage:?}")));
        let draft = self.drafts.next().ok_or_else(|| Error::unavailable("The model is down"))?;
        Ok(Ok(Suite::from_iter([(FILE, draft)])))
    }

    fn review(&mut self, result: &AttemptResult<Points>) -> Option<Suite> {
        self.reduced.take_if(|_| result.failed_stage().is_some()).map(|it| Suite::from_iter([(FILE, it)]))
    }

    fn is_cumulative(&self) -> bool {
        true
    }
}

#[async_trait]
impl Toolchain for Log {
    type Build = String;

    async fn compile(&mut self, _: u32, suite: &Suite) -> Result<Step<String>> {
        Ok(Some(suite.files[FILE].clone()).filter(|it| it != "broken").ok_or(Feedback::CompileErrors(Vec::new())))
    }
}

#[async_trait]
impl Judge<String> for Log {
    type Score = Points;
    type CleanRun = u32;

    async fn run_clean(&mut self, build: String) -> Result<Step<(u32, TestCounts)>> {
        Ok(build.parse().map(|points| (points, TestCounts::default())).or(Err(Feedback::TestFailures(Vec::new()))))
    }

    async fn judge(&mut self, points: u32) -> Result<AttemptResult<Points>> {
        let shortfalls = Vec::from_iter((points < GOAL).then(|| "too low".to_owned()));
        Ok(AttemptResult::Scored(Box::new(Points(points, shortfalls))))
    }
}

impl SuiteStore for Log {
    fn put(&self, draft: &Suite, author: &str, _: &Events) -> Result<Vec<String>> {
        self.add(format!("installed {} of {author}", draft.files[FILE]));
        Ok(vec![FILE.to_owned()])
    }
}

/// Each author has up to three attempts. Returns the conclusion and the log.
async fn generate(
    scripts: &[&[&'static str]],
    reduced: Option<&'static str>,
    last_stage: Stage,
) -> (Result<Conclusion<Points>>, String) {
    let log = Log::default();
    let author = |(drafts, id): (&&[&'static str], &'static str)| -> Box<dyn Author<Points>> {
        Box::new(FakeAuthor { id, drafts: Vec::from(*drafts).into_iter(), reduced, log: log.clone() })
    };
    let mut authors: Vec<_> = scripts.iter().zip(["first", "second"]).map(author).collect();
    let listener = log.clone();
    let events = &Events::new(move |event| {
        if let Event::Notice { message } = event {
            listener.add(message);
        }
    });
    let (toolchain, judge) = (&mut log.clone(), &mut log.clone());
    let generation = Generation { toolchain, judge, output: &log, max_attempts: 3, last_stage, events };
    (generation.run(&mut authors).await, lock(&log.0).join("; "))
}

#[tokio::test]
async fn a_failure_goes_back_to_the_author_and_the_loop_stops_at_the_goal() {
    let (conclusion, log) = generate(&[&["broken", "95", "99"]], None, Stage::Judge).await;
    assert_eq!(log, "told of Compile; scored 95; installed 95 of first");
    assert_eq!(conclusion.unwrap().attempts, 2);
}

#[tokio::test]
async fn the_best_attempt_is_installed_and_not_the_last() {
    let (conclusion, log) = generate(&[&["60", "40", "failing"]], None, Stage::Judge).await;
    assert_eq!(log, "scored 60; scored 40; installed 60 of first");
    assert!(!conclusion.unwrap().best.result.meets_goal());
}

#[tokio::test]
async fn a_suite_that_does_not_pass_is_never_installed() {
    let (conclusion, log) = generate(&[&["broken", "failing", "broken"]], None, Stage::Judge).await;
    let Conclusion { best, installed, .. } = conclusion.unwrap();
    assert_eq!((best.result.failed_stage(), installed), (Some(Stage::RunClean), None));
    assert_eq!(log, "told of Compile; told of RunClean");
}

#[tokio::test]
async fn an_unchanged_suite_is_not_judged_again_and_ends_the_attempts() {
    let (_, log) = generate(&[&["60", "60", "95"]], None, Stage::Judge).await;
    let expected = "scored 60; The suite has not changed, so it is not run again.; \
                    Stopping early: the same score in attempts 1 and 2.; installed 60 of first";
    assert_eq!(log, expected);
}

#[tokio::test]
async fn an_author_may_take_failing_tests_out_within_one_attempt() {
    let (conclusion, log) = generate(&[&["failing"]], Some("92"), Stage::Judge).await;
    assert_eq!((conclusion.unwrap().attempts, &*log), (1, "scored 92; installed 92 of first"));
}

#[tokio::test]
async fn the_second_author_builds_on_the_best_draft_of_the_first() {
    let (conclusion, log) = generate(&[&["50", "70", "60"], &["95"]], None, Stage::Judge).await;
    assert!(log.ends_with("second builds on 70; scored 95; installed 95 of second"), "{log}");
    assert_eq!(conclusion.unwrap().attempts, 1);
}

#[tokio::test]
async fn an_error_keeps_the_best_suite_so_far() {
    let (conclusion, log) = generate(&[&["60"]], None, Stage::Judge).await;
    assert_eq!(conclusion.unwrap_err().message, "The model is down");
    assert_eq!(log, "scored 60; installed 60 of first; The best suite so far is installed.");
}

#[tokio::test]
async fn no_stage_runs_after_the_last_one_that_was_asked_for() {
    let (conclusion, log) = generate(&[&["failing"]], None, Stage::Compile).await;
    assert_eq!((conclusion.unwrap().best.result, &*log), (AttemptResult::Compiled, "installed failing of first"));
}
