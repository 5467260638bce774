//! Why an attempt fell short, in a form that the next attempt's author can act on.

use std::fmt;

use antigen_base::paths::name_of;
use serde::{Deserialize, Serialize};

/// A stage's product, or the feedback that ends the attempt. An `Err` around it ends the whole run instead.
pub type Step<T> = Result<T, Feedback>;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", content = "details", rename_all = "snake_case")]
pub enum Feedback {
    /// The stage gave no result, for the reason stated: nothing was written, no test was found, or time ran out.
    Stalled(String),
    CompileErrors(Vec<CompileError>),
    TestFailures(Vec<TestFailure>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompileError {
    /// Relative to the project.
    pub file: String,
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFailure {
    pub test: TestName,
    /// The exception's type and message.
    pub message: String,
    /// The innermost location in the suite's own code, such as `UserApiTest.java:42`.
    pub location: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestName {
    /// Fully qualified, or the path of a test script. Empty for a command that is run as one test.
    pub class: String,
    /// Empty for a class's own set-up or clean-up. An invocation of a template ends in its number: `pages[2]`.
    pub method: String,
}

impl Feedback {
    /// Its first problem.
    pub fn gist(&self) -> String {
        match self {
            Self::Stalled(reason) => reason.clone(),
            Self::CompileErrors(errors) => errors.first().map(ToString::to_string).unwrap_or_default(),
            Self::TestFailures(failures) => failures.first().map(ToString::to_string).unwrap_or_default(),
        }
    }
}

impl CompileError {
    /// The line of `source` that it is about.
    pub fn line_in<'s>(&self, source: &'s str) -> &'s str {
        source.lines().nth((self.line as usize).saturating_sub(1)).unwrap_or_default()
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, last) = self.class.rsplit_once('.').unwrap_or(("", &self.class));
        let is_file = !before.is_empty() && last.len() <= 3 && last.chars().all(|it| it.is_ascii_lowercase());
        let (holder, mark) = if is_file { (name_of(&self.class), " > ") } else { (last, ".") };
        write!(
            formatter,
            "{holder}{}{}",
            if holder.is_empty() || self.method.is_empty() { "" } else { mark },
            self.method
        )
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

impl fmt::Display for TestFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(formatter, "{} ({location}): {}", self.test, self.message),
            None => write!(formatter, "{}: {}", self.test, self.message),
        }
    }
}
