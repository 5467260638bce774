//! The file that `--save` writes. It is Antigen's own, so that no person's comments are ever rewritten.

use std::path::PathBuf;

use antigen_base::{Error, Result, files};
use serde_json::{Value, json};

use super::Connection;
use crate::AuthorName;
use crate::reader::{Environment, user_folder};
use crate::schema::FORMAT_VERSION;

pub fn saved_file(environment: Environment) -> Option<PathBuf> {
    Some(user_folder(environment)?.join("llm.json"))
}

/// Adds to what is saved for this protocol, and replaces what is saved for another.
pub fn save(protocol: AuthorName, given: &Connection, environment: Environment) -> Result<PathBuf> {
    let path = saved_file(environment).ok_or_else(|| {
        Error::unavailable("There is no folder to save the settings in").hint("Set HOME or XDG_CONFIG_HOME.")
    })?;
    let mut llm = serde_json::Map::new();
    if path.exists() {
        let saved: Value = serde_json::from_str(&files::read_user_text(&path, "saved settings")?).map_err(|cause| {
            Error::bad_input(format!("{}: {cause}", path.display())).hint("Correct the file, or delete it.")
        })?;
        llm.extend(
            saved["llm"]
                .as_object()
                .filter(|_| saved["llm"]["protocol"] == protocol.as_str())
                .cloned()
                .unwrap_or_default(),
        );
    }
    let values = [
        ("protocol", json!(protocol.as_str())),
        ("apiKey", json!(given.api_key)),
        ("baseUrl", json!(given.base_url)),
        ("model", json!(given.model)),
        ("temperature", json!(given.temperature)),
        ("timeout", json!(given.timeout.map(|limit| format!("{}ms", limit.as_millis())))),
    ];
    llm.extend(values.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)));
    if !given.headers.is_empty() {
        let mut headers = llm.get("headers").and_then(Value::as_object).cloned().unwrap_or_default();
        headers.extend(given.headers.iter().map(|(name, value)| (name.clone(), json!(value))));
        llm.insert("headers".to_owned(), headers.into());
    }
    files::write_private(&path, format!("{:#}\n", json!({"version": FORMAT_VERSION, "llm": llm})))?;
    Ok(path)
}
