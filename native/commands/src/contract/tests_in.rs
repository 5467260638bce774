//! Lists the tests in the Java files of a suite.

use std::collections::BTreeMap;

use antigen_base::{Layout, Suite};
use antigen_events::TestName;
use antigen_syntax::{Class, Member};

pub struct SourceTest {
    pub file: String,
    pub member: Member,
}

pub fn tests_in(suite: &Suite, layout: &Layout) -> BTreeMap<TestName, SourceTest> {
    let mut tests = BTreeMap::new();
    for (file, source) in &suite.files {
        let folder = file.rsplit_once('/').map(|(folder, _)| folder.replace('/', ".") + ".").unwrap_or_default();
        for class in Class::parse(source) {
            for member in class.tests() {
                let class = format!("{}.{folder}{}", layout.package, class.name);
                let test = SourceTest { file: file.clone(), member: member.clone() };
                tests.insert(TestName { class, method: member.name.clone() }, test);
            }
        }
    }
    tests
}

/// The member of the source that a run belongs to: a parameterized test has many runs, and so has a nested class.
pub fn declaration_of(run: &TestName) -> TestName {
    let (class, member) = run.class.split_once('$').unwrap_or((&run.class, &run.method));
    TestName { class: class.to_owned(), method: member.split(['$', '[', '(']).next().unwrap_or_default().to_owned() }
}

impl SourceTest {
    pub fn is_disabled(&self) -> bool {
        self.member.code.names.contains("Disabled")
    }
}
