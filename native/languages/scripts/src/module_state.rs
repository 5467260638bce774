//! What is known of one module, and the copies in which its tests run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};

use antigen_base::paths::{name_of, stem_of};
use antigen_base::{FileGlob, Result, lock};
use antigen_events::{CoverageItem, TestName};
use antigen_runner::units::{Conventions, SideEffect};
use antigen_sandbox::PrivateFolder;

use crate::copy::Copy;
use crate::discovery::Sources;
use crate::test_locations::TestLocations;
use crate::tools::{PendingMutant, Tools, WorkDir};

pub struct ScriptModule {
    pub(crate) work_dir: WorkDir,
    pub(crate) tools: Box<dyn Tools>,
    pub(crate) sources: Sources,
    pub(crate) test_locations: TestLocations,
    pub(crate) conventions: Conventions,
    /// Globs over the files of people's tests.
    pub(crate) chosen: Vec<FileGlob>,
    /// Those that nothing runs in now: the plain ones, and those whose home is watched.
    pub(crate) copies: [Mutex<Vec<Copy>>; 2],
    pub(crate) run_cache: Mutex<RunCache>,
    pub(crate) _scratch: PrivateFolder,
}

/// What earlier runs have shown. The main code does not change within a run.
#[derive(Default)]
pub(crate) struct RunCache {
    /// The titles that each test has had at run time.
    pub titles: HashMap<TestName, BTreeSet<String>>,
    pub at_load: HashSet<CoverageItem>,
    /// By file.
    pub changes: HashMap<String, Vec<PendingMutant>>,
    /// By the id of its mutant.
    pub mutants: HashMap<String, PendingMutant>,
}

impl ScriptModule {
    pub(crate) fn run_cache(&self) -> MutexGuard<'_, RunCache> {
        lock(&self.run_cache)
    }

    /// Whether `--tests` lets this file count.
    pub(crate) fn counts(&self, file: &str) -> bool {
        let names = [file, name_of(file), stem_of(file)];
        self.chosen.is_empty() || self.chosen.iter().any(|glob| names.iter().any(|name| glob.is_match(name)))
    }

    /// One that nothing else runs in, until it is given back.
    pub(crate) fn take_copy(&self, watches_home: bool) -> Result<Copy> {
        let (idle, settings) = (lock(&self.copies[usize::from(watches_home)]).pop(), &self.work_dir.settings);
        idle.map_or_else(|| Copy::of(&settings.project, settings.new_sandbox(watches_home, None)?), Ok)
    }

    /// Returns what was done in it.
    pub(crate) fn give_back(&self, mut copy: Copy) -> Result<Vec<SideEffect>> {
        let effects = copy.take_side_effects()?;
        lock(&self.copies[usize::from(copy.sandbox.watches_home())]).push(copy);
        Ok(effects)
    }
}
