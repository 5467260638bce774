//! Gets the tests that are already there ready to be judged: the part that `simulate` and `replay` share.

use std::path::PathBuf;
use std::sync::Arc;

use antigen_api_client::Api;
use antigen_base::Result;
use antigen_base::files;
use antigen_config::SuiteLanguage;
use antigen_engine::{AttemptResult, Stages};
use antigen_events::Events;
use antigen_events::{Judgement, TestCounts};
use antigen_faults::{CleanRun, FaultJudge, HeldOut, JudgeSettings, Target};
use antigen_jvm::JvmSettings;
use antigen_jvm::{Facts, Library, Modules, Purpose, check_libraries};
use antigen_openapi::Spec;
use antigen_report::Goal;
use antigen_runner::SPEC_VARIABLE;
use antigen_runner::{CommandSettings, Runner, TestCommand};

use crate::options::Existing;
use crate::settings::Settings;
use crate::suite_build::{script_layout, script_tools};
use crate::suite_folder::{default_language, existing_folder};
use crate::workspace::{self, Workspace};
use crate::{Context, spec};

pub struct ExistingTests<'a> {
    pub workspace: Workspace<'a>,
    options: &'a Existing,
    /// The command that runs the tests. Empty where they are those of a Gradle or Maven build.
    words: Vec<String>,
    spec: Option<Arc<Spec>>,
    /// `None` where the tests alone know what they call. A spec's own server is only a guess at that.
    api: Option<Api>,
}

impl<'a> ExistingTests<'a> {
    pub async fn read_spec(
        options: &Existing,
        settings: &mut Settings,
        context: &Context,
    ) -> Result<Option<Arc<Spec>>> {
        settings.build.tasks.clone_from(&options.test_task);
        let needs_server = options.recording.is_none();
        let spec =
            if needs_server { spec::load(context, settings).await? } else { spec::read(context, settings).await? };
        spec.iter().try_for_each(|spec| crate::exclusions::resolve(&mut settings.config, spec))?;
        Ok(spec)
    }

    pub async fn find(
        options: &'a Existing,
        spec: Option<Arc<Spec>>,
        settings: &'a Settings,
        context: &'a Context,
    ) -> Result<Self> {
        let is_unsaid = options.command.is_empty() && options.test_task.is_empty();
        let words = if is_unsaid { generated_suites_command(settings)? } else { options.command.clone() };
        let modules = if words.is_empty() { modules_with_tests(settings, context).await? } else { Vec::new() };
        Ok(Self { words, ..Self::of_modules(modules, options, spec, settings, context)? })
    }

    pub fn of_modules(
        modules: Vec<Facts>,
        options: &'a Existing,
        spec: Option<Arc<Spec>>,
        settings: &'a Settings,
        context: &'a Context,
    ) -> Result<Self> {
        let config = &settings.config;
        let api = (config.base_url.is_some() || config.server.is_some())
            .then(|| context.server.locate(config, spec.as_deref()));
        let (api, workspace) = (api.transpose()?, Workspace::open(context, settings, modules)?);
        Ok(Self { workspace, words: Vec::new(), options, spec, api })
    }

    pub fn judge_settings(&self, goal: Goal) -> JudgeSettings {
        let usual = self.workspace.judge_settings(self.api.as_ref(), self.spec.clone(), goal, HeldOut::AtOnce);
        JudgeSettings {
            target: Target { is_fenced: false, ..usual.target },
            tests: self.options.tests.clone(),

            users_classes: vec!["*".to_owned()],
            recording: self.options.recording.clone(),
            ..usual
        }
    }

    /// Starts the server, compiles the tests, and runs them clean.
    pub async fn run_clean(
        &self,
        stages: &mut Stages<'_, FaultJudge>,
    ) -> Result<Result<(CleanRun, TestCounts), AttemptResult<Judgement>>> {
        if self.spec.is_none() {
            let _ = std::fs::remove_file(self.application_spec());
        }
        if !self.words.is_empty() {
            let command = self.command(stages.judge)?;
            self.start_server().await?;
            return stages.run_clean(command).await;
        }
        let settings = JvmSettings {
            environment: self.environment(),
            ..self.workspace.jvm_settings(self.api.as_ref(), stages.judge)
        };
        let modules = Modules::new(self.workspace.modules.clone(), &settings)?;
        let work = async {
            self.start_server().await?;
            match stages.compile(modules.compile()).await? {
                Ok(suite) => stages.run_clean(suite).await,
                Err(failed) => Ok(Err(failed)),
            }
        };
        match modules.warm_up() {
            Some(warm_up) => warm_up.ahead_of(work, |ran| matches!(ran, Ok(Ok(_)))).await,
            None => work.await,
        }
    }

    /// Where a hook saves the spec that the tests' own application gives of itself.
    fn application_spec(&self) -> PathBuf {
        self.workspace.layout.work.join("application-spec.json")
    }

    fn environment(&self) -> Vec<(String, String)> {
        let spec =
            self.spec.is_none().then(|| (SPEC_VARIABLE.to_owned(), self.application_spec().display().to_string()));
        self.workspace.test_environment(self.api.as_ref()).into_iter().chain(spec).collect()
    }

    pub fn offer_application_spec(&self, events: &Events) {
        if let (None, Ok(spec)) = (&self.spec, Spec::load(&self.application_spec())) {
            let file = files::relative(&self.workspace.layout.project, &self.application_spec());
            events.notice(format!(
                "The application has a spec of its own, with {} operations. With it, Antigen lists the operations that no \
                 test calls, and tries more faults. To use it, pass --spec {file}",
                spec.operations.len()
            ));
        }
    }

    fn command(&self, judge: &FaultJudge) -> Result<Arc<dyn Runner>> {
        let command = TestCommand::new(CommandSettings {
            words: self.words.clone(),
            project: self.workspace.layout.project.clone(),
            work: self.workspace.layout.work.clone(),
            environment: self.environment(),
            authority: judge.authority(),
            workers: self.options.judging.jobs.map(usize::from),
            sandbox: self.workspace.sandbox_policy(),
            languages: crate::languages::COMMANDS,
        })?;
        Ok(Arc::new(command))
    }

    async fn start_server(&self) -> Result<()> {
        match self.api.as_ref().filter(|_| self.options.recording.is_none()) {
            Some(api) => self.workspace.start_server(api).await,
            None => Ok(()),
        }
    }
}

/// Empty unless the project's suite is one that Antigen wrote in Python or TypeScript.
pub fn generated_suites_command(settings: &Settings) -> Result<Vec<String>> {
    let Settings { project, config, .. } = settings;
    let language = config.language.unwrap_or_else(|| default_language(project, &config.output_dir));
    if language == SuiteLanguage::Java || existing_folder(project, &config.output_dir, language).is_none() {
        return Ok(Vec::new());
    }
    Ok(script_tools(settings, language)?.words(&script_layout(settings)))
}

/// A module that JUnit cannot run is skipped, and the others are still judged.
async fn modules_with_tests(settings: &Settings, context: &Context) -> Result<Vec<Facts>> {
    let (mut modules, mut refusals) = (Vec::new(), Vec::new());
    for facts in workspace::facts(context, settings, Purpose::Judging).await? {
        match check_libraries(&facts, &[Library::Platform]) {
            _ if !facts.has_tests()? => {}
            Ok(()) => modules.push(facts),
            Err(error) => refusals.push((facts, error)),
        }
    }
    for (facts, error) in refusals {
        if modules.is_empty() {
            return Err(error);
        }
        context.events.warning(format!("Skipping {}: {}.", facts.folder().display(), error.message));
    }
    Ok(modules)
}
