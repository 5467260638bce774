//! The options of each command, as clap reads them. An option that is absent leaves its setting to antigen.yml.

/// Declares each struct for clap, and its conversion to the struct of that name in `antigen_commands::options`.
macro_rules! options {
    ($($(#[$about:meta])* pub struct $name:ident { $($(#[$help:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        #[derive(clap::Args)]
        $(#[$about])*
        pub struct $name {
            $($(#[$help])* $field: $type,)*
        }

        impl From<$name> for antigen_commands::options::$name {
            fn from(given: $name) -> Self {
                Self { $($field: given.$field.into(),)* }
            }
        }
    )*};
}

mod agent;
mod challenge;
mod unit;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use antigen_commands::options::HookEvent;
use antigen_config::{
    AuthorName, Gate, SuiteLanguage, parse_amount, parse_duration, parse_protocol, parse_temperature, parse_threshold,
    parse_tokens,
};
use antigen_jvm::BuildTool;
use antigen_report::Shard;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

pub use agent::{Brief, Check, Focus};
pub use challenge::Challenge;
pub use unit::{Code, Unit};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The project that the tests belong in
    #[arg(short, long, global = true, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// Read this file instead of the project's antigen.yml
    #[arg(short, long, global = true, value_name = "FILE", env = "ANTIGEN_CONFIG")]
    pub config: Option<PathBuf>,
    /// With json, each line of the output is one event
    #[arg(long, global = true, value_enum, default_value_t = Format::Human, env = "ANTIGEN_FORMAT")]
    pub format: Format,
    /// List every escape and failure, and log what goes on to stderr
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Send the model's requests to this address
    #[arg(long, global = true, value_name = "URL", env = "ANTIGEN_LLM_BASE_URL", hide_env_values = true)]
    pub llm_base_url: Option<String>,
    /// gradle or maven: for a project that has both, or for a new one [default: gradle]
    #[arg(long, global = true, value_name = "NAME", value_parser = parse_build_tool, env = "ANTIGEN_BUILD_TOOL")]
    pub build_tool: Option<BuildTool>,
    /// The project's facts, from a build tool that is already running
    #[arg(long, global = true, hide = true)]
    pub facts: Option<PathBuf>,
    /// Stop when standard input closes
    #[arg(long, global = true, hide = true)]
    pub watch_stdin: bool,
}

impl From<Global> for antigen_commands::options::Global {
    fn from(Global { project, config, verbose, llm_base_url, build_tool, facts, .. }: Global) -> Self {
        Self { project, config, verbose, llm_base_url, build_tool, facts }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

options! {
    pub struct Init {
        /// The API's OpenAPI or Swagger description [default: the one in the project]
        #[arg(long, value_name = "FILE|URL")]
        pub spec: Option<PathBuf>,
        /// Where the API runs [default: the spec's server, if that is on this machine]
        #[arg(long, value_name = "URL")]
        pub base_url: Option<String>,
        /// Change no file that is there and install nothing, and print what the build lacks
        #[arg(long)]
        pub no_edit: bool,
        /// java, python or typescript [default: the project's own, or else java]
        #[arg(long, value_name = "NAME")]
        pub language: Option<SuiteLanguage>,
    }

    pub struct Generate {
        #[command(flatten)]
        pub target: Target,
        #[command(flatten)]
        pub judging: Judging,
        /// java, python or typescript [default: the project's own, or else java]
        #[arg(long, value_name = "NAME")]
        pub language: Option<SuiteLanguage>,
        /// How many attempts there may be in all [default: 5]
        #[arg(long, value_name = "N", env = "ANTIGEN_MAX_RETRIES")]
        pub max_retries: Option<NonZeroU32>,
        /// What else the tests should cover, separated by commas
        #[arg(long, value_name = "TEXT", value_delimiter = ',')]
        pub requirements: Vec<String>,
        /// A file that holds {"requirements": ["…"]}
        #[arg(long, value_name = "FILE")]
        pub requirements_file: Option<PathBuf>,
        /// Write and compile tests from the spec alone, and leave them unproven
        #[arg(long)]
        pub no_server: bool,
        /// Replace generated files even if they were edited
        #[arg(long)]
        pub overwrite: bool,
        /// The API was meant to change, so rewrite the proved tests that now fail
        #[arg(long)]
        pub accept: bool,
        /// Have the model write the whole suite, without the built-in author's draft
        #[arg(long)]
        pub no_draft: bool,
        #[command(flatten)]
        pub budget: Budget,
        #[command(flatten)]
        pub model: Model,
    }

    pub struct Budget {
        /// Ask the model no more once this much is spent
        #[arg(long, value_name = "DOLLARS", value_parser = parse_amount, env = "ANTIGEN_BUDGET_USD")]
        pub budget_usd: Option<f64>,
        /// Ask the model no more once this many tokens are used
        #[arg(long, value_name = "N", value_parser = parse_tokens, env = "ANTIGEN_BUDGET_TOKENS")]
        pub budget_tokens: Option<u64>,
    }

    pub struct Config {
        /// The same as --llm-base-url
        #[arg(long, value_name = "URL")]
        pub base_url: Option<String>,
        #[command(flatten)]
        pub model: Model,
    }

    pub struct Debug {
        #[command(flatten)]
        pub model: Model,
    }

    /// Who writes. The key and the headers are checked later, since clap's errors repeat a value.
    #[command(next_help_heading = "The author")]
    pub struct Model {
        /// auto, builtin, claude, codex, gemini-cli, command, or one of the protocols [default: auto]
        #[arg(long, value_name = "NAME", env = "ANTIGEN_AUTHOR")]
        pub author: Option<AuthorName>,
        /// The model's API: openai, openai-zhipu, anthropic or gemini
        #[arg(long, value_name = "NAME", value_parser = parse_protocol)]
        pub protocol: Option<AuthorName>,
        /// The model's key; other users of this machine can see an option, and not a variable
        #[arg(long, value_name = "KEY")]
        pub api_key: Option<String>,
        /// The model's name
        #[arg(long, value_name = "NAME")]
        pub model: Option<String>,
        /// From 0 to 2 [default: none is sent]
        #[arg(long, value_name = "N", value_parser = parse_temperature)]
        pub temperature: Option<f64>,
        /// The limit for one request; a bare number is seconds [default: 120]
        #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
        pub llm_timeout: Option<Duration>,
        /// A header for every request to the model; may be repeated
        #[arg(long, value_name = "NAME: VALUE")]
        pub llm_header: Vec<String>,
        /// Remember these settings for every project, in a file that only you can read
        #[arg(long)]
        pub save: bool,
    }

    pub struct Plan {
        #[command(flatten)]
        pub target: Target,
    }

    pub struct Simulate {
        #[command(flatten)]
        pub suite: Existing,
        /// An earlier report: fail only on faults that did not escape then
        #[arg(long, value_name = "REPORT", conflicts_with = "shard")]
        pub baseline: Option<PathBuf>,
        /// Only run the tests against the server, and save what they receive
        #[arg(long, value_name = "FILE", conflicts_with_all = ["recording", "shard", "baseline", "reference"])]
        pub record: Option<PathBuf>,
        /// Inject this share of the faults, and leave the gate to merge
        #[arg(long, value_name = "I/N")]
        pub shard: Option<Shard>,
        /// Reach this many verdicts again with a new JVM for each run, and fail if one differs
        #[arg(long, value_name = "N")]
        pub reference: Option<NonZeroUsize>,
        /// Picks the verdicts for --reference
        #[arg(long, value_name = "N", default_value_t = 1, requires = "reference")]
        pub seed: u64,
    }

    pub struct Replay {
        /// Its name in the report: "GET /users/{id} 200 address.city null_field"
        pub fault: String,
        #[command(flatten)]
        pub suite: Existing,
    }

    /// The tests that are already there.
    pub struct Existing {
        #[command(flatten)]
        pub target: Target,
        #[command(flatten)]
        pub judging: Judging,
        /// Judge only these tests, as in Gradle: UserApiTest, *.creates*
        #[arg(long, value_name = "PATTERN")]
        pub tests: Vec<String>,
        /// Judge the tests of this Gradle task, or of Maven's `failsafe`. It may be given several times [default: test]
        #[arg(long, value_name = "NAME", conflicts_with = "command")]
        pub test_task: Vec<String>,
        /// Judge from what --record saved, with no server
        #[arg(long, value_name = "FILE")]
        pub recording: Option<PathBuf>,
        /// What runs the tests of another language, such as: -- pytest
        #[arg(last = true)]
        pub command: Vec<String>,
    }

    pub struct Merge {
        /// The shards' files, or folders that hold them [default: the project's reports]
        pub shards: Vec<PathBuf>,
        /// The share of faults to catch: 0.9 or 90% [default: 100%]
        #[arg(long, value_name = "SHARE", value_parser = parse_threshold, env = "ANTIGEN_THRESHOLD")]
        pub threshold: Option<f64>,
        /// The share of behaviour faults to catch [default: none]
        #[arg(long, value_name = "SHARE", value_parser = parse_threshold)]
        pub behaviour_threshold: Option<f64>,
        /// An earlier report: fail only on faults that did not escape then
        #[arg(long, value_name = "REPORT")]
        pub baseline: Option<PathBuf>,
        /// Exit with 1 if a finding is not waived
        #[arg(long)]
        pub fail_on_findings: bool,
    }

    pub struct Serve {
        #[command(flatten)]
        pub target: Target,
        /// Write the tests' environment variables here, as JSON that only its owner can read
        #[arg(long, value_name = "FILE")]
        pub env_file: Option<PathBuf>,
    }

    /// The API under test. These are checked later, since clap's errors repeat a value, which may be a credential.
    pub struct Target {
        /// The API's OpenAPI or Swagger description
        #[arg(long, value_name = "FILE|URL", env = "ANTIGEN_SPEC")]
        pub spec: Option<PathBuf>,
        /// A server that is already running; antigen.yml's own is then not started
        #[arg(long, value_name = "URL", env = "ANTIGEN_BASE_URL", hide_env_values = true)]
        pub base_url: Option<String>,
        /// A header for every request; may be repeated
        #[arg(long = "header", value_name = "NAME: VALUE")]
        pub headers: Vec<String>,
        /// Operations never to call, such as "DELETE /admin/*"; may be repeated
        #[arg(long, value_name = "METHOD /GLOB")]
        pub exclude: Vec<String>,
        /// Operations that may be called although they change what the run did not make; may be repeated
        #[arg(long, value_name = "METHOD /GLOB")]
        pub allow: Vec<String>,
        /// The server, and all else that the tests talk to, may be wrecked
        #[arg(long)]
        pub disposable: bool,
    }

    pub struct Judging {
        /// The share of faults to catch: 0.9 or 90% [default: 100%]
        #[arg(long, value_name = "SHARE", value_parser = parse_threshold, env = "ANTIGEN_THRESHOLD")]
        pub threshold: Option<f64>,
        /// The share of behaviour faults to catch [default: none]
        #[arg(long, value_name = "SHARE", value_parser = parse_threshold)]
        pub behaviour_threshold: Option<f64>,
        /// How many workers run tests, and how many questions a model is asked, at once [default: the cores, and 4]
        #[arg(long, value_name = "N", env = "ANTIGEN_JOBS")]
        pub jobs: Option<NonZeroUsize>,
        /// The faults that count, separated by commas: kinds, error_body, standard, extended or all [default: standard]
        #[arg(long, value_name = "NAMES", value_delimiter = ',', env = "ANTIGEN_FAULTS")]
        pub faults: Vec<Gate>,
        /// Inject only the faults that count
        #[arg(long)]
        pub no_held_out: bool,
        /// Exit with 1 if a finding is not waived
        #[arg(long)]
        pub fail_on_findings: bool,
        /// Reuse no verdict or search of an earlier run, and no reply of an unfinished one
        #[arg(long)]
        pub fresh: bool,
        /// The limit for building; a bare number is minutes [default: 5]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_build: Option<Duration>,
        /// The limit for one run of the tests [default: 10]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_test: Option<Duration>,
        /// The limit for injecting faults [default: 30]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_metatest: Option<Duration>,
    }
}

fn parse_build_tool(text: &str) -> Result<BuildTool, &'static str> {
    match text.to_lowercase().as_str() {
        "gradle" => Ok(BuildTool::Gradle),
        "maven" => Ok(BuildTool::Maven),
        _ => Err("Write gradle or maven."),
    }
}

pub fn parse_minutes(text: &str) -> Result<Duration, String> {
    parse_duration(text, Duration::from_secs(60))
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    parse_duration(text, Duration::from_secs(1))
}

/// The values of `antigen hook`.
pub fn hook_events() -> impl TypedValueParser<Value = HookEvent> {
    one_of(&[
        (HookEvent::Edit, "edit", "After a file is written: compile it if it is a test"),
        (HookEvent::Stop, "stop", "Before the agent stops: block while changed tests fail"),
        (
            HookEvent::Prompt,
            "prompt",
            "On a request about tests: remind the agent of the skill, if ANTIGEN_REMIND is set",
        ),
    ])
}

/// Each choice is a value, its name on the command line, and its help.
fn one_of<T: Copy + Send + Sync>(choices: &'static [(T, &str, &str)]) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(choices.iter().map(|(_, name, help)| PossibleValue::new(name).help(help)));
    names.try_map(|given| choices.iter().find(|(_, name, _)| *name == given).map(|it| it.0).ok_or("no such choice"))
}
