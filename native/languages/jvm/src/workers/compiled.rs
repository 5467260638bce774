//! The compiled tests of one module, as a judge runs them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use antigen_base::{Result, files, lock};
use antigen_runner::Check;
use antigen_runner::{
    Capabilities, Input, Mode, Run, RunEnd, Runner, Selection, TestEvent, TestNode, WorkerSandbox, expiry,
    possible_inputs,
};
use async_trait::async_trait;

use super::advice;
use super::classes::Classes;
use super::pool::{Pool, Tests};
use super::worker::Worker;
use crate::build_tool::Filters;

/// The class with which a generated suite starts a Spring Boot application.
pub const TEST_APPLICATION: &str = "TestApplication";

pub struct CompiledSuite {
    pool: Arc<Pool>,
    folder: PathBuf,
    classes: Classes,
    stays_loaded: bool,
    /// The file that `Suite.java` reads.
    description: String,
    inputs: Mutex<BTreeSet<Input>>,
}

impl CompiledSuite {
    /// `tests` are the folders of the suite's own classes.
    pub fn new(pool: &Arc<Pool>, folder: PathBuf, tests: &[PathBuf], filters: &Filters) -> Result<Self> {
        let others = pool.facts.own_classes().filter(|entry| !tests.contains(entry));
        let class_path: Vec<PathBuf> = tests.iter().chain(others).cloned().collect();
        let classes = Classes::read(&class_path)?;
        let stays_loaded = match pool.tests {
            Tests::Existing => classes.start_an_application(|_| true),
            // Antigen has started the server, so the suite's own class for that does nothing.
            Tests::Generated => classes.start_an_application(|file| {
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                tests.iter().any(|folder| file.starts_with(folder)) && outermost(&name) != TEST_APPLICATION
            }),
        };
        let texts = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
        let entries = [
            ("tests", texts(tests)),
            ("classPath", texts(&class_path)),
            ("staysLoaded", Vec::from_iter(stays_loaded.then(String::new))),
            // The static fields of an application that keeps running are its own.
            ("statics", classes.statics_in(if stays_loaded { tests } else { &class_path })),
        ];
        let entries = entries.into_iter().chain(filters.entries());
        let lines = entries.flat_map(|(key, values)| values.into_iter().map(move |value| format!("{key}\t{value}\n")));
        let description = folder.join("suite.txt");
        files::write(&description, lines.collect::<String>())?;
        let _ = pool.first_compilation.set(());
        Ok(Self {
            pool: Arc::clone(pool),
            folder,
            classes,
            stays_loaded,
            description: description.display().to_string(),
            inputs: Mutex::default(),
        })
    }
}

#[async_trait]
impl Runner for CompiledSuite {
    fn workers(&self) -> usize {
        self.pool.size()
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { starts_clean: !self.stays_loaded, is_opaque: false, keeps_variables: false }
    }

    fn blind_spot(&self, _: &TestNode) -> String {
        advice::blind_spot("").to_owned()
    }

    fn assertion(&self, check: &Check, _: &TestNode) -> Option<String> {
        advice::assertion(check, "")
    }

    fn digest(&self) -> String {
        self.classes.digest()
    }

    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>> {
        let surroundings = self.pool.surroundings();
        // Only a class that the id names is sure to be the one that runs.
        let known: HashSet<&String> =
            tests.iter().filter(|it| it.id.contains(outermost(&it.name.class))).map(|it| &it.name.class).collect();
        let classes: Vec<String> = known.into_iter().cloned().collect();
        let fingerprints = self.classes.fingerprints(&classes);
        let fingerprint = |test: &&TestNode| {
            let index = classes.iter().position(|class| *class == test.name.class)?;
            // A suite class that runs another class can affect that class's result.
            (!test.id.contains("[suite:")).then(|| format!("{} {surroundings}", fingerprints[index]))
        };
        tests.iter().map(fingerprint).collect()
    }

    fn inputs(&self) -> Vec<Input> {
        let inputs = lock(&self.inputs);
        inputs.iter().filter(|input| self.pool.is_input(&input.path)).cloned().collect()
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        let is_replay = matches!(run.selection, Selection::Ids(_));
        let worker = self.pool.live_worker().filter(|_| !is_replay).unwrap_or(worker);
        if run.mode == Mode::Reference {
            self.replace(worker).await;
        }
        let expiry = |worker: &Worker| expiry(&run, !worker.is_warm_for(run.selection));
        let mut sandbox = None;
        let job = async |worker: &mut Worker| {
            if let Some(refusal) = &worker.refusal {
                return Ok(Err(refusal.clone()));
            }
            if let Some((own, record)) = &worker.sandbox {
                // What the worker did until now, such as compiling, is not the tests' doing.
                drop((record.take_denials(), record.take_reads(), record.take_removals()));
                if let Some(Err(error)) = is_replay.then(|| own.prepare_replay()) {
                    return Ok(Err(error));
                }
            }
            sandbox = worker.sandbox.clone();
            worker.run(&self.description, run, observer).await.map(Ok)
        };
        let end = self.pool.lend(worker, expiry, job).await?;
        if let Some((sandbox, record)) = &sandbox {
            WorkerSandbox::report_denials(record, run.route, observer);
            sandbox.restore(record)?;
            let mut inputs = lock(&self.inputs);
            if sandbox.sandbox.records_reads() {
                inputs.extend(sandbox.take_inputs(record));
            } else if inputs.is_empty() {
                *inputs = possible_inputs(self.pool.project())?;
            }
        }
        end.map_or_else(Ok, |prepared| prepared.map(|()| RunEnd::Completed))
    }

    async fn end_live_worker(&self) {
        if let Some(live) = self.pool.live_worker() {
            self.pool.discard(live).await;
        }
    }

    async fn replace(&self, worker: usize) {
        self.pool.discard(worker).await;
    }
}

fn outermost(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}
