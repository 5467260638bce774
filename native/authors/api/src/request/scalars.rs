//! Strings, numbers and booleans that fit a schema, the likeliest to be accepted first.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use antigen_base::pattern;
use antigen_openapi::{JsonType, Limits, Shape};
use antigen_ownership::is_identity;
use regex::Regex;
use serde_json::Value;

use super::field_names::is_descriptive;
use super::needs::DESCRIBING_WORDS;
use super::pattern;
use crate::call::{Alphabet, Expr, MIN_RANDOM, UNUSED_IDS, Unique};
use crate::samples::{PNG, TEXT};
use crate::value::is_scalar;
use crate::words::{self, ends_in, mentions};

/// A reserved name that never resolves, for servers that call the addresses they are given.
const NOWHERE: &str = "https://example.invalid/";
const MAX_PADDING: usize = 2000;

/// Never empty. `examples` come from around the schema: a parameter's, or a member of the whole body's.
pub fn candidates(key: &str, description: &str, shape: &Shape<'_>, examples: &[&Value]) -> Vec<Expr> {
    let given =
        shape.tag().into_iter().chain(examples.iter().copied()).chain(shape.examples()).chain(shape.default_value());
    let given: Vec<&Value> = given.filter(|value| fits_type(value, shape)).collect();
    let literal = |value: &Value| Expr::Literal(value.clone());
    let allowed: Vec<&Value> = shape.allowed_values().iter().filter(|value| is_scalar(value)).collect();
    if !allowed.is_empty() {
        let preferred = given.iter().filter(|value| allowed.contains(value)).map(|value| literal(value));
        // The first country or currency of the alphabet is seldom one that a server deals with.
        let all: Vec<Expr> = allowed.iter().map(|value| literal(value)).collect();
        let usual = constant_named_in(key).filter(|usual| all.contains(usual));
        let mut all: Vec<Expr> = preferred.chain(usual).chain(all).collect();
        all.sort_by_key(|it| matches!(it, Expr::Literal(value) if stands_for_no_choice(value)));
        return all;
    }
    if let Some(tag) = shape.tag() {
        return vec![literal(tag)];
    }
    let limits = shape.limits();
    match shape.json_type().or_else(|| given.first().map(|value| type_of(value))) {
        Some(JsonType::Boolean) => {
            let usual = given.first().and_then(|value| value.as_bool());
            let first = usual.unwrap_or_else(|| mentions(key, "active enabled available"));
            vec![Expr::Literal(first.into()), Expr::Literal((!first).into())]
        }
        Some(kind @ (JsonType::Integer | JsonType::Number)) => {
            // A spec that is made from TypeScript calls every id a number.
            numbers(&given, &limits, kind == JsonType::Integer || ends_in(key, "id ids"))
        }
        _ => texts(key, description, shape, given.into_iter().filter(|value| **value != "").map(literal).collect()),
    }
}

/// A number that no thing has as its id, if the schema allows one.
pub fn unused_id(shape: &Shape<'_>) -> Option<Expr> {
    let limits = shape.limits();
    let has_room = limits.maximum.or(limits.below).is_none_or(|bound| bound >= f64::from(UNUSED_IDS.end));
    let is_number = matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number));
    (is_number && has_room && shape.allowed_values().is_empty() && limits.multiple_of.is_none())
        .then_some(Expr::UnusedId)
}

/// An id of the right form that nothing has.
pub fn unknown_id(key: &str, shape: &Shape<'_>, known: &Value) -> Option<Expr> {
    match known {
        Value::Number(_) => Some(Expr::Literal((shape.limits().maximum.unwrap_or(2e9).min(2e9) as i64).into())),
        Value::String(text) if words::is_uuid(text) => Some(Expr::Uuid),
        _ => texts(key, shape.description().unwrap_or_default(), shape, Vec::new()).into_iter().find(Expr::is_fresh),
    }
}

/// A value of the right form that is not `known`.
pub fn other_value(key: &str, shape: &Shape<'_>, known: &Value) -> Option<Expr> {
    match (known, shape.allowed_values()) {
        (Value::Bool(flag), _) => Some(Expr::Literal((!flag).into())),
        (_, []) => unknown_id(key, shape, known),
        (_, allowed) => {
            allowed.iter().find(|other| *other != known && !stands_for_no_choice(other)).cloned().map(Expr::Literal)
        }
    }
}

/// Generated enums begin with such a member. As a filter, it means "any".
fn stands_for_no_choice(value: &Value) -> bool {
    value.as_str().is_some_and(|text| ends_in(text, "unspecified unknown"))
}

/// Any 32 bytes are an Ed25519 key, and no one holds its private half.
pub fn ssh_key() -> Expr {
    Expr::Unique(Unique { prefix: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA".to_owned(), ..Unique::of_length(42) })
}

fn type_of(value: &Value) -> JsonType {
    match value {
        Value::Bool(_) => JsonType::Boolean,
        Value::Number(number) if number.is_f64() => JsonType::Number,
        Value::Number(_) => JsonType::Integer,
        _ => JsonType::String,
    }
}

fn fits_type(value: &Value, shape: &Shape<'_>) -> bool {
    let fits = |kind| kind == type_of(value) || kind == JsonType::Number && value.is_number();
    is_scalar(value) && shape.json_type().is_none_or(fits)
}

fn numbers(given: &[&Value], limits: &Limits, whole: bool) -> Vec<Expr> {
    let step = limits.multiple_of.unwrap_or(1.0);
    let low = limits.minimum.into_iter().chain(limits.above).reduce(f64::max);
    let high = limits.maximum.into_iter().chain(limits.below).reduce(f64::min);
    let near_bounds =
        low.into_iter().chain(high).flat_map(|bound| [0.0, 1.0, -1.0].map(|n| ((bound / step).ceil() + n) * step));
    let middle = low.zip(high).map(|(low, high)| f64::midpoint(low, high));
    let fits = |number: &f64| limits.allows(*number) && (!whole || number.fract() == 0.0);
    let usual = given.iter().filter_map(|value| value.as_f64()).chain([2.0 * step, step, 100.0 * step, 0.0]);
    let literal =
        |number: f64| Expr::Literal(if number.fract() == 0.0 { (number as i64).into() } else { number.into() });
    // A whole number would not show that a fraction is kept.
    let usual: Vec<f64> = usual.collect();
    let usual = usual.iter().take(2).map(|it| it.floor() + 0.5).chain(usual.clone());
    let usual = usual.skip(if given.iter().any(|it| it.is_f64()) { 2 } else { 0 });
    let fitting: Vec<Expr> = usual.chain(near_bounds).chain(middle).filter(fits).map(literal).collect();
    if fitting.is_empty() { vec![literal(low.unwrap_or(1.0))] } else { fitting }
}

fn texts(key: &str, description: &str, shape: &Shape<'_>, given: Vec<Expr>) -> Vec<Expr> {
    let limits = shape.limits();
    let given_text = |test: fn(&str) -> bool| {
        given.iter().any(|example| matches!(example, Expr::Literal(Value::String(text)) if test(text)))
    };
    let format = shape.format().or(given_text(words::is_uuid).then_some("uuid"));
    // The server may call the address of an example.
    let format = format.or(given_text(|text| pattern!("^https?://").is_match(text)).then_some("uri"));
    let mut all = Vec::from_iter(format.and_then(|format| by_format(format, key)));
    let is_identity = is_identity(key);
    if !is_identity {
        all.extend(given.iter().cloned());
    }
    let described = described_values(description);
    // A description that gives several values mostly lists the only ones.
    let is_choice = described.len() > 1 && !is_identity && !is_descriptive(key);
    all.extend(described.iter().filter(|_| is_choice).cloned());
    all.extend(by_name(key, description));
    let is_url = |text: &Expr| matches!(text, Expr::Unique(url) if url.prefix == NOWHERE);
    all.extend(all.iter().any(is_url).then(url_in_known_domain));
    all.extend(constants_named_in(key).filter(|_| !is_identity).skip(1));
    let start = description.split_whitespace().take(DESCRIBING_WORDS).collect::<Vec<_>>().join(" ");
    let spoken_of = format_named_in(&format!("{start} {}", words::split(key).join(" ")), "");
    all.push(free_text(key, &limits));
    all.extend(spoken_of.and_then(|format| by_format(format, key)));
    all.extend(given.iter().chain(&described).filter(|_| is_identity).filter_map(unique_like));
    let from_pattern = |unique| shape.pattern().map(|text| pattern::candidates(text, unique)).unwrap_or_default();
    all.extend(ends_in(key, "tag tags label labels").then(|| Expr::Unique(Unique::new("key=", ""))));
    all.extend(if is_identity { from_pattern(true) } else { Vec::new() });
    all.extend(given);
    all.extend(described);
    all.extend(from_pattern(false));
    all.extend(if is_identity && format.is_none() { name_forms() } else { Vec::new() });
    // What a server may want where the spec says only "string".
    all.extend([Expr::HoursFromNow(1), Expr::Uuid, Expr::text("1"), email(), Expr::text(NOWHERE), Expr::text("a")]);
    all.extend(matches!(format, Some("date-time" | "date")).then(|| past_moment(key, format == Some("date-time"))));
    all.retain(|text| format.is_none_or(|format| has_format(text, format)));
    all = distinct(all);
    let regex = shape.pattern().and_then(|pattern| Regex::new(pattern).ok());
    all.retain(|text| samples(text).iter().all(|sample| fits(sample, &limits, regex.as_ref())));
    if all.is_empty() { vec![free_text(key, &limits)] } else { all }
}

/// False only for the formats that no server is lax about.
fn has_format(text: &Expr, format: &str) -> bool {
    match format {
        "uuid" => samples(text).iter().all(|sample| words::is_uuid(sample)),
        "date" | "date-time" => samples(text).iter().all(|sample| words::is_time(sample)),
        _ => true,
    }
}

fn fits(text: &str, limits: &Limits, pattern: Option<&Regex>) -> bool {
    (limits.min_length.unwrap_or(0)..=limits.max_length.unwrap_or(usize::MAX)).contains(&text.chars().count())
        && pattern.is_none_or(|pattern| pattern.is_match(text))
}

/// The extremes of what an expression can give, so that no later draw breaks a rule that these keep.
fn samples(text: &Expr) -> Vec<String> {
    match text {
        Expr::Unique(unique) => unique
            .alphabet
            .letters()
            .chars()
            .map(|letter| unique.around(&letter.to_string().repeat(unique.length)))
            .collect(),
        Expr::Text(parts) => {
            let (parts, end) = (parts.iter().map(samples), |mut it: Vec<String>| it.pop());
            [parts.clone().filter_map(|it| it.into_iter().next()).collect(), parts.filter_map(end).collect()].into()
        }
        Expr::Uuid => vec!["0a1b2c3d-0a1b-4a1b-8a1b-0a1b2c3d4e5f".to_owned()],
        Expr::HoursFromNow(_) => vec!["2030-01-01T00:00:00Z".to_owned()],
        Expr::DaysFromNow(_) => vec!["2030-01-01".to_owned()],
        Expr::Literal(Value::String(text)) => vec![text.clone()],
        _ => Vec::new(),
    }
}

fn free_text(key: &str, limits: &Limits) -> Expr {
    let room = limits.max_length.unwrap_or(usize::MAX);
    let mut prefix = words::split(key).pop().unwrap_or_else(|| "text".to_owned());
    if room <= MIN_RANDOM {
        let letters = Unique::of_length(room);
        return if is_identity(key) { Expr::Unique(letters) } else { Expr::text(&"examples"[..room]) };
    }
    let length = Unique::LENGTH.min(room - 1);
    prefix.truncate(room - length);
    let padding = limits.min_length.unwrap_or(0).saturating_sub(prefix.len() + length).min(MAX_PADDING);
    Expr::Unique(Unique { length, ..Unique::new(&prefix, &"x".repeat(padding)) })
}

/// A new name in each of the forms that servers demand and specs leave out.
pub fn name_forms() -> Vec<Expr> {
    let short = |prefix: &str, alphabet| Unique { alphabet, length: MIN_RANDOM, ..Unique::new(prefix, "") };
    let plain = [("", Alphabet::Lower), ("", Alphabet::Upper), ("N", Alphabet::Lower), ("1", Alphabet::Digits)];
    let joined = ["app.a", "app/a", "/", "Ann A"].map(|prefix| Unique::new(prefix, ""));
    plain.into_iter().map(|(prefix, alphabet)| short(prefix, alphabet)).chain(joined).map(Expr::Unique).collect()
}

/// A name of the example's form that no one has: `….example.org.` for `example.org.`, and `AB-…` for `AB-12`.
fn unique_like(example: &Expr) -> Option<Expr> {
    let Expr::Literal(Value::String(text)) = example else { return None };
    if text.contains(['@', ' ']) || !text.contains(|letter: char| !letter.is_alphanumeric()) {
        return None;
    }
    if pattern!(r"^([a-z0-9-]+\.)+[a-z]{2,}\.?$").is_match(text) {
        return Some(Expr::Unique(Unique { suffix: format!(".{text}"), ..Unique::of_length(Unique::LENGTH) }));
    }
    let last = pattern!("[A-Za-z0-9]+").find_iter(text).last()?;
    let fits = |alphabet: &Alphabet| last.as_str().chars().all(|it| it == '0' || alphabet.letters().contains(it));
    let alphabet = [Alphabet::Digits, Alphabet::Upper].into_iter().find(fits).unwrap_or(Alphabet::Lower);
    let (prefix, suffix) = (&text[..last.start()], &text[last.end()..]);
    Some(Expr::Unique(Unique { alphabet, length: last.len().max(MIN_RANDOM), ..Unique::new(prefix, suffix) }))
}

/// A value of the same form as `fixed` that differs each time, if the schema allows one.
pub fn unique_variant(fixed: &Value, shape: &Shape<'_>) -> Option<Expr> {
    let Some(fixed) = fixed.as_str() else { return unused_id(shape).filter(|_| fixed.is_i64()) };
    if fixed.parse::<Ipv4Addr>().is_ok() {
        // No network routes this range, so a server that calls the address reaches nobody.
        let part = Expr::Unique(Unique { alphabet: Alphabet::Digits, length: 2, ..Unique::new(".", "") });
        return Some(Expr::Text(vec![Expr::text("240"), part.clone(), part.clone(), part]));
    }
    let is_number = fixed.len() >= MIN_RANDOM && fixed.bytes().all(|byte| byte.is_ascii_digit());
    let unique = match fixed.split_at_checked(fixed.len().saturating_sub(MIN_RANDOM)).filter(|_| is_number) {
        Some((start, _)) => {
            Expr::Unique(Unique { alphabet: Alphabet::Digits, length: MIN_RANDOM, ..Unique::new(start, "") })
        }
        None => unique_like(&Expr::text(fixed)).unwrap_or_else(|| Expr::Unique(Unique::new(fixed, ""))),
    };
    let regex = shape.pattern().and_then(|pattern| Regex::new(pattern).ok());
    let is_free = shape.allowed_values().is_empty() && shape.tag().is_none() && shape.format().is_none();
    (is_free && samples(&unique).iter().all(|sample| fits(sample, &shape.limits(), regex.as_ref()))).then_some(unique)
}

/// For a server that checks the top-level domain. No such host resolves.
fn url_in_known_domain() -> Expr {
    Expr::Unique(Unique::new("https://host", ".example.com/"))
}

fn email() -> Expr {
    Expr::Unique(Unique::new("user", "@example.com"))
}

/// Has each class of character that password rules ask for.
fn password() -> Expr {
    Expr::Unique(Unique::new("Pw1!", ""))
}

fn is_end(key: &str) -> bool {
    mentions(key, "end ends expires expiry expiration until due deadline to before out")
}

fn moment(key: &str, with_time: bool) -> Expr {
    let days = if is_end(key) { 2 } else { 1 };
    match (mentions(key, "birth birthday birthdate born dob"), with_time) {
        (true, true) => Expr::text("1990-01-15T00:00:00Z"),
        (true, false) => Expr::text("1990-01-15"),
        (false, true) => Expr::HoursFromNow(days * 24),
        (false, false) => Expr::DaysFromNow(days),
    }
}

pub fn past_moment(key: &str, with_time: bool) -> Expr {
    let days = if is_end(key) { -1 } else { -2 };
    if with_time { Expr::HoursFromNow(days * 24) } else { Expr::DaysFromNow(days) }
}

/// The values that a description quotes or gives as examples.
pub fn described_values(description: &str) -> Vec<Expr> {
    const MAX_VALUES: usize = 4;
    let quoted = pattern!(
        r#"(?:^|[\s(\[:])["'`“‘]([^\s"'`”’]{1,40})["'`”’]|(?i:e\.g\.|example:?|such as),? ([^\s"'`“‘,;)]*\w)"#
    );
    let values = quoted.captures_iter(description).filter_map(|found| found.get(1).or(found.get(2)));
    // A wildcard would reach all things.
    let values = values.filter(|value| value.as_str().contains(char::is_alphanumeric) && !value.as_str().contains('*'));
    let mut values: Vec<Expr> = values.take(MAX_VALUES).map(|value| Expr::text(value.as_str())).collect();
    values.extend(listed_values(description).into_iter().filter(|it| !values.contains(it)).collect::<Vec<_>>());
    values
}

/// Each value once, where it first stands.
pub fn distinct(values: Vec<Expr>) -> Vec<Expr> {
    let mut kept = Vec::new();
    for value in values {
        kept.extend((!kept.contains(&value)).then_some(value));
    }
    kept
}

/// The single words that a text has in quotes.
pub fn quoted_words(text: &str) -> impl Iterator<Item = String> + use<'_> {
    pattern!(r#"["'`]([^\s"'`]{1,40})["'`]"#).captures_iter(text).map(|found| found[1].to_owned())
}

/// The choices in a text such as "one of red, green or blue".
pub fn listed_values(text: &str) -> Vec<Expr> {
    const MAX_VALUES: usize = 6;
    let list = pattern!(
        r"(?i)(?:one of|either|(?:allowed|valid|possible|supported|available|accepted) \w+s(?: are|:))(?: the following| these| values| are)*([^\n;]*?)(?:\.\s|\.$|[\n;]|$)"
    );
    let items = list
        .captures(text)
        .into_iter()
        .flat_map(|found| pattern!(r",|\||\bor\b|\band\b").split(found.extract::<1>().1[0]));
    // Quotes and brackets go. The sign before a path, a suffix or a reversed order is part of the value.
    let value = pattern!(r"[/.@#$+-]?[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/?");
    let items = items.filter_map(|item| Some(value.find(item)?.as_str()));
    items.filter(|item| !item.contains(' ')).take(MAX_VALUES).map(Expr::text).collect()
}

pub fn by_format(format: &str, key: &str) -> Option<Expr> {
    Some(match format {
        "uuid" => Expr::Uuid,
        "email" | "idn-email" => email(),
        "password" => password(),
        "date-time" => moment(key, true),
        "date" => moment(key, false),
        "binary" => Expr::File(TEXT),
        "uri" | "url" | "uri-reference" | "iri" => Expr::Unique(Unique::new(NOWHERE, "")),
        "hostname" => Expr::Unique(Unique::new("host", ".invalid")),
        "time" => Expr::text(if is_end(key) { "14:30:00" } else { "12:30:00" }),
        "duration" => Expr::text("PT1H"),
        "ipv4" => Expr::text("192.0.2.1"),
        "path" => Expr::Unique(Unique::new("/tmp/", "")),
        "cidr" => Expr::text("192.0.2.0/24"),
        "hex" => Expr::Unique(Unique::new("", "")),
        "ipv6" => Expr::text("2001:db8::1"),
        "byte" | "base64" => Expr::text("c2FtcGxl"),
        "json" => Expr::text("{}"),
        "int32" | "int64" | "uint64" | "decimal" => Expr::text("2"),
        _ => return None,
    })
}

/// The format that a description or a refusal speaks of. The words of `key` count only if nothing else does.
pub fn format_named_in(text: &str, key: &str) -> Option<&'static str> {
    static FORMATS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let formats = [
            ("e-?mail", "email"),
            ("[gu]uid", "uuid"),
            ("ur[il]", "uri"),
            ("date-?time|timestamp|iso.?8601|rfc.?3339", "date-time"),
            ("date", "date"),
            ("base64|bytes type", "base64"),
            ("u?int(?:32|64)", "int64"),
            ("ip|ipv4", "ipv4"),
            ("cidr|subnet", "cidr"),
            ("host ?name|domain|fqdn", "hostname"),
            ("hex|hexadecimal", "hex"),
            ("path|directory|dir", "path"),
        ];
        let compile = |(names, format)| Some((Regex::new(&format!(r"(?i)\b(?:{names})\b")).ok()?, format));
        formats.into_iter().filter_map(compile).collect()
    });
    let mut named = FORMATS.iter().filter_map(|(names, format)| Some((names.find(text)?.as_str(), *format)));
    let other = named.clone().find(|(said, _)| !mentions(key, &said.to_lowercase()));
    other.or_else(|| named.next()).map(|(_, format)| format)
}

fn by_name(key: &str, description: &str) -> Option<Expr> {
    let named = |list| ends_in(key.trim_end_matches(['1', '2']), list);
    match key {
        _ if named("email emails mail") || mentions(key, "email") && named("address addresses") => Some(email()),
        _ if named("password passwd passphrase") => Some(password()),
        _ if named("url uri website homepage link href") => by_format("uri", key),
        _ if named("uuid guid") => Some(Expr::Uuid),
        _ if named("ip ipv4") || mentions(key, "ip") && named("address") => by_format("ipv4", key),
        _ if named("at timestamp datetime") => Some(moment(key, true)),
        _ if named("date birthday") => Some(moment(key, false)),
        _ if named("image avatar logo photo picture") && mentions(description, "base64") => {
            Some(Expr::text(PNG.base64))
        }
        _ if named("key") && mentions(&format!("{key} {description}"), "ssh") => Some(ssh_key()),
        _ if description.to_lowercase().contains("base64") => by_format("byte", key),
        _ if is_identity(key) => None,
        _ if mentions(key, "json") || mentions(description, "json") => by_format("json", key),
        _ => constant_named_in(key),
    }
}

/// A value of the kind that a key or a refusal speaks of.
pub fn constant_named_in(text: &str) -> Option<Expr> {
    constants_named_in(text).next()
}

/// That value in each of the ways that servers spell it, the most usual first.
pub fn constants_named_in(text: &str) -> impl Iterator<Item = Expr> + use<> {
    const CONSTANTS: [(&str, &[&str]); 12] = [
        ("color colour", &["#00aabb", "00aabb", "red"]),
        ("country", &["US", "USA"]),
        ("currency", &["USD"]),
        ("language locale lang", &["en", "en-US", "en_US"]),
        ("timezone tz", &["UTC", "Europe/London"]),
        ("phone telephone mobile", &["2025550123", "+12025550123"]),
        ("zip zipcode postcode postal", &["12345"]),
        ("version", &["1.0.0", "1", "v1"]),
        ("cron", &["0 0 * * *", "0 0 0 * * ?"]),
        ("rrule", &["FREQ=DAILY"]),
        ("json yaml", &["{}", "[]"]),
        ("duration interval ttl", &["1h", "PT1H", "01:00:00", "3600s"]),
    ];
    let text = crate::pool::singular_words(text).join(" ");
    let found = CONSTANTS.iter().find(|(names, _)| mentions(&text, names));
    found.into_iter().flat_map(|(_, values)| values.iter().map(|value| Expr::text(value)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::Run;

    /// The first value for each schema, as a test would draw it.
    fn draw(key: &str, schemas: &[Value]) -> Vec<Value> {
        let parameters: Vec<Value> = (schemas.iter().enumerate())
            .map(|(position, schema)| json!({"name": format!("p{position}"), "in": "query", "schema": schema}))
            .collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"parameters": parameters}}}}).to_string();
        std::fs::write(&file, text).unwrap();
        let spec = antigen_openapi::Spec::load(file.path()).unwrap();
        let first = |schema| Run::default().evaluate(&candidates(key, "", &spec.shape(schema), &[])[0]).unwrap();
        spec.operations[0].parameters.iter().map(|parameter| first(parameter.schema)).collect()
    }

    #[test]
    fn an_enums_placeholder_is_not_the_first_choice() {
        assert_eq!(draw("state", &[json!({"enum": ["STATE_UNSPECIFIED", "OPEN"]})]), ["OPEN"]);
    }

    #[test]
    fn texts_keep_their_length_limits() {
        let mut random = fastrand::Rng::with_seed(1);
        let bounds = (0..200).map(|_| random.usize(..40)).zip(0..).map(|(min, extra)| (min, min + extra % 30));
        let bounds: Vec<(usize, usize)> = bounds.collect();
        let schemas: Vec<Value> = bounds.iter().map(|(min, max)| json!({"minLength": min, "maxLength": max})).collect();
        for key in ["name", "email", "note"] {
            for (text, (min, max)) in draw(key, &schemas).iter().zip(&bounds) {
                assert!((*min..=*max).contains(&text.as_str().unwrap().len()), "{text} in {min}..={max}");
            }
        }
    }

    #[test]
    fn texts_match_their_pattern_and_length_together() {
        let patterns = ["^[a-z]{2}$", "^R[0-9]{1,20}$", r"^(AB|CD)-\d{2}$", r"^\w+$", "^#?[A-F]{3}(-x)*$"];
        let schemas = patterns.map(|pattern| json!({"pattern": pattern, "maxLength": 5}));
        for key in ["code", "note"] {
            for (text, pattern) in draw(key, &schemas).iter().zip(patterns) {
                let text = text.as_str().unwrap();
                assert!(Regex::new(pattern).unwrap().is_match(text) && text.len() <= 5, "{text} for {pattern}");
            }
        }
    }

    #[test]
    fn a_short_code_is_random_in_each_of_its_parts() {
        let codes = draw("code", &vec![json!({"pattern": "^[A-Z]{3}-[0-9]{4}$", "maxLength": 8}); 30]);
        let codes: Vec<&str> = codes.iter().map(|code| code.as_str().unwrap()).collect();
        assert!(codes.iter().all(|code| pattern!("^[A-Z]{3}-[0-9]{4}$").is_match(code)), "{codes:?}");
        assert!(codes.iter().any(|code| code[..3] != codes[0][..3]), "{codes:?}");
        assert!(codes.iter().any(|code| code[4..] != codes[0][4..]), "{codes:?}");
    }

    #[test]
    fn integers_keep_their_bounds_and_step() {
        let mut random = fastrand::Rng::with_seed(2);
        let rules: Vec<(i64, i64)> = (0..200).map(|_| (random.i64(-500..500), random.i64(1..20))).collect();
        let schema = |(low, step): &(i64, i64)| json!({"type": "integer", "exclusiveMinimum": low, "maximum": low + step, "multipleOf": step});
        for (number, (low, step)) in draw("n", &rules.iter().map(schema).collect::<Vec<_>>()).iter().zip(&rules) {
            let number = number.as_i64().unwrap();
            assert!(number > *low && number <= low + step && number % step == 0, "{number} for {low}, {step}");
        }
    }
}
