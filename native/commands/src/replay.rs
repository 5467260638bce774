//! `antigen replay`: one fault, with what the tests print.

use antigen_base::Result;
use antigen_engine::Stages;
use antigen_events::{Outcome, Summary};
use antigen_faults::{FaultJudge, JudgeSettings};
use antigen_report::{Detail, Goal, REPORT_FILE, Report, Verdict};

use crate::Context;
use crate::existing::ExistingTests;
use crate::options::Replay;
use crate::settings::Settings;

pub async fn run(options: &Replay, context: &Context) -> Result<Summary> {
    let (suite, events) = (&options.suite, &context.events);
    let mut settings = Settings::load(context, &suite.target, &suite.judging)?;
    let spec = ExistingTests::read_spec(suite, &mut settings, context).await?;
    let tests = ExistingTests::find(suite, spec, &settings, context).await?;
    let mut usual = tests.judge_settings(Goal::default());
    if usual.tests.is_empty() && suite.command.is_empty() {
        usual.tests = classes_that_saw(&options.fault, Report::read(&tests.workspace.reports.join(REPORT_FILE)).ok());
    }
    let judge = &mut FaultJudge::new(JudgeSettings { is_fresh: true, ..usual })?;
    let clean_run = match tests.run_clean(&mut Stages { judge, events }).await? {
        Ok((clean_run, _)) => clean_run,
        Err(failed) => return Ok(failed.summary()),
    };

    let (fault, outputs) = judge.replay(clean_run, &options.fault).await?;
    for (Detail { test, caught, error, location }, output) in fault.tests.iter().zip(outputs) {
        let path = location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
        let outcome = match error {
            Some(error) if *caught => format!("It failed{path}: {error}"),
            Some(doubt) => format!("It gave no answer: {doubt}"),
            None => "It passed.".to_owned(),
        };
        events.notice(format!(
            "\n--- {test} ---\n{}",
            format!("{}\n{outcome}", context.secrets.hide_foreign(&context.secrets.mask(output.trim_end())))
                .trim_start()
        ));
    }
    let verdict = format!("{}: {}", fault.id, fault.verdict.name());
    events.notice(format!("\n{verdict}"));
    Ok(match fault.verdict {
        Verdict::Caught | Verdict::Excused => Summary::new(Outcome::Success, None),
        _ => Summary::new(Outcome::BelowGoal, Some(fault.explanation())),
    })
}

/// The last report names the tests that saw the fault, so the other tests need not run.
fn classes_that_saw(fault: &str, report: Option<Report>) -> Vec<String> {
    let same = report
        .into_iter()
        .flat_map(|report| [report.faults, report.behaviours].concat())
        .filter(|known| known.id == fault);
    same.flat_map(|known| known.tests)
        .filter_map(|detail| Some(detail.test.class.split('$').next()?.to_owned()))
        .collect()
}
