//! The users that tests act as, and their credentials. No test ever holds one as a literal.

use antigen_base::Secrets;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;

use crate::{Login, LoginAddress, Setting};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Auth {
    /// Whom tests act as.
    pub main: User,
    /// The first of these must not get at what the main user made.
    pub others: Vec<User>,
    /// What antigen.yml calls the main user, if anything. It is no part of that user's settings.
    pub main_name: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct User {
    /// Empty for the main user, whose settings need no name.
    pub name: String,
    /// Sent with every request.
    pub headers: IndexMap<String, String>,
    /// Added to every request's query.
    pub query: IndexMap<String, String>,
    pub login: Option<Login>,
}

impl User {
    pub fn has_credentials(&self) -> bool {
        self.login.is_some() || !self.query.is_empty() || self.headers.keys().any(|name| !negotiates(name))
    }

    /// Replaces a header of that name, whatever its case.
    pub fn set_header(&mut self, name: &str, value: String) {
        self.headers.retain(|known, _| !known.eq_ignore_ascii_case(name));
        self.headers.insert(name.to_owned(), value);
    }

    /// `group` is `header`, `query`, `login` or `login.header`.
    pub fn setting(&self, group: &str, name: &str) -> Setting {
        Setting::named(&format!("{}{}{group}.{name}", self.name, if self.name.is_empty() { "" } else { "." }))
    }

    pub fn login_url_setting(&self) -> Setting {
        self.setting("login", "endpoint.url")
    }

    fn settings(&self) -> Vec<(Setting, String)> {
        let of = |group, values: &IndexMap<String, String>| {
            values.iter().map(|(name, value)| (self.setting(group, name), value.clone())).collect::<Vec<_>>()
        };
        let mut settings = [of("header", &self.headers), of("query", &self.query)].concat();
        if let Some(login) = &self.login {
            settings.extend(of("login.header", &login.headers));
            settings.extend(login.texts().into_iter().map(|(name, text)| (self.setting("login", &name), text.into())));
            if let LoginAddress::Url(url) = &login.address {
                settings.push((self.login_url_setting(), url.clone()));
            }
        }
        settings
    }

    fn register_secrets(&self, secrets: &Secrets) {
        // Masking `X-Tenant: test` would blot that word out of every path and message.
        let is_secret = |(name, value): &(&String, &String)| {
            Secrets::is_credential_header(name) || (value.len() >= 8 && !negotiates(name))
        };
        let headers = self.headers.iter().chain(self.login.iter().flat_map(|login| &login.headers));
        headers.filter(is_secret).for_each(|(_, value)| secrets.add_header(value));
        self.query.values().for_each(|value| secrets.add(value));
        let texts = self.login.iter().flat_map(Login::texts);
        texts.filter(|(name, _)| !names_an_account(name)).for_each(|(_, text)| secrets.add(text));
    }
}

impl Auth {
    pub fn users(&self) -> impl Iterator<Item = &User> {
        std::iter::once(&self.main).chain(&self.others)
    }

    /// A credential is the main user's alone. Any other header is for all who lack one of that name.
    pub fn add_header(&mut self, name: &str, value: &str) {
        self.main.set_header(name, value.to_owned());
        let lacks_it = |user: &&mut User| !user.headers.keys().any(|known| known.eq_ignore_ascii_case(name));
        for user in self.others.iter_mut().filter(lacks_it).filter(|_| !Secrets::is_credential_header(name)) {
            user.set_header(name, value.to_owned());
        }
    }

    /// The environment variables from which tests take the credentials.
    pub fn variables(&self) -> Vec<(String, String)> {
        self.users().flat_map(User::settings).map(|(setting, value)| (setting.variable, value)).collect()
    }

    pub fn register_secrets(&self, secrets: &Secrets) {
        self.users().for_each(|user| user.register_secrets(secrets));
    }

    /// The value of an `Authorization` header.
    pub fn basic(user: &str, password: &str) -> String {
        format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
    }
}

fn negotiates(header: &str) -> bool {
    ["accept", "content-"].iter().any(|start| header.to_lowercase().starts_with(start))
}

fn names_an_account(field: &str) -> bool {
    let names = ["user", "username", "name", "login", "email", "usernameoremail"];
    let of_oauth = ["grant_type", "scope", "audience", "client_id"];
    let last = field.rsplit('.').next().unwrap_or(field).to_lowercase();
    names.contains(&last.as_str()) || of_oauth.contains(&last.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_read_from_a_variable_named_after_it() {
        let setting = User::default().setting("header", "X-Api-Key");
        assert_eq!((&*setting.property, &*setting.variable), ("api.header.X-Api-Key", "API_HEADER_X_API_KEY"));
    }

    #[test]
    fn basic_credentials_are_masked_encoded_and_decoded() {
        let secrets = Secrets::default();
        secrets.add_header(&Auth::basic("ann", "s3cret"));
        assert_eq!(secrets.mask("YW5uOnMzY3JldA== is ann with s3cret"), "*** is ann with ***");
    }
}
