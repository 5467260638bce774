//! How a module's tests are written: with which libraries, and in which style.

use std::collections::BTreeMap;

use antigen_runner::units::Conventions;
use antigen_runner::units::commonest;
use antigen_syntax::{Language, TestFile};

use crate::units::libraries::Libraries;

pub const LABEL: &str = "Records of today's behaviour";

/// Enough to show a style.
const EXAMPLE_LINES: usize = 30;

#[derive(Debug, Clone)]
pub struct Style {
    pub language: Language,
    /// That of Kotest, if it is the framework.
    pub spec: Option<String>,
    pub assertions: &'static str,
    pub mocks: Option<&'static str>,
    pub naming: Naming,
    /// `should`, `test`, or nothing.
    pub prefix: &'static str,
    /// Of a class's name.
    pub suffix: &'static str,
    /// One level of indentation.
    pub indent: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Camel,
    /// `parse_returnsNull_whenEmpty`
    Parts,
    Snake,
    Sentence,
}

impl Style {
    pub fn learn(language: Language, tests: &[(String, TestFile)], libraries: &Libraries) -> Self {
        let tests: Vec<&TestFile> = tests
            .iter()
            .filter(|(file, it)| Language::of(file) == Some(language) && it.tests().next().is_some())
            .map(|(_, it)| it)
            .collect();
        let is_kotlin = language == Language::Kotlin;
        let assertions = [
            ("Kotest", "kotest-assertions-core", "io.kotest.matchers", is_kotlin),
            ("kotlin.test", "kotlin-test", "kotlin.test.assert", is_kotlin),
            ("AssertJ", "assertj-core", "org.assertj", true),
            ("JUnit", "junit-jupiter-api", "jupiter.api.Assertions", true),
        ];
        let users =
            |package: &str| tests.iter().filter(|it| it.imports.iter().any(|import| import.contains(package))).count();
        let available = assertions.into_iter().filter(|(_, library, _, suits)| *suits && libraries.has(library));
        let has_kotest = is_kotlin && libraries.has("kotest-framework-engine");
        let names = || tests.iter().flat_map(|it| it.tests()).map(|test| test.name.as_str());
        let naming = |name: &str| match (name.contains(' '), name.contains('_'), name == name.to_lowercase()) {
            (true, ..) => Naming::Sentence,
            (_, true, true) => Naming::Snake,
            (_, true, false) => Naming::Parts,
            _ => Naming::Camel,
        };
        let mocks = if is_kotlin { ("MockK", "mockk") } else { ("Mockito", "mockito-core") };
        Self {
            language,
            spec: commonest(tests.iter().map(|it| it.spec.clone()))
                .unwrap_or(Some("FunSpec".to_owned()))
                .filter(|_| has_kotest),
            assertions: available
                .rev()
                .max_by_key(|(_, _, package, _)| users(package))
                .map_or("JUnit", |(name, ..)| name),
            mocks: libraries.has(mocks.1).then_some(mocks.0),
            naming: commonest(names().map(naming)).unwrap_or(if is_kotlin { Naming::Sentence } else { Naming::Camel }),
            prefix: commonest(
                names().map(|name| ["should", "test"].into_iter().find(|it| name.starts_with(it)).unwrap_or("")),
            )
            .unwrap_or(""),
            suffix: commonest(
                tests.iter().filter_map(|it| ["Test", "Tests", "Spec"].into_iter().find(|end| it.name.ends_with(end))),
            )
            .unwrap_or("Test"),
            indent: commonest(tests.iter().map(|it| it.indent.as_str())).unwrap_or("    ").to_owned(),
        }
    }

    pub fn conventions(&self, tests: &[(String, TestFile)], libraries: &Libraries) -> Conventions {
        let present = |options: &[(&'static str, &str)]| {
            options.iter().filter(|(_, it)| libraries.has(it)).map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
        };
        let is_used = |name: &&str| {
            tests.iter().any(|(_, it)| {
                it.head.names.contains(*name) || it.members.iter().any(|member| member.code.names.contains(*name))
            })
        };
        let fixtures = [
            "BeforeEach",
            "BeforeTest",
            "Mock",
            "InjectMocks",
            "MockK",
            "Nested",
            "ParameterizedTest",
            "DisplayName",
            "TempDir",
        ];
        let base = |(_, test): &(String, TestFile)| {
            let parent = test
                .head
                .text
                .rsplit_once(&format!("class {}", test.name))?
                .1
                .trim_start()
                .strip_prefix(if self.language == Language::Java { "extends" } else { ":" })?;
            Some(parent.trim_start().split(|letter: char| !letter.is_alphanumeric()).next()?.to_owned())
                .filter(|_| test.spec.is_none())
        };
        let mut bases: Vec<String> = tests.iter().filter_map(base).collect();
        bases.sort();
        bases.dedup();
        let junit = present(&[("JUnit 5", "junit-jupiter-api"), ("JUnit 4", "junit")]);
        let properties = present(&[("jqwik", "jqwik-api"), ("jqwik", "jqwik"), ("Kotest property", "kotest-property")]);
        let slices = present(&[("MockMvc", "spring-test"), ("Ktor test host", "ktor-server-test-host")]);
        let example = title(self, &["total", "return", "zero when cart is empty"]);
        let facts = [
            ("language", self.language.title().to_owned()),
            ("framework", self.spec.as_ref().map_or(junit, |spec| format!("Kotest, {spec}"))),
            ("assertions", self.assertions.to_owned()),
            ("mocks", self.mocks.map_or_else(|| present(&[("Mockito", "mockito-core")]), str::to_owned)),
            ("names", format!("like Cart{} and {example}", self.suffix)),
            (
                "fixtures",
                fixtures.into_iter().filter(is_used).map(|it| format!("@{it}")).collect::<Vec<_>>().join(", "),
            ),
            ("base_classes", bases.join(", ")),
            (
                "layers",
                present(&[
                    ("Spring", "spring-core"),
                    ("Jakarta EE", "jakarta.jakartaee-api"),
                    ("Jakarta REST", "jakarta.ws.rs-api"),
                    ("Ktor", "ktor-server-core"),
                ]),
            ),
            ("properties", properties.split(", ").next().unwrap_or_default().to_owned()),
            ("integration", slices.clone()),
            ("architecture", present(&[("ArchUnit", "archunit")])),
        ];
        let facts: BTreeMap<_, _> = facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect();
        Conventions::new(facts, self.example(tests))
    }

    /// The head and first members of the person's class that has the most tests.
    fn example(&self, tests: &[(String, TestFile)]) -> Option<String> {
        let own = tests
            .iter()
            .filter(|(file, it)| Language::of(file) == Some(self.language) && !it.head.text.contains(LABEL));
        let (_, test) = own.filter(|(_, it)| it.tests().next().is_some()).max_by_key(|(_, it)| it.tests().count())?;
        let first = test.members.iter().position(|it| it.role == antigen_syntax::Role::Test)?;
        let code = test.members[..=first].iter().map(|it| it.code.text.as_str()).collect::<Vec<_>>().join("\n");
        let lines: Vec<&str> = code.lines().collect();
        Some(format!(
            "{}\n{}\n}}",
            test.head.text.trim(),
            lines[lines.len().saturating_sub(EXAMPLE_LINES)..].join("\n")
        ))
    }
}

/// A test's name, from a subject, a verb and the rest.
pub fn title(style: &Style, [subject, verb, rest]: &[&str; 3]) -> String {
    let (outcome, condition) = [" when ", " after ", " for "]
        .iter()
        .filter_map(|word| format!(" {rest}").find(word))
        .min()
        .map_or((*rest, ""), |at| rest.split_at(at));
    let does = match verb.strip_suffix("fy") {
        Some(stem) => format!("{stem}fies {outcome}"),
        None => format!("{verb}{} {outcome}", if verb.ends_with('h') { "es" } else { "s" }),
    };
    let parts = match style.prefix {
        "should" => [format!("should {verb} {outcome}"), format!("on {subject}"), condition.to_owned()],
        prefix => [format!("{prefix} {subject}"), does, condition.to_owned()],
    };
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let camel = |text: &str| {
        let capital = |(path, word): (usize, &String)| {
            if path == 0 || !word.is_char_boundary(1) { word.clone() } else { word[..1].to_uppercase() + &word[1..] }
        };
        words(text).iter().enumerate().map(capital).collect::<String>()
    };
    match style.naming {
        _ if style.spec.is_some() => words(&parts.join(" ")).join(" "),
        Naming::Sentence if style.language == Language::Kotlin => words(&parts.join(" ")).join(" "),
        Naming::Snake => words(&parts.join(" ")).join("_"),
        Naming::Parts => {
            parts.iter().map(|part| camel(part)).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
        }
        Naming::Camel | Naming::Sentence => camel(&parts.join(" ")),
    }
}
