//! `antigen unit`: the loop, with source code as the subject.

mod consent;
mod environment;
mod run_summary;
mod scope;
mod strategy;
mod subject;
mod test_tree;
mod writing;

use antigen_base::Result;
use antigen_events::{Outcome, Summary};
use antigen_runner::units::{Dependency, Module};
use antigen_syntax::Catalog;

use crate::Context;
use crate::options::{Code, Phase, Unit};
use crate::settings::Settings;
use crate::workspace::Workspace;
use run_summary::RunSummary;
pub(crate) use run_summary::judge_options;
use subject::{Depth, Subject, Work};
use writing::Writing;

pub async fn run(options: &Unit, context: &Context) -> Result<Summary> {
    let settings = &Settings::for_code(context, &options.code)?.for_units(options);
    let (config, events) = (&settings.config.unit, &context.events);
    let only_reads = config.is_dry_run || matches!(options.step, Some(Phase::Analyze | Phase::Strategize));
    let depth = match only_reads {
        _ if options.check_env => Depth::Built,
        true if config.is_dry_run => Depth::Sources,
        true => Depth::BuiltIfPossible,
        false => Depth::Built,
    };
    let writes = !only_reads && !options.check_env && options.step != Some(Phase::Validate);
    let choice = if writes { Some(writing::choose(options, settings, context).await?) } else { None };
    let mut subject = Subject::find(&options.code, settings, context, depth).await?;
    if options.check_env {
        return environment::check(&subject.modules, config, events);
    }
    let units = subject.all_units();
    let catalog = &Catalog::of(&units);
    if only_reads {
        subject.show(catalog, options.step != Some(Phase::Analyze)).await?;
        return Ok(Summary::new(Outcome::Success, None));
    }
    let mut run_summary = RunSummary::open(&options.code, settings, context, subject.workspace()?, true)?;
    run_summary.goal.skips_trivial |= subject.modules.iter().any(|module| module.is_application());
    let writing = choice
        .map(|choice| Writing::new(choice, options, settings, context, &run_summary.workspace.layout))
        .transpose()?;
    for (mut module, targets) in subject.work(catalog) {
        let done = async {
            let author = writing.as_ref().map(|it| it.for_module(&*module)).transpose()?.flatten();
            let targets = run_summary.prepare(&mut *module, targets).await?;
            match author {
                Some(writing) => writing.write(&*module, targets, catalog, &mut run_summary).await,
                None => run_summary.validate(&*module, targets).await,
            }
        };
        let done = done.await;
        run_summary.note(&*module, done)?;
    }
    let summary = run_summary.close()?;
    writing.iter().for_each(Writing::finish);
    Ok(summary)
}

/// `antigen debt`: the same judge on the tests that are there, with no goal.
pub async fn debt(options: &Code, context: &Context) -> Result<Summary> {
    let settings = &Settings::for_code(context, options)?;
    let mut subject = Subject::find(options, settings, context, Depth::Built).await?;
    let units = subject.all_units();
    let mut run_summary = RunSummary::open(options, settings, context, subject.workspace()?, false)?;
    for (mut module, targets) in subject.work(&Catalog::of(&units)) {
        let done = match run_summary.prepare(&mut *module, targets).await {
            Ok(targets) => run_summary.judge(&*module, targets).await,
            Err(error) => Err(error),
        };
        run_summary.note(&*module, done)?;
    }
    run_summary.close()
}

/// Finds the modules from their folders, without building anything. Fails if a target is not part of their code.
pub(crate) async fn find_sources(targets: &[String], context: &Context) -> Result<Vec<Box<dyn Module>>> {
    let code = Code { target: targets.to_vec(), ..Code::default() };
    let settings = Settings::for_code(context, &code)?;
    Ok(Subject::find(&code, &settings, context, Depth::Sources).await?.modules)
}

/// Builds the project. Returns each module that has targets, together with its targets.
pub(crate) async fn open<'a>(
    code: &Code,
    settings: &'a Settings,
    context: &'a Context,
) -> Result<(Workspace<'a>, Vec<Work>)> {
    let mut subject = Subject::find(code, settings, context, Depth::Built).await?;
    let units = subject.all_units();
    Ok((subject.workspace()?, subject.work(&Catalog::of(&units))))
}

/// Fails if a module lacks a library without which no test can be written.
fn require_libraries(module: &dyn Module) -> Result<()> {
    module.needs().iter().try_for_each(Dependency::require)
}
