//! The settings of a run, and their defaults.

use std::path::PathBuf;
use std::time::Duration;

use antigen_api_client::{Auth, GivenValue, OperationGlobs};
use antigen_base::glob_matches;
use antigen_events::{Finding, FindingGroup};
use antigen_sandbox::Policy;

use crate::waiver::FindingWaiver;
use crate::{
    AgentConfig, AuthorName, ClaudeConfig, Gate, Invariant, LlmConfig, MetatestConfig, SandboxConfig, ServerConfig,
    SuiteLanguage, UnitConfig, Waiver, waiver,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    /// The project's file, if it has one. Absolute, like every path here.
    pub file: Option<PathBuf>,
    pub spec: Option<SpecSource>,
    /// Without one, the project decides.
    pub language: Option<SuiteLanguage>,
    /// A legal Java package, with slashes.
    pub output_dir: String,
    /// Attempts in all, 1 or more.
    pub max_retries: u32,
    pub requirements: Vec<String>,
    pub prompt_template: Option<PathBuf>,
    pub timeouts: Timeouts,
    pub validation: Validation,
    pub author: AuthorName,
    /// Has no trailing slash. Holds `{port}` only if there is a `server`.
    pub base_url: Option<String>,
    pub server: Option<ServerConfig>,
    pub auth: Auth,
    pub values: Vec<GivenValue>,
    /// Requests a second.
    pub rate_limit: Option<f64>,
    pub exclude: OperationGlobs,
    /// The project's own lines of `exclude`, each with the path where it is written. Each must match an operation.
    pub own_exclusions: Vec<(String, String)>,
    pub allow: OperationGlobs,
    pub disposable: bool,
    pub sandbox: SandboxConfig,
    pub waive: Vec<Waiver>,
    pub waived_findings: Vec<waiver::FindingWaiver>,
    /// This includes the invariants in MetaTest's files.
    pub invariants: Vec<Invariant>,
    pub llm: LlmConfig,
    pub claude: ClaudeConfig,
    pub codex: AgentConfig,
    pub gemini_cli: AgentConfig,
    /// The program and arguments of the author `command`.
    pub command: Vec<String>,
    pub unit: UnitConfig,
    /// The configuration files that were read. They may hold credentials.
    pub private_files: Vec<PathBuf>,
    pub metatest: MetatestConfig,
    /// What the variables with a credential's name held.
    pub secrets: Vec<String>,
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SpecSource {
    File(PathBuf),
    /// May hold `{port}`.
    Url(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timeouts {
    /// Without one, each author has its own default.
    pub llm: Option<Duration>,
    pub build: Duration,
    pub test: Duration,
    pub metatest: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Validation {
    pub enabled: bool,
    pub fault_detection_threshold: f64,
    /// Without one, `generate` has its own default and `simulate` demands nothing.
    pub operations_threshold: Option<f64>,
    /// The share of behaviour faults to catch.
    pub behaviour_threshold: f64,
    /// Whether a test that cannot be replayed is judged against the live server.
    pub live_fallback: bool,
    pub faults: Gate,
    /// Whether the faults that do not count for the goal are injected too.
    pub held_out: bool,
    pub fail_on_findings: bool,
}

impl Default for Config {
    fn default() -> Self {
        let minutes = |count: u64| Duration::from_secs(60 * count);
        Self {
            file: None,
            spec: None,
            language: None,
            output_dir: "generated".to_owned(),
            max_retries: 5,
            requirements: Vec::new(),
            prompt_template: None,
            timeouts: Timeouts { llm: None, build: minutes(5), test: minutes(10), metatest: minutes(30) },
            validation: Validation {
                enabled: true,
                fault_detection_threshold: 1.0,
                operations_threshold: None,
                behaviour_threshold: 0.0,
                live_fallback: false,
                faults: Gate::default(),
                held_out: true,
                fail_on_findings: false,
            },
            author: AuthorName::Auto,
            base_url: None,
            server: None,
            auth: Auth::default(),
            values: Vec::new(),
            rate_limit: None,
            exclude: OperationGlobs::default(),
            own_exclusions: Vec::new(),
            allow: OperationGlobs::default(),
            disposable: false,
            sandbox: SandboxConfig::default(),
            waive: Vec::new(),
            waived_findings: Vec::new(),
            invariants: Vec::new(),
            llm: LlmConfig::default(),
            claude: ClaudeConfig::default(),
            codex: AgentConfig::default(),
            gemini_cli: AgentConfig::default(),
            command: Vec::new(),
            unit: UnitConfig::default(),
            private_files: Vec::new(),
            metatest: MetatestConfig::default(),
            secrets: Vec::new(),
            notices: Vec::new(),
        }
    }
}

impl Config {
    /// What the user lets replays, mutants and a model's tests reach.
    pub fn sandbox_policy(&self) -> Policy {
        let SandboxConfig { write, connect } = self.sandbox.clone();
        Policy { write, connect, is_network_open: self.disposable, ..Policy::default() }
    }

    /// Groups findings by cause, and marks those that the team has waived.
    pub fn group_findings(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<FindingGroup> {
        FindingGroup::of(findings, |finding| self.waiver_of(finding))
    }

    /// The reason why the team accepts a finding.
    pub fn waiver_of(&self, finding: &Finding) -> Option<String> {
        let applies = |waiver: &&FindingWaiver| {
            glob_matches(&waiver.operation, &finding.operation)
                && glob_matches(&waiver.kind, finding.kind.name())
                && glob_matches(&waiver.cause, &finding.cause)
        };
        self.waived_findings.iter().find(applies).map(|waiver| waiver.reason.clone())
    }
}
