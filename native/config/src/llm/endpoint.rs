//! Settles which model API is asked, from the command line, the environment and the files.

use std::time::Duration;

use antigen_base::{Error, Result};
use indexmap::IndexMap;

use super::{Connection, LlmConfig, Price};
use crate::AuthorName;
use crate::reader::Environment;
use crate::values::{check_header_value, parse_url};

const TIMEOUT: Duration = Duration::from_secs(120);
const KEY_VARIABLES: [&str; 2] = ["ANTIGEN_LLM_API_KEY", "UT_AGENT_API_KEY"];
const URL_VARIABLES: [&str; 2] = ["ANTIGEN_LLM_BASE_URL", "UT_AGENT_BASE_URL"];
const MODEL_VARIABLES: [&str; 2] = ["ANTIGEN_LLM_MODEL", "UT_AGENT_MODEL_NAME"];

#[derive(Debug, Clone, PartialEq)]
pub struct Endpoint {
    pub protocol: AuthorName,
    pub api_key: Option<Sourced>,
    pub base_url: Sourced,
    pub model: Option<Sourced>,
    pub temperature: Option<f64>,
    /// For one request.
    pub timeout: Duration,
    pub headers: IndexMap<String, String>,
    pub max_output_tokens: Option<u64>,
    pub price: Option<Price>,
}

/// A setting, and the file, variable or option that gave it. A default has none.
#[derive(Debug, Clone, PartialEq)]
pub struct Sourced {
    pub value: String,
    pub origin: Option<String>,
}

struct Provider {
    key_variables: &'static [&'static str],
    url_variables: &'static [&'static str],
    url: &'static str,
    model: Option<&'static str>,
}

impl Provider {
    fn of(protocol: AuthorName) -> Self {
        let (key_variables, url_variables, url, model): (&[_], &[_], _, _) = match protocol {
            AuthorName::Anthropic => (
                &["ANTHROPIC_API_KEY"],
                &["ANTHROPIC_BASE_URL"],
                "https://api.anthropic.com",
                Some("claude-sonnet-5-6"),
            ),
            AuthorName::Gemini => (
                &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
                &["GOOGLE_GEMINI_BASE_URL"],
                "https://generativelanguage.googleapis.com",
                Some("gemini-3.8-flash"),
            ),
            AuthorName::OpenaiZhipu => (&["ZAI_API_KEY", "ZHIPUAI_API_KEY"], &[], "https://api.z.ai/api/paas/v4", None),
            _ => (&["OPENAI_API_KEY"], &["OPENAI_BASE_URL"], "https://api.openai.com/v1", Some("gpt-5.4-mini")),
        };
        Self { key_variables, url_variables, url, model }
    }
}

impl LlmConfig {
    /// The protocol of the model that the user has set up. A provider's key in the environment is not enough, so that
    /// nobody pays for requests that they did not ask for.
    pub fn configured_protocol(&self, flags: &Connection, environment: Environment) -> Option<AuthorName> {
        flags.protocol.or_else(|| self.files.iter().rev().find_map(|file| file.protocol)).or_else(|| {
            let is_meant = |it: &Connection| it.api_key.is_some() || it.model.is_some() && it.base_url.is_some();
            let is_set_up = self.files.iter().any(|file| file.model.is_some() || file.api_key.is_some())
                || is_meant(flags)
                || [KEY_VARIABLES, MODEL_VARIABLES].iter().any(|names| variable(names, environment).is_some());
            is_set_up.then_some(AuthorName::Openai)
        })
    }

    pub fn endpoint(&self, protocol: AuthorName, flags: &Connection, environment: Environment) -> Result<Endpoint> {
        // A file's settings for one provider, especially its key, must never be sent to another provider.
        let files: Vec<&Connection> =
            self.files.iter().rev().filter(|file| file.protocol.is_none_or(|own| own == protocol)).collect();
        let provider = Provider::of(protocol);
        // If a file names a server together with its key, a provider's own variables must neither redirect it nor be
        // sent to it.
        let is_complete = files.iter().any(|it| it.base_url.is_some()) && files.iter().any(|it| it.api_key.is_some());
        let setting = |of: fn(&Connection) -> &Option<String>, own: &[&str], providers: &[&str]| {
            let given = |it: &Connection| Some(Sourced { value: of(it).clone()?, origin: Some(it.origin.clone()) });
            given(flags)
                .or_else(|| variable(own, environment))
                .or_else(|| variable(providers, environment).filter(|_| !is_complete))
                .or_else(|| files.iter().find_map(|file| given(file)))
        };
        let default = |value: &str| Sourced { value: value.to_owned(), origin: None };
        let all = || [flags].into_iter().chain(files.iter().copied());
        let endpoint = Endpoint {
            protocol,
            api_key: setting(|it| &it.api_key, &KEY_VARIABLES, provider.key_variables),
            base_url: setting(|it| &it.base_url, &URL_VARIABLES, provider.url_variables)
                .unwrap_or(default(provider.url)),
            model: setting(|it| &it.model, &MODEL_VARIABLES, &[]).or(provider.model.map(default)),
            temperature: all().find_map(|it| it.temperature),
            timeout: all().find_map(|it| it.timeout).unwrap_or(TIMEOUT),
            headers: all().rev().flat_map(|it| it.headers.clone()).collect(),
            max_output_tokens: all().find_map(|it| it.max_output_tokens),
            price: all().find_map(|it| it.price),
        };
        endpoint.base_url.check("base URL", |url| parse_url(url).map(drop))?;
        endpoint.api_key.iter().try_for_each(|key| key.check("key", check_header_value))?;
        Ok(endpoint)
    }
}

impl Endpoint {
    /// The variable in which this provider's key usually is.
    pub fn key_variable(&self) -> &'static str {
        Provider::of(self.protocol).key_variables[0]
    }

    pub fn is_providers_own(&self) -> bool {
        self.base_url.value.trim_end_matches('/') == Provider::of(self.protocol).url
    }
}

impl Sourced {
    fn check(&self, what: &str, check: impl Fn(&str) -> Result<(), String>) -> Result<()> {
        let origin = self.origin.as_deref().unwrap_or_default();
        check(&self.value)
            .map_err(|advice| Error::bad_input(format!("The model's {what} from {origin} is not usable")).hint(advice))
    }
}

fn variable(names: &[&str], environment: Environment) -> Option<Sourced> {
    names.iter().find_map(|name| {
        let value = environment(name)?.trim().to_owned();
        (!value.is_empty()).then(|| Sourced { value, origin: Some((*name).to_owned()) })
    })
}
