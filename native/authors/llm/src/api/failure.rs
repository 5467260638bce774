//! What a failed request means, and whether a retry may succeed.

use std::time::Duration;

use antigen_api_client::RateLimiter;
use antigen_base::pattern;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::json::{items, text};

const OUT_OF_MONEY: [&str; 5] = ["billing_error", "credit balance", "insufficient balance", "\"1113\"", "余额不足"];
/// OpenAI's code for an account without credit. Qwen's server also gives it for too many tokens in a minute.
const NO_QUOTA: &str = "insufficient_quota";
/// Words which show that a quota will be reset soon.
const RATE_LIMIT: [&str; 7] =
    ["token-limit", "allocated quota", "model-studio", "throttl", "rate limit", "minute", "tpm"];
const FILTERED: [&str; 3] = ["content_filter", "content_policy", "\"1301\""];

pub struct Failure {
    /// 0 where no reply came.
    pub status: u16,
    /// The provider's own words.
    pub message: String,
    /// The whole body, in lower case.
    pub objection: String,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    BadKey,
    OutOfMoney,
    TooLong,
    Filtered,
    /// A temporary failure, with the wait that the server asks for.
    Passing(Option<Duration>),
    Lasting,
}

impl Failure {
    pub fn of_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let (json, objection) = (serde_json::from_str::<Value>(body).unwrap_or_default(), body.to_lowercase());
        let error = json.get("error").or_else(|| json[0].get("error")).unwrap_or(&json);
        // A gateway may report its provider's failure under a 200 of its own.
        let own_status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = own_status.filter(|code| status == 200 && (400..600).contains(code)).unwrap_or(status);
        let message = [&error["message"], error, &error["detail"]].into_iter().find_map(Value::as_str).unwrap_or(body);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| objection.contains(phrase));
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let kind = match (status, header("x-should-retry")) {
            _ if status == 402 || says(&OUT_OF_MONEY) => Kind::OutOfMoney,
            _ if says(&[NO_QUOTA]) && !(status == 429 && says(&RATE_LIMIT)) => Kind::OutOfMoney,
            (401 | 403, _) => Kind::BadKey,
            (400, _) if says(&["api_key_invalid", "api key not valid", "api key expired"]) => Kind::BadKey,
            (200 | 400 | 422, _) if is_too_long(error, message) => Kind::TooLong,
            (413, _) => Kind::TooLong,
            (400, _) if says(&FILTERED) => Kind::Filtered,
            (_, Some("false")) | (501, _) => Kind::Lasting,
            (408 | 409 | 429 | 500.., _) | (_, Some("true")) => {
                let millis = header("retry-after-ms").and_then(|millis| seconds(millis).map(|wait| wait / 1000));
                let in_body =
                    || items(&error["details"]).find_map(|it| seconds(text(&it["retryDelay"]).strip_suffix('s')?));
                Kind::Passing(millis.or_else(|| RateLimiter::retry_after(headers)).or_else(in_body))
            }
            (200, _) if json.get("error").is_some() => Kind::Passing(None),
            _ => Kind::Lasting,
        };
        Self { status, message: message.to_owned(), objection, kind }
    }

    pub fn of_silence(cause: String) -> Self {
        Self { status: 0, message: cause, objection: String::new(), kind: Kind::Passing(None) }
    }

    /// The model's own limit on a reply, if the server rejected `limit` as too high and named one.
    pub fn longest_reply(&self, limit: u64) -> Option<u64> {
        let is_about_limit = ["max_tokens", "max_completion_tokens", "maxoutputtokens", "max_output_tokens"];
        let numbers =
            self.message.split(|letter: char| !letter.is_ascii_alphanumeric()).filter_map(|it| it.parse().ok());
        let longest = numbers.filter(|number| (1024..limit).contains(number)).min()?;
        let is_exclusive = self.objection.contains("(exclusive)");
        (self.status == 400 && is_about_limit.iter().any(|name| self.objection.contains(name)))
            .then_some(longest - u64::from(is_exclusive))
    }
}

/// Whether the prompt was too long. Most providers say so only in words. Zhipu has an error code.
fn is_too_long(error: &Value, message: &str) -> bool {
    let words = format!("{} {} {message}", error["code"], error["type"]).to_lowercase().replace('_', " ");
    let about_size = pattern!(
        r"^.?1261\b|context (length|size|window|limit)|(prompt|input|messages?|请求|输入).{0,30}(too long|too large|too many tokens|exceed|token count|length|超长|过长|超过)"
    );
    about_size.is_match(&words)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
