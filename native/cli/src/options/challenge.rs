//! The options of `challenge`.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use antigen_syntax::Language;
use clap::ArgGroup;

use crate::options::{Budget, Model, parse_seconds};

options! {
    #[command(group(ArgGroup::new("subject").required(true)))]
    pub struct Challenge {
        /// What the code must do
        #[arg(long, value_name = "TEXT", group = "subject")]
        pub task: Option<String>,
        /// A file that says what the code must do
        #[arg(long, value_name = "FILE", group = "subject")]
        pub task_file: Option<PathBuf>,
        /// Write the tests from a change [default: what is not committed]
        #[arg(long, value_name = "REF", group = "subject", conflicts_with_all = ["with", "wait"])]
        pub diff: Option<Option<String>>,
        /// An agent such as claude or codex, or a model such as anthropic/claude-sonnet-4-5 or ollama/qwen3
        #[arg(long, value_name = "NAME", conflicts_with_all = ["author", "protocol"])]
        pub tester: Option<String>,
        /// Run this coder in the project while the tests are written; it finds the task in ANTIGEN_TASK
        #[arg(long, value_name = "COMMAND")]
        pub with: Option<String>,
        /// Hold the tests until Enter is pressed, or until this file exists
        #[arg(long, value_name = "FILE")]
        pub wait: Option<Option<PathBuf>>,
        /// Run these tests, saved from an earlier run, and write none
        #[arg(long, value_name = "FILE")]
        pub tests: Option<PathBuf>,
        /// python, javascript, typescript, go, java or kotlin [default: the project's]
        #[arg(long, value_name = "NAME", value_parser = parse_language)]
        pub language: Option<Language>,
        /// A variable that the tests may see; may be repeated, or separated by commas
        #[arg(long, value_name = "NAME[=VALUE]", value_delimiter = ',')]
        pub env: Vec<String>,
        /// A package that may be installed for this run if the tests need it; may be repeated
        #[arg(long, value_name = "NAME")]
        pub allow_package: Vec<String>,
        /// Let the tests use the network, which the sandbox otherwise takes away
        #[arg(long)]
        pub network: bool,
        /// The limit for one test; a bare number is seconds
        #[arg(long, value_name = "TIME", value_parser = parse_seconds, default_value = "10")]
        pub time_limit: Duration,
        /// The limit for the process that runs the tests
        #[arg(long, value_name = "MB", default_value = "2048")]
        pub memory_limit: NonZeroU64,
        /// Do not score the passing tests by mutants
        #[arg(long)]
        pub no_mutants: bool,
        /// Add the tests to the project, passing or not
        #[arg(long)]
        pub keep: bool,
        /// How often the tester may be asked in all
        #[arg(long, value_name = "N", default_value = "3")]
        pub max_retries: NonZeroU32,
        #[command(flatten)]
        pub budget: Budget,
        #[command(flatten)]
        pub model: Model,
    }
}

fn parse_language(text: &str) -> Result<Language, String> {
    let found = Language::ALL.into_iter().find(|it| [it.name(), it.extension()].contains(&&*text.to_lowercase()));
    found.ok_or_else(|| format!("Use one of {}.", Language::ALL.map(Language::name).join(", ")))
}
