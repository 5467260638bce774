//! The API under test: its address, credentials and excluded operations.

mod auth;
mod client;
mod exclusions;

pub use auth::{Auth, Login, Setting};
pub use client::{blocking_client, client, describe_failure, loopback_client};
pub use exclusions::{Exclusions, glob_matches};

use antigen_engine::Error;
use url::Url;

#[derive(Debug, Clone)]
pub struct Api {
    /// A request's URL is this, then the spec's path. It has no trailing slash.
    pub base_url: String,
    /// What tests fall back on when they are told no base URL. It never holds a port that was picked for one run.
    pub default_base_url: String,
    pub auth: Auth,
    pub exclusions: Exclusions,
}

impl Api {
    /// The environment variables from which tests take the base URL and the credentials.
    pub fn test_environment(&self) -> Vec<(String, String)> {
        [(Setting::base_url().variable, self.base_url.clone())].into_iter().chain(self.auth.variables()).collect()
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
