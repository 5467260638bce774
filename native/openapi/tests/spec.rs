use std::fs;

use antigen_base::{ErrorKind, Result};
use antigen_openapi::{Credential, JsonType, Shape, Spec};

fn load_files(files: &[(&str, &str)]) -> Result<Spec> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    Spec::load(&folder.path().join("api.yaml"))
}

fn load(text: &str) -> Spec {
    load_files(&[("api.yaml", text)]).unwrap()
}

/// A spec whose only reply has the schema `A`.
fn with_schemas(schemas: &str) -> Spec {
    let reply = "{content: {application/json: {schema: {$ref: '#/components/schemas/A'}}}}";
    load(&format!(
        "openapi: 3.1.0\npaths: {{/a: {{get: {{responses: {{200: {reply}}}}}}}}}\ncomponents:\n  schemas:{schemas}"
    ))
}

fn reply(spec: &Spec) -> Shape<'_> {
    spec.response_shape(&spec.operations[0], 200)
}

#[test]
fn an_unusable_file_is_refused_with_its_place_and_a_next_step() {
    let levels = (1..12).map(|level| format!("k{level}: &k{level} [{}]\n", format!("*k{},", level - 1).repeat(9)));
    let bomb = format!("k0: &k0 [x]\n{}", levels.collect::<String>());
    let cases = [
        ("", "api.yaml:1: The spec is empty"),
        ("# only a comment\n", "api.yaml:1: The spec is empty"),
        ("openapi: 3.0.0\npaths:\n  /a: b: c\n", "api.yaml:3: Cannot read the spec"),
        ("{\n\"openapi\": \"3.0.0\"\n\"paths\": {}}", "api.yaml:3: Cannot read the spec"),
        ("// Made by a tool\n{}", "api.yaml:1: Cannot read the spec: JSON has no comments"),
        ("<!DOCTYPE html>", "api.yaml:1: This is HTML"),
        ("name: shop\n", "api.yaml:1: This is not an OpenAPI file"),
        ("openapi: 3.0.0\npaths: {}\n", "api.yaml:2: The spec has no operations"),
        (&bomb, "aliases expand to too much data"),
        (&"- ".repeat(5000), "nested too deeply"),
    ];
    for (text, expected) in cases {
        let error = load_files(&[("api.yaml", text)]).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert!(error.kind == ErrorKind::BadInput && error.hint.is_some());
    }
    assert!(load_files(&[]).unwrap_err().message.ends_with("no such file"));
}

#[test]
fn broken_parts_are_warnings_and_the_rest_loads() {
    let spec = load(
        "openapi: 3.0.0
paths:
  /broken: {get: 7}
  /dangling: {get: {responses: {200: {$ref: '#/nowhere'}}}}
  /remote: {$ref: 'https://example.invalid/paths.yaml'}
  /loop: {$ref: '#/paths/~1loop'}",
    );
    assert_eq!(spec.operations.len(), 1);
    let expected = [":3: Skipped GET /broken", ":4: Skipped $ref #/nowhere", "no remote file", "back to itself"];
    assert_eq!(spec.warnings.len(), expected.len());
    for (warning, expected) in spec.warnings.iter().zip(expected) {
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn references_are_resolved_from_the_file_that_holds_them() {
    let spec = load_files(&[
        ("api.yaml", "openapi: 3.0.0\npaths: {/carts: {$ref: 'shop/paths.yaml#/~1carts'}}"),
        ("shop/paths.yaml", "/carts: {get: {parameters: [{$ref: 'params.yaml#/Sizes'}]}}"),
        ("shop/params.yaml", "Sizes: {name: sizes, in: query, explode: false, schema: {items: {enum: [on, no]}}}"),
    ])
    .unwrap();
    let sizes = &spec.operations[0].parameters[0];
    assert_eq!(sizes.separator, Some(','));
    assert_eq!(spec.shape(sizes.schema).items().allowed_values(), ["on", "no"]);
}

#[test]
fn swagger_bodies_forms_and_security_read_like_openapi_3() {
    let spec = load(
        "swagger: '2.0'
securityDefinitions: {key: {type: apiKey, in: header, name: X-Key}}
security: [{key: []}]
paths:
  /a/{id}:
    put: {parameters: [{in: body, name: b, schema: {required: [n], properties: {n: {type: integer}}}}]}
    post: {security: [], parameters: [{in: formData, name: photo, type: file}]}",
    );
    let [put, post] = &spec.operations[..] else { panic!("two operations") };
    assert_eq!(spec.shape(put.body.as_ref().unwrap().schema).member("n").json_type(), Some(JsonType::Integer));
    assert_eq!(
        (&*put.parameters[0].name, &put.credentials[..]),
        ("id", &[Credential::Header { name: "X-Key".into(), prefix: String::new() }][..])
    );
    assert_eq!((&*post.body.as_ref().unwrap().media_type, post.credentials.len()), ("multipart/form-data", 0));
}

#[test]
fn the_base_path_is_applied_exactly_once() {
    let spec = load("openapi: 3.0.0\nservers: [{url: /shop/v1}]\npaths: {/a: {get: {}}}");
    for given in ["http://h:1", "http://h:1/", "http://h:1/shop/v1", "http://h:1/shop/v1/"] {
        assert_eq!(spec.base_url(Some(given)).unwrap(), "http://h:1/shop/v1");
    }
    assert!(spec.base_url(Some("localhost:8080")).is_err());
}

#[test]
fn only_a_loopback_server_is_picked_unasked() {
    let with = |servers| load(&format!("openapi: 3.0.0\nservers: [{servers}]\npaths: {{/a: {{get: {{}}}}}}"));
    let both = "{url: 'https://example.invalid'}, {url: 'http://localhost:{p}/', variables: {p: {default: 81}}}";
    assert_eq!(with(both).base_url(None).unwrap(), "http://localhost:81");
    assert!(with("{url: 'https://example.invalid'}").base_url(None).unwrap_err().hint.unwrap().contains("--base-url"));
}

#[test]
fn the_most_literal_template_wins() {
    let templates = ["/u/{id}", "/u/me", "/u/{id}.{type}", "/u", "/u/", "/"];
    let paths: String = templates.iter().map(|path| format!("\n  '{path}': {{get: {{}}}}")).collect();
    let spec = load(&format!("openapi: 3.0.0\npaths:{paths}"));
    let find = |path| spec.find_operation("GET", path).map(|operation| operation.path.as_str());
    assert_eq!(["/u/7/", "/u/me", "/u/7.diff", "/u?a=/b", "/u/", ""].map(find), templates.map(Some));
    assert_eq!(find("/u/7/8"), None);
}

#[test]
fn shapes_merge_across_combinators_and_survive_cycles() {
    let spec = with_schemas(
        "
    A:
      allOf: [{$ref: '#/components/schemas/A'}, {required: [id], properties: {id: {type: integer, readOnly: true}}}]
      oneOf: [{required: [x, y]}, {required: [x]}]
      properties:
        pin: {type: string, writeOnly: true}
        children: {type: [array, 'null'], items: {$ref: '#/components/schemas/A'}}
        note: {anyOf: [{type: string, maxLength: 3}, {type: 'null'}]}
        labels: {additionalProperties: {type: string}}
        point: {additionalProperties: false}",
    );
    let shape = reply(&spec).member("children").items();
    assert_eq!(shape.declared_keys(), ["children", "note", "labels", "point", "id"]);
    assert_eq!(shape.writable_keys(), ["pin", "children", "note", "labels", "point"]);
    assert_eq!(["id", "x", "y"].map(|key| shape.requires(key)), [true, true, false]);
    assert_eq!(
        ["id", "children", "note", "other"].map(|key| shape.member(key).forbids_null()),
        [true, false, false, false]
    );
    assert_eq!(shape.member("note").limits().max_length, Some(3));
    assert!(shape.member("labels").has_data_keys() && !shape.has_data_keys());
    assert!(shape.member("point").is_closed() && !shape.is_closed());
    assert!(shape.variant(0).requires("y") && !shape.variant(1).requires("y"));
}

#[test]
fn merge_keys_are_applied() {
    let spec = with_schemas("\n    B: &base {type: string, format: uuid}\n    A: {<<: *base, format: date}");
    assert_eq!((reply(&spec).json_type(), reply(&spec).format()), (Some(JsonType::String), Some("date")));
}

#[test]
fn a_damaged_spec_loads_or_is_refused_with_a_hint() {
    let whole = "openapi: 3.0.0\npaths:\n  /é/{id}: &p\n    get:\n      parameters: [{$ref: '#/x/0'}]\n      \
                 responses: {200: {content: {'*/*': {schema: {allOf: [{$ref: '#/x'}]}}}}}\n  /b: *p\nx: [{in: path}]\n";
    let noise: Vec<char> = "{}[]:,&*#'\"\n -/~é".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut letters: Vec<char> = whole.chars().collect();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..letters.len());
            letters[index] = noise[random.usize(..noise.len())];
        }
        match load_files(&[("api.yaml", &letters.iter().collect::<String>())]) {
            Ok(spec) => assert!(spec.find_operation("PUT", "/é/1").is_none() && !reply(&spec).requires("id")),
            Err(error) => assert!(error.hint.is_some(), "{error}"),
        }
    }
}

#[test]
fn pasted_json_may_close_left_of_its_key() {
    let spec = with_schemas("\n    A:\n      example: {\n        \"a\": 1\n    }\n      format: date");
    assert_eq!((reply(&spec).examples()[0]["a"].as_i64(), reply(&spec).format()), (Some(1), Some("date")));
}

#[test]
fn a_limit_may_be_written_with_a_point_or_as_text() {
    let limits =
        reply(&with_schemas("\n    A: {maxLength: 9.0, minLength: '2', minimum: '0.5', maximum: NaN}")).limits();
    assert_eq!(
        (limits.max_length, limits.min_length, limits.minimum, limits.maximum),
        (Some(9), Some(2), Some(0.5), None)
    );
}

#[test]
fn an_array_without_items_is_a_warning_at_its_line() {
    let spec = with_schemas("\n    A:\n      properties:\n        labels: {type: array}");
    assert!(spec.warnings[0].contains("api.yaml:7: The array labels has no `items`"), "{:?}", spec.warnings);
}

#[test]
fn openapi_3_2_methods_and_path_styles_are_read() {
    let spec = load(
        "openapi: 3.2.0
paths:
  /a/{x}/{y}:
    parameters: [{name: x, in: path, style: matrix}, {name: y, in: path, style: label}]
    query: {}
    additionalOperations: {COPY: {}}",
    );
    let sent: Vec<String> = spec.operations.iter().map(|it| format!("{} {}", it.method, it.template())).collect();
    assert_eq!(sent, ["QUERY /a/;x={x}/.{y}", "COPY /a/;x={x}/.{y}"]);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(65 << 20).unwrap();
    assert!(Spec::load(file.path()).unwrap_err().message.ends_with("larger than 64 MB"));
}

#[test]
fn a_quoted_text_may_go_on_at_the_indentation_of_its_key() {
    let spec = load("openapi: 3.0.0\npaths:\n  /a:\n    get:\n      summary: 'One line,\n      and: another'\n");
    assert_eq!(spec.operations.len(), 1);
}

#[test]
fn the_servers_of_a_path_or_operation_are_followed_only_below_the_base_url() {
    let spec = load(
        "openapi: 3.0.0
servers: [{url: 'http://localhost:1/api'}]
paths:
  /a: {servers: [{url: 'http://localhost:1/api/v2'}], get: {}, put: {servers: [{url: /api}]}}
  /b: {get: {servers: [{url: 'https://files.example.com/api'}]}, put: {servers: [{url: /apiary}]}}",
    );
    assert_eq!(spec.operations.iter().map(ToString::to_string).collect::<Vec<_>>(), ["GET /v2/a", "PUT /a"]);
    assert_eq!(spec.warnings.iter().filter(|it| it.contains("lead away from the base URL")).count(), 2);
}

#[test]
fn the_prefix_of_a_key_is_read_from_its_description() {
    for (description, expected) in [
        ("Needs the prefix \"Token\"", "Token "),
        ("Send Authorization: ApiKey abc123", "ApiKey "),
        ("As `Bearer <key>`", "Bearer "),
        ("The key from your profile page", ""),
    ] {
        let scheme = format!("{{type: apiKey, in: header, name: Authorization, description: '{description}'}}");
        let spec = load(&format!(
            "openapi: 3.0.0\npaths: {{/a: {{get: {{security: [k: []]}}}}}}\ncomponents: {{securitySchemes: {{k: {scheme}}}}}"
        ));
        let [Credential::Header { prefix, .. }] = &spec.operations[0].credentials[..] else { panic!("one header") };
        assert_eq!(prefix, expected, "{description}");
    }
}

#[test]
fn the_children_of_a_parent_with_a_discriminator_are_its_alternatives() {
    let child = |field| format!("{{allOf: [{{$ref: '#/components/schemas/A'}}, {{properties: {{{field}: {{}}}}}}]}}");
    let parent = "{discriminator: {propertyName: kind}, properties: {kind: {type: string}}}";
    let spec = with_schemas(&format!("\n    A: {parent}\n    Oak: {}\n    Elm: {}", child("acorns"), child("height")));

    let tags: Vec<_> =
        (0..reply(&spec).variant_count()).map(|at| reply(&spec).variant(at).member("kind").tag()).collect();
    assert_eq!(tags, [Some(&"Oak".into()), Some(&"Elm".into())]);
}

#[test]
fn a_body_that_needs_a_file_is_sent_in_parts_though_json_is_offered() {
    let media_type = |required: &str| {
        let media = format!("{{schema: {{required: [{required}], properties: {{image: {{format: binary}}}}}}}}");
        let content = format!("{{application/json: {media}, multipart/form-data: {media}}}");
        let spec = load(&format!("openapi: 3.0.3\npaths: {{/a: {{post: {{requestBody: {{content: {content}}}}}}}}}"));
        spec.operations[0].body.clone().unwrap().media_type
    };

    assert_eq!(["image", ""].map(media_type), ["multipart/form-data", "application/json"]);
}
