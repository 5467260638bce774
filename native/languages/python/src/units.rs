//! pytest on the project's own interpreter, coverage.py, and mutmut's mutants.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use antigen_base::{Error, Result, files, lock};
use antigen_events::CompileError;
use antigen_events::unit::Unit;
use antigen_process::ProcessTree;
use antigen_process::program::Ended;
use antigen_runner::units::Dependency;
use antigen_runner::write_hooks;
use antigen_scripts::{Copy, Journal, PendingMutant, Plan, SuiteRun, Tools, WorkDir, texts};
use async_trait::async_trait;
use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

use crate::interpreter::Interpreter;

static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks/units");

const GRACE: Duration = Duration::from_secs(2);

pub struct PythonTools {
    work_dir: WorkDir,
    interpreter: OnceLock<Result<Interpreter>>,
    /// Where the code is imported from, within the project.
    roots: Vec<String>,
    measuring: PathBuf,
    /// The processes that have pytest loaded, by the copy that each works in.
    servers: Mutex<HashMap<PathBuf, (ProcessTree, ChildStdin)>>,
}

impl PythonTools {
    pub fn new(work_dir: WorkDir, units: &mut [Unit]) -> Self {
        units.iter_mut().for_each(|unit| name_as_imported(unit, &work_dir.settings.project, &work_dir.folder));
        let roots = units.iter().map(|unit| import_root(&work_dir.settings.project, &work_dir.folder, &unit.file));
        let roots: BTreeSet<&str> =
            roots.chain([work_dir.folder.as_str()]).chain(work_dir.settings.challenge.map(|_| "")).collect();
        let roots = roots.into_iter().map(str::to_owned).collect();
        Self { work_dir, interpreter: OnceLock::new(), roots, measuring: PathBuf::new(), servers: Mutex::default() }
    }

    fn interpreter(&self) -> Result<&Interpreter> {
        let settings = &self.work_dir.settings;
        let found = self.interpreter.get_or_init(|| match &settings.python {
            Some(program) => Interpreter::at(program, &settings.variables),
            None => Interpreter::of(&[&self.work_dir.module_folder(), &settings.project]),
        });
        found.as_ref().map_err(Clone::clone)
    }

    fn hook(&self, name: &str, search: impl IntoIterator<Item = PathBuf>) -> Result<Command> {
        let own = self.work_dir.settings.variable("PYTHONPATH").unwrap_or_default();
        let search = search.into_iter().chain(std::env::split_paths(&own).filter(|it| it.is_absolute()));
        let mut command = Command::new(&self.interpreter()?.program);
        command.arg(self.work_dir.hooks().join(name)).env("PYTHONUTF8", "1");
        // Python would look for the user's packages below the sandbox's home.
        command.env("PYTHONUSERBASE", &self.interpreter()?.user_base);
        command.env("PYTHONPATH", std::env::join_paths(search).unwrap_or_default());
        Ok(command)
    }

    async fn run_in_a_fork(&self, mut command: Command, copy: &Copy, plan: &Plan<'_>) -> Result<(Journal, Ended)> {
        let file = Journal::open(command.arg("serve"), copy, plan)?;
        let idle = lock(&self.servers).remove(&copy.root);
        let start = || {
            copy.sandbox.confine(&mut command)?;
            let started = ProcessTree::spawn_piped(command).map(|(tree, input, _)| (tree, input));
            started.map_err(|cause| Error::unavailable(format!("Cannot start Python: {cause}")))
        };
        let (mut tree, mut input) = idle.map_or_else(start, Ok)?;
        // If the process has died, the journal shows that.
        let _ = input.write_all(b"\n").await;
        let (journal, ended) = Journal::follow(file, &mut tree, copy, plan).await;
        if journal.fork_status.is_some() {
            lock(&self.servers).insert(copy.root.clone(), (tree, input));
        }
        Ok((journal, ended))
    }

    /// `sources` are files, each with its text.
    async fn ask<T: DeserializeOwned>(&self, question: &str, sources: Vec<(&str, &str)>) -> Result<T> {
        let folder = tempfile::tempdir_in(&self.work_dir.scratch)
            .map_err(|it| Error::io("write to", &self.work_dir.scratch, &it))?;
        files::write(&folder.path().join("sources.json"), json!(sources).to_string())?;
        // mutmut refuses to start without one.
        let _ = fs::create_dir(folder.path().join("src"));
        let mut command = self.hook("antigen_sources.py", [self.measuring.join("sources")])?;
        command.args([question, "sources.json"]).current_dir(folder.path());
        self.work_dir.answer(command, question).await
    }
}

#[async_trait]
impl Tools for PythonTools {
    fn needs(&self) -> Vec<Dependency> {
        let remedy = match self.interpreter() {
            Ok(found) => format!("Run: {} -m pip install pytest", found.program.display()),
            Err(error) => format!("{}. Install Python and pytest.", error.message),
        };
        vec![Dependency { name: "pytest".to_owned(), found: self.version_of("pytest"), is_required: true, remedy }]
    }

    fn version_of(&self, library: &str) -> Option<String> {
        self.interpreter().ok()?.version_of(library)
    }

    async fn start(&mut self, units: &[Unit]) -> Result<Vec<CompileError>> {
        let settings = &self.work_dir.settings;
        write_hooks(&HOOKS, &self.work_dir.hooks())?;
        if settings.challenge.is_some() {
            return Ok(Vec::new());
        }
        self.measuring = self.interpreter()?.measuring_tools(settings.build_timeout, &settings.events).await?;
        self.ask("errors", texts(units)).await
    }

    async fn check(&self, _: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>> {
        self.ask("errors", plan.texts()).await
    }

    async fn run_plan(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
        if !plan.files.is_empty() {
            self.needs().iter().try_for_each(Dependency::require)?;
        }
        let mut overlay = plan.tests.clone();
        if let Some(change) = plan.mutant {
            overlay.insert(change.file.clone(), Some(self.work_dir.mutated(change)?));
        }
        copy.show(overlay)?;
        // They come before any installed version of the project.
        let roots = self.roots.iter().map(|root| copy.root.join(root));
        let mut command = self
            .hook("antigen_units.py", roots.chain((!plan.targets.is_empty()).then(|| self.measuring.join("tests"))))?;
        command.current_dir(self.work_dir.within(&copy.root)).env("COVERAGE_CORE", "ctrace");
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        // The hook stops a test at the limit, and can then tell where it hung. It needs a moment for that.
        let grace = plan.settings.challenge.map_or(Duration::ZERO, |_| GRACE);
        let plan = &Plan { time_limit: &|test| (plan.time_limit)(test) + grace, ..plan.clone() };
        // Other systems have no `fork`, or their system libraries do not survive one.
        let (journal, ended) = match plan.mutant {
            Some(_) if cfg!(target_os = "linux") => self.run_in_a_fork(command, copy, plan).await?,
            _ => Journal::run(command, copy, plan).await?,
        };
        Ok(journal.close(&ended, plan))
    }

    async fn changes(&self, targets: &[Unit]) -> Result<Vec<PendingMutant>> {
        self.ask("mutants", texts(targets)).await
    }
}

/// The folder that Python must search to import a file.
fn import_root<'f>(project: &Path, folder: &'f str, file: &'f str) -> &'f str {
    let folders: Vec<&str> = file.rmatch_indices('/').map(|(end, _)| &file[..end]).chain([""]).collect();
    let inside = || folders.iter().copied().filter(|it| it.len() >= folder.len());
    let is_package = |folder: &str| project.join(folder).join("__init__.py").is_file();
    let is_source_folder =
        |it: &&str| ["src", "lib"].contains(&it[folder.len()..].trim_start_matches('/')) && !is_package(it);
    inside().find(is_source_folder).unwrap_or(folder)
}

fn name_as_imported(unit: &mut Unit, project: &Path, folder: &str) {
    let path = unit.file[import_root(project, folder, &unit.file).len()..].trim_start_matches('/');
    let dotted = path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
    let (package, name) = dotted.rsplit_once('.').unwrap_or(("", &dotted));
    (unit.package, unit.name) = (package.to_owned(), name.to_owned());
}
