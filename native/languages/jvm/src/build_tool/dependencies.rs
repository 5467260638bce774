//! The libraries that a build declares, and those that an API suite still needs.

use antigen_base::{Result, pattern};

pub const JUNIT: [&str; 3] = ["org.junit.jupiter", "junit-jupiter", "5.14.5"];
pub const REST_ASSURED: [&str; 3] = ["io.rest-assured", "rest-assured", "5.5.7"];
pub const REST_ASSURED_FOR_GROOVY_5: [&str; 3] = ["io.rest-assured", "rest-assured", "6.3.0"];
pub const ASSERTJ: [&str; 3] = ["org.assertj", "assertj-core", "3.27.7"];

/// The springdoc that is built on each Spring Boot, the newest first.
const SPRINGDOC: [((u32, u32), &str); 8] = [
    ((4, 2), "3.2.0"),
    ((4, 1), "3.1.0"),
    ((4, 0), "3.0.3"),
    ((3, 4), "2.8.17"),
    ((3, 3), "2.6.0"),
    ((3, 2), "2.5.0"),
    ((3, 1), "2.2.0"),
    ((3, 0), "2.1.0"),
];

#[derive(Debug, Clone, Copy, Default)]
pub struct SuiteNeeds {
    /// Whether the plain test task must leave the suite out.
    pub is_apart: bool,
    pub starts_spring_boot: bool,
    pub needs_springdoc: bool,
}

/// What the files of a build say of one module.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    pub(super) dependencies: Vec<Dependency>,
    pub boot_version: Option<String>,
    /// Whether Spring Boot chooses the versions that are left out.
    pub(super) is_managed_by_boot: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Dependency {
    pub group: String,
    pub artifact: String,
    pub version: Option<String>,
}

impl Dependency {
    pub fn new(group: &str, artifact: &str, version: Option<&str>) -> Self {
        Self { group: group.to_owned(), artifact: artifact.to_owned(), version: version.map(str::to_owned) }
    }
}

impl Declared {
    pub(crate) fn into_artifacts(self) -> impl Iterator<Item = String> {
        self.dependencies.into_iter().map(|it| it.artifact)
    }

    pub fn has_springdoc(&self) -> bool {
        self.dependencies.iter().any(|it| it.group == "org.springdoc")
    }

    pub fn has_web_starter(&self) -> bool {
        self.has_servlets() || self.find(&["spring-boot-starter-webflux"]).is_some()
    }

    pub fn has_security(&self) -> bool {
        self.find(&["spring-boot-starter-security", "spring-boot-starter-oauth2-resource-server"]).is_some()
    }

    fn has_servlets(&self) -> bool {
        self.find(&["spring-boot-starter-web", "spring-boot-starter-webmvc", "spring-boot-starter-data-rest"]).is_some()
    }

    pub(super) fn find(&self, artifacts: &[&str]) -> Option<&Dependency> {
        self.dependencies.iter().find(|it| artifacts.contains(&&*it.artifact))
    }

    fn has_boot_test(&self) -> bool {
        self.dependencies.iter().any(|it| pattern!("^spring-boot-starter-(.+-)?test").is_match(&it.artifact))
    }

    pub(super) fn has_junit_5(&self) -> bool {
        let names = pattern!("^junit-jupiter(-api|-engine)?$|^quarkus-junit|-junit5$");
        self.has_boot_test() || self.dependencies.iter().any(|it| names.is_match(&it.artifact))
    }

    /// Why JUnit 5 cannot be added.
    pub(super) fn conflict(&self) -> Result<(), String> {
        let has_conflict = !self.has_junit_5() && self.find(&["testng"]).is_some();
        if has_conflict { Err("JUnit 5 would stop its TestNG tests from running".to_owned()) } else { Ok(()) }
    }

    pub(super) fn missing(&self, needs: SuiteNeeds) -> Vec<Dependency> {
        let boot = self.boot_version.as_deref().and_then(super::facts::major_and_minor);
        let unless_managed = |version| Some(version).filter(|_| !self.is_managed_by_boot);
        let mut missing = Vec::new();
        let mut add = |group, artifact: &str, version: Option<&str>| {
            if self.find(&[artifact]).is_none() {
                missing.push(Dependency::new(group, artifact, version));
            }
        };
        let gets_boot_test = needs.starts_spring_boot || self.has_boot_test();
        if gets_boot_test && !self.has_boot_test() {
            let version = self.boot_version.as_deref().and_then(unless_managed);
            add("org.springframework.boot", "spring-boot-starter-test", version);
        }
        if !gets_boot_test && !self.has_junit_5() {
            add(JUNIT[0], JUNIT[1], unless_managed(JUNIT[2]));
        }
        // Without it, the project's JUnit 4 tests would no longer run.
        if !self.has_junit_5() && self.find(&["junit"]).is_some() {
            add("org.junit.vintage", "junit-vintage-engine", unless_managed(JUNIT[2]));
        }
        let own = self.find(&["rest-assured"]).or(self.dependencies.iter().find(|it| it.group == REST_ASSURED[0]));
        let version = match own {
            Some(own) => own.version.as_deref(),
            // Spring Boot 4 chooses no RestAssured, and chooses Groovy 5.
            None if boot >= Some((4, 0)) => Some(REST_ASSURED_FOR_GROOVY_5[2]),
            None => unless_managed(REST_ASSURED[2]),
        };
        add(REST_ASSURED[0], REST_ASSURED[1], version);
        if !self.dependencies.iter().any(|it| it.group == REST_ASSURED[0] && it.artifact == "json-schema-validator") {
            missing.push(Dependency::new(REST_ASSURED[0], "json-schema-validator", version));
        }
        if !gets_boot_test && self.find(&[ASSERTJ[1]]).is_none() {
            missing.push(Dependency::new(ASSERTJ[0], ASSERTJ[1], unless_managed(ASSERTJ[2])));
        }
        if needs.needs_springdoc && !self.has_springdoc() {
            let stack = if self.has_web_starter() && !self.has_servlets() { "webflux" } else { "webmvc" };
            let (artifact, version) = match SPRINGDOC.iter().find(|(oldest, _)| boot.unwrap_or((3, 5)) >= *oldest) {
                Some((_, version)) => (format!("springdoc-openapi-starter-{stack}-api"), *version),
                None => (format!("springdoc-openapi-{stack}-core"), "1.8.0"),
            };
            missing.push(Dependency::new("org.springdoc", &artifact, Some(version)));
        }
        missing
    }
}
