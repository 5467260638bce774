//! The `llm:` block: which model API is asked, and what any model may spend.

mod endpoint;
mod saved;

use std::time::Duration;

use antigen_base::Result;
use antigen_events::Usage;
use indexmap::IndexMap;

use crate::AuthorName;
use crate::reader::{Field, read_duration};
use crate::schema::{self, names};
use crate::values::{check_header_name, check_header_value, parse_amount, parse_url};
pub use endpoint::{Endpoint, Sourced};
pub use saved::{save, saved_file};

pub const KEYS: [&str; 11] = names(&schema::LLM);

#[derive(Debug, Clone, PartialEq)]
pub struct LlmConfig {
    /// The settings of each file. A later file overrides an earlier one.
    pub files: Vec<Connection>,
    pub budget: Budget,
    /// Whether a model starts from the built-in author's suite.
    pub draft: bool,
}

/// What one file, the environment or the command line says about the model API.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Connection {
    /// As people know it: a file's path, or "the command line".
    pub origin: String,
    pub protocol: Option<AuthorName>,
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub temperature: Option<f64>,
    pub timeout: Option<Duration>,
    pub headers: IndexMap<String, String>,
    pub max_output_tokens: Option<u64>,
    pub price: Option<Price>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub cached_input: f64,
    pub output: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Budget {
    pub usd: Option<f64>,
    pub tokens: Option<u64>,
}

impl Price {
    pub fn of(self, usage: Usage) -> f64 {
        let uncached = usage.input_tokens.saturating_sub(usage.cached_tokens);
        let parts =
            [(uncached, self.input), (usage.cached_tokens, self.cached_input), (usage.output_tokens, self.output)];
        parts.iter().map(|(tokens, price)| *tokens as f64 * price / 1e6).sum()
    }
}

impl Default for LlmConfig {
    fn default() -> Self {
        Self { files: Vec::new(), budget: Budget::default(), draft: true }
    }
}

impl LlmConfig {
    /// A price that is set for no protocol in particular.
    pub fn agent_price(&self) -> Option<Price> {
        self.files.iter().rev().filter(|file| file.protocol.is_none()).find_map(|file| file.price)
    }

    pub(crate) fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&KEYS)?;
        let amount = |field: &Field| field.parsed("an amount", parse_amount);
        let tokens = |field: &Field| field.parsed("a number of tokens", parse_tokens);
        self.files.push(Connection {
            origin: field.file().display().to_string(),
            protocol: keys.read("protocol", |field| field.parsed("a protocol", parse_protocol))?,
            api_key: keys.read("apiKey", read_header_value)?,
            base_url: keys.read("baseUrl", |field| field.parsed("a URL", parse_url))?,
            model: keys.read("model", Field::text)?,
            temperature: keys.read("temperature", |field| field.parsed("a temperature", parse_temperature))?,
            timeout: keys.read("timeout", read_duration)?,
            headers: keys.read("headers", read_headers)?.unwrap_or_default(),
            max_output_tokens: keys.read("maxOutputTokens", tokens)?,
            price: keys.read("price", |field| {
                let prices = field.section(&names(&schema::PRICE))?;
                let (input, output) =
                    (amount(prices.require("input", "3")?)?, amount(prices.require("output", "15")?)?);
                Ok(Price { input, cached_input: prices.read("cachedInput", amount)?.unwrap_or(input), output })
            })?,
        });
        keys.read("budget", |field| {
            let limits = field.section(&names(&schema::BUDGET))?;
            limits.set(&mut self.budget.usd, "usd", amount)?;
            limits.set(&mut self.budget.tokens, "tokens", tokens)
        })?;
        keys.set(&mut self.draft, "draft", Field::flag)
    }
}

pub fn read_header_value(field: &Field) -> Result<String> {
    let value = field.text()?;
    check_header_value(&value).map(|()| value).map_err(|advice| field.error("cannot be sent in a header", advice))
}

pub fn read_headers(field: &Field) -> Result<IndexMap<String, String>> {
    let header = |(name, value): (&str, Field)| {
        check_header_name(name).map_err(|advice| value.error("is not a header's name", advice))?;
        Ok((name.to_owned(), read_header_value(&value)?))
    };
    field.entries()?.into_iter().map(header).collect()
}

pub fn parse_protocol(text: &str) -> Result<AuthorName, String> {
    let protocols = AuthorName::PROTOCOLS;
    crate::spelling::choose(text.trim(), &protocols.map(AuthorName::as_str)).map(|index| protocols[index])
}

pub fn parse_temperature(text: &str) -> Result<f64, String> {
    parse_amount(text).ok().filter(|value| *value <= 2.0).ok_or_else(|| "Write a number from 0 to 2.".to_owned())
}

pub fn parse_tokens(text: &str) -> Result<u64, String> {
    let count = parse_amount(&text.replace('_', "")).ok().filter(|count| *count >= 1.0 && count.fract() == 0.0);
    count.map(|count| count as u64).ok_or_else(|| "Write a whole number above zero, such as 200000.".to_owned())
}
