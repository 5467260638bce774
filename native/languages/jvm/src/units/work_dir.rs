//! Where a module's JVMs run: a copy of the project, and the sandboxes around it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_base::{Error, Result};
use antigen_runner::Child;
use antigen_runner::units::{Settings, TestSandbox};
use antigen_sandbox::copy::ProjectCopy;
use antigen_sandbox::{Policy, PrivateFolder, Variables};

use crate::units::text;
use crate::{Facts, Jdk, quick_loading_options};

pub struct WorkDir {
    pub copy: ProjectCopy,
    /// For people's tests and for mutants.
    pub plain: TestSandbox,
    /// For new tests on their own.
    pub watched: TestSandbox,
    /// This sandbox has none of the user's variables, so no recorded test can contain their values.
    pub explorer: TestSandbox,
    project: PathBuf,
    folder: PrivateFolder,
}

impl WorkDir {
    pub fn new(facts: &Facts, settings: &Settings) -> Result<Self> {
        let folder = PrivateFolder::new()?;
        let sandbox = |watches_home| settings.new_sandbox(watches_home, Some(folder.path().to_owned()));
        Ok(Self {
            copy: ProjectCopy::make(&facts.root_dir, folder.path(), &settings.sandbox.write)?,
            plain: sandbox(false)?,
            watched: sandbox(true)?,
            explorer: TestSandbox::new(Policy { variables: Variables::Essential, ..Policy::default() }, &[])?,
            project: facts.root_dir.clone(),
            folder,
        })
    }

    /// A path for a tool's output, which its JVM may write.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A property or a variable that names a path of the project must lead tests to the copy.
    pub fn in_copy(&self, value: &str) -> String {
        if Path::new(value).starts_with(&self.project) {
            text(self.copy.path_of(Path::new(value)))
        } else {
            value.to_owned()
        }
    }

    pub fn environment(&self, facts: &Facts) -> BTreeMap<String, String> {
        facts.environment.iter().map(|(name, value)| (name.clone(), self.in_copy(value))).collect()
    }
}

/// Starts a JVM whose main class calls back. The sandbox's options come after the project's, which they override.
pub async fn start_jvm(
    jdk: &Jdk,
    sandbox: &TestSandbox,
    arguments: &[String],
    folder: &Path,
    environment: &BTreeMap<String, String>,
) -> Result<Child> {
    let (options, main) = arguments.split_at(arguments.iter().rposition(|it| it == "-cp").unwrap_or(0));
    let (mut command, _arguments) =
        jdk.java(&[&quick_loading_options(options), options, &sandbox.sandbox.jvm_options(), main].concat())?;
    command.current_dir(folder).envs(environment);
    sandbox.confine(&mut command)?;
    Child::start(command).await.map_err(|cause| {
        let denial = sandbox.take_side_effects().into_iter().find(|it| it.is_denial());
        Error::unavailable(format!("The test JVM does not start\n{cause}"))
            .hint(denial.map_or("Check the JVM arguments of the build's test task.".to_owned(), |it| it.reason()))
    })
}
