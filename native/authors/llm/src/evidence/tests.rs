use antigen_syntax::{Language, SuiteFile};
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
    let class = &SuiteFile::parse(Language::Java, &source)[0];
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
    let colour = r#"bike.then().body("colour", equalTo("blue"));"#;
    let (ignored, capitalised) = (
        r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"red"}"#,
        r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"Blue"}"#,
    );
    let (too_many, deleted) =
        (r#"POST /bikes {"colour":"red","gears":31} 201 {"colour":"red","gears":31}"#, "DELETE /bikes/7 - 204 -");
    let (stored, read) =
        (r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"blue"}"#, r#"GET /bikes/7 - 200 {"id":7,"colour":"red"}"#);
    let bugs: [(&str, &[&str], &str); 9] = [
        ("a.then().statusCode(200);", &["GET /bikes/7 - 500 -"], "GET /bikes/{id} answers 500"),
        (colour, &[MADE, ignored], "PUT /bikes/{id} does not store colour"),
        (colour, &[MADE, stored, read], "PUT /bikes/{id} does not store colour"),
        ("a.then().statusCode(404);", &[MADE, deleted, read], "DELETE /bikes/{id} leaves the resource in place"),
        (
            "a.then().statusCode(isClientError());",
            &[too_many],
            "POST /bikes accepts a request in which gears is outside its limits",
        ),
        (
            "assertThat(a.statusCode()).isEqualTo(401);",
            &[deleted],
            "DELETE /bikes/{id} answers a request without credentials",
        ),
        (colour, &[r#"GET /bikes?colour=blue - 200 [{"colour":"red"}]"#], "GET /bikes ignores the filter colour"),
        (colour, &["GET /bikes/7 - 200 {}"], "GET /bikes/{id} gives a reply in which colour is missing"),
        (
            "a.then().statusCode(201);",
            &[r#"POST /bikes {"colour":"red"} 200 -"#],
            "POST /bikes answers 200 where the spec says 201",
        ),
    ];
    for (statements, lines, summary) in bugs {
        assert_eq!(bug(statements, lines).as_deref(), Some(summary));
    }
    let wrong_tests: [(&str, &[&str]); 7] = [
        ("a.then().statusCode(418);", &[MADE, read]),
        ("a.then().statusCode(400);", &[MADE]),
        ("a.then().statusCode(201);", &["POST /bikes {} 400 -"]),
        ("a.then().statusCode(200);", &["GET /tandems - 500 -"]),
        (colour, &[MADE, capitalised]),
        (r#"bike.then().body("gears", equalTo(3));"#, &[MADE, ignored]),
        ("a.then().statusCode(404);", &[MADE, deleted, r#"GET /bikes/7 - 200 {"id":7,"colour":"retired"}"#]),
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
    assert!(demands(r#"bike.then().body("colour", equalTo("red"));"#, &ignored, &[]));
    assert!(!demands(r#"put(with("colour", "blue"));bike.then().body("id", equalTo(7));"#, &ignored, &[]));
    assert!(demands("a.then().statusCode(500);", &["GET /bikes/7 - 500 -"], &[]));

    let known =
        Finding { kind: FindingKind::AcceptsInvalidInput, operation: "POST /bikes".into(), ..Finding::default() };
    let (test, too_many) =
        (r#"post(with("gears", 31)).then().statusCode(201);"#, [r#"POST /bikes {"colour":"a","gears":31} 201 -"#]);
    assert_eq!([demands(test, &too_many, &[&known]), demands(test, &too_many, &[])], [true, false]);

    let (failed, failing) = code("make();post(same).then().statusCode(409);");
    assert!(code("make();post(same).then().statusCode(201);more();").0.is_rewrite_of(&failed, &failing));
    assert!(!code("make();post(other).then().statusCode(201);").0.is_rewrite_of(&failed, &failing));
}

#[test]
fn a_claim_holds_only_if_the_test_sends_and_asserts_what_the_requirement_names() {
    let spec = spec();
    let (rented, taken) = ("POST /bikes/7/rent - 200 -", r#"POST /bikes {"colour":"red"} 409 -"#);
    let (negative, blank) = (r#"POST /bikes {"gears":-1} 400 -"#, r#"POST /bikes {"colour":"","gears":-1} 400 -"#);
    let (deposit, colour) =
        (r#"a.then().body("depositCents", equalTo(0));"#, r#"a.then().body("colour", equalTo("red"));"#);
    let claims: [(&str, &str, &[&str], &str); 14] = [
        (
            "A rented bike cannot be rented",
            "a.then().statusCode(409);",
            &[MADE, rented, "POST /bikes/7/rent - 409 -"],
            "",
        ),
        (
            "A rented bike cannot be rented",
            "a.then().statusCode(409);",
            &[MADE, taken],
            "does not call /bikes/{id}/rent",
        ),
        ("A rented bike cannot be rented", colour, &[MADE, rented], "asserts no refusal"),
        ("Bikes under 400 euros need no deposit", deposit, &[MADE], ""),
        ("Bikes under 400 euros need no deposit", colour, &[MADE], "asserts nothing about depositCents"),
        ("Bikes under 400 euros need no deposit", deposit, &["GET /health - 200 -"], "does not call /bikes"),
        ("Colours are unique", "a.then().statusCode(409);", &[MADE, taken], ""),
        ("Colours are unique", colour, &[MADE], "sends nothing twice"),
        (
            "Negative gears are rejected with 422 or 400",
            r#"with("gears", -1).then().statusCode(400);"#,
            &[negative],
            "",
        ),
        (
            "Negative gears are rejected with 422",
            "a.then().statusCode(400);",
            &[negative],
            "does not receive and assert the status 422",
        ),
        ("Negative gears are rejected", "a.then().statusCode(409);", &[taken], "sends no negative number"),
        (
            "Negative gears are rejected",
            r#"with("colour", "").then().statusCode(400);"#,
            &[blank],
            "does not try the field gears",
        ),
        (
            "A deleted bike is gone",
            "a.then().statusCode(404);",
            &["GET /bikes/7 - 404 -", "DELETE /bikes/7 - 204 -"],
            "deletes nothing",
        ),
        (
            "Bikes are sorted",
            "a.then().statusCode(201).body(matchesSchema(\"Bike\"));",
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
    assert!(violates("Colours are unique", "a.then().statusCode(409);", &[MADE, MADE]));
    assert!(!violates("Colours are unique", "a.then().statusCode(409);", &[MADE, other]));
    assert!(!violates(
        "Colours are unique",
        "a.then().statusCode(409);",
        &[MADE, r#"POST /bikes {"colour":"red"} 400 -"#]
    ));
    assert!(!violates("Any bike can be rented", "a.then().statusCode(200);", &["POST /bikes/7/rent - 404 -"]));
    assert!(violates("A new bike needs no deposit", r#"a.then().body("depositCents", equalTo(0));"#, &[MADE]));
    assert!(!violates("A new bike needs no deposit", r#"bike.then().body("gears", equalTo(0));"#, &[MADE]));
}

/// The last statement of a test that consists of these lines.
fn failing_in(language: Language, lines: &str) -> TestCode {
    let source = match language {
        Language::Java => return code(lines).1,
        Language::Python => format!("def test_a(api):\n    {}\n\n", lines.replace('\n', "\n    ")),
        _ => format!("test('gears', async () => {{\n{lines}\n}});\n"),
    };
    TestCode::at_line(&source, source.lines().count() - 1, &SuiteFile::parse(language, &source)[0])
}

#[test]
fn statuses_are_read_in_each_language() {
    use Language::{Java, Python, TypeScript};
    let cases: [(Language, &str, &[u16]); 14] = [
        (Java, r#"api().body(with("gears", 500)).post("/a").then().statusCode(anyOf(is(400), is(422)));"#, &[400, 422]),
        (Java, "a.then().statusCode(lessThan(500));", &[200, 201, 400, 404, 422]),
        (Java, "assertThat(a.statusCode()).isBetween(400, 404);", &[400, 404]),
        (Java, "assertEquals(404, a.getStatusCode());", &[404]),
        (Java, "a.then().statusCode(not(500));", &[]),
        (Java, "a.expect(201);", &[201]),
        (Python, "assert api.post('/a', json={'gears': 500}).status_code == 201, 'no 404'", &[201]),
        (Python, "assert a.status_code in (400, 422)", &[400, 422]),
        (Python, "assert 400 <= a.status_code < 500", &[400, 404, 422]),
        (Python, "assert a.status_code != 500", &[]),
        (Python, "assert a.is_success", &[200, 201]),
        (TypeScript, "expect((await api.get(`/a/${500}`)).status).toBe(404);", &[404]),
        (TypeScript, "expect([400, 422]).toContain(a.status);", &[400, 422]),
        (TypeScript, "expect(a.status).toBeGreaterThanOrEqual(400);", &[400, 404, 422]),
    ];
    for (language, statement, expected) in cases {
        let code = failing_in(language, statement);
        let found = [200, 201, 400, 404, 422, 500].into_iter().filter(|status| code.expects(*status));
        assert_eq!(Vec::from_iter(found), expected, "{statement}");
        assert!(code.value_assertions().is_empty(), "{statement}");
    }
}

#[test]
fn only_the_failed_assertion_on_a_field_shows_its_bug_in_each_language() {
    use Language::{Java, Python, TypeScript};
    let chain = r#"a.then().statusCode(200).body("gears", equalTo(3)).body("colour", equalTo("blue"));"#;
    let (python, typescript) = ("assert a.json()['colour'] == 'blue'", "expect(a.body.colour).toBe('blue');");
    let cases = [
        (Java, chain, "java.lang.AssertionError: 1 expectation failed.\nJSON path colour doesn't match.", true),
        (Java, chain, "java.lang.AssertionError: 1 expectation failed.\nJSON path gears doesn't match.", false),
        (Java, chain, "java.lang.ClassCastException: colour", false),
        (Python, python, "AssertionError: assert 'red' == 'blue'", true),
        (Python, python, "NameError: name 'a' is not defined", false),
        (Python, "assert a.json()['gears'] == 3", "AssertionError: assert 2 == 3", false),
        (Python, "assert_schema(a, 'Bike')", "AssertionError: colour: 'red' is not 'blue'", true),
        (TypeScript, typescript, "AssertionError: expected 'red' to be 'blue'", true),
        (TypeScript, typescript, "Error: expect(received).toBe(expected)", true),
        (TypeScript, typescript, "TypeError: Cannot read properties of undefined", false),
        (TypeScript, "expect(a.body).toMatchObject({ colour: 'blue' });", "AssertionError: no match", true),
        (TypeScript, "expect(a.body.gears).toBe(3);", "AssertionError: expected 2 to be 3", false),
    ];
    let (spec, exchanges) = (spec(), &exchanges(&[MADE, r#"PUT /bikes/7 {"colour":"blue"} 200 {"colour":"red"}"#]));
    for (language, statement, message, is_bug) in cases {
        let failing = &failing_in(language, statement).narrowed_by(message);
        let bug = FailedTest { code: failing, failing, message, exchanges }.bug(&spec);
        assert_eq!(bug.is_some(), is_bug, "{statement} {message}");
    }
}
