//! Lists the tests in the files of a suite.

use std::collections::BTreeMap;

use antigen_base::{Layout, Suite};
use antigen_events::TestName;
use antigen_runner::test_name;
use antigen_syntax::{Language, Member, SuiteFile, is_run_of};

pub struct SourceTest {
    pub file: String,
    pub language: Language,
    pub member: Member,
}

pub fn tests_in(suite: &Suite, layout: &Layout) -> BTreeMap<TestName, SourceTest> {
    let mut tests = BTreeMap::new();
    for (file, source) in &suite.files {
        let folder = file.rfind('/').map_or("", |end| &file[..=end]);
        for class in SuiteFile::read(file, source) {
            // A Java file may hold several classes.
            let own_file = if class.language.is_jvm() { format!("{folder}{}.java", class.name) } else { file.clone() };
            for member in class.tests() {
                let test = SourceTest { file: file.clone(), language: class.language, member: member.clone() };
                tests.insert(test_name(layout, &own_file, &member.name), test);
            }
        }
    }
    tests
}

/// The one of `tests` that a run belongs to. The set-up of a class or a file belongs to none.
pub fn declaration_of<'t>(run: &'t TestName, tests: &'t BTreeMap<TestName, SourceTest>) -> &'t TestName {
    if tests.contains_key(run) {
        return run;
    }
    tests.iter().find(|(name, test)| is_run_of(test.language, name, run)).map_or(run, |(name, _)| name)
}

impl SourceTest {
    pub fn is_disabled(&self) -> bool {
        self.member.is_disabled()
    }
}
