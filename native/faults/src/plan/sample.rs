//! A body to show people: every field that was seen, each on a line of its own, and no credential.

use antigen_engine::Secrets;
use antigen_engine::text::shortened;
use antigen_report::Line;

use crate::body::json::quote;
use crate::body::{FieldPath, Outline, Step};

const MAX_VALUE_LETTERS: usize = 80;

pub fn lines(outline: &Outline, secrets: &Secrets) -> Vec<Line> {
    let mut lines = Vec::new();
    add(outline, &FieldPath::default(), secrets, &mut lines);
    lines
}

fn add(outline: &Outline, field: &FieldPath, secrets: &Secrets, lines: &mut Vec<Line>) {
    let label = match field.0.last() {
        Some(Step::Key(key)) => format!("{}: ", quote(key)),
        Some(Step::DataKeys) => "\"*\": ".to_owned(),
        _ => String::new(),
    };
    let indent = "  ".repeat(field.0.len());
    let line = |text: &str| Line {
        text: secrets.mask(&format!("{indent}{label}{text}")),
        field: Some(secrets.mask(&field.to_string())),
    };
    let count = outline.children().len();
    if count == 0 {
        return lines.push(line(&shown(&outline.example, field, secrets)));
    }
    let (open, close) = if outline.elements().is_some() { ("[", "]") } else { ("{", "}") };
    lines.push(line(open));
    for (place, (step, child)) in outline.children().enumerate() {
        add(child, &field.then(step.clone()), secrets, lines);
        lines.last_mut().filter(|_| place + 1 < count).into_iter().for_each(|last| last.text.push(','));
    }
    lines.push(Line { text: format!("{indent}{close}"), field: None });
}

fn shown(example: &str, field: &FieldPath, secrets: &Secrets) -> String {
    let key = field.0.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
    if key.is_some_and(|key| Secrets::is_sensitive_name(key)) && !["null", "true", "false"].contains(&example) {
        return quote("***");
    }
    // A secret is known by its text, which JSON may spell with escapes.
    let Ok(text) = serde_json::from_str::<String>(example) else { return example.replace(char::is_whitespace, "") };
    quote(&shortened(&secrets.mask(&text), MAX_VALUE_LETTERS))
}
