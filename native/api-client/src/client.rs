//! HTTP clients that go to the address they are given and nowhere else: no redirect is followed.

use std::time::Duration;

use antigen_base::{Error, Result};
use reqwest::redirect::Policy;
use url::Url;

use crate::is_loopback;

/// With `*/*` alone, a server that can answer in several forms may pick any.
pub const ACCEPT: &str = "application/json, */*;q=0.8";
const USER_AGENT: &str = concat!("antigen/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A client for the server at `url`.
pub fn client(url: &str) -> Result<reqwest::Client> {
    builder(is_local(url)).build().map_err(cannot_build)
}

/// The same, for any server that is on the loopback address, or for any that is not.
pub fn client_for(is_local: bool) -> Result<reqwest::Client> {
    builder(is_local).build().map_err(cannot_build)
}

/// Must be made, used and dropped outside the async runtime.
pub fn blocking_client(url: &str, timeout: Duration) -> Result<reqwest::blocking::Client> {
    reqwest::blocking::ClientBuilder::from(builder(is_local(url))).timeout(timeout).build().map_err(cannot_build)
}

/// Where to send a request again that was redirected only to add or drop the slash at the end of its path.
/// Any other redirect could lead to an operation that must not be called.
pub fn slash_redirect(method: &str, url: &str, status: u16, location: &str) -> Option<String> {
    let keeps_method = matches!(status, 307 | 308) || matches!(status, 301 | 302) && method == "GET";
    let mut from = Url::parse(url).ok().filter(|_| keeps_method)?;
    let to = from.join(location).ok().filter(|to| to.path() != from.path())?;
    let is_same = to.path().trim_end_matches('/') == from.path().trim_end_matches('/');
    from.set_path(to.path());
    is_same.then(|| from.into())
}

/// The root cause of a failed request, such as "Connection refused", without the URL and its query.
pub fn describe_failure(failure: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(failure), |cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

fn is_local(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| is_loopback(&url))
}

fn builder(is_local: bool) -> reqwest::ClientBuilder {
    // A pooled connection that the server has just closed would fail a request that cannot be repeated.
    let builder = reqwest::Client::builder().pool_max_idle_per_host(0).user_agent(USER_AGENT);
    let builder = builder.redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    // A local server's certificate is commonly its own, and nothing can come between the two.
    if is_local { builder.no_proxy().tls_built_in_root_certs(false).danger_accept_invalid_certs(true) } else { builder }
}

fn cannot_build(failure: reqwest::Error) -> Error {
    Error::unavailable(format!("Cannot set up an HTTP client: {}", describe_failure(&failure)))
        .hint("Check that SSL_CERT_FILE, if it is set, names a file of PEM certificates.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_redirect_to_the_same_path_is_followed_and_only_on_the_same_server() {
        let follow = |method, status, location| slash_redirect(method, "http://a:1/labels?x=1", status, location);
        assert_eq!(follow("POST", 308, "/labels/").as_deref(), Some("http://a:1/labels/?x=1"));
        assert_eq!(follow("GET", 301, "http://elsewhere/labels/").as_deref(), Some("http://a:1/labels/?x=1"));
        assert_eq!(
            [follow("POST", 301, "/labels/"), follow("GET", 307, "/reset"), follow("GET", 308, "/labels")],
            [None, None, None]
        );
    }
}
