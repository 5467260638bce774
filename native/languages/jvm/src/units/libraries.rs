//! The libraries that a module's tests have, and those that they lack.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_runner::units::Dependency;

use crate::{BuildTool, Facts, JUNIT, declarations, version_of};

const BUILD_FILES: [&str; 4] = ["build.gradle.kts", "build.gradle", "pom.xml", "gradle/libs.versions.toml"];
/// What a build file may say that brings each of these.
const BROUGHT: [(&str, &[&str]); 7] = [
    ("junit-jupiter-api", &["junit-jupiter", "starter-test"]),
    ("mockito-core", &["mockito", "starter-test"]),
    ("assertj-core", &["starter-test"]),
    ("spring-test", &["starter-test"]),
    ("spring-core", &["spring-boot"]),
    ("kotlin-test", &["kotlin(\"test"]),
    ("kotest-framework-engine", &["kotest-runner"]),
];

pub enum Libraries {
    Resolved(Vec<PathBuf>),
    /// The text of the build files, where the build has not been asked.
    Mentioned(String),
}

impl Libraries {
    pub fn of(facts: &Facts) -> Self {
        Self::Resolved(facts.compile_classpath.iter().chain(&facts.runtime_classpath).cloned().collect())
    }

    pub fn mentioned(project: &Path, module: &Path) -> Self {
        let folders = module.ancestors().take_while(|folder| folder.starts_with(project));
        Self::Mentioned(
            folders
                .flat_map(|it| BUILD_FILES.map(|name| it.join(name)))
                .filter_map(|it| fs::read_to_string(it).ok())
                .collect(),
        )
    }

    /// Empty where only its name is known.
    pub fn version(&self, name: &str) -> Option<String> {
        match self {
            Self::Resolved(jars) => {
                version_of(name, jars).or_else(|| version_of(&format!("{name}-jvm"), jars)).map(str::to_owned)
            }
            Self::Mentioned(text) if name == "junit" => {
                (text.contains("junit:junit") || text.contains(">junit<")).then(String::new)
            }
            Self::Mentioned(text) => {
                let others = BROUGHT.iter().filter(|(brought, _)| *brought == name).flat_map(|(_, others)| *others);
                others.chain([&name]).any(|word| text.contains(word)).then(String::new)
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.version(name).is_some()
    }

    pub fn needs(&self, build_file: &Path, has_java: bool, has_kotlin: bool) -> Vec<Dependency> {
        let tool = if build_file.ends_with("pom.xml") { BuildTool::Maven } else { BuildTool::Gradle };
        let need = |name: &str, artifact: &str, coordinates, is_required| {
            let remedy =
                format!("Add these lines to {}:\n\n{}", build_file.display(), declarations(&[coordinates], tool));
            Dependency { name: name.to_owned(), found: self.version(artifact), is_required, remedy }
        };

        let needs = [
            Some(match self.has("kotest-framework-engine") && !has_java {
                true => need("Kotest", "kotest-framework-engine", JUNIT, true),
                false => need("JUnit 5", "junit-jupiter-api", JUNIT, true),
            }),
            has_java.then(|| need("Mockito", "mockito-core", ["org.mockito", "mockito-core", "5.24.0"], false)),
            has_kotlin.then(|| need("MockK", "mockk", ["io.mockk", "mockk-jvm", "1.14.12"], false)),
        ];
        needs.into_iter().flatten().collect()
    }
}
