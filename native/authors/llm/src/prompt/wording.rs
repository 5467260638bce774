//! The words of a prompt that differ from language to language.

use antigen_runner::{SuiteFramework, SuiteStyle};
use antigen_syntax::Language;
use serde_json::{Value, json};

pub fn of(style: &SuiteStyle) -> Value {
    let language = style.language();
    let libraries = match style.framework {
        SuiteFramework::JUnit { .. } => "Java 17, JUnit 5, RestAssured, Hamcrest and AssertJ",
        SuiteFramework::Pytest { uses_requests: true } => "Python with type annotations, pytest and requests",
        SuiteFramework::Pytest { .. } => "Python with type annotations, pytest and httpx",
        SuiteFramework::Vitest { .. } => "strict TypeScript and Vitest",
        SuiteFramework::Jest { .. } => "strict TypeScript and Jest (`@jest/globals`)",
    };
    let (holder, comment, status_check) = match language {
        Language::Java => ("class", "//", ".then().statusCode(201)"),
        Language::Python => ("test file", "#", "assert reply.status_code == 201"),
        _ => ("test file", "//", "expect(reply.status).toBe(201)"),
    };
    json!({
        "name": language.name(),
        "title": language.title(),
        "extension": language.extension(),
        "libraries": libraries,
        "holder": holder,
        "comment": comment,
        "status_check": status_check,
    })
}
