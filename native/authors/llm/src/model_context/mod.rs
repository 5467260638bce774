//! What all questions of a run share: its budget, and its folder.

mod budget_tracker;
mod journal;

use std::path::{Path, PathBuf};

use antigen_base::text::single_spaced;
use antigen_base::{Result, Secrets, files};
use antigen_config::{Budget, Price};
use antigen_events::{Events, Usage};

use crate::{Answer, Prompt, Question};
use budget_tracker::BudgetTracker;
use journal::Journal;

/// Rough, and on the high side for English. Code has many short tokens.
const BYTES_PER_TOKEN: u64 = 3;
const MAX_QUOTED_CHARS: usize = 400;

pub struct ModelContext {
    pub(crate) budget_tracker: BudgetTracker,
    journal: Journal,
    pub secrets: Secrets,
    pub events: Events,
}

impl ModelContext {
    /// `work` is Antigen's scratch folder. With `is_fresh`, no reply of an unfinished run is used.
    pub fn new(work: &Path, budget: Budget, is_fresh: bool, secrets: Secrets, events: Events) -> Self {
        Self {
            budget_tracker: BudgetTracker::new(budget),
            journal: Journal::new(work, is_fresh, secrets.clone()),
            secrets,
            events,
        }
    }

    /// Where this run's prompts and replies are.
    pub fn folder(&self) -> &Path {
        &self.journal.folder
    }

    /// Tells the user of that folder, if anything was asked.
    pub fn name_folder(&self, project: &Path) {
        if self.folder().exists() {
            self.events.notice(format!("Prompts and replies: {}", files::relative(project, self.folder())));
        }
    }

    pub fn spent(&self) -> Usage {
        self.budget_tracker.spent()
    }

    /// Counts one reply. Where no usage was `reported`, the lengths of the texts stand in.
    pub(crate) fn charge(&self, reported: Option<Usage>, prompt: &Prompt, reply: &str, price: Option<Price>) {
        let (input_tokens, output_tokens) = (estimate_tokens(&prompt.whole()), estimate_tokens(reply));
        let usage = reported.unwrap_or(Usage { input_tokens, output_tokens, estimated: true, ..Usage::default() });
        self.budget_tracker.add(Usage {
            requests: 1,
            cost_usd: usage.cost_usd.or(price.map(|it| it.of(usage))),
            ..usage
        });
    }

    /// Keeps a prompt, and returns the path for its reply.
    pub(crate) fn log_prompt(&self, name: &str, text: &str) -> Result<PathBuf> {
        self.journal.log_prompt(name, text)
    }

    pub(crate) fn log_reply(&self, path: &Path, text: &str) -> Result<()> {
        self.journal.log(path, text)
    }

    pub(crate) fn recall(&self, question: &Question) -> Option<Answer> {
        let answer = self.journal.recall(&question.key)?;
        self.budget_tracker.add(Usage { resumed: 1, ..Usage::default() });
        self.events.notice(format!("{}: using the reply that an unfinished run has paid for.", question.title()));
        Some(answer)
    }

    pub(crate) fn remember(&self, question: &Question, answer: &Answer) -> Result<()> {
        if answer.model_error.is_some() { Ok(()) } else { self.journal.remember(&question.key, answer) }
    }

    pub fn finish(&self) {
        self.journal.forget();
    }

    /// A model's or a provider's text, masked and shortened to one line.
    pub(crate) fn quote(&self, words: &str) -> String {
        let words = single_spaced(&self.secrets.mask(words));
        words.chars().take(MAX_QUOTED_CHARS).collect()
    }
}

pub fn estimate_tokens(text: &str) -> u64 {
    (text.len() as u64).div_ceil(BYTES_PER_TOKEN)
}
