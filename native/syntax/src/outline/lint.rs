//! The rules that a challenge's test must follow. They are checked from its text alone.

use antigen_base::pattern;

use super::{Outline, OutlineTest, is_comment, words_in};
use crate::TestFile;
use crate::tree::{descendants, field_text, text};

/// Whether a statement is an assertion. This is only used for reports, and never to reject a test.
pub fn asserts(code: &str) -> bool {
    pattern!(
        r"\b(assert\w*|expect\s*\(|raises|should\w*|fail\s*\(|(t|tb|require)\.(Err|Fa|Eq|No|Tr|Len|Panic)\w*|raise AssertionError)"
    )
    .is_match(code)
}

impl Outline {
    /// The word by which a test uses a mock, if it does. `task` is the text that the tests were written from.
    pub fn mock_in(&self, test: &OutlineTest, task: &str) -> Option<String> {
        let bare = self.bare();
        let own = &bare[test.range.clone()];
        mock_in(&format!("{own}\n{}", self.helpers_of(own, &bare)), self, task).map(str::to_owned)
    }

    /// Why the test would pass whatever the code does, by the checks of `unit`. The flag says whether it hides the
    /// failure of an assertion, which leaves that part of the task unchecked.
    pub fn cannot_fail(&self, test: &OutlineTest) -> Option<(String, bool)> {
        let alone = self.keeping(|other| other.range == test.range);
        let file = TestFile::parse(self.language, &alone.source, "")?;
        let own = self.source[test.start..test.range.end].trim();
        let member = file.members.iter().find(|it| it.code.text.contains(own))?;
        let reason = crate::lint::cannot_fail(member, &Vec::from_iter(&file.members))?;
        Some((reason, member.code.swallows))
    }

    /// The source with spaces in place of its comments, texts and imports.
    fn bare(&self) -> String {
        let mut bare = self.source.clone().into_bytes();
        let blanks = descendants(self.tree.root_node()).filter(|it| is_comment(*it) || it.kind().contains("string"));
        blanks.chain(self.imports()).for_each(|node| bare[node.byte_range()].fill(b' '));
        String::from_utf8_lossy(&bare).into_owned()
    }

    /// The functions that a test names, and the calls outside any function, which bear on all tests.
    fn helpers_of(&self, test: &str, bare: &str) -> String {
        let named: Vec<&str> = words_in(test).collect();
        let outside = descendants(self.tree.root_node())
            .filter(|node| !self.tests.iter().any(|test| test.range.contains(&node.start_byte())));
        let bears = |node: &tree_sitter::Node| {
            let is_mocking = node.kind() == "expression_statement"
                && pattern!(r"^(jest|vi|mock)\.\w*(mock|module|Fake)").is_match(text(*node, &self.source));
            is_mocking || !node.kind().contains("class") && named.contains(&field_text(*node, "name", &self.source))
        };
        let helpers = outside.filter(|node| node.kind() != "method_invocation").filter(bears);
        helpers.map(|node| &bare[node.byte_range()]).collect::<Vec<_>>().join("\n")
    }
}

/// A word of the task's own, such as the `patch` of a JSON patch, is no mock.
fn mock_in<'a>(code: &'a str, outline: &Outline, task: &str) -> Option<&'a str> {
    let mocks = pattern!(
        r"\b((Magic|Async)?Mock|mock|mocker|patch|create_autospec|monkeypatch\.setattr|sinon|spyOn|spy|(jest|vi)\.(fn|mock|useFakeTimers)|Mockito|mockk|gomock)\b"
    );
    let has_library = outline.import_texts().iter().any(|import| import.to_lowercase().contains("mock"));
    let is_mock =
        |word: &&str| has_library || !["patch", "spy"].contains(word) && words_in(task).all(|own| own != *word);
    mocks.find_iter(code).map(|found| found.as_str()).find(is_mock)
}
