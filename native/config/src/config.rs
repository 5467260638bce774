//! The settings of a run: the defaults, then the user's own file, then the project's.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_api_client::{Auth, GivenValue, OperationGlobs};
use antigen_base::{Error, Result, files};

use crate::reader::{Environment, Field, Source, home_folder, real_environment};
use crate::schema::{self, names};
use crate::values::{parse_base_url, parse_duration, parse_output_dir, parse_rate, parse_threshold, parse_url};
use crate::{
    AgentConfig, AuthorName, ClaudeConfig, Gate, Invariant, LlmConfig, MetatestConfig, SandboxConfig, ServerConfig,
    SuiteLanguage, UnitConfig, Waiver, agent, agent_yml, auth, given, invariant, llm, metatest, server, waiver,
};

pub const FORMAT_VERSION: u32 = 1;

pub const KEYS: [&str; 27] = names(&schema::TOP);
pub const TIMEOUT_KEYS: [&str; 4] = names(&schema::TIMEOUTS);
pub const VALIDATION_KEYS: [&str; 8] = names(&schema::VALIDATION);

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
    /// Those of MetaTest's files too.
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
    /// Whether the faults off the gate are injected too.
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
    /// `explicit` is the file that `--config` names, which takes the place of the project's antigen.yml.
    pub fn load(project: &Path, explicit: Option<&Path>) -> Result<Self> {
        Self::load_with(project, explicit, &real_environment)
    }

    /// Like [`Self::load`], with the environment variables of the caller's choice.
    pub fn load_with(project: &Path, explicit: Option<&Path>, environment: Environment) -> Result<Self> {
        Self::read(project, explicit, environment, None)
    }

    /// Like [`Self::load_with`], with an `agent.yml` between the user's own files and the project's.
    pub fn load_for_units(project: &Path, explicit: Option<&Path>, environment: Environment) -> Result<Self> {
        let is_agent_yml = |path: &&Path| path.file_stem().is_some_and(|stem| stem == "agent");
        match explicit.filter(is_agent_yml) {
            Some(path) => Self::read(project, None, environment, Some(absolute(path)?)),
            None => Self::read(project, explicit, environment, agent_yml::find(project, environment)),
        }
    }

    fn read(project: &Path, explicit: Option<&Path>, environment: Environment, agent: Option<PathBuf>) -> Result<Self> {
        let project = absolute(project)?;
        let file = match explicit {
            Some(path) => Some(absolute(path)?),
            None => {
                ["antigen.yml", "antigen.yaml"].map(|name| project.join(name)).into_iter().find(|path| is_there(path))
            }
        };
        let mut config = Self { file: file.clone(), ..Self::default() };
        let mut port_without_server = None;
        let own = [user_folder(environment).map(|folder| folder.join("config.yml")), llm::saved_file(environment)];
        for path in own.into_iter().flatten().filter(|path| is_there(path)).chain(agent.clone()).chain(file) {
            if agent.as_ref() == Some(&path) {
                agent_yml::apply(&path, environment, &mut config)?;
                continue;
            }
            let text = files::read_user_text(&path, "configuration")?;
            let source = Source::parse(&path, &text, environment)?;
            let root = source.root().ok_or_else(|| {
                Error::bad_input(format!("{}:1: the file is empty", path.display()))
                    .hint("Add a setting, such as `spec: openapi.yaml`, or delete the file.")
            })?;
            config.apply(&root)?;
            if let Some(field) = root.section(&KEYS)?.get("baseUrl")? {
                let hint = "Add `server:` so that Antigen starts it on a free port, or write the port's number.";
                port_without_server = Some(field.error("holds {port}, and no `server` is set", hint));
            }
            config.secrets.extend(source.into_secrets());
            config.private_files.push(path);
        }
        let wants_port = config.base_url.as_ref().is_some_and(|url| url.contains("{port}"));
        if let Some(error) = port_without_server.filter(|_| wants_port && config.server.is_none()) {
            return Err(error);
        }
        if config.server.as_ref().is_some_and(ServerConfig::is_spring_boot) {
            config.base_url.get_or_insert_with(|| "http://localhost:{port}".to_owned());
        }
        let metatest = metatest::load(&project, environment)?;
        config.metatest = metatest.config;
        config.invariants.extend(metatest.invariants);
        config.invariants.extend(metatest::load_features(&project, environment)?);
        config.notices.extend(metatest.notice);
        config.secrets.extend(metatest.secrets);
        config.secrets.sort();
        config.secrets.dedup();
        Ok(config)
    }

    fn apply(&mut self, root: &Field) -> Result<()> {
        // First, so that a newer file is refused for its version and not for one of its new keys.
        root.lenient_section(&["version"])?.0.read("version", check_version)?;
        let keys = root.section(&KEYS)?;
        keys.set(&mut self.spec, "spec", read_spec)?;
        keys.set(&mut self.language, "language", |field| field.parsed("a language", str::parse::<SuiteLanguage>))?;
        keys.set(&mut self.output_dir, "outputDir", |field| field.parsed("a Java package", parse_output_dir))?;
        keys.set(&mut self.max_retries, "maxRetries", |field| {
            let advice = "Write how many attempts there may be in all, 1 or more.";
            field.parsed("a number of attempts", |text| parse_count(text).ok_or_else(|| advice.to_owned()))
        })?;
        keys.set(&mut self.requirements, "requirements", |field| field.list(Field::text))?;
        keys.set(&mut self.prompt_template, "promptTemplate", Field::path)?;
        keys.set(&mut self.author, "author", |field| field.parsed("an author", str::parse::<AuthorName>))?;
        keys.set(&mut self.base_url, "baseUrl", |field| field.parsed("a base URL", parse_base_url))?;
        keys.set(&mut self.server, "server", server::read)?;
        keys.set(&mut self.auth, "auth", auth::read)?;
        keys.set(&mut self.values, "values", given::read)?;
        keys.set(&mut self.rate_limit, "rateLimit", |field| field.parsed("a rate", parse_rate))?;
        if let Some(waivers) = keys.read("waive", waiver::read_all)? {
            (self.waive, self.waived_findings) = waivers;
        }
        keys.set(&mut self.invariants, "invariants", invariant::read_paths)?;
        keys.read("timeouts", |field| self.timeouts.apply(field))?;
        keys.read("validation", |field| self.validation.apply(field))?;
        keys.read("llm", |field| self.llm.apply(field))?;
        keys.read("claude", |field| self.claude.apply(field))?;
        keys.read("codex", |field| self.codex.apply(field))?;
        keys.read("geminiCli", |field| self.gemini_cli.apply(field))?;
        keys.set(&mut self.command, "command", agent::read_command)?;
        keys.read("unit", |field| self.unit.apply(field))?;
        keys.read("sandbox", |field| self.sandbox.apply(field))?;
        keys.set(&mut self.disposable, "disposable", Field::flag)?;
        let read_rules = |field: &Field| {
            field.list(|rule| {
                let location = format!("{}:{}", rule.file().display(), rule.node.line);
                Ok((rule.parsed("an operation", waiver::parse_operation)?, location))
            })
        };
        keys.read("allow", read_rules)?.iter().flatten().try_for_each(|(rule, _)| self.allow.add(rule))?;
        // Exclusions add up: one file must not lift the other's guard by having guards of its own.
        let excluded = keys.read("exclude", read_rules)?.unwrap_or_default();
        excluded.iter().try_for_each(|(rule, _)| self.exclude.add(rule))?;
        if self.file.as_deref() == Some(root.file()) {
            self.own_exclusions = excluded;
        }
        Ok(())
    }
}

impl Timeouts {
    fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&TIMEOUT_KEYS)?;
        keys.set(&mut self.llm, "llm", read_duration)?;
        keys.set(&mut self.build, "build", read_duration)?;
        keys.set(&mut self.test, "test", read_duration)?;
        keys.set(&mut self.metatest, "metatest", read_duration)
    }
}

impl Validation {
    fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&VALIDATION_KEYS)?;
        let read_threshold = |field: &Field| field.parsed("a threshold", parse_threshold);
        keys.set(&mut self.enabled, "enabled", Field::flag)?;
        keys.set(&mut self.fault_detection_threshold, "faultDetectionThreshold", read_threshold)?;
        keys.set(&mut self.operations_threshold, "operationsThreshold", read_threshold)?;
        keys.set(&mut self.behaviour_threshold, "behaviourThreshold", read_threshold)?;
        keys.set(&mut self.fail_on_findings, "failOnFindings", Field::flag)?;
        keys.set(&mut self.held_out, "heldOut", Field::flag)?;
        keys.set(&mut self.faults, "faults", |field| {
            let chosen = field.list(|name| name.parsed("a kind of fault", str::parse::<Gate>))?;
            Ok(Gate::union(&chosen).unwrap_or_default())
        })?;
        keys.set(&mut self.live_fallback, "liveFallback", Field::flag)
    }
}

pub fn read_duration(field: &Field) -> Result<Duration> {
    field.parsed("a time limit", |text| parse_duration(text, Duration::from_secs(1)))
}

fn read_spec(field: &Field) -> Result<SpecSource> {
    if field.text()?.contains("://") {
        return field.parsed("a URL", parse_url).map(SpecSource::Url);
    }
    field.path().map(SpecSource::File)
}

/// A whole number above zero, which a tool may have saved as `5.0`.
pub fn parse_count(text: &str) -> Option<u32> {
    let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    whole.map_or(text, |(whole, _)| whole).parse().ok().filter(|count| *count > 0)
}

fn check_version(field: &Field) -> Result<()> {
    let advice = format!("Write `version: {FORMAT_VERSION}`, or leave it out.");
    match field.parsed("a version of this format", |text| parse_count(text).ok_or(advice))? {
        FORMAT_VERSION => Ok(()),
        newer => Err(field.error(
            format!("is {newer}, and this Antigen reads version {FORMAT_VERSION}"),
            "Upgrade Antigen to read this file.",
        )),
    }
}

pub fn user_folder(environment: Environment) -> Option<PathBuf> {
    let chosen = environment("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = chosen.or_else(|| Some(home_folder(environment)?.join(".config")))?;
    Some(folder.join("antigen"))
}

/// True for a broken link too, which is a mistake to report and not a file to do without.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| {
        Error::bad_input(format!("Cannot use the path `{}`: {cause}", path.display())).hint("Give a full path.")
    })
}
