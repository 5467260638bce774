//! What a model is asked, and when it is asked no more. The results are made up; the loop's own tests have real ones.

use std::sync::{Arc, Barrier};

use antigen_api_client::{Api, Auth, OperationGlobs, User};
use antigen_base::{Suite, files};
use antigen_config::AuthorName::Openai;
use antigen_engine::{Attempt, AttemptResult, Author, AuthorInput, AuthorStatus};
use antigen_events::{CompileError, Feedback, Observation, Stage, TestEnd, TestName, TestRun};
use antigen_llm_author::{Backend, ModelAuthor, ModelSettings};
use antigen_openapi::Spec;
use serde_json::{Value, json};

use crate::support::strict_server::{Asked, Say, StrictServer, code};
use crate::support::{Fixture, SECRET, check_holds};

/// Resources `Aa`, `Ab` and so on, each with a schema that refers to the first.
fn settings(fixture: &Fixture, resources: u16) -> ModelSettings {
    let names = (0..resources)
        .map(|number| [number / 26, number % 26].map(|it| char::from(b'a' + it as u8)).iter().collect::<String>());
    let (mut paths, mut schemas) = (json!({}), json!({}));
    for name in names {
        let content = json!({"application/json": {"schema": {"$ref": format!("#/components/schemas/{name}")}}});
        paths[format!("/{name}x")] = json!({"get": {"responses": {"200": {"description": "It", "content": content}}}});
        schemas[&name] = json!({"properties": {format!("{name}Name"): {"type": "string"}, "first": {"$ref": "#/components/schemas/aa"}}});
    }
    let file = fixture.outside("specs/api.yaml");
    files::write(&file, json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}).to_string())
        .unwrap();
    let (main, mut exclusions) = (
        User { headers: [("X-Key".to_owned(), SECRET.to_owned())].into(), ..User::default() },
        OperationGlobs::default(),
    );
    exclusions.add("DELETE /admin/*").unwrap();
    let api = Api { auth: Auth { main_name: String::new(), main, others: Vec::new() }, exclusions, ..Api::default() };
    let spec = Arc::new(Spec::load(&file).unwrap());
    let (layout, (style, helpers)) = (fixture.layout.clone(), Default::default());
    ModelSettings { spec, api, layout, style, helpers, requirements: Vec::new(), template: None, jobs: 4 }
}

fn model_author(fixture: &Fixture, server: &StrictServer, settings: ModelSettings) -> ModelAuthor {
    let mut author = ModelAuthor::new(
        Some(Backend::Api(Box::new(fixture.api(Openai, &server.url))).into()),
        fixture.model_context().into(),
        settings,
    );
    let reply = json!({"token": "unknown-token", "note": format!("Key {SECRET}"), "list": [1, 2]});
    let observations = &[Observation { operation: "GET /abx".into(), status: 200, sent: Value::Null, reply }];
    let draft =
        Attempt { draft: Suite::default(), result: AttemptResult::Compiled, reached_before: 0, runs: [].into() };
    author.build_on(AuthorInput {
        draft: Some(&draft),
        observations,
        findings: &[],
        left_out: &[],
        installed: &Suite::default(),
        kept: &Suite::default(),
    });
    author
}

fn class_for(asked: &Asked, body: &str) -> Say {
    let class = asked.user.rsplit("Write `").next().unwrap().split('`').next().unwrap();
    code(&format!("{class} {{\n    @Test\n    void works() {{\n        {body}\n    }}\n}}"))
}

/// One attempt, in which each line that calls `broken` does not compile.
async fn attempt(author: &mut ModelAuthor, fixture: &Fixture) {
    let mut next = author.write(None).await.unwrap().ok();
    while let Some(suite) = next {
        let lines = suite.files.iter().flat_map(|(name, source)| source.lines().zip(1..).map(move |line| (name, line)));
        let error = |(name, (_, line)): (&String, _)| CompileError {
            file: fixture.layout.display(name),
            line,
            message: "no symbol".into(),
        };
        let errors: Vec<_> = lines.filter(|(_, (text, _))| text.contains("broken(")).map(error).collect();
        next = author.review(&if errors.is_empty() {
            AttemptResult::Compiled
        } else {
            AttemptResult::Failed(Stage::Compile, Feedback::CompileErrors(errors))
        });
    }
}

#[tokio::test]
async fn a_resources_prompt_is_the_same_in_a_spec_100_times_as_large() {
    let (fixture, mut prompts) = (Fixture::new(), Vec::new());
    for resources in [3, 300] {
        let server = StrictServer::playing(vec![Say::Text("Nothing to add.".into())]);
        let mut author = model_author(&fixture, &server, settings(&fixture, resources));
        attempt(&mut author, &fixture).await;
        let asked = server.asked();
        assert_eq!((asked.len(), author.status()), (resources.into(), AuthorStatus::Exhausted));
        assert!(asked.iter().all(|it| it.system == asked[0].system));
        prompts.extend(asked.into_iter().filter(|it| it.user.contains("GET /abx")).map(|it| it.system + &it.user));
    }
    assert_eq!(prompts[0], prompts[1]);
    check_holds(&prompts[0], &["abName?: string", "aaName", "API_HEADER_X_KEY", "- DELETE /admin/*"]);
    check_holds(&prompts[0], &[r#"GET /abx -> 200 {"token":"***","note":"Key ***","list":[1]}"#]);
    assert!(!prompts[0].contains("acName") && !prompts[0].contains(SECRET));
}

#[tokio::test]
async fn as_many_resources_as_jobs_are_asked_at_once() {
    let (fixture, all_four) = (Fixture::new(), Barrier::new(4));
    let server = StrictServer::start(move |asked, _| {
        all_four.wait();
        class_for(asked, "")
    });
    let mut author = model_author(&fixture, &server, settings(&fixture, 8));
    assert_eq!(author.write(None).await.unwrap().unwrap().files.len(), 8);
}

#[tokio::test]
async fn only_the_broken_file_is_sent_again_then_its_root_cause_is_asked_for_and_then_it_is_given_up() {
    let fixture = Fixture::new();
    let server =
        StrictServer::start(|asked, _| class_for(asked, if asked.user.contains("/abx") { "broken();" } else { "" }));
    let mut author = model_author(&fixture, &server, settings(&fixture, 3));
    while author.status() == AuthorStatus::HasWork {
        attempt(&mut author, &fixture).await;
    }
    let retries = &server.asked()[3..];
    assert_eq!(retries.iter().map(|it| it.user.contains("ROOT CAUSE")).collect::<Vec<_>>(), [false, false, true]);
    check_holds(
        &retries[0].user,
        &["class AbxApiTest {", "COMPILATION FAILURE", "AbxApiTest.java:11: no symbol", "at `broken();`"],
    );
    assert!(!retries[0].user.contains("AaxApiTest"));
    check_holds(fixture.said(), &["Abx: the same error came back a fourth time"]);
    assert_eq!(json!(author.account().unwrap().funnel), json!({"written": 3, "compiled": 2, "passed": 0, "kept": 2}));
}

#[tokio::test]
async fn a_template_is_filled_once_and_loses_no_fact() {
    let full = format!("Test {{SPEC_PATH}} as {SECRET}: {{id}}\n{{ADDITIONAL_REQUIREMENTS}}\n{{FEEDBACK}}");
    for (template, start) in [("Be brief.", "Be brief.\n"), (&full, "Test /")] {
        let (fixture, server) = (Fixture::new(), StrictServer::start(|asked, _| class_for(asked, "broken();")));
        let requirements = vec![format!("Send {SECRET} with {{FEEDBACK}} and {{{{ spec }}}}")];
        let settings = ModelSettings { template: Some(template.to_owned()), requirements, ..settings(&fixture, 1) };
        let mut author = model_author(&fixture, &server, settings);
        attempt(&mut author, &fixture).await;
        attempt(&mut author, &fixture).await;
        let retry = &server.asked()[1];
        let prompt = format!("{}{}", retry.system, retry.user);
        assert!(prompt.starts_with(start) && !prompt.contains(SECRET), "{prompt}");
        check_holds(&prompt, &["specs/api.yaml", "GET /aax", "R1: Send *** with {FEEDBACK} and {{ spec }}"]);
        assert_eq!(prompt.matches("COMPILATION FAILURE").count(), 1);
    }
}

#[tokio::test]
async fn trouble_that_is_no_tests_own_rejects_the_trial_only_if_it_comes_twice() {
    let (fixture, server) = (Fixture::new(), StrictServer::start(|asked, _| class_for(asked, "")));
    let mut author = model_author(&fixture, &server, settings(&fixture, 1));
    let suite = author.write(None).await.unwrap().unwrap();
    let trouble = AttemptResult::Failed(Stage::RunClean, Feedback::Stalled("The server fell over.".into()));
    assert_eq!([author.review(&trouble), author.review(&trouble)], [Some(suite), None]);
    check_holds(fixture.said(), &["AaxApiTest: With it in the suite, there is no result: The server fell over."]);
}

#[tokio::test]
async fn the_test_that_was_running_when_the_run_stalled_is_rejected_at_once() {
    let (fixture, server) = (Fixture::new(), StrictServer::start(|asked, _| class_for(asked, "")));
    let mut author = model_author(&fixture, &server, settings(&fixture, 2));
    author.write(None).await.unwrap().unwrap();
    let run = |class: &str, is_unfinished| TestRun {
        test: TestName { class: format!("{}.{class}", fixture.layout.package), method: "works".into() },
        end: TestEnd::Unknown,
        is_unfinished,
        exchanges: Vec::new(),
    };
    author.observe(&[run("AaxApiTest", false), run("AbxApiTest", true)]);
    let rest = author.review(&AttemptResult::Failed(Stage::RunClean, Feedback::Stalled("It timed out.".into())));
    assert_eq!(Vec::from_iter(rest.unwrap().files.into_keys()), ["AaxApiTest.java"]);
    check_holds(fixture.said(), &["AbxApiTest.works: It timed out."]);
}

#[tokio::test]
async fn a_copy_of_a_drafted_test_is_rejected() {
    let (fixture, server) = (Fixture::new(), StrictServer::start(|asked, _| class_for(asked, "get( 1 );")));
    let mut author = model_author(&fixture, &server, settings(&fixture, 1));
    let draft = Suite::from_iter([("AaxApiTest.java", "class AaxApiTest { @Test void gets() { get(1); } }")]);
    let (draft, none) = (
        Some(&Attempt { draft, result: AttemptResult::Compiled, reached_before: 0, runs: [].into() }),
        &Suite::default(),
    );
    author.build_on(AuthorInput {
        draft,
        observations: &[],
        findings: &[],
        left_out: &[],
        installed: none,
        kept: none,
    });
    assert!(author.write(None).await.unwrap().is_err());
    check_holds(fixture.said(), &["AaxFlowTest.works: It repeats a test"]);
}

#[tokio::test]
async fn a_schema_without_a_name_is_stated_once() {
    let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![Say::Text("Nothing to add.".into())]));
    let error = json!({"properties": {"errorCode": {"type": "integer"}, "errorMessage": {"type": "string"}}});
    let reply = |schema: &Value| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let responses =
        json!({"200": reply(&json!({"properties": {"last": error}})), "400": reply(&error), "404": reply(&error)});
    let file = fixture.outside("errors.yaml");
    files::write(&file, json!({"openapi": "3.0.3", "paths": {"/a": {"get": {"responses": responses}}}}).to_string())
        .unwrap();
    let spec = Arc::new(Spec::load(&file).unwrap());
    attempt(&mut model_author(&fixture, &server, ModelSettings { spec, ..settings(&fixture, 1) }), &fixture).await;
    check_holds(
        &server.asked()[0].user,
        &["  200: {last?: #1}\n  400: #1\n  404: #1\n#1 = {errorCode?: integer, errorMessage?: string}\n"],
    );
}
