//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use antigen_commands::options::HookEvent;
use antigen_jvm::HOST_COMMAND;
use clap::{Parser, Subcommand};

use crate::options::{
    Brief, Challenge, Check, Code, Config, Debug, Focus, Generate, Global, Init, Merge, Plan, Replay, Serve, Simulate,
    Unit, hook_events,
};

#[derive(Parser)]
#[command(version, about)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write an antigen.yml, and in a folder with no code, a project for the tests
    Init(Init),
    /// Write API tests from a spec, and prove them by injecting faults
    Generate(Generate),
    /// Show what generate would test, and in what order, without calling the API
    Plan(Plan),
    /// Judge the tests that are already there
    Simulate(Simulate),
    /// Inject one fault, and show what the tests print
    Replay(Replay),
    /// Write unit tests, and prove them by coverage and mutants
    Unit(Box<Unit>),
    /// Rank the code that is untested or weakly tested
    Debt(Code),
    /// Show what the tests of one class or one API resource still miss, and how to write more
    Brief(Brief),
    /// Run one test file, and show what its class or its API resource still misses
    Check(Check),
    /// Offer brief and check to a coding agent, as an MCP server on standard input and output
    Mcp(Focus),
    /// Try to break an implementation, with tests that are written from its task
    Challenge(Box<Challenge>),
    /// Join the reports of all shards into one, and gate on it
    Merge(Merge),
    /// Show which model would be asked, and with --save, remember it
    Config(Config),
    /// Make one round trip to the model or agent, and say what is wrong
    Debug(Debug),
    /// Start the server of antigen.yml and keep it up until interrupted
    Serve(Serve),
    /// Answer an event of Claude Code, for its plugin
    Hook {
        #[arg(value_parser = hook_events(), value_name = "MOMENT")]
        event: HookEvent,
    },
    /// Print the JSON Schema of antigen.yml
    Schema,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = HOST_COMMAND, hide = true)]
    HostJvm { libjvm: PathBuf, options: PathBuf },
}

impl Command {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Init(_) => "init",
            Self::Schema => "schema",
            Self::Completions { .. } => "completions",
            Self::Generate(_) => "generate",
            Self::Plan(_) => "plan",
            Self::Simulate(_) => "simulate",
            Self::Replay(_) => "replay",
            Self::Unit(_) => "unit",
            Self::Debt(_) => "debt",
            Self::Brief(_) => "brief",
            Self::Check(_) => "check",
            Self::Mcp(_) => "mcp",
            Self::Challenge(_) => "challenge",
            Self::Hook { .. } => "hook",
            Self::Merge(_) => "merge",
            Self::Config(_) => "config",
            Self::Debug(_) => "debug",
            Self::Serve(_) => "serve",
            Self::HostJvm { .. } => HOST_COMMAND,
        }
    }
}

/// The command line, with `-kb` spelled out: a short option has one letter.
pub fn words() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let options = words.iter_mut().take_while(|word| *word != "--");
    options.filter(|word| *word == "-kb").for_each(|word| *word = "--knowledge-base".into());
    words
}
