//! JavaScript and TypeScript: Jest, Vitest, Mocha, tape and `node:test`.

mod api;
mod challenge;
mod formatter;
mod manifest;
mod package_manager;
mod prepare;
mod start;
mod suite;
mod tsc;
mod units;

use std::path::Path;

use antigen_base::paths::{file_in, holds};
use antigen_base::{Result, pattern};
use antigen_events::unit::Unit;
use antigen_runner::{ChallengeProject, ChallengeSetup, LanguageSupport, TestStyle};
use antigen_scripts::{Convention, Layout, Opened, ScriptLanguage, TestFileRules, Tools, WorkDir, may_hold_tests};
use antigen_syntax::{Language, Outline, TestFile};
use async_trait::async_trait;

pub use formatter::format;
pub use prepare::prepare;
pub use start::{Start, find_start};

use manifest::{Framework, Manifest};
pub use suite::TypeScriptSuite;

const CONVENTIONS: &[Convention] = &[
    ("assertions", "expect", "expect(", "jest"),
    ("assertions", "expect", "expect(", "vitest"),
    ("assertions", "Chai's expect", ").to.", "chai"),
    ("assertions", "tape's t.equal and t.deepEqual", "t.end()", "tape"),
    ("assertions", "node:assert", "assert.", ""),
    ("mocks", "jest.mock and jest.fn", "jest.", "jest"),
    ("mocks", "vi.mock and vi.fn", "vi.", "vitest"),
    ("mocks", "Sinon", "sinon", "sinon"),
    ("mocks", "ts-mockito", "ts-mockito", "ts-mockito"),
    ("mocks", "ts-mockito, from @typestrong", "@typestrong/ts-mockito", "@typestrong/ts-mockito"),
    ("mocks", "plain objects in the place of dependencies", "\0", ""),
    ("properties", "fast-check", "fast-check", "fast-check"),
    ("integration", "@nestjs/testing", "createTestingModule", "@nestjs/testing"),
    ("integration", "supertest", "supertest", "supertest"),
];

pub struct Node;

#[async_trait]
impl LanguageSupport for Node {
    fn knows(&self, language: Language) -> bool {
        language.is_node()
    }

    fn manifests(&self) -> &'static [(&'static str, Language)] {
        &[("tsconfig.json", Language::TypeScript), ("package.json", Language::JavaScript)]
    }

    fn holds_tests(&self, project: &Path, file: &str) -> bool {
        may_hold_tests(self, project, file)
    }

    fn test_style(&self, project: &Path, neighbour: Option<&str>) -> Result<TestStyle> {
        let manifest = Manifest::read(project)?;
        let framework = manifest.framework().filter(|it| !matches!(it, Framework::Tape | Framework::Node));
        Ok(TestStyle {
            framework: framework.map(Framework::name),
            has_modules: manifest.has_modules(),
            neighbour: neighbour.map(str::to_owned),
        })
    }

    fn challenge_file(&self, tests: &Outline, unit: &Unit, style: &TestStyle) -> (String, Outline) {
        (challenge::test_file(tests, unit, style), tests.clone())
    }

    async fn open_challenge(&self, project: ChallengeProject) -> Result<Box<dyn ChallengeSetup>> {
        Ok(Box::new(challenge::NodeSetup::open(project, &Self).await?))
    }
}

impl ScriptLanguage for Node {
    fn module_folder<'f>(&self, project: &Path, folders: &[&'f str]) -> Option<&'f str> {
        let has_framework =
            |folder: &&str| Manifest::read(&project.join(folder)).is_ok_and(|it| it.framework().is_some());
        let has_manifest = |folder: &&str| holds(&project.join(folder), &["package.json"]);
        folders.iter().copied().find(has_framework).or_else(|| folders.iter().copied().find(has_manifest))
    }

    fn is_test_file(&self, name: &str) -> bool {
        pattern!(r"(^|[._])(test|spec)\.\w+$").is_match(name)
    }

    fn test_file_rules(&self) -> TestFileRules {
        TestFileRules { have_any_name: true, ..TestFileRules::default() }
    }

    fn conventions(&self) -> &'static [Convention] {
        CONVENTIONS
    }

    fn open(&self, work_dir: WorkDir, units: &mut [Unit], tests: &[(String, TestFile)]) -> Result<Opened> {
        let apart = Layout::Apart(file_in(&work_dir.folder, "test"));
        let tools = units::NodeTools::new(work_dir, units, tests)?;
        let layout = if tools.finds_tests_anywhere() { Layout::Beside } else { apart };
        let suffix = if tools.version_of("@nestjs/core").is_some() { ".spec" } else { ".test" };
        Ok(Opened { facts: tools.facts().into(), tools: Box::new(tools), layout, affixes: ("", suffix) })
    }
}
