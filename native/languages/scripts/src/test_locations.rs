//! Where a unit's tests belong: in the file that has them, or else where the project keeps the others.

use antigen_base::paths::file_in;
use antigen_events::unit::Unit;
use antigen_runner::units::{TestLocation, commonest};
use antigen_syntax::{Language, TestFile};

use crate::discovery::TEST_FOLDERS;
use crate::language::{Layout, TestFileRules};

pub struct TestLocations {
    rules: TestFileRules,
    layout: Layout,
    /// What stands before and after a unit's name in that of its test file.
    affixes: (&'static str, &'static str),
}

const AFFIXES: [(&str, &str); 5] = [("test_", ""), ("", "_test"), ("", ".test"), ("", ".spec"), ("", "")];

fn split(file: &str) -> (&str, &str, &str) {
    let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (folder, stem, extension)
}

/// The affixes of a test file, and the name between them.
fn subject_of(file: &str) -> ((&'static str, &'static str), &str) {
    let stem = split(file).1;
    let bare = |(before, after): (&'static str, &'static str)| {
        Some(((before, after), stem.strip_prefix(before)?.strip_suffix(after)?))
    };
    AFFIXES.into_iter().find_map(bare).unwrap_or((("", ""), stem))
}

impl TestLocations {
    /// `usual` is for a module that has no tests to learn from.
    pub fn learn(
        rules: TestFileRules,
        folder: &str,
        tests: &[(String, TestFile)],
        usual: (Layout, (&'static str, &'static str)),
    ) -> Self {
        let layout_of = |file: &str| {
            let inner: Vec<&str> = split(file).0[folder.len()..].split('/').filter(|it| !it.is_empty()).collect();
            match inner.iter().position(|it| TEST_FOLDERS.contains(it)) {
                Some(0) => Layout::Apart(split(file).0.to_owned()),
                Some(index) => Layout::Below(inner[index].to_owned()),
                None => Layout::Beside,
            }
        };
        let tests = if rules.are_beside_code { &[] } else { tests };
        let layout = commonest(tests.iter().map(|(file, _)| layout_of(file))).unwrap_or(usual.0);
        let learnt =
            tests.iter().map(|(file, _)| subject_of(file).0).filter(|it| rules.have_any_name || *it != ("", ""));
        let learnt = commonest(learnt).filter(|it| layout != Layout::Beside || *it != ("", ""));
        Self { rules, layout, affixes: learnt.unwrap_or(usual.1) }
    }

    pub fn describe(&self) -> String {
        let name = format!("{}cart{}", self.affixes.0, self.affixes.1);
        match &self.layout {
            Layout::Beside => format!("like {name}, beside the code"),
            Layout::Below(folder) => format!("like {folder}/{name}, beside the code"),
            Layout::Apart(folder) => format!("like {folder}/{name}"),
        }
    }

    /// No two of `units` get the same file.
    pub fn file_of(&self, unit: &Unit, units: &[Unit], tests: &[(String, TestFile)]) -> String {
        let (folder, _, extension) = split(&unit.file);
        let namesakes: Vec<&Unit> = units.iter().filter(|it| it.name == unit.name).collect();
        let likeness = |unit: &Unit, test: &str| {
            let (own, other) = (split(&unit.file).0, split(test).0);
            (own == other, own.split('/').filter(|part| other.split('/').any(|it| it == *part)).count())
        };
        let is_its = |test: &&String| {
            subject_of(test).1 == unit.name
                && (!self.rules.are_beside_code || split(test).0 == folder)
                && namesakes.iter().all(|other| other.file == unit.file || likeness(other, test) < likeness(unit, test))
        };
        if let Some(file) = tests.iter().map(|(file, _)| file).filter(is_its).max_by_key(|it| likeness(unit, it)) {
            return file.clone();
        }
        let name = match self.layout {
            _ if namesakes.len() < 2 => unit.name.clone(),
            _ if self.rules.need_unique_names => unit.qualified_name().replace('.', "_"),
            Layout::Apart(_) => file_in(folder.trim_start_matches("src/"), &unit.name).replace('/', "-"),
            _ => unit.name.clone(),
        };
        let name = format!("{}{name}{}.{extension}", self.affixes.0, self.affixes.1);
        match &self.layout {
            Layout::Beside => file_in(folder, &name),
            Layout::Below(inner) => file_in(&file_in(folder, inner), &name),
            Layout::Apart(folder) => file_in(folder, &name),
        }
    }
}

/// The name of a second test file for the same unit.
pub fn beside(file: &str) -> String {
    let ((folder, _, extension), ((before, after), name)) = (split(file), subject_of(file));
    file_in(folder, &format!("{before}{name}_unit{after}.{extension}"))
}

pub fn test_location(file: String, existing: Option<TestFile>) -> TestLocation {
    let (root, language) = (split(&file).0.to_owned(), Language::of(&file).unwrap_or_default());
    TestLocation { root, language, package: String::new(), class: file.clone(), file, existing }
}

#[cfg(test)]
mod tests {
    use antigen_syntax::read_unit;

    use super::*;

    fn test_locations(units: &[&str], tests: &[&str]) -> Vec<String> {
        let units: Vec<Unit> = units.iter().map(|file| read_unit(file, Language::of(file).unwrap(), "")).collect();
        let tests: Vec<(String, TestFile)> = tests.iter().map(|file| (file.to_string(), TestFile::default())).collect();
        let (usual, apart) = (TestFileRules::default(), Layout::Apart("tests".into()));
        let (rules, usual) = match Language::of(&units[0].file).unwrap() {
            Language::Go => (TestFileRules { are_beside_code: true, ..usual }, (Layout::Beside, ("", "_test"))),
            Language::Python => (TestFileRules { need_unique_names: true, ..usual }, (apart, ("test_", ""))),
            _ => (TestFileRules { have_any_name: true, ..usual }, (apart, ("", ".test"))),
        };
        let test_locations = TestLocations::learn(rules, "", &tests, usual);
        units.iter().map(|unit| test_locations.file_of(unit, &units, &tests)).collect()
    }

    #[test]
    fn new_tests_go_where_the_others_are_and_are_named_like_them() {
        assert_eq!(test_locations(&["src/a/cart.service.ts"], &["src/b/tax.spec.ts"]), ["src/a/cart.service.spec.ts"]);
        assert_eq!(test_locations(&["src/cart.js"], &["src/__tests__/tax.test.js"]), ["src/__tests__/cart.test.js"]);
        assert_eq!(test_locations(&["lib/cart.js", "lib/tax.js"], &["test/tax.js"]), ["test/cart.js", "test/tax.js"]);
        assert_eq!(test_locations(&["shop/cart.py"], &["tests/unit/tax_test.py"]), ["tests/unit/cart_test.py"]);
        assert_eq!(test_locations(&["a/cart.go"], &["b/cart_test.go"]), ["a/cart_test.go"]);
    }

    #[test]
    fn units_of_one_name_never_share_a_file() {
        assert_eq!(test_locations(&["a/util.py", "b/util.py"], &[]), ["tests/test_a_util.py", "tests/test_b_util.py"]);
        assert_eq!(
            test_locations(&["src/a/util.ts", "src/b/util.ts"], &["test/b/util.test.ts"]),
            ["test/b/a-util.test.ts", "test/b/util.test.ts"]
        );
    }
}
