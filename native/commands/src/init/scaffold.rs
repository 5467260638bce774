//! The files of a project that holds nothing but API tests.

use antigen_config::SuiteLanguage;
use antigen_jvm::BuildTool;

const GRADLE: [(&str, &[u8]); 7] = [
    ("settings.gradle.kts", b"rootProject.name = \"api-tests\"\n"),
    ("build.gradle.kts", include_bytes!("../../templates/build.gradle.kts")),
    (".gitignore", b".gradle/\nbuild/\nfault_simulation_report.json\n"),
    ("gradlew", include_bytes!("../../../../gradlew")),
    ("gradlew.bat", include_bytes!("../../../../gradlew.bat")),
    ("gradle/wrapper/gradle-wrapper.jar", include_bytes!("../../../../gradle/wrapper/gradle-wrapper.jar")),
    (
        "gradle/wrapper/gradle-wrapper.properties",
        include_bytes!("../../../../gradle/wrapper/gradle-wrapper.properties"),
    ),
];
const MAVEN: [(&str, &[u8]); 2] = [
    ("pom.xml", include_bytes!("../../templates/pom.xml")),
    (".gitignore", b"target/\nfault_simulation_report.json\n"),
];
const PYTHON: [(&str, &[u8]); 2] = [
    ("pyproject.toml", include_bytes!("../../templates/pyproject.toml")),
    (".gitignore", b".venv/\n__pycache__/\nbuild/\nfault_simulation_report.json\n"),
];
const TYPESCRIPT: [(&str, &[u8]); 3] = [
    ("package.json", include_bytes!("../../templates/package.json")),
    ("tsconfig.json", include_bytes!("../../templates/tsconfig.json")),
    (".gitignore", b"node_modules/\nbuild/\nfault_simulation_report.json\n"),
];

/// Gradle is the default, since its wrapper needs only Java. A user who has Maven and no Gradle gets Maven.
pub fn usual_tool() -> BuildTool {
    if which::which("mvn").is_ok() && which::which("gradle").is_err() { BuildTool::Maven } else { BuildTool::Gradle }
}

pub fn files_for(language: SuiteLanguage, tool: BuildTool) -> &'static [(&'static str, &'static [u8])] {
    match (language, tool) {
        (SuiteLanguage::Python, _) => &PYTHON,
        (SuiteLanguage::TypeScript, _) => &TYPESCRIPT,
        (SuiteLanguage::Java, BuildTool::Gradle) => &GRADLE,
        (SuiteLanguage::Java, BuildTool::Maven) => &MAVEN,
    }
}
