//! The rules that a test must keep, as far as its text shows. The code plays no part in them.

use antigen_source::tree::{descendants, field_text, text};

use super::{Outline, Test, is_comment, words_in};
use crate::Subject;

pub fn asserts(code: &str) -> bool {
    pattern!(
        r"\b(assert\w*|expect\s*\(|raises|should\w*|fail\s*\(|(t|tb|require)\.(Err|Fa|Eq|No|Tr|Len|Panic)\w*|raise AssertionError)"
    )
    .is_match(code)
}

impl Outline {
    /// Each test that may not be run, with the reason.
    pub fn objections(&self, subject: &Subject) -> Vec<(String, String)> {
        let bare = self.bare();
        let objection = |test: &Test| {
            let own = &bare[test.range.clone()];
            let reach = format!("{own}\n{}", self.helpers_of(own, &bare));
            if let Some(mock) = mock_in(&reach, self, subject) {
                Some(format!("It uses a mock (`{mock}`)."))
            } else if skips(&reach) {
                Some("It may be skipped, and so proves nothing.".to_owned())
            } else if !asserts(&reach) {
                Some("It asserts nothing.".to_owned())
            } else if self.tests.iter().filter(|other| other.name == test.name).count() > 1 {
                Some("Another test has its name.".to_owned())
            } else {
                let made_up = test.quote.as_ref().filter(|quote| subject.cited(quote).is_none());
                made_up.map(|quote| format!("The task does not say \"{quote}\"."))
            }
        };
        self.tests.iter().filter_map(|test| Some((test.name.clone(), objection(test)?))).collect()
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

fn skips(code: &str) -> bool {
    pattern!(
        r"\b(pytest|mark|unittest|it|test|t|this)\.([sS]kip|only|todo|xfail|importorskip|expectedFailure|fail(s|ing))|skipTest|@Disabled|@Ignore|\bassume(True|False|That)|\bskip:\s*true"
    )
    .is_match(code)
}

/// A word of the task's own, such as the `patch` of a JSON patch, is no mock.
fn mock_in<'a>(code: &'a str, outline: &Outline, subject: &Subject) -> Option<&'a str> {
    let mocks = pattern!(
        r"\b((Magic|Async)?Mock|mock|mocker|patch|create_autospec|monkeypatch\.setattr|sinon|spyOn|spy|(jest|vi)\.(fn|mock|useFakeTimers)|Mockito|mockk|gomock)\b"
    );
    let has_library = outline.import_texts().iter().any(|import| import.to_lowercase().contains("mock"));
    let is_mock = |word: &&str| {
        has_library || !["patch", "spy"].contains(word) && words_in(subject.text()).all(|own| own != *word)
    };
    mocks.find_iter(code).map(|found| found.as_str()).find(is_mock)
}

#[cfg(test)]
mod tests {
    use antigen_source::Language;

    use super::*;

    #[test]
    fn mocks_skips_and_made_up_requirements_are_objected_to_and_their_look_alikes_are_not() {
        let source = r#"
from doc import patch
def check(text): assert patch(text)
# task: "An empty patch changes nothing."
def test_fine(): check("mock pytest.skip")
def test_mock(monkeypatch): monkeypatch.setattr(a, "b", 1); assert a
@pytest.mark.skipif(True)
def test_skipped(): assert patch("")
def test_idle(): patch("assert")
# task: "None is an error."
def test_made_up(): assert patch(None)
"#;
        let subject = Subject::task("Write `patch`. An empty patch changes nothing.", "").unwrap();
        let objections = Outline::parse(Language::Python, source).unwrap().objections(&subject);
        let names: Vec<&str> = objections.iter().map(|(name, _)| name.as_str()).collect();
        assert_eq!(names, ["test_mock", "test_skipped", "test_idle", "test_made_up"]);
    }
}
