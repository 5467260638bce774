//! `antigen generate`: the loop, with an author.

use antigen_api::Api;
use antigen_config::Config;
use antigen_engine::{Error, Generation, Layout, OutputFolder, Proof, Result, Stage, Suite, Summary};
use antigen_faults::{FaultJudge, HeldOut, JudgeSettings};
use antigen_model_authors::is_by_a_model;
use antigen_report::Goal;
use antigen_toolchains::{Jvm, Library, Purpose, check_libraries};

use super::{Context, summarise};
use crate::arguments::Generate;
use crate::author::{Choice, Subject, split_drafted};
use crate::model::ModelOptions;
use crate::settings::Settings;
use crate::spec;
use crate::workspace::{self, Workspace};

/// With no server to call, tests still need some address to fall back on.
const PLACEHOLDER_URL: &str = "http://localhost:8080";

pub async fn run(options: &Generate, context: &Context) -> Result<Summary> {
    let mut settings = Settings::load(context, &options.target, &options.judging)?.for_generating(options)?;
    let spec =
        if options.no_server { spec::read(context, &settings).await? } else { spec::load(context, &settings).await? };
    let spec = spec.ok_or_else(|| settings.no_spec())?;
    if options.no_server && spec.base_url(None).is_err() {
        settings.config.base_url.get_or_insert_with(|| PLACEHOLDER_URL.to_owned());
    }
    let model = ModelOptions::read(&options.model, None, &settings.config, context)?;
    let choice = Choice::make(&model, &settings.config, context).await?;
    if !matches!(choice, Choice::Builtin) {
        // A --jobs that suits a slow model would start more JVMs than there are cores.
        settings.workers = settings.workers.min(std::thread::available_parallelism().map_or(1, usize::from));
    }
    let (config, events) = (&settings.config, &context.events);
    let api = context.server.locate(config, Some(&spec))?;
    let modules = workspace::facts(context, &settings, Purpose::Writing).await?;
    let facts = modules.first().cloned().ok_or_else(|| {
        Error::bad_input(format!("{} is no module of its build", settings.project.display()))
            .hint("Point --project at the module that the tests belong in.")
    })?;
    check_libraries(&facts, &[Library::JUnit, Library::RestAssured, Library::AssertJ])?;
    let workspace = Workspace::open(context, &settings, modules)?;
    let layout = &workspace.layout;

    let output = &OutputFolder::new(layout, "java", options.overwrite).merging(split_drafted);
    let contents = &output.contents()?;
    let subject = Subject { spec: spec.clone(), api: api.clone(), layout, contents, has_server: !options.no_server };
    let has_model_tests =
        !matches!(choice, Choice::Builtin) || contents.generated.files.values().any(|it| is_by_a_model(it));
    let authors = &mut choice.hire(context, &settings, subject).await?;
    let (rate, operations) = (config.validation.fault_detection_threshold, config.validation.operations_threshold);
    let goal = Goal { rate, operations, ..Goal::default() };
    let judge = &mut FaultJudge::new(JudgeSettings {
        users_classes: class_globs(&contents.kept, layout),
        probes_each_test: has_model_tests,
        ..workspace.judge_settings(Some(&api), Some(spec.clone()), goal, HeldOut::AtTheEnd)
    })?;
    let toolchain = &mut Jvm::new(facts, workspace.jvm_settings(Some(&api), judge))?;

    let (max_attempts, last_stage) = (config.max_retries, last_stage(options, config));
    let warm_up = toolchain.warm_up(last_stage);
    let generation = async {
        if !options.no_server {
            workspace.start_server(&api).await?;
        }
        Generation { toolchain, judge, output, max_attempts, last_stage, events }.run(authors).await
    };
    let conclusion = warm_up.beside(generation).await?;

    let account = authors.iter().find_map(|author| author.account()).map(Box::new);
    match &conclusion.best.proof {
        Proof::Judged(judgement) => {
            let findings: Vec<_> = authors.iter().flat_map(|author| author.findings()).collect();
            let traces = account.as_ref().map_or(&[][..], |account| &account.requirements);
            workspace.publish_judgement(judgement, &findings, traces, &options.target.as_options())?
        }
        Proof::Compiled => events.warning("These tests are unproven: they compile, and have never been run."),
        Proof::Passed(_) => events.warning("These tests are unproven: they pass, and fault injection is turned off."),
        Proof::Measured(_) => {}
        Proof::Failed(..) => events.notice(format!("No attempt passed, so {} is left as it was.", layout.output)),
    }
    if conclusion.installed.is_some() {
        remind_of_credentials(&api, options, context);
    }
    let files = conclusion.installed.unwrap_or_default().iter().map(|name| layout.display(name)).collect();
    Ok(Summary {
        attempts: Some(conclusion.attempts),
        files: Some(files),
        account,
        ..summarise(&conclusion.best.proof)
    })
}

fn last_stage(options: &Generate, config: &Config) -> Stage {
    match (options.no_server, config.validation.enabled && config.metatest.enabled) {
        (true, _) => Stage::Compile,
        (false, false) => Stage::RunClean,
        (false, true) => Stage::Judge,
    }
}

/// The class of each file, and those nested in it.
fn class_globs(suite: &Suite, layout: &Layout) -> Vec<String> {
    let class = |name: &String| format!("{}.{}", layout.package, name.trim_end_matches(".java").replace('/', "."));
    suite.files.keys().map(class).flat_map(|class| [format!("{class}$*"), class]).collect()
}

/// Headers from the command line are gone when the tests next run, and the tests hold no copy.
fn remind_of_credentials(api: &Api, options: &Generate, context: &Context) {
    if !options.target.headers.is_empty() {
        let variables: Vec<String> = api.auth.variables().into_iter().map(|(name, _)| name).collect();
        context.events.notice(format!("To run these tests yourself, set {}.", variables.join(" and ")));
    }
}
