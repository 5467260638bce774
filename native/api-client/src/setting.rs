//! The names under which tests read what they must not hold as a literal.

/// A value that tests read from a system property, or else from an environment variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    pub property: String,
    pub variable: String,
}

impl Setting {
    pub fn base_url() -> Self {
        Self { property: "api.baseUrl".to_owned(), variable: "API_BASE_URL".to_owned() }
    }

    pub fn rate_limit() -> Self {
        Self { property: "api.rateLimit".to_owned(), variable: "API_RATE_LIMIT".to_owned() }
    }

    pub fn disposable() -> Self {
        Self::named("disposable")
    }

    /// `api.` and then `name`.
    pub fn named(name: &str) -> Self {
        let property = format!("api.{name}");
        let shout = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
        Self { variable: property.chars().map(shout).collect(), property }
    }
}
