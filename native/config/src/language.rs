//! The languages in which an API suite can be written.

use std::fmt;
use std::str::FromStr;

use crate::spelling;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SuiteLanguage {
    Java,
    Python,
    TypeScript,
}

impl SuiteLanguage {
    pub const ALL: [Self; 3] = [Self::Java, Self::Python, Self::TypeScript];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Python => "python",
            Self::TypeScript => "typescript",
        }
    }
}

impl FromStr for SuiteLanguage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        spelling::choose(&text.trim().to_lowercase(), &Self::ALL.map(Self::as_str)).map(|index| Self::ALL[index])
    }
}

impl fmt::Display for SuiteLanguage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
