//! Sets up the copy of a Python project for `challenge`.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::text::is_among;
use antigen_base::{Result, files, pattern};
use antigen_runner::units::{Module, Settings};
use antigen_runner::{ChallengeProject, ChallengeSetup, Package, path_variable_for};
use antigen_scripts::{ScriptLanguage, ScriptModule};
use antigen_syntax::Outline;
use async_trait::async_trait;

use crate::interpreter::Interpreter;
use crate::requirements::name_of;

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

pub struct PythonSetup {
    project: ChallengeProject,
    language: &'static dyn ScriptLanguage,
    interpreter: Interpreter,
    /// Holds what is installed for this run.
    packages: PathBuf,
}

impl PythonSetup {
    pub fn open(project: ChallengeProject, language: &'static dyn ScriptLanguage) -> Result<Self> {
        let (interpreter, packages) = (Interpreter::of(&[&project.original])?, project.scratch.join("packages"));
        Ok(Self { project, language, interpreter, packages })
    }
}

#[async_trait]
impl ChallengeSetup for PythonSetup {
    async fn lacking_package(&mut self, _: &str, _: &Outline) -> Result<Option<String>> {
        let is_there = self.interpreter.version_of("pytest").is_some() || self.packages.join("pytest").is_dir();
        Ok((!is_there).then(|| "pytest".to_owned()))
    }

    async fn modules(&mut self, _: &Outline, mut settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        if settings.challenge.is_none() {
            self.interpreter.measuring_tools(settings.build_timeout, &self.project.events).await?;
        }
        let named = settings.variable("PYTHONPATH").unwrap_or_default();
        let search = std::env::join_paths([self.packages.clone()].into_iter().chain(std::env::split_paths(&named)));
        settings.variables.push(("PYTHONPATH".to_owned(), search.unwrap_or_default()));
        settings.variables.push(path_variable_for(&self.interpreter.program));
        settings.python = Some(self.interpreter.program.clone());
        ScriptModule::discover(&[self.language], &settings)
    }

    fn missing_package(&self, error: &str) -> Option<String> {
        Some(pattern!(r"No module named '(\w+)'").captures(error)?[1].to_owned())
    }

    fn identify(&self, missing: &str) -> Package {
        let name = name_of(missing);
        let alias = ALIASES.iter().find(|(import, _)| *import == name).map(|(_, package)| *package);
        let spellings =
            [name.clone(), format!("py{name}"), format!("python-{name}"), alias.unwrap_or(&name).to_owned()];
        let declared = requirements(&self.project.copy).into_iter().find(|it| spellings.contains(&name_of(it)));
        let is_trusted = declared.is_some() || is_among(&name, WELL_KNOWN);
        Package { requirement: declared.unwrap_or(alias.unwrap_or(&name).to_owned()), is_trusted }
    }

    async fn install(&mut self, requirement: &str) -> Result<()> {
        self.interpreter.install(&[requirement], &self.packages, self.project.build_timeout).await
    }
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
    // A package from a path or a repository is left out, since its name on PyPI may belong to someone else.
    let of_poetry = tables(&poetry["dependencies"]).into_iter().chain(of_groups);
    all.extend(
        of_poetry.filter(|(_, source)| source.is_string() || source["version"].is_string()).map(|(name, _)| name),
    );
    all.retain(|requirement| requirement.starts_with(char::is_alphanumeric));
    all
}
