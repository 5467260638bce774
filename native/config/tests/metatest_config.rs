mod support;

use antigen_config::MetatestConfig;
use support::{Project, SECRET};

const TEST_FILE: &str = "src/test/resources/config.yml";
const MAIN_FILE: &str = "src/main/resources/config.yml";

#[test]
fn the_documented_form_is_read() {
    let text = "metatest:\n  enabled: false\n  fault_types: [null_field, empty_lst]\n  endpoints:\n    \
                - {path: '/users/{id}', method: get}\n    - path: /orders\n";
    let config = Project::with(&[(TEST_FILE, text), (MAIN_FILE, "metatest: {enabled: true}")]).load(None).unwrap();
    let expected = MetatestConfig {
        enabled: false,
        fault_types: Some(vec!["null_field".into()]),
        endpoints: vec![("GET".into(), "/users/{id}".into()), ("*".into(), "/orders".into())],
        ..MetatestConfig::default()
    };
    assert_eq!(config.metatest, expected);
    let notice = format!("{TEST_FILE}: Antigen does not act on the fault `empty_lst` (did you mean `empty_list`?)");
    assert_eq!(config.notices, [notice]);
}

#[test]
fn switches_and_exclusions_are_read_and_the_rest_takes_one_line() {
    let text = "\
version: '1.0'
faults:
  missing_field: {enabled: true}
  null_field: {enabled: false}
  delay_injection: {enabled: true, delay_ms: 50}
  status_code_change: {enabled: false}
exclusions: {urls: ['*/login*'], endpoints: [/health], tests: ['*Slow*']}
url: {exclude: ['*/${env:SHOP_TOKEN}']}
tests: {exclude: [legacy*]}
endpoints:
  exclude: [/ping]
  /a: {GET: {invariants: []}}
  /b: {GET: {invariants: []}}
report: {format: json}
";
    let config = Project::with(&[(TEST_FILE, "logging: {level: info}"), (MAIN_FILE, text)]).load(None).unwrap();
    assert_eq!(config.metatest.fault_types.unwrap(), ["missing_field"]);
    assert_eq!(config.metatest.excluded_urls, ["*/login*", "/health", &format!("*/{SECRET}"), "/ping"]);
    assert_eq!(config.metatest.excluded_tests, ["*Slow*", "legacy*"]);
    let ignored = "`report`, the fault `delay_injection`";
    assert_eq!(config.notices, [format!("{MAIN_FILE}: Antigen does not act on {ignored}")]);
    assert_eq!(config.secrets, [SECRET]);
}

#[test]
fn another_tools_file_is_ignored_even_if_it_is_broken() {
    for text in ["server: {port: ${env:MISSING}}", "endpoints: [a]\nfaults: 3", "a: [", "a: 1\n---\na: 2", "", "text"] {
        let config = Project::with(&[(TEST_FILE, text)]).load(None).unwrap();
        assert_eq!((config.metatest, config.notices), (MetatestConfig::default(), vec![]), "{text}");
    }
}

#[test]
fn a_broken_metatest_file_is_refused() {
    let refusal = |text| Project::with(&[(TEST_FILE, text)]).refusal(None);
    assert!(refusal("metatest:\n  fault_types: [null_field\n").contains("not valid YAML"));
    assert!(refusal("metatest:\n  enabled: maybe").contains("config.yml:2: `metatest.enabled` is `maybe`"));
    assert!(refusal("metatest:\n  endpoints: [{method: GET}]").contains("needs `path`"));
}
