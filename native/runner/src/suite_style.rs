//! What a project asks of a generated API suite: its language, its libraries, and how it reaches the application.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use antigen_base::{Layout, Suite};
use antigen_events::TestName;
use antigen_syntax::Language;

#[derive(Debug, Clone, PartialEq)]
pub struct SuiteStyle {
    pub framework: SuiteFramework,
    /// Whether the project has code of its own, so that its plain test command must leave the suite out.
    pub has_own_code: bool,
    /// What the tests start where `API_BASE_URL` is not set.
    pub application: Option<Application>,
    /// One level of indentation.
    pub indent: String,
    /// The most columns of a line.
    pub width: usize,
    /// The files of people and of models that stay in the suite. The helpers that they call are written too.
    pub others: Suite,
    /// The test files that stay although they are built on the helpers of Antigen 0.1.0. Each has the tests that a
    /// person has edited or deleted there. New tests go into a file of another name, without these.
    pub older_files: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SuiteFramework {
    JUnit {
        /// Whether classes end in `IT`, so that Failsafe runs them and Surefire does not.
        is_for_failsafe: bool,
        /// Whether the project has RestAssured's `json-schema-validator`.
        has_schema_validator: bool,
    },
    Pytest {
        /// False for httpx.
        uses_requests: bool,
    },
    Vitest {
        /// Whether package.json says `"type": "module"`.
        has_modules: bool,
    },
    Jest {
        has_modules: bool,
        /// The package that compiles TypeScript for it: `ts-jest`, `@swc/jest` or `babel-jest`.
        transformer: String,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Application {
    SpringBoot {
        /// Its qualified name.
        class: String,
        /// Without the port.
        arguments: Vec<String>,
        /// The path of the base URL. Empty, or with a slash at its start.
        base_path: String,
    },
    /// `{port}` stands for a free port in all of it, and `{tempDir}` for an empty folder. It holds no secret.
    Command {
        /// The program and its arguments, or else one line for the shell.
        words: Vec<String>,
        is_shell_line: bool,
        environment: Vec<(String, String)>,
        base_url: String,
        /// Follows the origin of the base URL.
        ready_path: Option<String>,
        timeout: Duration,
    },
}

impl Default for SuiteStyle {
    fn default() -> Self {
        Self::of(SuiteFramework::JUnit { is_for_failsafe: false, has_schema_validator: false })
    }
}

impl SuiteStyle {
    /// With the indentation and the width that are usual in its language.
    pub fn of(framework: SuiteFramework) -> Self {
        let (indent, width) = match framework {
            SuiteFramework::JUnit { .. } => ("    ", 120),
            SuiteFramework::Pytest { .. } => ("    ", 88),
            _ => ("  ", 100),
        };
        let (others, older_files) = Default::default();
        Self {
            framework,
            has_own_code: false,
            application: None,
            indent: indent.to_owned(),
            width,
            others,
            older_files,
        }
    }

    pub fn language(&self) -> Language {
        match self.framework {
            SuiteFramework::JUnit { .. } => Language::Java,
            SuiteFramework::Pytest { .. } => Language::Python,
            _ => Language::TypeScript,
        }
    }

    /// The file for one resource's tests. `name` is in PascalCase, and `kind` is `Api` or `Flow`.
    pub fn test_file(&self, name: &str, kind: &str) -> String {
        let words = |separator: &str| {
            let split =
                antigen_base::pattern!(r"([a-z0-9])([A-Z])").replace_all(name, format!("${{1}}{separator}${{2}}"));
            split.to_lowercase()
        };
        match (&self.framework, kind.to_lowercase().as_str()) {
            (SuiteFramework::JUnit { is_for_failsafe: true, .. }, _) => format!("{name}{kind}IT.java"),
            (SuiteFramework::JUnit { .. }, _) => format!("{name}{kind}Test.java"),
            (SuiteFramework::Pytest { .. }, kind) => format!("test_{}_{kind}.py", words("_")),
            // The usual patterns of Jest and Vitest do not match this ending.
            (_, "api") => format!("{}.api-test.ts", words("-")),
            (_, kind) => format!("{}-{kind}.api-test.ts", words("-")),
        }
    }
}

/// The name under which a runner reports the test `member` of a suite's file.
pub fn test_name(layout: &Layout, file: &str, member: &str) -> TestName {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let class = match Language::of(file) {
        Some(Language::Python) => layout.display(stem).replace('/', "."),
        Some(Language::TypeScript) => layout.display(file),
        _ => format!("{}.{}", layout.package, stem.replace('/', ".")),
    };
    TestName { class, method: member.to_owned() }
}
