//! The workers of a run. They start when first needed, stay warm across attempts, and are replaced when they fail.

use std::io;
use std::path::PathBuf;

use antigen_engine::runner::RunEnd;
use antigen_engine::{Result, files};
use tokio::sync::{Mutex, OnceCell, SetOnce};

use super::jdk::Jdk;
use super::launch::Launch;
use super::worker::Worker;
use crate::Facts;
use crate::build_tool::stamp;

pub struct Pool {
    pub facts: Facts,
    jdk: Jdk,
    environment: Vec<(String, String)>,
    work: PathBuf,
    launch: OnceCell<Launch>,
    /// Set once a suite has been compiled.
    pub first_compilation: SetOnce<()>,
    slots: Vec<Mutex<Option<Worker>>>,
}

impl Pool {
    pub fn new(facts: Facts, environment: Vec<(String, String)>, work: PathBuf, size: usize) -> Result<Self> {
        let slots = (0..size.max(1)).map(|_| Mutex::default()).collect();
        let (jdk, launch, first_compilation) = (Jdk::at(&facts.java_home)?, OnceCell::new(), SetOnce::new());
        Ok(Self { jdk, facts, environment, work, launch, first_compilation, slots })
    }

    pub fn size(&self) -> usize {
        self.slots.len()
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
        1.min(self.size() - 1)
    }

    /// Lends a worker to `job`. It goes back only if the job completes, so a dropped or failed job ends its process.
    pub async fn lend<T, Expiry: Future<Output = ()>>(
        &self,
        index: usize,
        expiry: impl FnOnce(&Worker) -> Expiry,
        job: impl AsyncFnOnce(&mut Worker) -> io::Result<T>,
    ) -> Result<Result<T, RunEnd>> {
        let mut slot = self.slots[index].lock().await;
        let mut worker = match slot.take() {
            Some(worker) => worker,
            None => {
                let prepare = || Launch::prepare(&self.jdk, &self.facts, &self.environment, &self.work);
                Worker::boot(self.launch.get_or_try_init(prepare).await?).await?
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
                *slot = Some(worker).filter(|worker| !worker.is_worn);
                Ok(product)
            }
            Err(_) => Err(RunEnd::Crashed(worker.child.last_words().await)),
        })
    }

    pub async fn discard(&self, index: usize) {
        self.slots[index].lock().await.take();
    }
}

fn is_credential_variable(name: &str) -> bool {
    name.starts_with("API_") && name != antigen_api::Setting::base_url().variable
}
