//! What a model's work cost, and what came of it.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Account {
    pub funnel: Funnel,
    pub usage: Usage,
    pub requirements: Vec<Trace>,
}

/// How many of a model's tests got how far. A test that was repaired counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Funnel {
    pub written: usize,
    pub compiled: usize,
    pub passed: usize,
    pub kept: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Usage {
    /// Replies of an API, or runs of an agent.
    pub requests: u64,
    /// With those that came from a cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` where no price is known.
    pub cost_usd: Option<f64>,
    /// Whether some tokens were not reported, and are counted from the length of the text.
    pub estimated: bool,
    /// Replies that an unfinished run had paid for.
    pub resumed: u64,
}

/// A requirement of the user's, and the tests that cover it. With none, it is unmet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub requirement: String,
    pub tests: Vec<String>,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Funnel {
    fn add_assign(&mut self, other: Self) {
        self.written += other.written;
        self.compiled += other.compiled;
        self.passed += other.passed;
        self.kept += other.kept;
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|one, other| one + other);
        self.estimated |= other.estimated;
        self.resumed += other.resumed;
    }
}
