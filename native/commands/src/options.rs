//! What each command is asked to do. A value that is `None` or empty leaves its setting to antigen.yml.
//!
//! Each field has the name of its option on the command line. `cli/src/options` has the help for each.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use antigen_config::{AuthorName, Gate, SuiteLanguage, Tier};
use antigen_events::unit::Technique;
use antigen_jvm::BuildTool;
use antigen_report::Shard;
use antigen_syntax::Language;

#[derive(Clone)]
pub struct Global {
    pub project: PathBuf,
    pub config: Option<PathBuf>,
    pub verbose: bool,
    pub llm_base_url: Option<String>,
    pub build_tool: Option<BuildTool>,
    pub facts: Option<PathBuf>,
}

pub struct Init {
    pub spec: Option<PathBuf>,
    pub base_url: Option<String>,
    pub no_edit: bool,
    pub language: Option<SuiteLanguage>,
}

pub struct Generate {
    pub target: Target,
    pub judging: Judging,
    pub language: Option<SuiteLanguage>,
    pub max_retries: Option<NonZeroU32>,
    pub requirements: Vec<String>,
    pub requirements_file: Option<PathBuf>,
    pub no_server: bool,
    pub overwrite: bool,
    pub accept: bool,
    pub no_draft: bool,
    pub budget: Budget,
    pub model: Model,
}

pub struct Budget {
    pub budget_usd: Option<f64>,
    pub budget_tokens: Option<u64>,
}

pub struct Config {
    pub base_url: Option<String>,
    pub model: Model,
}

pub struct Debug {
    pub model: Model,
}

#[derive(Clone, Default)]
pub struct Model {
    pub author: Option<AuthorName>,
    pub protocol: Option<AuthorName>,
    pub api_key: Option<String>,
    pub model: Option<String>,
    pub temperature: Option<f64>,
    pub llm_timeout: Option<Duration>,
    pub llm_header: Vec<String>,
    pub save: bool,
}

pub struct Plan {
    pub target: Target,
}

pub struct Simulate {
    pub suite: Existing,
    pub baseline: Option<PathBuf>,
    pub record: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub reference: Option<NonZeroUsize>,
    pub seed: u64,
}

pub struct Replay {
    pub fault: String,
    pub suite: Existing,
}

#[derive(Default)]
pub struct Existing {
    pub target: Target,
    pub judging: Judging,
    pub tests: Vec<String>,
    pub test_task: Vec<String>,
    pub recording: Option<PathBuf>,
    pub command: Vec<String>,
}

pub struct Merge {
    pub shards: Vec<PathBuf>,
    pub threshold: Option<f64>,
    pub behaviour_threshold: Option<f64>,
    pub baseline: Option<PathBuf>,
    pub fail_on_findings: bool,
}

pub struct Serve {
    pub target: Target,
    pub env_file: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Target {
    pub spec: Option<PathBuf>,
    pub base_url: Option<String>,
    pub headers: Vec<String>,
    pub exclude: Vec<String>,
    pub allow: Vec<String>,
    pub disposable: bool,
}

#[derive(Default)]
pub struct Judging {
    pub threshold: Option<f64>,
    pub behaviour_threshold: Option<f64>,
    pub jobs: Option<NonZeroUsize>,
    pub faults: Vec<Gate>,
    pub no_held_out: bool,
    pub fail_on_findings: bool,
    pub fresh: bool,
    pub timeout_build: Option<Duration>,
    pub timeout_test: Option<Duration>,
    pub timeout_metatest: Option<Duration>,
}

#[derive(Clone, Copy)]
pub enum HookEvent {
    Edit,
    Stop,
    Prompt,
}

pub struct Unit {
    pub code: Code,
    pub threshold: Option<f64>,
    pub method_threshold: Option<f64>,
    pub mutation_threshold: Option<f64>,
    pub rounds: Option<NonZeroU32>,
    pub skip_trivial: bool,
    pub technique: Option<Technique>,
    pub knowledge_base: Option<PathBuf>,
    pub step: Option<Phase>,
    pub validate_only: bool,
    pub dry_run: bool,
    pub interactive: bool,
    pub check_env: bool,
    pub no_draft: bool,
    pub fail_on_findings: bool,
    pub budget: Budget,
    pub model: Model,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Analyze,
    Strategize,
    Generate,
    Validate,
}

#[derive(Default)]
pub struct Code {
    pub target: Vec<String>,
    pub exclude: Vec<String>,
    pub changed: Option<Option<String>>,
    pub tier: Option<Tier>,
    pub tests: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub fresh: bool,
    pub jobs: Option<NonZeroUsize>,
    pub timeout_build: Option<Duration>,
    pub timeout_test: Option<Duration>,
    pub timeout_metatest: Option<Duration>,
}

pub struct Challenge {
    pub task: Option<String>,
    pub task_file: Option<PathBuf>,
    pub diff: Option<Option<String>>,
    pub tester: Option<String>,
    pub with: Option<String>,
    pub wait: Option<Option<PathBuf>>,
    pub tests: Option<PathBuf>,
    pub language: Option<Language>,
    pub env: Vec<String>,
    pub allow_package: Vec<String>,
    pub network: bool,
    pub time_limit: Duration,
    pub memory_limit: NonZeroU64,
    pub no_mutants: bool,
    pub keep: bool,
    pub max_retries: NonZeroU32,
    pub budget: Budget,
    pub model: Model,
}

pub struct Brief {
    pub name: String,
    pub focus: Focus,
}

pub struct Check {
    pub file: PathBuf,
    pub subject: Option<String>,
    pub focus: Focus,
}

#[derive(Clone)]
pub struct Focus {
    pub target: Target,
    pub fresh: bool,
    pub command: Vec<String>,
}

impl Target {
    /// As they would be typed again, each after a space. Headers are left out, since they hold credentials.
    pub fn as_options(&self) -> String {
        let spec = self.spec.iter().map(|spec| format!(" --spec {}", quoted(&spec.to_string_lossy())));
        spec.chain(self.base_url.iter().map(|url| format!(" --base-url {}", quoted(url)))).collect()
    }
}

impl Existing {
    pub fn as_options(&self) -> String {
        let words: String = self.command.iter().map(|word| format!(" {}", quoted(word))).collect();
        let tasks: String = self.test_task.iter().map(|task| format!(" --test-task {}", quoted(task))).collect();
        format!("{}{tasks}{}{words}", self.target.as_options(), if words.is_empty() { "" } else { " --" })
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
