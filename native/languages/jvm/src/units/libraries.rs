//! The libraries that a module's tests have, and those that they lack.

use std::path::{Path, PathBuf};

use antigen_runner::units::Dependency;

use crate::{BuildTool, Declared, Facts, JUNIT, declarations, version_of};

/// What a declared library brings with it, by a part of its name.
const BROUGHT: [(&str, &[&str]); 6] = [
    ("junit-jupiter-api", &["junit-jupiter", "starter-test"]),
    ("mockito-core", &["mockito", "starter-test"]),
    ("assertj-core", &["starter-test"]),
    ("spring-test", &["starter-test"]),
    ("spring-core", &["spring-boot"]),
    ("kotest-framework-engine", &["kotest-runner"]),
];

pub enum Libraries {
    Resolved(Vec<PathBuf>),
    /// The names in the build files, where the build has not been asked.
    Declared(Vec<String>),
}

impl Libraries {
    pub fn of(facts: &Facts) -> Self {
        Self::Resolved(facts.compile_classpath.iter().chain(&facts.runtime_classpath).cloned().collect())
    }

    /// A parent's build file may declare them for all its modules.
    pub fn declared(project: &Path, module: &Path) -> Self {
        let folders = module.ancestors().take_while(|folder| folder.starts_with(project));
        let builds = folders.filter_map(|folder| Some(Declared::read(folder, BuildTool::of(folder)?)));
        Self::Declared(builds.flat_map(Declared::into_artifacts).collect())
    }

    /// Empty where only its name is known.
    pub fn version(&self, name: &str) -> Option<String> {
        match self {
            Self::Resolved(jars) => {
                version_of(name, jars).or_else(|| version_of(&format!("{name}-jvm"), jars)).map(str::to_owned)
            }
            Self::Declared(artifacts) => {
                let others = BROUGHT.iter().filter(|(brought, _)| *brought == name).flat_map(|(_, others)| *others);
                // `junit-jupiter` is no JUnit 4, but `mockk-jvm` is MockK.
                let is_it = |it: &String| it == name || name != "junit" && it.starts_with(name);
                let brings_it = |it: &String| others.clone().any(|part| it.contains(part));
                artifacts.iter().any(|it| is_it(it) || brings_it(it)).then(String::new)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn declared_in(files: &[(&str, &str)]) -> Libraries {
        let project = tempfile::tempdir().unwrap();
        std::fs::create_dir(project.path().join("app")).unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(project.path().join(name), text).unwrap());
        Libraries::declared(project.path(), &project.path().join("app"))
    }

    #[test]
    fn a_library_that_is_commented_out_is_not_there() {
        let dependency = |name| format!("<dependency><groupId>g</groupId><artifactId>{name}</artifactId></dependency>");
        let (used, unused) = (dependency("junit-jupiter"), dependency("mockito-core"));
        let pom = format!("<project><dependencies>{used}<!-- {unused} --></dependencies></project>");
        let script = "testImplementation 'g:junit-jupiter:5'\n// testImplementation 'g:mockito-core:5'";
        for libraries in [declared_in(&[("app/pom.xml", &pom)]), declared_in(&[("app/build.gradle", script)])] {
            assert!(libraries.has("junit-jupiter-api"));
            assert!(!libraries.has("mockito-core") && !libraries.has("junit"));
        }
    }

    #[test]
    fn a_parent_declares_libraries_for_its_modules() {
        let parent = "subprojects { dependencies { testImplementation(kotlin(\"test\")) } }";
        let own = "dependencies { testImplementation(\"io.mockk:mockk-jvm:1\") }";
        let libraries = declared_in(&[("build.gradle.kts", parent), ("app/build.gradle.kts", own)]);
        assert!(libraries.has("kotlin-test") && libraries.has("mockk"));
    }
}
