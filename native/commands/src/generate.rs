//! `antigen generate`: the loop, with an author.

use antigen_api_client::Api;
use antigen_base::{Layout, Result, Suite};
use antigen_config::Config;
use antigen_engine::{AttemptResult, Author, Generation};
use antigen_events::{Event, Events, Judgement, Outcome, Stage, Summary, Trace};
use antigen_faults::{FaultJudge, HeldOut, JudgeSettings, Target};
use antigen_llm_author::is_by_a_model;
use antigen_openapi::Spec;
use antigen_report::{Goal, REPORT_FILE, Report};
use antigen_runner::{Application, test_name};
use antigen_syntax::Language;

use crate::author::{Choice, Subject};
use crate::contract::{Contract, Restorer, Stop, check};
use crate::model::ModelOptions;
use crate::options::Generate;
use crate::output_folder::{Contents, OutputFolder, drafted_splitter};
use crate::settings::Settings;
use crate::suite_build::{SuiteBuild, SuiteToolchain};
use crate::workspace::Workspace;
use crate::{Context, application, exclusions, findings, formatter, spec};

/// With no server to call, tests still need some address to fall back on.
const PLACEHOLDER_URL: &str = "http://localhost:8080";
const USUAL_OPERATIONS_THRESHOLD: f64 = 0.5;
const NEEDS_A_MODEL: &str = "The built-in author does not act on requirements. Choose a model as the author.";

pub async fn run(options: &Generate, context: &Context) -> Result<Summary> {
    let mut settings = Settings::load(context, &options.target, &options.judging)?.for_generating(options)?;
    let spec =
        if options.no_server { spec::read(context, &settings).await? } else { spec::load(context, &settings).await? };
    let spec = spec.ok_or_else(|| settings.no_spec())?;
    exclusions::resolve(&mut settings.config, &spec)?;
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
    let mut build = SuiteBuild::find(context, &settings).await?;
    let mut workspace = Workspace::open(context, &settings, Vec::from_iter(build.facts().cloned()))?;
    workspace.layout.output.clone_from(&build.output);
    let (layout, language) = (&workspace.layout, build.language());

    let output = OutputFolder::new(layout, language.extension(), options.overwrite).merging(drafted_splitter(language));
    let output = &output.recording(spec.digests.clone(), options.no_server);
    let contents = &output.contents()?;
    let (restarts, restart_requests) = tokio::sync::mpsc::unbounded_channel();
    let (has_server, restarts) = (!options.no_server, config.server.is_some().then_some(restarts));
    build.style.application = own_application(context, &settings, &spec, language);
    (build.style.others, build.style.older_files) = (contents.others(), contents.older_files());
    let subject = Subject {
        spec: spec.clone(),
        api: api.clone(),
        layout,
        style: build.style.clone(),
        contents,
        has_server,
        restarts,
    };
    let has_model_tests =
        !matches!(choice, Choice::Builtin) || contents.generated.files.values().any(|it| is_by_a_model(it));
    let authors = choice.into_authors(context, &settings, subject).await?;
    let goal = Goal {
        rate: config.validation.fault_detection_threshold,
        operations: config.validation.operations_threshold.unwrap_or(USUAL_OPERATIONS_THRESHOLD),
        behaviour: config.validation.behaviour_threshold,
        ..Goal::default()
    };
    let usual = workspace.judge_settings(Some(&api), Some(spec.clone()), goal, HeldOut::AtTheEnd);
    let (ownership, users_classes) =
        (context.server.ownership(&spec, &api, events), class_globs(&contents.kept, layout));
    let judge = &mut FaultJudge::new(JudgeSettings {
        target: Target { ownership: Some(ownership), users_classes: users_classes.clone(), ..usual.target },
        users_classes,
        probes_each_test: has_model_tests,
        ..usual
    })?;
    let toolchain = &mut build.toolchain(&workspace, &api, judge)?;

    let (max_attempts, last_stage) = (config.max_retries, last_stage(options, config));
    let warm_up = if let SuiteToolchain::Jvm(jvm) = toolchain { Some(jvm.warm_up(last_stage)) } else { None };
    let replay_options = options.target.as_options() + &build.replay_options();
    let work = async {
        let mut contract = Contract::new(contents, layout, &spec.digests);
        if !options.no_server {
            workspace.start_server(&api).await?;
            contract = match check(contract, toolchain, judge, options.accept, events).await? {
                Ok(contract) => contract,
                Err(Stop { regressions, message }) => {
                    let summary = Summary {
                        regressions: Some(regressions.len()),
                        attempts: Some(0),
                        files: Some(Vec::new()),
                        ..Summary::new(Outcome::BelowGoal, Some(format!("{message}.")))
                    };
                    if !regressions.is_empty() {
                        let mut report = Report { regressions, ..Report::unjudged(Some(message)) };
                        judge.locate(&mut report);
                        workspace.publish(&report, &replay_options)?;
                    }
                    return Ok(summary);
                }
            };
        }
        let mut authors: Vec<Box<dyn Author<Judgement> + '_>> = authors;
        if let Some(builtin) = authors.iter().position(|author| author.id() == "builtin") {
            authors.insert(builtin + 1, Box::new(Restorer { contract: &contract, events: events.clone() }));
        }
        let ended = Generation { toolchain, judge, output, max_attempts, last_stage, events }.run(&mut authors).await;

        // A run that ends in an error may have installed its best suite too.
        let found: Vec<_> = authors.iter().flat_map(|author| author.findings()).collect();
        let left_out: Vec<_> = authors.iter().flat_map(|author| author.left_out()).collect();
        format_new_files(output, contents, &build, &settings, layout, events).await?;
        let after = output.contents()?.suite();
        let has_installed = ended.as_ref().map_or(after != contents.suite(), |it| it.installed.is_some());
        let changes = contract.changes(&after, &found, &left_out).filter(|_| has_installed);
        changes.iter().for_each(|changes| events.emit(Event::SuiteChanged(changes.clone())));
        let conclusion = match ended {
            Ok(conclusion) => conclusion,
            Err(error) => {
                findings::list(config.group_findings(found), events);
                return Err(error);
            }
        };

        let account = authors.iter().find_map(|author| author.account()).map(Box::new);
        let result = conclusion.best.result.summary();
        let mut report = match &conclusion.best.result {
            AttemptResult::Scored(judgement) => Report::of(judgement)?,
            unjudged => {
                say_why_unjudged(unjudged, layout, events);
                Report::unjudged(result.message.as_deref().map(|message| message.trim_end_matches('.').to_owned()))
            }
        };
        let untested = |text: &String| Trace::untested(text.clone(), NEEDS_A_MODEL);
        report.requirements = match &account {
            Some(account) => account.requirements.clone(),
            None => config.requirements.iter().map(untested).collect(),
        };
        report.access = authors.iter().flat_map(|author| author.access()).collect();
        report.add_findings(found, |finding| config.waiver_of(finding));
        // Replaces an old report that names bugs which this run no longer sees.
        let is_outdated = || Report::read(&workspace.reports.join(REPORT_FILE)).is_ok_and(|earlier| earlier.has_bugs());
        if report.is_judged() || report.has_bugs() || !options.no_server && is_outdated() {
            judge.locate(&mut report);
            workspace.publish(&report, &replay_options)?;
        }
        if conclusion.installed.is_some() {
            if context.global.facts.is_some() {
                build.copy_schemas_for_gradle(layout, &after)?;
            }
            build.explain(layout, &after, &api, settings.own_server(), events);
            remind_of_credentials(&api, options, context);
        }
        let files = conclusion.installed.unwrap_or_default().iter().map(|name| layout.display(name)).collect();
        let summary = Summary {
            attempts: Some(conclusion.attempts),
            files: Some(files),
            changes: changes.map(|changes| changes.counts()),
            account,
            ..result
        };
        Ok(findings::conclude(summary, report.finding_groups, config, events))
    };
    let work = async {
        match warm_up {
            Some(warm_up) => warm_up.beside(work).await,
            None => work.await,
        }
    };
    tokio::select! {
        summary = work => summary,
        error = workspace.restart_server_on(restart_requests, &api) => Err(error),
    }
}

fn own_application(context: &Context, settings: &Settings, spec: &Spec, language: Language) -> Option<Application> {
    let (Some(server), base_url) = &settings.own_target else { return None };
    let application = application::of(server, base_url.as_deref(), spec, language)?;
    if !application::is_public(server, &context.secrets) {
        context.events.notice("`server` holds a secret or a variable, so the tests will not start it themselves.");
        return None;
    }
    Some(application)
}

/// Formats the files that differ from those that were there `before`.
async fn format_new_files(
    output: &OutputFolder,
    before: &Contents,
    build: &SuiteBuild,
    settings: &Settings,
    layout: &Layout,
    events: &Events,
) -> Result<()> {
    /// Records the formatter's changes even after an interrupt, so that they do not count as a person's edits.
    struct Recording<'a>(&'a OutputFolder, Contents, &'a Events);
    impl Drop for Recording<'_> {
        fn drop(&mut self) {
            self.0.record_formatted(&self.1).unwrap_or_else(|error| self.2.warning(error.to_string()));
        }
    }
    let (recording, before) = (Recording(output, output.contents()?, events), before.suite());
    let written = recording.1.suite().files.into_iter().filter(|(name, source)| before.files.get(name) != Some(source));
    let paths: Vec<_> = written.map(|(name, _)| layout.path_of(&name)).collect();
    let timeout = settings.config.timeouts.build;
    if let Err(error) = formatter::format(&settings.project, build.language(), build.facts(), &paths, timeout).await {
        events.warning(format!("The suite is installed, but could not be formatted. {}", error.message));
    }
    Ok(())
}

fn say_why_unjudged(result: &AttemptResult<Judgement>, layout: &Layout, events: &Events) {
    match result {
        AttemptResult::Compiled => events.warning("These tests are unproven: they compile, and have never been run."),
        AttemptResult::Passed(_) => {
            events.warning("These tests are unproven: they pass, and fault injection is turned off.")
        }
        AttemptResult::Failed(..) => {
            events.notice(format!("No attempt passed, so {} is left as it was.", layout.output))
        }
        AttemptResult::Scored(_) => {}
    }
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
    let class = |name: &String| test_name(layout, name, "").class;
    suite
        .files
        .keys()
        .filter(|name| Language::of(name).is_some())
        .map(class)
        .flat_map(|class| [format!("{class}$*"), class])
        .collect()
}

/// Headers from the command line are gone when the tests next run, and the tests hold no copy.
fn remind_of_credentials(api: &Api, options: &Generate, context: &Context) {
    if !options.target.headers.is_empty() {
        let variables: Vec<String> = api.auth.variables().into_iter().map(|(name, _)| name).collect();
        context.events.notice(format!("To run these tests yourself, set {}.", variables.join(" and ")));
    }
}
