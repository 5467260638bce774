//! The doc comments of a unit, each with the method that it describes.

use antigen_base::pattern;
use antigen_events::unit::{Lines, Method, Unit};
use tree_sitter::Node;

use crate::Language;
use crate::tree::{descendants, is_comment, text};

#[derive(Debug, Clone)]
pub struct DocComment<'u> {
    /// `None` for that of a type, a field or the file.
    pub method: Option<&'u Method>,
    pub lines: Lines,
    /// Without the marks of a comment.
    pub text: String,
}

/// Docstrings, and the comments that stand outside any method. Lines of comments that touch count as one comment.
pub fn doc_comments(unit: &Unit) -> Vec<DocComment<'_>> {
    let Some(tree) = Language::of(&unit.file).and_then(|it| it.parse(&unit.source)) else { return Vec::new() };
    let around = |line: u32| unit.methods.iter().rfind(|method| method.lines.range().contains(&line));
    let mut found: Vec<DocComment> = Vec::new();
    for node in descendants(tree.root_node()).filter(|it| is_comment(*it) || is_docstring(*it)) {
        let lines = Lines { first: node.start_position().row as u32 + 1, last: node.end_position().row as u32 + 1 };
        let (method, text) = (around(lines.first), without_marks(text(node, &unit.source)));
        match found.last_mut() {
            _ if !is_comment(node) => found.push(DocComment { method, lines, text }),
            _ if method.is_some() => {}
            Some(last) if last.method.is_none() && last.lines.last + 1 == lines.first => {
                (last.lines.last, last.text) = (lines.last, format!("{}\n{text}", last.text));
            }
            _ => found.push(DocComment { method, lines, text }),
        }
    }
    let source: Vec<&str> = unit.source.lines().collect();
    for comment in found.iter_mut().filter(|it| it.method.is_none()) {
        let after = source.iter().skip(comment.lines.last as usize);
        let decorators = after.take_while(|line| line.trim_start().starts_with('@')).count() as u32;
        let next = comment.lines.last + 1..=comment.lines.last + 1 + decorators;
        comment.method = unit.methods.iter().find(|method| next.contains(&method.lines.first));
    }
    found
}

fn is_docstring(node: Node) -> bool {
    let is_first = |it: &Node| std::iter::successors(it.prev_named_sibling(), Node::prev_named_sibling).all(is_comment);
    let holder =
        node.parent().filter(|it| it.kind() == "expression_statement" && is_first(it)).and_then(|it| it.parent());
    node.kind() == "string" && holder.is_some_and(|it| matches!(it.kind(), "block" | "module"))
}

fn without_marks(comment: &str) -> String {
    let marks = pattern!(r#"(?m)\A[rRuU]?("{3}|'{3}|["'])|("{3}|'{3}|\*+/)\z|^[ \t]*(/\*+|//+|#+|\*+ |\*+\r?$)"#);
    marks.replace_all(comment, "").lines().map(str::trim).collect::<Vec<_>>().join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read_unit;

    #[test]
    fn a_comment_belongs_to_the_method_that_it_describes() {
        let sources = [
            (
                "a.py",
                "\"\"\"Money.\"\"\"\n\n@cache\ndef tax(n):\n    \"\"\"A fifth,\n    rounded.\"\"\"\n    return n  # later\n",
            ),
            (
                "a.go",
                "// Money.\npackage a\n\n// A fifth,\n// rounded.\nfunc tax(n int) int {\n\t// later\n\treturn n\n}\n",
            ),
            ("a.ts", "// Money.\n\n/**\n * A fifth,\n * rounded.\n */\nexport const tax = (n: number) => n;\n"),
            (
                "A.java",
                "/** Money. */\nclass A {\n  /** A fifth,\n   * rounded. */\n  @Pure\n  int tax(int n) { return n; }\n}\n",
            ),
            ("A.kt", "// Money.\n\n/**\n * A fifth,\n * rounded.\n */\nfun tax(n: Int) = n\n"),
        ];
        for (file, source) in sources {
            let unit = read_unit(file, Language::of(file).unwrap(), source);
            let found = doc_comments(&unit);
            let found: Vec<_> = found.iter().map(|it| (it.method.map(|it| &*it.name), &*it.text)).collect();
            assert_eq!(found, [(None, "Money."), (Some("tax"), "A fifth,\nrounded.")], "{file}");
        }
    }
}
