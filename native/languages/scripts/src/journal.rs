//! Follows a run of tests through the file that a hook inside it writes, one event to a line.
//!
//! A file outlives a crash, and no test framework captures it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use antigen_base::{Error, Result, files};
use antigen_events::{CoverageItem, MeasuredFile, TestName};
use antigen_process::ProcessTree;
use antigen_process::program::{self, Ended};
use antigen_runner::units::Failure;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use crate::copy::Copy;
use crate::tools::{EarlyExit, Plan, SuiteRun, test_name};

const GLANCE: Duration = Duration::from_millis(10);

/// By file.
type CoverageItems = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Started {
        file: String,
        title: String,
    },
    Ended,
    Passed {
        file: String,
        title: String,
    },
    Failed {
        file: String,
        title: String,

        #[serde(flatten)]
        failure: Failure,
    },
    Reached {
        file: String,
        title: String,
        coverage_items: CoverageItems,
    },
    Loaded {
        coverage_items: CoverageItems,
    },
    Measured {
        files: Vec<MeasuredFile>,
    },
    Done,
    /// Of the fork that ran the tests.
    #[cfg(unix)]
    Exited {
        status: i32,
    },
}

#[derive(Default)]
pub struct Journal {
    pub suite_run: SuiteRun,
    pub is_done: bool,
    /// Set where the process lives on for another run.
    pub fork_status: Option<ExitStatus>,
    running: Option<TestName>,
    reached: HashMap<TestName, BTreeSet<CoverageItem>>,
}

/// Tells the hook what to run. `journal` is where it writes, if anything follows it.
pub fn write_plan(command: &mut Command, copy: &Copy, plan: &Plan, journal: Option<&PathBuf>) -> Result<()> {
    let pair = |test: &TestName| [test.class.clone(), test.method.clone()];
    let json = json!({
        "root": copy.root,
        "project": copy.project,
        "journal": journal,
        "files": plan.files,
        "only": plan.only.as_ref().map(|only| only.iter().map(pair).collect::<Vec<_>>()),
        "except": plan.except.iter().map(pair).collect::<Vec<_>>(),
        "targets": plan.targets.iter().map(|unit| &unit.file).collect::<Vec<_>>(),
        "code": plan.code.iter().map(|unit| &unit.file).collect::<Vec<_>>(),
        "stopsAtFailure": plan.stops_at_a_failure,
        "challengeSeconds": plan.settings.challenge.map(|limits| limits.time.as_secs_f64()),
    });
    command.env("ANTIGEN_PLAN", copy.beside("plan.json")).env("NO_COLOR", "1").env_remove("FORCE_COLOR");
    files::write(&copy.beside("plan.json"), json.to_string())
}

impl Journal {
    /// Empties the journal, and tells the hook what to run.
    pub fn open(command: &mut Command, copy: &Copy, plan: &Plan) -> Result<File> {
        let path = copy.beside("journal");
        write_plan(command, copy, plan, Some(&path))?;
        plan.memory_mb().into_iter().for_each(|limit| antigen_process::limit_memory(command, limit));
        // In place, as a process that serves many runs has it open.
        File::create(&path).and_then(|_| File::open(&path)).map_err(|cause| Error::io("write", &path, &cause))
    }

    pub async fn run(mut command: Command, copy: &Copy, plan: &Plan<'_>) -> Result<(Self, Ended)> {
        let file = Self::open(&mut command, copy, plan)?;
        copy.sandbox.confine(&mut command)?;
        Ok(Self::follow(file, &mut program::spawn(command)?, copy, plan).await)
    }

    /// Gives up on a run that has been silent for longer than the plan allows.
    pub async fn follow(mut file: File, tree: &mut ProcessTree, copy: &Copy, plan: &Plan<'_>) -> (Self, Ended) {
        let (mut journal, mut unread, mut last_output) = (Self::default(), Vec::new(), Instant::now());
        let status = loop {
            let status = tokio::time::timeout(GLANCE, tree.wait()).await.ok();
            if file.read_to_end(&mut unread).is_ok_and(|length| length > 0) {
                last_output = Instant::now();
                let whole = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
                let events =
                    unread[..whole].split(|byte| *byte == b'\n').filter_map(|it| serde_json::from_slice(it).ok());
                events.for_each(|event| journal.note(event, copy));
                unread.drain(..whole);
            }
            if let Some(status) = journal.fork_status {
                return (journal, Ended { status: Some(status), output: String::new(), printed: String::new() });
            } else if status.is_some() || last_output.elapsed() > (plan.time_limit)(journal.running.as_ref()) {
                break status.and_then(Result::ok);
            }
        };
        (journal, Ended { status, output: copy.tidy(&tree.output().await), printed: String::new() })
    }

    pub fn is_in_a_test(&self) -> bool {
        self.running.is_some()
    }

    fn note(&mut self, event: Event, copy: &Copy) {
        let flat = |coverage_items: CoverageItems| {
            coverage_items
                .into_iter()
                .flat_map(|(file, names)| names.into_iter().map(move |name| CoverageItem { file: file.clone(), name }))
        };
        match event {
            Event::Started { file, title } => self.running = Some(test_name(&file, &title)),
            Event::Ended => self.running = None,
            Event::Passed { file, title } => _ = self.suite_run.outcomes.entry(test_name(&file, &title)).or_default(),
            Event::Failed { file, title, failure } => {
                let failure = Failure { message: copy.tidy(&failure.message), ..failure };
                self.suite_run.fail(test_name(&file, &title), failure);
            }
            Event::Reached { file, title, coverage_items } => {
                self.reached.entry(test_name(&file, &title)).or_default().extend(flat(coverage_items))
            }
            Event::Loaded { coverage_items } => self.suite_run.at_load.extend(flat(coverage_items)),
            Event::Measured { files } => self.suite_run.files = files,
            Event::Done => self.is_done = true,
            #[cfg(unix)]
            Event::Exited { status } => {
                self.fork_status = Some(std::os::unix::process::ExitStatusExt::from_raw(status))
            }
        }
    }

    /// If a run fails and no test is to blame, the file that its output names is blamed.
    pub fn close(mut self, ended: &Ended, plan: &Plan) -> SuiteRun {
        for (test, outcome) in &mut self.suite_run.outcomes {
            outcome.reached = self.reached.remove(test).unwrap_or_default();
        }
        let is_explained = ended.is_success() || self.suite_run.failed().next().is_some();
        if self.is_done && is_explained && ended.status.is_some() {
            return self.suite_run;
        }
        let is_named =
            |file: &&String| plan.files.len() == 1 || ended.output.replace('\\', "/").contains(file.as_str());
        let running = self.running.filter(|_| !self.is_done);
        let cause = match ended.status {
            None => format!("It did not end within {:.0?}", (plan.time_limit)(running.as_ref())),
            Some(status) if running.is_some() => format!("It ended the process ({status})\n{}", ended.output),
            Some(_) => ended.output.clone(),
        };
        let test = running.or_else(|| plan.files.iter().find(is_named).map(|file| test_name(file, "")));
        SuiteRun { early_exit: Some(EarlyExit { test, cause, is_timeout: ended.status.is_none() }), ..self.suite_run }
    }
}
