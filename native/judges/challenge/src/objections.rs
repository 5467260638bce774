//! Which of a tester's tests may not be run.

use antigen_events::challenge::BrokenTest;
use antigen_syntax::{Outline, OutlineTest};

use crate::subject::Subject;

pub fn objections(outline: &Outline, subject: &Subject) -> Vec<BrokenTest> {
    let objection = |test: &OutlineTest| {
        let (reason, is_rejected) = if let Some(mock) = outline.mock_in(test, subject.text()) {
            (format!("It uses a mock (`{mock}`)."), true)
        } else if let Some((reason, hides_a_check)) = outline.cannot_fail(test) {
            (reason, !hides_a_check)
        } else if outline.tests.iter().filter(|other| other.name == test.name).count() > 1 {
            ("Another test has its name.".to_owned(), true)
        } else {
            let quote = test.quote.as_ref().filter(|quote| subject.cited(quote).is_none())?;
            (format!("The task does not say \"{quote}\"."), true)
        };
        Some(BrokenTest { test: test.name.clone(), reason, is_rejected })
    };
    outline.tests.iter().filter_map(objection).collect()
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
        let objections = objections(&Outline::parse(Language::Python, source).unwrap(), &subject);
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
        for (tests, count) in [(&idle[..], 1), (&real[..], 0)] {
            for (language, source) in tests {
                let outline = Outline::parse(*language, source).unwrap();
                assert_eq!((outline.tests.len(), objections(&outline, &subject).len()), (1, count), "{source}");
            }
        }
    }
}
