mod support;

use std::time::Duration;

use antigen_api_client::TokenSource;
use antigen_config::{AuthorName, Config, Launch, ServerConfig, SpecSource, Waiver};
use serde_json::json;
use support::{Project, SECRET};

const USER_FILE: &str = "home/.config/antigen/config.yml";
const EVERY_KEY: &str = r#"version: 1
spec: specs/shop.yaml
outputDir: com.acme.api
maxRetries: ${env:THREE}
requirements: [Cover paging, "", "Refunds: partial too"]
promptTemplate: ~/prompt.txt
timeouts: {llm: 1.5m, build: ${env:THREE}, test: 250ms, metatest: 2h}
validation: {enabled: ${env:OFF}, faultDetectionThreshold: 90%, operationsThreshold: 0.25, liveFallback: yes}
author: gemini-cli
baseUrl: http://localhost:{port}/v1/
server:
  command: [node, server.js]
  args: [--port, {port}]
  env:
    PORT: {port}
    KEPT: $${env:LATER} ${HOME} ${env:NESTED}
  readyPath: /health
auth:
  headers:
    X-Api-Key: key ${env:SHOP_TOKEN}
  login:
    path: /login
    body: {user: ann, password: 123456, days: 7, zip: 007, remember: true, scopes: [read]}
    token: data.jwt
    prefix: Token
exclude: ["delete /admin/*"]
waive:
  - {operation: "get  /users/*", fault: empty_string, reason: Free text}
claude:
  allowedTools: Write, Read,Bash(git log, ls *)
  permissionMode: acceptEdits
  useDangerousSkip: true
  model: sonnet
  path: tools/claude
  isolateSettings: false
"#;

fn load(text: &str) -> Config {
    Project::with(&[("antigen.yml", text)]).load(None).unwrap()
}

#[track_caller]
fn check_refused(text: &str, expected: &[&str]) {
    let refusal = Project::with(&[("antigen.yml", text)]).refusal(None);
    assert!(expected.iter().all(|part| refusal.contains(part)), "{refusal}");
    assert!(!refusal.contains(SECRET), "{refusal}");
}

#[test]
fn every_key_is_read() {
    let project = Project::with(&[("antigen.yml", EVERY_KEY)]);
    let config = project.load(None).unwrap();
    assert_eq!(config.spec, Some(SpecSource::File(project.path("specs/shop.yaml"))));
    assert_eq!(config.prompt_template, Some(project.path("home/prompt.txt")));
    assert_eq!((&*config.output_dir, config.max_retries, config.author), ("com/acme/api", 3, AuthorName::GeminiCli));
    assert_eq!(config.requirements, ["Cover paging", "Refunds: partial too"]);
    let (limits, goal) = (config.timeouts, config.validation);
    let limits = [limits.llm.unwrap(), limits.build, limits.test, limits.metatest];
    assert_eq!(limits.map(|limit| limit.as_millis()), [90_000, 3000, 250, 7_200_000]);
    assert_eq!((goal.enabled, goal.live_fallback), (false, true));
    assert_eq!((goal.fault_detection_threshold, goal.operations_threshold), (0.9, Some(0.25)));
    assert_eq!(config.base_url.unwrap(), "http://localhost:{port}/v1");
    let server = ServerConfig {
        launch: Launch::Command(vec!["node".into(), "server.js".into()]),
        args: vec!["--port".into(), "{port}".into()],
        env: vec![("PORT".into(), "{port}".into()), ("KEPT".into(), "${env:LATER} ${HOME} ${env:THREE}".into())],
        ready_path: Some("/health".into()),
        timeout: Duration::from_secs(60),
        has_variables: true,
    };
    assert_eq!(config.server, Some(server));
    assert_eq!(config.auth.main.headers["X-Api-Key"], format!("key {SECRET}"));
    let login = config.auth.main.login.unwrap();
    assert_eq!([login.method, login.carrier, login.prefix], ["POST", "Authorization", "Token "]);
    assert_eq!(login.token, TokenSource::Body(vec!["data".into(), "jwt".into()]));
    let body =
        json!({"user": "ann", "password": "123456", "days": 7, "zip": "007", "remember": true, "scopes": ["read"]});
    assert_eq!(serde_json::Value::from_iter(login.body), body);
    assert!(config.exclude.matches("DELETE", "/admin/users"));
    let (operation, fault) = ("GET /users/*".into(), Some("empty_string".into()));
    assert_eq!(config.waive, [Waiver { operation, field: "*".into(), fault, reason: "Free text".into() }]);
    let claude = config.claude;
    assert_eq!(claude.allowed_tools, ["Write", "Read", "Bash(git log, ls *)"]);
    assert_eq!((claude.permission_mode.as_deref(), claude.model.as_deref()), (Some("acceptEdits"), Some("sonnet")));
    assert_eq!((claude.use_dangerous_skip, claude.isolate_settings), (true, false));
    assert_eq!(claude.path, Some(project.path("tools/claude")));
    assert_eq!(config.secrets, [SECRET]);
}

#[test]
fn no_file_and_blank_values_both_mean_the_defaults() {
    assert_eq!(Project::with(&[]).load(None).unwrap(), Config::default());
    let blank = "spec:\nmaxRetries: ${env:BLANK}\noutputDir: ''\ntimeouts: {llm: }\nserver: {}\nauth: {}\nclaude: ~\n";
    let mut config = Config { file: None, ..load(blank) };
    config.private_files.clear();
    assert_eq!(config, Config::default());
}

#[test]
fn the_project_overrides_the_user_key_by_key_and_exclusions_add_up() {
    let user = "maxRetries: 2\ntimeouts: {llm: 1s, test: 2s}\nexclude: [DELETE /a]\nserver: {command: run}\n";
    let own = "spec: api.yaml\ntimeouts: {test: 3s}\nexclude: [DELETE /b]\nserver: {}\nmaxRetries:\n";
    let project = Project::with(&[(USER_FILE, user), ("ci/other.yml", own), ("antigen.yml", "not: read")]);
    let config = project.load(Some("ci/other.yml")).unwrap();
    assert_eq!((config.max_retries, config.timeouts.llm.unwrap().as_secs(), config.timeouts.test.as_secs()), (2, 1, 3));
    assert_eq!(config.exclude.rules().collect::<Vec<_>>(), ["DELETE /a", "DELETE /b"]);
    assert_eq!((config.spec, config.server), (Some(SpecSource::File(project.path("ci/api.yaml"))), None));
    assert_eq!(config.private_files, [project.path(USER_FILE), project.path("ci/other.yml")]);
}

#[test]
fn anchors_merges_and_windows_spellings_are_read() {
    let text = "\u{feff}---\r\noutputDir: src\\test\\java\\com\\acme\\\r\nwaive:\r\n- &a {operation: '*', reason: old}\r\n\
                - {<<: *a, field: id}\r\n...\r\n";
    let config = load(text);
    assert_eq!(config.output_dir, "com/acme");
    assert_eq!([&config.waive[1].operation, &config.waive[1].field, &config.waive[1].reason], ["* *", "id", "old"]);
}

#[test]
fn only_a_quoted_empty_prefix_drops_the_scheme() {
    let prefix =
        |value: &str| load(&format!("auth: {{login: {{path: /l, prefix: {value}}}}}")).auth.main.login.unwrap().prefix;
    assert_eq!([prefix("''"), prefix(""), prefix("sid=")], ["", "Bearer ", "sid="]);
}

#[test]
fn a_missing_or_empty_file_is_refused() {
    assert!(Project::with(&[]).refusal(Some("gone.yml")).contains("gone.yml: no such file"));
    for text in ["", " \n", "# spec: api.yaml\n", "---\n"] {
        check_refused(text, &["antigen.yml:1: the file is empty"]);
    }
}

#[test]
fn a_mistyped_key_names_the_right_one() {
    check_refused("spec: a\nmax_retries: 2", &["antigen.yml:2: `max_retries` is not a known key", "mean `maxRetries`"]);
    check_refused("sepc: a", &["mean `spec`"]);
    check_refused("timeout: 5", &["mean `timeouts`"]);
    check_refused("validation:\n  threshold: 1", &[":2: `validation.threshold`", "Threshold`?"]);
    check_refused("waive:\n- {operation: '*', reson: x}", &["`waive[1].reson`", "mean `reason`"]);
    check_refused("auth:\n  login:\n    Path: /l", &[":3: `auth.login.Path`", "mean `path`"]);
    check_refused("model: opus", &["belongs under `claude:`"]);
    check_refused("timeouts:\n  llm: 1m\n  author: claude", &["top-level key"]);
    check_refused("zebra: 1", &["The keys here are version, spec"]);
}

#[test]
fn a_wrong_value_names_its_line_key_and_cure() {
    check_refused("\nmaxRetries: 0", &["antigen.yml:2: `maxRetries` is `0`", "1 or more"]);
    check_refused("author: cluade", &["mean `claude`"]);
    check_refused("validation: {faultDetectionThreshold: 90}", &["0.9 or 90%"]);
    check_refused("spec: a\nspec: b", &[":2: `spec` is given twice, first on line 1"]);
    check_refused("shiny: 1\nversion: 2", &["`version` is 2", "Upgrade"]);
    check_refused("spec: ${env:MISSING}", &["`spec` needs the environment variable MISSING"]);
    check_refused("spec: ${env:A:-b}", &["malformed"]);
    check_refused("spec: ftp://example.com/api.yaml", &["not a URL"]);
    check_refused("baseUrl: localhost:8080", &["http://localhost:8080"]);
    check_refused("baseUrl: http://localhost:{port}", &["no `server` is set"]);
    check_refused("server: {mainClass: a.B, command: run}", &["has both"]);
    check_refused("server: {springBootApplication: a.B, command: run}", &["has both"]);
    check_refused("server: {springBootApplication: a.B, env: {A: b}}", &["`server.env` does not go with", "`args`"]);
    check_refused("language: pyton", &["`language`", "python"]);
    check_refused("server: {args: [a]}", &["needs `mainClass` or `command`"]);
    check_refused("server: {command: []}", &["names no program"]);
    check_refused("exclude:\n- GET /a\n- /admin", &[":3: `exclude[2]`"]);
    check_refused("waive: [{operation: GET /a, reason: r, finding: server_eror}]", &["mean `server_error`"]);
    check_refused("waive: [{operation: GET /a, reason: r, finding: '*', field: id}]", &["`waive[1].field`"]);
    check_refused("waive: [{operation: GET /a, reason: r, cause: c}]", &["Add `finding:`"]);
    check_refused("waive: [{operation: GET /a}]", &["`waive[1]` needs `reason`"]);
    check_refused("waive: [{operation: GET /a, reason: r, fault: nul_field}]", &["mean `null_field`"]);
    check_refused("requirements:\n- Refunds: partial too", &["`requirements[1]` must be one value", "quotes"]);
    check_refused("- spec", &["the file must hold keys"]);
    check_refused("spec: a\n---\nspec: b", &[":3: a second YAML document"]);
    check_refused("spec: [a\n", &["not valid YAML"]);
    for folder in ["../out", "/tmp/out", "C:\\out", "com/new", "api-tests", "1st", "a//b", "java.api"] {
        check_refused(&format!("outputDir: {folder}"), &["not a Java package"]);
    }
}

#[test]
fn no_error_repeats_a_credential() {
    check_refused("maxRetries: ${env:SHOP_TOKEN}", &["is `${env:SHOP_TOKEN}`"]);
    for (text, expected) in [
        ("auth: {headers: {Authorization:Bearer SECRET}}", "not a header's name"),
        ("auth: {headers: Authorization Bearer SECRET}", "must hold keys"),
        ("auth: {headers: {A: \"SECRET\\nB: c\"}}", "cannot be sent"),
        ("auth: {headers: {A: SECRET, a: SECRET}}", "given twice"),
        ("auth:\n  headers:\n    A: #SECRET", "has no value"),
        ("auth:\n  headers:\n    A: !SECRET", "as a tag"),
        ("auth:\n  headers:\n    A: *SECRET", "not valid YAML"),
        ("values: {user: {password: SECRET}}", "written into the tests"),
        ("auth: {token:SECRET}", "space after the colon"),
        ("baseUrl: http://ann:SECRET@localhost", "Authorization header"),
        ("baseUrl: http://localhost?key=SECRET", "Remove everything"),
    ] {
        check_refused(&text.replace("SECRET", SECRET), &[expected]);
    }
}

#[test]
fn endless_nesting_and_multiplying_aliases_are_refused() {
    check_refused(&"- ".repeat(50_000), &["nested too deeply"]);
    let level = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    check_refused(
        &format!("a0: &a0 x\n{}", (1..30).map(level).collect::<String>()),
        &["aliases expand to too much data"],
    );
}

#[test]
fn a_damaged_file_loads_or_is_refused_by_its_line() {
    let pieces =
        [":", "\n", "\t", "- ", "{", "}", "[", "\"", "'", "#", "&a ", "*a", "${env:", "é", "\0", "9e99", "<<: "];
    let mut random = fastrand::Rng::with_seed(3);
    let mut loaded = 0;
    for _ in 0..400 {
        let mut text: Vec<char> = EVERY_KEY.chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..text.len() - 8);
            text.splice(at..at + random.usize(..8), random.choice(pieces).unwrap().chars());
        }
        let project = Project::with(&[("antigen.yml", &String::from_iter(text))]);
        if project.load(None).is_ok() {
            loaded += 1;
            continue;
        }
        let refusal = project.refusal(None);
        assert!(refusal.contains("antigen.yml") && !refusal.contains(SECRET), "{refusal}");
    }
    assert!((1..400).contains(&loaded), "{loaded}");
}
