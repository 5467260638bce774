//! An operation, the same for every version of OpenAPI.

use std::fmt;

use serde_json::Value;

use crate::SchemaId;

#[derive(Debug, Clone, Default)]
pub struct Operation {
    /// In upper case.
    pub method: String,
    /// The key under `paths`.
    pub path: String,
    pub id: Option<String>,
    pub summary: Option<String>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// Its own and its path's. Every `{name}` of the path is among them.
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub responses: Vec<Response>,
    /// The credentials that it accepts. Empty where it needs none.
    pub credentials: Vec<Credential>,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub location: Location,
    pub description: Option<String>,
    pub required: bool,
    pub schema: Option<SchemaId>,
    pub examples: Vec<Value>,
    /// What joins the elements of a list. Without one, the parameter is repeated.
    pub separator: Option<char>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// A request body in one media type: JSON where the operation takes it.
#[derive(Debug, Clone)]
pub struct Body {
    pub media_type: String,
    pub required: bool,
    pub schema: Option<SchemaId>,
    pub examples: Vec<Value>,
}

#[derive(Debug, Clone)]
pub struct Response {
    /// `200`, `2XX` or `DEFAULT`.
    pub status: String,
    pub description: Option<String>,
    /// Of its JSON body.
    pub schema: Option<SchemaId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Credential {
    /// Also OAuth 2 and OpenID Connect.
    Bearer,
    Basic,
    /// An API key in the header of this name.
    Header(String),
    Other,
}

impl Operation {
    /// The response for exactly this status, else for its class, else the default one.
    pub fn response(&self, status: u16) -> Option<&Response> {
        let keys = [status.to_string(), format!("{}XX", status / 100), "DEFAULT".to_owned()];
        keys.iter().find_map(|key| self.responses.iter().find(|response| response.status == *key))
    }

    /// The lowest 2xx status that the spec names, or 200.
    pub fn success_status(&self) -> u16 {
        let statuses = self.responses.iter().filter_map(|response| response.status.parse().ok());
        statuses.filter(|status| (200..300).contains(status)).min().unwrap_or(200)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

pub fn is_json(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json")
}
