//! The API under test: its address, credentials and excluded operations.

mod auth;
mod client;
mod failure;
mod login;
mod operation_globs;
mod rate_limiter;
mod setting;
mod values;

pub use auth::{Auth, User};
pub use client::{ACCEPT, blocking_client, client, client_for, describe_failure, slash_redirect};
pub use failure::{failure_field, reports_failure};
pub use login::{Login, LoginAddress, TokenSource, origin_of};
pub use operation_globs::OperationGlobs;
pub use rate_limiter::RateLimiter;
pub use setting::Setting;
pub use values::GivenValue;

use antigen_base::Error;
use url::Url;

#[derive(Debug, Clone, Default)]
pub struct Api {
    /// A request's URL is this, then the spec's path. It has no trailing slash.
    pub base_url: String,
    /// What tests fall back on when they are told no base URL. It never holds a port that was picked for one run.
    pub default_base_url: String,
    pub auth: Auth,
    pub exclusions: OperationGlobs,
    /// Operations that may be called although they change what the run did not make.
    pub allowed: OperationGlobs,
    /// Whether every operation that is not excluded may be called.
    pub disposable: bool,
    /// Those for one operation come first.
    pub values: Vec<GivenValue>,
    /// Requests a second.
    pub rate_limit: Option<f64>,
}

impl Api {
    /// The environment variables from which tests take the base URL and the credentials.
    pub fn test_environment(&self) -> Vec<(String, String)> {
        let given = self.values.iter().filter_map(|it| Some((it.setting.clone()?.variable, it.value.as_str()?.into())));
        let base_url = (Setting::base_url().variable, self.base_url.clone());
        let disposable = self.disposable.then(|| (Setting::disposable().variable, "true".to_owned()));
        [base_url].into_iter().chain(disposable).chain(self.auth.variables()).chain(given).collect()
    }

    /// The other servers that the user named for logging in.
    pub fn login_origins(&self) -> Vec<String> {
        let logins = self.auth.users().filter_map(|user| user.login.as_ref());
        logins.map(|login| origin_of(&login.url(&self.base_url))).collect()
    }

    pub fn server_down(&self, cause: &str) -> Error {
        server_down(&self.base_url, cause)
    }
}

pub fn server_down(address: &str, cause: &str) -> Error {
    Error::unavailable(format!("The server at {address} does not answer: {cause}")).hint(
        if cause.contains("certificate") {
            "Name a file with the certificate of its authority in the variable SSL_CERT_FILE."
        } else {
            "Start it, correct baseUrl or --base-url, or add `server:` to antigen.yml so that Antigen starts it."
        },
    )
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
