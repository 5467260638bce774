//! Finds the credentials that only a live run reveals, such as the token from a login.

use antigen_api::Auth;
use antigen_engine::Secrets;
use hyper::HeaderMap;
use hyper::header::{COOKIE, SET_COOKIE};

use super::{Request, is_form};
use crate::body::json::{Document, Value};

pub fn learn_from_request(request: &Request, secrets: &Secrets) {
    learn(&request.headers, &request.body, secrets);
    let form = std::str::from_utf8(&request.body).ok().filter(|_| is_form(&request.headers));
    for pair in [request.query.as_deref(), form].into_iter().flatten().flat_map(|pairs| pairs.split('&')) {
        let is_secret = |(name, value): &(&str, &str)| {
            value.len() >= Secrets::MIN_GUESSED_LENGTH && (Secrets::is_sensitive_name(name) || *name == "key")
        };
        if let Some((_, encoded)) = pair.split_once('=').filter(is_secret) {
            secrets.add(encoded);
            url::form_urlencoded::parse(pair.as_bytes()).for_each(|(_, value)| secrets.add(&value));
        }
    }
}

pub fn learn(headers: &HeaderMap, body: &[u8], secrets: &Secrets) {
    let add = |secret: &str| {
        if secret.len() >= Secrets::MIN_GUESSED_LENGTH {
            secrets.add(secret);
        }
    };
    for (name, value) in headers {
        let Ok(value) = value.to_str() else { continue };
        if name == COOKIE || name == SET_COOKIE {
            let cookies = value.split(';').take(if name == COOKIE { usize::MAX } else { 1 });
            cookies.filter_map(|cookie| cookie.split_once('=')).for_each(|(_, value)| add(value.trim()));
        } else if is_sensitive_header(name.as_str()) && value.len() >= Secrets::MIN_GUESSED_LENGTH {
            Auth::register_header(value, secrets);
        }
    }
    if let Some(document) = Document::parse(body) {
        document.root.visit("", &mut |key, node| match &node.value {
            Value::String(text) if Secrets::is_sensitive_name(key) => add(text),
            _ => {}
        });
    }
}

pub fn is_sensitive_header(name: &str) -> bool {
    Secrets::is_sensitive_name(name) || name.ends_with("-key") && name != "idempotency-key"
}
