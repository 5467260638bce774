//! Changes that any server may make at any time. A test that fails on one is brittle.

use super::Outline;
use crate::json::{Document, Node, Value};

const NEW_MEMBER: &str = "\"antigenNewField\":\"harmless\"";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harmless {
    KeyOrder,
    WhiteSpace,
    NewField,
}

impl Harmless {
    pub const ALL: [Self; 3] = [Self::KeyOrder, Self::WhiteSpace, Self::NewField];

    /// Completes "fails when …".
    pub fn description(self) -> &'static str {
        match self {
            Self::KeyOrder => "the keys of a reply come in another order",
            Self::WhiteSpace => "the white space of a reply changes",
            Self::NewField => "a reply gains a field",
        }
    }

    pub fn apply(changes: &[Self], body: &Document, outline: &Outline) -> Option<String> {
        let text = Rewriter { changes, body }.rewrite(&body.root, Some(outline));
        body.edited(vec![(body.root.span.clone(), text)])
    }
}

struct Rewriter<'a> {
    changes: &'a [Harmless],
    body: &'a Document<'a>,
}

impl Rewriter<'_> {
    fn rewrite(&self, node: &Node, outline: Option<&Outline>) -> String {
        let text = self.body.text;
        let padding = if self.changes.contains(&Harmless::WhiteSpace) { "\n  " } else { "" };
        // The old range of each child, and its new text.
        let (spans, mut parts): (Vec<_>, Vec<_>) = match &node.value {
            Value::Object(members) => members
                .iter()
                .map(|member| {
                    let label = &text[member.key_span.start..member.node.span.start];
                    let value = self.rewrite(&member.node, outline.and_then(|outline| outline.member(&member.key)));
                    (member.key_span.start..member.node.span.end, format!("{label}{padding}{value}"))
                })
                .unzip(),
            _ => (node.elements().iter())
                .map(|element| (element.span.clone(), self.rewrite(element, outline.and_then(Outline::elements))))
                .unzip(),
        };
        if node.is_object() && self.changes.contains(&Harmless::KeyOrder) {
            parts.reverse();
        }
        let (mut result, mut copied) = (String::new(), node.span.start);
        for (span, part) in spans.iter().zip(&parts) {
            result.extend([&text[copied..span.start], padding, part]);
            copied = span.end;
        }
        let is_open = !node.members().is_empty() && outline.is_some_and(|outline| outline.is_open);
        if is_open && self.changes.contains(&Harmless::NewField) {
            result.extend([",", NEW_MEMBER]);
        }
        result + &text[copied..node.span.end]
    }
}

#[cfg(test)]
mod tests {
    use antigen_openapi::Shape;

    use super::*;

    const BODY: &str = r#"{"a": 1.50, "b": [{"c":1,"d":2},3]}"#;

    fn changed(changes: &[Harmless]) -> String {
        let body = Document::parse(BODY.as_bytes()).unwrap();
        let outline = Outline::of_bodies(&[&body], &Shape::unknown(), &Default::default());
        Harmless::apply(changes, &body, &outline).unwrap()
    }

    #[test]
    fn each_change_makes_that_change_alone() {
        assert_eq!(changed(&[]), BODY);
        assert_eq!(changed(&[Harmless::KeyOrder]), r#"{"b": [{"d":2,"c":1},3], "a": 1.50}"#);
        assert_eq!(
            changed(&[Harmless::NewField]),
            r#"{"a": 1.50, "b": [{"c":1,"d":2},3],"antigenNewField":"harmless"}"#
        );
        let spaced = changed(&[Harmless::WhiteSpace]);
        assert_ne!(spaced, BODY);
        assert_eq!(spaced.replace("\n  ", ""), BODY);
    }
}
