//! A project folder and an environment of the test's own.

use std::path::PathBuf;

use antigen_base::{ErrorKind, Result, files};
use antigen_config::Config;
use tempfile::TempDir;

pub const SECRET: &str = "hunter2-secret";

pub struct Project(TempDir);

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| files::write(&project.path(name), text).unwrap());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" => Some(self.path("home").display().to_string()),
            "SHOP_TOKEN" => Some(SECRET.to_owned()),
            "THREE" => Some("3".to_owned()),
            "OFF" => Some("false".to_owned()),
            "NESTED" => Some("${env:THREE}".to_owned()),
            "BLANK" => Some(String::new()),
            _ => None,
        }
    }

    pub fn load(&self, explicit: Option<&str>) -> Result<Config> {
        Config::load_with(self.0.path(), explicit.map(|name| self.path(name)).as_deref(), &|name| self.variable(name))
    }

    #[allow(dead_code)]
    pub fn load_for_units(&self) -> Result<Config> {
        Config::load_for_units(self.0.path(), None, &|name| self.variable(name))
    }

    /// The error's text, with paths relative to the project.
    pub fn refusal(&self, explicit: Option<&str>) -> String {
        let error = self.load(explicit).unwrap_err();
        assert_eq!(error.kind, ErrorKind::BadInput);
        assert!(error.hint.is_some(), "{error}");
        error.to_string().replace(&self.path("").display().to_string(), "").replace('\\', "/")
    }
}
