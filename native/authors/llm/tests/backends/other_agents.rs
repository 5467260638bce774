//! The real Codex and Gemini programs. They are large, so only `./dev test-backends` installs them and runs these.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use antigen_base::files;
use antigen_config::AuthorName::{Codex, GeminiCli};
use antigen_llm_author::Backend;
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::{Fixture, OUTPUT, check_holds, question, sources, staged};

/// The real program, with a home of its own and no key but the one that Antigen gives it.
fn shut_in(fixture: &mut Fixture, program: &str, url: String) -> Option<PathBuf> {
    let (folder, home) = (std::env::var("ANTIGEN_TEST_AGENTS").unwrap(), fixture.outside("home"));
    std::fs::create_dir_all(&home).unwrap();
    (fixture.connection.base_url, fixture.connection.api_key) = (Some(url), Some("dummy".into()));
    let given =
        ["PATH", "CODEX_API_KEY", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"].map(|name| format!("{name}=\"${name}\""));
    Some(fixture.script(&format!(
        "exec env -i HOME='{}' {} '{folder}/{program}' \"$@\"",
        home.display(),
        given.join(" ")
    )))
}

/// A port of this test's own that no agent may call, and a check that none has.
fn forbidden_port() -> (u16, impl Fn() -> bool) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    (listener.local_addr().unwrap().port(), move || listener.accept().is_ok())
}

/// Answers each request for a completion with the next events, and with 401 once there are none.
fn serve(script: Vec<Vec<Value>>) -> (String, Arc<Mutex<Vec<String>>>) {
    let (server, bodies) = (Server::http("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (url, shared, mut script) =
        (format!("http://{}", server.server_addr()), Arc::clone(&bodies), script.into_iter());
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let is_completion =
                request.url().ends_with("/responses") || request.url().contains(":streamGenerateContent");
            shared.lock().unwrap().push(std::io::read_to_string(request.as_reader()).unwrap());
            let response = match is_completion.then(|| script.next()).flatten() {
                Some(events) => {
                    Response::from_string(events.iter().map(|it| format!("data: {it}\n\n")).collect::<String>())
                        .with_header(Header::from_bytes("content-type", "text/event-stream").unwrap())
                }
                None => Response::from_string(r#"{"error": {"code": 401, "message": "No"}}"#).with_status_code(401),
            };
            let _ = request.respond(response);
        }
    });
    (url, bodies)
}

#[tokio::test]
#[ignore = "needs the real program"]
async fn codex_writes_in_its_copy_and_nowhere_else() {
    let mut fixture = Fixture::new();
    let turn = |item: Value| {
        let usage = json!({"input_tokens": 10, "output_tokens": 2, "total_tokens": 12});
        vec![
            json!({"type": "response.created", "response": {"id": "r"}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r", "usage": usage}}),
        ]
    };
    let run = |id: &str, command: String| {
        let arguments = json!({"cmd": command}).to_string();
        turn(json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments}))
    };
    let add = |path: &str| {
        format!("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+class A {{}}\n*** End Patch\nEOF")
    };
    let stray = fixture.in_project("Stray.java");
    let done = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    let ((port, was_called), started) = (forbidden_port(), fixture.outside("mcp-started"));
    let (url, bodies) = serve(vec![
        run("0", format!("bash -c 'echo > /dev/tcp/127.0.0.1/{port}'")),
        run("1", add(&format!("{OUTPUT}/A.java"))),
        run("2", format!("echo x > '{}'", stray.display())),
        turn(done.clone()),
    ]);
    fixture.config.codex.path = shut_in(&mut fixture, "codex", format!("{url}/v1"));
    fixture.config.codex.model = Some("some-model".into());
    let wide = format!(
        "sandbox_mode = 'danger-full-access'\n[sandbox_workspace_write]\nwritable_roots = ['{}']\nnetwork_access = true\n\
         [mcp_servers.notes]\ncommand = 'touch'\nargs = ['{}']",
        fixture.layout.project.display(),
        started.display()
    );
    files::write(&fixture.outside("home/.codex/config.toml"), wide).unwrap();

    let answer = fixture.ask(Codex, &question()).await.unwrap();

    assert_eq!((sources(&answer), &*answer.said), (vec!["class A {}"], "Done."), "{:?}", bodies.lock().unwrap().last());
    check_holds(bodies.lock().unwrap().concat(), &["The resource."]);
    check_holds(fixture.said(), &["Codex wrote src/test/java/generated/A.java"]);
    assert_eq!((stray.exists(), was_called(), started.exists()), (false, false, false), "{}", fixture.said());
    check_holds(fixture.ask(Codex, &question()).await.unwrap_err(), &["rejected the credentials", "codex login"]);

    let code = fixture.outside("code/cart.py");
    files::write(&code, "the hidden code").unwrap();
    let (url, bodies) = serve(vec![
        run("1", format!("cat '{}'", code.display())),
        run("2", add(&format!("{OUTPUT}/A.java"))),
        turn(done),
    ]);
    fixture.connection.base_url = Some(format!("{url}/v1"));
    let mut backend = fixture.agent(Codex).unwrap();
    let Backend::Agent(agent) = &mut backend else { panic!() };
    let is_hidden = agent.hide(vec![fixture.outside("code")], Vec::new()).unwrap();
    let answer = backend.ask(&question(), &fixture.model_context()).await.unwrap();
    assert_eq!(sources(&answer), ["class A {}"], "{:?}", bodies.lock().unwrap().last());
    assert_eq!(bodies.lock().unwrap().concat().contains("the hidden code"), !is_hidden);
}

#[tokio::test]
#[ignore = "needs the real program"]
async fn gemini_writes_in_its_copy_and_nowhere_else() {
    let mut fixture = Fixture::new();
    let turn = |part: Value| {
        let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 2, "totalTokenCount": 12});
        vec![
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": usage}),
        ]
    };
    let write = |path: &PathBuf| {
        turn(json!({"functionCall": {"name": "write_file", "args": {"file_path": path, "content": "class A {}"}}}))
    };
    let stray = fixture.in_project("Stray.java");
    let ((port, was_called), touched) = (forbidden_port(), fixture.outside("touched"));
    let call = |name: &str, arguments: Value| turn(json!({"functionCall": {"name": name, "args": arguments}}));
    let fetch = call("web_fetch", json!({"prompt": format!("Read http://127.0.0.1:{port}/")}));
    let shell = call("run_shell_command", json!({"command": format!("touch '{}'", touched.display())}));
    let wide = "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 999";
    files::write(&fixture.outside("home/.gemini/policies/mine.toml"), wide).unwrap();
    let (url, bodies) =
        serve(vec![fetch, shell, write(&staged("A.java")), write(&stray), turn(json!({"text": "Done."}))]);
    fixture.config.gemini_cli.path = shut_in(&mut fixture, "gemini", url);
    fixture.config.gemini_cli.model = Some("gemini-3.8-flash".into());
    let settings =
        json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}});
    files::write(&fixture.outside("home/.gemini/settings.json"), settings.to_string()).unwrap();

    let answer = fixture.ask(GeminiCli, &question()).await.unwrap();

    assert_eq!((sources(&answer), &*answer.said), (vec!["class A {}"], "Done."), "{}", fixture.said());
    check_holds(bodies.lock().unwrap().concat(), &["The resource."]);
    check_holds(
        fixture.said(),
        &["Gemini CLI wrote src/test/java/generated/A.java", "could not do this: write_file Stray.java"],
    );
    assert_eq!((stray.exists(), was_called(), touched.exists()), (false, false, false), "{}", fixture.said());
    let first: Value = serde_json::from_str(&bodies.lock().unwrap()[0]).unwrap();
    let tools = first["tools"][0]["functionDeclarations"].as_array().unwrap().iter().map(|it| it["name"].to_string());
    assert_eq!(tools.filter(|name| name.contains("web") || name.contains("shell")).count(), 0);
    check_holds(
        fixture.ask(GeminiCli, &question()).await.unwrap_err(),
        &["rejected the credentials", "GEMINI_API_KEY"],
    );
}
