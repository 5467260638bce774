//! The compiled tests of one module, as a judge runs them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use antigen_engine::runner::{Manner, Mode, Run, RunEnd, Runner, TestEvent, TestNode};
use antigen_engine::{Result, files};
use async_trait::async_trait;

use super::classes::Classes;
use super::pool::Pool;
use super::worker::Worker;
use crate::build_tool::Filters;
use crate::channel::expiry;

const BLIND_SPOT: &str =
    "It opened no connection. It may be a unit test, or call the application in memory, as MockMvc does.";

pub struct CompiledSuite {
    pool: Arc<Pool>,
    folder: PathBuf,
    classes: Classes,
    stays_loaded: bool,
    /// The file that `Suite.java` reads.
    description: String,
}

impl CompiledSuite {
    /// `tests` are the folders of the suite's own classes.
    pub fn new(pool: &Arc<Pool>, folder: PathBuf, tests: &[PathBuf], filters: &Filters) -> Result<Self> {
        let others = pool.facts.own_classes().filter(|entry| !tests.contains(entry));
        let class_path: Vec<PathBuf> = tests.iter().chain(others).cloned().collect();
        let classes = Classes::read(&class_path)?;
        let stays_loaded = classes.start_an_application();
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

    fn manner(&self) -> Manner {
        Manner { forgets: !self.stays_loaded, is_opaque: false, blind_spot: BLIND_SPOT }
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
            let place = classes.iter().position(|class| *class == test.name.class)?;
            // A suite that runs another class has a say in how it goes.
            (!test.id.contains("[suite:")).then(|| format!("{} {surroundings}", fingerprints[place]))
        };
        tests.iter().map(fingerprint).collect()
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        if run.mode == Mode::Reference {
            self.replace(worker).await;
        }
        let expiry = |worker: &Worker| expiry(&run, !worker.is_warm_for(run.selection));
        let job = async |worker: &mut Worker| worker.run(&self.description, run, observer).await;
        Ok(self.pool.lend(worker, expiry, job).await?.err().unwrap_or(RunEnd::Completed))
    }

    async fn replace(&self, worker: usize) {
        self.pool.discard(worker).await;
    }
}

fn outermost(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}
