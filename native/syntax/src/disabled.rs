//! Disables a test that shows a suspected bug, in its framework's own way, and enables it again.

use antigen_base::pattern;

use crate::code::indent_of;
use crate::{Language, Member, TestFile};

/// It starts the reason of each test that Antigen has disabled. No other test is ever enabled.
const MARK: &str = "Suspected bug, found by Antigen: ";
const KOTEST_SWITCH: &str = ".config(enabled = false)";
const JUNIT_IMPORT: &str = "import org.junit.jupiter.api.Disabled";
const JQWIK_IMPORT: &str = "import net.jqwik.api.Disabled";

/// Returns the disabled member and the import that it needs, or `None` if its framework cannot skip it.
/// `method` is the name of the failing test, which differs from that of the member in a nested class.
pub fn disable(language: Language, member: &Member, method: &str, reason: &str) -> Option<(Member, Option<String>)> {
    disable_with(MARK, language, member, method, reason)
}

pub(crate) fn disable_with(
    mark: &str,
    language: Language,
    member: &Member,
    method: &str,
    reason: &str,
) -> Option<(Member, Option<String>)> {
    let (text, reason) = (&member.code.text, format!("{mark}{}", as_plain_text(language, reason)));
    let line_at = |offset: usize, line: &str| {
        let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
        format!("{}{}{line}\n{}", &text[..start], indent_of(&text[start..]), &text[start..])
    };
    let commented = |offset: usize, switch: &str| {
        let with_comment = line_at(offset, &format!("// {reason}"));
        let (before, after) = with_comment.split_at(with_comment.len() - text[offset..].len());
        format!("{before}{switch}{after}")
    };
    let (disabled, import) = match language {
        Language::Java | Language::Kotlin => {
            let annotation = pattern!(r"@(\w+\.)*(\w*Test|TestFactory|TestTemplate|Property)\b");
            let name = [format!(" {method}("), format!("`{method}`(")].iter().find_map(|it| text.find(it));
            let of_class = || pattern!(r"@(\w+\.)*Nested\b").find(text).filter(|_| method == member.name);
            match name.and_then(|name| annotation.find_iter(&text[..name]).last()).or_else(of_class) {
                Some(found) => {
                    let import = if found.as_str().ends_with("Property") { JQWIK_IMPORT } else { JUNIT_IMPORT };
                    let import = format!("{import}{}", language.terminator());
                    (line_at(found.start(), &format!("@Disabled(\"{reason}\")")), Some(import))
                }
                None => {
                    let title = pattern!(r#"(?m)^\s*((?:\w+\("[^\n]*"\)|"[^\n]*"))\s*\{"#).captures(text)?.get(1)?;
                    (commented(title.end(), KOTEST_SWITCH), None)
                }
            }
        }
        Language::Python => {
            let start = pattern!(r"(?m)^[ \t]*(@|class |def |async def )").find(text)?.start();
            let is_unittest = member.within.iter().any(|group| group.head.text.contains("TestCase"));
            let (call, import) = match is_unittest {
                true => (format!("@unittest.skip(\"{reason}\")"), "import unittest"),
                false => (format!("@pytest.mark.skip(reason=\"{reason}\")"), "import pytest"),
            };
            (line_at(start, &call), Some(import.to_owned()))
        }
        Language::Go => {
            let head = pattern!(r"(?m)^func \w+\((\w+) \*testing\.[TF]\) \{|\bfunc\([^)]*\) \{").captures(text)?;
            let skip = head.get(1).map_or("Skip".to_owned(), |tester| format!("{}.Skip", tester.as_str()));
            let (before, body) = text.split_at(head.get(0)?.end());
            let indent = indent_of(text);
            let body = match body.starts_with('\n') {
                true => body.to_owned(),
                false => format!("\n{indent}\t{}", body.trim_start()),
            };
            (format!("{before}\n{indent}\t{skip}(\"{reason}\"){body}"), None)
        }
        Language::JavaScript | Language::TypeScript => {
            let call = pattern!(r"(?m)^[ \t]*(?:await )?((?:it|test|specify|tape|describe)(?:\.concurrent)?)[.(]");
            (commented(call.captures(text)?.get(1)?.end(), ".skip"), None)
        }
    };
    let mut member = member.clone();
    member.code.text = disabled;
    member.code.names.extend(import.iter().filter_map(|it| language.imported_name(it)).map(str::to_owned));
    Some((member, import))
}

/// Why Antigen disabled this member, if it did.
pub fn reason(member: &Member) -> Option<String> {
    reason_after(MARK, member)
}

pub(crate) fn reason_after(mark: &str, member: &Member) -> Option<String> {
    let (_, rest) = member.code.text.split_once(mark)?;
    // A formatter may have split the text into several.
    let joined = pattern!(r#""\s*\+?\s*""#).replace_all(rest, "");
    let reason = joined.split(['"', '\n', '\r']).next()?;
    Some(reason.replace("\\$", "$").replace("\\\\", "\\"))
}

/// The text of the file with the chosen members enabled, and without an import that only their disabling needed.
pub fn enable(file: &TestFile, is_chosen: impl Fn(&Member) -> bool) -> String {
    let mut source = file.source.clone();
    for member in file.members.iter().filter(|it| reason(it).is_some() && is_chosen(it)) {
        let text = &member.code.text;
        source = source.replacen(text.trim_start(), enabled(text).trim_start(), 1);
    }
    if source == file.source {
        return source;
    }
    let import = pattern!(r"(?m)^import (?:[\w.]+\.(Disabled)|(pytest|unittest));?\r?\n(\r?\n)?");
    let without_unused = import.replace_all(&source, |found: &regex::Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
        let is_used = pattern!(r"\w+").find_iter(&source).filter(|word| word.as_str() == name).count() > 1;
        let before = source[..found.get_match().start()].replace('\r', "");
        match found.get(3).filter(|_| !before.is_empty() && !before.ends_with("\n\n")) {
            _ if is_used => found[0].to_owned(),
            Some(blank_line) => blank_line.as_str().to_owned(),
            None => String::new(),
        }
    });
    without_unused.into_owned()
}

pub(crate) fn enabled(text: &str) -> String {
    let call = pattern!(concat!(
        r"(?m)^[ \t]*(@Disabled|@pytest\.mark\.skip|@unittest\.skip|(\w+\.)?Skip)\(\s*(reason\s*=\s*)?",
        r#"(?:"Suspected bug(?:, found by Antigen)?: [^"]*"(\s*\+?\s*"[^"]*")*|'Suspected bug[^\n]*'),?\s*\)[ \t]*\r?\n"#
    ));
    let comment = pattern!(concat!(
        r"(?ms)^[ \t]*// Suspected bug(?:, found by Antigen)?: [^\n]*\n",
        r"(.*?)(?:\.skip\b|\s*\.config\(enabled = false\))"
    ));
    comment.replace_all(&call.replace_all(text, ""), "$1").into_owned()
}

/// Text that is safe both in a string literal and in a line comment.
fn as_plain_text(language: Language, text: &str) -> String {
    let words: Vec<&str> =
        text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty()).collect();
    let text = words.join(" ").replace('\\', "\\\\").replace('"', "'");
    match language {
        Language::Kotlin => text.replace('$', "\\$"),
        // `go vet` takes it for a formatting directive.
        Language::Go => text.replace('%', " percent"),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REASON: &str = "it says \"$5 \\u0022 */\"\nonly";

    #[test]
    fn a_disabled_test_is_still_well_formed_and_enabling_restores_its_text() {
        let cases = [
            (
                "t.py",
                "from a import b\n\n\n# Why.\n@mark(1)\ndef test_adds():\n    assert b()\n",
                "@pytest.mark.skip(reason=",
            ),
            (
                "t.py",
                "import unittest\n\n\nclass A(unittest.TestCase):\n    def test_adds(self):\n        assert b()\n",
                "    @unittest.skip(",
            ),
            ("t.go", "package a\n\nfunc TestAdds(tt *testing.T) {\n\tcheck(tt)\n}\n", "{\n\ttt.Skip(\""),
            (
                "t.go",
                "package a\n\nvar _ = Describe(\"a\", func() {\n\tIt(\"adds\", func() {\n\t\tb()\n\t})\n})\n",
                "\t\tSkip(\"",
            ),
            (
                "t.ts",
                "describe('a', () => {\n  // Why.\n  it.each([1])('adds', () => b());\n});\n",
                "\n  it.skip.each(",
            ),
            ("T.java", "import a.B;\n\nclass T {\n    @Test\n    void adds() { b(); }\n}\n", "\")\n    @Test"),
            (
                "T.java",
                "import a.B;\n\nclass T {\n    class In {\n        @Test\n        void other() {}\n\n        @Test\n        void adds() {}\n    }\n}\n",
                "\")\n        @Test\n        void adds",
            ),
            ("T.kt", "import a.B\n\nclass T {\n    @Test\n    fun `adds`() {\n        b()\n    }\n}\n", "@Disabled(\""),
            (
                "T.kt",
                "class T : FunSpec({\n    test(\"adds\") {\n        b()\n    }\n})\n",
                "test(\"adds\").config(enabled = false) {",
            ),
        ];
        for (name, source, switch) in cases {
            let language = Language::of(name).unwrap();
            let file = TestFile::parse(language, source, "T").unwrap();
            let test = file.tests().next().unwrap();
            let (member, import) = disable(language, test, "adds", REASON).unwrap();
            let changed = TestFile::parse(language, &source.replace(&test.code.text, &member.code.text), "T").unwrap();
            let import = import.as_deref().filter(|it| !source.contains(it));
            let disabled = TestFile::parse(language, &changed.joined(import.as_slice(), &[]).source, "T").unwrap();

            assert!(disabled.is_well_formed && disabled.source.contains(switch), "{}", disabled.source);
            let again = disabled.tests().next().unwrap();
            assert_eq!((&again.name, reason(again).as_deref()), (&test.name, Some("it says '$5 \\u0022 */' only")));
            assert_eq!(enable(&disabled, |_| true), source);
            assert_eq!(enable(&disabled, |_| false), disabled.source);
        }
    }

    #[test]
    fn a_formatter_may_wrap_the_reason_and_a_test_that_a_person_skips_stays_skipped() {
        let skipped = "@pytest.mark.skip(reason=\"slow\")\r\ndef test_slow():\r\n    assert b()\r\n";
        let mark = format!("@pytest.mark.skip(\r\n    reason=\"{MARK}it \"\r\n    \"says so\",\r\n)\r\n");
        let file =
            |mark: &str| format!("import pytest\r\n\r\n{mark}def test_adds():\r\n    assert b()\r\n\r\n{skipped}");
        let parsed = TestFile::parse(Language::Python, &file(&mark), "").unwrap();

        assert_eq!(Vec::from_iter(parsed.tests().map(reason)), [Some("it says so".to_owned()), None]);
        assert_eq!(enable(&parsed, |_| true), file(""));
    }
}
