//! A request and its reply, as far as the rules look at them.

use antigen_api_client::{Api, reports_failure};
use serde_json::Value;

/// Sends a request that changes nothing. `None` if no reply came.
pub type Reader<'a> = dyn FnMut(&Request) -> Option<Reply> + 'a;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    /// Below the base URL and percent-encoded. A whole URL where the request goes to another place.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    /// A form is an object too.
    pub body: Value,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub location: Option<String>,
    /// The values of the cookies that it sets.
    pub cookies: Vec<String>,
    pub body: Value,
}

impl Request {
    pub fn url(&self, base_url: &str) -> String {
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        format!("{base_url}{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }

    pub(crate) fn with_same_credentials(&self, method: &str, path: &str, api: &Api) -> Self {
        let is_credential = |name: &String| {
            api.auth
                .users()
                .any(|user| user.query.contains_key(name) || user.login.iter().any(|it| it.carrier == *name))
        };
        let is_about_the_call = |name: &str| {
            let name = name.to_lowercase();
            ["content-", "if-", "accept", "idempotency", "x-http-method"].iter().any(|start| name.starts_with(start))
        };
        Self {
            method: method.to_owned(),
            path: path.to_owned(),
            query: self.query.iter().filter(|(name, _)| is_credential(name)).cloned().collect(),
            headers: self.headers.iter().filter(|(name, _)| !is_about_the_call(name)).cloned().collect(),
            body: Value::Null,
        }
    }

    /// Whether it logs in a user of antigen.yml.
    pub(crate) fn is_login_of(&self, api: &Api) -> bool {
        api.auth.users().filter_map(|user| user.login.as_ref()).any(|login| {
            let url = login.url(&api.base_url);
            let address = url.split('?').next().unwrap_or_default();
            login.method == self.method && address.strip_prefix(&api.base_url).unwrap_or(address) == self.path
        })
    }
}

impl Reply {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status) && !reports_failure(&self.body)
    }

    /// A server that hides what a caller may not see answers 403 to an unknown id too.
    pub(crate) fn says_absent(&self) -> bool {
        matches!(self.status, 400 | 403 | 404 | 410 | 422)
            || (200..300).contains(&self.status) && reports_failure(&self.body)
    }
}
