//! What a project's style is learnt from.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::{Error, Result, SourceText, files};
use antigen_syntax::{Language, TestFile};

/// The tests in the folder that the user has named as examples of style, each with its name.
pub fn read_knowledge_base(folder: &Path) -> Result<Vec<(String, TestFile)>> {
    let read = |name: String| {
        let (language, path) = (Language::of(&name)?, folder.join(&name));
        let test = TestFile::parse(language, &SourceText::read(&path).ok()?.text, path.file_stem()?.to_str()?)?;
        let has_tests = test.tests().next().is_some();
        has_tests.then_some((name, test))
    };
    let tests: Vec<_> = files::list(folder)?.into_iter().filter_map(read).collect();
    if tests.is_empty() {
        return Err(Error::bad_input(format!("The knowledge base {} holds no test", folder.display()))
            .hint("Point --knowledge-base at a folder of tests whose style you want."));
    }
    Ok(tests)
}

pub fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
