//! The workers of a run. They start when first needed, stay warm across attempts, and are replaced when they fail.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use antigen_base::{Result, files};
use antigen_runner::{RunEnd, WorkerSandbox};
use antigen_sandbox::Policy;
use tokio::sync::{Mutex, OnceCell, SetOnce};

use super::JvmSettings;
use super::jdk::Jdk;
use super::launch::Launch;
use super::worker::Worker;
use crate::Facts;
use crate::build_tool::stamp;

/// Whose tests a pool runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tests {
    /// Every run is in the sandbox.
    Generated,
    /// The live runs are made as the build makes them, by one more worker that is outside the sandbox.
    Existing,
}

pub struct Pool {
    pub facts: Facts,
    pub tests: Tests,
    jdk: Jdk,
    environment: Vec<(String, String)>,
    work: PathBuf,
    launch: OnceCell<Launch>,
    /// Set once a suite has been compiled.
    pub first_compilation: SetOnce<()>,
    policy: Policy,
    size: usize,
    /// The workers in the sandbox, and then the one outside it, if there is one.
    slots: Vec<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    worker: Option<Worker>,
    /// It outlives a worker that is replaced.
    sandbox: Option<Arc<WorkerSandbox>>,
}

impl Pool {
    pub fn new(facts: Facts, settings: &JvmSettings, tests: Tests) -> Result<Self> {
        let (size, work) = (settings.workers.max(1), settings.layout.work.clone());
        let slots = (0..size + usize::from(tests == Tests::Existing)).map(|_| Mutex::default()).collect();
        let (jdk, launch, first_compilation) = (Jdk::at(&facts.java_home)?, OnceCell::new(), SetOnce::new());
        let mut environment = settings.environment.clone();
        environment.push(("ANTIGEN_WORKER_AUTHORITY".to_owned(), settings.authority.clone()));
        let mut policy = Policy { records_reads: true, ..settings.sandbox.clone() };
        // The workers compile to it.
        policy.write.push(work.join("attempts"));
        Ok(Self { jdk, facts, tests, environment, work, launch, first_compilation, policy, size, slots })
    }

    /// The number of workers in the sandbox.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The worker outside the sandbox.
    pub fn live_worker(&self) -> Option<usize> {
        (self.slots.len() > self.size).then_some(self.size)
    }

    /// The folder that each worker has a copy of: the module's, or the one above it in which its tests run.
    pub fn project(&self) -> &Path {
        let Facts { working_dir, root_dir, .. } = &self.facts;
        let is_above = self.facts.folder().starts_with(working_dir) && working_dir.starts_with(root_dir);
        if is_above { working_dir } else { self.facts.folder() }
    }

    /// Whether a change to this file could change a verdict, with no change to a fingerprint.
    pub fn is_input(&self, path: &Path) -> bool {
        let is_of_a_jvm =
            |part: &str| [".java_pid", ".attach_pid", "hsperfdata_"].iter().any(|it| part.starts_with(it));
        let covered = self.facts.runtime_classpath.iter().chain([&self.work, &self.facts.java_home]);
        !covered.map(|it| &**it).chain(["/proc", "/sys", "/dev"].map(Path::new)).any(|it| path.starts_with(it))
            && !path.iter().any(|part| is_of_a_jvm(&part.to_string_lossy()))
    }

    /// A digest of all that a worker is started with, less the API's address, whose port may be new in each run.
    pub fn surroundings(&self) -> String {
        let Facts { runtime_classpath, jvm_args, system_properties, environment, working_dir, .. } = &self.facts;
        let jars: Vec<_> = runtime_classpath.iter().filter(|entry| entry.is_file()).map(|jar| stamp(jar)).collect();
        let credentials: Vec<_> = self.environment.iter().filter(|(name, _)| is_credential_variable(name)).collect();
        let release = &self.jdk.release;
        files::digest(format!(
            "{:?}",
            (release, jars, jvm_args, system_properties, environment, working_dir, credentials)
        ))
    }

    /// The worker that compiles. Where there are two, it is not the one that makes the clean run.
    pub fn compiler(&self) -> usize {
        if self.live_worker().is_some() { 0 } else { 1.min(self.size - 1) }
    }

    /// Lends a worker to `job`. The worker is reused only if the job completes. If the job fails or is dropped, its
    /// process is ended.
    pub async fn lend<T, Expiry: Future<Output = ()>>(
        &self,
        index: usize,
        expiry: impl FnOnce(&Worker) -> Expiry,
        job: impl AsyncFnOnce(&mut Worker) -> io::Result<T>,
    ) -> Result<Result<T, RunEnd>> {
        let mut slot = self.slots[index].lock().await;
        let mut worker = match slot.worker.take() {
            Some(worker) => worker,
            None => {
                let prepare = || Launch::prepare(&self.jdk, &self.facts, &self.environment, &self.work);
                let launch = self.launch.get_or_try_init(prepare).await?;
                if slot.sandbox.is_none() && index < self.size {
                    slot.sandbox = Some(Arc::new(WorkerSandbox::new(&self.policy, self.project())?));
                }
                Worker::boot(launch, slot.sandbox.clone()).await?
            }
        };
        let expiry = expiry(&worker);
        let ended = tokio::select! {
            biased;
            ended = job(&mut worker) => ended,
            () = expiry => return Ok(Err(RunEnd::TimedOut)),
        };
        Ok(match ended {
            Ok(product) => {
                slot.worker = Some(worker).filter(|worker| !worker.is_worn);
                Ok(product)
            }
            Err(_) => Err(RunEnd::Crashed(worker.child.last_words().await)),
        })
    }

    pub async fn discard(&self, index: usize) {
        self.slots[index].lock().await.worker.take();
    }
}

fn is_credential_variable(name: &str) -> bool {
    name.starts_with("API_") && name != antigen_api_client::Setting::base_url().variable
}
