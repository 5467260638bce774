//! `antigen challenge`: writes tests from a task, and looks for one that the code fails.

mod tester;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use antigen_base::{Error, Layout, Result, files};
use antigen_challenge::{
    ChallengeJudge, ChallengeWorkspace, Coder, Copier, Discovery, Limits, Model, Signal, Subject, Supported, Tester,
    read_change,
};
use antigen_engine::{AttemptResult, Author, Generation};
use antigen_events::challenge::{Challenge, ChallengeVerdict};
use antigen_events::{Event, Measurement, Outcome, Stage, Summary};
use antigen_llm_author::Backend;
use antigen_sandbox::PrivateFolder;
use antigen_syntax::Language;
use serde_json::json;

use crate::Context;
use crate::author::Choice;
use crate::model::ModelOptions;
use crate::options::Challenge as Options;
use crate::settings::Settings;

/// Of `challenge.json`.
const REPORT_VERSION: u32 = 1;

pub async fn run(options: &Options, context: &Context) -> Result<Summary> {
    let settings = &Settings::of_files(context)?.with_budget(&options.budget);
    let (project, events) = (&settings.project, &context.events);
    let (subject, given) = (subject(options, project)?, options.tests.as_deref().map(given_tests).transpose()?);
    let discovery = Discovery::of(
        project,
        &subject,
        options.language.or(given.as_ref().map(|(language, _)| *language)),
        Supported(crate::languages::ALL),
    )?;
    let (limits, task) = (limits(options, settings, context)?, subject.text().to_owned());
    let for_workspace = antigen_challenge::Settings {
        project: project.clone(),
        subject,
        discovery,
        allowed_packages: options.allow_package.clone(),
        is_interactive: std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
        has_mutants: !options.no_mutants,
        build_timeout: settings.config.timeouts.build,
        mutation_timeout: settings.config.timeouts.metatest,
        secrets: context.secrets.clone(),
        events: events.clone(),
    };
    let (challenge_workspace, office) = (&ChallengeWorkspace::open(for_workspace, limits)?, PrivateFolder::new()?);
    let layout = settings.usual_layout();
    let mut model = match given {
        Some(_) if options.tester.is_none() => None,
        _ => Some(into_authors(options, settings, context, &layout, office.path()).await?),
    };
    let mut is_blind = true;
    if let Some(Model { backend: Backend::Agent(agent), .. }) = &mut model {
        let own_files: Vec<PathBuf> =
            settings.config.command.iter().map(PathBuf::from).chain([agent.program().to_owned()]).collect();
        let shown: Vec<PathBuf> = own_files.into_iter().filter(|it| it.starts_with(project) && it.is_file()).collect();
        is_blind = agent.hide(vec![project.clone(), challenge_workspace.scratch().to_owned()], shown)?;
    }

    let signal = options.wait.clone().map(|file| file.map_or(Signal::Line, Signal::File));
    let mut coder = Coder::start(options.with.as_deref(), signal, project, &task)?;
    let (max_attempts, given) =
        (options.max_retries.get(), given.as_ref().map(|(language, source)| (*language, source.as_str())));
    let mut authors: [Box<dyn Author<Measurement>>; 1] =
        [Box::new(Tester::new(challenge_workspace, model.as_ref(), given, max_attempts))];
    let (toolchain, judge) = (
        &mut Copier { workspace: challenge_workspace, coder: &mut coder },
        &mut ChallengeJudge::new(challenge_workspace),
    );
    let concluded =
        Generation { toolchain, judge, output: challenge_workspace, max_attempts, last_stage: Stage::Judge, events }
            .run(&mut authors)
            .await;
    if let Some((extension, source)) = challenge_workspace.written() {
        let saved = layout.work.join(format!("challenge.{extension}"));
        files::write(&saved, source)?;
        events.notice(format!("The tests are saved in {}. --tests runs them again.", settings.name_of(&saved)));
    }
    let coded = coder.finish_command(events).await;
    let conclusion = concluded.and_then(|conclusion| coded.map(|()| conclusion))?;

    let mut challenge = challenge_workspace.challenge();
    challenge.confinement.tester_is_blind = is_blind;
    publish(&challenge, settings, context)?;
    let kept = challenge_workspace
        .bound()
        .filter(|_| options.keep)
        .map(|(file, source)| keep(project, &file, &source))
        .transpose()?;
    kept.iter().for_each(|file| events.notice(format!("The tests are now in {file}.")));
    conclude(&challenge, &conclusion.best.result)
}

fn subject(options: &Options, project: &Path) -> Result<Subject> {
    match (&options.task, &options.task_file) {
        (Some(text), _) => Subject::task(text, "--task"),
        (_, Some(file)) => Subject::task(&files::read_user_text(file, "the task")?, &file.display().to_string()),
        _ => read_change(project, options.diff.clone().flatten().as_deref(), Supported(crate::languages::ALL)),
    }
}

fn given_tests(file: &Path) -> Result<(Language, String)> {
    let language = Language::of(&file.to_string_lossy()).ok_or_else(|| {
        Error::bad_input(format!("{} is not in a language that Antigen tests", file.display()))
            .hint("Give --tests a file that an earlier run saved.")
    })?;
    Ok((language, files::read_user_text(file, "the tests")?))
}

fn limits(options: &Options, settings: &Settings, context: &Context) -> Result<Limits> {
    let variable = |given: &String| {
        let named = || Some((given.as_str(), std::env::var_os(given)?));
        let found = given.split_once('=').map(|(name, value)| (name, OsString::from(value))).or_else(named);
        let (name, value) = found.filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
            Error::bad_input(format!("--env {given} names no variable that is set")).hint("Set it, or give NAME=VALUE.")
        })?;
        crate::workspace::note_if_secret(name, &value.to_string_lossy(), &context.secrets);
        Ok((name.to_owned(), value))
    };
    let variables = options.env.iter().map(variable).collect::<Result<_>>()?;
    let mut allowed = settings.config.sandbox_policy();
    allowed.is_network_open |= options.network;
    Ok(Limits { time: options.time_limit, memory_mb: options.memory_limit.get(), allowed, variables })
}

/// An agent works in `office`, a folder outside the project.
async fn into_authors(
    options: &Options,
    settings: &Settings,
    context: &Context,
    layout: &Layout,
    office: &Path,
) -> Result<Model> {
    let (config, variable) = (&settings.config, |name: &str| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let named = options.tester.as_deref().map(|name| tester::read(name, &options.model, &variable)).transpose()?;
    let (model, address) = named.unwrap_or((options.model.clone(), None));
    let address = address.filter(|_| context.global.llm_base_url.is_none());
    let choice =
        Choice::make(&ModelOptions::read(&model, address.as_deref(), config, context)?, config, context).await?;
    let away = Layout { project: office.to_owned(), work: office.join("work"), ..layout.clone() };
    let backend = choice.backend(config, &away, None)?.ok_or_else(|| {
        Error::unavailable("Writing tests from a task takes a model, and none is set up").hint(
            "Give --tester an agent such as claude, or a model such as anthropic/claude-sonnet-4-5 or ollama/qwen3.",
        )
    })?;
    let model_context = settings.model_context(layout, context);
    Ok(Model { backend, model_context })
}

fn publish(challenge: &Challenge, settings: &Settings, context: &Context) -> Result<()> {
    let path = settings.reports_folder(&settings.usual_build_dir()).join("challenge.json");
    let mut report = json!({"version": REPORT_VERSION});
    report
        .as_object_mut()
        .into_iter()
        .for_each(|it| it.extend(json!(challenge).as_object().cloned().unwrap_or_default()));
    files::write(&path, format!("{:#}\n", context.secrets.mask_document(report)))?;
    context.events.emit(Event::Challenged(Box::new(challenge.clone())));
    context.events.notice(format!("Report: {}", settings.name_of(&path)));
    Ok(())
}

fn keep(project: &Path, file: &str, source: &str) -> Result<String> {
    let path = project.join(file);
    if path.exists() && files::read(&path)? != source.as_bytes() {
        return Err(Error::unavailable(format!("{file} is there already, and stays as it is"))
            .hint("Rename it, and run again with --tests and --keep."));
    }
    files::write(&path, source).map(|()| file.to_owned())
}

fn conclude(challenge: &Challenge, result: &AttemptResult<Measurement>) -> Result<Summary> {
    let (outcome, message) = match challenge.verdict {
        ChallengeVerdict::Cleared => (Outcome::Success, None),
        ChallengeVerdict::CodeIsWrong if challenge.findings.is_empty() => {
            (Outcome::BelowGoal, Some("The code does not compile or load.".to_owned()))
        }
        ChallengeVerdict::CodeIsWrong => {
            (Outcome::BelowGoal, Some(format!("The code is wrong in {} of the cases tried.", challenge.findings.len())))
        }
        ChallengeVerdict::Inconclusive => {
            let cause = match challenge.broken.is_empty() {
                _ if challenge.kills_nothing() => {
                    Some("The tests pass on every mutant, so they check nothing.".to_owned())
                }
                true => result.summary().message,
                false => None,
            };
            return Err(Error::unavailable(format!(
                "There is no verdict. {}",
                cause.as_deref().unwrap_or("Broken tests leave a part unchecked.")
            ))
            .hint("Name the files and functions in the task, or fix the saved tests and give them to --tests."));
        }
    };
    let mutants = challenge.measurement.as_ref().map(|it| it.figures().mutants);
    Ok(Summary { challenge: Some(challenge.counts()), mutants, ..Summary::new(outcome, message) })
}
