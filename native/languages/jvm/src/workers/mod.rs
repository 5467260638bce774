//! The JVM as the loop's toolchain and as a judge's runner.

mod advice;
mod arguments;
mod classes;
mod compiled;
mod host;
mod jdk;
mod launch;
mod libraries;
mod modules;
mod pool;
mod statics;
mod warm_up;
mod worker;
mod worker_code;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use antigen_base::{Error, Layout, Result, Suite, files};
use antigen_engine::Toolchain;
use antigen_events::{CompileError, Feedback, Stage, Step};
use antigen_runner::{RunEnd, Runner};
use antigen_sandbox::Policy;
use async_trait::async_trait;

use crate::Facts;
pub use crate::build_tool::dependencies::JUNIT;
use crate::build_tool::{Filters, path_list};
pub use arguments::{argument_file, quick_options, survives_as_utf8};
use compiled::CompiledSuite;
pub use compiled::TEST_APPLICATION;
pub use host::{HOST_COMMAND, host_worker};
pub use jdk::Jdk;
pub use launch::{java_command, quick_loading_options, spring_boot_command};
pub use libraries::{Library, check_libraries, declaration, declarations};
pub use modules::Modules;
use pool::{Pool, Tests};
pub use warm_up::WarmUp;
use worker::Worker;
pub use worker_code::SHARED_SOURCES;

#[derive(Clone)]
pub struct JvmSettings {
    pub layout: Layout,
    /// Variables for the tests, besides the project's own.
    pub environment: Vec<(String, String)>,
    /// The certificate, in PEM, that signs those of the proxy.
    pub authority: String,
    pub workers: usize,
    pub compile_timeout: Duration,
    pub sandbox: Policy,
}

/// One module of a project, and its workers.
pub struct Jvm {
    pool: Arc<Pool>,
    layout: Layout,
    compile_timeout: Duration,
}

impl Jvm {
    /// For an author's tests, whose live runs are in the sandbox too.
    pub fn new(facts: Facts, settings: JvmSettings) -> Result<Self> {
        Self::running(Tests::Generated, facts, settings)
    }

    fn running(tests: Tests, facts: Facts, settings: JvmSettings) -> Result<Self> {
        files::clear(&settings.layout.work.join("attempts"))?;
        let pool = Arc::new(Pool::new(facts, &settings, tests)?);
        Ok(Self { pool, layout: settings.layout, compile_timeout: settings.compile_timeout })
    }

    /// Gets workers ready for the stages up to `last`.
    pub fn warm_up(&self, last: Stage) -> WarmUp {
        let work = &self.layout.work;
        let sources = worker_code::warm_up_sources(&self.pool.facts, work);
        let compiles = self.pool.facts.test_classes.is_empty() && !sources.is_empty();
        let compilation = compiles.then(|| self.compiler_arguments(sources, &work.join("attempts")));
        WarmUp { pool: Arc::clone(&self.pool), last, compilation }
    }

    /// Errors in a file below `staged` name the path where it would be installed.
    async fn run_compiler(&self, sources: Vec<PathBuf>, classes: &Path, staged: &Path) -> Result<Step<()>> {
        let (arguments, timeout) = (self.compiler_arguments(sources, classes), self.compile_timeout);
        let compile = async |worker: &mut Worker| worker.compile(arguments).await;
        let compiled = self.pool.lend(self.pool.compiler(), |_| tokio::time::sleep(timeout), compile).await?;
        Ok(match compiled {
            Ok(errors) if errors.is_empty() => Ok(()),
            Ok(errors) => {
                Err(Feedback::CompileErrors(errors.into_iter().map(|error| self.relocate(error, staged)).collect()))
            }
            Err(RunEnd::Crashed(output)) => Err(Feedback::Stalled(format!("The compiler crashed: {output}"))),
            Err(_) => Err(Feedback::Stalled(format!("Compiling timed out after {timeout:?} (timeouts.build)."))),
        })
    }

    fn compiler_arguments(&self, sources: impl IntoIterator<Item = PathBuf>, classes: &Path) -> Vec<String> {
        let facts = &self.pool.facts;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let head = [
            text(classes),
            path_list(&facts.compile_classpath),
            path_list(&facts.test_source_dirs),
            text(&self.layout.output_folder()),
            facts.release.map(|release| release.to_string()).unwrap_or_default(),
        ];
        head.into_iter().chain(sources.into_iter().map(|source| text(&source))).collect()
    }

    fn relocate(&self, mut error: CompileError, sources: &Path) -> CompileError {
        let relative_to = |folder| Path::new(&error.file).strip_prefix(folder).ok().map(files::slashed);
        let staged = relative_to(sources).map(|name| self.layout.display(&name));
        if let Some(file) = staged.or_else(|| relative_to(&self.layout.project)) {
            error.file = file;
        }
        error
    }
}

#[async_trait]
impl Toolchain for Jvm {
    type Build = Arc<dyn Runner>;

    async fn compile(&mut self, build: u32, suite: &Suite) -> Result<Step<Self::Build>> {
        if !suite.files.keys().any(|name| name.ends_with(".java")) {
            return Ok(Err(Feedback::Stalled(format!("There are no tests in {}.", self.layout.output))));
        }
        let folder = self.layout.work.join("attempts").join(build.to_string());
        let (sources, classes) = (folder.join("sources"), folder.join("classes"));
        suite.stage(&sources)?;
        files::clear(&classes)?;

        let (code, data): (Vec<_>, Vec<_>) = suite.files.iter().partition(|(name, _)| name.ends_with(".java"));
        let package = classes.join(self.layout.package.replace('.', "/"));
        data.into_iter().try_for_each(|(name, text)| files::write(&package.join(name), text))?;
        let names = code.into_iter().map(|(name, _)| sources.join(name)).collect();
        if let Err(feedback) = self.run_compiler(names, &classes, &sources).await? {
            return Ok(Err(feedback));
        }
        // The build's filters are for its own tests, and may well leave out those tagged `api`.
        Ok(Ok(Arc::new(CompiledSuite::new(&self.pool, folder, &[classes], &Filters::default())?)))
    }
}

fn does_not_start(cause: &str) -> Error {
    Error::unavailable(format!("The test JVM does not start\n{cause}"))
        .hint("Check the JVM arguments and the working directory of the project's test task.")
}
