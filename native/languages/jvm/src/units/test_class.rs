//! Puts the explorer's tests into a class, in the project's style.

use std::collections::BTreeSet;

use antigen_runner::units::{Recording, TestLocation};
use antigen_syntax::{Language, TestFile};

use crate::units::conventions::{LABEL, Style, title};

const MAX_WIDTH: usize = 120;
/// Kotest's styles that take a test at the top of a spec, each with what comes before and after the test's name.
const SPECS: [(&str, &str, &str); 5] = [
    ("FunSpec", "test(", ")"),
    ("StringSpec", "", ""),
    ("FreeSpec", "", ""),
    ("ShouldSpec", "should(", ")"),
    ("DescribeSpec", "it(", ")"),
];
/// A class that has one of these starts more than a unit.
const HEAVY: [&str; 6] =
    ["SpringBootTest", "WebMvcTest", "WebFluxTest", "DataJpaTest", "Testcontainers", "QuarkusTest"];

/// As `WrittenTest.java` sends it.
pub struct Recorded {
    /// A subject, a verb and the rest.
    pub title: [String; 3],
    pub throws: String,
    pub is_deprecated: bool,
    pub is_main_path: bool,
    pub imports: String,
    /// Declarations that other tests may share.
    pub fixture: String,
    pub body: String,
    /// The sentence of a doc comment that it follows. Empty for a record of what the code did.
    pub source: String,
}

pub fn can_join(test: &TestFile) -> bool {
    let is_junit_4 = test
        .imports
        .iter()
        .any(|it| it.trim_end_matches(';').ends_with(" org.junit.Test") || it.contains("junit.framework"));
    test.is_well_formed
        && !is_junit_4
        && !test.head.text.contains("abstract class")
        && !HEAVY.iter().any(|name| test.head.names.contains(*name))
        && test.spec.as_ref().is_none_or(|spec| SPECS.iter().any(|(name, ..)| name == spec))
}

pub fn assemble(
    tests: &[Recorded],
    helpers: &[String],
    unit: &str,
    test_location: &TestLocation,
    style: &Style,
) -> Recording {
    if tests.is_empty() {
        return Recording::default();
    }
    let is_java = test_location.language == Language::Java;
    let spec = test_location.existing.as_ref().map_or(style.spec.as_ref(), |existing| existing.spec.as_ref());
    let spec = spec.map(|spec| SPECS.into_iter().find(|(name, ..)| name == spec).unwrap_or(SPECS[0]));
    let style = &Style { spec: spec.map(|(name, ..)| name.to_owned()), ..style.clone() };
    let indented = |code: &str, levels| indented(code, levels, &style.indent);
    let field = |line: &str| format!("private {}{line}", if is_java { "final " } else { "" });
    // A spec has one instance for all its tests, and so no fresh mocks. A person's class has fields of its own.
    let is_free = |fixture: &&str| {
        let holds = |existing: &TestFile| {
            let bare = |code: &str| code.split_whitespace().collect::<String>();
            fixture.lines().all(|line| existing.members.iter().any(|it| bare(&it.code.text) == bare(&field(line))))
        };
        spec.is_none() && test_location.existing.as_ref().is_none_or(holds)
    };
    let fixtures = tests.iter().map(|test| test.fixture.as_str()).filter(|it| !it.is_empty()).filter(is_free);
    let shared =
        fixtures.max_by_key(|fixture| tests.iter().filter(|test| test.fixture == *fixture).count()).unwrap_or_default();
    let is_labelled = test_location.existing.as_ref().is_none_or(|existing| existing.head.text.contains(LABEL));

    let name_of = |test: &Recorded| title(style, &[&test.title[0], &test.title[1], &test.title[2]]);
    let method = |test: &Recorded| {
        let name = name_of(test);
        let throws = if test.throws.is_empty() { String::new() } else { format!(" throws {}", test.throws) };
        let head = match spec {
            Some((_, before, after)) => format!("{before}\"{name}\"{after} {{"),
            None if !is_java => {
                format!("@Test\nfun {}() {{", if name.contains(' ') { format!("`{name}`") } else { name })
            }
            None => format!(
                "@Test\n{}void {name}(){throws} {{",
                if test.is_deprecated { "@SuppressWarnings(\"deprecation\")\n" } else { "" }
            ),
        };
        let own = test.fixture.lines().filter(|_| test.fixture != shared);
        let body: String = own.chain(test.body.lines()).map(|line| indented(&wrapped(line, is_java), 2)).collect();
        let label = match &*test.source {
            "" if is_labelled => String::new(),
            "" => "// Records today's behaviour.\n".to_owned(),
            sentence => format!("// {}\n", sentence.replace('\\', " ")),
        };
        format!("\n{}{body}{}", indented(&format!("{label}{head}"), 1), indented("}", 1))
    };
    let framework = match spec {
        Some((name, ..)) => format!("io.kotest.core.spec.style.{name}"),
        None if style.assertions == "kotlin.test" => "kotlin.test.Test".to_owned(),
        None => "org.junit.jupiter.api.Test".to_owned(),
    };
    let imports: BTreeSet<&str> = tests.iter().flat_map(|test| test.imports.lines()).chain([&*framework]).collect();
    let imports: String =
        imports.iter().map(|import| format!("import {import}{}\n", test_location.language.terminator())).collect();
    let (opening, closing) = spec.map_or((" {".to_owned(), "}"), |(name, ..)| (format!(" : {name}({{"), "})"));
    let fields: String = shared.lines().map(|line| indented(&wrapped(&field(line), is_java), 1)).collect();
    let member = |code: &String| {
        format!("\n{}", indented(&code.lines().map(|line| wrapped(line, is_java)).collect::<Vec<_>>().join("\n"), 1))
    };
    let set_up: String = helpers.iter().filter(|code| code.starts_with('@')).map(member).collect();
    let helpers: String = helpers.iter().filter(|code| !code.starts_with('@')).map(member).collect();
    let source = format!(
        "{imports}\n/** {LABEL}: Antigen ran {unit} and wrote down what it did, right or wrong. */\nclass {}{opening}\n{fields}{set_up}{}{helpers}{closing}\n",
        test_location.class,
        tests.iter().map(method).collect::<String>()
    );
    Recording {
        source,
        tests: tests.iter().map(name_of).collect(),
        main_paths: tests.iter().filter(|test| test.is_main_path).map(name_of).collect(),
    }
}

/// The explorer indents a line that goes on from the one before by four spaces a level.
fn indented(code: &str, levels: usize, indent: &str) -> String {
    let line = |line: &str| match line.trim_start_matches("    ") {
        "" => "\n".to_owned(),
        rest => format!("{}{rest}\n", indent.repeat(levels + (line.len() - rest.len()) / 4)),
    };
    code.split('\n').map(line).collect()
}

/// Breaks a long statement before each call of its chain, or else before its outermost arguments.
fn wrapped(line: &str, is_java: bool) -> String {
    let breaks = if fits(line) { Vec::new() } else { outermost_breaks(line) };
    let Some(&first) = breaks.first() else { return line.to_owned() };
    let margin =
        format!("{}{}", &line[..line.len() - line.trim_start().len()], " ".repeat(if is_java { 8 } else { 4 }));
    let is_one_more_enough = line[..first].ends_with('(') && fits(&format!("{margin}{}", &line[first..]));
    let breaks = if is_one_more_enough { &breaks[..1] } else { &breaks[..] };
    let ends = breaks.iter().copied().skip(1).chain([line.len()]);
    let rest = breaks.iter().zip(ends).map(|(start, end)| format!("{margin}{}", line[*start..end].trim()));
    let pieces = [line[..first].to_owned()].into_iter().chain(rest);
    pieces.map(|piece| wrapped(&piece, is_java)).collect::<Vec<_>>().join("\n")
}

/// A statement stands two levels deep in its class.
fn fits(line: &str) -> bool {
    line.len() + 8 <= MAX_WIDTH
}

/// The offsets of the links of its outermost chain, or of the items of its last outermost list.
fn outermost_breaks(line: &str) -> Vec<usize> {
    let (mut opened, mut quote, mut previous, mut is_escaped) = (Vec::new(), None, ' ', false);
    // Each with its depth, and for an item of a list, where that list starts.
    let mut breaks: Vec<(usize, usize, Option<usize>)> = Vec::new();
    for (at, letter) in line.char_indices() {
        match (quote, letter) {
            (Some(open), _) if letter == open && !is_escaped => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(' | '{' | '<') if letter != '<' || previous.is_alphabetic() => opened.push(at + 1),
            (None, ')' | '}') => _ = opened.pop(),
            (None, '>') if opened.last().is_some_and(|start| line[..*start].ends_with('<')) => _ = opened.pop(),
            (None, '.') if previous == ')' => breaks.push((at, opened.len(), None)),
            (None, ' ') if previous == ',' && opened.last().is_some_and(|start| !line[..*start].ends_with('<')) => {
                breaks.push((at, opened.len(), opened.last().copied()));
            }
            _ => {}
        }
        (is_escaped, previous) = (letter == '\\' && !is_escaped, letter);
    }
    let Some(&(_, depth, list)) = breaks.iter().rev().min_by_key(|(_, depth, list)| (*depth, list.is_none())) else {
        return Vec::new();
    };
    list.into_iter().chain(breaks.iter().filter(|it| (it.1, it.2) == (depth, list)).map(|it| it.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stub_is_broken_before_its_answer_and_then_before_its_arguments() {
        let (method, text) = ("m".repeat(80), format!("\"{}, \"", "t".repeat(20)));
        let line = format!("when(store.{method}({text}, {text})).thenReturn(null);");
        let expected = format!("when(store.{method}(\n        {text}, {text}))\n        .thenReturn(null);");
        assert_eq!(wrapped(&line, true), expected);
    }

    #[test]
    fn arguments_that_fit_no_line_get_one_each() {
        let name = "n".repeat(60);
        let line = format!("Map<String, Item> items = make({name}, {name});");
        assert_eq!(wrapped(&line, false), format!("Map<String, Item> items = make(\n    {name},\n    {name});"));
    }

    #[test]
    fn a_long_line_with_no_place_to_break_stays_whole() {
        let line = format!("call(\"{}\");", "a, b).c ".repeat(30));
        assert_eq!(wrapped(&line, true), line);
    }
}
