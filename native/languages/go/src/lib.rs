//! Go: `go test` and Ginkgo.

mod api;
mod challenge;
mod units;

use std::path::Path;

use antigen_base::paths::{file_in, folder_of, holds};
use antigen_base::{Result, pattern};
use antigen_events::unit::Unit;
use antigen_runner::{ChallengeProject, ChallengeSetup, LanguageSupport, TestStyle};
use antigen_scripts::{Convention, Layout, Opened, ScriptLanguage, TestFileRules, WorkDir, may_hold_tests};
use antigen_syntax::{Language, Outline, TestFile};
use async_trait::async_trait;

const CONVENTIONS: &[Convention] = &[
    ("framework", "testing, with table tests and t.Run", "t.Run(", ""),
    ("framework", "Ginkgo; a package with no RunSpecs needs one", "It(", "github.com/onsi/ginkgo"),
    ("assertions", "testify's assert", "assert.", "github.com/stretchr/testify"),
    ("assertions", "testify's require", "require.", "github.com/stretchr/testify"),
    ("assertions", "Gomega", "Expect(", "github.com/onsi/gomega"),
    ("assertions", "t.Errorf and t.Fatalf", "t.Errorf(", ""),
    ("mocks", "mockgen's mocks where the package has them, else small fakes", "gomock.", "go.uber.org/mock"),
    ("mocks", "mockgen's mocks where the package has them, else small fakes", "gomock.", "github.com/golang/mock"),
    ("mocks", "small fakes of interfaces", "type fake", ""),
    ("mocks", "testify's mock", "mock.Mock", "github.com/stretchr/testify"),
    ("properties", "rapid", "rapid.", "pgregory.net/rapid"),
    ("integration", "net/http/httptest", "httptest.", ""),
];

pub struct Go;

#[async_trait]
impl LanguageSupport for Go {
    fn knows(&self, language: Language) -> bool {
        language == Language::Go
    }

    fn manifests(&self) -> &'static [(&'static str, Language)] {
        &[("go.mod", Language::Go)]
    }

    fn holds_tests(&self, project: &Path, file: &str) -> bool {
        may_hold_tests(self, project, file)
    }

    fn challenge_file(&self, tests: &Outline, unit: &Unit, _: &TestStyle) -> (String, Outline) {
        let package =
            pattern!(r"(?m)^package (\w+)").captures(&unit.source).map_or("main", |it| it.extract::<1>().1[0]);
        let is_outside = tests.source.lines().any(|line| line == format!("package {package}_test"));
        let tests = if is_outside { tests.clone() } else { tests.with_package_line(&format!("package {package}")) };
        (file_in(folder_of(&unit.file), &format!("{}_challenge_test.go", unit.file_stem())), tests)
    }

    async fn open_challenge(&self, project: ChallengeProject) -> Result<Box<dyn ChallengeSetup>> {
        Ok(Box::new(challenge::GoSetup::open(project, &Self).await?))
    }
}

impl ScriptLanguage for Go {
    fn module_folder<'f>(&self, project: &Path, folders: &[&'f str]) -> Option<&'f str> {
        folders.iter().copied().find(|folder| holds(&project.join(folder), &["go.mod"]))
    }

    fn is_test_file(&self, name: &str) -> bool {
        name.ends_with("_test.go")
    }

    fn test_file_rules(&self) -> TestFileRules {
        TestFileRules { are_beside_code: true, ..TestFileRules::default() }
    }

    fn conventions(&self) -> &'static [Convention] {
        CONVENTIONS
    }

    fn open(&self, work_dir: WorkDir, _: &mut [Unit], _: &[(String, TestFile)]) -> Result<Opened> {
        Ok(Opened {
            tools: Box::new(units::GoTools::new(work_dir)),
            layout: Layout::Beside,
            affixes: ("", "_test"),
            facts: Vec::new(),
        })
    }
}
