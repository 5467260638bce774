//! The names by which a user picks who writes the tests.

use std::fmt;
use std::str::FromStr;

use crate::spelling;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AuthorName {
    #[default]
    Auto,
    Builtin,
    Claude,
    Codex,
    GeminiCli,
    Command,
    Openai,
    OpenaiZhipu,
    Anthropic,
    Gemini,
}

impl AuthorName {
    pub const ALL: [Self; 10] = [
        Self::Auto,
        Self::Builtin,
        Self::Claude,
        Self::Codex,
        Self::GeminiCli,
        Self::Command,
        Self::Openai,
        Self::OpenaiZhipu,
        Self::Anthropic,
        Self::Gemini,
    ];

    /// The authors that are a model's API.
    pub const PROTOCOLS: [Self; 4] = [Self::Openai, Self::OpenaiZhipu, Self::Anthropic, Self::Gemini];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Builtin => "builtin",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
            Self::Command => "command",
            Self::Openai => "openai",
            Self::OpenaiZhipu => "openai-zhipu",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }
}

impl FromStr for AuthorName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        spelling::choose(text.trim(), &Self::ALL.map(Self::as_str)).map(|index| Self::ALL[index])
    }
}

impl fmt::Display for AuthorName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
