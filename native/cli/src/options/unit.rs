//! The options of `unit` and `debt`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use antigen_commands::options::Phase;
use antigen_config::{Tier, parse_percentage};
use antigen_events::unit::Technique;

use crate::options::{Budget, Model, one_of, parse_minutes};

const PHASES: [(Phase, &str, &str); 4] = [
    (Phase::Analyze, "analyze", "List each method's cases"),
    (Phase::Strategize, "strategize", "Choose each unit's technique"),
    (Phase::Generate, "generate", "Write and compile tests, and leave them unproven"),
    (Phase::Validate, "validate", "Judge the tests that are there, and write none"),
];

options! {
    pub struct Unit {
        #[command(flatten)]
        pub code: Code,
        /// The percentage of each file's lines to cover [default: 80]
        #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
        pub threshold: Option<f64>,
        /// The percentage of each method's lines to cover [default: 0]
        #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
        pub method_threshold: Option<f64>,
        /// The percentage of mutants to kill [default: 0]
        #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
        pub mutation_threshold: Option<f64>,
        /// How many rounds a model may have in all [default: 5]
        #[arg(long = "loop", value_name = "N")]
        pub rounds: Option<NonZeroU32>,
        /// Write no tests for plain getters and setters
        #[arg(long)]
        pub skip_trivial: bool,
        /// example, mock-based, property-based, contract, architecture or integration [default: by each unit's layer]
        #[arg(long, value_name = "NAME")]
        pub technique: Option<Technique>,
        /// Learn the style from the tests in this folder, and not from the project's; also -kb
        #[arg(long, value_name = "DIR")]
        pub knowledge_base: Option<PathBuf>,
        /// Run one phase
        #[arg(long, value_parser = one_of(&PHASES))]
        pub step: Option<Phase>,
        /// Judge the tests that are there, and add some only where the goal is missed
        #[arg(long, conflicts_with = "step")]
        pub validate_only: bool,
        /// Show what would be tested; build nothing and write nothing
        #[arg(long)]
        pub dry_run: bool,
        /// Show each file's diff, and ask before it is written
        #[arg(short, long, conflicts_with = "watch_stdin")]
        pub interactive: bool,
        /// Say which test libraries are missing, and the lines that add them
        #[arg(long)]
        pub check_env: bool,
        /// Have the model write all the tests, without the built-in author's draft
        #[arg(long)]
        pub no_draft: bool,
        /// Exit with 1 if a finding is not waived
        #[arg(long)]
        pub fail_on_findings: bool,
        #[command(flatten)]
        pub budget: Budget,
        #[command(flatten)]
        pub model: Model,
    }

    /// The code to measure, and how.
    pub struct Code {
        /// A source file, folder, class or package; may be repeated [default: the whole project]
        #[arg(short, long, value_name = "NAME")]
        pub target: Vec<String>,
        /// Files or classes to leave out, such as "**/dto/**"; may be repeated, or separated by commas
        #[arg(long, value_name = "GLOB")]
        pub exclude: Vec<String>,
        /// Only the files that Git shows as changed [default: uncommitted]
        #[arg(long, value_name = "uncommitted|staged|REF")]
        pub changed: Option<Option<String>>,
        /// light measures coverage, standard mutants too, and thorough more mutants with more reruns [default: standard]
        #[arg(long, value_name = "NAME")]
        pub tier: Option<Tier>,
        /// Of the tests that are there, count only these, as in Gradle: CartTest, *.shop.*
        #[arg(long, value_name = "PATTERN")]
        pub tests: Vec<String>,
        /// An earlier report: fail only on mutants that did not survive then
        #[arg(long, value_name = "REPORT")]
        pub baseline: Option<PathBuf>,
        /// Reuse no result of an earlier run, and no reply of an unfinished one
        #[arg(long)]
        pub fresh: bool,
        /// How many JVMs work, and how many targets a model is asked about, at once [default: the cores, and 4]
        #[arg(long, value_name = "N", env = "ANTIGEN_JOBS")]
        pub jobs: Option<NonZeroUsize>,
        /// The limit for building; a bare number is minutes [default: 5]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_build: Option<Duration>,
        /// The limit for one run of the tests; one test may take a fifth of it [default: 10]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_test: Option<Duration>,
        /// The limit for one run of the mutants [default: 30]
        #[arg(long, value_name = "TIME", value_parser = parse_minutes)]
        pub timeout_metatest: Option<Duration>,
    }
}
