//! A new suite over one that a person has edited.

use super::OutputFolder;
use antigen_base::{Layout, Suite, files};
use tempfile::TempDir;

struct Folder(TempDir);

fn class(imports: &str, methods: &[&str]) -> String {
    let methods: Vec<String> = methods.iter().map(|method| format!("    void {method}\n")).collect();
    format!("package p;\n{imports}\nclass C {{\n{}}}\n", methods.join("\n"))
}

impl Folder {
    fn layout(&self) -> Layout {
        Layout {
            project: self.0.path().into(),
            output: "p".into(),
            package: "p".into(),
            work: self.0.path().join("work"),
        }
    }

    fn install(&self, suite: &[(&str, &String)]) -> Suite {
        let output = OutputFolder::new(&self.layout(), "java", false).merging(antigen_syntax::split_java);
        output.install(&suite.iter().copied().collect(), "builtin").unwrap();
        Suite::read(&self.layout().output_folder(), "java").unwrap()
    }

    fn save(&self, name: &str, source: &str) {
        files::write(&self.layout().output_folder().join(name), source).unwrap();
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
