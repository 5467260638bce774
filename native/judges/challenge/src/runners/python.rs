//! pytest, on the project's own interpreter.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files, pattern};
use antigen_process::program::finish;
use antigen_runner::units::{Module, Settings};
use antigen_scripts::python::Interpreter;
use async_trait::async_trait;
use tokio::process::Command;

use super::{Failure, Runner, START_TIME, SuiteRun, path_with, script_modules};
use crate::ChallengeWorkspace;
use crate::outline::Outline;
use crate::packages::Package;

const HOOK: &str = include_str!("../../hooks/antigen_challenge.py");
const WELL_KNOWN: &str = "pytest pytest-asyncio pytest-timeout hypothesis freezegun time-machine faker httpx requests";
/// Imports whose package has quite another name.
const ALIASES: [(&str, &str); 8] = [
    ("yaml", "pyyaml"),
    ("bs4", "beautifulsoup4"),
    ("pil", "pillow"),
    ("sklearn", "scikit-learn"),
    ("cv2", "opencv-python"),
    ("attr", "attrs"),
    ("psycopg2", "psycopg2-binary"),
    ("rest-framework", "djangorestframework"),
];

pub struct Python<'a> {
    workspace: &'a ChallengeWorkspace,
    interpreter: Interpreter,
    packages: PathBuf,
}

impl<'a> Python<'a> {
    pub fn open(workspace: &'a ChallengeWorkspace) -> Result<Self> {
        files::write(&workspace.scratch().join("hooks/antigen_challenge.py"), HOOK)?;
        Ok(Self {
            workspace,
            interpreter: Interpreter::of(&[&workspace.settings.project])?,
            packages: workspace.scratch().join("packages"),
        })
    }

    /// Python looks for modules in `search` first.
    fn variables(&self, mut search: Vec<PathBuf>) -> Vec<(String, OsString)> {
        let named = self.workspace.limits.variables.iter().filter(|(name, _)| name == "PYTHONPATH");
        search.extend([self.packages.clone()].into_iter().chain(named.flat_map(|(_, it)| std::env::split_paths(it))));
        let variables = [
            ("PYTHONPATH", std::env::join_paths(search).unwrap_or_default()),
            ("PATH", path_with(self.interpreter.program.parent().map(Path::to_owned))),
            // Python would look for the user's packages below the home that the tests do not have.
            ("PYTHONUSERBASE", self.interpreter.user_base.clone().into()),
            ("PYTHONUTF8", "1".into()),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }
}

#[async_trait]
impl Runner for Python<'_> {
    async fn run(&mut self, file: &str, _: &Outline) -> Result<SuiteRun> {
        let (workspace, report) = (self.workspace, self.workspace.scratch().join("report.json"));
        let _ = fs::remove_file(&report);
        // Python takes a file of the same size and second for the one that it has cached.
        let _ = fs::remove_dir_all(workspace.copy.join(file).with_file_name("__pycache__"));
        let search = vec![workspace.copy.clone(), workspace.copy.join("src"), workspace.scratch().join("hooks")];
        let mut command = Command::new(&self.interpreter.program);
        command.current_dir(&workspace.copy).envs(self.variables(search));
        command.args(["-m", "pytest", "-q", "--tb=no", "-p", "antigen_challenge", "-p", "no:cacheprovider"]);
        // The project's options may ask for plugins, or stop at the first failure.
        command.args(["-o", "addopts=", "-o", "python_functions=test", "-o", "python_classes=*", "--rootdir=.", file]);
        let limit = workspace.limits.time;
        command.env("ANTIGEN_TEST_FILE", file).env("ANTIGEN_REPORT", &report);
        command.env("ANTIGEN_TIME_LIMIT", limit.as_secs_f64().to_string());
        // The hook stops a test that hangs in Python. This limit is for a few of those, and for one that hangs in C.
        let ended = finish(workspace.confined(command)?, limit * 3 + START_TIME).await?;
        if let Some(suite_run) = fs::read(&report).ok().and_then(|it| serde_json::from_slice(&it).ok()) {
            return Ok(suite_run);
        }
        match pattern!(r"No module named '?(\w+)").captures(&ended.output) {
            Some(missing) if &missing[1] == "pytest" => Ok(SuiteRun::lacking("pytest")),
            // A conftest.py is the project's, and so is what it imports.
            Some(missing) => {
                let failure = Failure::new(super::Kind::Raised, &missing[0]);
                Ok(SuiteRun::Unloadable(vec![Failure { missing: Some(missing[1].to_owned()), ..failure }]))
            }
            None => Ok(SuiteRun::Died(Failure::of_crash(&ended, workspace))),
        }
    }

    fn identify(&self, missing: &str) -> Package {
        let name = normal(missing);
        let alias = ALIASES.iter().find(|(import, _)| *import == name).map(|(_, package)| *package);
        let spellings =
            [name.clone(), format!("py{name}"), format!("python-{name}"), alias.unwrap_or(&name).to_owned()];
        let declared = requirements(&self.workspace.copy).into_iter().find(|it| spellings.contains(&normal(it)));
        let is_trusted = declared.is_some() || WELL_KNOWN.split(' ').any(|known| known == name);
        Package { requirement: declared.unwrap_or(alias.unwrap_or(&name).to_owned()), is_trusted }
    }

    async fn install(&mut self, requirement: &str) -> Result<()> {
        self.interpreter.install(&[requirement], &self.packages, self.workspace.settings.build_timeout).await
    }

    async fn modules(&mut self, _: &Outline, mut settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        self.interpreter.measuring_tools(settings.build_timeout, &self.workspace.settings.events).await?;
        settings.variables.extend(self.variables(Vec::new()));
        script_modules(&Settings { python: Some(self.interpreter.program.clone()), ..settings })
    }
}

/// The name at the start of a requirement, as PyPI compares it.
fn normal(requirement: &str) -> String {
    let name = pattern!(r"^[\w.-]*").find(requirement).map_or("", |found| found.as_str());
    name.to_lowercase().replace(['_', '.'], "-")
}

/// What the project declares, each as pip takes it.
fn requirements(project: &Path) -> Vec<String> {
    let read = |name: &str| fs::read_to_string(project.join(name)).unwrap_or_default();
    let inner = files::list(&project.join("requirements"))
        .unwrap_or_default()
        .into_iter()
        .map(|it| format!("requirements/{it}"));
    let top =
        fs::read_dir(project).into_iter().flatten().flatten().map(|it| it.file_name().to_string_lossy().into_owned());
    let lists: Vec<String> =
        top.chain(inner).filter(|it| it.contains("requirements") && it.ends_with(".txt")).map(|it| read(&it)).collect();
    let lines = lists
        .iter()
        .flat_map(|list| list.lines())
        .filter_map(|line| line.split(['#', '\\']).next()?.split(" --").next());
    let mut all: Vec<String> = lines.map(|line| line.trim().to_owned()).collect();
    let script = read("setup.py");
    for list in pattern!(r"(?:install_requires|tests_require)\s*=\s*\[((?s).*?)\]\s*[,)]").captures_iter(&script) {
        all.extend(pattern!(r#"["']([^"']+)["']"#).captures_iter(&list[1]).map(|it| it[1].to_owned()));
    }
    let manifest: serde_json::Value = toml::from_str(&read("pyproject.toml")).unwrap_or_default();
    let tables = |value: &serde_json::Value| value.as_object().cloned().unwrap_or_default();
    let groups = [&manifest["project"]["optional-dependencies"], &manifest["dependency-groups"]].map(tables);
    let arrays = groups.iter().flat_map(|it| it.values()).chain([&manifest["project"]["dependencies"]]);
    all.extend(arrays.filter_map(|it| it.as_array()).flatten().filter_map(|it| it.as_str()).map(str::to_owned));
    let poetry = &manifest["tool"]["poetry"];
    let of_groups = tables(&poetry["group"]).into_values().flat_map(|group| tables(&group["dependencies"]));
    // One that Poetry takes from a path or a repository may be a stranger's on PyPI.
    let of_poetry = tables(&poetry["dependencies"]).into_iter().chain(of_groups);
    all.extend(
        of_poetry.filter(|(_, source)| source.is_string() || source["version"].is_string()).map(|(name, _)| name),
    );
    all.retain(|requirement| requirement.starts_with(char::is_alphanumeric));
    all
}
