//! Wrong values of the right type, as JSON text. A whole number stays whole, and a fraction keeps its point: a client
//! that failed on the type would seem to check the value.

use serde_json::Value;

use super::Contract;
use crate::json::quote;
use antigen_openapi::words::is_time;

/// A string is not made longer than this to break its limit.
const MAX_LENGTH: usize = 10_000;

/// A value that could be right. `source` is the text of `value`.
pub fn plausible(value: &Value, source: &str, contract: &Contract) -> Option<String> {
    if !contract.allowed.is_empty() {
        let is_other =
            |other: &&Value| std::mem::discriminant(*other) == std::mem::discriminant(value) && *other != value;
        return contract.allowed.iter().find(is_other).map(Value::to_string);
    }
    let step = contract.limits.multiple_of.filter(|step| *step > 1.0).unwrap_or(1.0);
    let candidates = match value {
        Value::Bool(flag) => vec![(!flag).to_string()],
        Value::Number(_) => [step, -step, 0.01, -0.01].iter().filter_map(|by| shifted(source, *by)).collect(),
        Value::String(text) => vec![quote(&altered(text))],
        _ => Vec::new(),
    };
    let differs = |candidate: &&String| *candidate != source;
    let mut others = candidates.iter().filter(differs);
    others.clone().find(|candidate| !is_rejected(candidate, contract)).or(others.next()).cloned()
}

pub fn outside_enum(value: &Value, source: &str, contract: &Contract) -> Option<String> {
    let highest = || contract.allowed.iter().filter_map(Value::as_f64).reduce(f64::max);
    let candidate = match value {
        _ if contract.allowed.is_empty() => None,
        Value::String(_) => Some(quote("UNKNOWN_VALUE")),
        Value::Number(_) => highest().map(|highest| spelled_like(source, highest.floor() + 1.0)),
        Value::Bool(flag) => Some((!flag).to_string()),
        _ => None,
    };
    candidate.filter(|candidate| is_rejected(candidate, contract))
}

pub fn outside_range(value: &Value, source: &str, contract: &Contract) -> Option<String> {
    let limits = &contract.limits;
    let candidates = match value {
        Value::Number(_) => [
            limits.minimum.map(|least| least.ceil() - 1.0),
            limits.above.map(f64::floor),
            limits.maximum.map(|most| most.floor() + 1.0),
            limits.below.map(f64::ceil),
        ]
        .map(|number| Some(spelled_like(source, number?)))
        .to_vec(),
        Value::String(text) => {
            // A string of no length is another fault.
            let lengths = [
                limits.min_length.filter(|&least| least > 1).map(|least| least - 1),
                limits.max_length.map(|most| most.saturating_add(1)),
            ];
            let of_length =
                |length: usize| quote(&text.chars().chain(std::iter::repeat('x')).take(length).collect::<String>());
            lengths.map(|length| length.filter(|&length| length <= MAX_LENGTH).map(of_length)).to_vec()
        }
        _ => Vec::new(),
    };
    candidates.into_iter().flatten().find(|candidate| is_rejected(candidate, contract))
}

/// Of the same length, where that will do, so that it breaks the pattern alone.
pub fn badly_formed(value: &Value, contract: &Contract) -> Option<String> {
    let (text, pattern) = (value.as_str()?, contract.pattern.as_ref()?);
    let candidates = ["?".repeat(text.chars().count().max(1)), "not well formed".to_owned()];
    candidates.iter().find(|candidate| !pattern.is_match(candidate)).map(|candidate| quote(candidate))
}

/// With the day of a date changed, or else the last letter or digit, to another of its kind.
pub fn altered(text: &str) -> String {
    if is_time(text) {
        return format!("{}{}{}", &text[..8], if &text[8..10] == "15" { "16" } else { "15" }, &text[10..]);
    }
    let Some(index) = text.rfind(|letter: char| letter.is_ascii_alphanumeric()) else { return format!("{text}x") };
    let next = match text.as_bytes()[index] {
        last @ (b'9' | b'f' | b'F' | b'z' | b'Z') => last - 1,
        other => other + 1,
    };
    format!("{}{}{}", &text[..index], char::from(next), &text[index + 1..])
}

pub fn spelled_like(source: &str, number: f64) -> String {
    if is_whole(source) { format!("{number:.0}") } else { format!("{number:?}") }
}

pub fn is_whole(source: &str) -> bool {
    !source.contains(['.', 'e', 'E'])
}

fn shifted(source: &str, by: f64) -> Option<String> {
    if is_whole(source) {
        // An id may have more digits than a float holds.
        return Some(source.parse::<i128>().ok()?.checked_add(by as i128)?.to_string());
    }
    let number = source.parse::<f64>().ok().filter(|number| number.is_finite() && number + by != *number)?;
    Some(spelled_like(source, ((number + by) * 1e6).round() / 1e6)).filter(|text| !text.contains("inf"))
}

fn is_rejected(candidate: &str, contract: &Contract) -> bool {
    serde_json::from_str(candidate).is_ok_and(|value| contract.rejects(&value))
}
