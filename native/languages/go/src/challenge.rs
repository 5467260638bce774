//! Sets up the copy of a Go project for `challenge`.

use std::path::PathBuf;

use antigen_base::{Result, pattern};
use antigen_process::program;
use antigen_runner::units::{Module, Settings};
use antigen_runner::{ChallengeProject, ChallengeSetup, Package};
use antigen_scripts::{ScriptLanguage, ScriptModule};
use antigen_syntax::Outline;
use async_trait::async_trait;

const WELL_KNOWN: [&str; 5] = [
    "github.com/stretchr/testify",
    "github.com/google/go-cmp",
    "github.com/onsi/gomega",
    "gotest.tools/v3",
    "pgregory.net/rapid",
];

pub struct GoSetup {
    project: ChallengeProject,
    language: &'static dyn ScriptLanguage,
    go: PathBuf,
}

impl GoSetup {
    pub async fn open(project: ChallengeProject, language: &'static dyn ScriptLanguage) -> Result<Self> {
        let go = program::find(&["go"], "Go")?;
        if !project.copy.join("go.mod").exists() {
            project.run_tool(&go, &["mod", "init", "challenge"], "make a Go module of the copy").await?;
        }
        Ok(Self { project, language, go })
    }
}

#[async_trait]
impl ChallengeSetup for GoSetup {
    async fn modules(&mut self, _: &Outline, settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        ScriptModule::discover(&[self.language], &settings)
    }

    fn missing_package(&self, error: &str) -> Option<String> {
        Some(pattern!(r"(?:provides|providing) package ([^\s;:]+)").captures(error)?[1].to_owned())
    }

    fn identify(&self, missing: &str) -> Package {
        let is_in = |module: &str| missing == module || missing.starts_with(&format!("{module}/"));
        let manifest = std::fs::read_to_string(self.project.copy.join("go.mod")).unwrap_or_default();
        let required =
            pattern!(r"(?m)^\s*(?:require\s+)?(\S+) (v\S+)").captures_iter(&manifest).find(|it| is_in(&it[1]));
        Package {
            is_trusted: required.is_some() || WELL_KNOWN.into_iter().any(is_in),
            requirement: required.map_or(missing.to_owned(), |it| format!("{missing}@{}", &it[2])),
        }
    }

    /// Only the copy's go.mod changes.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        self.project.run_tool(&self.go, &["get", requirement], &format!("install {requirement}")).await.map(drop)
    }
}
