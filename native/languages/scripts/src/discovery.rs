//! Finds a project's modules, and tells their main code from their tests.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::paths::folder_of;
use antigen_base::{SourceText, files, pattern};
use antigen_events::unit::Unit;
use antigen_syntax::{Language, TestFile, read_unit};

use crate::node::Manifest;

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
const PYTHON_MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Node,
    Go,
    Python,
}

#[derive(Default)]
pub struct Sources {
    pub units: Vec<Unit>,
    pub tests: Vec<(String, TestFile)>,
    /// The files among the tests that hold helpers and no test.
    pub test_support: Vec<TestFile>,
    /// The units and tests that are not UTF-8.
    pub not_utf8: Vec<String>,
}

impl Ecosystem {
    pub fn of(file: &str) -> Option<Self> {
        match Language::of(file)? {
            Language::JavaScript | Language::TypeScript => Some(Self::Node),
            Language::Go => Some(Self::Go),
            Language::Python => Some(Self::Python),
            Language::Java | Language::Kotlin => None,
        }
    }

    /// The folder from which the tests of a file are run. `None` for a stray script.
    fn module_of(self, project: &Path, file: &str) -> Option<String> {
        let folders = || file.rmatch_indices('/').map(|(end, _)| &file[..end]).chain([""]);
        let with =
            |names: &[&str]| folders().find(|folder| names.iter().any(|it| project.join(folder).join(it).is_file()));
        let has_framework =
            |folder: &&str| Manifest::read(&project.join(folder)).is_ok_and(|it| it.framework().is_some());
        let found = match self {
            Self::Node => folders().find(has_framework).or_else(|| with(&["package.json"])),
            Self::Go => with(&["go.mod"]),
            Self::Python => with(&PYTHON_MANIFESTS).or_else(|| with(&["requirements.txt"])),
        };
        found.map(str::to_owned)
    }
}

/// In any language, as opposed to what tests share. One among the tests that does not parse may hold some.
pub fn may_hold_tests(project: &Path, file: &str) -> bool {
    let is_placed = file.split('/').any(|folder| TEST_FOLDERS.contains(&folder));
    let parsed = || TestFile::parse(Language::of(file)?, &SourceText::read(&project.join(file)).ok()?.text, "");
    is_test_file(file) || is_placed && parsed().is_some_and(|it| it.tests().next().is_some() || !it.is_sound)
}

/// By its name alone.
fn is_test_file(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    match Ecosystem::of(file) {
        Some(Ecosystem::Go) => name.ends_with("_test.go"),
        Some(Ecosystem::Python) => name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py",
        Some(Ecosystem::Node) => pattern!(r"(^|[._])(test|spec)\.\w+$").is_match(name),
        None => false,
    }
}

/// By ecosystem and folder. Scripts that no manifest claims make a module only in a project that has no other.
pub fn modules(project: &Path) -> BTreeMap<(Ecosystem, String), Sources> {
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
        let Some(ecosystem) = Ecosystem::of(&file) else { continue };
        let place = (ecosystem, folder_of(&file).to_owned());
        let (modules, folder) = match owners.entry(place).or_insert_with(|| ecosystem.module_of(project, &file)).clone()
        {
            Some(folder) => (&mut claimed, folder),
            None => (&mut stray, String::new()),
        };
        modules.entry((ecosystem, folder.clone())).or_default().add(project, &folder, file, ecosystem);
    }
    claimed.retain(|_, sources| !sources.units.is_empty());
    stray.retain(|key, sources| {
        !sources.units.is_empty() && (claimed.is_empty() || !sources.tests.is_empty()) && !claimed.contains_key(key)
    });
    claimed.into_iter().chain(stray).collect()
}

impl Sources {
    fn add(&mut self, project: &Path, folder: &str, file: String, ecosystem: Ecosystem) {
        let inner = file[folder.len()..].trim_start_matches('/');
        let (Some(language), Ok(SourceText { text: source, is_utf8 })) =
            (Language::of(&file), SourceText::read(&project.join(&file)))
        else {
            return;
        };
        let folders: Vec<&str> = inner.split('/').rev().skip(1).collect();
        let is_among_tests = ecosystem != Ecosystem::Go && folders.iter().any(|it| TEST_FOLDERS.contains(it));
        if folders.last().is_some_and(|top| ASIDE.contains(top)) {
            return;
        }
        if is_test_file(&file) || is_among_tests {
            let is_run =
                |it: &TestFile| is_test_file(&file) || ecosystem == Ecosystem::Node && it.tests().next().is_some();
            match TestFile::parse(language, &source, &file) {
                Some(parsed) if is_run(&parsed) => {
                    self.not_utf8.extend((!is_utf8).then(|| file.clone()));
                    self.tests.push((file, parsed));
                }
                parsed => self.test_support.extend(parsed),
            }
        } else if !is_set_up_or_generated(inner, &source) {
            self.not_utf8.extend((!is_utf8).then(|| file.clone()));
            let mut unit = read_unit(&file, language, &source);
            if ecosystem == Ecosystem::Python {
                name_as_imported(&mut unit, project, folder);
            }
            self.units.push(unit);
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

/// The folder that Python must search to import a file.
pub fn import_root<'f>(project: &Path, folder: &'f str, file: &'f str) -> &'f str {
    let folders: Vec<&str> = file.rmatch_indices('/').map(|(end, _)| &file[..end]).chain([""]).collect();
    let inside = || folders.iter().copied().filter(|it| it.len() >= folder.len());
    let is_package = |folder: &str| project.join(folder).join("__init__.py").is_file();
    let is_source_folder =
        |it: &&str| ["src", "lib"].contains(&it[folder.len()..].trim_start_matches('/')) && !is_package(it);
    inside().find(is_source_folder).unwrap_or(folder)
}

fn name_as_imported(unit: &mut Unit, project: &Path, folder: &str) {
    let path = unit.file[import_root(project, folder, &unit.file).len()..].trim_start_matches('/');
    let dotted = path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
    let (package, name) = dotted.rsplit_once('.').unwrap_or(("", &dotted));
    (unit.package, unit.name) = (package.to_owned(), name.to_owned());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn discovery(files: &[(&str, &str)]) -> Vec<String> {
        let project = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| antigen_base::files::write(&project.path().join(name), text).unwrap());
        let line = |((ecosystem, folder), it): ((Ecosystem, String), Sources)| {
            let units: Vec<String> = it.units.iter().map(Unit::qualified_name).collect();
            let tests: Vec<&str> = it.tests.iter().map(|(file, _)| file.as_str()).collect();
            format!("{ecosystem:?} in '{folder}': {} | {}", units.join(" "), tests.join(" "))
        };
        modules(project.path()).into_iter().map(line).collect()
    }

    #[test]
    fn each_manifest_makes_a_module_of_the_code_that_people_wrote() {
        let found = discovery(&[
            (".gitignore", "made/"),
            ("api/go.mod", "module api"),
            ("api/cart.go", "package api"),
            ("api/cart_test.go", "package api"),
            ("api/mock.go", "// Code generated by MockGen. DO NOT EDIT.\npackage api"),
            ("jobs/pyproject.toml", ""),
            ("jobs/src/jobs/__init__.py", "A = 1"),
            ("jobs/src/jobs/mail.py", "B = 1"),
            ("jobs/tests/helpers.py", "C = 1"),
            ("jobs/tests/test_mail.py", "def test_it(): pass"),
            ("web/package.json", r#"{"devDependencies": {"vitest": "4"}}"#),
            ("web/packages/ui/package.json", "{}"),
            ("web/packages/ui/price.ts", "export const a = 1"),
            ("web/made/price.js", "a"),
            ("web/dist/price.js", "a"),
            ("web/types.d.ts", "a"),
            ("web/vite.config.ts", "a"),
            ("web/test/price.js", "it('adds', () => {})"),
            ("web/test/data.js", "a"),
            ("release.py", "print()"),
        ]);
        assert_eq!(
            found,
            [
                "Node in 'web': web.packages.ui.price | web/test/price.js",
                "Go in 'api': api.cart | api/cart_test.go",
                "Python in 'jobs': jobs jobs.mail | jobs/tests/test_mail.py",
            ]
        );
    }

    #[test]
    fn scripts_with_no_manifest_are_a_module_where_there_is_no_other() {
        assert_eq!(discovery(&[("slug.py", "A = 1")]), ["Python in '': slug | "]);
    }
}
