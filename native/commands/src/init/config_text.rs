//! The text of a new antigen.yml.

use std::path::Path;

use antigen_base::{Error, Result, files};
use antigen_config::{SpecSource, SuiteLanguage};
use antigen_openapi::{Credential, Spec};
use serde_json::json;

pub struct NewConfig<'a> {
    pub source: Option<SpecSource>,
    pub spec: Option<&'a Spec>,
    pub base_url: Option<String>,
    pub server: &'a [String],
    /// Only where it is not the one that the project suggests.
    pub language: Option<SuiteLanguage>,
}

impl NewConfig<'_> {
    pub fn text(&self, project: &Path) -> Result<String> {
        let address = self.source.as_ref().map(|source| match source {
            SpecSource::File(file) => {
                let file = files::resolve(file).unwrap_or(file.clone());
                let near = pathdiff::diff_paths(&file, project).filter(|it| !it.starts_with("../.."));
                files::slashed(&near.unwrap_or(file))
            }
            SpecSource::Url(url) => url.clone(),
        });
        let auth = match self.spec.iter().flat_map(|it| &it.operations).find_map(|it| it.credentials.first()) {
            Some(Credential::Basic) => r#"basic: {user: qa, password: "${env:QA_PASSWORD}"}"#.to_owned(),
            Some(Credential::Header { name, .. }) => {
                format!(r#"apiKey: {{name: {}, value: "${{env:QA_KEY}}"}}"#, scalar(name))
            }
            _ => "bearer: ${env:QA_TOKEN}".to_owned(),
        };
        let facts = minijinja::context! {
            spec => address.as_deref().map(scalar),
            base_url => self.base_url.as_deref().map(scalar),
            server => self.server.join("\n  "),
            language => self.language.map(SuiteLanguage::as_str),
            auth,
        };
        let text = minijinja::Environment::new().render_str(include_str!("../../templates/antigen.yml"), facts);
        text.map(|text| text + "\n").map_err(|cause| Error::unavailable(format!("Cannot make antigen.yml: {cause}")))
    }
}

/// In quotes where YAML could take it for anything but text.
pub fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "./:_-".contains(letter));
    if is_plain { text.to_owned() } else { json!(text).to_string() }
}

pub fn list(words: &[String]) -> String {
    // In a list, some readers of YAML take a colon for the end of a key.
    let item = |word: &String| if word.contains(':') { json!(word).to_string() } else { scalar(word) };
    format!("[{}]", words.iter().map(item).collect::<Vec<_>>().join(", "))
}
