//! An author's suite in a language whose tests a command runs, as the loop's toolchain.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use antigen_base::{Layout, Result, Suite, files};
use antigen_engine::Toolchain;
use antigen_events::{CompileError, Feedback, Step};
use async_trait::async_trait;

use super::{CommandSettings, TestCommand};
use crate::worker_sandbox::PlacedSuite;
use crate::{Runner, SuiteFramework};

/// The project's own tools for a suite. They are known to be installed.
#[async_trait]
pub trait SuiteTools: Send + Sync {
    fn framework(&self) -> SuiteFramework;

    /// The width of a line that the project's linter is set to.
    fn width(&self) -> Option<usize> {
        None
    }

    /// What people type to run the suite.
    fn usual_command(&self, layout: &Layout) -> String;

    /// Runs all of the suite and nothing else, from the project's folder.
    fn words(&self, layout: &Layout) -> Vec<String>;

    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Runs none of the `files`, which are relative to `copy`, a copy of the project. `None` if the time ran out.
    async fn check(&self, copy: &Path, files: &[String], limit: Duration) -> Result<Option<Vec<CompileError>>>;
}

pub struct CommandToolchain {
    tools: Arc<dyn SuiteTools>,
    settings: CommandSettings,
    layout: Layout,
    extension: &'static str,
    compile_timeout: Duration,
}

impl CommandToolchain {
    /// The tools' own command and variables are added to `settings`.
    pub fn new(
        tools: Arc<dyn SuiteTools>,
        mut settings: CommandSettings,
        layout: Layout,
        compile_timeout: Duration,
    ) -> Result<Self> {
        files::clear(&layout.work.join("attempts"))?;
        settings.words = tools.words(&layout);
        settings.environment.extend(tools.environment());
        let extension = crate::SuiteStyle::of(tools.framework()).language().extension();
        Ok(Self { tools, settings, layout, extension, compile_timeout })
    }
}

#[async_trait]
impl Toolchain for CommandToolchain {
    type Build = Arc<dyn Runner>;

    /// Each build has workers and copies of its own, since an earlier one may be run again as the best.
    async fn compile(&mut self, build: u32, suite: &Suite) -> Result<Step<Self::Build>> {
        let is_source = |name: &&String| Path::new(name).extension().is_some_and(|it| it == self.extension);
        let sources: Vec<String> = suite.files.keys().filter(is_source).map(|it| self.layout.display(it)).collect();
        if sources.is_empty() {
            return Ok(Err(Feedback::Stalled(format!("There are no tests in {}.", self.layout.output))));
        }
        let folder = self.layout.work.join("attempts").join(build.to_string());
        // The staged files are renamed, so that the project's compiler and linter do not find them.
        let as_text: Suite = suite.files.iter().map(|(name, source)| (format!("{name}.txt"), source)).collect();
        as_text.stage(&folder.join("sources"))?;

        let placed = PlacedSuite { suite: suite.clone(), layout: self.layout.clone(), extension: self.extension };
        let command = TestCommand::of_suite(self.settings.clone(), placed, folder)?;
        let (sandbox, _) = command.open_sandbox(0).await?;
        let timeout = self.compile_timeout;
        Ok(match self.tools.check(sandbox.copy.root(), &sources, timeout).await? {
            None => Err(Feedback::Stalled(format!("Compiling timed out after {timeout:?} (timeouts.build)."))),
            Some(errors) if errors.is_empty() => Ok(Arc::new(command)),
            Some(errors) => {
                let original =
                    |it: CompileError| CompileError { message: sandbox.copy.with_original_paths(&it.message), ..it };
                Err(Feedback::CompileErrors(errors.into_iter().map(original).collect()))
            }
        })
    }
}
