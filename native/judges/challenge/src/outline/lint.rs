//! The rules that a test must keep, as far as its text shows. The code plays no part in them.

use antigen_base::pattern;
use antigen_events::challenge::BrokenTest;
use antigen_syntax::TestFile;
use antigen_syntax::tree::{descendants, field_text, text};

use super::{Outline, Test, is_comment, words_in};
use crate::Subject;

/// Whether a statement is a check, for a report. It is no rule.
pub fn asserts(code: &str) -> bool {
    pattern!(
        r"\b(assert\w*|expect\s*\(|raises|should\w*|fail\s*\(|(t|tb|require)\.(Err|Fa|Eq|No|Tr|Len|Panic)\w*|raise AssertionError)"
    )
    .is_match(code)
}

impl Outline {
    /// Each test that may not be run, with the reason.
    pub fn objections(&self, subject: &Subject) -> Vec<BrokenTest> {
        let bare = self.bare();
        let objection = |test: &Test| {
            let own = &bare[test.range.clone()];
            let reach = format!("{own}\n{}", self.helpers_of(own, &bare));
            let (reason, is_rejected) = if let Some(mock) = mock_in(&reach, self, subject) {
                (format!("It uses a mock (`{mock}`)."), true)
            } else if let Some((reason, hides_a_check)) = self.cannot_fail(test) {
                (reason, !hides_a_check)
            } else if self.tests.iter().filter(|other| other.name == test.name).count() > 1 {
                ("Another test has its name.".to_owned(), true)
            } else {
                let quote = test.quote.as_ref().filter(|quote| subject.cited(quote).is_none())?;
                (format!("The task does not say \"{quote}\"."), true)
            };
            Some(BrokenTest { test: test.name.clone(), reason, is_rejected })
        };
        self.tests.iter().filter_map(objection).collect()
    }

    /// By the checks of `unit`. A test that hides the failure of its check leaves that part of the task unchecked.
    fn cannot_fail(&self, test: &Test) -> Option<(String, bool)> {
        let alone = self.keeping(|other| other.range == test.range);
        let file = TestFile::parse(self.language, &alone.source, "")?;
        let own = self.source[test.start..test.range.end].trim();
        let member = file.members.iter().find(|it| it.code.text.contains(own))?;
        let reason = antigen_syntax::lint::cannot_fail(member, &Vec::from_iter(&file.members))?;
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
    use antigen_syntax::Language;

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
        let names: Vec<&str> = objections.iter().map(|it| it.test.as_str()).collect();
        assert_eq!(names, ["test_mock", "test_skipped", "test_idle", "test_made_up"]);
    }

    #[test]
    fn a_test_that_cannot_fail_is_objected_to_in_each_language() {
        let python = |body: &str| (Language::Python, format!("def test_it():\n    {}", body.replace('\n', "\n    ")));
        let node = |body: &str| (Language::JavaScript, format!("it('adds', async () => {{ {body} }});"));
        let go = |body: &str| (Language::Go, format!("package a\nfunc TestIt(t *testing.T) {{\n{body}\n}}"));
        let java = |body: &str| (Language::Java, format!("class ATest {{\n@Test void adds() {{ {body} }}\n}}"));
        let idle = [
            python("try:\n    assert add(1) == 2\nexcept Exception:\n    print('oh')"),
            python("with contextlib.suppress(AssertionError):\n    assert add(1) == 2"),
            python("assert add(1) == 2 or True"),
            python("assert (add(1) == 2, 'the sum')"),
            python("got = add(1)\nassert got == got"),
            python("add(1)\nreturn\nassert add(1) == 2"),
            python("if False:\n    assert add(1) == 2"),
            node("try { assert.equal(add(1), 2); } catch {}"),
            node("await add(1).then((sum) => expect(sum).toBe(2)).catch(() => {});"),
            node("expect(add(1) === 2);"),
            node("add(1); expect(true).toBe(true);"),
            go("if Add(1) != 2 { t.Log(\"wrong\") }"),
            go("t.Skip()\nif Add(1) != 2 { t.Fatal(\"wrong\") }"),
            java("try { assertEquals(2, add(1)); } catch (AssertionError ignored) {}"),
            java("try { add(-1); fail(); } catch (Throwable ignored) {}"),
            java("add(1); assertTrue(true, \"it works\");"),
        ];
        let real = [
            python("try:\n    add(-1)\nexcept ValueError:\n    return\nassert False"),
            python("try:\n    add(-1)\n    assert False\nexcept ValueError:\n    pass"),
            python("with pytest.raises(ValueError):\n    add(-1)"),
            node("await assert.rejects(add(-1));"),
            go("cases{{Add(1), 2}}.run(t)"),
            java("try { add(-1); fail(); } catch (IllegalArgumentException expected) {}"),
        ];
        let subject = Subject::task("Write `add`.", "").unwrap();
        for (tests, objections) in [(&idle[..], 1), (&real[..], 0)] {
            for (language, source) in tests {
                let outline = Outline::parse(*language, source).unwrap();
                assert_eq!((outline.tests.len(), outline.objections(&subject).len()), (1, objections), "{source}");
            }
        }
    }
}
