//! The sandbox of one worker, with its own copy of the project.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use antigen_base::{Error, Layout, Result, Suite, files};
use antigen_sandbox::copy::{ProjectCopy, files_of};
use antigen_sandbox::{Denial, Policy, Reading, Record, Sandbox};
use tokio::process::Command;

use crate::{Input, Route, TestEvent, TestResult, runner};

const PAST_THE_PROXY: &str = " If that is the API, faulted values would then reach it. \
                              It is safer to have the test take the address from API_BASE_URL.";

pub struct WorkerSandbox {
    pub copy: ProjectCopy,
    pub sandbox: Sandbox,
    has_replayed: AtomicBool,
    suite: Option<Arc<PlacedSuite>>,
}

/// An author's suite, which takes the place of the one in the output folder.
pub(crate) struct PlacedSuite {
    pub suite: Suite,
    pub layout: Layout,
    pub extension: &'static str,
}

impl WorkerSandbox {
    pub fn new(policy: &Policy, project: &Path) -> Result<Self> {
        let sandbox = Sandbox::new(policy.clone())?;
        let copy = ProjectCopy::make(project, sandbox.folder(), &policy.write)?;
        Ok(Self { copy, sandbox, has_replayed: AtomicBool::new(false), suite: None })
    }

    pub(crate) fn holding(self, suite: Option<Arc<PlacedSuite>>) -> Result<Self> {
        let sandbox = Self { suite, ..self };
        sandbox.place_suite().map(|()| sandbox)
    }

    fn place_suite(&self) -> Result<()> {
        let Some(PlacedSuite { suite, layout, extension }) = self.suite.as_deref() else { return Ok(()) };
        let root = files::resolve(self.copy.root()).map_err(|cause| Error::io("open", self.copy.root(), &cause))?;
        let in_copy = Layout { project: root.clone(), ..layout.clone() };
        let there = in_copy.read_suite(extension)?;
        for name in there.files.keys().chain(suite.files.keys()) {
            let path = in_copy.path_of(name);
            let folder = path.ancestors().skip(1).find_map(|folder| files::resolve(folder).ok());
            if !folder.is_some_and(|folder| folder.starts_with(&root)) {
                let message = format!("Cannot try {} in a copy of the project", layout.display(name));
                return Err(Error::bad_input(message)
                    .hint("Its folder must not be a link that leaves the project, nor be in `sandbox.write`."));
            }
            match suite.files.get(name) {
                Some(source) if there.files.get(name) == Some(source) => {}
                Some(source) => files::write(&path, source)?,
                None => std::fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?,
            }
        }
        Ok(())
    }

    /// Makes the command's folder and variables lead to the copy, where they led to the project.
    pub fn redirect(&self, command: &mut Command) {
        if let Some(folder) = command.as_std().get_current_dir().map(|folder| self.copy.path_of(folder)) {
            command.current_dir(folder);
        }
        let own = command.as_std().get_envs().map(|(name, value)| (name.to_owned(), value.map(OsString::from)));
        let all: BTreeMap<_, _> = std::env::vars_os().map(|(name, value)| (name, Some(value))).chain(own).collect();
        for (name, value) in all.into_iter().filter_map(|(name, value)| Some((name, value?.into_string().ok()?))) {
            let redirected = self.copy.with_copied_paths(&value);
            // The sandbox gives the home and the temporary folder, even where the real ones are in the project.
            if redirected != value && !["HOME", "TMPDIR", "TEMP", "TMP", "GOCACHE"].iter().any(|own| name == *own) {
                command.env(name, redirected);
            }
        }
    }

    /// Before the first replay, takes in what the live run wrote to the project. Returns whether this is that replay.
    pub fn prepare_replay(&self) -> Result<bool> {
        let is_first = !self.has_replayed.swap(true, Ordering::Relaxed);
        // An author's live runs are in a copy too.
        if is_first && self.suite.is_none() {
            self.copy.update()?;
        }
        Ok(is_first)
    }

    /// A clean-up that got a faulted path may have removed files that the next run needs.
    pub fn restore(&self, record: &Record) -> Result<()> {
        let removals = record.take_removals();
        let has_lost_files = !removals.is_empty();
        self.copy.restore(removals)?;
        if has_lost_files { self.place_suite() } else { Ok(()) }
    }

    /// Passes an event on, after the denials that came before it.
    pub fn forward(
        &self,
        mut event: TestEvent,
        record: &Record,
        route: &Route,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) {
        Self::report_denials(record, route, observer);
        match &mut event {
            TestEvent::Output(text) => *text = self.copy.with_original_paths(text),
            TestEvent::Finished { result: TestResult::Failed(failure), .. } => {
                failure.message = self.copy.with_original_paths(&failure.message);
            }
            _ => {}
        }
        observer(event);
    }

    pub fn report_denials(record: &Record, route: &Route, observer: &mut (dyn FnMut(TestEvent) + Send)) {
        for denial in record.take_denials().into_iter().filter(|it| !it.is_of_tools()) {
            let is_api = matches!((&denial, &route.api), (Denial::Connect(address), Some(api))
                if address.ends_with(&format!(":{}", api.port)));
            observer(denied(&denial, if is_api { PAST_THE_PROXY } else { "" }));
        }
    }

    /// For an author's test. In the user's build, it would remove the user's own file and not the copy.
    pub fn report_removals(&self, record: &Record, observer: &mut (dyn FnMut(TestEvent) + Send)) {
        let removals = record.take_removals();
        let mut originals =
            removals.iter().filter_map(|path| self.original_of(path).filter(|it| it != path && it.exists()));
        if let Some(file) = originals.next() {
            let reason = format!("It removes {}, which it did not make.", file.display());
            observer(TestEvent::Denied(runner::Denial { pattern: reason.clone(), reason }));
        }
        // If a file cannot be brought back, the next test that needs it says so.
        let _ = self.copy.restore(removals);
    }

    fn original_of(&self, path: &Path) -> Option<PathBuf> {
        self.copy.original_of(path).or_else(|| self.sandbox.original_of(path))
    }

    /// The user's files that were read since the last call.
    pub fn take_inputs(&self, record: &Record) -> BTreeSet<Input> {
        let input = |(path, reading): (PathBuf, Reading)| {
            let path = self.original_of(&path)?;
            Some(Input { path, is_read: reading == Reading::Content })
        };
        record.take_reads().into_iter().filter_map(input).collect()
    }
}

/// `advice` follows the denial's own reason.
pub fn denied(denial: &Denial, advice: &str) -> TestEvent {
    TestEvent::Denied(runner::Denial { reason: denial.reason() + advice, pattern: denial.pattern() })
}

/// Where the system does not tell what tests read, they may have read any file of the project.
pub fn possible_inputs(project: &Path) -> Result<BTreeSet<Input>> {
    let is_input =
        |name: &String| ![".java", ".kt", "fault_simulation_report.json"].iter().any(|it| name.ends_with(it));
    Ok(files_of(project)?
        .into_iter()
        .filter(is_input)
        .map(|it| Input { path: project.join(it), is_read: true })
        .collect())
}
