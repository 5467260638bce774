//! Puts new tests into the project's own test folders.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, Suite, files};
use antigen_engine::SuiteStore;
use antigen_events::Events;
use antigen_runner::units::TestLocation;
use similar::TextDiff;

pub struct TestTree {
    project: PathBuf,
    work: PathBuf,
    /// What each file held when it was read.
    before: HashMap<String, String>,
}

impl TestTree {
    pub fn new(project: &Path, work: &Path, test_locations: impl Iterator<Item = TestLocation>) -> Self {
        let before = test_locations
            .filter_map(|test_location| Some((test_location.file, test_location.existing?.source)))
            .collect();
        Self { project: project.to_owned(), work: work.to_owned(), before }
    }

    /// What putting `source` there would change.
    pub fn diff(&self, name: &str, source: &str) -> String {
        let before = self.before.get(name).map_or("", String::as_str);
        TextDiff::from_lines(before, source).unified_diff().header(name, name).to_string()
    }
}

impl SuiteStore for TestTree {
    fn put(&self, draft: &Suite, _: &str, events: &Events) -> Result<Vec<String>> {
        let mut written = Vec::new();
        for (name, source) in &draft.files {
            let (path, before) = (self.project.join(name), self.before.get(name));
            if fs::read(&path).ok().as_deref() != before.map(String::as_bytes) {
                let aside = self.work.join("unwritten").join(name);
                files::write(&aside, source)?;
                events.warning(format!(
                    "{name} was edited during the run, and those changes stay. The version with the new tests is {}.",
                    aside.display()
                ));
                continue;
            }
            before.map_or(Ok(()), |before| files::write_like(&self.work.join("replaced").join(name), before, &path))?;
            files::write(&files::resolve(&path).unwrap_or(path), source)?;
            written.push(name.clone());
        }
        Ok(written)
    }
}
