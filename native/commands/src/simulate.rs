//! `antigen simulate`: the loop's stages after writing, on the tests that are there.

use antigen_base::Result;
use antigen_engine::{AttemptResult, Stages};
use antigen_events::Summary;
use antigen_faults::{FaultJudge, JudgeSettings, ReferenceSample};
use antigen_report::Report;

use crate::existing::ExistingTests;
use crate::options::Simulate;
use crate::settings::Settings;
use crate::{Context, findings};

pub async fn run(options: &Simulate, context: &Context) -> Result<Summary> {
    let (suite, events) = (&options.suite, &context.events);
    let mut settings = Settings::load(context, &suite.target, &suite.judging)?;
    let goal = settings.goal_for_existing_tests(options.baseline.as_deref())?;
    let spec = ExistingTests::read_spec(suite, &mut settings, context).await?;
    let tests = ExistingTests::find(suite, spec, &settings, context).await?;
    let reference = options.reference.map(|size| ReferenceSample { size: size.into(), seed: options.seed });
    let judge = &mut FaultJudge::new(JudgeSettings { shard: options.shard, reference, ..tests.judge_settings(goal) })?;

    let mut stages = Stages { judge, events };
    let result = match (tests.run_clean(&mut stages).await?, &options.record) {
        (Err(failed), _) => failed,
        (Ok((clean_run, _)), None) => stages.judge(clean_run, 0).await?,
        (Ok((clean_run, counts)), Some(file)) => {
            judge.record(clean_run, file).await?;
            events.notice(format!("Recording: {}", file.display()));
            AttemptResult::Passed(counts)
        }
    };
    let AttemptResult::Scored(judgement) = &result else { return Ok(result.summary()) };
    let report = Report::of(judgement)?;
    tests.workspace.publish(&report, &suite.as_options())?;
    tests.offer_application_spec(events);
    if let Some(shard) = options.shard {
        events.notice(format!(
            "These figures are for shard {shard} only. `antigen merge` checks the goal for all shards."
        ));
        return Ok(findings::show(result.summary(), report.finding_groups, events));
    }
    Ok(findings::conclude(result.summary(), report.finding_groups, &settings.config, events))
}
