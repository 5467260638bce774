#[allow(dead_code)]
mod support;

use antigen_config::{Tier, parse_percentage};
use support::{Project, SECRET};

const AGENT_YML: &str = "
llm: {api-key: '${env:SHOP_TOKEN}', model-name: small}
workflow: {max-retries: 2, coverage-threshold: 70, iterative-mode: true, use-lsp: true}
batch: {exclude-patterns: '**/dto/**, *{Config,Main}'}
incremental: {mode: compare, base-ref: main}
";

#[test]
fn antigen_yml_wins_over_agent_yml_key_by_key() {
    let files = [("agent.yml", AGENT_YML), ("antigen.yml", "unit: {threshold: 90%, tier: light}")];
    let config = Project::with(&files).load_for_units().unwrap();

    let unit = &config.unit;
    assert_eq!((unit.threshold, unit.method_threshold, unit.rounds, unit.tier), (0.9, 0.8, 3, Tier::Light));
    assert_eq!(unit.exclude, ["**/dto/**", "*{Config,Main}"]);
    assert_eq!(unit.changed, "main...HEAD");
    assert!(config.secrets.iter().any(|it| it == SECRET));
    assert!(config.notices[0].ends_with("no use for `workflow.use-lsp`."), "{:?}", config.notices);
}

#[test]
fn a_key_that_one_does_not_have_leaves_the_rest_of_agent_yml_usable() {
    let project = Project::with(&[("home/.utagent/agent.yml", &AGENT_YML.replace("SHOP_TOKEN", "UNSET"))]);
    let config = project.load_for_units().unwrap();

    assert_eq!((config.unit.threshold, config.llm.files.len()), (0.7, 0));
}

#[test]
fn a_bad_value_is_named_with_its_line() {
    let error = Project::with(&[("agent.yml", "workflow:\n  coverage-threshold: 180")]).load_for_units().unwrap_err();

    assert!(error.message.contains("agent.yml:2"), "{error}");
}

#[test]
fn a_whole_number_is_a_percentage() {
    let shares = ["80", "80%", "0.8", "1", "1.0", "72.5", "101"].map(|text| parse_percentage(text).ok());

    assert_eq!(shares, [Some(0.8), Some(0.8), Some(0.8), Some(0.01), Some(1.0), Some(0.725), None]);
}
