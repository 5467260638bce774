//! Finds a project's modules, and tells their main code from their tests.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::paths::{folder_of, name_of};
use antigen_base::{SourceText, files, pattern};
use antigen_events::unit::Unit;
use antigen_syntax::{Language, TestFile, read_unit};

use crate::language::ScriptLanguage;

/// What is in these is made by tools, or is someone else's.
const FOREIGN: [&str; 6] = ["node_modules", "vendor", "testdata", "site-packages", "__pycache__", "__snapshots__"];
/// At a module's top, these hold no main code.
const ASIDE: [&str; 12] = [
    "build",
    "dist",
    "out",
    "target",
    "coverage",
    "docs",
    "doc",
    "examples",
    "example",
    "benchmarks",
    "e2e",
    "mutants",
];
pub const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "spec", "__mocks__", "__fixtures__"];

#[derive(Default)]
pub struct Sources {
    pub units: Vec<Unit>,
    pub tests: Vec<(String, TestFile)>,
    /// The files among the tests that hold helpers and no test.
    pub test_support: Vec<TestFile>,
    /// The units and tests that are not UTF-8.
    pub not_utf8: Vec<String>,
}

/// As opposed to a file of helpers. One among the tests that does not parse may hold some.
pub fn may_hold_tests(language: &dyn ScriptLanguage, project: &Path, file: &str) -> bool {
    let is_placed = file.split('/').any(|folder| TEST_FOLDERS.contains(&folder));
    let parsed = || TestFile::parse(Language::of(file)?, &SourceText::read(&project.join(file)).ok()?.text, "");
    language.is_test_file(name_of(file))
        || is_placed && parsed().is_some_and(|it| it.tests().next().is_some() || !it.is_well_formed)
}

/// The sources by the index of their language and by folder. Scripts outside any manifest's folder form a module only
/// if the project has no other.
pub fn modules(project: &Path, languages: &[&dyn ScriptLanguage]) -> BTreeMap<(usize, String), Sources> {
    let is_searched = |entry: &ignore::DirEntry| {
        entry.depth() == 0
            || !FOREIGN.iter().any(|it| entry.file_name() == *it)
                && !antigen_sandbox::copy::is_environment(entry.path())
    };
    let walk = ignore::WalkBuilder::new(project)
        .parents(false)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_searched)
        .build();
    let (mut claimed, mut stray) = (BTreeMap::<_, Sources>::new(), BTreeMap::<_, Sources>::new());
    // Finding the module of a folder reads every manifest above it.
    let mut owners = BTreeMap::new();
    for entry in walk.flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file())) {
        let file = files::relative(project, entry.path());
        let knows = |it: &&dyn ScriptLanguage| Language::of(&file).is_some_and(|language| it.knows(language));
        let Some(index) = languages.iter().position(knows) else { continue };
        let owner = owners.entry((index, folder_of(&file).to_owned())).or_insert_with(|| {
            let folders: Vec<&str> = file.rmatch_indices('/').map(|(end, _)| &file[..end]).chain([""]).collect();
            languages[index].module_folder(project, &folders).map(str::to_owned)
        });
        let (modules, folder) = owner.clone().map_or((&mut stray, String::new()), |folder| (&mut claimed, folder));
        modules.entry((index, folder.clone())).or_default().add(project, &folder, file, languages[index]);
    }
    claimed.retain(|_, sources| !sources.units.is_empty());
    stray.retain(|key, sources| {
        !sources.units.is_empty() && (claimed.is_empty() || !sources.tests.is_empty()) && !claimed.contains_key(key)
    });
    claimed.into_iter().chain(stray).collect()
}

impl Sources {
    fn add(&mut self, project: &Path, folder: &str, file: String, support: &dyn ScriptLanguage) {
        let (rules, is_test_file) = (support.test_file_rules(), support.is_test_file(name_of(&file)));
        let inner = file[folder.len()..].trim_start_matches('/');
        let (Some(language), Ok(SourceText { text: source, is_utf8 })) =
            (Language::of(&file), SourceText::read(&project.join(&file)))
        else {
            return;
        };
        let folders: Vec<&str> = inner.split('/').rev().skip(1).collect();
        let is_among_tests = !rules.are_beside_code && folders.iter().any(|it| TEST_FOLDERS.contains(it));
        if folders.last().is_some_and(|top| ASIDE.contains(top)) {
            return;
        }
        if is_test_file || is_among_tests {
            let is_run = |it: &TestFile| is_test_file || rules.have_any_name && it.tests().next().is_some();
            match TestFile::parse(language, &source, &file) {
                Some(parsed) if is_run(&parsed) => {
                    self.not_utf8.extend((!is_utf8).then(|| file.clone()));
                    self.tests.push((file, parsed));
                }
                parsed => self.test_support.extend(parsed),
            }
        } else if !is_set_up_or_generated(inner, &source) {
            self.not_utf8.extend((!is_utf8).then(|| file.clone()));
            self.units.push(read_unit(&file, language, &source));
        }
    }
}

fn is_set_up_or_generated(file: &str, source: &str) -> bool {
    let names = pattern!(
        r"\.(d|min|config|conf|setup|stories|e2e-spec)\.\w+$|(^|/)(conftest|noxfile|__main__)\.py$|^(setup|manage)\.py$|(^|/)migrations/"
    );
    let is_marked = |line: &str| pattern!(r"DO NOT EDIT|@generated").is_match(line);
    names.is_match(file) || source.trim().is_empty() || source.lines().take(20).any(is_marked)
}
