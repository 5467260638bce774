//! pytest on the project's own interpreter, coverage.py, and mutmut's mutants.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use antigen_base::{Error, Result, files};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, Events};
use antigen_process::ProcessTree;
use antigen_process::program::{self, Ended, capture, finish};
use antigen_runner::units::Dependency;
use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

use crate::copy::Copy;
use crate::discovery::import_root;
use crate::journal::Journal;
use crate::store;
use crate::tools::{PendingMutant, Plan, SuiteRun, Tools, WorkDir, lock, texts};

const HOOKS: [(&str, &str); 2] = [
    ("antigen_units.py", include_str!("../hooks/antigen_units.py")),
    ("antigen_sources.py", include_str!("../hooks/antigen_sources.py")),
];
const COVERAGE: &str = "coverage==7.18.0";
const PARSER: &str = "libcst==1.10.0";
/// Only its mutators are used, which need none of its other dependencies.
const MUTMUT: &str = "mutmut==3.10.0";
const QUESTION: &str = "import importlib.metadata as m, json, site, sys, sysconfig; print(json.dumps({
    'program': sys.executable, 'user_base': site.getuserbase(), 'version': sys.version_info[:2],
    'kind': sysconfig.get_config_var('EXT_SUFFIX'), 'packages': [[it.name or '', it.version or ''] for it in m.distributions()]}))";

#[derive(Debug, Clone, Deserialize)]
pub struct Interpreter {
    /// Behind any version manager's shim, which is slow, and lost without its variables.
    pub program: PathBuf,
    /// Where `pip install --user` puts packages.
    pub user_base: PathBuf,
    version: (u32, u32),
    /// What compiled packages must have been built for.
    kind: String,
    packages: Vec<(String, String)>,
}

pub(crate) struct Python {
    work_dir: WorkDir,
    interpreter: OnceLock<Result<Interpreter>>,
    /// Where the code is imported from, within the project.
    roots: Vec<String>,
    measuring: PathBuf,
    /// The processes that have pytest loaded, by the copy that each works in.
    servers: Mutex<HashMap<PathBuf, (ProcessTree, ChildStdin)>>,
}

impl Interpreter {
    /// That of the project's virtual environment, else the one that is active, else the PATH's.
    pub fn of(folders: &[&Path]) -> Result<Self> {
        let own = folders.iter().flat_map(|folder| [".venv", "venv", "env"].map(|name| folder.join(name)));
        let environments = own.chain(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from));
        let found =
            environments.flat_map(|it| [it.join("bin/python"), it.join("Scripts/python.exe")]).find(|it| it.is_file());
        // On Windows, `python3` is mostly a stub that opens the app store.
        let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
        let found = found.map_or_else(|| program::find(&names, "Python 3.10 or later"), Ok)?;
        Self::at(&found, &[])
    }

    /// `variables` may name more folders of packages.
    fn at(found: &Path, variables: &[(String, OsString)]) -> Result<Self> {
        // From a folder in which no file of the project can stand in for a module.
        let place = found.parent().unwrap_or(Path::new("."));
        let answer = std::process::Command::new(found)
            .args(["-c", QUESTION])
            .envs(variables.iter().cloned())
            .current_dir(place)
            .output();
        let answer = answer.ok().and_then(|it| serde_json::from_slice::<Self>(&it.stdout).ok());
        answer.filter(|it| it.version >= (3, 10)).ok_or_else(|| {
            Error::unavailable(format!("{} is not a working Python 3.10 or later", found.display()))
                .hint("Make a virtual environment named .venv in the project, or activate one.")
        })
    }

    /// Into a folder of their own. `what` are pip's arguments.
    pub async fn install(&self, what: &[&str], folder: &Path, limit: Duration) -> Result<()> {
        let with = |mut command: Command| {
            command.args(["install", "--quiet", "--target"]).arg(folder).args(what);
            command
        };
        // In isolated mode, no file of the project can stand in for pip.
        let mut pip = Command::new(&self.program);
        pip.args(["-I", "-m", "pip", "--disable-pip-version-check"]);
        let mut ended = finish(with(pip), limit).await?;
        if let Some(uv) = which::which("uv").ok().filter(|_| ended.output.contains("No module named pip")) {
            let mut uv = Command::new(uv);
            uv.arg("pip").env("UV_PYTHON", &self.program);
            ended = finish(with(uv), limit).await?;
        }
        ended.or_fail(&format!("install {} with pip", what[0])).map(drop)
    }

    /// Returns the folder that holds coverage.py in `tests`, and what makes mutants in `sources`.
    pub async fn measuring_tools(&self, limit: Duration, events: &Events) -> Result<PathBuf> {
        let kind = format!("python{}", self.kind.trim_end_matches(".so").trim_end_matches(".pyd").replace('.', "-"));
        let fill = async |folder: &Path| {
            self.install(&[COVERAGE], &folder.join("tests"), limit).await?;
            let reader = ["toml==0.10.2"].into_iter().filter(|_| self.version < (3, 11));
            self.install(&[PARSER].into_iter().chain(reader).collect::<Vec<_>>(), &folder.join("sources"), limit)
                .await?;
            self.install(&[MUTMUT, "--no-deps"], &folder.join("sources"), limit).await
        };
        store::entry(&kind, &[COVERAGE, MUTMUT, PARSER], events, fill).await
    }
}

impl Python {
    pub fn new(work_dir: WorkDir, units: &[Unit]) -> Self {
        let roots = units.iter().map(|unit| import_root(&work_dir.settings.project, &work_dir.folder, &unit.file));
        let roots: BTreeSet<&str> = roots.chain([work_dir.folder.as_str()]).collect();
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
        command.arg(self.work_dir.scratch.join("hooks").join(name)).env("PYTHONUTF8", "1");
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
        // If it has died, the journal tells.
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
        let ended = capture(command, self.work_dir.settings.build_timeout)
            .await?
            .or_fail(&format!("list the {question} of the code"))?;
        serde_json::from_str(&ended.printed)
            .map_err(|cause| Error::unavailable(format!("Cannot read the {question}: {cause}")))
    }
}

#[async_trait]
impl Tools for Python {
    fn needs(&self) -> Vec<Dependency> {
        let remedy = match self.interpreter() {
            Ok(found) => format!("Run: {} -m pip install pytest", found.program.display()),
            Err(error) => format!("{}. Install Python and pytest.", error.message),
        };
        vec![Dependency { name: "pytest".to_owned(), found: self.version_of("pytest"), is_required: true, remedy }]
    }

    fn version_of(&self, library: &str) -> Option<String> {
        let is_it = |(name, _): &&(String, String)| name.replace('_', "-").eq_ignore_ascii_case(library);
        self.interpreter().ok()?.packages.iter().find(is_it).map(|(_, version)| version.clone())
    }

    async fn start(&mut self, units: &[Unit]) -> Result<Vec<CompileError>> {
        let settings = &self.work_dir.settings;
        self.measuring = self.interpreter()?.measuring_tools(settings.build_timeout, &settings.events).await?;
        HOOKS
            .iter()
            .try_for_each(|(name, text)| files::write(&self.work_dir.scratch.join("hooks").join(name), text))?;
        self.ask("errors", texts(units)).await
    }

    async fn check(&self, _: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>> {
        self.ask("errors", plan.texts()).await
    }

    async fn sit(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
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
        let mut command = self.hook("antigen_units.py", roots.chain([self.measuring.join("tests")]))?;
        command.current_dir(self.work_dir.within(&copy.root)).env("COVERAGE_CORE", "ctrace");
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        // Elsewhere there is no fork, or none that system libraries survive.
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
