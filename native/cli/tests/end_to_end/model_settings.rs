//! `antigen config` and `antigen debug` for a model API.

use crate::support::project::Project;
use crate::support::strict_server::{KEY, StrictServer, code};

#[test]
fn saved_settings_are_private_are_used_and_never_go_to_another_provider() {
    let (project, model) = (Project::new(), StrictServer::playing(vec![code("class DebugTest {}")]));
    project.run(&["config", "--author", "builtin"]).exits(0).says(&["No model API is set up"]);
    project.run(&["config", "--protocol", "anthropic", "--api-key", KEY, "--base-url", &model.url, "--save"]).exits(0);
    project
        .run(&["config", "--model", "mine", "--temperature", "0.5", "--llm-header", "X-Team: qa", "--save"])
        .exits(0);

    let shown = project.run(&["config"]).exits(0).says(&[
        "anthropic, as a model is configured",
        &model.url,
        "mine (from ",
        "set (from ",
    ]);
    assert!(!shown.text.contains(KEY));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&project.outside("home/.config/antigen/llm.json").metadata().unwrap())
            & 0o777,
        0o600
    );

    project.run(&["debug"]).exits(0).says(&["Tokens: 1000 in", "The model replied", "class DebugTest"]);
    let [asked] = &model.asked()[..] else { panic!() };
    assert_eq!((&*asked.headers["x-team"], asked.body["temperature"].as_f64()), ("qa", Some(0.5)));

    project
        .run(&["debug", "--protocol", "openai", "--llm-base-url", &model.url])
        .exits(3)
        .says(&["No key was sent. Set OPENAI_API_KEY"]);
    project.run(&["debug", "--author", "gemini"]).exits(2).says(&["needs a key", "GEMINI_API_KEY"]);
}
