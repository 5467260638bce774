//! Sends a test's read again without one of its parameters. That reply is what a server that ignored it would give.

use std::time::Duration;

use antigen_base::Secrets;
use antigen_openapi::lists::ListParameter;
use antigen_openapi::words;
use serde_json::Value;

use super::exchange::Probe;
use super::in_process::Destination;
use super::{Gateway, Reply, Request};

const MAX_PROBES: usize = 8;
/// The test waits meanwhile.
const PROBE_TIME: Duration = Duration::from_secs(5);
/// Parameters such as `dryrun` stop a call from changing anything, so a probe must never leave them out.
const RESTRAINTS: &str = "dry dryrun peek preview simulate pretend noop check validate readonly keep";

pub fn is_credential_parameter(name: &str) -> bool {
    let is_cursor = ListParameter::of(name) == ListParameter::Cursor && name != "token";
    name == "key" || Secrets::is_sensitive_name(name) && !is_cursor
}

pub fn may_drop(name: &str) -> bool {
    !is_credential_parameter(name) && !words::mentions(name, RESTRAINTS)
}

pub async fn take(
    gateway: &Gateway,
    destination: &mut Destination<'_>,
    request: &Request,
    reply: &Reply,
) -> Vec<Probe> {
    let mut probes = Vec::new();
    if !reply.status.is_success() || request.query.is_none() && request.body.is_empty() {
        return probes;
    }
    let in_body = serde_json::from_slice::<serde_json::Map<String, Value>>(&request.body).unwrap_or_default();
    let sent: indexmap::IndexSet<String> =
        request.query_pairs().into_iter().map(|(name, _)| name).chain(in_body.keys().cloned()).collect();
    for name in sent.into_iter().filter(|name| may_drop(name) && gateway.may_probe(request, name)).take(MAX_PROBES) {
        let mut without = Request { query: query_without(request, &name), ..request.clone() };
        let mut body = in_body.clone();
        if body.shift_remove(&name).is_some() {
            without.body = Value::Object(body).to_string().into();
        }
        // A hook must answer each call before it gets the next message.
        let limit = if matches!(destination, Destination::Network) { PROBE_TIME } else { Duration::MAX };
        if let Ok(Ok(reply)) = tokio::time::timeout(limit, destination.send(&gateway.upstream, &without, &name)).await {
            probes.push(Probe { without: name, reply });
        }
    }
    probes
}

/// The other parameters keep their spelling.
fn query_without(request: &Request, name: &str) -> Option<String> {
    let is_other = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).all(|(known, _)| known != name);
    Some(request.query.as_ref()?.split('&').filter(is_other).collect::<Vec<_>>().join("&")).filter(|it| !it.is_empty())
}
