//! The record, kept beside a suite, of which files Antigen wrote and what they held.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::{Error, Result, files};
use antigen_syntax::Digests;
use serde::{Deserialize, Serialize};

pub const FILE_NAME: &str = antigen_base::MANIFEST_FILE;
const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    pub author: String,
    /// Whether the tests were installed without being run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unproven: bool,
    /// The digest of each file as it was written.
    pub files: BTreeMap<String, String>,
    /// For each file, those of its methods.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub methods: BTreeMap<String, Digests>,
    /// The digest of what the spec said about each operation. Antigen 0.1.0 wrote none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub operations: BTreeMap<String, String>,
}

impl Manifest {
    pub fn new(author: &str) -> Self {
        Self { version: VERSION, author: author.to_owned(), ..Self::default() }
    }

    /// A folder without a manifest holds no file of Antigen's.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(Self::default());
        }
        let damaged = |cause: serde_json::Error| {
            Error::bad_input(format!("The manifest {} is damaged: {cause}", path.display())).hint(
                "Restore it from version control. Or delete it: every file in the folder then counts as written by hand.",
            )
        };
        let document: serde_json::Value =
            serde_json::from_str(&files::read_user_text(&path, "manifest")?).map_err(damaged)?;
        if let Some(version) = document["version"].as_u64().filter(|&version| version > VERSION.into()) {
            let message =
                format!("The manifest {} has version {version}, and this Antigen reads {VERSION}", path.display());
            return Err(Error::bad_input(message).hint("Upgrade Antigen."));
        }
        serde_json::from_value(document).map_err(damaged)
    }

    pub fn record(&mut self, name: &str, source: &str) {
        self.files.insert(name.to_owned(), files::text_digest(source));
    }

    pub fn is_untouched(&self, name: &str, source: &str) -> bool {
        self.files.get(name) == Some(&files::text_digest(source))
    }
}
