//! Asks a project's build tool how it runs its tests, so that the build needs no plugin.

mod cache;
mod facts;
mod gradle;
mod java_properties;
mod maven;
mod pom;
mod surefire;

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::paths::holds;
use antigen_base::{Error, Result};
use antigen_events::Events;
use antigen_process::ProcessTree;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::workers::require_java;
use cache::FactsCache;
pub(crate) use cache::stamp;
pub(crate) use facts::Filters;
pub use facts::{Facts, MainCode, path_list, version_of};

const UNIT_TOOLS: &str = include_str!("../../unit-tools.txt");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuildTool {
    Gradle,
    Maven,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The project's own module. Its tests are not compiled, since they may be broken and about to be replaced.
    Writing,
    /// The project and the modules below it, with their tests.
    Judging,
    /// The same, with their main code. A module that does not compile is among them too.
    Units,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Answer {
    modules: Vec<Facts>,
    /// The folders of the modules that hold no code.
    bare: Vec<PathBuf>,
    /// The files that it rests on, besides the build's files and the sources.
    inputs: Vec<PathBuf>,
    /// Whether code in the build decides, on each run anew, if the tests run.
    is_conditional: bool,
}

impl BuildTool {
    pub fn of(project: &Path) -> Option<Self> {
        if holds(project, &gradle::BUILD_FILES) || holds(project, &gradle::SETTINGS_FILES) {
            Some(Self::Gradle)
        } else if holds(project, &["pom.xml"]) {
            Some(Self::Maven)
        } else {
            project.ancestors().any(|folder| holds(folder, &gradle::SETTINGS_FILES)).then_some(Self::Gradle)
        }
    }

    /// Where a build puts its output unless it is told otherwise.
    pub fn usual_build_dir(project: &Path) -> PathBuf {
        project.join(if Self::of(project) == Some(Self::Maven) { "target" } else { "build" })
    }

    /// Asking also compiles the main code. It is skipped if nothing has changed since the last time. For judging,
    /// modules without tests are left out. So is a module whose tests the build does not run, except for writing.
    pub async fn ask(project: &Path, purpose: Purpose, timeout: Duration, events: &Events) -> Result<Vec<Facts>> {
        require_java()?;
        let tool = Self::of(project).ok_or_else(|| {
            Error::bad_input(format!("{} has no build.gradle(.kts) and no pom.xml", project.display())).hint(
                "Point --project at the Gradle or Maven project that holds the tests. \
                 For another language, give the command that runs them: antigen simulate -- pytest",
            )
        })?;
        let cache = FactsCache::new(&Self::usual_build_dir(project).join("antigen"), purpose);
        let answer = match cache.load() {
            Some(answer) => answer,
            None => {
                events.notice(format!("Asking {tool:?} for the test classpath..."));
                let scratch = tempfile::tempdir()
                    .map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
                let question = Question { tool, project, purpose, timeout, scratch: scratch.path() };
                let answer = match tool {
                    Self::Gradle => gradle::ask(&question).await?,
                    Self::Maven => maven::ask(&question).await?,
                };
                if !answer.is_conditional && !answer.modules.iter().any(|facts| facts.code.is_broken) {
                    cache.store(&answer)?;
                }
                answer
            }
        };
        let (mut modules, mut skipped) = (Vec::new(), answer.bare);
        for facts in answer.modules {
            if let Some(reason) = facts.why_skipped.as_ref().filter(|_| purpose != Purpose::Writing) {
                let module = facts.folder().file_name().unwrap_or_default().display();
                events.warning(format!("Skipping {module}, as the build does not run its tests: {reason}."));
            } else if purpose != Purpose::Judging || facts.has_tests()? {
                modules.push(facts);
            } else {
                skipped.push(facts.folder().to_owned());
            }
        }
        let names = skipped
            .iter()
            .filter_map(|folder| folder.strip_prefix(project).ok())
            .map(|name| name.display().to_string());
        let names: Vec<String> = names.filter(|name| !name.is_empty()).collect();
        if !names.is_empty() && purpose == Purpose::Judging {
            events.notice(format!("Skipping modules without tests: {}", names.join(", ")));
        }
        Ok(modules)
    }
}

struct Question<'a> {
    tool: BuildTool,
    project: &'a Path,
    purpose: Purpose,
    timeout: Duration,
    /// Only its owner can read it.
    scratch: &'a Path,
}

impl Question<'_> {
    /// The project's wrapper, or else the program on the PATH.
    fn program(&self, wrapper: &Path, name: &str) -> Result<PathBuf> {
        let (tool, project) = (self.tool, self.project.display());
        Some(wrapper.to_owned()).filter(|it| it.is_file()).or_else(|| which::which(name).ok()).ok_or_else(|| {
            Error::unavailable(format!("{tool:?} is not available: {project} has no wrapper, and no {name} is on PATH"))
                .hint(format!("Add the {tool:?} wrapper to the project, or install {tool:?}."))
        })
    }

    /// `by_hand` is the command with which the user can see the failure for themselves.
    async fn run(&self, command: Command, by_hand: &str) -> Result<()> {
        let (tool, timeout) = (self.tool, self.timeout);
        let program = command.as_std().get_program().display().to_string();
        let mut build = ProcessTree::spawn(command).map_err(|cause| {
            Error::unavailable(format!("Cannot start {program}: {cause}")).hint("Check that the file is executable.")
        })?;
        match tokio::time::timeout(timeout, build.wait()).await {
            Ok(Ok(status)) if status.success() => Ok(()),
            Ok(_) => {
                let message = format!("{tool:?} could not build {}\n{}", self.project.display(), build.output().await);
                Err(Error::unavailable(message)
                    .hint(format!("Make `{by_hand}` succeed there, then run Antigen again.")))
            }
            Err(_) => Err(Error::unavailable(format!("{tool:?} did not finish within {timeout:?}"))
                .hint("Raise timeouts.build in antigen.yml, or --timeout-build.")),
        }
    }
}
