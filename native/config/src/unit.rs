//! The `unit:` block.

use std::path::PathBuf;
use std::str::FromStr;

use antigen_base::Result;
use antigen_events::unit::Technique;

use crate::reader::Field;
use crate::schema::{self, names};
use crate::spelling;
use crate::values::{parse_amount, parse_count, parse_threshold};

pub const KEYS: [&str; 14] = names(&schema::UNIT);

#[derive(Debug, Clone, PartialEq)]
pub struct UnitConfig {
    /// Each threshold is a share from 0 to 1.
    pub threshold: f64,
    pub method_threshold: f64,
    pub mutation_threshold: f64,
    /// Attempts in all.
    pub rounds: u32,
    /// A unit is given up after so many rounds in a row that each gain fewer than `min_gain` points.
    pub stale_rounds: u32,
    pub min_gain: f64,
    pub skips_trivial: bool,
    pub tier: Tier,
    pub technique: Option<Technique>,
    pub knowledge_base: Option<PathBuf>,
    pub exclude: Vec<String>,
    /// What a bare `--changed` compares with.
    pub changed: String,
    pub is_interactive: bool,
    pub is_dry_run: bool,
    /// The least version of each library that `--check-env` accepts.
    pub least_versions: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    Light,
    Standard,
    Thorough,
}

impl Default for UnitConfig {
    fn default() -> Self {
        Self {
            threshold: 0.8,
            method_threshold: 0.0,
            mutation_threshold: 0.0,
            rounds: 5,
            stale_rounds: 3,
            min_gain: 1.0,
            skips_trivial: false,
            tier: Tier::Standard,
            technique: None,
            knowledge_base: None,
            exclude: Vec::new(),
            changed: "uncommitted".to_owned(),
            is_interactive: false,
            is_dry_run: false,
            least_versions: Vec::new(),
        }
    }
}

impl UnitConfig {
    pub(crate) fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&KEYS)?;
        keys.set(&mut self.threshold, "threshold", read_percentage)?;
        keys.set(&mut self.method_threshold, "methodThreshold", read_percentage)?;
        keys.set(&mut self.mutation_threshold, "mutationThreshold", read_percentage)?;
        keys.set(&mut self.rounds, "loop", read_rounds)?;
        keys.set(&mut self.stale_rounds, "staleRounds", read_rounds)?;
        keys.set(&mut self.min_gain, "minGain", read_points)?;
        keys.set(&mut self.skips_trivial, "skipTrivial", Field::flag)?;
        keys.set(&mut self.tier, "tier", |field| field.parsed("a tier", str::parse::<Tier>))?;
        keys.set(&mut self.technique, "technique", |field| field.parsed("a technique", str::parse::<Technique>))?;
        keys.set(&mut self.knowledge_base, "knowledgeBase", Field::path)?;
        keys.set(&mut self.exclude, "exclude", |field| field.list(Field::text))?;
        keys.set(&mut self.changed, "changed", Field::text)?;
        keys.set(&mut self.is_interactive, "interactive", Field::flag)?;
        keys.set(&mut self.is_dry_run, "dryRun", Field::flag)
    }
}

impl FromStr for Tier {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let index = spelling::choose(text.trim(), &["light", "standard", "thorough"])?;
        Ok([Self::Light, Self::Standard, Self::Thorough][index])
    }
}

/// Reads `80`, `80%` or `0.8`. `1` means 1%, like any other whole number, and `1.0` means 100%.
pub fn parse_percentage(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let share = parse_threshold(text).ok().filter(|_| text.contains(['.', '%']));
    share
        .map_or_else(|| parse_threshold(&format!("{text}%")), Ok)
        .map_err(|_| "Write a percentage from 0 to 100, such as 80.".to_owned())
}

pub fn read_percentage(field: &Field) -> Result<f64> {
    field.parsed("a threshold", parse_percentage)
}

pub fn read_rounds(field: &Field) -> Result<u32> {
    field.parsed("a number of rounds", |text| {
        parse_count(text).ok_or_else(|| "Write a whole number, 1 or more.".to_owned())
    })
}

pub fn read_points(field: &Field) -> Result<f64> {
    field.parsed("a number of points", |text| parse_amount(text.trim_end_matches('%')))
}
