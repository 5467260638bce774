//! The statements of a test, and what they assert.

use std::collections::BTreeSet;

use antigen_base::pattern;
use antigen_syntax::tree::{descendants, parse, text};
use antigen_syntax::{Class, Member, Role};

const STATEMENTS: [&str; 3] = ["expression_statement", "local_variable_declaration", "return_statement"];

/// Some statements of a class, followed by those of the class's helpers that they call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TestCode {
    statements: Vec<String>,
}

impl TestCode {
    pub fn of(test: &Member, class: &Class) -> Self {
        Self { statements: statements_of(test) }.with_helpers(class)
    }

    /// The statement on a line of `source`, which is the text of `class`. Lines are counted from 1.
    pub fn at_line(source: &str, line: usize, class: &Class) -> Self {
        let statement = parse(source).and_then(|tree| {
            let on_line = descendants(tree.root_node()).filter(|node| {
                let rows = node.start_position().row + 1..=node.end_position().row + 1;
                STATEMENTS.contains(&node.kind()) && rows.contains(&line)
            });
            on_line.last().map(|node| text(node, source).to_owned())
        });
        Self { statements: statement.into_iter().collect() }.with_helpers(class)
    }

    fn with_helpers(mut self, class: &Class) -> Self {
        let mut helpers: Vec<&Member> = class.members.iter().filter(|member| member.role == Role::Helper).collect();
        while let Some(index) = helpers.iter().position(|helper| self.names().contains(helper.name.as_str())) {
            self.statements.extend(statements_of(helpers.remove(index)));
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

    pub fn asserts(&self) -> bool {
        !self.value_assertions().statements.is_empty() || !self.statuses().is_empty()
    }

    /// The parts that assert on more than the status, or the schema as a whole.
    #[must_use]
    pub fn value_assertions(&self) -> Self {
        let assertion = |statement: &String| {
            let part = &statement
                [pattern!(r"\bassert[A-Z]\w*\s*\(|(?s)\.then\(\).*\.(?:body|header)\(").find(statement)?.start()..];
            let is_general =
                pattern!(r"^assert\w*\([^;]*[sS]tatusCode\(\)|^assertThat\(\w+\)\s*\.conformsTo\([\w:]+\);")
                    .is_match(part);
            (!is_general).then(|| part.to_owned())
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

    /// Each as its lowest and highest value.
    fn statuses(&self) -> Vec<(u16, u16)> {
        let code = self.statements.concat();
        let check = pattern!(
            r"\.expect(Success|Refusal)\(|(?:\.expect|[sS]tatusCode)\((?:\)\)\s*\.\w+\(|\w+\()*\s*([1-5]\d\d)\b|\b([1-5]\d\d),[^;]*[sS]tatusCode\(\)"
        );
        let range = |found: regex::Captures| match found.get(1).map(|it| it.as_str()) {
            Some("Success") => Some((200, 299)),
            Some(_) => Some((400, 499)),
            None => found.get(2).or(found.get(3))?.as_str().parse().ok().map(|status| (status, status)),
        };
        let mut statuses: Vec<_> = check.captures_iter(&code).filter_map(range).collect();
        // A helper may take the status as its last argument.
        if pattern!(r"(?:\.expect|statusCode)\([a-z]\w*\)").is_match(&code) {
            let arguments = pattern!(r"\b([2-5]\d\d)\)").captures_iter(&code);
            statuses.extend(arguments.filter_map(|it| it[1].parse().ok()).map(|status: u16| (status, status)));
        }
        statuses
    }

    /// Whether it is `failed` with another last argument in the `failing` statement: the same test, expecting the bug.
    pub fn is_rewrite_of(&self, failed: &Self, failing: &Self) -> bool {
        let Some(index) = failed.statements.iter().position(|it| Some(it) == failing.statements.first()) else {
            return false;
        };
        let start = |statement: &String| statement.rsplit_once('(').map(|(start, _)| start.to_owned());
        self.statements.get(..index) == Some(&failed.statements[..index])
            && self
                .statements
                .get(index)
                .is_some_and(|own| *own != failed.statements[index] && start(own) == start(&failed.statements[index]))
    }
}

fn statements_of(member: &Member) -> Vec<String> {
    let source = format!("class Holder {{\n{}\n}}", member.code.text);
    let Some(tree) = parse(&source) else { return Vec::new() };
    let statements = descendants(tree.root_node()).filter(|node| STATEMENTS.contains(&node.kind()));
    statements.map(|node| text(node, &source).to_owned()).collect()
}
