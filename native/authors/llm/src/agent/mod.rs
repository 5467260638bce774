//! A coding agent's command-line program. It works in a private copy of the project, and only its tests come back.

mod adapter;
mod claude;
mod codex;
mod command;
mod environment;
mod gemini;
mod process;
mod program;
mod work_dir;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use antigen_api_client::Auth;
use antigen_base::{Error, Layout, Result};
use antigen_config::{AgentConfig, AuthorName, Config, Connection};
use antigen_sandbox::{Denial, Policy, Sandbox};
use tokio::process::Command;

use crate::model_context::estimate_tokens;
use crate::{Answer, ModelContext, ModelError, Question};
use adapter::{AgentAdapter, Run};
use program::Program;
use work_dir::{MaskedProject, WorkDir};

/// A warning names this many files.
const MAX_NAMED_FILES: usize = 5;

pub struct Agent {
    name: AuthorName,
    adapter: Box<dyn AgentAdapter>,
    program: Program,
    settings: AgentSettings,
    /// What it may read and write.
    policy: Policy,
    project: OnceLock<Result<MaskedProject>>,
}

/// Where an agent works, and what it is told of its model.
#[derive(Clone)]
pub struct AgentSettings {
    pub layout: Layout,
    /// Absolute.
    pub spec: Option<PathBuf>,
    pub auth: Auth,
    /// The configuration files, which may hold credentials.
    pub private_files: Vec<PathBuf>,
    /// For each run of it.
    pub timeout: Duration,
    /// An agent is given only the key, the base URL and the model from this.
    pub connection: Connection,
}

impl Agent {
    pub fn find(name: AuthorName, config: &Config, mut settings: AgentSettings) -> Result<Self> {
        let claude = AgentConfig { path: config.claude.path.clone(), model: config.claude.model.clone() };
        let (adapter, own): (Box<dyn AgentAdapter>, _) = match name {
            AuthorName::Codex => (Box::new(codex::Codex), &config.codex),
            AuthorName::GeminiCli => (Box::new(gemini::Gemini), &config.gemini_cli),
            AuthorName::Command => {
                let (program, arguments) = config.command.split_first().ok_or_else(|| {
                    Error::bad_input("The author `command` has no command to run")
                        .hint("Write it in antigen.yml, such as `command: my-agent --yes`.")
                })?;
                (
                    Box::new(command::OwnCommand(arguments.to_vec())),
                    &AgentConfig { path: Some(program.into()), model: None },
                )
            }
            _ => (Box::new(claude::Claude(config.claude.clone())), &claude),
        };
        settings.connection.model = settings.connection.model.or(own.model.clone());
        // It needs the network and its own folders at home, and it must leave the project as it is.
        let project = settings.layout.project.clone();
        let home = std::env::home_dir().filter(|home| home.starts_with(&project) && *home != project);
        let write = config.sandbox.write.iter().cloned().chain(home).chain(["/".into()]).collect();
        let policy = Policy { write, read_only: vec![project], is_network_open: true, ..Policy::default() };
        let program = Program::find(adapter.product(), own.path.as_deref())?;
        Ok(Self { name, program, adapter, settings, policy, project: OnceLock::new() })
    }

    /// Whether Claude Code has credentials. Only a request can show that they are good.
    pub async fn claude_is_logged_in(config: &Config) -> Result<bool> {
        let adapter = claude::Claude(config.claude.clone());
        let program = Program::find(adapter.product(), config.claude.path.as_deref())?;
        Ok(program.ask(&adapter.login_check()).await.is_ok())
    }

    /// Fails for the same reasons as [`Self::find`], and needs no working directory.
    pub fn check_installed(name: AuthorName, config: &Config) -> Result<()> {
        let layout =
            Layout { project: PathBuf::new(), output: String::new(), package: String::new(), work: PathBuf::new() };
        Self::find(name, config, AgentSettings::of(config, layout, Connection::default())).map(drop)
    }

    pub fn id(&self) -> &'static str {
        self.name.as_str()
    }

    pub fn title(&self) -> &'static str {
        self.adapter.product().title
    }

    pub fn program(&self) -> &Path {
        &self.program.path
    }

    /// Stops the agent from reading the `hidden` folders, except the `shown` files. Returns false if this system cannot
    /// do that.
    pub fn hide(&mut self, hidden: Vec<PathBuf>, shown: Vec<PathBuf>) -> Result<bool> {
        // What the user opened for tests is not open to an agent that must not see the code.
        self.policy.write.retain(|path| !hidden.iter().any(|folder| path.starts_with(folder)));
        self.policy.write.extend(shown);
        self.policy.hide = hidden;
        Ok(self.is_confined() && Sandbox::new(self.policy.clone())?.has_kernel_fence())
    }

    /// An agent's own sandbox already keeps it in its copy, and macOS allows no sandbox inside another.
    fn is_confined(&self) -> bool {
        !self.adapter.has_own_sandbox() || !self.policy.hide.is_empty() && !cfg!(target_os = "macos")
    }

    /// Dropping the sandbox removes the copy.
    fn open(&self, question: &Question, model_context: &ModelContext) -> Result<(Sandbox, WorkDir)> {
        let project = self.project.get_or_init(|| MaskedProject::make(&self.settings, &model_context.secrets));
        let (project, sandbox) = (project.as_ref().map_err(Error::clone)?, Sandbox::new(self.policy.clone())?);
        let mut question = question.clone();
        // An agent's API tests come back whole, so the passwords that it made up must stay in them.
        let secrets =
            if question.folder.is_some() { model_context.secrets.clone() } else { model_context.secrets.known_only() };
        question.files.files.values_mut().for_each(|source| *source = secrets.mask_own_text(source));
        let work_dir = WorkDir::make(project, sandbox.folder(), &self.settings.layout.output, &question)?;
        Ok((sandbox, work_dir))
    }

    pub(crate) fn spec(&self) -> Option<&Path> {
        self.settings.spec.as_deref()
    }

    pub(crate) async fn ask(&self, question: &Question, model_context: &ModelContext) -> Result<Answer> {
        let prompt = question.prompt.whole();
        let Some(reservation) = model_context.budget_tracker.allow_unknown(estimate_tokens(&prompt)).await else {
            return Ok(Answer::missed(ModelError::OverBudget));
        };
        let (sandbox, work_dir) = &self.open(question, model_context)?;
        let run = &Run {
            title: self.title(),
            settings: &self.settings,
            work_dir,
            usd_left: reservation.usd_left,
            model_context,
        };
        let location = model_context.log_prompt(&question.name, &prompt)?;
        let mut command = self.command(run)?;
        let record = self.is_confined().then(|| sandbox.confine(&mut command)).transpose()?;
        let (ending, log) = process::follow(command, &self.program, &prompt, self.adapter.transcript(), run).await;
        model_context.log_reply(&location, &log)?;
        let denied = record.iter().flat_map(|record| record.take_denials()).filter_map(|denial| match denial {
            // Python tries to leave its cache beside an agent's script.
            Denial::Write(path) if !path.ends_with("__pycache__") => Some(run.name_of(&path.to_string_lossy())),
            _ => None,
        });
        if let Some(names) = listed(denied.collect()) {
            model_context.events.warning(format!("{} was not allowed to change the project: {names}.", run.title));
        }
        let ending = ending?;
        model_context.charge(ending.usage, &question.prompt, &ending.said, self.settings.connection.price);

        let (language, output) = (question.language.title(), &work_dir.output);
        if let Some(names) = listed(work_dir.strays()?) {
            let kept = format!("Only the {language} files in {output} are kept");
            model_context
                .events
                .warning(format!("{} also wrote {names} in its copy of the project. {kept}.", run.title));
        }
        let mut answer = question.read(&ending.said);
        let written = work_dir.written()?;
        if !written.is_empty() {
            answer.written = written;
        }
        let is_idle = !question.is_answered_by(&answer);
        let idle = is_idle.then(|| format!("{} wrote no {language} file in {output}.", run.title));
        answer.model_error = match ending.cut_off.clone().or(idle) {
            _ if ending.is_over_budget => Some(ModelError::OverBudget),
            problem => problem.map(|problem| ModelError::Shortfall(ending.explain(&problem, model_context))),
        };
        Ok(answer)
    }

    /// The program, its version and its command, for people.
    pub(crate) async fn describe(&self, question: &Question, model_context: &ModelContext) -> Result<()> {
        model_context.events.notice(format!("{}: {}", self.adapter.product().name, self.program.path.display()));
        if self.name != AuthorName::Command {
            model_context.events.notice(format!("Version: {}", self.program.ask(&["--version"]).await?));
        }
        let (_sandbox, work_dir) = &self.open(question, model_context)?;
        let command = self.command(&Run {
            title: self.title(),
            settings: &self.settings,
            work_dir,
            usd_left: None,
            model_context,
        })?;
        let words = [command.as_std().get_program()].into_iter().chain(command.as_std().get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        model_context.events.notice("Working directory: a private copy of the project");
        model_context
            .events
            .notice(format!("Command: {}", shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()));
        Ok(())
    }

    fn command(&self, run: &Run) -> Result<Command> {
        let mut command = self.program.command();
        command.current_dir(&run.work_dir.root);
        // These variables are set explicitly, so that the sandbox keeps the user's real home, which holds the agent's
        // login.
        for (name, value) in std::env::vars_os() {
            let (auth, secrets) = (&self.settings.auth, &run.model_context.secrets);
            if environment::is_withheld(&name.to_string_lossy(), &value.to_string_lossy(), auth, secrets) {
                command.env_remove(name);
            } else {
                command.env(name, value);
            }
        }
        command.env("PWD", &run.work_dir.root);
        self.adapter.prepare(&mut command, run)?;
        Ok(command)
    }
}

fn listed(mut names: Vec<String>) -> Option<String> {
    names.sort();
    names.dedup();
    let more = names.split_off(names.len().min(MAX_NAMED_FILES)).len();
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!names.is_empty()).then(|| names.join(", ") + &rest)
}

impl AgentSettings {
    const TIMEOUT: Duration = Duration::from_secs(5 * 60);

    pub fn of(config: &Config, layout: Layout, connection: Connection) -> Self {
        Self {
            layout,
            spec: None,
            auth: config.auth.clone(),
            private_files: config.private_files.clone(),
            timeout: config.timeouts.llm.or(connection.timeout).unwrap_or(Self::TIMEOUT),
            connection: Connection { price: config.llm.agent_price(), ..connection },
        }
    }
}
