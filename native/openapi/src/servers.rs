//! Works out the base URL from the spec's servers and the user's own.

use antigen_api_client::is_loopback;
use antigen_base::{Error, Result};
use serde_json::Value;
use url::Url;

use crate::Address;

/// A spec that a server serves may name that server by a path alone, or not at all.
pub(crate) fn read(root: &Value, address: &Address) -> Vec<String> {
    let Address::Web(url) = address else { return declared(root) };
    let servers = Some(declared(root)).filter(|servers| !servers.is_empty()).unwrap_or_else(|| vec!["/".to_owned()]);
    let absolute =
        |server: String| url.join(&server).ok().filter(|_| !server.contains("//")).map_or(server, Into::into);
    servers.into_iter().map(absolute).collect()
}

fn declared(root: &Value) -> Vec<String> {
    if let Some(servers) = root["servers"].as_array() {
        return servers.iter().filter_map(with_defaults).collect();
    }
    let base_path = format!("/{}", root["basePath"].as_str().unwrap_or_default().trim_start_matches('/'));
    let Some(host) = root["host"].as_str() else { return vec![base_path] };
    let schemes = root["schemes"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_secure = schemes.contains(&"https".into()) && !schemes.contains(&"http".into());
    vec![format!("{}://{host}{base_path}", if is_secure { "https" } else { "http" })]
}

/// What stands between the spec's base URL and the paths that have `own` servers. `None` where they are not below it.
pub(crate) fn prefix_below_root(root: &Value, own: &Value) -> Option<String> {
    let own: Vec<String> = own.as_array().into_iter().flatten().filter_map(with_defaults).collect();
    let roots = declared(root);
    // With nothing to differ from, a whole URL is the base URL.
    if roots.iter().all(|root| root == "/") && own.iter().any(|own| own.contains("//")) {
        return Some(String::new());
    }
    let below = |own: &String, root: &String| {
        let base =
            if own.contains("//") { root.trim_end_matches('/').to_owned() } else { format!("/{}", path_of(root)) };
        let rest = own.strip_prefix(base.trim_end_matches('/'))?.trim_end_matches('/');
        (rest.is_empty() || rest.starts_with('/')).then(|| rest.to_owned())
    };
    let prefixes = own.iter().flat_map(|own| roots.iter().filter_map(|root| below(own, root)));
    prefixes.min_by_key(String::len).or(own.is_empty().then(String::new))
}

fn with_defaults(server: &Value) -> Option<String> {
    let mut url = server["url"].as_str()?.to_owned();
    for (name, variable) in server["variables"].as_object().into_iter().flatten() {
        let default = &variable["default"];
        url = url.replace(&format!("{{{name}}}"), &default.as_str().map_or_else(|| default.to_string(), Into::into));
    }
    Some(url)
}

/// `given`, followed by the servers' path unless it has a path of its own.
pub(crate) fn complete(given: &str, servers: &[String]) -> Result<String> {
    let given = given.trim();
    let refuse = |cause: &str| {
        Error::bad_input(format!("The base URL is not usable: {cause}"))
            .hint("Write baseUrl or --base-url like http://localhost:8080 or https://staging.example.com/api.")
    };
    let url = parse_http(given).ok_or_else(|| refuse(&format!("`{given}` is not an http or https URL")))?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err(refuse("it has a query or a fragment, so no path can follow it"));
    }
    let server = servers.iter().find(|server| is_local(server)).or(servers.first());
    let prefix = server.filter(|_| url.path() == "/").map_or("", |server| path_of(server));
    let separator = if prefix.is_empty() { "" } else { "/" };
    Ok(format!("{}{separator}{prefix}", given.trim_end_matches('/')))
}

pub(crate) fn first_loopback(servers: &[String], address: &Address) -> Result<String> {
    let server = servers.iter().find(|server| is_local(server)).ok_or_else(|| {
        Error::bad_input(format!("{address} names no server on this machine")).hint(
            "Give the address of the server to test, as baseUrl in antigen.yml or with --base-url. \
             Antigen never picks a remote server by itself.",
        )
    })?;
    Ok(server.trim_end_matches('/').to_owned())
}

fn parse_http(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_local(server: &str) -> bool {
    parse_http(server).is_some_and(|url| is_loopback(&url))
}

/// Without a slash at either end. Reads the text, since a host that still holds a variable is no valid URL.
pub(crate) fn path_of(server: &str) -> &str {
    let path = match server.split_once("//") {
        Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None => server.trim_start_matches('.'),
    };
    if path.contains('{') { "" } else { path.trim_matches('/') }
}
