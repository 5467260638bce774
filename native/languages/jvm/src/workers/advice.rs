//! Assertions in the library that a test uses. `source` is that of its file.

use antigen_runner::Check;
use antigen_runner::check::{Condition, PathStep, ValueType, listed, quoted};

const JSON: &str = "MediaType.APPLICATION_JSON";

pub fn blind_spot(source: &str) -> &'static str {
    if source.contains("WebTestClient") && !source.contains("MockMvc") {
        "It opened no connection. Its file uses a WebTestClient, which Antigen sees with MockMvc or with a server, but \
         not when it is bound to a WebFlux application. Use @SpringBootTest(webEnvironment = RANDOM_PORT)."
    } else {
        "It opened no connection, and did not use MockMvc. It may be a unit test, or call a controller directly."
    }
}

pub fn assertion(check: &Check, source: &str) -> Option<String> {
    let uses = |name: &str| source.contains(name) && !source.contains("io.restassured");
    let json_path = || Some((quoted(&json_path(&check.path)), for_each(&check.path, matcher(check, "d")?)));
    Some(match &check.condition {
        _ if !source.is_empty()
            && !["io.restassured", "MockMvc", "WebTestClient"].iter().any(|it| source.contains(it)) =>
        {
            return None;
        }
        Condition::Status(status) if uses("MockMvcTester") => format!(".hasStatus({status})"),
        Condition::Status(status) if uses("WebTestClient") => format!(".expectStatus().isEqualTo({status})"),
        Condition::Status(status) if uses("MockMvc") => format!(".andExpect(status().is({status}))"),
        Condition::Status(status) => format!(".statusCode({status})"),
        Condition::JsonContentType if uses("MockMvcTester") => format!(".hasContentTypeCompatibleWith({JSON})"),
        Condition::JsonContentType if uses("WebTestClient") => {
            format!(".expectHeader().contentTypeCompatibleWith({JSON})")
        }
        Condition::JsonContentType if uses("MockMvc") => {
            format!(".andExpect(content().contentTypeCompatibleWith({JSON}))")
        }
        Condition::JsonContentType => ".contentType(ContentType.JSON)".to_owned(),
        _ if uses("MockMvcTester") => json_path().map(|(path, matcher)| {
            format!(".bodyJson().extractingPath({path}).is(HamcrestCondition.matching({matcher}))")
        })?,
        _ if uses("WebTestClient") => {
            json_path().map(|(path, matcher)| format!(".jsonPath({path}).value({matcher})"))?
        }
        _ if uses("MockMvc") => {
            json_path().map(|(path, matcher)| format!(".andExpect(jsonPath({path}, {matcher}))"))?
        }
        _ => rest_assured(&check.path, matcher(check, "f")?),
    })
}

/// A Hamcrest matcher. `fraction` is the suffix of the type in which the library reads a number with a point.
fn matcher(check: &Check, fraction: &str) -> Option<String> {
    Some(match &check.condition {
        Condition::Status(_) | Condition::JsonContentType => return None,
        Condition::HasKey(key) => format!("hasKey({})", quoted(key)),
        Condition::NotEmpty(ValueType::Object) => "not(anEmptyMap())".to_owned(),
        Condition::NotEmpty(ValueType::Text) => "not(emptyString())".to_owned(),
        Condition::NotEmpty(_) => "not(empty())".to_owned(),
        Condition::EqualsExpected => "equalTo(expected)".to_owned(),
        Condition::HasExpectedLength => "hasSize(expected)".to_owned(),
        Condition::OneOf(values) => format!("oneOf({})", listed(values)),
        Condition::Matches(pattern) => format!("matchesPattern({})", quoted(pattern)),
        Condition::Invariant(name) => format!("/* a matcher for {name} */"),
        Condition::Is(value_type) => format!("instanceOf({}.class)", type_name(*value_type)),
        Condition::Within { limits, is_fraction } => {
            let limit = |(sign, limit): &(&str, f64)| {
                let side = if sign.starts_with('>') { "greaterThan" } else { "lessThan" };
                let equal = if sign.ends_with('=') { "OrEqualTo" } else { "" };
                format!("{side}{equal}({limit}{})", if *is_fraction { fraction } else { "" })
            };
            match &limits.iter().map(limit).collect::<Vec<_>>()[..] {
                [only] => only.clone(),
                all => format!("allOf({})", all.join(", ")),
            }
        }
    })
}

fn is_plain(key: &str) -> bool {
    key.starts_with(char::is_alphabetic) && key.chars().all(char::is_alphanumeric)
}

fn in_single_quotes(key: &str) -> String {
    format!("'{}'", key.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn json_path(steps: &[PathStep]) -> String {
    let step = |step: &PathStep| match step {
        PathStep::Key(key) if is_plain(key) => format!(".{key}"),
        PathStep::Key(key) => format!("[{}]", in_single_quotes(key)),
        PathStep::DataKeys | PathStep::Elements => "[*]".to_owned(),
    };
    format!("${}", steps.iter().map(step).collect::<String>())
}

/// JsonPath gives one flat list, however many lists it has crossed.
fn for_each(steps: &[PathStep], matcher: String) -> String {
    if steps.iter().all(|step| matches!(step, PathStep::Key(_))) { matcher } else { format!("everyItem({matcher})") }
}

/// GPath crosses lists by itself, and gives a list of what it finds for each.
fn rest_assured(steps: &[PathStep], mut matcher: String) -> String {
    let mut path = Vec::new();
    for step in steps {
        match step {
            PathStep::Key(key) => path.push(if is_plain(key) { key.clone() } else { in_single_quotes(key) }),
            PathStep::DataKeys => path.push("collect { it.value }".to_owned()),
            PathStep::Elements => {}
        }
        if !matches!(step, PathStep::Key(_)) {
            matcher = format!("everyItem({matcher})");
        }
    }
    format!(".body({}, {matcher})", quoted(&if path.is_empty() { "$".to_owned() } else { path.join(".") }))
}

fn type_name(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Text => "String",
        ValueType::Number => "Number",
        ValueType::Boolean => "Boolean",
        ValueType::List => "List",
        ValueType::Object => "Map",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_is_written_for_the_library_of_the_file() {
        let path = vec![PathStep::Key("v".into()), PathStep::Elements, PathStep::Key("a-b".into())];
        let check = Check { path, condition: Condition::Within { limits: vec![(">=", 1.0)], is_fraction: true } };
        for (source, expected) in [
            ("io.restassured MockMvc", r#".body("v.'a-b'", everyItem(greaterThanOrEqualTo(1f)))"#),
            ("MockMvc", r#".andExpect(jsonPath("$.v[*]['a-b']", everyItem(greaterThanOrEqualTo(1d))))"#),
            ("MockMvcWebTestClient", r#".jsonPath("$.v[*]['a-b']").value(everyItem(greaterThanOrEqualTo(1d)))"#),
        ] {
            assert_eq!(assertion(&check, source).unwrap(), expected);
        }
    }
}
