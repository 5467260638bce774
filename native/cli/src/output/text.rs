//! Events as lines for people. Scripts look for several of these, so their wording stays.

use antigen_events::{Brief, Event, Feedback, Outcome, Stage, Summary, TestNote};

use super::page::Page;
use super::{challenge, contract, exploration, findings, judgement, units, usage};

/// A brief lists the work to do, so more of it is shown.
const BRIEF_LIST: usize = 40;

pub fn lines(event: &Event, is_verbose: bool, command: &str) -> Vec<String> {
    let mut page = Page { lines: Vec::new(), is_verbose };
    let is_of_units = ["unit", "debt"].contains(&command);
    let is_brief = ["brief", "check"].contains(&command);
    match event {
        Event::Started { .. } | Event::Progress { .. } => {}
        Event::Briefed(brief) => briefed(brief, &mut page),
        Event::Finished(summary) if is_brief && summary.outcome == Outcome::Success => {}
        // The brief holds all that these events say, and each extra line costs an agent tokens.
        Event::StageStarted { .. }
        | Event::StageFinished { .. }
        | Event::AttemptFailed { .. }
        | Event::ServerReady { .. }
        | Event::Measured { .. }
        | Event::Judged(_)
            if is_brief => {}
        Event::Waiting { seconds } => page.say(format!("  still working, {seconds} s so far")),
        Event::Notice { message } => page.say(message),
        Event::Warning { message } => page.say(format!("warning: {message}")),
        Event::ServerReady { base_url } if base_url.is_empty() => page.say("Server: the tests start it themselves"),
        Event::ServerReady { base_url } => page.say(format!("Server: {base_url}")),
        Event::Checked { passed, failed, regressions } => contract::checked(*passed, *failed, regressions, &mut page),
        Event::SuiteChanged(changes) => contract::changed(changes, &mut page),
        Event::DraftStarted { attempt: 1 } => page.say("\n=== Draft ==="),
        Event::DraftStarted { attempt } => page.say(format!("\n=== Draft {attempt} ===")),
        Event::Rejected { tests } => {
            // Only the start of a reason is shown, since the stage has just printed the whole error.
            let gist = |note: &TestNote| {
                format!("{}: {}", note.test, note.reason.lines().take(2).collect::<Vec<_>>().join(" "))
            };
            page.list("Rejected", &tests.iter().map(gist).collect::<Vec<_>>());
        }
        Event::Findings { groups } => findings::describe(groups, &mut page),
        Event::Spent(usage) => page.say(usage::usage(usage)),
        Event::AttemptStarted { attempt, max_attempts } => {
            page.say(format!("\n=== Attempt {attempt}/{max_attempts} ==="))
        }
        Event::StageStarted { stage, author } => page.say(match stage {
            Stage::Write => format!("State 1: Generating tests with {}...", author.unwrap_or_default()),
            Stage::Compile if command == "challenge" => "State 2: Copying the project...".to_owned(),
            Stage::RunClean if command == "challenge" => {
                "State 3: Binding the tests to the code, and running them...".to_owned()
            }
            Stage::Judge if command == "challenge" => "State 4: Scoring the tests that pass...".to_owned(),
            Stage::Compile => "State 2: Building project...".to_owned(),
            Stage::RunClean if is_of_units => "State 3: Running tests, together and apart...".to_owned(),
            Stage::Judge if is_of_units => "State 4: Measuring coverage and mutants...".to_owned(),
            Stage::RunClean => "State 3: Running tests (without MetaTest)...".to_owned(),
            Stage::Judge => "State 4: Running tests with MetaTest fault injection...".to_owned(),
        }),
        Event::Explored(found) => exploration::describe(found, &mut page),
        Event::Planned { operations } => exploration::describe_plan(operations, &mut page),
        Event::StageFinished { passed, .. } => page.say(if *passed { "Result: SUCCESS" } else { "Result: FAILED" }),
        Event::AttemptFailed { feedback: Feedback::Stalled(reason) } => page.say(reason),
        Event::AttemptFailed { feedback: Feedback::CompileErrors(errors) } => page.list("Compile errors", errors),
        Event::AttemptFailed { feedback: Feedback::TestFailures(failures) } => page.list("Failing tests", failures),
        Event::Judged(judged) => {
            judgement::describe(judged, &mut page);
        }
        Event::Discovered { module, conventions } => units::discovered(module, conventions, &mut page),
        Event::Analyzed { units } => units::analyzed(units, &mut page),
        Event::Measured { tests, figures } => units::figures(*tests, *figures, &mut page),
        Event::Assessed(measurement) => units::assessed(measurement, &mut page),
        Event::Ranked { debts } => units::ranked(debts, &mut page),
        Event::Challenged(found) => challenge::describe(found, &mut page),
        Event::HeldOut { faults } => page.say(judgement::held_out(faults)),
        Event::Error { message, hint } => {
            page.say(message);
            hint.iter().for_each(|hint| page.say(format!("hint: {hint}")));
        }
        Event::Finished(summary) => conclude(summary, &mut page),
    }
    page.lines
}

fn briefed(Brief { subject, scores, lists }: &Brief, page: &mut Page) {
    page.say(format!("=== {subject} ==="));
    for (name, tally) in scores.iter().filter(|(_, it)| it.total > 0) {
        page.say(format!("  {:12}{} ({} of {})", format!("{name}:"), tally.percent(), tally.covered, tally.total));
    }
    let limit = if page.is_verbose { usize::MAX } else { BRIEF_LIST };
    lists.iter().for_each(|list| page.list_up_to(limit, list.title, &list.items));
}

pub fn progress(done: usize, total: usize, of: &str, seconds_left: Option<u64>) -> String {
    let left = match seconds_left {
        None | Some(0) => String::new(),
        Some(seconds @ ..120) => format!(", about {seconds} s left"),
        Some(seconds) => format!(", about {} min left", seconds.div_ceil(60)),
    };
    format!("  {done}/{total} {of}{left}")
}

fn conclude(summary: &Summary, page: &mut Page) {
    match summary.outcome {
        Outcome::Error => return,
        Outcome::Interrupted => page.say("\n=== INTERRUPTED ==="),
        Outcome::BelowGoal => page.say(format!("\n=== FAILED ===\n{}", summary.message.as_deref().unwrap_or_default())),
        Outcome::Success => page.say("\n=== SUCCESS ==="),
    }
    summary.findings.and_then(findings::count).iter().for_each(|line| page.say(line));
    let (Some(attempts), Some(files)) = (summary.attempts, &summary.files) else { return };
    if attempts == 0 && files.is_empty() {
        return;
    }
    match (summary.outcome, summary.tests) {
        (Outcome::Success, Some(_)) => page.say(format!("Generated and validated {} test files", files.len())),
        (Outcome::Success, None) => page.say(format!("Generated {} test files, which are unproven", files.len())),
        _ => {
            if let Some((faults, operations)) = summary.faults.filter(|it| it.total > 0).zip(summary.operations) {
                let (rate, behaviour) = (faults.percent(), summary.behaviour.unwrap_or_default().percent());
                page.say(format!(
                    "Kept the best attempt, at {rate}, with a behaviour score of {behaviour} and {} of {} operations",
                    operations.reached, operations.total
                ));
            }
        }
    }
    page.say(format!("Attempts: {attempts}"));
    summary.changes.iter().for_each(|changes| page.say(contract::count(*changes)));
    summary.account.iter().for_each(|it| usage::describe(it, page));
    if !files.is_empty() {
        page.say("\nGenerated files:");
        files.iter().for_each(|file| page.say(format!("  - {file}")));
    }
}
