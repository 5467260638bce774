//! `antigen simulate`: the loop's stages after writing, on the tests that are there.

use antigen_engine::{Proof, Prover, Result, Summary};
use antigen_faults::{FaultJudge, JudgeSettings, ReferenceSample};

use super::existing::ExistingTests;
use super::{Context, summarise};
use crate::arguments::Simulate;
use crate::settings::Settings;

pub async fn run(options: &Simulate, context: &Context) -> Result<Summary> {
    let (suite, events) = (&options.suite, &context.events);
    let settings = Settings::load(context, &suite.target, &suite.judging)?;
    let goal = settings.goal_for_existing_tests(options.baseline.as_deref())?;
    let tests = ExistingTests::find(suite, &settings, context).await?;
    let reference = options.reference.map(|size| ReferenceSample { size: size.into(), seed: options.seed });
    let judge = &mut FaultJudge::new(JudgeSettings { shard: options.shard, reference, ..tests.judge_settings(goal) })?;

    let mut prover = Prover { judge, events };
    let proof = match (tests.run_clean(&mut prover).await?, &options.record) {
        (Err(failed), _) => failed,
        (Ok((clean_run, _)), None) => prover.judge(clean_run, 0).await?,
        (Ok((clean_run, counts)), Some(file)) => {
            judge.record(clean_run, file).await?;
            events.notice(format!("Recording: {}", file.display()));
            Proof::Passed(counts)
        }
    };
    if let Proof::Judged(judgement) = &proof {
        tests.workspace.publish_judgement(judgement, &[], &[], &suite.as_options())?;
        if let Some(shard) = options.shard {
            events.notice(format!("These figures are of shard {shard} alone. `antigen merge` gates on the whole."));
        }
    }
    Ok(summarise(&proof))
}
