//! Absolute links, for a client that takes the proxy for the API.
//!
//! Such a client would follow a link in a reply past the proxy. So replies name the proxy where they named the server,
//! and requests are changed back. The server and the recording see only the server's own address.

use antigen_api_client::is_loopback;
use antigen_base::pattern;
use antigen_runner::ApiAddress;
use bytes::Bytes;
use hyper::header::{HeaderMap, HeaderValue};
use url::Url;

use super::{Reply, Request};

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
/// An origin as it is, as some JSON writers escape it, and as it stands in a query or a form.
const SPELLINGS: [fn(&str) -> String; 3] = [
    |origin| origin.to_owned(),
    |origin| origin.replace('/', "\\/"),
    |origin| url::form_urlencoded::byte_serialize(origin.as_bytes()).collect(),
];

pub struct Links {
    to_proxy: Replacements,
    to_server: Replacements,
    is_https: bool,
}

/// Each is an origin, and the one that takes its place.
struct Replacements(Vec<(String, String)>);

impl Links {
    pub fn new(api: &ApiAddress, proxy_port: u16) -> Self {
        let proxy = format!("http://127.0.0.1:{proxy_port}");
        let scheme = api.origin.split_once("://").unwrap_or_default().0;
        let is_local = Url::parse(&api.origin).is_ok_and(|url| is_loopback(&url));
        let hosts = [&*api.host].into_iter().chain(LOOPBACK_NAMES.into_iter().filter(|it| is_local && *it != api.host));
        let origins = hosts.map(|host| format!("{scheme}://{host}:{}", api.port)).chain([api.origin.clone()]);
        Self {
            is_https: scheme == "https",
            to_proxy: Replacements::of(origins, &proxy),
            to_server: Replacements::of([proxy.clone()].into_iter(), &api.origin),
        }
    }

    pub fn lead_to_proxy(&self, reply: &mut Reply) {
        self.to_proxy.apply(&mut reply.headers, &mut reply.body);
        // The proxy's address is plain HTTP, to which a client would not send a `Secure` cookie back.
        for (_, cookie) in reply.headers.iter_mut().filter(|(name, _)| *name == hyper::header::SET_COOKIE) {
            let plain =
                cookie.to_str().map(|text| pattern!(r"(?i);\s*secure\s*(;|$)").replace_all(text, "$1").into_owned());
            if let Some(plain) = plain.ok().filter(|_| self.is_https).and_then(|text| HeaderValue::try_from(text).ok())
            {
                *cookie = plain;
            }
        }
    }

    pub fn lead_to_server(&self, request: &mut Request) {
        self.to_server.apply(&mut request.headers, &mut request.body);
        request.query = request.query.take().map(|query| self.to_server.in_text(&query).unwrap_or(query));
    }
}

impl Replacements {
    fn of(origins: impl Iterator<Item = String>, new: &str) -> Self {
        Self(origins.flat_map(|old| SPELLINGS.map(|spell| (spell(&old), spell(new)))).collect())
    }

    fn apply(&self, headers: &mut HeaderMap, body: &mut Bytes) {
        for value in headers.values_mut() {
            let changed = value.to_str().ok().and_then(|text| self.in_text(text));
            if let Some(changed) = changed.and_then(|text| HeaderValue::try_from(text).ok()) {
                *value = changed;
            }
        }
        if let Some(changed) = std::str::from_utf8(body).ok().and_then(|text| self.in_text(text)) {
            *body = changed.into();
        }
    }

    /// `None` if the text has none of the origins.
    fn in_text(&self, text: &str) -> Option<String> {
        let mut changed: Option<String> = None;
        for (old, new) in &self.0 {
            let current = changed.as_deref().unwrap_or(text);
            let (mut result, mut done) = (String::new(), 0);
            for (start, _) in current.match_indices(old).filter(|(start, _)| !goes_on(&current[start + old.len()..])) {
                result.extend([&current[done..start], new]);
                done = start + old.len();
            }
            if done > 0 {
                changed = Some(result + &current[done..]);
            }
        }
        changed
    }
}

/// Whether the text after an origin makes it another host or port.
fn goes_on(rest: &str) -> bool {
    let rest = rest.strip_prefix(['.', ':', '-']).or(rest.strip_prefix("%3A")).unwrap_or(rest);
    rest.starts_with(|letter: char| letter.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(origin: &str, host: &str, port: u16) -> Links {
        Links::new(&ApiAddress { base_url: origin.into(), origin: origin.into(), host: host.into(), port }, 9000)
    }

    #[test]
    fn every_spelling_of_the_server_leads_to_the_proxy_and_back() {
        let links = links("http://localhost:80", "localhost", 80);
        let headers = [(hyper::header::LINK, HeaderValue::from_static("<http://127.0.0.1:80/a?page=2>; rel=next"))];
        let body = r#"["http://localhost:80/a", "http:\/\/localhost:80\/b", "?to=http%3A%2F%2Flocalhost%3A80%2Fc"]"#;
        let mut reply = Reply { headers: headers.into_iter().collect(), body: body.into(), ..Reply::default() };

        links.lead_to_proxy(&mut reply);

        assert_eq!(reply.headers["link"], "<http://127.0.0.1:9000/a?page=2>; rel=next");
        assert_eq!(reply.body, body.replace("localhost", "127.0.0.1").replace("80", "9000"));
        let mut request =
            Request { body: reply.body, query: Some("of=http://127.0.0.1:9000".into()), ..Request::default() };
        links.lead_to_server(&mut request);
        assert_eq!((request.body, request.query), (body.into(), Some("of=http://localhost:80".into())));
    }

    #[test]
    fn a_host_or_port_that_only_starts_alike_stays() {
        let to_proxy = links("https://api.test", "api.test", 443).to_proxy;
        assert_eq!(to_proxy.in_text("https://api.test.example https://api.test:8443 https://api.test-2"), None);
        assert_eq!(
            to_proxy.in_text("https://api.test:443/a, or https://api.test.").unwrap(),
            "http://127.0.0.1:9000/a, or http://127.0.0.1:9000."
        );
    }

    #[test]
    fn a_secure_cookie_comes_back_over_the_plain_address_of_the_proxy() {
        let origin = "https://shop.example".to_owned();
        let api = ApiAddress { base_url: origin.clone(), origin, host: "shop.example".into(), port: 443 };
        let mut reply = Reply::default();
        reply.headers.insert("set-cookie", HeaderValue::from_static("id=secure; Secure; HttpOnly"));
        Links::new(&api, 9000).lead_to_proxy(&mut reply);
        assert_eq!(reply.headers["set-cookie"], "id=secure; HttpOnly");
    }
}
