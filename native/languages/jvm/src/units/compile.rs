//! Compiles Java and Kotlin in the warm JVM.

use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use antigen_events::CompileError;

use crate::units::text;
use crate::units::tool_jvm::ToolJvm;
use crate::{Facts, path_list, version_of};

pub struct Compilation<'a> {
    pub tool_jvm: &'a ToolJvm,
    pub facts: &'a Facts,
    /// What comes before the module's libraries.
    pub uses: &'a [PathBuf],
    pub classes: &'a Path,
}

impl Compilation<'_> {
    /// The errors name files as they are given.
    pub async fn run(&self, sources: &[PathBuf]) -> Result<Vec<CompileError>> {
        files::clear(self.classes)?;
        let output = self.classes.to_owned();
        let class_path = path_list(
            [&output].into_iter().chain(self.uses).chain(&self.facts.compile_classpath).filter(|it| it.exists()),
        );
        let ending = |end: &'static str| sources.iter().map(text).filter(move |file| file.ends_with(end));
        let mut errors = Vec::new();
        if ending(".kt").next().is_some() {
            errors = self
                .tool_jvm
                .ask("kotlin", self.kotlin_options(&class_path).into_iter().chain(sources.iter().map(text)))
                .await?;
        }
        if errors.is_empty() && ending(".java").next().is_some() {
            errors =
                self.tool_jvm.ask("java", self.java_options(&class_path).into_iter().chain(ending(".java"))).await?;
        }
        let errors = errors.into_iter().filter_map(|error| <[String; 3]>::try_from(error).ok());
        Ok(errors
            .map(|[file, line, message]| CompileError { file, line: line.parse().unwrap_or(0), message })
            .collect())
    }

    /// Leaves out the files that have errors until the rest compile. Returns the first error of each.
    pub async fn salvage(&self, mut sources: Vec<PathBuf>) -> Result<Vec<CompileError>> {
        let mut first_errors = Vec::new();
        loop {
            let (errors, before) = (self.run(&sources).await?, sources.len());
            let Some(first) = errors.first() else { return Ok(first_errors) };
            for file in sources.extract_if(.., |file| errors.iter().any(|error| Path::new(&error.file) == file)) {
                first_errors.extend(errors.iter().find(|error| Path::new(&error.file) == file).cloned());
            }
            if sources.len() == before {
                first_errors.extend(sources.drain(..).map(|file| CompileError { file: text(file), ..first.clone() }));
            }
        }
    }

    fn java_options(&self, class_path: &str) -> Vec<String> {
        let jdk = self.tool_jvm.jdk.version();
        let mut options =
            ["-g", "-parameters", "-nowarn", "-implicit:none", "-cp", class_path, "-d", &text(self.classes)]
                .map(String::from)
                .to_vec();
        // Other processors would need the build's settings.
        match version_of("lombok", &self.facts.compile_classpath) {
            Some(_) => options.extend((jdk > Some(20)).then(|| "-proc:full".to_owned())),
            None => options.push("-proc:none".to_owned()),
        }
        let release = self.facts.release.filter(|release| Some(*release) != jdk);
        options.extend(release.iter().flat_map(|release| ["--release".to_owned(), release.to_string()]));
        options
    }

    fn kotlin_options(&self, class_path: &str) -> Vec<String> {
        let target = self
            .facts
            .release
            .or(self.tool_jvm.jdk.version())
            .filter(|it| *it > 8)
            .map_or("1.8".to_owned(), |it| it.to_string());
        let friends = format!("-Xfriend-paths={}", self.uses.iter().map(text).collect::<Vec<_>>().join(","));
        let (classes, jdk) = (text(self.classes), text(&self.facts.java_home));
        [
            "-no-stdlib",
            "-no-reflect",
            "-nowarn",
            "-jvm-target",
            &target,
            "-jdk-home",
            &jdk,
            &friends,
            "-cp",
            class_path,
            "-d",
            &classes,
        ]
        .map(String::from)
        .into()
    }
}
