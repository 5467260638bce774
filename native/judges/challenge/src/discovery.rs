//! What a project's files tell of its language and its test framework. No source file is quoted.

use std::path::Path;

use antigen_base::paths::folder_of;
use antigen_base::{Result, pattern};
use antigen_runner::{LanguageSupport, TestStyle};
use antigen_sandbox::copy;
use antigen_syntax::Language;

use crate::Subject;

pub struct Discovery {
    pub(crate) supported: Supported,
    /// Those that the tests may be in, the likeliest first. With several, the tests' own code decides.
    pub(crate) languages: Vec<Language>,
    /// For each of `supported`.
    styles: Vec<TestStyle>,
}

/// The languages that Antigen supports.
#[derive(Clone, Copy)]
pub struct Supported(pub &'static [&'static dyn LanguageSupport]);

impl Discovery {
    pub fn of(project: &Path, subject: &Subject, chosen: Option<Language>, supported: Supported) -> Result<Self> {
        let all = copy::files_of(project)?;
        let sources: Vec<&String> = match subject {
            Subject::Change { files, .. } => files.iter().collect(),
            Subject::Task(_) => all.iter().filter(|file| supported.is_main_code(project, file)).collect(),
        };
        let count = |language: Language| sources.iter().filter(|file| Language::of(file) == Some(language)).count();
        let mut present: Vec<Language> = sources.iter().filter_map(|file| Language::of(file)).collect();
        present.sort_by_key(|language| language.name());
        present.dedup();
        present.sort_by_key(|language| std::cmp::Reverse(count(*language)));
        let declared = supported
            .0
            .iter()
            .flat_map(|it| it.manifests())
            .filter(|(file, _)| project.join(file).is_file())
            .map(|(_, it)| *it);
        let declared: Vec<Language> = declared.filter(|_| matches!(subject, Subject::Task(_))).collect();
        // If a manifest names the project's language, a stray script in another language is ignored.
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
        let style = |support: &&dyn LanguageSupport| {
            let own = all.iter().filter(|file| Language::of(file).is_some_and(|it| support.knows(it)));
            let tests = own.filter(|file| support.holds_tests(project, file) && !file.contains("e2e"));
            support.test_style(project, tests.min_by_key(|file| file.matches('/').count()).map(String::as_str))
        };
        Ok(Self { supported, languages, styles: supported.0.iter().map(style).collect::<Result<_>>()? })
    }

    pub(crate) fn support(&self, language: Language) -> (&'static dyn LanguageSupport, &TestStyle) {
        let index = self.supported.0.iter().position(|it| it.knows(language)).unwrap_or(0);
        (self.supported.0[index], &self.styles[index])
    }

    /// Where tests will go, as far as that can be told before there is code.
    pub(crate) fn test_folder(&self, language: Language) -> &str {
        self.support(language).1.neighbour.as_deref().map_or("", folder_of)
    }
}

impl Supported {
    pub(crate) fn is_main_code(self, project: &Path, file: &str) -> bool {
        let is_apparatus = pattern!(
            r"(^|/)(tests?|__tests__|testdata|vendor|dist|node_modules|\.[^/]+)/|(^|/)(conftest|setup|noxfile)\.py$|\.(config|min|d)\.\w+$|\.kts$"
        );
        let is_in_main_set = file.starts_with("src/main/") || file.contains("/src/main/");
        Language::of(file).is_some() && (is_in_main_set || !is_apparatus.is_match(file) && !self.is_test(project, file))
    }

    pub(crate) fn is_test(self, project: &Path, file: &str) -> bool {
        Language::of(file)
            .is_some_and(|language| self.0.iter().any(|it| it.knows(language) && it.holds_tests(project, file)))
    }
}
