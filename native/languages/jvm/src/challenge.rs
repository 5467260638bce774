//! Sets up the copy of a Gradle or Maven project for `challenge`.

use std::path::Path;

use antigen_base::{Error, Result, SourceText, files};
use antigen_events::unit::Unit;
use antigen_runner::units::{Module, Settings};
use antigen_runner::{ChallengeProject, ChallengeSetup, Package};
use antigen_syntax::Outline;
use async_trait::async_trait;

use crate::build_tool::{BuildTool, Facts, Purpose, version_of};
use crate::units::JvmModule;
use crate::workers::declaration;

/// Each with the jar that shows it to be there, and the import that calls for it.
const WELL_KNOWN: [(&str, &str, &str); 4] = [
    ("org.junit.jupiter:junit-jupiter:5.14.5", "junit-jupiter-api", "org.junit.jupiter"),
    ("org.junit.jupiter:junit-jupiter-params:5.14.5", "junit-jupiter-params", "org.junit.jupiter.params"),
    ("org.assertj:assertj-core:3.27.7", "assertj-core", "org.assertj"),
    ("org.jetbrains.kotlin:kotlin-test-junit5:2.0.21", "kotlin-test", "kotlin.test"),
];

pub struct JvmSetup {
    project: ChallengeProject,
    /// Of the module that has the tests. `None` until the build is asked, and after it changes.
    facts: Option<Facts>,
    /// The libraries that were added. Each is added only once, even if the build still lacks it.
    added: Vec<String>,
}

pub fn test_file(tests: &Outline, unit: &Unit) -> (String, Outline) {
    let (language, package) = (tests.language, &unit.package);
    let module = unit.file.split("src/main/").next().filter(|it| *it != unit.file).unwrap_or_default();
    let declared = tests.declarations();
    let class = declared.iter().find(|it| it.contains("Test")).or(declared.first()).unwrap_or(&"ChallengeTest");
    let folder = format!("{module}src/test/{}/{}", language.name(), package.replace('.', "/"));
    let line = if package.is_empty() { String::new() } else { format!("package {package}{}", language.terminator()) };
    (format!("{}/{class}.{}", folder.trim_end_matches('/'), language.extension()), tests.with_package_line(&line))
}

impl JvmSetup {
    pub fn new(project: ChallengeProject) -> Self {
        Self { project, facts: None, added: Vec::new() }
    }

    async fn facts(&mut self, file: &str) -> Result<Facts> {
        if let Some(facts) = &self.facts {
            return Ok(facts.clone());
        }
        let (project, path) = (&self.project, self.project.copy.join(file));
        if BuildTool::of(&project.copy).is_none() {
            return Err(Error::bad_input(format!(
                "{} has no build.gradle(.kts) and no pom.xml",
                project.original.display()
            ))
            .hint("Point --project at the top of a Gradle or Maven build."));
        }
        let all =
            BuildTool::ask(&project.copy, &Default::default(), Purpose::Units, project.build_timeout, &project.events)
                .await?;
        let own =
            all.into_iter().filter(|it| path.starts_with(it.folder())).max_by_key(|it| it.folder().as_os_str().len());
        let mut facts = own.ok_or_else(|| {
            Error::bad_input(format!("No module of the build holds {file}"))
                .hint("Point --project at the top of the build.")
        })?;
        facts.jvm_args.push(format!("-Xmx{}m", project.memory_mb));
        // What the test task sets may come from variables that the user has not named.
        facts.environment.clear();
        facts.test_classes.clear();
        Ok(self.facts.insert(facts).clone())
    }
}

#[async_trait]
impl ChallengeSetup for JvmSetup {
    async fn lacking_package(&mut self, file: &str, tests: &Outline) -> Result<Option<String>> {
        let (facts, imports) = (self.facts(file).await?, tests.import_texts().join("\n"));
        let is_lacking = |(name, jar, import): &(&str, &str, &str)| {
            imports.contains(import)
                && version_of(jar, &facts.compile_classpath).is_none()
                && !self.added.iter().any(|it| it == name)
        };
        Ok(WELL_KNOWN.into_iter().find(is_lacking).map(|(coordinates, ..)| coordinates.to_owned()))
    }

    async fn modules(&mut self, _: &Outline, settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        JvmModule::open(self.facts.iter().cloned().collect(), &settings).await
    }

    fn identify(&self, missing: &str) -> Package {
        Package { requirement: missing.to_owned(), is_trusted: WELL_KNOWN.iter().any(|(name, ..)| *name == missing) }
    }

    /// Only the copy's build file changes.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        let coordinates = <[&str; 3]>::try_from(requirement.split(':').collect::<Vec<_>>());
        let (Some(facts), Ok(coordinates)) = (self.facts.take(), coordinates) else { return Ok(()) };
        self.added.push(requirement.to_owned());
        add_library(&facts.build_file, facts.tool(), coordinates)
    }
}

fn add_library(build_file: &Path, tool: BuildTool, coordinates: [&str; 3]) -> Result<()> {
    let source = SourceText::read(build_file)?;
    let (lines, build) = (declaration(coordinates, tool), &source.text);
    let changed = match tool {
        BuildTool::Gradle => {
            let lines = lines.replace("testImplementation(", "add(\"testImplementation\", ");
            format!(
                "{build}\ndependencies {{\n{lines}}}\n{}",
                if build.contains("repositories") { "" } else { "repositories { mavenCentral() }\n" }
            )
        }
        BuildTool::Maven => with_dependency(build, &lines),
    };
    files::write(build_file, source.encode(&changed))
}

/// Plugins, profiles and the management section have lists of the same name.
fn with_dependency(pom: &str, dependency: &str) -> String {
    let Ok(document) = roxmltree::Document::parse(pom) else { return pom.to_owned() };
    let project = document.root_element();
    match project
        .children()
        .find(|node| node.has_tag_name("dependencies"))
        .map(|list| (list.range(), list.first_child()))
    {
        Some((_, Some(first))) => [&pom[..first.range().start], dependency, &pom[first.range().start..]].concat(),
        list => {
            let end = project.last_child().map_or(0, |last| last.range().end);
            let replaced = list.map_or(end..end, |(empty, _)| empty);
            format!("{}<dependencies>{dependency}</dependencies>{}", &pom[..replaced.start], &pom[replaced.end..])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latin_1_build_file_keeps_its_bytes_when_a_library_is_added() {
        let folder = tempfile::tempdir().unwrap();
        let (file, original) = (folder.path().join("build.gradle"), b"// Caf\xe9\nplugins { id 'java' }\n");
        std::fs::write(&file, original).unwrap();

        add_library(&file, BuildTool::Gradle, ["org.assertj", "assertj-core", "3.27.7"]).unwrap();

        let changed = std::fs::read(&file).unwrap();
        let added = changed.strip_prefix(original).expect("the original bytes come first");
        assert!(String::from_utf8_lossy(added).contains("org.assertj:assertj-core:3.27.7"));
    }
}
