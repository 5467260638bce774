use antigen_syntax::Class;
use serde_json::{Value, json};

use super::*;

const SPEC: &str = "openapi: 3.0.3
paths:
  /bikes:
    get:
      parameters: [{name: colour, in: query}]
      responses: {200: {description: All}}
    post: {requestBody: {$ref: '#/Body'}, responses: {201: {$ref: '#/Reply'}}}
  /bikes/{id}:
    get: {responses: {200: {$ref: '#/Reply'}}}
    put: {requestBody: {$ref: '#/Body'}, responses: {200: {$ref: '#/Reply'}}}
    delete: {security: [{key: []}], responses: {204: {description: Gone}}}
  /bikes/{id}/rent:
    post: {responses: {200: {$ref: '#/Reply'}}}
  /health:
    get: {responses: {200: {description: Up}}}
components: {securitySchemes: {key: {type: http, scheme: bearer}}}
Body: {content: {application/json: {schema: {$ref: '#/Bike'}}}}
Reply: {content: {application/json: {schema: {$ref: '#/Bike'}}}}
Bike:
  required: [colour]
  properties: {id: {type: integer, readOnly: true}, colour: {type: string}, gears: {type: integer, maximum: 30}, depositCents: {type: integer}}
";
const FAILURE: &str = "org.opentest4j.AssertionFailedError: expected something else";
const MADE: &str = r#"POST /bikes {"colour":"red"} 201 {"id":7,"colour":"red"}"#;

fn spec() -> Spec {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("api.yaml"), SPEC).unwrap();
    Spec::load(&folder.path().join("api.yaml")).unwrap()
}

/// Each line is `METHOD /path SENT STATUS REPLY`, with `-` for no body.
fn exchanges(lines: &[&str]) -> Vec<TestExchange> {
    let exchange = |line: &&str| {
        let [method, url, sent, status, reply] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let body = |text| serde_json::from_str::<Value>(text).unwrap_or(json!(null));
        TestExchange {
            operation: format!("{method} {}", path.replace('7', "{id}")),
            path: path.to_owned(),
            query: query.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).into_iter().collect(),
            has_credentials: false,
            status: status.parse().ok(),
            sent: body(sent),
            reply: body(reply),
            curl: format!("curl {url}"),
        }
    };
    lines.iter().map(exchange).collect()
}

/// The whole test, and its last statement.
fn code(statements: &str) -> (TestCode, TestCode) {
    let source = format!("class A {{\n@Test void a() {{\n{}}}\n}}", statements.replace(';', ";\n"));
    let class = &Class::parse(&source)[0];
    (TestCode::of(&class.members[0], class), TestCode::at_line(&source, source.lines().count() - 2, class))
}

fn with_failed<T>(statements: &str, lines: &[&str], ask: impl Fn(&FailedTest) -> T) -> T {
    let ((code, failing), exchanges) = (&code(statements), &exchanges(lines));
    ask(&FailedTest { code, failing, message: FAILURE, exchanges })
}

#[test]
fn a_failure_is_a_bug_only_if_the_exchanges_break_the_rule_that_the_assertion_demands() {
    let spec = spec();
    let bug = |statements, lines: &[&str]| with_failed(statements, lines, |it| it.bug(&spec)).map(|it| it.summary);
    let colour = r#"assertThat(bike.at("colour")).isEqualTo("blue");"#;
    let (ignored, capitalised) = (
        r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"red"}"#,
        r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"Blue"}"#,
    );
    let (too_many, deleted) =
        (r#"POST /bikes {"colour":"red","gears":31} 201 {"colour":"red","gears":31}"#, "DELETE /bikes/7 - 204 -");
    let (stored, read) =
        (r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"blue"}"#, r#"GET /bikes/7 - 200 {"id":7,"colour":"red"}"#);
    let bugs: [(&str, &[&str], &str); 9] = [
        ("a.expect(200);", &["GET /bikes/7 - 500 -"], "GET /bikes/{id} answers 500"),
        (colour, &[MADE, ignored], "PUT /bikes/{id} does not store colour"),
        (colour, &[MADE, stored, read], "PUT /bikes/{id} does not store colour"),
        ("a.then().statusCode(404);", &[MADE, deleted, read], "DELETE /bikes/{id} leaves the resource in place"),
        ("a.expectRefusal();", &[too_many], "POST /bikes accepts a request in which gears is outside its limits"),
        (
            "assertThat(a.statusCode()).isEqualTo(401);",
            &[deleted],
            "DELETE /bikes/{id} answers a request without credentials",
        ),
        (colour, &[r#"GET /bikes?colour=blue - 200 [{"colour":"red"}]"#], "GET /bikes ignores the filter colour"),
        (colour, &["GET /bikes/7 - 200 {}"], "GET /bikes/{id} gives a reply in which colour is missing"),
        (
            "a.expect(201);",
            &[r#"POST /bikes {"colour":"red"} 200 -"#],
            "POST /bikes answers 200 where the spec says 201",
        ),
    ];
    for (statements, lines, summary) in bugs {
        assert_eq!(bug(statements, lines).as_deref(), Some(summary));
    }
    let wrong_tests: [(&str, &[&str]); 7] = [
        ("a.expect(418);", &[MADE, read]),
        ("a.expect(400);", &[MADE]),
        ("a.expect(201);", &["POST /bikes {} 400 -"]),
        ("a.expect(200);", &["GET /tandems - 500 -"]),
        (colour, &[MADE, capitalised]),
        (r#"assertThat(bike.at("gears")).isEqualTo(3);"#, &[MADE, ignored]),
        ("a.expect(404);", &[MADE, deleted, r#"GET /bikes/7 - 200 {"id":7,"colour":"retired"}"#]),
    ];
    for (statements, lines) in wrong_tests {
        assert_eq!(bug(statements, lines), None, "{statements} {lines:?}");
    }
}

#[test]
fn a_passing_test_may_not_demand_a_bug() {
    let spec = spec();
    let demands = |statements, lines: &[&str], known: &[&Finding]| {
        demanded_bug(&code(statements).0, &exchanges(lines), known, &spec).is_some()
    };
    let ignored = [MADE, r#"PUT /bikes/7 {"colour":"blue"} 200 {"id":7,"colour":"red"}"#];
    assert!(demands(r#"assertThat(bike.at("colour")).isEqualTo("red");"#, &ignored, &[]));
    assert!(!demands(r#"put(with("colour", "blue"));assertThat(bike.at("id")).isEqualTo(7);"#, &ignored, &[]));
    assert!(demands("a.expect(500);", &["GET /bikes/7 - 500 -"], &[]));

    let known =
        Finding { kind: FindingKind::AcceptsInvalidInput, operation: "POST /bikes".into(), ..Finding::default() };
    let (test, too_many) =
        (r#"post(with("gears", 31)).expect(201);"#, [r#"POST /bikes {"colour":"a","gears":31} 201 -"#]);
    assert_eq!([demands(test, &too_many, &[&known]), demands(test, &too_many, &[])], [true, false]);

    let (failed, failing) = code("make();post(same).expect(409);");
    assert!(code("make();post(same).expect(201);more();").0.is_rewrite_of(&failed, &failing));
    assert!(!code("make();post(other).expect(201);").0.is_rewrite_of(&failed, &failing));
}

#[test]
fn a_claim_holds_only_if_the_test_sends_and_asserts_what_the_requirement_names() {
    let spec = spec();
    let (rented, taken) = ("POST /bikes/7/rent - 200 -", r#"POST /bikes {"colour":"red"} 409 -"#);
    let (negative, blank) = (r#"POST /bikes {"gears":-1} 400 -"#, r#"POST /bikes {"colour":"","gears":-1} 400 -"#);
    let (deposit, colour) =
        (r#"assertThat(a.at("depositCents")).isEqualTo(0);"#, r#"assertThat(a.at("colour")).isEqualTo("red");"#);
    let claims: [(&str, &str, &[&str], &str); 14] = [
        ("A rented bike cannot be rented", "a.expect(409);", &[MADE, rented, "POST /bikes/7/rent - 409 -"], ""),
        ("A rented bike cannot be rented", "a.expect(409);", &[MADE, taken], "does not call /bikes/{id}/rent"),
        ("A rented bike cannot be rented", colour, &[MADE, rented], "asserts no refusal"),
        ("Bikes under 400 euros need no deposit", deposit, &[MADE], ""),
        ("Bikes under 400 euros need no deposit", colour, &[MADE], "asserts nothing about depositCents"),
        ("Bikes under 400 euros need no deposit", deposit, &["GET /health - 200 -"], "does not call /bikes"),
        ("Colours are unique", "a.expect(409);", &[MADE, taken], ""),
        ("Colours are unique", colour, &[MADE], "sends nothing twice"),
        ("Negative gears are rejected with 422 or 400", r#"with("gears", -1).expect(400);"#, &[negative], ""),
        (
            "Negative gears are rejected with 422",
            "a.expect(400);",
            &[negative],
            "does not receive and assert the status 422",
        ),
        ("Negative gears are rejected", "a.expect(409);", &[taken], "sends no negative number"),
        ("Negative gears are rejected", r#"with("colour", "").expect(400);"#, &[blank], "does not try the field gears"),
        (
            "A deleted bike is gone",
            "a.expect(404);",
            &["GET /bikes/7 - 404 -", "DELETE /bikes/7 - 204 -"],
            "deletes nothing",
        ),
        (
            "Bikes are sorted",
            "a.expect(201);assertThat(a).conformsTo(Schemas::bike);",
            &[MADE],
            "only asserts that its calls succeed",
        ),
    ];
    for (text, statements, lines, objection) in claims {
        let found = Requirement::new(text).objection(&code(statements).0, &exchanges(lines), &spec);
        assert_eq!(found.unwrap_or_default(), objection, "{text}: {statements}");
    }
}

#[test]
fn a_requirement_is_violated_only_by_a_test_that_tries_it() {
    let spec = spec();
    let violates = |text, statements, lines: &[&str]| {
        with_failed(statements, lines, |it| it.violation(&Requirement::new(text), &spec)).is_some()
    };
    let other = r#"POST /bikes {"colour":"tan"} 201 -"#;
    assert!(violates("Colours are unique", "a.expect(409);", &[MADE, MADE]));
    assert!(!violates("Colours are unique", "a.expect(409);", &[MADE, other]));
    assert!(!violates("Colours are unique", "a.expect(409);", &[MADE, r#"POST /bikes {"colour":"red"} 400 -"#]));
    assert!(!violates("Any bike can be rented", "a.expect(200);", &["POST /bikes/7/rent - 404 -"]));
    assert!(violates("A new bike needs no deposit", r#"assertThat(a.at("depositCents")).isEqualTo(0);"#, &[MADE]));
    assert!(!violates("A new bike needs no deposit", r#"assertThat(bike.at("gears")).isEqualTo(0);"#, &[MADE]));
}
