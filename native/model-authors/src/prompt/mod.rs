//! What a model is asked. The wording is in `prompts/`.
//!
//! Secrets are masked in each text that comes from outside, and not in the finished prompt: a password such as
//! `test` would otherwise take the output folder's path with it.

mod access;
mod feedback;

use std::path::Path;

use antigen_api::{Api, Setting};
use antigen_engine::{Brief, Error, Feedback, Layout, Result, Secrets, files};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};

const TEMPLATES: [(&str, &str); 7] = [
    ("access.md", include_str!("../../prompts/access.md")),
    ("custom.md", include_str!("../../prompts/custom.md")),
    ("debug.md", include_str!("../../prompts/debug.md")),
    ("feedback.md", include_str!("../../prompts/feedback.md")),
    ("placement.md", include_str!("../../prompts/placement.md")),
    ("requirements.md", include_str!("../../prompts/requirements.md")),
    ("task.md", include_str!("../../prompts/task.md")),
];
const SPEC: &str = "{SPEC_PATH}";
const REQUIREMENTS: &str = "{ADDITIONAL_REQUIREMENTS}";
const FEEDBACK: &str = "{FEEDBACK}";

/// What stays the same in every attempt's prompt.
pub struct Task<'a> {
    pub spec: &'a Path,
    pub requirements: &'a [String],
    pub layout: &'a Layout,
    pub api: &'a Api,
    /// The text of the user's `promptTemplate`.
    pub template: Option<&'a str>,
    pub secrets: &'a Secrets,
}

impl Task<'_> {
    /// `feedback` is newest first, and `report` is where the model can read the one that it mentions.
    pub fn prompt(&self, brief: &Brief, feedback: &[&Feedback], report: Option<&Path>) -> Result<String> {
        let describe = |feedback: &&Feedback| render("feedback.md", &feedback::facts(feedback, report, self.secrets));
        let feedback = feedback.iter().map(describe).collect::<Result<Vec<_>>>()?.join("\n\n");
        let requirements: Vec<String> = self.requirements.iter().map(|text| self.secrets.mask(text)).collect();
        let spec = self.spec.display().to_string();
        let existing = brief.previous.files.keys().filter(|name| !brief.kept.files.contains_key(*name));
        let mut facts = json!({
            "spec": spec,
            "project": self.layout.project.display().to_string(),
            "output": self.layout.output,
            "package": self.layout.package,
            "existing": existing.collect::<Vec<_>>(),
            "kept": brief.kept.files.keys().collect::<Vec<_>>(),
            "requirements": requirements,
            "feedback": feedback,
            "base_url": access::names(&Setting::base_url()),
            "default_base_url": self.api.default_base_url,
            "users": self.api.auth.users().map(|user| access::user(user, self.secrets)).collect::<Value>(),
            "values": self.api.values.iter().map(|value| access::given(value, self.secrets)).collect::<Value>(),
            "excluded": self.api.exclusions.rules().collect::<Vec<_>>(),
        });
        let Some(template) = self.template else { return render("task.md", &facts) };
        let requirements = requirements.iter().map(|text| format!("- {text}")).collect::<Vec<_>>().join("\n");
        let values = [(SPEC, spec.as_str()), (REQUIREMENTS, &requirements), (FEEDBACK, &feedback)];
        facts["text"] = fill(template.trim_end(), &values, self.secrets).into();
        facts["lacks_spec"] = (!template.contains(SPEC)).into();
        facts["lacks_requirements"] = (!template.contains(REQUIREMENTS)).into();
        facts["lacks_feedback"] = (!template.contains(FEEDBACK)).into();
        render("custom.md", &facts)
    }
}

pub fn read_template(path: &Path) -> Result<String> {
    let text = files::read_user_text(path, "prompt template")?;
    if text.trim().is_empty() {
        return Err(Error::bad_input(format!("The prompt template {} is empty", path.display()))
            .hint("Write the prompt in it, or remove `promptTemplate` to use Antigen's own."));
    }
    Ok(text)
}

pub fn debug_prompt(file: &str, package: &str) -> Result<String> {
    render("debug.md", &json!({"file": file, "package": package}))
}

/// One pass, so that a placeholder inside a value stays text. Other braces are the user's own and stay too.
fn fill(mut template: &str, values: &[(&str, &str)], secrets: &Secrets) -> String {
    let first = |text: &str| values.iter().filter_map(|(name, value)| Some((text.find(name)?, *name, *value))).min();
    let mut filled = String::new();
    while let Some((at, name, value)) = first(template) {
        filled += &secrets.mask(&template[..at]);
        filled += value;
        template = &template[at + name.len()..];
    }
    filled + &secrets.mask(template)
}

fn render(name: &str, facts: &Value) -> Result<String> {
    let attempt = || {
        let mut environment = minijinja::Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
        TEMPLATES.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template(name)?.render(Serde(facts))
    };
    let text =
        attempt().map_err(|cause| Error::unavailable(format!("Cannot build the prompt from {name}: {cause}")))?;
    Ok(text.trim_end().replace("\n\n\n", "\n\n"))
}

#[cfg(test)]
mod tests;
