//! Shows live traffic to [`Secrets`], which learns from it the credentials and whose data each reply holds.

use antigen_base::{DataExchange, Secrets};
use hyper::HeaderMap;
use serde_json::Value;

use super::{Exchange, Recording, Reply, Request};
use crate::json::json_of;

/// A larger body that is not JSON is a download.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// For a replay too, which may be the only run there is. After a fault it may send `Bearer null`, so a header's value
/// must look like a credential here.
pub fn learn_from_request(request: &Request, secrets: &Secrets) {
    for (name, value) in request.headers.iter().filter(|(name, _)| Secrets::is_credential_header(name.as_str())) {
        let value = String::from_utf8_lossy(value.as_bytes());
        secrets.learn(&[name.as_str()], value.rsplit([' ', '=']).find(|part| !part.is_empty()).unwrap_or_default());
    }
    secrets.learn_text(&request.path);
    for (name, value) in request.query_pairs() {
        // In a query, a bare `key` is an API key.
        secrets.learn(&[if name == "key" { "api_key" } else { &name }], &value);
    }
    match request.sent() {
        Some(json) => secrets.learn_json(&json),
        None => learn_from_text(&request.body, secrets),
    }
}

/// For a request that goes to the server.
pub fn learn_from_use(request: &Request, secrets: &Secrets) {
    learn_from_headers(&request.headers, secrets);
}

pub fn learn_from_reply(request: &Request, reply: &Reply, secrets: &Secrets) {
    learn_from_headers(&reply.headers, secrets);
    let json = json_of(&reply.body);
    match json.as_ref().filter(|_| reply.status.as_u16() < 400) {
        Some(json) => {
            secrets.learn_json(json);
            // Only the path says what `GET /secrets/db` gives as `value`.
            if let Some(value) = json.get("value").unwrap_or(json).as_str() {
                secrets
                    .learn(&Vec::from_iter(request.path.split('/').rfind(|it| Secrets::is_sensitive_name(it))), value);
            }
        }
        None => learn_from_text(&reply.body, secrets),
    }
    note(request, reply, &json.unwrap_or_default(), secrets);
}

impl Recording {
    /// For a stored recording, whose exchanges did not pass through the proxy. It holds no secret, but it holds other
    /// people's data.
    pub fn note_data(&self, secrets: &Secrets) {
        for Exchange { request, reply, probes, .. } in &self.exchanges {
            for reply in [reply].into_iter().chain(probes.iter().map(|probe| &probe.reply)) {
                note(request, reply, &json_of(&reply.body).unwrap_or_default(), secrets);
            }
        }
    }
}

fn note(request: &Request, reply: &Reply, json: &Value, secrets: &Secrets) {
    let (sent, status) = (&request.sent().unwrap_or_default(), reply.status.as_u16());
    let path = &percent_encoding::percent_decode_str(&request.path).decode_utf8_lossy();
    let template = if request.operation.is_in_spec { &request.operation.path } else { "" };
    secrets.note_data(&DataExchange { is_write: !request.only_reads(), path, template, sent, status, reply: json });
}

fn learn_from_headers(headers: &HeaderMap, secrets: &Secrets) {
    for (name, value) in headers {
        secrets.learn_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
    }
}

fn learn_from_text(body: &[u8], secrets: &Secrets) {
    secrets.learn_text(&String::from_utf8_lossy(&body[..body.len().min(MAX_TEXT_BYTES)]));
}
