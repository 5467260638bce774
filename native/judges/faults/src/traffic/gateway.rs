//! Every request from a test to the server passes here. This decides which may pass, and names their operation.

use antigen_base::glob_matches;
use std::sync::Arc;

use antigen_api_client::is_loopback;
use antigen_base::{Error, Result, Secrets};
use antigen_openapi::{Location, Operation, Spec};
use antigen_ownership::{Effect, Index, Ownership};
use antigen_runner::{ApiAddress, Route};
use bytes::Bytes;
use hyper::http::request::Parts;
use hyper::{Method, Uri, header};
use percent_encoding::percent_decode_str;
use url::Url;

use super::authority::Authority;
use super::target::Target;
use super::upstream::{Upstream, end_to_end, url_of};
use super::{OperationName, Request, operation_of};

/// How a request came to the proxy.
pub struct ProxyMode {
    /// The `host:port` that its connection was opened to.
    pub tunnel: Option<String>,
    pub is_tls: bool,
    pub proxy_port: u16,
    /// Whether a hook has handed it over, from a client that opens no socket.
    pub is_from_hook: bool,
}

/// What the tests' own process is doing.
pub struct Application {
    /// The loopback ports on which it listens.
    pub ports: Vec<u16>,
    /// Whether it is working on a request. What it then sends to other servers is not for the API.
    pub is_serving: bool,
}

pub struct Gateway {
    pub authority: Authority,
    pub upstream: Upstream,
    target: Target,
    base: Option<Url>,
    /// What may stand before the spec's paths.
    prefixes: Vec<String>,
    index: Option<Index>,
    secrets: Secrets,
}

impl ProxyMode {
    /// Whether the test takes the proxy for the API.
    pub fn calls_proxy(&self, head: &Parts) -> bool {
        self.named(head).is_some_and(|url| is_loopback(&url) && url.port() == Some(self.proxy_port))
    }

    /// The server that a request names, which is not always the one that its connection is for.
    fn named(&self, head: &Parts) -> Option<Url> {
        let in_header = || head.headers.get(header::HOST)?.to_str().ok();
        self.url(&head.uri, head.uri.authority().map(|authority| authority.as_str()).or_else(in_header)?)
    }

    fn url(&self, uri: &Uri, authority: &str) -> Option<Url> {
        let scheme = uri.scheme_str().unwrap_or(if self.is_tls { "https" } else { "http" });
        Url::parse(&format!("{scheme}://{authority}")).ok()
    }
}

impl Gateway {
    pub fn new(target: Target, spec: Option<Arc<Spec>>, secrets: Secrets) -> Result<Self> {
        let base = target.base_url.as_deref().map(Url::parse).transpose().map_err(|cause| {
            Error::bad_input(format!("The base URL is not usable: {cause}"))
                .hint("Write it like http://localhost:8080.")
        })?;
        let prefixes = match (&base, &spec) {
            (Some(base), _) => vec![base.path().trim_end_matches('/').to_owned()],
            (None, Some(spec)) => spec.path_prefixes(),
            (None, None) => Vec::new(),
        };
        let (authority, upstream) = (Authority::new()?, Upstream::new(&target, secrets.clone())?);
        Ok(Self { authority, upstream, target, base, prefixes, index: spec.map(Index::of), secrets })
    }

    pub fn route(&self, proxy_port: u16) -> Route {
        let api = self.base.as_ref().map(|base| ApiAddress {
            base_url: self.target.base_url.clone().unwrap_or_default(),
            origin: base.origin().ascii_serialization(),
            host: base.host_str().unwrap_or_default().to_owned(),
            port: base.port_or_known_default().unwrap_or_default(),
        });
        Route { proxy_port, api }
    }

    /// The request, or why it may not be sent.
    pub fn admit(
        &self,
        head: Parts,
        body: Bytes,
        proxy_mode: &ProxyMode,
        application: &Application,
    ) -> Result<Request, String> {
        let server = self.server_of(&head, proxy_mode).ok_or("A request that names no server was refused.")?;
        let is_own = is_loopback(&server) && server.port().is_some_and(|port| application.ports.contains(&port));
        let is_in_process = proxy_mode.is_from_hook || is_own && !self.target.is_fenced;
        let name = |path: &str, is_foreign: bool| self.name(&head.method, path, is_foreign, is_in_process);
        let is_elsewhere = self.base.is_some() && !self.is_api(&server);
        let is_foreign = match is_in_process {
            // Beside a base URL, a server that the tests start is a stub, unless the spec describes what it serves.
            true => is_elsewhere && !proxy_mode.is_from_hook && !name(head.uri.path(), false).is_in_spec,
            false => is_elsewhere || application.is_serving,
        };
        let origin = server.origin().ascii_serialization();
        let is_barred = is_foreign && self.target.is_fenced && !self.target.login_origins.contains(&origin);
        if let Some(api) = self.target.base_url.as_ref().filter(|_| is_barred) {
            return Err(format!("A request to {origin} was refused. Tests may call only {api}."));
        }
        let (method, uri) = (&head.method, &head.uri);
        // The guard judges the path that the server will act on, with `..` and doubled slashes resolved.
        let resolved = url_of(server.clone(), uri.path(), None);
        let segments: Vec<&str> = resolved.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let resolved = format!("/{}", segments.join("/"));
        let literal =
            percent_decode_str(self.below_prefixes(&resolved).next().unwrap_or(&resolved)).decode_utf8_lossy();
        let (operation, effective) = (name(uri.path(), is_foreign), name(&resolved, is_elsewhere));
        let paths = [&*operation.path, &effective.path, &literal];
        let is_for_server = !is_in_process && !is_elsewhere;
        if is_for_server && paths.iter().any(|path| self.target.exclusions.matches(method.as_str(), path)) {
            return Err(format!("{effective} was refused: it is excluded, so no test may call it."));
        }
        let (path, query) = (uri.path().to_owned(), uri.query().map(str::to_owned));
        let in_header = head.headers.get(header::HOST).and_then(|host| proxy_mode.url(uri, host.to_str().ok()?));
        let is_virtual =
            in_header.is_some_and(|named| named.origin() != server.origin()) && !proxy_mode.calls_proxy(&head);
        let mut headers = end_to_end(head.headers);
        if !is_virtual {
            headers.remove(header::HOST);
        }
        let request = Request { operation, origin, is_foreign, is_in_process, path, query, headers, body };
        super::credentials::learn_from_request(&request, &self.secrets);
        Ok(request)
    }

    pub fn ownership_over(&self, class: &str) -> Option<Arc<Ownership>> {
        self.target.ownership.clone().filter(|_| !self.target.users_classes.iter().any(|it| glob_matches(it, class)))
    }

    /// Whether a request only reads, and may leave a parameter out.
    pub fn may_probe(&self, request: &Request, parameter: &str) -> bool {
        let OperationName { method, path, .. } = request.operation.clone();
        let Some(index) = &self.index else {
            return !request.is_foreign
                && method == "GET"
                && Effect::is_read(&Operation { method, path, ..Operation::default() });
        };
        operation_of(&request.operation, &index.spec).is_some_and(|operation| {
            let body = index.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
            let is_optional = match operation.parameter(Location::Query, parameter) {
                Some(declared) => !declared.required,
                None => body.declares(parameter) && !body.requires(parameter),
            };
            is_optional && index.effect(index.spec.index_of(operation)) == Effect::Read
        })
    }

    pub fn base_path(&self) -> &str {
        self.prefixes.first().map_or("", String::as_str)
    }

    /// The path that the server will act on. A whole URL if it is not below the base URL.
    pub fn path_below_base(&self, request: &Request) -> String {
        let resolved = self.base.clone().map(|base| url_of(base, &request.path, None));
        let mut path = resolved.as_ref().map_or(&*request.path, Url::path).to_owned();
        while path.contains("//") {
            path = path.replace("//", "/");
        }
        self.below_prefixes(&path).next().map_or_else(|| format!("{}{path}", request.origin), str::to_owned)
    }

    fn server_of(&self, head: &Parts, proxy_mode: &ProxyMode) -> Option<Url> {
        if proxy_mode.calls_proxy(head) {
            return self.base.clone();
        }
        let tunnel = proxy_mode.tunnel.as_deref().and_then(|address| proxy_mode.url(&head.uri, address));
        // A tunnel may give an IP address, but certificates and virtual hosts need the host's name.
        let is_name_of = |named: &Url, tunnel: &Url| {
            named.port_or_known_default() == tunnel.port_or_known_default()
                && tunnel.domain().is_none()
                && (is_loopback(named) == is_loopback(tunnel) || self.is_api(named))
        };
        match (proxy_mode.named(head), tunnel) {
            (Some(named), Some(tunnel)) => Some(if is_name_of(&named, &tunnel) { named } else { tunnel }),
            (named, tunnel) => named.or(tunnel),
        }
    }

    fn is_api(&self, server: &Url) -> bool {
        self.base.as_ref().is_some_and(|base| {
            (server.host() == base.host() || is_loopback(server) && is_loopback(base))
                && server.port_or_known_default() == base.port_or_known_default()
        })
    }

    fn name(&self, method: &Method, path: &str, is_foreign: bool, is_in_process: bool) -> OperationName {
        let spec = self.index.as_ref().map(|index| &index.spec).filter(|_| !is_foreign);
        // A test client often leaves out the base path that a real server adds.
        let mut paths = self.below_prefixes(path).chain(is_in_process.then_some(path));
        let found = spec.and_then(|spec| paths.find_map(|it| spec.find_operation(method.as_str(), it)));
        let guess = || {
            let segments = self.below_prefixes(path).next().unwrap_or(path).split('/');
            self.secrets.mask_own_text(
                &segments.map(|it| if is_variable_segment(it) { "{id}" } else { it }).collect::<Vec<_>>().join("/"),
            )
        };
        OperationName {
            path: found.map_or_else(guess, |operation| operation.path.clone()),
            method: method.to_string(),
            is_in_spec: found.is_some(),
        }
    }

    fn below_prefixes<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let rests = self.prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix));
        rests.filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Whether a path segment is an id or a time rather than a name.
fn is_variable_segment(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_number = digits > 0 && digits == text.len();
    let is_hex = digits > 0 && text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_number || is_hex || antigen_openapi::words::is_time(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(is_fenced: bool, method: &str, uri: &str, tunnel: Option<&str>) -> Result<Request, String> {
        let mut target =
            Target { base_url: Some("http://localhost:8080/v1".to_owned()), is_fenced, ..Target::default() };
        target.exclusions.add("DELETE /admin/*").unwrap();
        let head = hyper::Request::builder().method(method).uri(uri).header("Host", "localhost:8080");
        let proxy_mode =
            ProxyMode { tunnel: tunnel.map(String::from), is_tls: false, proxy_port: 9000, is_from_hook: false };
        Gateway::new(target, None, Secrets::default()).unwrap().admit(
            head.body(()).unwrap().into_parts().0,
            Bytes::new(),
            &proxy_mode,
            &Application { ports: Vec::new(), is_serving: false },
        )
    }

    fn admit(method: &str, uri: &str) -> Result<String, String> {
        request(true, method, uri, None).map(|request| request.operation.to_string())
    }

    #[test]
    fn the_api_goes_by_any_loopback_name_and_unknown_paths_get_a_template() {
        for origin in ["http://localhost:8080", "http://127.0.0.1:8080", "http://127.0.0.1:9000", ""] {
            assert_eq!(admit("GET", &format!("{origin}/v1/order-items/17?x=1")).unwrap(), "GET /order-items/{id}");
        }
    }

    #[test]
    fn other_hosts_and_ports_are_refused_to_an_author_and_foreign_to_a_user() {
        let others = [
            ("http://localhost:8081/v1/a", None),
            ("http://example.invalid:8080/a", None),
            ("/a", Some("example.invalid:8080")),
        ];
        for (uri, tunnel) in others {
            assert!(
                request(true, "GET", uri, tunnel).unwrap_err().contains("Tests may call only http://localhost:8080/v1")
            );
            assert!(request(false, "GET", uri, tunnel).unwrap().is_foreign);
        }
    }

    #[test]
    fn an_excluded_operation_is_refused_however_it_is_spelled() {
        for path in ["/v1/admin/users", "/v1//admin/users", "/v1/x/../admin/users", "/v1/%61dmin/users"] {
            assert!(admit("DELETE", path).unwrap_err().contains("it is excluded"), "{path}");
        }
        assert!(admit("GET", "/v1/admin/users").is_ok());
    }
}
