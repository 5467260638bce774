//! An operation, the same for every version of OpenAPI.

use std::fmt;

use serde_json::Value;

use crate::SchemaId;

#[derive(Debug, Clone, Default)]
pub struct Operation {
    /// In upper case.
    pub method: String,
    /// The method that such an operation usually has. Some APIs create with a PUT, and update with a POST.
    pub usual_method: String,
    /// Below the base URL, with each parameter as `{name}`.
    pub path: String,
    /// As the spec has it, which may be in a router's syntax.
    pub written_path: String,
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
    pub style: Style,
    /// Whether each member of an object in a path is written as `name=value`.
    pub names_members: bool,
}

/// How a parameter is written, apart from what joins its elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// `.5`
    Label,
    /// `;id=5`
    Matrix,
    /// `filter[name]=a`
    DeepObject,
    Json,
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
    /// The media types that the spec gives to parts of a multipart body, by their names.
    pub part_types: Vec<(String, String)>,
}

impl Body {
    pub fn part_type(&self, part: &str) -> Option<&str> {
        self.part_types.iter().find(|(name, _)| name == part).map(|(_, media_type)| media_type.as_str())
    }
}

#[derive(Debug, Clone)]
pub struct Response {
    /// `200`, `2XX` or `DEFAULT`.
    pub status: String,
    pub description: Option<String>,
    /// Of its JSON body.
    pub schema: Option<SchemaId>,
    pub links: Vec<ResponseLink>,
    /// The names of its headers.
    pub headers: Vec<String>,
}

impl Response {
    pub fn has_location(&self) -> bool {
        self.headers.iter().any(|name| name.eq_ignore_ascii_case("location"))
    }
}

/// The spec's word that a value of one exchange is a parameter of another operation.
#[derive(Debug, Clone)]
pub struct ResponseLink {
    /// An operation's id, or `METHOD /path`.
    pub target: String,
    pub parameter: String,
    /// Such as `$response.body#/id`.
    pub expression: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Credential {
    /// Also OAuth 2 and OpenID Connect.
    Bearer,
    Basic,
    /// An API key in a header.
    Header {
        name: String,
        /// What the scheme's description puts before the key, such as `Token `.
        prefix: String,
    },
    Other,
}

impl Credential {
    pub fn header(&self) -> Option<&str> {
        if let Self::Header { name, .. } = self { Some(name) } else { None }
    }
}

impl Operation {
    /// The response for exactly this status, else for its class, else the default one.
    pub fn response(&self, status: u16) -> Option<&Response> {
        let keys = [status.to_string(), format!("{}XX", status / 100), "DEFAULT".to_owned()];
        keys.iter().find_map(|key| self.responses.iter().find(|response| response.status == *key))
    }

    /// Whether the spec names exactly this status.
    pub fn lists(&self, status: u16) -> bool {
        self.responses.iter().any(|response| response.status.parse() == Ok(status))
    }

    /// Its path as it is sent, with the `{name}` of each parameter left in.
    pub fn template(&self) -> String {
        let path = self.path.split('#').next().unwrap_or_default().to_owned();
        self.parameters.iter().fold(path, |path, Parameter { name, style, .. }| match style {
            Style::Label => path.replace(&format!("{{{name}}}"), &format!(".{{{name}}}")),
            Style::Matrix => path.replace(&format!("{{{name}}}"), &format!(";{name}={{{name}}}")),
            _ => path,
        })
    }

    pub fn parameter(&self, location: Location, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.location == location && parameter.name == name)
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

pub fn is_xml(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    matches!(essence.as_str(), "application/xml" | "text/xml")
        || essence.starts_with("application/") && essence.ends_with("+xml")
}
