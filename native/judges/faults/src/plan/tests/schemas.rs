//! The faults that a schema calls for, and which of them it forbids.

use hyper::header::CONTENT_TYPE;

use super::*;
use crate::body::Harmless;

fn planned(responses: &str, lines: &[&str]) -> (Plan, Recording) {
    let (file, mut lines) = (tempfile::NamedTempFile::new().unwrap(), recording(lines));
    std::fs::write(&file, format!("swagger: '2.0'\npaths: {{/things: {{get: {{responses: {responses}}}}}}}")).unwrap();
    lines
        .exchanges
        .iter_mut()
        .for_each(|it| drop(it.reply.headers.insert(CONTENT_TYPE, "application/json".parse().unwrap())));
    (Plan::new(&lines, &recording(&[]), Some(&Spec::load(file.path()).unwrap()), &Scope::default(), &|_| true), lines)
}

fn of_field(schema: &str, value: &str) -> (Plan, Recording) {
    planned(
        &format!("{{200: {{schema: {{properties: {{v: {schema}}}}}}}}}"),
        &[&format!(r#"GET /a 200 {{"v":{value}}}"#)],
    )
}

/// Each line is a schema, a value, a kind, and what that makes of the value: after `!` if the spec forbids it.
fn check(table: &str) {
    for line in table.trim().lines() {
        let [schema, value, kind, expected] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (plan, lines) = of_field(schema, value);
        let found = plan.faults.iter().find(|it| it.fault.id().ends_with(&format!(" v {kind}"))).map(|it| {
            let body = it.fault.apply(&lines.exchanges[0].reply).unwrap().reply.body;
            format!(
                "{}{}",
                if it.spec_forbids.unwrap() { "!" } else { "" },
                String::from_utf8_lossy(&body[5..body.len() - 1])
            )
        });
        assert_eq!(found.as_deref().unwrap_or("none"), expected, "{line}");
    }
}

#[test]
fn a_standard_fault_is_forbidden_only_where_the_schema_says_so() {
    check(
        r#"
        {type: integer}                 | 1     | null_field    | !null
        {type: integer, nullable: true} | 1     | null_field    | null
        {}                              | 1     | invalid_value | "invalid"
        {type: integer}                 | 1     | invalid_value | !"invalid"
        {type: string}                  | "a"   | invalid_value | !12345
        {type: string}                  | 1     | invalid_value | none
        {type: number}                  | "1"   | invalid_value | none
        {type: boolean}                 | "1"   | invalid_value | !12345
        {oneOf: [{type: integer}, {type: string}]} | 1 | invalid_value | "invalid"
        {type: string}                  | "a"   | empty_string  | ""
        {type: string, minLength: 1}    | "a"   | empty_string  | !""
        {type: array}                   | [1]   | empty_list    | []
        {type: array, minItems: 1}      | [1]   | empty_list    | ![]
        {writeOnly: true}               | 1     | null_field    | none
        "#,
    );
}

#[test]
fn a_plausible_value_keeps_to_the_schema_where_one_can() {
    check(
        r#"
        {maximum: 5}                    | 5     | wrong_value | 4
        {type: integer, multipleOf: 5}  | 10    | wrong_value | 15
        {multipleOf: 5, maximum: 10}    | 10    | wrong_value | 5
        {multipleOf: 0.5}               | 1.5   | wrong_value | 2.5
        {minimum: 0, maximum: 1}        | 0.5   | wrong_value | 0.51
        {minimum: 0, maximum: 0.5}      | 0.5   | wrong_value | 0.49
        {minimum: 5, maximum: 5}        | 5     | wrong_value | !6
        {type: boolean}                 | true  | wrong_value | false
        {}                              | 1e300 | wrong_value | none
        {enum: [1, A, B]}               | "A"   | wrong_value | "B"
        {enum: [A]}                     | "A"   | wrong_value | none
        {}                              | "a1-" | wrong_value | "a2-"
        {}                              | "2026-01-15" | wrong_value | "2026-01-16"
        {}                              | [1]   | wrong_value | none
        {enum: [[1], [2]]}              | [1]   | wrong_value | none
        "#,
    );
}

#[test]
fn a_value_is_put_just_outside_each_promise_that_it_keeps() {
    check(
        r#"
        {enum: [A]}                     | "A"   | out_of_enum  | !"UNKNOWN_VALUE"
        {enum: [A]}                     | "B"   | out_of_enum  | none
        {enum: [1, 4]}                  | 1.0   | out_of_enum  | !5.0
        {enum: [true]}                  | true  | out_of_enum  | !false
        {enum: [true, false]}           | true  | out_of_enum  | none
        {}                              | "A"   | out_of_enum  | none
        {minimum: 3}                    | 3     | out_of_range | !2
        {maximum: 3}                    | 3     | out_of_range | !4
        {exclusiveMinimum: 3}           | 4     | out_of_range | !3
        {exclusiveMaximum: 3}           | 2     | out_of_range | !3
        {minimum: 3}                    | 2     | out_of_range | none
        {type: integer, minimum: 3}     | 3.5   | out_of_range | none
        {multipleOf: 2, minimum: 3}     | 5     | out_of_range | none
        {multipleOf: 0.1, minimum: 0}   | 0.3   | out_of_range | !-1.0
        {minLength: 3}                  | "abc" | out_of_range | !"ab"
        {minLength: 1}                  | "abc" | out_of_range | none
        {maxLength: 3}                  | "ab"  | out_of_range | !"abxx"
        {maxLength: 10000}              | "ab"  | out_of_range | none
        {format: date}                  | "2026-01-31" | bad_format | !"??????????"
        {format: date}                  | "soon" | bad_format  | none
        {pattern: '^\S+$'}              | "a"   | bad_format   | !"not well formed"
        {format: color}                 | "a"   | bad_format   | none
        "#,
    );
}

#[test]
fn a_list_of_another_length_is_forbidden_only_past_its_limits() {
    check(
        r#"
        {minItems: 2}       | [1,2]   | dropped_element  | ![1]
        {minItems: 2}       | [1,2,3] | dropped_element  | [1,2]
        {maxItems: 2}       | [1,2]   | repeated_element | ![1,2,2]
        {maxItems: 2}       | [1]     | repeated_element | [1,1]
        {uniqueItems: true} | [1]     | repeated_element | ![1,1]
        "#,
    );
    let (plan, _) = of_field("{items: {minItems: 2}}", "[[1,2,3],[1],[]]");
    let of_inner =
        plan.faults.iter().filter(|it| it.fault.id().contains("v[] ") && it.fault.id().ends_with("ed_element"));
    assert_eq!(of_inner.map(|it| it.spec_forbids).collect::<Vec<_>>(), [Some(false); 2]);
}

#[test]
fn a_status_a_content_type_or_an_absence_is_forbidden_by_what_the_spec_lists() {
    let forbidden = |responses: &str| {
        let (plan, _) = planned(responses, &[r#"GET /a 200 {"v":null}"#, "GET /a 400 {}"]);
        let faults = plan.faults.iter().filter(|it| it.spec_forbids.unwrap());
        faults.map(|it| format!("{} {}", it.fault.reply.status, it.fault.name())).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(forbidden("{200: {}, 500: {}}"), "");
    assert_eq!(
        forbidden("{200: {schema: {required: [v]}}}"),
        "200 wrong_status, 200 wrong_content_type, 200 missing_field"
    );
    assert_eq!(forbidden("{400: {}, 500: {}}"), "400 wrong_status");
}

#[test]
fn a_wrong_status_or_content_type_leaves_the_body_alone() {
    let (plan, lines) = planned("{}", &["GET /a 200 {}", "GET /a 400 {}"]);
    let describe = |it: &Planned| {
        let reply = it.fault.apply(&lines.exchanges[it.offered_by[0]].reply).unwrap().reply;
        format!("{} {} {:?}", reply.status.as_u16(), media_type(&reply.headers), reply.body)
    };
    let expected =
        [r#"500 application/json b"{}""#, r#"200 text/html; charset=utf-8 b"{}""#, r#"200 application/json b"{}""#];
    assert_eq!(plan.faults.iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn only_an_object_that_may_grow_is_given_a_new_field() {
    for (schema, body, locations) in [
        ("{properties: {v: {}}}", r#"{"v":{"a":1}}"#, 1),
        ("{properties: {v: {properties: {a: {}}}}}", r#"{"v":{"a":1}}"#, 2),
        ("{properties: {v: {}}, additionalProperties: false}", r#"{"v":1}"#, 0),
        ("{properties: {v: {}}, additionalProperties: {}}", r#"{"v":1}"#, 0),
        ("{properties: {v: {}}}", r#"{"v":1,"17":1}"#, 0),
        ("{type: object}", r#"{"v":1}"#, 0),
        ("{}", r#"{"v":1}"#, 1),
        ("{}", r#"{"17":1}"#, 0),
    ] {
        let (plan, lines) = planned(&format!("{{200: {{schema: {schema}}}}}"), &[&format!("GET /a 200 {body}")]);
        let outline = plan.catalog.outlines.values().next().unwrap();
        let grown = Harmless::apply(&[Harmless::NewField], &lines.exchanges[0].reply.json().unwrap(), outline).unwrap();
        assert_eq!(grown.matches("harmless").count(), locations, "{schema} {body}");
    }
}

#[test]
fn unseen_fields_are_counted_at_any_depth_of_successes_alone() {
    let schema = "{schema: {properties: {a: {properties: {b: {}, c: {}, d: {}}}, e: {}}}}";
    let (plan, _) = planned(&format!("{{default: {schema}}}"), &[r#"GET /a 200 {"a":{"b":1}}"#, "GET /a 404 {}"]);
    assert_eq!(plan.unseen_fields(), 3);
}

#[test]
fn each_fault_has_a_check_that_would_catch_it() {
    use antigen_runner::check::{Condition, ValueType};
    for (schema, value, fault, steps, condition) in [
        ("{}", "1", "$ wrong_status", 0, Condition::Status(200)),
        ("{}", "1", "v missing_field", 0, Condition::HasKey("v".into())),
        ("{}", r#"{"17":1}"#, "v.* missing_field", 1, Condition::NotEmpty(ValueType::Object)),
        ("{}", r#"[{"a-b":true}]"#, r#"v[]["a-b"] null_field"#, 3, Condition::Is(ValueType::Boolean)),
        ("{}", r#""a""#, "v empty_string", 1, Condition::NotEmpty(ValueType::Text)),
        ("{enum: [A]}", r#""A""#, "v out_of_enum", 1, Condition::OneOf(vec!["A".into()])),
        ("{maxLength: 2}", r#""A""#, "v out_of_range", 1, Condition::Matches("(?s).{0,2}".into())),
        (
            "{minimum: 1}",
            "1.5",
            "v out_of_range",
            1,
            Condition::Within { limits: vec![(">=", 1.0)], is_fraction: true },
        ),
    ] {
        let (plan, _) = of_field(schema, value);
        let planned = plan.faults.iter().find(|it| it.fault.id().ends_with(&format!("200 {fault}"))).unwrap();
        let check = crate::advice::check_for(&planned.fault);
        assert_eq!((check.path.len(), check.condition), (steps, condition));
    }
}

#[test]
fn a_form_that_clean_runs_show_is_a_finding_only_where_the_spec_forbids_it() {
    let findings = |schema: &str| {
        let responses = format!("{{200: {{schema: {{properties: {{v: {schema}}}}}}}}}");
        planned(&responses, &[r#"GET /a 200 {"v":1}"#, r#"GET /a 200 {"v":null}"#])
            .0
            .findings
            .into_iter()
            .map(|it| it.summary)
            .collect::<Vec<_>>()
    };
    assert_eq!(findings("{type: integer}"), ["GET /things 200: v is sometimes null, which the spec forbids"]);
    assert_eq!(findings("{type: integer, nullable: true}"), [""; 0]);
}
