//! Sends a request on to its server, and reads the whole reply.

use std::io::Read;
use std::time::Duration;

use antigen_api_client::{RateLimiter, client_for, describe_failure, is_loopback, server_down};
use antigen_base::{Error, Result, Secrets};
use flate2::read::MultiGzDecoder;
use hyper::Method;
use hyper::StatusCode;
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderMap, HeaderValue};
use url::Url;

use super::{Reply, Request, Target, credentials, media_type};

/// Every exchange is kept in memory.
pub const MAX_BODY_BYTES: usize = 64 << 20;
/// A stream of events that goes on for longer may never end.
const STREAM_TIME: Duration = Duration::from_secs(10);
/// These concern one connection, or a length that a change would make wrong.
const HOP_HEADERS: [&str; 9] = [
    "connection",
    "content-length",
    "expect",
    "http2-settings",
    "keep-alive",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

pub struct Upstream {
    client: reqwest::Client,
    loopback_client: reqwest::Client,
    rate_limiter: RateLimiter,
    /// Whether the proxy itself retries after a 429 or a 503. If that reply were recorded, an author's test would wait
    /// in every replay.
    waits_out_limits: bool,
    secrets: Secrets,
}

/// Why there is no reply.
pub enum NoReply {
    ServerDown(Error),
    /// Completes "The reply to … ".
    Unrecordable(String),
    Broken,
}

impl Upstream {
    pub fn new(target: &Target, secrets: Secrets) -> Result<Self> {
        let (rate_limiter, waits_out_limits) = (RateLimiter::new(target.rate_limit), target.is_fenced);
        Ok(Self {
            client: client_for(false)?,
            loopback_client: client_for(true)?,
            rate_limiter,
            waits_out_limits,
            secrets,
        })
    }

    pub async fn forward(&self, request: &Request) -> Result<Reply, NoReply> {
        self.note_use(request);
        let mut response = self.send_in_turn(request).await?;
        let is_stream = media_type(response.headers()).starts_with("text/event-stream");
        let body = match is_stream {
            true => tokio::time::timeout(STREAM_TIME, read_body(&mut response))
                .await
                .map_err(|_| NoReply::Unrecordable(format!("is a stream that did not end within {STREAM_TIME:?}")))??,
            false => read_body(&mut response).await?,
        };

        let reply = self.read_reply(request, response.status(), response.headers(), body);
        Ok(Reply { reason: response.extensions().get::<ReasonPhrase>().cloned(), ..reply })
    }

    pub fn note_use(&self, request: &Request) {
        credentials::learn_from_use(request, &self.secrets);
    }

    pub fn read_reply(&self, request: &Request, status: StatusCode, all_headers: &HeaderMap, body: Vec<u8>) -> Reply {
        let mut headers = end_to_end(all_headers.clone());
        if let Some(length) = all_headers.get(header::CONTENT_LENGTH).filter(|_| request.operation.method == "HEAD") {
            headers.insert(header::CONTENT_LENGTH, length.clone());
        }
        let unzipped =
            headers.get(header::CONTENT_ENCODING).filter(|coding| *coding == "gzip").and_then(|_| unzip(&body));
        let reply = Reply {
            status,
            reason: None,
            headers,
            was_gzipped: unzipped.is_some(),
            body: unzipped.unwrap_or(body).into_boxed_slice().into(),
            is_broken: false,
        };
        credentials::learn_from_reply(request, &reply, &self.secrets);
        reply
    }

    async fn send_in_turn(&self, request: &Request) -> Result<reqwest::Response, NoReply> {
        let (mut wait, mut retries) = (Duration::ZERO, 0);
        loop {
            wait += if request.is_foreign || request.is_in_process { Duration::ZERO } else { self.rate_limiter.book() };
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
            let response = self.send(request).await?;
            match RateLimiter::retry_wait(response.status(), response.headers(), retries)
                .filter(|_| self.waits_out_limits)
            {
                Some(asked) => (wait, retries) = (asked, retries + 1),
                None => return Ok(response),
            }
        }
    }

    async fn send(&self, request: &Request) -> Result<reqwest::Response, NoReply> {
        let down = |cause: String| NoReply::ServerDown(server_down(&request.origin, &cause));
        let server = Url::parse(&request.origin).map_err(|cause| down(cause.to_string()))?;
        let method = Method::from_bytes(request.operation.method.as_bytes()).unwrap_or_default();
        let mut headers = request.headers.clone();
        // Only a body that can be read can be given faults.
        let offer = headers.remove(header::ACCEPT_ENCODING);
        if offer.is_some_and(|offer| offer.to_str().is_ok_and(|offer| offer.contains("gzip"))) {
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        if request.body.is_empty() && matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(header::CONTENT_LENGTH, HeaderValue::from(0));
        }
        let client = if is_loopback(&server) { &self.loopback_client } else { &self.client };
        let url = url_of(server, &request.path, request.query.as_deref());
        let sent = client.request(method, url).headers(headers).body(request.body.clone()).send().await;
        sent.map_err(|failure| if failure.is_connect() { down(describe_failure(&failure)) } else { NoReply::Broken })
    }
}

pub fn too_large() -> String {
    format!("is larger than {} MB", MAX_BODY_BYTES >> 20)
}

pub fn url_of(mut server: Url, path: &str, query: Option<&str>) -> Url {
    server.set_path(path);
    server.set_query(query);
    server
}

pub fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
    headers
}

async fn read_body(response: &mut reqwest::Response) -> Result<Vec<u8>, NoReply> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| NoReply::Broken)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Err(NoReply::Unrecordable(too_large()));
        }
    }
    Ok(body)
}

fn unzip(body: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(body).take(MAX_BODY_BYTES as u64).read_to_end(&mut plain).ok()?;
    (!body.is_empty() && plain.len() < MAX_BODY_BYTES).then_some(plain)
}
