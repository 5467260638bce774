//! The project's own Python, and installing packages for it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result};
use antigen_events::Events;
use antigen_process::program::{self, finish};
use antigen_runner::user_cache;
use serde::Deserialize;
use tokio::process::Command;

const COVERAGE: &str = "coverage==7.18.0";
const PARSER: &str = "libcst==1.10.0";
/// Only its mutators are used, which need none of its other dependencies.
const MUTMUT: &str = "mutmut==3.10.0";
const QUESTION: &str = "import importlib.metadata as m, json, site, sys, sysconfig; print(json.dumps({
    'program': sys.executable, 'user_base': site.getuserbase(), 'version': sys.version_info[:2],
    'kind': sysconfig.get_config_var('EXT_SUFFIX'), 'packages': [[it.name or '', it.version or ''] for it in m.distributions()]}))";

#[derive(Debug, Clone, Deserialize)]
pub struct Interpreter {
    /// The real program behind any version manager's shim. A shim is slow, and does not work without its variables.
    pub program: PathBuf,
    /// Where `pip install --user` puts packages.
    pub user_base: PathBuf,
    version: (u32, u32),
    /// What compiled packages must have been built for.
    kind: String,
    packages: Vec<(String, String)>,
}

/// That of the virtual environment in one of these folders, else of the one that is active.
pub fn environment_python(folders: &[&Path]) -> Option<PathBuf> {
    let own = folders.iter().flat_map(|folder| [".venv", "venv", "env"].map(|name| folder.join(name)));
    let environments = own.chain(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from));
    environments.flat_map(|it| [it.join("bin/python"), it.join("Scripts/python.exe")]).find(|it| it.is_file())
}

impl Interpreter {
    /// That of the project's virtual environment, else the one that is active, else the PATH's.
    pub fn of(folders: &[&Path]) -> Result<Self> {
        let found = environment_python(folders);
        // On Windows, `python3` is mostly a stub that opens the app store.
        let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
        let found = found.map_or_else(|| program::find(&names, "Python 3.10 or later"), Ok)?;
        Self::at(&found, &[])
    }

    /// `variables` may name more folders of packages.
    pub fn at(found: &Path, variables: &[(String, OsString)]) -> Result<Self> {
        // This runs in a folder where no file of the project can be imported instead of a standard module.
        let path = found.parent().unwrap_or(Path::new("."));
        let answer = std::process::Command::new(found)
            .args(["-c", QUESTION])
            .envs(variables.iter().cloned())
            .current_dir(path)
            .output();
        let answer = answer.ok().and_then(|it| serde_json::from_slice::<Self>(&it.stdout).ok());
        answer.filter(|it| it.version >= (3, 10)).ok_or_else(|| {
            Error::unavailable(format!("{} is not a working Python 3.10 or later", found.display()))
                .hint("Make a virtual environment named .venv in the project, or activate one.")
        })
    }

    pub fn version_of(&self, library: &str) -> Option<String> {
        let is_it = |(name, _): &&(String, String)| name.replace('_', "-").eq_ignore_ascii_case(library);
        self.packages.iter().find(is_it).map(|(_, version)| version.clone())
    }

    /// Into a folder of their own. `what` are pip's arguments.
    pub async fn install(&self, what: &[&str], folder: &Path, limit: Duration) -> Result<()> {
        let with = |mut command: Command| {
            command.args(["install", "--quiet", "--target"]).arg(folder).args(what);
            command
        };
        // In isolated mode, no file of the project can be imported instead of pip.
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
        user_cache::tools(&kind, &[COVERAGE, MUTMUT, PARSER], events, fill).await
    }
}
