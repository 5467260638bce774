//! A request whose reply holds the credentials for all other requests.

use indexmap::IndexMap;
use serde_json::Value;
use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub struct Login {
    pub method: String,
    pub address: LoginAddress,
    pub headers: IndexMap<String, String>,
    pub body: IndexMap<String, Value>,
    pub is_form: bool,
    /// Whether the body's `client_id` and `client_secret` go into a Basic header instead, as OAuth 2 prefers.
    pub has_client_in_header: bool,
    pub token: TokenSource,
    /// The header, or query parameter, that carries the token.
    pub carrier: String,
    pub is_in_query: bool,
    /// What stands before the token: `Bearer `.
    pub prefix: String,
    pub suffix: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LoginAddress {
    /// Follows the base URL.
    Path(String),
    /// Follows the base URL's host and port.
    OnServer(String),
    Url(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TokenSource {
    /// The keys that lead to it.
    Body(Vec<String>),
    Header(String),
    /// Every cookie that the reply sets.
    Cookies,
}

impl Login {
    pub const CLIENT_FIELDS: [&str; 2] = ["client_id", "client_secret"];

    /// A POST whose JSON reply holds a bearer token under `token`.
    pub fn at(address: LoginAddress) -> Self {
        Self {
            method: "POST".to_owned(),
            address,
            headers: IndexMap::new(),
            body: IndexMap::new(),
            is_form: false,
            has_client_in_header: false,
            token: TokenSource::Body(vec!["token".to_owned()]),
            carrier: "Authorization".to_owned(),
            is_in_query: false,
            prefix: "Bearer ".to_owned(),
            suffix: String::new(),
        }
    }

    #[must_use]
    pub fn by_cookies(self) -> Self {
        Self { token: TokenSource::Cookies, carrier: "Cookie".to_owned(), prefix: String::new(), ..self }
    }

    pub fn url(&self, base_url: &str) -> String {
        match &self.address {
            LoginAddress::Path(path) => format!("{base_url}{path}"),
            LoginAddress::OnServer(path) => format!("{}{path}", origin_of(base_url)),
            LoginAddress::Url(url) => url.clone(),
        }
    }

    /// Every text of the body, by its keys joined with dots.
    pub fn texts(&self) -> Vec<(String, &str)> {
        self.body.iter().flat_map(|(name, value)| texts_in(name.clone(), value)).collect()
    }
}

pub fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn texts_in(name: String, value: &Value) -> Vec<(String, &str)> {
    match value {
        Value::String(text) => vec![(name, text)],
        Value::Object(members) => members.iter().flat_map(|(key, it)| texts_in(format!("{name}.{key}"), it)).collect(),
        Value::Array(items) => {
            items.iter().zip(0..).flat_map(|(it, at)| texts_in(format!("{name}.{at}"), it)).collect()
        }
        _ => Vec::new(),
    }
}
