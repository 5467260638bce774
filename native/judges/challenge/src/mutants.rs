//! Scores the passing tests by mutants, with the judge of `unit`.

use antigen_base::{Error, Result, Suite, files};
use antigen_engine::Judge;
use antigen_events::unit::Unit;
use antigen_events::{MeasuredFile, Measurement, MutantVerdict};
use antigen_mutation::{CodeJudge, JudgeOptions};

use crate::code::Code;
use crate::runs::module_of;
use crate::{ChallengeWorkspace, Subject};
use antigen_runner::ChallengeSetup;
use antigen_syntax::Outline;

pub async fn score(
    workspace: &ChallengeWorkspace,
    setup: &mut dyn ChallengeSetup,
    file: &str,
    passing: &Outline,
    code: &Code,
) -> Result<Measurement> {
    let wanted: Vec<&String> = match &workspace.settings.subject {
        Subject::Change { files, .. } => files.iter().collect(),
        Subject::Task(_) => code.used_by(passing).into_iter().map(|unit| &unit.file).collect(),
    };
    if wanted.is_empty() {
        return Err(Error::unavailable("They call no function of the code by name."));
    }
    files::write(&workspace.copy.join(file), &passing.source)?;
    let mut module = module_of(file, setup.modules(passing, workspace.for_modules()).await?)?;
    let errors = module.prepare().await?;
    let is_target = |unit: &&Unit| wanted.contains(&&unit.file) && errors.iter().all(|error| error.file != unit.file);
    let targets: Vec<Unit> = module.units().iter().filter(is_target).cloned().collect();
    let judge_options =
        JudgeOptions { has_mutants: true, reruns: 1, results: None, is_fresh: true, locates_failures: true };
    let mut judge = CodeJudge::new(&*module, &targets, None, judge_options, &[], &workspace.settings.secrets);
    let unfit = || Error::unavailable("They do not pass where mutants are run.");
    let build = module.compile(&Suite::default(), &targets).await?.map_err(|_| unfit())?;
    let (clean_run, _) = judge.run_clean(build).await?.map_err(|_| unfit())?;
    let mut measurement = judge.judge(clean_run).await?.score().cloned().ok_or_else(unfit)?;
    if let Some(note) = measurement.set_aside.first() {
        return Err(Error::unavailable(format!("One fails where mutants are run: {note}")));
    }
    let reached = |file: &MeasuredFile| Some(reached(file, targets.iter().find(|unit| unit.file == file.file)?));
    measurement.files = measurement.files.iter().filter_map(reached).filter(|it| !it.mutants.is_empty()).collect();
    measurement.flaws.clear();
    Ok(measurement)
}

/// A file may hold much that the task is not about.
fn reached(file: &MeasuredFile, unit: &Unit) -> MeasuredFile {
    let is_reached = |lines: &std::ops::RangeInclusive<u32>| {
        file.mutants.iter().any(|it| it.verdict != MutantVerdict::Uncovered && lines.contains(&it.line))
    };
    let methods: Vec<_> = unit.methods.iter().map(|method| method.lines.range()).filter(is_reached).collect();
    file.part(|line| methods.iter().any(|lines| lines.contains(&line)))
}
