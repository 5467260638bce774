//! How a unit test failed, and whether the code or the test is to blame.

use antigen_base::paths::name_of;
use antigen_base::pattern;
use antigen_base::text::without_colours;
use serde::Deserialize;

const MESSAGE_LINES: usize = 12;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// In the test file.
    pub line: Option<u32>,
    /// What was expected and what came, where the framework has them as values.
    pub compared: Option<(String, String)>,
    /// The values of the test's parameters.
    pub case: Option<String>,
    /// The error that the code raised, with its file and line.
    pub raised: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// An assertion failed.
    #[default]
    Check,
    /// The code raised an error that the test did not expect.
    Raised,
    /// The test's own code went wrong, most often on a name.
    Mistake,
    TimedOut,
    /// It ended its process, or ran out of memory.
    Crash,
    /// The sandbox refused something that it tried.
    Blocked,
    /// It shows nothing, and no repair of the test would help.
    Unclear,
}

impl FailureKind {
    /// Whether the test ran to a result, and the code's result was not the expected one.
    pub fn is_wrong_result(self) -> bool {
        matches!(self, Self::Check | Self::Raised)
    }
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), ..Self::default() }
    }

    /// From an error with its stack, in any language. `file` is the test's.
    pub fn read(kind: FailureKind, text: &str, file: &str) -> Self {
        let text = without_colours(text);
        let name = name_of(file);
        let line_after =
            |(at, _): (usize, &str)| pattern!(r"^[:(](\d+)").captures(&text[at + name.len()..])?[1].parse().ok();
        let is_noise = |line: &&str| pattern!(r"^\s*(at\s|>?\s*\d*\s\||●|[.FEsx]*$)").is_match(line);
        let said: Vec<&str> = text.lines().filter(|line| !is_noise(line)).map(str::trim).take(MESSAGE_LINES).collect();
        Self { line: text.match_indices(name).find_map(line_after), ..Self::new(kind, said.join("\n")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_its_words_and_its_line_and_drops_the_stack() {
        let text = "\x1b[31mExpected: 3\x1b[0m\n\nReceived: 4\n  > 7 | expect(a)\n    at add (src/sum.js:2:1)\n    at x (/p/sum.test.js:7:3)";
        let failure = Failure::read(FailureKind::Check, text, "src/sum.test.js");
        assert_eq!((failure.message.as_str(), failure.line), ("Expected: 3\nReceived: 4", Some(7)));
    }
}
