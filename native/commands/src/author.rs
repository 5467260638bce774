//! Chooses who writes the tests.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use antigen_api_author::{BuiltinAuthor, BuiltinSettings};
use antigen_api_client::Api;
use antigen_base::{Error, Layout, Result, Suite, files};
use antigen_config::{AuthorName, Config, Connection};
use antigen_engine::Author;
use antigen_events::Judgement;
use antigen_llm_author::{
    Agent, AgentSettings, Backend, ModelApi, ModelAuthor, ModelSettings, ModelValues, is_by_a_model, read_template,
};
use antigen_openapi::{Address, Spec};
use antigen_ownership::Ownership;
use antigen_runner::SuiteStyle;

use crate::Context;
use crate::model::ModelOptions;
use crate::output_folder::Contents;
use crate::settings::Settings;

/// A shorter `timeouts.llm` is meant for the model. Applying it to the built-in author would only make the draft worse.
const LEAST_DRAFT_TIME: Duration = Duration::from_secs(5 * 60);

pub enum Choice {
    Builtin,
    Api(Box<ModelApi>),
    Agent(AuthorName, Box<Connection>),
}

/// What any author works from.
pub struct Subject<'a> {
    pub spec: Arc<Spec>,
    pub api: Api,
    pub layout: &'a Layout,
    pub style: SuiteStyle,
    pub contents: &'a Contents,
    pub has_server: bool,
    /// Asks for the server of antigen.yml to be started again.
    pub restarts: Option<tokio::sync::mpsc::UnboundedSender<antigen_api_author::RestartRequest>>,
}

/// What `auto` stands for, and why.
pub async fn choose(options: &ModelOptions, config: &Config) -> Result<(AuthorName, &'static str)> {
    if let Some(protocol) = options.protocol(config) {
        return Ok((protocol, "a model is configured"));
    }
    match Agent::claude_is_logged_in(config).await {
        Ok(true) => Ok((AuthorName::Claude, "Claude Code is logged in")),
        Ok(false) => Ok((AuthorName::Builtin, "Claude Code is not logged in")),
        Err(error) if config.claude.path.is_some() => Err(error),
        Err(_) => Ok((AuthorName::Builtin, "Claude Code is not installed")),
    }
}

impl Choice {
    pub async fn make(options: &ModelOptions, config: &Config, context: &Context) -> Result<Self> {
        let mut name = options.author;
        if name == AuthorName::Auto {
            let reason;
            (name, reason) = choose(options, config).await?;
            context.events.notice(format!("Author: {name}, as {reason}. Set `author` or --author to choose."));
        }
        let choice = Self::of(name, options, config, context)?;
        let is_priced = match &choice {
            Self::Builtin | Self::Agent(AuthorName::Claude, _) => true,
            Self::Api(api) => api.endpoint().price.is_some(),
            Self::Agent(..) => config.llm.agent_price().is_some(),
        };
        if config.llm.budget.usd.is_some() && !is_priced {
            return Err(Error::bad_input(format!("The budget is in dollars, and {name} does not say what it costs"))
                .hint(
                    "Set `llm.price: {input: 3, output: 15}`, in dollars for a million tokens, or use --budget-tokens.",
                ));
        }
        Ok(choice)
    }

    pub fn of(name: AuthorName, options: &ModelOptions, config: &Config, context: &Context) -> Result<Self> {
        Ok(match name {
            AuthorName::Auto | AuthorName::Builtin => Self::Builtin,
            _ if AuthorName::PROTOCOLS.contains(&name) => Self::Api(Box::new(ModelApi::new(
                options.endpoint(name, config, &context.secrets)?,
                config.timeouts.llm,
            )?)),
            _ => Agent::check_installed(name, config).map(|()| Self::Agent(name, Box::new(options.flags.clone())))?,
        })
    }

    pub fn backend(self, config: &Config, layout: &Layout, spec: Option<&Spec>) -> Result<Option<Backend>> {
        Ok(match self {
            Self::Builtin => None,
            Self::Api(api) => Some(Backend::Api(api)),
            Self::Agent(name, connection) => {
                let spec = spec.map(|spec| local_file(spec, layout)).transpose()?;
                let settings = AgentSettings { spec, ..AgentSettings::of(config, layout.clone(), *connection) };
                Some(Backend::Agent(Box::new(Agent::find(name, config, settings)?)))
            }
        })
    }

    /// In the order in which they work. What a model wrote in an earlier run is kept even where none is asked now.
    pub async fn into_authors(
        self,
        context: &Context,
        settings: &Settings,
        subject: Subject<'_>,
    ) -> Result<Vec<Box<dyn Author<Judgement>>>> {
        let Subject { spec, api, layout, style, contents, has_server, restarts } = subject;
        let (config, secrets, events) = (&settings.config, context.secrets.clone(), context.events.clone());
        let model_context = Arc::new(settings.model_context(layout, context));
        let backend = self.backend(config, layout, Some(&spec))?.map(Arc::new);
        // Checks the key before the draft, which may take minutes. The check is sure to be free only on a provider's
        // own server.
        if let Some(Backend::Api(api)) = backend.as_deref()
            && api.endpoint().is_providers_own()
        {
            api.check_key(&model_context).await?;
        }
        let (asks_model, mut authors) = (backend.is_some(), Vec::<Box<dyn Author<Judgement>>>::new());
        let has_model_tests = contents.generated.files.values().any(|source| is_by_a_model(source));
        let (has_draft, mut helpers) = (!asks_model || config.llm.draft, Suite::default());
        // Plain RestAssured runs without helpers, unless it must start the application.
        if has_draft || !style.language().is_jvm() || style.application.is_some() {
            // Records on a stub server need not be deleted afterwards.
            let ownership = match has_server && has_draft {
                true => context.server.ownership(&spec, &api, &events),
                false => Arc::new(Ownership::new(Arc::clone(&spec), api.clone(), events.clone())),
            };
            let search_cache = layout.work.join("search.json");
            if settings.is_fresh {
                let _ = std::fs::remove_file(&search_cache);
            }
            let builtin = BuiltinSettings {
                spec: Arc::clone(&spec),
                api: api.clone(),
                ownership,
                restarts,
                package: layout.package.clone(),
                output: layout.output.clone(),
                style: style.clone(),
                live: has_server,
                requirements: if asks_model || has_model_tests { Vec::new() } else { config.requirements.clone() },
                timeout: config.timeouts.llm.filter(|limit| !asks_model || *limit > LEAST_DRAFT_TIME),
                test_time: config.timeouts.test,
                search_cache: has_server.then_some(search_cache),
                secrets,
                events,
            };
            let values =
                |backend| ModelValues { backend, model_context: Arc::clone(&model_context), spec: Arc::clone(&spec) };
            match backend.clone() {
                _ if !has_draft => helpers = antigen_api_author::helpers(&builtin)?,
                Some(backend) => authors.push(Box::new(BuiltinAuthor::new(builtin).asking(Box::new(values(backend))))),
                None => authors.push(Box::new(BuiltinAuthor::new(builtin))),
            }
        }
        if asks_model || has_model_tests {
            let template = config.prompt_template.as_deref().filter(|_| asks_model).map(read_template).transpose()?;
            let (layout, requirements, jobs) = (layout.clone(), config.requirements.clone(), settings.questions);
            let model = ModelSettings { spec, api, layout, style, helpers, requirements, template, jobs };
            authors.push(Box::new(ModelAuthor::new(backend, model_context, model)));
        }
        Ok(authors)
    }
}

/// An agent reads the spec from the disk.
fn local_file(spec: &Spec, layout: &Layout) -> Result<PathBuf> {
    if let Address::File(file) = &spec.address {
        return Ok(file.clone());
    }
    let copy = layout.work.join("agents").join("spec.yaml");
    files::write(&copy, &spec.text).map(|()| copy)
}
