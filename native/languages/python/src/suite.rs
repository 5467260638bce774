//! The project's own Python and pytest, as they check and run a generated API suite.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::paths::holds;
use antigen_base::{Error, Layout, Result, Suite, files, pattern};
use antigen_events::CompileError;
use antigen_process::program::capture;
use antigen_runner::{SuiteFramework, SuiteTools};
use async_trait::async_trait;
use tokio::process::Command;

use crate::interpreter::Interpreter;

const CHECK: &str = "import json, sys
errors = []
for file in sys.argv[1:]:
    try:
        compile(open(file, 'rb').read(), file, 'exec', dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        errors.append({'file': file, 'line': getattr(error, 'lineno', 0) or 1, 'message': getattr(error, 'msg', str(error))})
print(json.dumps(errors))";

pub struct PytestSuite {
    project: PathBuf,
    python: Interpreter,
    uses_requests: bool,
}

impl PytestSuite {
    /// A suite that is `there` keeps its client.
    pub fn find(project: &Path, there: &Suite) -> Result<Self> {
        let python = Interpreter::of(&[project])?;
        let has = |library: &str| python.version_of(library).is_some();
        let uses_requests = match there.files.get("client.py") {
            Some(client) => pattern!(r"(?m)^(import|from) requests\b").is_match(client),
            None => has("requests") && (!has("httpx") || declares(project, "requests") && !declares(project, "httpx")),
        };
        let needed = ["pytest", if uses_requests { "requests" } else { "httpx" }, "jsonschema"];
        let missing: Vec<&str> = needed.into_iter().filter(|library| !has(library)).collect();
        if missing.is_empty() {
            return Ok(Self { project: project.to_owned(), python, uses_requests });
        }
        let program = files::relative(project, &python.program);
        let install = match () {
            () if holds(project, &["uv.lock"]) => "uv add --dev".to_owned(),
            () if holds(project, &["poetry.lock"]) => "poetry add --group dev".to_owned(),
            () if holds(project, &["Pipfile"]) => "pipenv install --dev".to_owned(),
            () => format!("{program} -m pip install"),
        };
        Err(Error::unavailable(format!("The project's Python, {program}, lacks {}", missing.join(", ")))
            .hint(format!("Install what is missing: {install} {}", missing.join(" "))))
    }
}

fn declares(project: &Path, library: &str) -> bool {
    ["pyproject.toml", "requirements.txt", "requirements-dev.txt", "setup.py", "setup.cfg", "Pipfile"]
        .iter()
        .filter_map(|name| std::fs::read_to_string(project.join(name)).ok())
        .any(|text| text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).any(|word| word == library))
}

#[async_trait]
impl SuiteTools for PytestSuite {
    fn framework(&self) -> SuiteFramework {
        SuiteFramework::Pytest { uses_requests: self.uses_requests }
    }

    /// Ruff takes the nearest of its files.
    fn width(&self) -> Option<usize> {
        let names = [".ruff.toml", "ruff.toml", "pyproject.toml"];
        let settings = self.project.ancestors().flat_map(|it| names.map(|name| it.join(name))).find_map(|file| {
            let all = toml::Value::Table(files::read_user_text(&file, "settings").ok()?.parse().ok()?);
            if file.ends_with("pyproject.toml") { all.get("tool")?.get("ruff").cloned() } else { Some(all) }
        })?;
        settings.get("line-length")?.as_integer()?.try_into().ok()
    }

    fn usual_command(&self, _: &Layout) -> String {
        let runners = [("uv.lock", "uv run "), ("poetry.lock", "poetry run "), ("Pipfile", "pipenv run ")];
        let runner = runners.iter().find(|(file, _)| holds(&self.project, &[file]));
        format!("{}pytest -m api", runner.map_or("", |(_, start)| start))
    }

    /// The project's own options and fixtures are for its own tests: they may choose tests, or need a database.
    fn words(&self, layout: &Layout) -> Vec<String> {
        let (python, cut) = (self.python.program.display().to_string(), format!("--confcutdir={}", layout.output));
        let own = ["-o", "addopts=", "-p", "no:cacheprovider", "-p", "no:randomly", "--quiet"];
        [&python, "-m", "pytest", &layout.output, "--rootdir=.", &cut]
            .into_iter()
            .chain(own)
            .map(String::from)
            .collect()
    }

    fn environment(&self) -> Vec<(String, String)> {
        vec![("PYTEST_ADDOPTS".to_owned(), String::new())]
    }

    async fn check(&self, copy: &Path, files: &[String], limit: Duration) -> Result<Option<Vec<CompileError>>> {
        let mut command = Command::new(&self.python.program);
        command.args(["-I", "-S", "-c", CHECK]).args(files).current_dir(copy);
        let ended = capture(command, limit).await?;
        if ended.status.is_none() {
            return Ok(None);
        }
        let printed = ended.or_fail("check the syntax of the tests")?.printed;
        serde_json::from_str(&printed).map(Some).map_err(|cause| {
            Error::unavailable(format!("Cannot read what Python says of the tests: {cause}"))
                .hint(format!("Check that {} is a plain Python.", self.python.program.display()))
        })
    }
}
