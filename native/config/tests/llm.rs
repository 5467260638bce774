use antigen_config::{AuthorName, Config, Connection};

fn load(text: &str) -> antigen_base::Result<Config> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("agent.py"), "").unwrap();
    std::fs::write(folder.path().join("antigen.yml"), text).unwrap();
    Config::load_with(folder.path(), None, &|_| None)
}

/// The key and base URL of `openai`, and the protocol that `auto` would take.
fn settle(text: &str, variables: &[(&str, &str)], flag: Option<&str>) -> (String, String, Option<AuthorName>) {
    let environment =
        |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    let (llm, flags) =
        (load(text).unwrap().llm, Connection { api_key: flag.map(str::to_owned), ..Connection::default() });
    let endpoint = llm.endpoint(AuthorName::Openai, &flags, &environment).unwrap();
    (endpoint.api_key.unwrap().value, endpoint.base_url.value, llm.configured_protocol(&flags, &environment))
}

#[test]
fn a_flag_beats_the_environment_which_beats_a_file() {
    let (file, both) = ("llm: {apiKey: file}", [("OPENAI_API_KEY", "provider"), ("UT_AGENT_API_KEY", "own")]);
    let keys = [
        settle(file, &both, Some("flag")),
        settle(file, &both, None),
        settle(file, &both[..1], None),
        settle(file, &[], None),
    ];
    assert_eq!(keys.map(|(key, ..)| key), ["flag", "own", "provider", "file"]);
}

#[test]
fn a_providers_variables_choose_no_author_and_leave_another_server_alone() {
    let variables = [("OPENAI_API_KEY", "provider"), ("OPENAI_BASE_URL", "http://localhost:1")];
    assert_eq!(settle("spec: a.yaml", &variables, None), ("provider".into(), "http://localhost:1".into(), None));
    let other = "llm: {apiKey: file, baseUrl: 'http://localhost:2/v1'}";
    assert_eq!(
        settle(other, &variables, None),
        ("file".into(), "http://localhost:2/v1".into(), Some(AuthorName::Openai))
    );
}

#[test]
fn a_command_is_split_as_a_shell_would_and_finds_its_files() {
    let command = load("command: python3 agent.py --role 'a tester'").unwrap().command;
    assert!(command[1].ends_with("agent.py") && std::path::Path::new(&command[1]).is_absolute());
    assert_eq!([&command[0], &command[2], &command[3]], ["python3", "--role", "a tester"]);
}

#[test]
fn a_mistake_names_its_key_and_never_a_credential() {
    for (text, part) in [
        ("llm: {protocol: claude}", "`llm.protocol` is `claude`"),
        ("llm: {temperature: 7}", "from 0 to 2"),
        ("llm: {budget: {tokens: 0}}", "llm.budget.tokens"),
        ("llm: {price: {input: 3}}", "needs `output`"),
        ("llm: {api-key: 5ecret}", "Did you mean `apiKey`"),
        ("llm: {apiKey: 5ecreté}", "`llm.apiKey` cannot be sent"),
        ("command: run 'it", "never closed"),
    ] {
        let error = load(text).unwrap_err().to_string();
        assert!(error.contains("antigen.yml:1") && error.contains(part) && !error.contains("5ecret"), "{error}");
    }
}
