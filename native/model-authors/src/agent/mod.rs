//! A coding agent's command-line program. It works in a mirror of the output folder, and only the disk is believed.

mod claude;
mod codex;
mod command;
mod dialect;
mod environment;
mod gemini;
mod guard;
mod mirror;
mod process;
mod program;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use antigen_api::Auth;
use antigen_config::{AgentConfig, AuthorName, Config, Connection};
use antigen_engine::{Error, Layout, Result};
use tokio::process::Command;

use crate::desk::estimate_tokens;
use crate::{Answer, Desk, Miss, Question};
use dialect::{Dialect, Run};
pub use guard::Guard;
use mirror::Mirror;
use program::Program;

pub struct Agent {
    name: AuthorName,
    dialect: Box<dyn Dialect>,
    program: Program,
    settings: AgentSettings,
    /// The words that stand before its own command.
    wrapper: Vec<OsString>,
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
    /// Of this, an agent is given the key, the base URL and the model.
    pub connection: Connection,
    /// A file that changes after this time, and before an agent begins, has another writer.
    pub started: SystemTime,
}

impl Agent {
    pub fn find(name: AuthorName, config: &Config, mut settings: AgentSettings) -> Result<Self> {
        let claude = AgentConfig { path: config.claude.path.clone(), model: config.claude.model.clone() };
        let (dialect, own): (Box<dyn Dialect>, _) = match name {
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
        Ok(Self {
            name,
            program: Program::find(dialect.product(), own.path.as_deref())?,
            dialect,
            settings,
            wrapper: Vec::new(),
        })
    }

    /// Whether Claude Code has credentials. Only a request can show that they are good.
    pub async fn claude_is_logged_in(config: &Config) -> Result<bool> {
        let dialect = claude::Claude(config.claude.clone());
        let program = Program::find(dialect.product(), config.claude.path.as_deref())?;
        Ok(program.ask(&dialect.login_check()).await.is_ok())
    }

    /// Fails as [`Self::find`] would, before there is a place to work in.
    pub fn check_installed(name: AuthorName, config: &Config) -> Result<()> {
        let layout =
            Layout { project: PathBuf::new(), output: String::new(), package: String::new(), work: PathBuf::new() };
        Self::find(name, config, AgentSettings::of(config, layout, Connection::default())).map(drop)
    }

    pub fn id(&self) -> &'static str {
        self.name.as_str()
    }

    pub fn title(&self) -> &'static str {
        self.dialect.product().title
    }

    pub fn program(&self) -> &Path {
        &self.program.path
    }

    /// `wrapper` is a program that runs the command that follows its own words.
    pub fn start_through(&mut self, wrapper: Vec<OsString>) {
        self.wrapper = wrapper;
    }

    pub(crate) fn guard(&self, desk: &Desk) -> Guard {
        Guard::post(&self.settings.layout, self.settings.started, desk)
    }

    pub(crate) fn spec(&self) -> Option<&Path> {
        self.settings.spec.as_deref()
    }

    pub(crate) async fn ask(&self, question: &Question, desk: &Desk) -> Result<Answer> {
        let prompt = question.prompt.whole();
        let Some(allowance) = desk.meter.allow_unknown(estimate_tokens(&prompt)).await else {
            return Ok(Answer::missed(Miss::OverBudget));
        };
        let mirror = &Mirror::seeded(&self.settings.layout, question)?;
        let run = &Run { title: self.title(), settings: &self.settings, mirror, usd_left: allowance.usd_left, desk };
        let place = desk.log_prompt(&question.name, &prompt)?;
        let (ending, log) =
            process::follow(self.command(run)?, &self.program, &prompt, self.dialect.transcript(), run).await;
        desk.log_reply(&place, &log)?;
        let ending = ending?;
        desk.charge(ending.usage, &question.prompt, &ending.said, self.settings.connection.price);

        let language = question.language.title();
        for name in mirror.strays()? {
            let output = &mirror.output;
            desk.events.warning(format!(
                "{} wrote {name}, which is no {language} file in {output}. It is left out.",
                run.title
            ));
        }
        let mut answer = question.read(&ending.said);
        let written = mirror.changes(&question.files)?;
        if !written.is_empty() {
            answer.written = written;
        }
        let is_idle = answer.written.is_empty() && !answer.has_nothing_to_add();
        let idle = is_idle.then(|| format!("{} wrote no {language} file in {}.", run.title, mirror.output));
        answer.miss = match ending.cut_off.clone().or(idle) {
            _ if ending.is_over_budget => Some(Miss::OverBudget),
            problem => problem.map(|problem| Miss::Shortfall(ending.explain(&problem, desk))),
        };
        Ok(answer)
    }

    /// The program, its version and its command, for people.
    pub(crate) async fn describe(&self, question: &Question, desk: &Desk) -> Result<()> {
        desk.events.notice(format!("{}: {}", self.dialect.product().name, self.program.path.display()));
        if self.name != AuthorName::Command {
            desk.events.notice(format!("Version: {}", self.program.ask(&["--version"]).await?));
        }
        let mirror = &Mirror::seeded(&self.settings.layout, question)?;
        let command =
            self.command(&Run { title: self.title(), settings: &self.settings, mirror, usd_left: None, desk })?;
        let words = [command.as_std().get_program()].into_iter().chain(command.as_std().get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        desk.events.notice(format!("Working directory: {}", mirror.root.display()));
        desk.events
            .notice(format!("Command: {}", shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()));
        Ok(())
    }

    fn command(&self, run: &Run) -> Result<Command> {
        let mut command = self.program.command();
        if let Some((wrapper, words)) = self.wrapper.split_first() {
            let own = std::mem::replace(&mut command, Command::new(wrapper)).into_std();
            command.args(words).arg(own.get_program()).args(own.get_args());
        }
        command.current_dir(&run.mirror.root);
        for (name, value) in std::env::vars_os() {
            let (auth, secrets) = (&self.settings.auth, &run.desk.secrets);
            if environment::is_withheld(&name.to_string_lossy(), &value.to_string_lossy(), auth, secrets) {
                command.env_remove(name);
            }
        }
        self.dialect.prepare(&mut command, run)?;
        Ok(command)
    }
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
            started: SystemTime::now(),
        }
    }
}
