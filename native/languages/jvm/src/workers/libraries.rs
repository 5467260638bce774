//! Checks that the project has the libraries that a suite needs, before any attempt is spent on their absence.

use antigen_base::{Error, Result};

use crate::build_tool::dependencies::{ASSERTJ, JUNIT, REST_ASSURED, REST_ASSURED_FOR_GROOVY_5};
use crate::{BuildTool, Facts};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Library {
    JUnit,
    /// Any engine of the JUnit Platform.
    Platform,
    RestAssured,
    AssertJ,
}

impl Library {
    fn name(self) -> &'static str {
        match self {
            Self::JUnit => "JUnit 5",
            Self::Platform => "JUnit",
            Self::RestAssured => "RestAssured",
            Self::AssertJ => "AssertJ",
        }
    }

    pub(crate) fn is_in(self, facts: &Facts) -> bool {
        let compiles_with = |module| facts.compiles_with(module).is_some();
        let runs_with = |module| facts.runs_with(module).is_some();
        match self {
            Self::JUnit => {
                compiles_with("junit-jupiter-api")
                    && runs_with("junit-jupiter-engine")
                    && runs_with("junit-platform-launcher")
            }
            Self::Platform => runs_with("junit-platform-launcher"),
            Self::RestAssured => compiles_with("rest-assured"),
            Self::AssertJ => compiles_with("assertj-core"),
        }
    }

    fn coordinates(self, facts: &Facts) -> [&'static str; 3] {
        // Spring Boot 4 chooses Groovy 5 for any library that needs Groovy.
        let gets_groovy_5 = facts.runs_with("spring-boot") >= Some((4, 0)) || facts.runs_with("groovy") >= Some((5, 0));
        match self {
            Self::JUnit | Self::Platform => JUNIT,
            Self::RestAssured if gets_groovy_5 => REST_ASSURED_FOR_GROOVY_5,
            Self::RestAssured => REST_ASSURED,
            Self::AssertJ => ASSERTJ,
        }
    }
}

/// The lines that add a library to a build's tests. Gradle's are valid in both the Kotlin and the Groovy DSL.
pub fn declaration([group, artifact, version]: [&str; 3], tool: BuildTool) -> String {
    match tool {
        BuildTool::Gradle => format!("    testImplementation(\"{group}:{artifact}:{version}\")\n"),
        BuildTool::Maven => format!(
            "<dependency>\n  <groupId>{group}</groupId>\n  <artifactId>{artifact}</artifactId>\n  \
             <version>{version}</version>\n  <scope>test</scope>\n</dependency>\n"
        ),
    }
}

/// All that is to be added to a build file, with what JUnit needs besides.
pub fn declarations(missing: &[[&str; 3]], tool: BuildTool) -> String {
    let lines: String = missing.iter().map(|library| declaration(*library, tool)).collect();
    match tool {
        BuildTool::Maven => lines.trim_end().to_owned(),
        BuildTool::Gradle if missing.contains(&JUNIT) => format!(
            "dependencies {{\n{lines}    testRuntimeOnly(\"org.junit.platform:junit-platform-launcher\")\n}}\n\
             tasks.test {{ useJUnitPlatform() }}"
        ),
        BuildTool::Gradle => format!("dependencies {{\n{lines}}}"),
    }
}

pub fn check_libraries(facts: &Facts, needed: &[Library]) -> Result<()> {
    let build_file = facts.build_file.display();
    let missing: Vec<Library> = needed.iter().copied().filter(|library| !library.is_in(facts)).collect();
    if !missing.is_empty() {
        let names: Vec<&str> = missing.iter().map(|library| library.name()).collect();
        let missing: Vec<_> = missing.iter().map(|library| library.coordinates(facts)).collect();
        return Err(Error::unavailable(format!("The project's test dependencies lack {}", names.join(", ")))
            .hint(format!("Add these lines to {build_file}:\n\n{}", declarations(&missing, facts.tool()))));
    }
    let version = |module| facts.runs_with(module);
    if version("junit-platform-launcher").is_some_and(|launcher| launcher < (1, 8)) {
        return Err(
            Error::unavailable("The project's JUnit is older than 5.8").hint(format!("Upgrade it in {build_file}."))
        );
    }
    if let (Some((..=5, _)), Some((5.., _))) = (version("rest-assured"), version("groovy")) {
        return Err(Error::unavailable(
            "RestAssured 5 cannot run on Groovy 5, which is on the project's test classpath",
        )
        .hint(format!("Use RestAssured 6 in {build_file}. Spring Boot 4's dependency management brings Groovy 5.")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const JUNIT: [&str; 3] =
        ["junit-jupiter-api-5.14.5.jar", "junit-jupiter-engine-5.14.5.jar", "junit-platform-launcher-1.14.5.jar"];

    fn check(others: &[&str]) -> Result<()> {
        let jars: Vec<_> = JUNIT.iter().chain(others).collect();
        let facts = serde_json::json!({
            "version": 1, "buildFile": "build.gradle", "rootDir": "", "buildDir": "", "javaHome": "", "release": null,
            "compileClasspath": jars, "runtimeClasspath": jars, "serverClasspath": [], "jvmArgs": [], "workingDir": "",
            "testSourceDirs": [], "systemProperties": {}, "environment": {},
        });
        check_libraries(
            &serde_json::from_value(facts).unwrap(),
            &[Library::JUnit, Library::RestAssured, Library::AssertJ],
        )
    }

    #[test]
    fn only_the_missing_library_is_asked_for_and_a_sibling_module_does_not_stand_in() {
        let error = check(&["rest-assured-common-5.5.7.jar", "assertj-core-3.27.7.jar"]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "The project's test dependencies lack RestAssured\nhint: Add these lines to build.gradle:\n\n\
             dependencies {\n    testImplementation(\"io.rest-assured:rest-assured:5.5.7\")\n}"
        );
    }

    #[test]
    fn groovy_5_suits_rest_assured_6_alone() {
        let with = |rest_assured| check(&[rest_assured, "groovy-5.0.2.jar", "assertj-core-3.27.7.jar"]);
        assert!(with("rest-assured-5.5.7.jar").unwrap_err().message.contains("Groovy 5"));
        assert_eq!(with("rest-assured-6.3.0.jar"), Ok(()));
    }

    #[test]
    fn the_rest_assured_that_is_advised_runs_under_the_projects_spring_boot() {
        for (boot, version) in [("spring-boot-3.5.16.jar", "5.5.7"), ("spring-boot-4.0.1.jar", "6.3.0")] {
            let error = check(&[boot, "assertj-core-3.27.7.jar"]).unwrap_err();
            assert!(format!("{error:?}").contains(&format!("rest-assured:{version}")), "{error:?}");
        }
    }
}
