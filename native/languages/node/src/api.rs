//! API tests in Node: the hooks in its test frameworks, and assertions in its libraries.

use std::path::Path;

use antigen_base::{Result, files, pattern};
use antigen_runner::check::{Condition, ValueType, comparisons, listed, quoted};
use antigen_runner::{Check, CommandSupport, HookVariable, MOCKED_HTTP, write_hooks};
use async_trait::async_trait;
use include_dir::{Dir, include_dir};

use crate::Node;

static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks/api");
const HEADER: &str = r#"response.headers["content-type"]"#;

#[async_trait]
impl CommandSupport for Node {
    fn frameworks(&self) -> &'static [&'static str] {
        &["jest", "vitest", "mocha", "node:test", "playwright", "newman"]
    }

    async fn install_hooks(&self, folder: &Path, _: &Path) -> Result<Vec<HookVariable>> {
        write_hooks(&HOOKS, folder)?;
        let hook = format!("--require {}", quoted(&files::slashed(&folder.join("main.cjs"))));
        let mut variables = vec![
            HookVariable::Option("NODE_OPTIONS", hook.clone()),
            HookVariable::Set("npm_config_update_notifier", "false".to_owned()),
        ];
        if let Some(node) = which::which("node").ok().filter(|_| cfg!(unix)) {
            // The wrapper gets the permissions of the real program, so that it can be run.
            files::write_like(&folder.join("bin/node"), files::read(&folder.join("node.sh"))?, &node)?;
            variables.extend([
                HookVariable::Set("ANTIGEN_NODE", node.display().to_string()),
                HookVariable::Set("ANTIGEN_NODE_HOOK", hook),
                HookVariable::Folder("PATH", folder.join("bin").display().to_string()),
            ]);
        }
        Ok(variables)
    }

    fn assertion(&self, check: &Check, source: &str) -> Option<String> {
        assertion(check, source)
    }

    fn blind_spot(&self, source: &str) -> &'static str {
        if pattern!(r#"["'](nock|msw|msw/node|axios-mock-adapter|fetch-mock|jest-fetch-mock)["']"#).is_match(source) {
            MOCKED_HTTP
        } else {
            "It may be a unit test. Antigen sees fetch, node:http, supertest and Fastify's inject. It does not see a \
             handler that a test calls itself, such as Hono's app.request: send the request through a server."
        }
    }
}

/// A Postman collection has no source file, and its `pm.expect` is Chai's.
fn assertion(check: &Check, source: &str) -> Option<String> {
    let (status, content_type, body) = match source {
        "" => ("pm.response.code", r#"pm.response.headers.get("content-type")"#, "pm.response.json()"),
        _ if source.contains(".inject(") => ("response.statusCode", HEADER, "response.json()"),
        _ if source.contains("@playwright/") => ("response.status()", r#"response.headers()["content-type"]"#, "body"),
        _ if source.contains("fetch(") => ("response.status", r#"response.headers.get("content-type")"#, "body"),
        _ if source.contains("axios") => ("response.status", HEADER, "response.data"),
        _ => ("response.status", HEADER, "response.body"),
    };
    let member = |object: &str, key: &str| match pattern!(r"^[A-Za-z_$][\w$]*$").is_match(key) {
        true => format!("{object}.{key}"),
        false => format!("{object}[{}]", quoted(key)),
    };
    let (loops, value) = check.loops(body, member, |object| format!("Object.values({object})"));
    let holds = |condition: String| (condition, "true".to_owned());
    let (actual, expected) = match &check.condition {
        Condition::Status(code) => (status.to_owned(), code.to_string()),
        Condition::JsonContentType => holds(format!("{content_type}.includes(\"json\")")),
        Condition::HasKey(key) => holds(format!("{} in {value}", quoted(key))),
        Condition::NotEmpty(ValueType::Object) => holds(format!("Object.keys({value}).length > 0")),
        Condition::NotEmpty(_) => holds(format!("{value}.length > 0")),
        Condition::Is(ValueType::List) => holds(format!("Array.isArray({value})")),
        Condition::Is(ValueType::Object) => (format!("{value}?.constructor.name"), quoted("Object")),
        Condition::Is(ValueType::Text) => (format!("typeof {value}"), quoted("string")),
        Condition::Is(ValueType::Number) => (format!("typeof {value}"), quoted("number")),
        Condition::Is(ValueType::Boolean) => (format!("typeof {value}"), quoted("boolean")),
        Condition::EqualsExpected => (value, "expected".to_owned()),
        Condition::HasExpectedLength => (format!("{value}.length"), "expected".to_owned()),
        Condition::OneOf(values) => holds(format!("[{}].includes({value})", listed(values))),
        Condition::Within { limits, .. } => holds(comparisons(&value, limits, " && ")),
        Condition::Matches(_) | Condition::Invariant(_) => return None,
    };
    let statement = match source {
        "" => format!("pm.expect({actual}).to.equal({expected});"),
        _ if source.contains(").to.") => format!("expect({actual}).to.equal({expected});"),
        _ if pattern!(r"(^|[^.])\bexpect\(").is_match(source) => format!("expect({actual}).toBe({expected});"),
        _ => format!("assert.strictEqual({actual}, {expected});"),
    };
    Some(loops.iter().map(|(item, list)| format!("for (const {item} of {list}) ")).chain([statement]).collect())
}

#[cfg(test)]
mod tests {
    use antigen_runner::check::PathStep;

    use super::*;

    #[test]
    fn an_assertion_is_written_for_the_client_and_the_library_of_the_file() {
        let path = vec![PathStep::Key("line-items".into()), PathStep::Elements, PathStep::Key("sku".into())];
        let check = Check { path, condition: Condition::Is(ValueType::Text) };
        for (source, body, statement) in [
            ("request(app).expect(200); expect(a)", "response.body", r#"expect(typeof item.sku).toBe("string");"#),
            ("request(app).expect(200)", "response.body", r#"assert.strictEqual(typeof item.sku, "string");"#),
            ("app.inject(a); expect(a).to.be", "response.json()", r#"expect(typeof item.sku).to.equal("string");"#),
            ("", "pm.response.json()", r#"pm.expect(typeof item.sku).to.equal("string");"#),
        ] {
            let expected = format!(r#"for (const item of {body}["line-items"]) {statement}"#);
            assert_eq!(assertion(&check, source), Some(expected));
        }
    }
}
