//! Chooses who writes the tests.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use antigen_api::Api;
use antigen_builtin_author::{BuiltinAuthor, BuiltinSettings};
use antigen_config::{AuthorName, Config};
use antigen_engine::{Author, Error, Events, Layout, Result, Splitter, files};
use antigen_model_authors::{ClaudeAuthor, ClaudeCli, ClaudeSettings};
use antigen_openapi::{Address, Spec};

use crate::commands::Context;

pub const MODEL_TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub enum Choice {
    Builtin,
    Claude(ClaudeCli),
}

/// What any author works from.
pub struct Subject<'a> {
    pub spec: Arc<Spec>,
    pub api: Api,
    pub layout: &'a Layout,
    pub has_server: bool,
}

impl Choice {
    pub async fn make(config: &Config, events: &Events) -> Result<Self> {
        match config.author {
            AuthorName::Builtin => Ok(Self::Builtin),
            AuthorName::Claude => ClaudeCli::find(&config.claude).map(Self::Claude),
            AuthorName::Auto => {
                let (choice, reason) = match ClaudeCli::find(&config.claude) {
                    Ok(cli) if cli.is_logged_in().await => (Self::Claude(cli), "claude, as Claude Code is logged in"),
                    Ok(_) => (Self::Builtin, "builtin, as Claude Code is not logged in"),
                    Err(error) if config.claude.path.is_some() => return Err(error),
                    Err(_) => (Self::Builtin, "builtin, as Claude Code is not installed"),
                };
                events.notice(format!("Author: {reason}. Set `author` or --author to choose."));
                Ok(choice)
            }
            other => Err(Error::bad_input(format!("This version of Antigen has no author `{other}`"))
                .hint("Use builtin, claude or auto.")),
        }
    }

    /// A model edits files in place, and is told which to leave alone.
    pub fn splitter(&self) -> Option<Splitter> {
        matches!(self, Self::Builtin).then_some(antigen_builtin_author::split_java)
    }

    pub fn hire(self, context: &Context, config: &Config, subject: Subject) -> Result<Box<dyn Author>> {
        let (secrets, events) = (context.secrets.clone(), context.events.clone());
        let (requirements, timeout) = (config.requirements.clone(), config.timeouts.llm);
        let Subject { spec, api, layout, has_server } = subject;
        Ok(match self {
            Self::Builtin => Box::new(BuiltinAuthor::new(BuiltinSettings {
                spec,
                api,
                package: layout.package.clone(),
                live: has_server,
                requirements,
                timeout,
                secrets,
                events,
            })),
            Self::Claude(cli) => Box::new(ClaudeAuthor::new(ClaudeSettings {
                cli,
                config: config.claude.clone(),
                layout: layout.clone(),
                spec: local_file(&spec, layout)?,
                requirements,
                prompt_template: config.prompt_template.clone(),
                api,
                timeout: timeout.unwrap_or(MODEL_TIMEOUT),
                llm_base_url: context.global.llm_base_url.clone(),
                secrets,
                events,
            })?),
        })
    }
}

/// An agent reads the spec from the disk.
fn local_file(spec: &Spec, layout: &Layout) -> Result<PathBuf> {
    if let Address::File(file) = &spec.address {
        return Ok(file.clone());
    }
    let copy = layout.work.join("spec.yaml");
    files::write(&copy, &spec.text).map(|()| copy)
}
