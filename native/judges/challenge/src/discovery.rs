//! What a project's files tell of its language and its test framework. No source file is quoted.

use std::path::Path;

use antigen_base::{Result, pattern};
use antigen_sandbox::copy;
use antigen_scripts::node::{Framework, Manifest};
use antigen_syntax::Language;

use crate::Subject;

const MANIFESTS: [(&str, Language); 9] = [
    ("go.mod", Language::Go),
    ("pom.xml", Language::Java),
    ("build.gradle", Language::Java),
    ("build.gradle.kts", Language::Java),
    ("pyproject.toml", Language::Python),
    ("setup.py", Language::Python),
    ("requirements.txt", Language::Python),
    ("tsconfig.json", Language::TypeScript),
    ("package.json", Language::JavaScript),
];

#[derive(Debug, Clone, Default)]
pub struct Discovery {
    /// Those that the tests may be in, the likeliest first. With several, the tests' own code decides.
    pub(crate) languages: Vec<Language>,
    pub(crate) framework: Option<Framework>,
    /// Whether Node reads a `.js` file as a module.
    pub(crate) has_modules: bool,
    /// The test file that is nearest to the top. One beside it is found by the project's own settings.
    pub(crate) neighbour: Option<String>,
}

impl Discovery {
    pub fn of(project: &Path, subject: &Subject, chosen: Option<Language>) -> Result<Self> {
        let all = copy::files_of(project)?;
        let sources: Vec<&String> = match subject {
            Subject::Change { files, .. } => files.iter().collect(),
            Subject::Task(_) => all.iter().filter(|file| is_main_code(project, file)).collect(),
        };
        let count = |language: Language| sources.iter().filter(|file| Language::of(file) == Some(language)).count();
        let mut present: Vec<Language> = sources.iter().filter_map(|file| Language::of(file)).collect();
        present.sort_by_key(|language| language.name());
        present.dedup();
        present.sort_by_key(|language| std::cmp::Reverse(count(*language)));
        let declared = MANIFESTS.iter().filter(|(file, _)| project.join(file).is_file()).map(|(_, it)| *it);
        let declared: Vec<Language> = declared.filter(|_| matches!(subject, Subject::Task(_))).collect();
        // A stray script does not make a second language of a project that says what it is.
        present.retain(|it| declared.is_empty() || declared.iter().any(|other| Language::mixes_with(*it, *other)));
        let mut languages: Vec<Language> = Vec::new();
        for language in present.into_iter().chain(declared) {
            if !languages.iter().any(|other| Language::mixes_with(language, *other)) {
                languages.push(language);
            }
        }
        if let Some(language) = chosen {
            languages = vec![language];
        } else if languages.is_empty() {
            languages = vec![Language::Python, Language::JavaScript];
        }
        let manifest = Manifest::read(project)?;
        let is_kin = |file: &&String| Language::of(file).is_some_and(|it| Language::mixes_with(it, languages[0]));
        let tests = all.iter().filter(is_kin).filter(|file| is_test(project, file) && !file.contains("e2e"));
        Ok(Self {
            framework: manifest.framework().filter(|it| !matches!(it, Framework::Tape | Framework::Node)),
            has_modules: manifest.has_modules(),
            neighbour: tests.min_by_key(|file| file.matches('/').count()).cloned(),
            languages,
        })
    }
}

pub fn is_main_code(project: &Path, file: &str) -> bool {
    let is_apparatus = pattern!(
        r"(^|/)(tests?|__tests__|testdata|vendor|dist|node_modules|\.[^/]+)/|(^|/)(conftest|setup|noxfile)\.py$|\.(config|min|d)\.\w+$|\.kts$"
    );
    let is_in_main_set = file.starts_with("src/main/") || file.contains("/src/main/");
    Language::of(file).is_some() && (is_in_main_set || !is_apparatus.is_match(file) && !is_test(project, file))
}

/// On the JVM, what tests share is compiled with them, and so counts too.
pub fn is_test(project: &Path, file: &str) -> bool {
    let is_for_jvm = Language::of(file).is_some_and(Language::is_jvm);
    if is_for_jvm { pattern!("(^|/)src/test/").is_match(file) } else { antigen_scripts::may_hold_tests(project, file) }
}
