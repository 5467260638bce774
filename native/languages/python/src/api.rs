//! API tests in Python: the hooks in its test runners and clients, and assertions for them.

use std::path::Path;

use antigen_base::{Result, pattern};
use antigen_runner::check::{Condition, ValueType, comparisons, listed, quoted};
use antigen_runner::{Check, CommandSupport, HookVariable, MOCKED_HTTP, write_hooks};
use async_trait::async_trait;
use include_dir::{Dir, include_dir};

use crate::Python;

static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks/api");

#[async_trait]
impl CommandSupport for Python {
    fn frameworks(&self) -> &'static [&'static str] {
        &["pytest", "unittest"]
    }

    async fn install_hooks(&self, folder: &Path, _: &Path) -> Result<Vec<HookVariable>> {
        write_hooks(&HOOKS, folder)?;
        Ok(vec![HookVariable::Folder("PYTHONPATH", folder.display().to_string())])
    }

    fn assertion(&self, check: &Check, source: &str) -> Option<String> {
        assertion(check, source)
    }

    fn blind_spot(&self, source: &str) -> &'static str {
        if pattern!(r"(?m)^\s*(import|from) (responses|respx|requests_mock|vcr|httpretty)\b").is_match(source) {
            MOCKED_HTTP
        } else if source.contains("RequestFactory") {
            "Its file calls views directly, with a RequestFactory. Antigen sees the calls of Django's Client and of \
             APIClient."
        } else {
            "It may be a unit test. Antigen sees the test clients of Starlette, FastAPI, Flask and Django, WebTest, and \
             each client that obeys HTTP_PROXY. For aiohttp, pass trust_env=True."
        }
    }
}

fn assertion(check: &Check, source: &str) -> Option<String> {
    let body = match source {
        _ if source.contains(".json()") => "response.json()",
        _ if source.contains(".get_json()") => "response.get_json()",
        _ if pattern!(r"[\w)]\.json\b").is_match(source) => "response.json",
        _ if source.contains("rest_framework") => "response.data",
        _ => "response.json()",
    };
    let member = |object: &str, key: &str| format!("{object}[{}]", quoted(key));
    let (loops, value) = check.loops(body, member, |object| format!("{object}.values()"));
    let condition = match &check.condition {
        Condition::Status(status) => format!("response.status_code == {status}"),
        Condition::JsonContentType => r#""json" in response.headers["Content-Type"]"#.to_owned(),
        Condition::HasKey(key) => format!("{} in {value}", quoted(key)),
        Condition::NotEmpty(_) => format!("len({value}) > 0"),
        Condition::EqualsExpected => format!("{value} == expected"),
        Condition::HasExpectedLength => format!("len({value}) == expected"),
        Condition::Is(value_type) => format!("isinstance({value}, {})", type_name(*value_type)),
        Condition::OneOf(values) if values.iter().all(|it| it.is_string() || it.is_number()) => {
            format!("{value} in [{}]", listed(values))
        }
        Condition::Within { limits, .. } => comparisons(&value, limits, " and "),
        Condition::OneOf(_) | Condition::Matches(_) | Condition::Invariant(_) => return None,
    };
    let loops: String = loops.iter().map(|(item, list)| format!(" for {item} in {list}")).collect();
    Some(if loops.is_empty() { format!("assert {condition}") } else { format!("assert all({condition}{loops})") })
}

fn type_name(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Text => "str",
        ValueType::Number => "(int, float)",
        ValueType::Boolean => "bool",
        ValueType::List => "list",
        ValueType::Object => "dict",
    }
}

#[cfg(test)]
mod tests {
    use antigen_runner::check::PathStep;

    use super::*;

    #[test]
    fn an_assertion_reads_the_body_as_the_file_does() {
        let check = Check { path: vec![PathStep::Elements], condition: Condition::HasKey("id".into()) };
        for (source, body) in [("r.json()", "json()"), ("r.json['a']", "json"), ("import rest_framework", "data")] {
            let expected = format!(r#"assert all("id" in item for item in response.{body})"#);
            assert_eq!(assertion(&check, source), Some(expected));
        }
    }
}
