//! A body to show people: every field that was seen, each on a line of its own. It shows no credential,
//! and only the type of what belongs to someone else.

use antigen_base::Secrets;
use antigen_base::text::shortened;
use antigen_report::Line;
use serde_json::Value;

use crate::body::{FieldPath, Outline, Step};
use crate::json::quote;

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
        text: secrets.mask_own_text(&format!("{indent}{label}{text}")),
        field: Some(secrets.mask_own_text(&field.to_string())),
    };
    let count = outline.children().len();
    if count == 0 {
        return lines.push(line(&shown(&outline.example, field, secrets)));
    }
    let (open, close) = if outline.elements().is_some() { ("[", "]") } else { ("{", "}") };
    lines.push(line(open));
    for (index, (step, child)) in outline.children().enumerate() {
        add(child, &field.then(step.clone()), secrets, lines);
        lines.last_mut().filter(|_| index + 1 < count).into_iter().for_each(|last| last.text.push(','));
    }
    lines.push(Line { text: format!("{indent}{close}"), field: None });
}

fn shown(example: &str, field: &FieldPath, secrets: &Secrets) -> String {
    let keys = field.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
    let (names, value) = (Vec::from_iter(keys), serde_json::from_str::<Value>(example).unwrap_or_default());
    let text = value.as_str().unwrap_or(example);
    match &value {
        Value::Number(_) if secrets.is_secret(&names, text) => quote("***"),
        Value::String(_) if secrets.is_foreign(&value) => quote("<string>"),
        Value::Number(_) if secrets.is_foreign(&value) => "<number>".to_owned(),
        Value::String(_) => quote(&shortened(&secrets.mask_field(&names, text), MAX_VALUE_LETTERS)),
        _ => example.replace(char::is_whitespace, ""),
    }
}
