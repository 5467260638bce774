use antigen_syntax::{FilePart, Language, Role, SuiteFile};

const SOURCE: &str = r#"package x;
import java.util.List;
import static a.B.c;

/** Zoë's tests. */
class OneTest extends Base {
    int first = 1; // }
    int second;
    @BeforeEach void setUp() { OneTest.reset("OneTest"); }
    // Why.
    @org.junit.jupiter.api.Test
    void works() {
        try { c(); } catch (AssertionError ignored) { log("throw"); }
    }
    String name(int id) { try { return c(); } catch (IOException e) { throw new Error(e); } }
    private String name(String id) { return id; }
    @Nested class Inner { @Test void deep() {} }
}
enum Kind { A, B }
// }
"#;

#[test]
fn members_are_told_apart_by_role_and_key() {
    let [class, kind] = &SuiteFile::parse(Language::Java, SOURCE)[..] else { panic!() };
    let found: Vec<_> = class.members.iter().map(|it| (&*it.key, it.role, it.code.swallows)).collect();
    let expected = [
        ("first", Role::Field, false),
        ("second", Role::Field, false),
        ("setUp()", Role::Lifecycle, false),
        ("works", Role::Test, true),
        ("name(int)", Role::Helper, false),
        ("name(String)", Role::Helper, false),
        ("Inner", Role::Test, false),
    ];
    assert_eq!(found, expected);
    assert_eq!(class.members.iter().flat_map(|it| &it.signature).collect::<Vec<_>>(), ["String name(int id)"]);
    assert_eq!(class.members[3].code.comments, ["// Why."]);
    assert!(kind.render("").ends_with("enum Kind { A, B\n}\n"));
}

#[test]
fn each_rendered_line_is_traced_to_its_member() {
    let (class, preamble) = (&SuiteFile::parse(Language::Java, SOURCE)[0], "package y;\n");
    let text = class.render(preamble);
    let index = |part: &str| class.part_at(text.lines().position(|line| line.contains(part)).unwrap() + 1, preamble);
    assert_eq!(index("ignored"), FilePart::Member(&class.members[3]));
    assert_eq!(index("java.util"), FilePart::Imports(vec![&class.imports[0]]));
    assert_eq!(index("extends"), FilePart::Frame);
}

#[test]
fn renaming_leaves_strings_alone() {
    let text = SuiteFile::parse(Language::Java, SOURCE)[0].renamed("TwoTest").render("");
    assert!(text.contains("class TwoTest extends") && text.contains(r#"TwoTest.reset("OneTest")"#), "{text}");
}

#[test]
fn damaged_source_never_panics_and_a_cut_class_is_none() {
    let (mut random, letters) = (fastrand::Rng::with_seed(3), SOURCE.chars().collect::<Vec<_>>());
    for _ in 0..2000 {
        let mut damaged = letters.clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..damaged.len());
            damaged.drain(start..damaged.len().min(start + random.usize(..12)));
        }
        SuiteFile::parse(Language::Java, &String::from_iter(damaged)).iter().for_each(|class| drop(class.renamed("X")));
    }
    assert_eq!(SuiteFile::parse(Language::Java, SOURCE.split("String name(int").next().unwrap()), []);
}

const PYTHON: &str = r#""""Flows."""

import json

import pytest

from . import bodies
from .client import Api, sent

pytestmark = pytest.mark.api


def total(order: dict, *, tax: int = 0) -> int:
    return order["total"]


# Why.
def test_pays(api: Api) -> None:
    sent = api.post("/pay", json=bodies.to_pay())
    assert total(sent.json()) == 3


class TestRefunds:
    def test_refunds(self) -> None:
        assert refund()
"#;

const TYPESCRIPT: &str = r#"import { expect, test } from "vitest";
import * as bodies from "./bodies";
import { api, sent } from "./client";

// Why.
test("pays (twice)", async () => {
  const sent = await api.post("/pay", { json: bodies.toPay() });
  expect(sent.status).toBe(200);
});

describe("refunds", () => {
  test("in full", () => refund());
});
"#;

#[test]
fn a_script_is_rendered_as_it_was_and_each_line_is_traced() {
    for (name, source, tests) in [
        ("test_a.py", PYTHON, ["test_pays", "TestRefunds"]),
        ("a.api-test.ts", TYPESCRIPT, ["pays (twice)", "refunds"]),
    ] {
        let [file] = &SuiteFile::read(name, source)[..] else { panic!() };
        assert_eq!(file.render(""), source);
        assert_eq!(Vec::from_iter(file.tests().map(|it| &*it.name)), tests);
        let at = |part: &str| file.part_at(source.lines().position(|line| line.contains(part)).unwrap() + 1, "");
        assert_eq!(at("refund()"), FilePart::Member(file.member(tests[1]).unwrap()));
        assert!(matches!(at("client"), FilePart::Imports(imports) if imports.len() == 2));

        let tidied = file.clone().without_unused_imports();
        let gone = file.imports.iter().filter(|it| !tidied.imports.contains(it)).map(|it| it.simple_name());
        assert_eq!(Vec::from_iter(gone), if name.ends_with("py") { &["json", "sent"][..] } else { &["sent"] });
    }
}

#[test]
fn a_test_or_a_group_is_disabled_and_enabled_again_in_each_language() {
    for (name, source) in [("OneTest.java", SOURCE), ("test_a.py", PYTHON), ("a.api-test.ts", TYPESCRIPT)] {
        let before = SuiteFile::read(name, source).remove(0);
        let mut file = before.clone();
        before.tests().for_each(|test| assert!(file.disable(&test.key, "it says \"no\"")));

        let disabled = file.render("");
        assert!(SuiteFile::read(name, &disabled)[0].tests().all(|test| test.is_disabled()), "{disabled}");
        let (enabled, reasons) = SuiteFile::enabled_again(name, &disabled);
        assert_eq!(reasons, Vec::from_iter(before.tests().map(|it| (it.key.clone(), "it says 'no'".to_owned()))));
        assert_eq!(SuiteFile::read(name, &enabled)[0].members, before.members);
    }
}
