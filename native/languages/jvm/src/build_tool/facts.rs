//! How a project runs its tests, as told by its build tool.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_base::FileGlob;
use antigen_base::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::BuildTool;

pub(super) const VERSION: u32 = 1;

/// The facts of one module. Its classpaths leave out its compiled tests: a suite takes their place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub(super) version: u32,
    pub build_file: PathBuf,
    pub root_dir: PathBuf,
    pub build_dir: PathBuf,
    pub java_home: PathBuf,
    pub release: Option<u32>,
    pub compile_classpath: Vec<PathBuf>,
    pub runtime_classpath: Vec<PathBuf>,
    pub server_classpath: Vec<PathBuf>,
    pub test_source_dirs: Vec<PathBuf>,
    pub jvm_args: Vec<String>,
    pub system_properties: BTreeMap<String, String>,
    /// Only what the test task adds or changes.
    pub environment: BTreeMap<String, String>,
    pub working_dir: PathBuf,
    /// Where the build has put the compiled tests. Empty where it has left them to Antigen.
    #[serde(default)]
    pub test_classes: Vec<PathBuf>,
    /// The Java test files that were added, changed or deleted since the build compiled them.
    #[serde(skip)]
    pub edited_tests: Vec<PathBuf>,
    #[serde(default)]
    pub filters: Filters,
    /// Why the build runs none of the module's tests.
    #[serde(default)]
    pub why_skipped: Option<String>,
    /// The task that runs these tests. `None` for the usual one, `test`.
    #[serde(default)]
    pub task: Option<String>,
    /// Only for unit tests.
    #[serde(default)]
    pub code: MainCode,
}

/// A module's main code, and what it takes to measure it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct MainCode {
    /// Kotlin's too, here and for the tests.
    pub source_dirs: Vec<PathBuf>,
    pub test_dirs: Vec<PathBuf>,
    pub classes: Vec<PathBuf>,
    /// Whether the build failed to compile it.
    pub is_broken: bool,
    /// The jars of `unit-tools.txt`.
    pub tools: Vec<PathBuf>,
    /// Kover's filters, as globs over qualified names.
    pub included: Vec<String>,
    pub excluded: Vec<String>,
    pub excluded_annotations: Vec<String>,
    /// Those that can be told which files to format.
    pub formatters: Vec<Formatter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Formatter {
    SpringJavaFormat,
    Spotless,
}

/// Which tests the build runs. Names are globs over a class or a method, and classes are Ant's patterns over files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Filters {
    pub include_tags: Vec<String>,
    pub exclude_tags: Vec<String>,
    pub include_engines: Vec<String>,
    pub exclude_engines: Vec<String>,
    pub include_names: Vec<String>,
    /// From the command line. A test must match these as well.
    pub asked_names: Vec<String>,
    pub exclude_names: Vec<String>,
    pub include_classes: Vec<String>,
    pub exclude_classes: Vec<String>,
    /// The class files that Gradle leaves out, whether by a pattern or by code in the build.
    pub left_out_files: Vec<String>,
    /// Surefire's patterns for classes and for methods, and the jars that can match them.
    pub surefire_includes: Vec<String>,
    pub surefire_excludes: Vec<String>,
    pub surefire_method_includes: Vec<String>,
    pub surefire_method_excludes: Vec<String>,
    pub surefire_library: Vec<PathBuf>,
    /// TestNG's XML files, which choose the tests in the place of all else.
    pub testng_suites: Vec<PathBuf>,
}

impl Filters {
    /// By the keys that `Discovery.java` reads.
    pub fn entries(&self) -> [(&'static str, Vec<String>); 15] {
        let filters = self.clone();
        [
            ("includeTags", filters.include_tags),
            ("excludeTags", filters.exclude_tags),
            ("includeEngines", filters.include_engines),
            ("excludeEngines", filters.exclude_engines),
            ("includeNames", filters.include_names),
            ("askedNames", filters.asked_names),
            ("excludeNames", filters.exclude_names),
            ("includeClasses", filters.include_classes),
            ("excludeClasses", filters.exclude_classes),
            ("leftOutFiles", filters.left_out_files),
            ("surefireIncludes", filters.surefire_includes),
            ("surefireExcludes", filters.surefire_excludes),
            ("surefireMethodIncludes", filters.surefire_method_includes),
            ("surefireMethodExcludes", filters.surefire_method_excludes),
            ("surefireLibrary", filters.surefire_library.iter().map(|jar| jar.display().to_string()).collect()),
        ]
    }
}

impl Facts {
    /// Reads what a build tool wrote.
    pub fn read(file: &Path) -> Result<Self> {
        let refuse = |cause: String| {
            Error::bad_input(format!("Cannot use the project's facts in {}: {cause}", file.display()))
                .hint("Use the Antigen binary that came with this version of the plugin.")
        };
        let text = files::read_user_text(file, "facts file")?;
        let facts: Self = serde_json::from_str(&text).map_err(|cause| refuse(cause.to_string()))?;
        if facts.version == VERSION { Ok(facts) } else { Err(refuse(format!("its version is {}", facts.version))) }
    }

    pub fn tool(&self) -> BuildTool {
        if self.build_file.ends_with("pom.xml") { BuildTool::Maven } else { BuildTool::Gradle }
    }

    /// The text of the module's POM, and then of each POM in a folder above it.
    pub fn poms(&self) -> impl Iterator<Item = String> {
        let folders = self.folder().ancestors().take_while(|folder| folder.starts_with(&self.root_dir));
        folders.filter_map(|folder| files::read_user_text(&folder.join("pom.xml"), "build file").ok())
    }

    pub fn folder(&self) -> &Path {
        self.build_file.parent().unwrap_or(&self.root_dir)
    }

    pub fn has_tests(&self) -> Result<bool> {
        let files =
            if self.test_classes.is_empty() { self.java_tests()? } else { files_in(&self.test_classes, ".class")? };
        // Surefire and Failsafe share their classes, and each takes those with certain names.
        let patterns = self.filters.include_classes.iter().filter(|_| self.tool() == BuildTool::Maven);
        let globs = patterns.map(|pattern| FileGlob::new(pattern)).collect::<Result<Vec<_>>>()?;
        let is_taken = |file: &PathBuf| {
            let name = file.with_extension("class");
            globs.is_empty() || globs.iter().any(|glob| glob.is_match(name.file_name().unwrap_or_default()))
        };
        Ok(files.iter().any(is_taken))
    }

    pub(crate) fn work_folder(&self) -> PathBuf {
        self.task.iter().fold(self.build_dir.join("antigen"), |folder, task| folder.join("tasks").join(task))
    }

    /// Kotlin's files too, which a build keeps in a folder beside that of the Java.
    pub(crate) fn test_sources(&self) -> Result<Vec<PathBuf>> {
        let folders: Vec<_> =
            self.test_source_dirs.iter().flat_map(|it| [it.clone(), it.with_file_name("kotlin")]).collect();
        Ok([self.java_tests()?, files_in(&folders, ".kt")?].concat())
    }

    pub(crate) fn java_tests(&self) -> Result<Vec<PathBuf>> {
        files_in(&self.test_source_dirs, ".java")
    }

    /// The major and minor version of a library that the tests run with.
    pub(crate) fn runs_with(&self, module: &str) -> Option<(u32, u32)> {
        major_and_minor(version_of(module, &self.runtime_classpath)?)
    }

    pub(crate) fn compiles_with(&self, module: &str) -> Option<(u32, u32)> {
        major_and_minor(version_of(module, &self.compile_classpath)?)
    }

    /// The entries of the runtime classpath that this build makes, as opposed to libraries.
    pub(crate) fn own_classes(&self) -> impl Iterator<Item = &PathBuf> {
        self.runtime_classpath.iter().filter(|entry| {
            let is_built_here = entry
                .strip_prefix(&self.root_dir)
                .is_ok_and(|inner| inner.components().any(|part| part.as_os_str() == "build"));
            entry.is_dir() || (is_built_here && entry.is_file())
        })
    }
}

/// Joins paths as the JVM's class path options want them.
pub fn path_list<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let entries: Vec<_> = entries.into_iter().map(|entry| entry.to_string_lossy()).collect();
    entries.join(if cfg!(windows) { ";" } else { ":" })
}

/// The version in the name of a module's jar.
pub fn version_of<'a>(module: &str, classpath: &'a [PathBuf]) -> Option<&'a str> {
    classpath.iter().find_map(|entry| {
        let version = entry.file_name()?.to_str()?.strip_prefix(module)?.strip_prefix('-')?.strip_suffix(".jar")?;
        version.starts_with(|letter: char| letter.is_ascii_digit()).then_some(version)
    })
}

pub(super) fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split(['.', '-']).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.unwrap_or(0)))
}

fn files_in(folders: &[PathBuf], ending: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in folders {
        found.extend(files::list(folder)?.iter().filter(|name| name.ends_with(ending)).map(|name| folder.join(name)));
    }
    Ok(found)
}
