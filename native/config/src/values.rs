//! Values that are spelled the same in a file and on the command line. An error is advice, and never holds the value.

use std::time::Duration;

use antigen_base::text::is_among;
use http::{HeaderName, HeaderValue};
use url::Url;

/// Longer than any run, and short enough that adding it to the clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

const JAVA_KEYWORDS: &str = "_ abstract assert boolean break byte case catch char class const continue default do \
    double else enum extends false final finally float for goto if implements import instanceof int interface long \
    native new null package private protected public return short static strictfp super switch synchronized this \
    throw throws transient true try void volatile while";

/// Reads `500ms`, `30s`, `1.5m` or `2h`. A number alone counts in `bare_unit`.
pub fn parse_duration(text: &str, bare_unit: Duration) -> Result<Duration, String> {
    let advice = || "Write a number and a unit (ms, s, m or h), such as 90s or 5m.".to_owned();
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit {
        "" => bare_unit,
        "ms" => Duration::from_millis(1),
        "s" | "sec" | "secs" | "second" | "seconds" => Duration::from_secs(1),
        "m" | "min" | "mins" | "minute" | "minutes" => Duration::from_secs(60),
        "h" | "hour" | "hours" => Duration::from_secs(3600),
        _ => return Err(advice()),
    };
    let millis = (decimal(number).ok_or_else(advice)? * unit.as_secs_f64() * 1000.0).round();
    if millis < 1.0 {
        return Err("Give a time of 1ms or more.".to_owned());
    }
    if millis > LONGEST.as_millis() as f64 {
        return Err("Give a time of one year at most.".to_owned());
    }
    Ok(Duration::from_millis(millis as u64))
}

/// Reads `0.9` or `90%`.
pub fn parse_threshold(text: &str) -> Result<f64, String> {
    let share = match text.trim().strip_suffix('%') {
        // Parsing `57.8e-2` gives exactly the number that `0.578` gives. Dividing 57.8 by 100 does not.
        Some(percent) => decimal(percent).and_then(|percent| format!("{percent}e-2").parse().ok()),
        None => decimal(text),
    };
    let advice = "Write a share from 0 to 1 or a percentage, such as 0.9 or 90%.";
    share.filter(|share| *share <= 1.0).ok_or_else(|| advice.to_owned())
}

/// A number that is not negative, such as a price.
pub fn parse_amount(text: &str) -> Result<f64, String> {
    decimal(text.trim().trim_start_matches('$')).ok_or_else(|| "Write a number, such as 2.50.".to_owned())
}

/// Digits and a point only: Rust's own syntax also takes `nan`, `inf` and signs.
fn decimal(text: &str) -> Option<f64> {
    let text = text.trim();
    text.chars().all(|letter| letter.is_ascii_digit() || letter == '.').then(|| text.parse().ok())?
}

/// Reads `Name: value`.
pub fn parse_header(text: &str) -> Result<(String, String), String> {
    let advice = "Write the header as \"Name: value\", with a colon after the name.";
    let (name, value) = text.split_once(':').ok_or(advice)?;
    let (name, value) = (name.trim(), value.trim());
    check_header_name(name)?;
    if value.is_empty() {
        return Err("Give the header a value. If it comes from a variable, check that it is not empty.".to_owned());
    }
    check_header_value(value)?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn check_header_name(name: &str) -> Result<(), String> {
    let advice = "Name the header with letters, digits and hyphens, then write a colon, a space and its value.";
    HeaderName::from_bytes(name.as_bytes()).map(drop).map_err(|_| advice.to_owned())
}

pub fn check_header_value(value: &str) -> Result<(), String> {
    // HTTP allows other bytes, but Java's clients and ours would each send them in a different encoding.
    if value.is_ascii() && HeaderValue::from_str(value).is_ok() {
        return Ok(());
    }
    Err("Keep the header's value to one line of printable ASCII.".to_owned())
}

/// Reads `5`, `5/s`, `300/m` or `1000/h`, as requests a second.
pub fn parse_rate(text: &str) -> Result<f64, String> {
    let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
    let period = parse_duration(&format!("1{}", unit.trim()), Duration::from_secs(1)).ok();
    let rate = decimal(count).zip(period).map(|(count, period)| count / period.as_secs_f64());
    rate.filter(|rate| *rate >= 0.001)
        .ok_or_else(|| "Write how many requests may be sent, such as 5/s or 300/m.".into())
}

/// Checks a web address. `{port}` is kept as it is.
pub fn parse_url(text: &str) -> Result<String, String> {
    web_address(text.trim()).map(|_| text.trim().to_owned())
}

fn web_address(text: &str) -> Result<Url, String> {
    let is_web = ["http://", "https://"].iter().any(|scheme| text.to_lowercase().starts_with(scheme));
    let url = Url::parse(&text.replace("{port}", "1")).ok().filter(|_| is_web && !text.contains(char::is_whitespace));
    let url = url.ok_or("Write the whole address, such as http://localhost:8080.")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("Take the user and password out, and send them in an Authorization header.".to_owned());
    }
    Ok(url)
}

/// Checks an address that requests' paths follow, and drops its trailing slash.
pub fn parse_base_url(text: &str) -> Result<String, String> {
    let text = text.trim();
    let url = web_address(text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err("Remove everything from the ? or # on: each request's path is added to the end.".to_owned());
    }
    Ok(text.trim_end_matches('/').to_owned())
}

/// A path that follows an address.
pub fn parse_url_path(text: &str) -> Result<String, String> {
    if text.starts_with('/') && !text.starts_with("//") && !text.contains(|c: char| c.is_whitespace() || c.is_control())
    {
        return Ok(text.to_owned());
    }
    Err("Write the path alone, with one leading slash and no spaces, such as /api/status.".to_owned())
}

/// Reads a package written with dots or slashes, and gives it with slashes.
pub fn parse_output_dir(text: &str) -> Result<String, String> {
    let text = text.replace('\\', "/");
    let relative = text.strip_prefix("./").unwrap_or(&text);
    let package = relative.strip_prefix("src/test/java/").unwrap_or(relative).trim_end_matches('/');
    let names: Vec<&str> = package.split(['/', '.']).collect();
    if names.iter().any(|name| name.is_empty()) {
        return Err("Name a folder below src/test/java, such as generated or com/acme/api.".to_owned());
    }
    if names.iter().any(|name| is_among(name, JAVA_KEYWORDS)) || names[0] == "java" {
        return Err("Java reserves one of these words. Choose another, such as generated.".to_owned());
    }
    if !names.iter().all(|name| is_java_identifier(name)) {
        return Err("Use letters, digits and underscores, with a letter first, such as api_tests.".to_owned());
    }
    Ok(names.join("/"))
}

pub fn is_java_identifier(name: &str) -> bool {
    let may_start = |letter: char| letter.is_alphabetic() || "_$".contains(letter);
    name.starts_with(may_start) && name.chars().all(|letter| may_start(letter) || letter.is_ascii_digit())
}

/// A whole number above zero, which a tool may have saved as `5.0`.
pub fn parse_count(text: &str) -> Option<u32> {
    let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    whole.map_or(text, |(whole, _)| whole).parse().ok().filter(|count| *count > 0)
}
