//! What is known of one module. Its builds and its explorers share this.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use antigen_base::Result;
use antigen_events::unit::Unit;
use antigen_events::{CompileError, TestName};
use antigen_runner::Child;
use antigen_runner::units::{Conventions, Settings};
use tokio::sync::Mutex;

use crate::Facts;
use crate::units::conventions::Style;
use crate::units::libraries::Libraries;
use crate::units::module_path::ModulePath;
use crate::units::sources::Sources;
use crate::units::text;
use crate::units::tool_jvm::ToolJvm;
use crate::units::work_dir::WorkDir;

pub struct JvmModule {
    pub(super) name: String,
    pub(crate) settings: Settings,
    /// Its own part of the scratch folder.
    pub(crate) work: PathBuf,
    pub(crate) sources: Sources,
    pub(crate) libraries: Libraries,
    /// Java's, then Kotlin's.
    pub(super) styles: [Style; 2],
    pub(super) conventions: Conventions,
    /// Its own, then those of the modules that hold nothing but tests of it. Empty if the build was not asked.
    pub(super) facts: Vec<Facts>,
    /// The class folders of the modules that it uses.
    pub(crate) sibling_classes: Vec<PathBuf>,
    pub(super) errors: Vec<CompileError>,
    pub(super) prepared: Option<PreparedModule>,
    pub(crate) explorers: Mutex<Vec<Child>>,
    /// The tests that the explorers have written.
    pub(crate) recorded: std::sync::Mutex<HashSet<TestName>>,
}

/// What preparing a module has produced.
pub(crate) struct PreparedModule {
    pub tool_jvm: ToolJvm,
    pub facts: Facts,
    pub classes: Vec<Class>,
    pub siblings: Vec<String>,
    /// Each with its compiled tests. The module's own comes first, unless it cannot run any.
    pub suites: Vec<Facts>,
    /// One for each suite.
    pub module_paths: Vec<Option<ModulePath>>,
    pub work_dir: WorkDir,
    /// PIT's name for each mutant, by its id.
    pub mutants: std::sync::Mutex<HashMap<String, MutantLocation>>,
    /// The lines that run once for several tests, as a class's set-up does. Each comes after its file.
    pub shared_lines: std::sync::Mutex<HashSet<(String, u32)>>,
    /// The keys of the results of slow tests that this run has saved.
    pub saved_runs: std::sync::Mutex<HashSet<String>>,
    /// Changes with the libraries, the JVM's options, the variables and Antigen's own settings.
    pub settings_digest: String,
}

pub(crate) struct Class {
    pub name: String,
    /// As [`source_key`].
    pub source: String,
    pub file: String,
}

/// How a class file names its source: by its package, which in Kotlin need not be its folder.
pub(crate) fn source_key(unit: &Unit) -> String {
    let file = unit.file.rsplit('/').next().unwrap_or_default();
    format!("{}/{file}", unit.package.replace('.', "/")).trim_start_matches('/').to_owned()
}

pub(crate) async fn list_classes(tool_jvm: &ToolJvm, folders: &[PathBuf]) -> Result<Vec<Class>> {
    let listed = tool_jvm.ask("classes", folders.iter().filter(|it| it.is_dir()).map(text)).await?;
    let listed = listed.into_iter().filter_map(|message| <[String; 3]>::try_from(message).ok());
    Ok(listed
        .map(|[name, source, file]| Class { name, source, file })
        .filter(|it| !it.name.ends_with("-info"))
        .collect())
}

/// A mutant's class, method, descriptor, index and mutator, as PIT's report has them.
pub type MutantLocation = [String; 5];
