//! Credentials, and the names under which tests read them. No test ever holds one as a literal.

use antigen_engine::Secrets;
use base64::Engine;
use indexmap::IndexMap;
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Auth {
    /// Sent with every request.
    pub headers: IndexMap<String, String>,
    pub login: Option<Login>,
}

/// A JSON request whose reply holds the token for all other requests.
#[derive(Debug, Clone, PartialEq)]
pub struct Login {
    pub method: String,
    /// Follows the base URL.
    pub path: String,
    /// Tests read each string value from [`Setting::login_field`].
    pub body: IndexMap<String, Value>,
    /// Where the reply holds the token, as keys joined by dots: `data.accessToken`.
    pub token: String,
    pub header: String,
    /// What stands before the token in the header: `Bearer `.
    pub prefix: String,
}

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

    pub fn header(name: &str) -> Self {
        Self::named("header", name)
    }

    pub fn login_field(name: &str) -> Self {
        Self::named("login", name)
    }

    fn named(group: &str, name: &str) -> Self {
        let property = format!("api.{group}.{name}");
        let shout = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
        Self { variable: property.chars().map(shout).collect(), property }
    }
}

impl Auth {
    pub fn settings(&self) -> Vec<(Setting, String)> {
        let headers = self.headers.iter().map(|(name, value)| (Setting::header(name), value.clone()));
        let login = self.login_strings().map(|(name, value)| (Setting::login_field(name), value.to_owned()));
        headers.chain(login).collect()
    }

    /// The environment variables from which tests take the credentials.
    pub fn variables(&self) -> Vec<(String, String)> {
        self.settings().into_iter().map(|(setting, value)| (setting.variable, value)).collect()
    }

    pub fn register_secrets(&self, secrets: &Secrets) {
        // Masking `X-Tenant: test` would blot that word out of every path and message.
        let is_secret = |name: &str, value: &str| {
            let name = name.to_lowercase();
            let negotiates = name.starts_with("accept") || name.starts_with("content-");
            Secrets::is_sensitive_name(&name) || name.ends_with("key") || (value.len() >= 8 && !negotiates)
        };
        for (_, value) in self.headers.iter().filter(|(name, value)| is_secret(name, value)) {
            Self::register_header(value, secrets);
        }
        for (_, value) in self.login_strings().filter(|(name, _)| !Self::names_an_account(name)) {
            secrets.add(value);
        }
    }

    /// Registers a header's value in each form that a server or a test may echo.
    pub fn register_header(value: &str, secrets: &Secrets) {
        secrets.add(value);
        let Some((scheme, credential)) = value.split_once(' ') else { return };
        secrets.add(credential);
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(pair) = base64::engine::general_purpose::STANDARD.decode(credential)
        {
            let pair = String::from_utf8_lossy(&pair);
            secrets.add(&pair);
            // A password that repeats the user name cannot be hidden: servers show the name.
            if let Some((_, password)) = pair.split_once(':').filter(|(user, password)| user != password) {
                secrets.add(password);
            }
        }
    }

    fn names_an_account(field: &str) -> bool {
        ["user", "username", "name", "login", "email", "grant_type", "scope"].contains(&field.to_lowercase().as_str())
    }

    fn login_strings(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.login.iter().flat_map(|login| &login.body);
        fields.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_read_from_a_variable_named_after_it() {
        let setting = Setting::header("X-Api-Key");
        assert_eq!((&*setting.property, &*setting.variable), ("api.header.X-Api-Key", "API_HEADER_X_API_KEY"));
    }

    #[test]
    fn basic_credentials_are_masked_encoded_and_decoded() {
        let secrets = Secrets::default();
        Auth::register_header("Basic YW5uOnMzY3JldA==", &secrets);
        assert_eq!(secrets.mask("YW5uOnMzY3JldA== is ann with s3cret"), "*** is ann with ***");
    }
}
