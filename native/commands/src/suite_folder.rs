//! The language of a project's API suite, and the folder that it lives in.

use std::path::Path;

use antigen_base::paths::holds;
use antigen_base::{MANIFEST_FILE, files, pattern};
use antigen_config::SuiteLanguage;
use antigen_sandbox::copy::files_of;
use antigen_syntax::Language;

pub const JAVA_TESTS: &str = "src/test/java";
/// The sources of Gradle's test suite `apiTest`.
pub const JAVA_API_TESTS: &str = "src/apiTest/java";
pub const SCRIPT_TESTS: &str = "tests";
const JVM_FILES: [&str; 5] = ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const PYTHON_FILES: [&str; 6] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py"];

/// The language to use where none is set. `output_dir` is that of the configuration: `generated` by default.
pub fn default_language(project: &Path, output_dir: &str) -> SuiteLanguage {
    let of_suite = SuiteLanguage::ALL.into_iter().find(|it| existing_folder(project, output_dir, *it).is_some());
    let has_own_build = holds(project, &JVM_FILES);
    match of_suite {
        Some(language) => language,
        None if has_own_build => SuiteLanguage::Java,
        None if holds(project, &PYTHON_FILES) => SuiteLanguage::Python,
        None if holds(project, &["package.json"]) => SuiteLanguage::TypeScript,
        None => SuiteLanguage::Java,
    }
}

/// The folder, relative to the project, that holds a manifest and a suite in this language.
pub fn existing_folder(project: &Path, output_dir: &str, language: SuiteLanguage) -> Option<String> {
    let (roots, ending): (&[&str], _) = match language {
        SuiteLanguage::Java => (&[JAVA_TESTS, JAVA_API_TESTS], ""),
        SuiteLanguage::Python => (&[SCRIPT_TESTS], ".py"),
        SuiteLanguage::TypeScript => (&[SCRIPT_TESTS], ".ts"),
    };
    roots.iter().map(|root| format!("{root}/{output_dir}")).find(|folder| {
        let folder = project.join(folder);
        folder.join(MANIFEST_FILE).is_file()
            && files::list(&folder).unwrap_or_default().iter().any(|name| name.ends_with(ending))
    })
}

/// Whether the project holds more than tests, so that its plain test command is for other tests than the API's.
pub fn has_own_code(project: &Path, language: SuiteLanguage) -> bool {
    let is_code = |name: &String| {
        let is_of_tests = pattern!(r"(^|/)(tests?|node_modules|\.[^/]*)/|(^|/)(conftest|setup)\.py$|\.config\.\w+$");
        Language::of(name).is_some() && !is_of_tests.is_match(name)
    };
    match language {
        SuiteLanguage::Java => files::list(&project.join("src/main"))
            .unwrap_or_default()
            .iter()
            .any(|name| pattern!(r"\.(java|kt|groovy|scala)$").is_match(name)),
        // A project that is too large to list must hold more than tests.
        _ => files_of(project).map_or(true, |names| names.iter().any(is_code)),
    }
}
