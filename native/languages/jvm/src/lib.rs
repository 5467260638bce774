//! Java and Kotlin.
//!
//! `build_tool` asks Gradle or Maven once for the project's [`Facts`]. After that, `workers` compile and run API tests,
//! and `units` compiles, runs and measures unit tests.

mod build_tool;
mod challenge;
mod java_home;
mod spring_boot;
mod units;
mod workers;

use std::path::Path;

use antigen_base::{Result, pattern};
use antigen_events::unit::Unit;
use antigen_runner::{ChallengeProject, ChallengeSetup, LanguageSupport, TestStyle};
use antigen_syntax::{Language, Outline};
use async_trait::async_trait;

pub use build_tool::{BuildChoice, BuildTool, Facts, MainCode, Purpose, path_list, version_of};
pub use build_tool::{Declared, SuiteNeeds, api_test_suite, format, prepare_build};
pub use spring_boot::SpringApplication;
pub use units::{JvmModule, keep_compilers_warm};
pub use workers::{
    HOST_COMMAND, JUNIT, Jdk, Jvm, JvmSettings, Library, Modules, SHARED_SOURCES, TEST_APPLICATION, WarmUp,
    argument_file, check_libraries, declaration, declarations, host_worker, java_command, quick_loading_options,
    quick_options, spring_boot_command, survives_as_utf8,
};

pub struct JavaAndKotlin;

#[async_trait]
impl LanguageSupport for JavaAndKotlin {
    fn knows(&self, language: Language) -> bool {
        language.is_jvm()
    }

    fn manifests(&self) -> &'static [(&'static str, Language)] {
        &[("pom.xml", Language::Java), ("build.gradle", Language::Java), ("build.gradle.kts", Language::Java)]
    }

    /// What tests share is compiled with them, and so counts too.
    fn holds_tests(&self, _: &Path, file: &str) -> bool {
        pattern!("(^|/)src/test/").is_match(file)
    }

    fn challenge_file(&self, tests: &Outline, unit: &Unit, _: &TestStyle) -> (String, Outline) {
        challenge::test_file(tests, unit)
    }

    async fn open_challenge(&self, project: ChallengeProject) -> Result<Box<dyn ChallengeSetup>> {
        Ok(Box::new(challenge::JvmSetup::new(project)))
    }
}
