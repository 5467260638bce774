//! The file behind `--requirements-file`.

use std::path::Path;

use antigen_base::{Error, Result, files};
use serde::Deserialize;

const HINT: &str = r#"Write it as {"requirements": ["Cover paging", "Reject a negative price"]}."#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the key `requirements`")]
struct RequirementsFile {
    #[serde(deserialize_with = "Option::deserialize")]
    requirements: Option<Vec<Option<String>>>,
}

/// Reads `{"requirements": ["…"]}`, or the list alone. Blank items are dropped.
pub fn read_requirements_file(path: &Path) -> Result<Vec<String>> {
    let text = files::read_user_text(path, "requirements file")?;
    if text.trim().is_empty() {
        return Err(Error::bad_input(format!("The requirements file {} is empty", path.display())).hint(HINT));
    }
    let items = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::from_str(&text).map(|file: RequirementsFile| file.requirements.unwrap_or_default())
    };
    let items = items.map_err(|error| {
        Error::bad_input(format!("{}:{}: not a requirements file: {error}", path.display(), error.line())).hint(HINT)
    })?;
    Ok(items.iter().flatten().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect())
}
