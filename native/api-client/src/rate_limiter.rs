//! Obeys the configured rate limit, and the server's own.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use antigen_base::lock;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};

#[derive(Debug)]
pub struct RateLimiter {
    interval: Duration,
    next_turn: Mutex<Instant>,
}

impl RateLimiter {
    /// How often one request is sent again after a 429 or a 503.
    pub const MAX_RETRIES: u32 = 5;
    /// A server that asks for a longer wait is not waited for.
    pub const MAX_WAIT: Duration = Duration::from_secs(60);

    pub fn new(requests_per_second: Option<f64>) -> Self {
        let interval = requests_per_second.and_then(|rate| Duration::try_from_secs_f64(rate.recip()).ok());
        Self { interval: interval.unwrap_or_default(), next_turn: Mutex::new(Instant::now()) }
    }

    /// Books the next request's turn, and says how long it is until then.
    pub fn book(&self) -> Duration {
        let (mut next_turn, now) = (lock(&self.next_turn), Instant::now());
        let turn = now.max(*next_turn);
        *next_turn = turn + self.interval;
        turn - now
    }

    /// The wait that a reply asks for, in seconds or as a date.
    pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
        let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
        let until =
            || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
    }

    /// How long to wait before a request is sent again, if it should be.
    pub fn retry_wait(status: StatusCode, headers: &HeaderMap, retries: u32) -> Option<Duration> {
        let asked = Self::retry_after(headers);
        let usual = match status {
            StatusCode::TOO_MANY_REQUESTS => Duration::from_secs(1),
            StatusCode::SERVICE_UNAVAILABLE => Duration::from_millis(100),
            _ => return None,
        };
        let wait = (retries < Self::MAX_RETRIES).then(|| asked.unwrap_or(usual * (1 << retries)));
        wait.filter(|wait| *wait <= Self::MAX_WAIT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, retry_after: Option<&str>, retries: u32) -> Option<u64> {
        let headers = retry_after.map(|text| (RETRY_AFTER, text.parse().unwrap())).into_iter().collect();
        RateLimiter::retry_wait(status.try_into().unwrap(), &headers, retries).map(|wait| wait.as_secs())
    }

    #[test]
    fn a_429_is_waited_out_as_the_server_asks_and_not_for_ever() {
        assert_eq!(wait(429, Some("7"), 0), Some(7));
        assert_eq!(wait(429, Some("Sun, 06 Nov 1994 08:49:37 GMT"), 0), Some(0));
        assert_eq!(wait(429, None, 2), Some(4));
        assert_eq!([wait(429, Some("3600"), 0), wait(429, Some("1"), 5), wait(200, Some("1"), 0)], [None; 3]);
    }

    #[test]
    fn each_request_gets_the_turn_after_the_last() {
        let rate_limiter = RateLimiter::new(Some(1.0 / 3600.0));
        assert_eq!([(); 3].map(|()| (rate_limiter.book().as_secs_f64() / 3600.0).round()), [0.0, 1.0, 2.0]);
    }
}
