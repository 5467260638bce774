//! Gets a request to the server and its reply back, no faster than is allowed.

use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use antigen_api_client::{
    ACCEPT, Api, RateLimiter, blocking_client, describe_failure, origin_of, server_down, slash_redirect,
};
use antigen_base::{Error, Result};
use reqwest::Method;
use reqwest::blocking::{Client, Response};
use reqwest::header::{DATE, HeaderMap, LOCATION, SET_COOKIE};
use serde_json::Value;
use time::OffsetDateTime;

use super::wire::Request;
use crate::call::OperationId;
use crate::run::Exchange;

/// A call that takes longer, such as a stream or a long poll, has no place in a suite.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_WAITS_IN_VAIN: usize = 2;

/// How a request came to have no reply.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Silence {
    Refused,
    Broken,
    TimedOut,
}

pub struct Connection {
    client: Client,
    rate_limiter: RateLimiter,
    cancelled: Arc<AtomicBool>,
    has_answered: bool,
    pub time_waited: Duration,
    /// For each operation, whether its last answer was a 503 that outlasted all waiting.
    unavailable: HashMap<OperationId, bool>,
}

impl Connection {
    pub fn new(api: &Api, time_limit: Duration, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let client = blocking_client(&api.base_url, REQUEST_TIMEOUT.min(time_limit))?;
        Ok(Self {
            client,
            rate_limiter: RateLimiter::new(api.rate_limit),
            cancelled,
            has_answered: false,
            time_waited: Duration::ZERO,
            unavailable: HashMap::new(),
        })
    }

    pub fn stop_if_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Error::unavailable("Exploring was interrupted"))
        } else {
            Ok(())
        }
    }

    /// Fills in the reply of `exchange`, or status 0 and why there is none.
    pub fn transmit(&mut self, request: &Request, exchange: &mut Exchange) -> Result<Option<Silence>> {
        let started = Instant::now();
        let silence = self.transmit_to(request, exchange)?;
        exchange.duration = started.elapsed();
        let path = request.url.split('?').next().unwrap_or_default();
        tracing::debug!("{} {path}: {} in {} ms", request.method, exchange.status, exchange.duration.as_millis());
        let location = exchange.headers["location"].as_str().filter(|_| silence.is_none());
        match location.and_then(|it| slash_redirect(&request.method, &request.url, exchange.status, it)) {
            Some(url) => {
                exchange.was_redirected = true;
                self.transmit_to(&Request { url, ..request.clone() }, exchange)
            }
            None => Ok(silence),
        }
    }

    fn transmit_to(&mut self, request: &Request, exchange: &mut Exchange) -> Result<Option<Silence>> {
        let (mut wait, mut retries) = (Duration::ZERO, 0);
        let outcome = loop {
            std::thread::sleep(wait + self.rate_limiter.book());
            if retries > 0 {
                self.stop_if_cancelled()?;
            }
            let started = Instant::now();
            let outcome = self.transmit_once(request);
            self.time_waited += started.elapsed();
            match outcome
                .as_ref()
                .ok()
                .filter(|reply| reply.status() != 503 || self.may_become_available(exchange.operation))
                .and_then(|reply| RateLimiter::retry_wait(reply.status(), reply.headers(), retries))
            {
                Some(asked) => (wait, retries) = (asked, retries + 1),
                None => break outcome,
            }
        };
        let silence = outcome.as_ref().err().map(|(_, silence)| *silence);
        (exchange.status, exchange.text) = match outcome {
            Ok(reply) => {
                self.has_answered = true;
                note_headers(reply.headers(), exchange);
                let status = reply.status().as_u16();
                read_body(reply).map_or_else(|| (0, "the reply did not end".to_owned()), |text| (status, text))
            }
            Err((cause, Silence::Refused)) if !self.has_answered => {
                return Err(server_down(&origin_of(&request.url), &cause));
            }
            Err((cause, _)) => (0, cause),
        };
        self.unavailable.insert(exchange.operation, exchange.status == 503);
        // Java's client drops the body that a 205 must not have.
        if exchange.status == 205 {
            exchange.text.clear();
        }
        exchange.reply = serde_json::from_str(&exchange.text).ok();
        exchange.bare_id = antigen_ownership::bare_id(&exchange.text);
        Ok(silence)
    }

    /// Some servers answer 503 for each feature that is switched off. Waiting for all of them would take minutes.
    fn may_become_available(&self, operation: OperationId) -> bool {
        match self.unavailable.get(&operation) {
            Some(is_unavailable) => !is_unavailable,
            None => self.unavailable.values().filter(|it| **it).count() < MAX_WAITS_IN_VAIN,
        }
    }

    fn transmit_once(&self, request: &Request) -> Result<Response, (String, Silence)> {
        let method =
            Method::from_bytes(request.method.as_bytes()).map_err(|cause| (cause.to_string(), Silence::Broken))?;
        let mut builder = self.client.request(method, &request.url);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if request.headers.iter().all(|(name, _)| !name.eq_ignore_ascii_case("accept")) {
            builder = builder.header("Accept", ACCEPT);
        }
        if request.body.is_some() || matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            let body = request.body.clone().unwrap_or_default();
            builder = builder.header("Content-Length", body.len()).body(body);
        }
        builder.send().map_err(|failure| {
            let silence = match (failure.is_timeout(), failure.is_connect()) {
                (true, _) => Silence::TimedOut,
                (_, true) => Silence::Refused,
                _ => Silence::Broken,
            };
            (describe_failure(&failure), silence)
        })
    }
}

/// `set-cookie` becomes all the cookies, as a request would send them back.
fn note_headers(headers: &HeaderMap, exchange: &mut Exchange) {
    let text = |name| headers.get(name)?.to_str().ok();
    let texts = headers.iter().filter_map(|(name, value)| Some((name.as_str(), Value::from(value.to_str().ok()?))));
    let cookies = headers.get_all(SET_COOKIE).iter().filter_map(|cookie| cookie.to_str().ok()?.split(';').next());
    exchange.headers = texts.chain([(SET_COOKIE.as_str(), cookies.collect::<Vec<_>>().join("; ").into())]).collect();
    let segment = text(LOCATION).and_then(|url| url.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next());
    exchange.located = segment.map(|it| percent_encoding::percent_decode_str(it).decode_utf8_lossy()).into();
    let date = text(DATE).and_then(|date| httpdate::parse_http_date(date).ok());
    exchange.time = Some(date.map_or_else(OffsetDateTime::now_utc, Into::into));
}

/// None for a reply that is too long or too slow, as a stream is.
fn read_body(mut reply: impl Read) -> Option<String> {
    let (started, mut bytes, mut buffer) = (Instant::now(), Vec::new(), [0; 1 << 14]);
    while started.elapsed() < REQUEST_TIMEOUT && bytes.len() < MAX_REPLY_BYTES {
        match reply.read(&mut buffer).ok()? {
            0 => return Some(String::from_utf8_lossy(&bytes).into_owned()),
            count => bytes.extend(&buffer[..count]),
        }
    }
    None
}
