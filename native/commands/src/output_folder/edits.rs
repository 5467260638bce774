//! A new suite over one that a person has edited.

use antigen_base::{Layout, Suite, files};
use antigen_syntax::Language;
use tempfile::TempDir;

use super::{OutputFolder, drafted_splitter};

struct Folder(TempDir);

fn class(imports: &str, methods: &[&str]) -> String {
    let methods: Vec<String> = methods.iter().map(|method| format!("    void {method}\n")).collect();
    format!("package p;\n{imports}\nclass C {{\n{}}}\n", methods.join("\n"))
}

impl Folder {
    fn layout(&self) -> Layout {
        Layout {
            project: self.0.path().into(),
            output: "src/test/java/p".into(),
            package: "p".into(),
            work: self.0.path().join("work"),
        }
    }

    fn install(&self, suite: &[(&str, &String)]) -> Suite {
        let suite: Suite = suite.iter().copied().collect();
        let output = self.output(suite.files.keys().find_map(|name| Language::of(name)).unwrap());
        output.install(&suite, "builtin").unwrap();
        output.contents().unwrap().suite()
    }

    fn output(&self, language: Language) -> OutputFolder {
        OutputFolder::new(&self.layout(), language.extension(), false).merging(drafted_splitter(language))
    }

    fn save(&self, name: &str, source: &str) {
        files::write(&self.layout().path_of(name), source).unwrap();
    }
}

#[test]
fn only_the_methods_that_no_one_touched_follow_the_draft() {
    for line_end in ["\n", "\r\n"] {
        let folder = Folder(TempDir::new().unwrap());
        folder.install(&[("C.java", &class("", &["edited() {a();}", "stale() {}", "deleted() {}", "dropped() {}"]))]);
        let edited = class("", &["edited() {say(\"}\");}", "stale() {}", "dropped() {}", "mine() {} // }"]);
        folder.save("C.java", &edited.replace('\n', line_end));

        let draft = class("import a.B;\n", &["edited() {b();}", "stale() {B.b();}", "deleted() {b();}", "added() {}"]);
        let expected =
            class("import a.B;\n", &["edited() {say(\"}\");}", "stale() {B.b();}", "mine() {} // }", "added() {}"]);
        for _ in 0..2 {
            assert_eq!(folder.install(&[("C.java", &draft)]).files["C.java"], expected.replace('\n', line_end));
        }
    }
}

#[test]
fn a_helper_stays_for_as_long_as_a_persons_test_calls_it() {
    let folder = Folder(TempDir::new().unwrap());
    folder.install(&[("Steps.java", &class("", &["kept() {}", "used() {inner();}", "inner() {}", "unused() {}"]))]);
    folder.save("Mine.java", &class("", &["mine() {used();}"]));
    let draft = class("", &["kept() {}"]);

    assert_eq!(
        folder.install(&[("Steps.java", &draft)]).files["Steps.java"],
        class("", &["kept() {}", "used() {inner();}", "inner() {}"])
    );
    folder.save("Mine.java", &class("", &["mine() {}"]));
    assert_eq!(folder.install(&[("Steps.java", &draft)]).files["Steps.java"], draft);
}

#[test]
fn an_edit_that_does_not_parse_is_left_whole() {
    let folder = Folder(TempDir::new().unwrap());
    folder.install(&[("C.java", &class("", &["a() {}"]))]);
    let half_done = class("", &["a() {}", "b( {"]);
    folder.save("C.java", &half_done);
    assert_eq!(folder.install(&[("C.java", &class("", &["a() {b();}"]))]).files["C.java"], half_done);
}

fn check_merges(file: &str, first: &str, edited: &str, draft: &str, expected: &str) {
    let folder = Folder(TempDir::new().unwrap());
    folder.install(&[(file, &first.to_owned())]);
    folder.save(file, edited);
    for _ in 0..2 {
        assert_eq!(folder.install(&[(file, &draft.to_owned())]).files[file], expected);
    }
}

#[test]
fn python_keeps_its_edits_and_gets_the_imports_that_it_uses() {
    let module = |imports: &str, tests: &[(&str, &str)]| {
        let tests: String = tests.iter().map(|(name, body)| format!("\n\ndef test_{name}():\n    {body}\n")).collect();
        format!("{imports}\n\npytestmark = pytest.mark.api\n{tests}")
    };
    let imports = "import pytest\n\nfrom .data import unique\nfrom .steps import b, old";
    let first = module(imports, &[("edited", "b()"), ("stale", "old(unique())"), ("deleted", "b()")]);
    let edited = module(imports, &[("edited", "b(1)  # mine"), ("stale", "old(unique())")]);
    let tests = [("edited", "b(2)"), ("stale", "a(time.time())"), ("deleted", "c()"), ("added", "bodies.of()")];
    let draft = module("import time\n\nimport pytest\n\nfrom . import bodies\nfrom .steps import a, b, c", &tests);
    let expected = module(
        "import time\n\nimport pytest\n\nfrom . import bodies\nfrom .steps import a, b",
        &[("edited", "b(1)  # mine"), tests[1], tests[3]],
    );
    check_merges("test_a.py", &first, &edited, &draft, &expected);
}

#[test]
fn typescript_knows_a_test_by_its_title_and_an_import_in_any_quotes() {
    let first = "import { b } from \"./steps\";\n\ntest(\"user's\", () => b());\n\ntest(\"stale\", () => b());\n";
    let edited = "import { b } from './steps'\n\ntest('user\\'s', () => b(1))\n\ntest(\"stale\", () => b());";
    let tests = "// A bug.\ntest.skip(\"stale\", () => a());\n\ntest(\"added\", () => c());\n";
    let draft = format!(
        "import {{ c }} from \"./data\";\nimport {{ a, b }} from \"./steps\";\n\ntest(\"user's\", () => b(2));\n\n{tests}"
    );
    let expected = format!(
        "import {{ c }} from \"./data\";\nimport {{ a, b }} from './steps'\n\ntest('user\\'s', () => b(1))\n\n{tests}"
    );
    check_merges("a.api-test.ts", first, edited, &draft, &expected);
}

#[test]
fn a_schema_is_a_resource_and_stays_while_a_person_names_it() {
    let (folder, empty) = (Folder(TempDir::new().unwrap()), class("", &[]));
    let (order, other) = (r#"{"$ref": "Item.json#"}"#.to_owned(), "{}".to_owned());
    folder.install(&[
        ("A.java", &empty),
        ("schemas/Order.json", &order),
        ("schemas/Item.json", &other),
        ("schemas/Unused.json", &other),
    ]);
    folder.save("Mine.java", &class("", &["mine() {matchesSchema(\"Order\");}"]));

    folder.install(&[("A.java", &empty)]);

    let resources = files::list(&folder.0.path().join("src/test/resources")).unwrap();
    assert_eq!(resources, ["p/schemas/Item.json", "p/schemas/Order.json"]);
}

#[test]
fn an_edited_test_in_the_older_style_keeps_its_helpers_on_every_run() {
    let older = |tests: &[&str]| {
        let tests: String = tests.iter().map(|test| format!("\n    @Test\n    void {test}\n")).collect();
        format!("package p;\n\nclass NoteApiTest extends ApiFixtures {{{tests}}}\n")
    };
    let (folder, plain) = (Folder(TempDir::new().unwrap()), class("", &["a() {}"]));
    let (first, fixtures) =
        (older(&["edited() {}", "deleted() {}", "untouched() {}"]), class("", &["b(JsonAssert it) {}"]));
    folder.install(&[
        ("NoteApiTest.java", &first),
        ("ApiFixtures.java", &fixtures),
        ("JsonAssert.java", &plain),
        ("Xml.java", &plain),
    ]);
    folder.save("NoteApiTest.java", &older(&["edited() {mine();} // Xml", "untouched() {}"]));

    for _ in 0..2 {
        let older_files = folder.output(Language::Java).contents().unwrap().older_files();
        assert_eq!(older_files, [("NoteApiTest.java".into(), ["deleted".into(), "edited".into()].into())].into());
        let expected = [
            ("ApiFixtures.java", &fixtures),
            ("JsonAssert.java", &plain),
            ("NoteApi2Test.java", &plain),
            ("NoteApiTest.java", &older(&["edited() {mine();} // Xml"])),
        ];
        assert_eq!(folder.install(&[("NoteApi2Test.java", &plain)]), expected.into_iter().collect());
    }
    std::fs::remove_file(folder.layout().path_of("NoteApiTest.java")).unwrap();
    assert_eq!(folder.install(&[("NoteApiTest.java", &plain)]).files.len(), 1);
}

#[test]
fn neither_line_ends_nor_a_formatters_changes_count_as_edits() {
    let folder = Folder(TempDir::new().unwrap());
    files::write(&folder.0.path().join(".editorconfig"), "[A.java]\nend_of_line = crlf\n").unwrap();
    let first = class("", &["a() {x();}", "b() {x();}"]);
    assert_eq!(folder.install(&[("A.java", &first), ("B.java", &first)]).files["A.java"], first.replace('\n', "\r\n"));
    folder.save("B.java", &class("", &["a() {mine();}", "b() {x();}"]));
    let output = folder.output(Language::Java);
    let before = output.contents().unwrap();
    before.suite().files.iter().for_each(|(name, source)| folder.save(name, &source.replace(";}", "; }")));

    output.record_formatted(&before).unwrap();

    let draft = class("", &["a() {y();}", "b() {y();}"]);
    assert_eq!(Vec::from_iter(output.contents().unwrap().kept.files.keys()), ["B.java"]);
    let after = folder.install(&[("A.java", &draft), ("B.java", &draft)]);
    assert_eq!(after.files["B.java"], class("", &["a() {mine(); }", "b() {y();}"]));
}
