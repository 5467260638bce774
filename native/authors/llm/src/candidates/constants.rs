//! The draft asserts each value that it saw twice. If a test shows such a value to be wrong, the draft checks only its
//! type.

use antigen_base::pattern;
use antigen_syntax::{Import, Language, TestFile};
use regex::Captures;

use crate::evidence::TestCode;

/// `failing` is the assertion that names the field.
pub fn without_constants(file: &str, source: &str, failing: &TestCode) -> String {
    let Some(language) = Language::of(file) else { return source.to_owned() };
    let pinned = match language {
        Language::Java => pattern!(
            r#"\.body\(\s*(?<subject>"(?:[^"]*\.)?'?(?<field>[\w-]+)'?"),\s*\w+\((?<value>-?\d[\d._]*[LfF]?|true|false|"(?:[^"\\]|\\.)+")\)\s*\)"#
        ),
        Language::Python => pattern!(
            r#"(?m)assert (?<subject>\S+\["(?<field>[\w-]+)"\]) (?:==|is) (?<value>-?\d[\d._]*|True|False|"(?:[^"\\]|\\.)+")$"#
        ),
        _ => pattern!(
            r#"expect\((?<subject>\S+?(?:\.|\[")(?<field>[\w-]+)(?:"\])?)\)\.to(?:Be|Equal)\((?<value>-?\d[\d._]*|true|false|"(?:[^"\\]|\\.)+")\)"#
        ),
    };
    let loosened = |found: &Captures| match failing.mentions(&found["field"]) {
        true => type_check(language, &found["subject"], &found["value"]),
        false => found[0].to_owned(),
    };
    let loosened = pinned.replace_all(source, loosened).into_owned();
    if loosened == source || !language.is_jvm() {
        return loosened;
    }
    let import = Import::java("static org.hamcrest.Matchers.instanceOf");
    let joined = TestFile::parse(language, &loosened, "").map(|it| it.joined(&[import.statement()], &[]).source);
    let joined = joined.unwrap_or(loosened);
    let is_unused = |line: &&str| {
        let matcher =
            line.strip_prefix("import static org.hamcrest.Matchers.").map(|it| it.trim_end().replace(';', "("));
        matcher.is_some_and(|call| !joined.contains(&call))
    };
    joined.split_inclusive('\n').filter(|line| !is_unused(line)).collect()
}

fn type_check(language: Language, subject: &str, value: &str) -> String {
    let [java, python, typescript] = match value.chars().next() {
        Some('"') => ["String", "str", "string"],
        Some(first) if first.is_alphabetic() => ["Boolean", "bool", "boolean"],
        _ => ["Number", "(int, float)", "number"],
    };
    match language {
        Language::Java => format!(".body({subject}, instanceOf({java}.class))"),
        Language::Python => format!("assert isinstance({subject}, {python})"),
        _ => format!("expect(typeof {subject}).toBe(\"{typescript}\")"),
    }
}

#[cfg(test)]
mod tests {
    use antigen_syntax::SuiteFile;

    use super::*;

    #[test]
    fn only_the_wrong_field_loses_its_value() {
        let class = &SuiteFile::parse(Language::Java, "class A { @Test void a() { check(\"fee\"); } }")[0];
        let failing = TestCode::of(&class.members[0], class);
        let java = |matcher: &str, check: &str| {
            format!(
                "import static org.hamcrest.Matchers.{matcher};\n\nclass A {{\n    void a() {{ a.then().body(\"b.fee\", {check}); }}\n}}\n"
            )
        };
        for (file, before, after) in [
            ("A.java", &*java("equalTo", "equalTo(4)"), &*java("instanceOf", "instanceOf(Number.class)")),
            (
                "a.py",
                "assert a.json()[\"fee\"] == \"low\"\nassert a.json()[\"tax\"] == 4",
                "assert isinstance(a.json()[\"fee\"], str)\nassert a.json()[\"tax\"] == 4",
            ),
            (
                "a.ts",
                "expect(a.body.fee).toBe(true);\nexpect(a.body.tax).toBe(4);",
                "expect(typeof a.body.fee).toBe(\"boolean\");\nexpect(a.body.tax).toBe(4);",
            ),
        ] {
            assert_eq!(without_constants(file, before, &failing), after);
        }
    }
}
