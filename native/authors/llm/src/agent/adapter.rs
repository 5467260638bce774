//! What differs from one agent to the next: how it is started, and how its output reads.

use std::collections::BTreeSet;

use antigen_base::{Error, Result};
use antigen_events::Usage;
use tokio::process::Command;

use super::AgentSettings;
use super::work_dir::WorkDir;
use crate::ModelContext;

pub trait AgentAdapter: Send + Sync {
    fn product(&self) -> &'static Product;

    /// Adds its arguments and variables. The prompt comes on its standard input.
    fn prepare(&self, command: &mut Command, run: &Run) -> Result<()>;

    fn transcript(&self) -> Box<dyn Transcript>;

    /// Whether it runs its tools in a sandbox of the operating system.
    fn has_own_sandbox(&self) -> bool {
        false
    }
}

#[derive(Debug)]
pub struct Product {
    /// Completes "Generating tests with …".
    pub title: &'static str,
    pub name: &'static str,
    /// On the PATH.
    pub program: &'static str,
    /// On npm.
    pub package: Option<&'static str>,
    /// The key of antigen.yml that names the program.
    pub setting: &'static str,
    pub login_hint: &'static str,
}

/// An agent's output, read as it comes. An `Err` is a failure that another run would only repeat.
pub trait Transcript: Send {
    /// Lines and fields that are not known are passed over: each version of an agent adds some.
    fn follow(&mut self, line: &str, run: &Run) -> Result<()>;

    /// Whether the agent has printed its final event.
    fn is_over(&self) -> bool;

    fn ending(&mut self, exit: &Exit, run: &Run) -> Result<Ending>;
}

pub struct Run<'a> {
    pub title: &'static str,
    pub settings: &'a AgentSettings,
    pub work_dir: &'a WorkDir,
    pub usd_left: Option<f64>,
    pub model_context: &'a ModelContext,
}

pub struct Exit {
    pub code: Option<i32>,
    pub status: String,
    /// The end of its error output.
    pub complaint: String,
}

#[derive(Default)]
pub struct Ending {
    /// Why the run is not complete, if it is not.
    pub cut_off: Option<String>,
    pub is_over_budget: bool,
    /// What it was stopped from doing, such as `Write src/Main.java`.
    pub denied: BTreeSet<String>,
    /// Its closing message.
    pub said: String,
    pub usage: Option<Usage>,
}

impl Run<'_> {
    /// Shows what the agent is doing.
    pub fn tell(&self, deed: &str, target: &str) {
        self.model_context.events.notice(format!("{} {deed} {}", self.title, self.name_of(target)));
    }

    /// A path or a command that the agent named, in the form that is shown to the user.
    pub fn name_of(&self, target: &str) -> String {
        self.model_context.quote(&self.work_dir.display(target, &self.settings.layout.project))
    }
}

impl Product {
    pub fn bad_credentials(&self, detail: &str) -> Error {
        Error::unavailable(format!("{}'s API rejected the credentials ({detail})", self.title)).hint(self.login_hint)
    }

    /// For a program that ended before its first event.
    pub fn refusal_to_start(&self, exit: &Exit) -> Error {
        Error::unavailable(format!("{} refused to start ({}): {}", self.name, exit.status, exit.complaint))
            .hint(format!("Run `antigen debug` to see the command. Check that it is {}, and up to date.", self.name))
    }
}

impl Exit {
    pub fn early(&self, title: &str) -> String {
        format!("{title} stopped before it finished ({}). {}", self.status, self.complaint).trim_end().to_owned()
    }
}

impl Ending {
    /// `problem`, with whatever the run shows of its cause.
    pub fn explain(&self, problem: &str, model_context: &ModelContext) -> String {
        let mut sentences = vec![problem.to_owned()];
        let denied: Vec<&str> = self.denied.iter().map(String::as_str).collect();
        sentences.extend((!denied.is_empty()).then(|| format!("It was denied: {}.", denied.join(", "))));
        sentences
            .extend((!self.said.trim().is_empty()).then(|| format!("It said: {}", model_context.quote(&self.said))));
        sentences.join(" ")
    }
}
