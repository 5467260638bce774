//! Recognises a refusal that a server sends with the status 200.

use serde_json::Value;

/// Whether a reply's body says that the call failed.
pub fn reports_failure(body: &Value) -> bool {
    failure_field(body).is_some()
}

/// The field by which a body says that the call failed, such as `"success": false`.
pub fn failure_field(body: &Value) -> Option<(&str, &Value)> {
    let members = body.as_object()?;
    let is_empty = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => value.is_null() || value == "" || value == false || value == 0,
    };
    let has_payload = members.iter().any(|(name, value)| !is_empty(value) && !describes_failure(name));
    // A record may well be about a failure, as a job is whose `status` is `failed`.
    let is_record = members.contains_key("id") && has_payload && !members.contains_key("jsonrpc");
    let says_so = |(name, value): &(&String, &Value)| match (name.to_lowercase().as_str(), value) {
        ("success" | "succeeded" | "ok" | "issuccess" | "is_success", Value::Bool(false)) => !is_record,
        ("status" | "result" | "stat", Value::String(word)) => {
            matches!(word.to_lowercase().as_str(), "error" | "fail" | "failure" | "failed") && !has_payload
        }
        ("code" | "status" | "statuscode" | "status_code", Value::Number(code)) => {
            code.as_u64().is_some_and(|code| (400..600).contains(&code)) && !has_payload
        }
        _ => false,
    };
    let holds_error = |(name, value): &(&String, &Value)| {
        matches!(name.as_str(), "error" | "errors" | "errcode" | "errorCode" | "error_code")
            && !is_empty(value)
            && !has_payload
            && !members.values().any(|value| value == true && *name != "error")
    };
    let found = members.iter().find(says_so).or_else(|| members.iter().find(holds_error));
    found.map(|(name, value)| (name.as_str(), value))
}

/// Whether a field is one that an error body has, and so no sign of a result.
fn describes_failure(name: &str) -> bool {
    let name = name.to_lowercase();
    let parts = ["err", "message", "msg", "reason", "detail", "code", "stat", "result", "time", "trace", "request"];
    parts.iter().any(|part| name.contains(part)) && name != "results" || matches!(&*name, "path" | "type" | "title")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_envelope_that_says_no_is_a_failure() {
        for body in [
            json!({"success": false, "error": "no region"}),
            json!({"ok": false}),
            json!({"status": "error", "message": "no region", "data": null}),
            json!({"code": 404, "msg": "no such thing"}),
            json!({"errors": [{"message": "no region"}], "data": null}),
            json!({"error": true, "message": "no region"}),
        ] {
            assert!(reports_failure(&body), "{body}");
        }
    }

    #[test]
    fn a_record_that_is_about_a_failure_is_none() {
        for body in [
            json!({"id": 7, "status": "failed", "error": "out of memory"}),
            json!({"id": 7, "name": "nightly", "success": false}),
            json!({"success": true, "errors": []}),
            json!({"imported": 3, "errors": ["line 4"]}),
            json!({"code": 200, "msg": "done"}),
            json!([{"success": false}]),
        ] {
            assert!(!reports_failure(&body), "{body}");
        }
    }
}
