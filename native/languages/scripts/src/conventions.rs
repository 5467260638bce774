//! Learns a module's test conventions from the text of its tests and from its libraries.

use std::collections::BTreeMap;

use antigen_runner::units::Conventions;
use antigen_syntax::{Role, TestFile};

use crate::language::Convention;
use crate::tools::Tools;

const EXAMPLE_IMPORTS: usize = 4;
const EXAMPLE_LINES: usize = 24;

/// For each fact, the choice that the tests use most among those that the libraries allow, or else the first.
pub fn learn(
    ways: &[Convention],
    tools: &dyn Tools,
    tests: &[(String, TestFile)],
    known: &[(&'static str, String)],
) -> Conventions {
    let mut best: BTreeMap<&str, (usize, &str)> = BTreeMap::new();
    for (fact, way, sign, _) in
        ways.iter().filter(|(.., library)| library.is_empty() || tools.version_of(library).is_some())
    {
        let uses = tests.iter().map(|(_, test)| test.source.matches(sign).count()).sum();
        if best.get(fact).is_none_or(|(most, _)| uses > *most) {
            best.insert(fact, (uses, way));
        }
    }
    let facts: BTreeMap<_, _> =
        best.into_iter().map(|(fact, (_, way))| (fact, way.to_owned())).chain(known.iter().cloned()).collect();
    Conventions::new(facts, example(tests))
}

/// The imports and the first short test of the file that has the most tests.
fn example(tests: &[(String, TestFile)]) -> Option<String> {
    let (_, file) = tests.iter().max_by_key(|(_, file)| file.tests().count())?;
    let test = file.members.iter().find(|it| it.role == Role::Test && it.code.text.lines().count() <= EXAMPLE_LINES)?;
    let imports: Vec<&str> = file.imports.iter().map(String::as_str).take(EXAMPLE_IMPORTS).collect();
    let heads = test.within.iter().map(|group| group.head.text.trim_end());
    Some(imports.into_iter().chain(heads).chain([test.code.text.as_str()]).collect::<Vec<_>>().join("\n"))
}
