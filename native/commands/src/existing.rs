//! Gets the tests that are already there ready to be judged: the part that `simulate` and `replay` share.

use std::sync::Arc;

use antigen_api_client::Api;
use antigen_base::{Error, Result};
use antigen_engine::{AttemptResult, Stages};
use antigen_events::{Judgement, TestCounts};
use antigen_faults::{AdviceStyle, CleanRun, FaultJudge, HeldOut, JudgeSettings, Target};
use antigen_jvm::{Facts, Library, Modules, Purpose, check_libraries};
use antigen_openapi::Spec;
use antigen_report::Goal;
use antigen_runner::{CommandSettings, Runner, TestCommand};

use crate::options::Existing;
use crate::settings::Settings;
use crate::workspace::{self, Workspace};
use crate::{Context, spec};

pub struct ExistingTests<'a> {
    pub workspace: Workspace<'a>,
    options: &'a Existing,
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
        let config = &settings.config;
        let api = (config.base_url.is_some() || config.server.is_some())
            .then(|| context.server.locate(config, spec.as_deref()));
        let api = api.transpose()?;
        let modules =
            if options.command.is_empty() { modules_with_tests(settings, context).await? } else { Vec::new() };
        Ok(Self { workspace: Workspace::open(context, settings, modules)?, options, spec, api })
    }

    pub fn judge_settings(&self, goal: Goal) -> JudgeSettings {
        let usual = self.workspace.judge_settings(self.api.as_ref(), self.spec.clone(), goal, HeldOut::AtOnce);
        JudgeSettings {
            target: Target { is_fenced: false, ..usual.target },
            tests: self.options.tests.clone(),
            advice: AdviceStyle::of_command(&self.options.command),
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
        if !self.options.command.is_empty() {
            let command = self.command(stages.judge)?;
            self.start_server().await?;
            return stages.run_clean(command).await;
        }
        let modules = Modules::new(
            self.workspace.modules.clone(),
            &self.workspace.jvm_settings(self.api.as_ref(), stages.judge),
        )?;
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

    fn command(&self, judge: &FaultJudge) -> Result<Arc<dyn Runner>> {
        let command = TestCommand::new(CommandSettings {
            words: self.options.command.clone(),
            project: self.workspace.layout.project.clone(),
            work: self.workspace.layout.work.clone(),
            environment: self.workspace.test_environment(self.api.as_ref()),
            authority: judge.authority(),
            // Two runs of an unknown command may well write the same files.
            workers: self.options.judging.jobs.map_or(1, usize::from),
            sandbox: self.workspace.sandbox_policy(),
        })?;
        if command.capabilities().is_opaque && !self.options.tests.is_empty() {
            return Err(Error::bad_input("--tests cannot choose among the tests of this command")
                .hint("Give the command its own filter, after --."));
        }
        Ok(Arc::new(command))
    }

    async fn start_server(&self) -> Result<()> {
        match self.api.as_ref().filter(|_| self.options.recording.is_none()) {
            Some(api) => self.workspace.start_server(api).await,
            None => Ok(()),
        }
    }
}

/// One module that JUnit cannot run is no reason to judge none of the others.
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
