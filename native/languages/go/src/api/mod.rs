//! API tests in Go: the hooks in `testing` and `httptest`, and assertions for them.

mod overlay;

use std::path::Path;

use antigen_base::{Result, files};
use antigen_runner::check::{Condition, ValueType, listed, quoted};
use antigen_runner::{Check, CommandSupport, HookVariable};
use async_trait::async_trait;

use crate::Go;

#[async_trait]
impl CommandSupport for Go {
    fn frameworks(&self) -> &'static [&'static str] {
        &["go"]
    }

    async fn install_hooks(&self, folder: &Path, project: &Path) -> Result<Vec<HookVariable>> {
        let mut replacements = serde_json::Map::new();
        for (index, (original, text)) in overlay::files_for(project).await?.into_iter().enumerate() {
            let file = folder.join(format!("{index}.go.txt"));
            files::write(&file, text)?;
            replacements.insert(original.display().to_string(), file.display().to_string().into());
        }
        // A cached result would make no call, and the calls of two packages would mix.
        let mut options = "-count=1 -p=1".to_owned();
        if !replacements.is_empty() {
            let overlay = folder.join("overlay.json");
            files::write(&overlay, serde_json::json!({ "Replace": replacements }).to_string())?;
            options += &format!(" \"-overlay={}\"", overlay.display());
        }
        Ok(vec![HookVariable::Option("GOFLAGS", options)])
    }

    fn assertion(&self, check: &Check, source: &str) -> Option<String> {
        assertion(check, source)
    }

    fn blind_spot(&self, source: &str) -> &'static str {
        if source.contains("httptest.NewRecorder") {
            "Antigen sees a recorder only in a statement such as `router.ServeHTTP(recorder, request)`, \
             and not in a context of Gin or Echo. Send the request through the router."
        } else {
            "It may be a unit test. Antigen sees httptest's servers and recorders. Go sends nothing for localhost to a \
             proxy, so for another server, pass --base-url and have the tests read API_BASE_URL."
        }
    }
}

/// For a `body` of the type `any`, into which the reply was decoded.
fn assertion(check: &Check, source: &str) -> Option<String> {
    let response = if source.contains("httptest.NewRecorder") { "recorder.Result()" } else { "response" };
    let object = |value: &str| format!("{value}.(map[string]any)");
    let member = |value: &str, key: &str| format!("{}[{}]", object(value), quoted(key));
    let (loops, value) = check.loops("body", member, object);
    let length = |value_type| format!("len({value}.({}))", type_name(value_type));
    let (failure, wish) = match &check.condition {
        Condition::Status(status) => (format!("{response}.StatusCode != {status}"), format!("status {status}")),
        Condition::JsonContentType => {
            (format!(r#"!strings.Contains({response}.Header.Get("Content-Type"), "json")"#), "JSON".to_owned())
        }
        Condition::HasKey(key) => (format!("_, ok := {}; !ok", member(&value, key)), key.clone()),
        Condition::NotEmpty(value_type) => {
            (format!("{} == 0", length(*value_type)), "a value that is not empty".into())
        }
        Condition::Is(value_type) => {
            (format!("_, ok := {value}.({}); !ok", type_name(*value_type)), format!("a {}", type_name(*value_type)))
        }
        Condition::EqualsExpected => (format!("{value} != expected"), "the expected value".to_owned()),
        Condition::HasExpectedLength => (format!("{} != expected", length(ValueType::List)), "another length".into()),
        Condition::OneOf(values) if values.iter().all(|it| it.is_string()) => {
            (format!("!slices.Contains([]any{{{}}}, {value})", listed(values)), "a listed value".to_owned())
        }
        _ => return None,
    };
    let statement = format!("if {failure} {{ t.Error({}) }}", quoted(&format!("want {wish}")));
    Some(loops.iter().rev().fold(statement, |inner, (item, all)| {
        let all = if all.ends_with("any)") { all.clone() } else { format!("{all}.([]any)") };
        format!("for _, {item} := range {all} {{ {inner} }}")
    }))
}

fn type_name(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Text => "string",
        ValueType::Number => "float64",
        ValueType::Boolean => "bool",
        ValueType::List => "[]any",
        ValueType::Object => "map[string]any",
    }
}

#[cfg(test)]
mod tests {
    use antigen_runner::check::PathStep;

    use super::*;

    #[test]
    fn an_assertion_goes_through_the_lists_of_a_decoded_body() {
        let path = vec![PathStep::Elements, PathStep::Key("sku".into())];
        let expected = r#"for _, item := range body.([]any) { if _, ok := item.(map[string]any)["sku"].(string); !ok { t.Error("want a string") } }"#;
        assert_eq!(assertion(&Check { path, condition: Condition::Is(ValueType::Text) }, "").unwrap(), expected);
    }
}
