//! Logs every prompt and reply. It also saves answers, so that the next run can reuse them after an interrupt.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use antigen_base::{Result, Secrets, files};
use serde::{Deserialize, Serialize};

use crate::{Answer, Written};

/// The version of a saved answer. One of another version is ignored.
const VERSION: u32 = 1;

pub struct Journal {
    pub folder: PathBuf,
    unfinished: PathBuf,
    count: AtomicUsize,
    secrets: Secrets,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    written: Vec<Written>,
    said: String,
}

impl Journal {
    pub fn new(work: &Path, is_fresh: bool, secrets: Secrets) -> Self {
        let runs = work.join("runs");
        let earlier = fs::read_dir(&runs).into_iter().flatten().flatten();
        let last = earlier.filter_map(|run| run.file_name().to_str()?.parse::<u32>().ok()).max().unwrap_or(0);
        let folder = runs.join(last.saturating_add(1).to_string());
        let journal = Self { folder, unfinished: work.join("unfinished"), count: AtomicUsize::new(0), secrets };
        if is_fresh {
            journal.forget();
        }
        journal
    }

    pub fn log_prompt(&self, name: &str, text: &str) -> Result<PathBuf> {
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        self.log(&self.folder.join(format!("{number:03}-{name}-prompt.txt")), text)?;
        Ok(self.folder.join(format!("{number:03}-{name}-reply.txt")))
    }

    pub fn log(&self, path: &Path, text: &str) -> Result<()> {
        files::write_private(path, self.secrets.mask_own_text(text))
    }

    pub fn recall(&self, key: &str) -> Option<Answer> {
        let saved: Saved = serde_json::from_slice(&fs::read(self.path_of(key)).ok()?).ok()?;
        (saved.version == VERSION).then_some(Answer { written: saved.written, said: saved.said, model_error: None })
    }

    pub fn remember(&self, key: &str, answer: &Answer) -> Result<()> {
        let secrets = self.secrets.known_only();
        let masked = |file: &Written| Written { source: secrets.mask(&file.source), ..file.clone() };
        let (written, said) = (answer.written.iter().map(masked).collect(), self.secrets.mask_own_text(&answer.said));
        let saved = serde_json::to_vec(&Saved { version: VERSION, written, said }).unwrap_or_default();
        files::write_private(&self.path_of(key), saved)
    }

    pub fn forget(&self) {
        let _ = fs::remove_dir_all(&self.unfinished);
    }

    fn path_of(&self, key: &str) -> PathBuf {
        self.unfinished.join(format!("{}.json", files::digest(key)))
    }
}
