//! The options of `brief`, `check` and `mcp`.

use std::path::PathBuf;

use super::Target;

options! {
    pub struct Brief {
        /// A class or its source file, or a resource of the API or its path
        pub name: String,
        #[command(flatten)]
        pub focus: Focus,
    }

    pub struct Check {
        /// A file of unit tests or of API tests
        pub file: PathBuf,
        /// The class or the resource that it tests [default: the one that it is named for]
        #[arg(long = "for", value_name = "NAME")]
        pub subject: Option<String>,
        #[command(flatten)]
        pub focus: Focus,
    }

    pub struct Focus {
        #[command(flatten)]
        pub target: Target,
        /// Reuse no result of an earlier run
        #[arg(long)]
        pub fresh: bool,
        /// What runs API tests that are neither on the JVM nor in a generated suite's folder, such as: -- pytest
        #[arg(last = true)]
        pub command: Vec<String>,
    }
}
