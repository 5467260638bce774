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
    let helpers: String = helpers
        .iter()
        .map(|code| {
            format!(
                "\n{}",
                indented(&code.lines().map(|line| wrapped(line, is_java)).collect::<Vec<_>>().join("\n"), 1)
            )
        })
        .collect();
    let source = format!(
        "{imports}\n/** {LABEL}: Antigen ran {unit} and wrote down what it did, right or wrong. */\nclass {}{opening}\n{fields}{}{helpers}{closing}\n",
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

/// Breaks a long statement before each call of its chain, or else between its outermost arguments.
fn wrapped(line: &str, is_java: bool) -> String {
    if line.len() + 8 <= MAX_WIDTH {
        return line.to_owned();
    }
    let (mut depth, mut quote, mut previous, mut is_escaped) = (0_usize, None, ' ', false);
    // Each with its depth, and whether it is a link of a chain.
    let mut breaks: Vec<(usize, usize, bool)> = Vec::new();
    for (at, letter) in line.char_indices() {
        match (quote, letter) {
            (Some(open), _) if letter == open && !is_escaped => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(' | '{') => depth += 1,
            (None, ')' | '}') => depth = depth.saturating_sub(1),
            (None, '.') if previous == ')' => breaks.push((at, depth, true)),
            (None, ' ') if previous == ',' && depth > 0 => breaks.push((at, depth, false)),
            _ => {}
        }
        (is_escaped, previous) = (letter == '\\' && !is_escaped, letter);
    }
    let outermost = breaks.iter().map(|(_, depth, is_link)| (*depth, *is_link)).min();
    let paths = breaks.iter().filter(|(_, depth, is_link)| Some((*depth, *is_link)) == outermost).map(|(at, ..)| *at);
    let ends: Vec<usize> = [0].into_iter().chain(paths).chain([line.len()]).collect();
    let margin = &line[..line.len() - line.trim_start().len()];
    let pieces: Vec<&str> = ends.windows(2).map(|piece| line[piece[0]..piece[1]].trim()).collect();
    format!("{margin}{}", pieces.join(&format!("\n{margin}{}", if is_java { "        " } else { "    " })))
}
