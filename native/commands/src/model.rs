//! The model's settings for one run: the command line, laid over the environment and the files.

use antigen_base::{Error, Result, Secrets};
use antigen_config::{AuthorName, Config, Connection, Endpoint, Sourced, parse_header, parse_url, real_environment};

use crate::Context;
use crate::options::Model;
use crate::settings::refuse;

pub struct ModelOptions {
    /// `auto` only where neither the options nor the files choose.
    pub author: AuthorName,
    pub flags: Connection,
}

impl ModelOptions {
    /// Saves them too, if that is asked for. `base_url` takes the place of --llm-base-url.
    pub fn read(options: &Model, base_url: Option<&str>, config: &Config, context: &Context) -> Result<Self> {
        let given = |value: Option<&str>| value.map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned);
        let base_url = given(base_url.or(context.global.llm_base_url.as_deref()));
        let headers =
            options.llm_header.iter().map(|it| parse_header(it).map_err(|advice| refuse("--llm-header", advice)));
        let flags = Connection {
            origin: "the command line".to_owned(),
            protocol: options.protocol,
            api_key: given(options.api_key.as_deref()),
            base_url: base_url
                .map(|url| parse_url(&url).map_err(|advice| refuse("--llm-base-url", advice)))
                .transpose()?,
            model: given(options.model.as_deref()),
            temperature: options.temperature,
            timeout: options.llm_timeout,
            headers: headers.collect::<Result<_>>()?,
            ..Connection::default()
        };
        config.llm.files.iter().chain([&flags]).for_each(|it| register_secrets(it, &context.secrets));
        let author = match (options.author.filter(|name| *name != AuthorName::Auto), options.protocol) {
            (Some(name), Some(protocol)) if name != protocol => {
                return Err(Error::bad_input(format!("The author is {name}, and --protocol asks for {protocol}"))
                    .hint("Give one of --author and --protocol."));
            }
            (name, protocol) => name.or(protocol).or(options.author).unwrap_or(config.author),
        };
        let read = Self { author, flags };
        if options.save {
            let protocol = read.protocol(config).unwrap_or(AuthorName::Openai);
            read.endpoint(protocol, config, &context.secrets)?;
            let path = antigen_config::save(protocol, &read.flags, &real_environment)?;
            context.events.notice(format!("Saved the settings for {protocol} in {}.", path.display()));
        }
        Ok(read)
    }

    /// That of the author, or else of the model that is set up.
    pub fn protocol(&self, config: &Config) -> Option<AuthorName> {
        let chosen = Some(self.author).filter(|name| AuthorName::PROTOCOLS.contains(name));
        chosen.or_else(|| config.llm.configured_protocol(&self.flags, &real_environment))
    }

    pub fn endpoint(&self, protocol: AuthorName, config: &Config, secrets: &Secrets) -> Result<Endpoint> {
        let endpoint = config.llm.endpoint(protocol, &self.flags, &real_environment)?;
        endpoint.api_key.iter().for_each(|key| secrets.add(&key.value));
        register_query(&endpoint.base_url.value, secrets);
        Ok(endpoint)
    }
}

/// Each setting and where it comes from. No key or header's value is shown.
pub fn describe(endpoint: &Endpoint) -> String {
    let origin =
        |setting: &Sourced| setting.origin.as_ref().map_or("the default".to_owned(), |it| format!("from {it}"));
    let shown = |setting: &Sourced| format!("{} ({})", setting.value, origin(setting));
    let key = endpoint.api_key.as_ref().map(|key| format!("set ({})", origin(key)));
    let headers: Vec<&str> = endpoint.headers.keys().map(String::as_str).collect();
    let rows = [
        ("Protocol", Some(endpoint.protocol.to_string())),
        ("Base URL", Some(shown(&endpoint.base_url))),
        ("Model", endpoint.model.as_ref().map(shown)),
        ("Key", key),
        ("Temperature", endpoint.temperature.map(|temperature| temperature.to_string())),
        ("Time-out", Some(format!("{:?}", endpoint.timeout))),
        ("Headers", (!headers.is_empty()).then(|| headers.join(", "))),
    ];
    rows.map(|(name, value)| format!("{:13}{}", format!("{name}:"), value.as_deref().unwrap_or("none"))).join("\n")
}

fn register_secrets(connection: &Connection, secrets: &Secrets) {
    connection.api_key.iter().for_each(|key| secrets.add(key));
    connection.base_url.iter().for_each(|url| register_query(url, secrets));
    let values =
        connection.headers.iter().filter(|(name, _)| Secrets::is_credential_header(name)).map(|(_, value)| value);
    values.for_each(|value| secrets.add_header(value));
}

fn register_query(url: &str, secrets: &Secrets) {
    let Ok(url) = url::Url::parse(url) else { return };
    url.query_pairs()
        .filter(|(name, _)| Secrets::is_credential_header(name))
        .for_each(|(_, value)| secrets.add(&value));
}
