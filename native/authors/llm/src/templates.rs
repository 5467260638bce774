//! Fills Antigen's templates, and the user's.

use std::path::Path;

use antigen_base::{Error, Result, files};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};

const TEMPLATES: [(&str, &str); 10] = [
    ("access.md", include_str!("../prompts/access.md")),
    ("assignment.md", include_str!("../prompts/assignment.md")),
    ("debug.md", include_str!("../prompts/debug.md")),
    ("feedback.md", include_str!("../prompts/feedback.md")),
    ("nudge.md", include_str!("../prompts/nudge.md")),
    ("prefix.md", include_str!("../prompts/prefix.md")),
    ("task.md", include_str!("../prompts/task.md")),
    ("unit-class.md", include_str!("../prompts/unit-class.md")),
    ("unit-prefix.md", include_str!("../prompts/unit-prefix.md")),
    ("values.md", include_str!("../prompts/values.md")),
];

pub fn read_template(path: &Path) -> Result<String> {
    let text = files::read_user_text(path, "prompt template")?;
    if text.trim().is_empty() {
        return Err(Error::bad_input(format!("The prompt template {} is empty", path.display()))
            .hint("Write the prompt in it, or remove `promptTemplate` to use Antigen's own."));
    }
    Ok(text)
}

/// One pass, so that a placeholder inside a value stays text. Other braces are the user's own and stay too.
pub fn fill(mut template: &str, values: &[(&str, &str)]) -> String {
    let first = |text: &str| values.iter().filter_map(|(name, value)| Some((text.find(name)?, *name, *value))).min();
    let mut filled = String::new();
    while let Some((at, name, value)) = first(template) {
        filled += &template[..at];
        filled += value;
        template = &template[at + name.len()..];
    }
    filled + template
}

pub fn render(name: &str, facts: &Value) -> Result<String> {
    let attempt = || {
        let mut environment = minijinja::Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
        TEMPLATES.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template(name)?.render(Serde(facts))
    };
    let text =
        attempt().map_err(|cause| Error::unavailable(format!("Cannot build the prompt from {name}: {cause}")))?;
    Ok(text.trim().replace("\n\n\n", "\n\n"))
}

/// What is added to a prompt whose reply was of no use.
pub fn nudge(was_cut_off: bool, language: antigen_syntax::Language) -> Result<String> {
    let holder = if language.is_jvm() { "class" } else { "test file" };
    render("nudge.md", &json!({"was_cut_off": was_cut_off, "holder": holder, "language": language.title()}))
}
