//! HTTP clients that go to the address they are given and nowhere else: no redirect is followed.

use std::time::Duration;

use antigen_engine::{Error, Result, files};
use reqwest::Certificate;
use reqwest::redirect::Policy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn client() -> Result<reqwest::Client> {
    builder()?.build().map_err(cannot_build)
}

/// For a server on the loopback address, whose certificate is commonly its own. Nothing can come between the two.
pub fn loopback_client() -> Result<reqwest::Client> {
    builder()?.danger_accept_invalid_certs(true).build().map_err(cannot_build)
}

/// For a provider on the internet, which a company's network may reach only through the proxy of HTTPS_PROXY.
pub fn outbound_client() -> Result<reqwest::Client> {
    proxied_builder()?.build().map_err(cannot_build)
}

/// Must be made, used and dropped outside the async runtime.
pub fn blocking_client(timeout: Duration) -> Result<reqwest::blocking::Client> {
    reqwest::blocking::ClientBuilder::from(builder()?).timeout(timeout).build().map_err(cannot_build)
}

/// The root cause of a failed request, such as "Connection refused", without the URL and its query.
pub fn describe_failure(failure: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(failure), |cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

fn builder() -> Result<reqwest::ClientBuilder> {
    Ok(proxied_builder()?.no_proxy())
}

fn proxied_builder() -> Result<reqwest::ClientBuilder> {
    // A pooled connection that the server has just closed would fail a request that cannot be repeated.
    let builder = reqwest::Client::builder().pool_max_idle_per_host(0);
    let builder = builder.redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    Ok(private_authorities()?.into_iter().fold(builder, reqwest::ClientBuilder::add_root_certificate))
}

fn private_authorities() -> Result<Vec<Certificate>> {
    match std::env::var_os("SSL_CERT_FILE").map(std::path::PathBuf::from).filter(|bundle| bundle.is_file()) {
        Some(bundle) => Certificate::from_pem_bundle(&files::read(&bundle)?).map_err(cannot_build),
        None => Ok(Vec::new()),
    }
}

fn cannot_build(failure: reqwest::Error) -> Error {
    Error::unavailable(format!("Cannot set up an HTTP client: {}", describe_failure(&failure)))
        .hint("Check that SSL_CERT_FILE, if it is set, names a file of PEM certificates.")
}
