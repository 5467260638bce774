//! The statements of a test, and what they assert.

use std::collections::BTreeSet;

use antigen_base::pattern;
use antigen_syntax::{Member, Role, SuiteFile};

use super::{statements, statuses};

/// Some statements of a file, followed by those of the file's helpers that they call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TestCode {
    statements: Vec<String>,
}

impl TestCode {
    pub fn of(test: &Member, class: &SuiteFile) -> Self {
        Self { statements: statements::of(test, class.language) }.with_helpers(class)
    }

    /// The statement on a line of `source`, which is the text of `class`. Lines are counted from 1.
    pub fn at_line(source: &str, line: usize, class: &SuiteFile) -> Self {
        Self { statements: statements::at_line(source, line, class.language).into_iter().collect() }.with_helpers(class)
    }

    /// One statement of RestAssured checks many fields. Only the check that has failed with `message` is kept.
    #[must_use]
    pub fn narrowed_by(&self, message: &str) -> Self {
        let Some(found) = pattern!(r"JSON path (.+) doesn't match").captures(message) else { return self.clone() };
        let path = format!("\"{}\"", &found[1]);
        let narrowed = |statement: &String| {
            let (start, checks) = statement.split_once(".then()")?;
            let check = checks.split(".body(").find(|check| check.contains(&path))?;
            Some(format!("{start}.then().body({check}"))
        };
        self.statements.iter().find_map(narrowed).map_or_else(|| self.clone(), |it| Self { statements: vec![it] })
    }

    fn with_helpers(mut self, class: &SuiteFile) -> Self {
        let mut helpers: Vec<&Member> = class.members.iter().filter(|member| member.role == Role::Helper).collect();
        while let Some(index) = helpers.iter().position(|helper| self.names().contains(helper.name.as_str())) {
            self.statements.extend(statements::of(helpers.remove(index), class.language));
        }
        self
    }

    /// The identifiers, and the words in strings.
    pub fn names(&self) -> BTreeSet<&str> {
        self.statements.iter().flat_map(|it| pattern!(r"\w+").find_iter(it)).map(|it| it.as_str()).collect()
    }

    /// The strings, with their quotes.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.statements.iter().flat_map(|it| pattern!(r#""(?:[^"\\]|\\.)*""#).find_iter(it)).map(|it| it.as_str())
    }

    /// Whether a string names this field: `"name"`, `"items[0].name"`, or a key in a JSON text.
    pub fn mentions(&self, field: &str) -> bool {
        let is_in =
            |literal: &str| literal.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).any(|it| it == field);
        self.literals().filter(|literal| !literal.starts_with("\"/")).any(is_in)
    }

    /// Whether it may fail on a field that it does not name.
    pub fn checks_a_whole_body(&self) -> bool {
        self.checks_a_schema() || self.literals().all(|literal| literal == "\"$\"")
    }

    fn checks_a_schema(&self) -> bool {
        let check = pattern!(r"\b((matches|expect)Schema|(assert|expect)Valid|assert_(schema|valid)|conformsTo)\(");
        self.statements.iter().any(|statement| check.is_match(statement))
    }

    pub fn without_spaces(&self) -> String {
        self.statements.iter().flat_map(|statement| statement.split_whitespace()).collect()
    }

    pub fn asserts(&self) -> bool {
        !self.value_assertions().is_empty() || !self.statuses().is_empty() || self.checks_a_schema()
    }

    /// The parts that assert on more than the status, or the schema as a whole.
    #[must_use]
    pub fn value_assertions(&self) -> Self {
        let assertion = |statement: &String| {
            let statement = pattern!(r#"\.body\(\s*matchesSchema\([^()]*\)\s*\)"#).replace_all(statement, "");
            let start = pattern!(
                r"\bassert[A-Z_]\w*\s*\(|^assert\b|^(await )?expect[\w.]*\(|(?s)\.then\(\).*\.(?:body|header)\([^)]"
            );
            let part = &statement[start.find(&statement)?.start()..];
            let is_of_schema =
                pattern!(r"^(assert|expect)_?(?i:schema|valid)\(|^assertThat\(\w+\)\s*\.conformsTo\([\w:]+\);")
                    .is_match(part);
            (!is_of_schema && !statuses::is_all_that_is_checked(part)).then(|| part.to_owned())
        };
        Self { statements: self.statements.iter().filter_map(assertion).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    pub fn expects(&self, status: u16) -> bool {
        self.statuses().iter().any(|(least, most)| (*least..=*most).contains(&status))
    }

    /// The status that it asks for last, if `actual` is none of those that it asks for.
    pub fn unmet_status(&self, actual: u16) -> Option<u16> {
        self.statuses().last().filter(|_| !self.expects(actual)).map(|(least, _)| *least)
    }

    fn statuses(&self) -> Vec<(u16, u16)> {
        statuses::expected_by(&self.statements)
    }

    /// Whether it is `failed` with another expected value in the `failing` statement: the same test, expecting the bug.
    pub fn is_rewrite_of(&self, failed: &Self, failing: &Self) -> bool {
        let Some(index) = failed.statements.iter().position(|it| Some(it) == failing.statements.first()) else {
            return false;
        };
        let start = |statement: &String| {
            let parts = statement.rsplit_once(" == ").filter(|_| statement.starts_with("assert "));
            parts.or(statement.rsplit_once('(')).map(|(start, _)| start.to_owned())
        };
        self.statements.get(..index) == Some(&failed.statements[..index])
            && self
                .statements
                .get(index)
                .is_some_and(|own| *own != failed.statements[index] && start(own) == start(&failed.statements[index]))
    }
}
