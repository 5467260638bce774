//! Asks a project's build tool how it runs its tests, so that the build needs no plugin.

mod cache;
pub(crate) mod dependencies;
mod edit;
mod edit_gradle;
mod edit_maven;
mod facts;
mod formatter;
mod gradle;
mod java_properties;
mod maven;
mod pom;
mod pom_values;
mod surefire;
mod testng;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::paths::holds;
use antigen_base::{Error, Result};
use antigen_events::Events;
use antigen_process::ProcessTree;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::java_home::require_java;
use cache::FactsCache;
pub(crate) use cache::{stamp, variables};
pub use dependencies::{Declared, SuiteNeeds};
pub use edit::prepare_build;
pub use edit_gradle::api_test_suite;
pub(crate) use facts::Filters;
pub use facts::{Facts, MainCode, path_list, version_of};
pub use formatter::format;

const USUAL_TASK: &str = "test";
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
    /// The test tasks that have tests, and were not asked for.
    other_tasks: BTreeSet<String>,
}

/// What the user has chosen, where a build leaves a choice.
#[derive(Debug, Clone, Default)]
pub struct BuildChoice {
    pub tool: Option<BuildTool>,
    /// With none, the usual test task.
    pub tasks: Vec<String>,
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
    pub fn usual_build_dir(tool: Option<Self>, project: &Path) -> PathBuf {
        project.join(if tool == Some(Self::Maven) { "target" } else { "build" })
    }

    /// Asking also compiles the main code. It is skipped if nothing has changed since the last time. For judging,
    /// modules without tests are left out. So is a module whose tests the build does not run, except for writing.
    pub async fn ask(
        project: &Path,
        choice: &BuildChoice,
        purpose: Purpose,
        timeout: Duration,
        events: &Events,
    ) -> Result<Vec<Facts>> {
        require_java()?;
        let tool = choice.tool.or(Self::of(project)).ok_or_else(|| {
            Error::bad_input(format!("{} has no build.gradle(.kts) and no pom.xml", project.display())).hint(
                "Point --project at the Gradle or Maven project that holds the tests. \
                 For another language, give the command that runs them: antigen simulate -- pytest",
            )
        })?;
        let scratch =
            tempfile::tempdir().map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
        let question = Question { tool, project, purpose, timeout, scratch: scratch.path(), tasks: &choice.tasks };
        let mut answer = question.answer(events).await?;
        let others = Vec::from_iter(answer.other_tasks.iter().filter(|_| purpose == Purpose::Judging).cloned());
        let runs_tests = |facts: &Facts| facts.why_skipped.is_none() && facts.has_tests() == Ok(true);
        let is_missing =
            |task: &&String| answer.modules.iter().all(|it| it.task.as_deref().unwrap_or(USUAL_TASK) != *task);
        let choose =
            || format!("Name one with --test-task: {}.", [&[USUAL_TASK.to_owned()], &others[..]].concat().join(", "));
        match (choice.tasks.iter().find(is_missing), &others[..]) {
            (Some(task), _) => {
                return Err(Error::bad_input(format!("The {tool:?} build has no test task `{task}`")).hint(choose()));
            }
            (_, []) => {}
            _ if !choice.tasks.is_empty() => {}
            _ if answer.modules.iter().any(runs_tests) => {
                let options: String = others.iter().map(|task| format!(" --test-task {task}")).collect();
                events.notice(format!(
                    "Only the task `test` is judged. For the other tests too, pass --test-task test{options}"
                ));
            }
            (_, [only]) => {
                events.notice(format!("The task `test` has no tests, so those of `{only}` are judged."));
                answer = Question { tasks: &others, ..question }.answer(events).await?;
            }
            _ => {
                return Err(
                    Error::bad_input("The task `test` has no tests, and several other tasks have").hint(choose())
                );
            }
        }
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
    tasks: &'a [String],
}

/// A wrapper that was committed on Windows is not executable, and the shell can run it all the same.
fn wrapper_command(wrapper: &Path) -> Command {
    if which::which(wrapper).is_ok() {
        return Command::new(wrapper);
    }
    let mut command = Command::new("sh");
    command.arg(wrapper);
    command
}

impl Question<'_> {
    async fn answer(&self, events: &Events) -> Result<Answer> {
        let folder = BuildTool::usual_build_dir(Some(self.tool), self.project).join("antigen");
        let cache = FactsCache::new(&folder, self.purpose, self.tasks);
        if let Some(answer) = cache.load() {
            return Ok(answer);
        }
        events.notice(format!("Asking {:?} for the test classpath...", self.tool));
        let answer = match self.tool {
            BuildTool::Gradle => gradle::ask(self).await?,
            BuildTool::Maven => maven::ask(self).await?,
        };
        if !answer.is_conditional && !answer.modules.iter().any(|facts| facts.code.is_broken) {
            cache.store(&answer)?;
        }
        Ok(answer)
    }

    fn wants(&self, task: &str) -> bool {
        self.tasks.iter().any(|wanted| wanted == task) || self.tasks.is_empty() && task == USUAL_TASK
    }

    /// The project's wrapper, or else the program on the PATH.
    fn command(&self, wrapper: &Path, name: &str) -> Result<Command> {
        let (tool, project) = (self.tool, self.project.display());
        if wrapper.is_file() {
            return Ok(wrapper_command(wrapper));
        }
        which::which(name).map(Command::new).map_err(|_| {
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
                let has_choice = tool == BuildTool::Gradle && holds(self.project, &["pom.xml"]);
                let other =
                    if has_choice { " To use the project's pom.xml instead, pass --build-tool maven." } else { "" };
                Err(Error::unavailable(message)
                    .hint(format!("Make `{by_hand}` succeed there, then run Antigen again.{other}")))
            }
            Err(_) => Err(Error::unavailable(format!("{tool:?} did not finish within {timeout:?}"))
                .hint("Raise timeouts.build in antigen.yml, or --timeout-build.")),
        }
    }
}
