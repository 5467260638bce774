//! Python: pytest, coverage.py and mutmut.

mod api;
mod challenge;
mod fastapi;
mod formatter;
mod interpreter;
mod prepare;
mod requirements;
mod suite;
mod units;

use std::path::Path;

use antigen_base::Result;
use antigen_base::paths::{file_in, folder_of, holds};
use antigen_events::unit::Unit;
use antigen_runner::{ChallengeProject, ChallengeSetup, LanguageSupport, TestStyle};
use antigen_scripts::{Convention, Layout, Opened, ScriptLanguage, TestFileRules, WorkDir, may_hold_tests};
use antigen_syntax::{Language, Outline, TestFile};
use async_trait::async_trait;

pub use fastapi::FastApi;
pub use formatter::format;
pub use prepare::prepare;

pub use interpreter::environment_python;
pub use suite::PytestSuite;

const CONVENTIONS: &[Convention] = &[
    ("framework", "pytest, with parametrize for tables", "\ndef test", ""),
    ("framework", "unittest.TestCase, run by pytest", "TestCase)", ""),
    ("assertions", "assert and pytest.raises", "assert ", ""),
    ("assertions", "self.assertEqual and its kin", "self.assert", ""),
    ("mocks", "unittest.mock", "Mock(", ""),
    ("mocks", "pytest-mock's mocker", "mocker.", "pytest-mock"),
    ("properties", "Hypothesis, with derandomize=True", "hypothesis", "hypothesis"),
    ("integration", "FastAPI's TestClient", "TestClient", "fastapi"),
    ("integration", "Flask's test_client", "test_client", "flask"),
    ("integration", "Django's test client", "django.test", "pytest-django"),
];

pub struct Python;

#[async_trait]
impl LanguageSupport for Python {
    fn knows(&self, language: Language) -> bool {
        language == Language::Python
    }

    fn manifests(&self) -> &'static [(&'static str, Language)] {
        &[("pyproject.toml", Language::Python), ("setup.py", Language::Python), ("requirements.txt", Language::Python)]
    }

    fn holds_tests(&self, project: &Path, file: &str) -> bool {
        may_hold_tests(self, project, file)
    }

    fn test_style(&self, _: &Path, neighbour: Option<&str>) -> Result<TestStyle> {
        Ok(TestStyle { neighbour: neighbour.map(str::to_owned), ..TestStyle::default() })
    }

    fn challenge_file(&self, tests: &Outline, unit: &Unit, style: &TestStyle) -> (String, Outline) {
        let folder = style.neighbour.as_deref().map_or("", folder_of);
        (file_in(folder, &format!("test_{}_challenge.py", unit.file_stem())), tests.clone())
    }

    async fn open_challenge(&self, project: ChallengeProject) -> Result<Box<dyn ChallengeSetup>> {
        Ok(Box::new(challenge::PythonSetup::open(project, &Self)?))
    }
}

impl ScriptLanguage for Python {
    fn module_folder<'f>(&self, project: &Path, folders: &[&'f str]) -> Option<&'f str> {
        let with = |names: &[&str]| folders.iter().copied().find(|folder| holds(&project.join(folder), names));
        with(&["pyproject.toml", "setup.py", "setup.cfg"]).or_else(|| with(&["requirements.txt"]))
    }

    fn is_test_file(&self, name: &str) -> bool {
        name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py"
    }

    fn test_file_rules(&self) -> TestFileRules {
        TestFileRules { need_unique_names: true, ..TestFileRules::default() }
    }

    fn conventions(&self) -> &'static [Convention] {
        CONVENTIONS
    }

    fn open(&self, work_dir: WorkDir, units: &mut [Unit], _: &[(String, TestFile)]) -> Result<Opened> {
        let layout = Layout::Apart(file_in(&work_dir.folder, "tests"));
        Ok(Opened {
            tools: Box::new(units::PythonTools::new(work_dir, units)),
            layout,
            affixes: ("test_", ""),
            facts: Vec::new(),
        })
    }
}
