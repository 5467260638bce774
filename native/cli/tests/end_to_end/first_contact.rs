//! The built-in author against an API whose spec does not tell all that a request needs. The model is a script.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::archive::Archive;
use crate::support::fixture_text;
use crate::support::project::{OUTPUT, Project};
use crate::support::strict_server::{KEY, Say, StrictServer};

const ANY_ORDER: &str = r#"package generated;

import static generated.ApiAssertions.assertEquivalent;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;

class OrderTest extends ApiSteps {
    @org.junit.jupiter.api.Test
    void agreesInAnyOrder() {
        api().get("/plots/{id}", 0).then().statusCode(404);
        assertEquivalent(List.of(1, 2), List.of(2, 1));
        assertThrows(AssertionError.class, () -> assertEquivalent(List.of(1, 1), List.of(1, 2)));
    }
}
"#;

/// A tree needs a fenced plot and a known rootstock.
#[derive(Default)]
struct Orchard {
    plots: BTreeMap<u64, (Value, Vec<Value>)>,
    last_id: u64,
}

impl Orchard {
    fn answer(&mut self, method: &str, url: &str, mut sent: Value) -> (u16, Value) {
        let (path, limit) = url.split_once("?limit=").unwrap_or((url, "99"));
        let path: Vec<&str> = path.split('/').skip(2).collect();
        let is_text = |key| sent[key].is_string();
        let is_valid = is_text("name") && (sent["fenced"].is_null() || sent["fenced"].is_boolean());
        let (id, refusal) = (path.first().and_then(|it| it.parse().ok()).unwrap_or(0), json!({"error": "no"}));
        self.last_id += 1;
        match (method, path.len(), self.plots.get_mut(&id), limit.parse::<usize>()) {
            ("POST", ..) if !is_valid => (400, refusal),
            (.., Err(_)) => (400, refusal),
            (_, 0, ..) => {
                sent["id"] = self.last_id.into();
                self.plots.insert(self.last_id, (sent.clone(), Vec::new()));
                (201, sent)
            }
            (_, _, None, _) => (404, refusal),
            ("DELETE", ..) => (200, self.plots.remove(&id).unwrap().0),
            (_, 1, Some((plot, _)), _) => (200, plot.clone()),
            ("GET", _, Some((_, trees)), Ok(limit)) => (
                200,
                json!({"items": trees[..limit.min(trees.len())], "next": (trees.len() > limit).then_some("more")}),
            ),
            (_, _, Some((plot, _)), _) if plot["fenced"] != true => (409, json!({"error": "Deer would eat it"})),
            _ if sent["rootstock"] != "M26" => (422, json!({"error": "No tree grows on that"})),
            (_, _, Some((_, trees)), _) => {
                sent["id"] = self.last_id.into();
                trees.push(sent.clone());
                (201, sent)
            }
        }
    }
}

fn serve(mut answer: impl FnMut(&str, &str, Value) -> (u16, Value) + Send + 'static) -> Arc<Server> {
    let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let requests = Arc::clone(&server);
    std::thread::spawn(move || {
        for mut request in requests.incoming_requests() {
            let sent = serde_json::from_reader(request.as_reader()).unwrap_or_default();
            let (status, body) = answer(request.method().as_str(), request.url(), sent);
            let (media_type, text) = match body["plainText"].as_str() {
                Some(text) => ("text/plain", text.to_owned()),
                None => ("application/json", body.to_string()),
            };
            let label = Header::from_bytes("Content-Type", media_type).unwrap();
            let _ = request.respond(Response::from_string(text).with_status_code(status).with_header(label));
        }
    });
    server
}

#[test]
fn a_flag_of_the_set_up_and_a_models_value_lead_to_a_suite_that_no_fault_escapes() {
    let mut orchard = Orchard::default();
    let server = serve(move |method, url, sent| orchard.answer(method, url, sent));
    let model = StrictServer::start(|asked, _| {
        let values = r#"Try {"POST /plots/{id}/trees": {"body": {"rootstock": "M26"}}}"#;
        Say::Text(if asked.user.contains("No tree grows on that") { values } else { "NOTHING TO ADD" }.into())
    });
    let mut project = Project::new();
    project.environment = vec![("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())];
    project.write("openapi.yaml", &fixture_text("orchard.yaml"));
    project.write("antigen.yml", &format!("spec: openapi.yaml\nbaseUrl: http://{}\n", server.server_addr()));

    let run = project
        .run(&["generate", "--no-held-out"])
        .exits(0)
        .says(&["for values: POST /plots/{id}/trees", "5 of 5 reached"]);

    assert_eq!(run.summary()["faults"]["escaped"], 0);
    assert_eq!(run.summary()["usage"]["requests"], model.asked().len());
    assert!(
        project
            .files_in(OUTPUT)
            .values()
            .any(|it| it.contains(r#"createPlot(bodyToCreatePlot().with("fenced", true))"#))
    );

    project.write(&format!("{OUTPUT}/OrderTest.java"), ANY_ORDER);
    let again = project.run(&["generate", "--author", "builtin", "--no-held-out"]).exits(0).says(&["5 of 5 reached"]);
    assert!(!again.text.contains("Operations without a test"), "the value is kept: {}", again.text);
    server.unblock();
}

#[test]
fn two_things_of_a_kind_a_qualified_name_and_a_bare_string_get_tests_that_pass_at_once() {
    let mut herds = Vec::new();
    let server = serve(move |method, url, sent| {
        let (path, name) = (url.split('/').skip(1).collect::<Vec<_>>(), sent["name"].as_str().unwrap_or_default());
        let is_herd = |name: &str| herds.iter().any(|it| it == name);
        match (method, &path[..]) {
            ("POST", [_]) if name.is_empty() => (400, json!({"error": "name is required"})),
            ("POST", ["herds"]) => {
                herds.push(name.to_owned());
                (201, json!({"name": name}))
            }
            ("POST", ["goats"]) if name.split_once('.').is_some_and(|(herd, _)| is_herd(herd)) => (201, sent),
            ("POST", ["goats"]) => (422, json!({"error": format!("No herd in {name}")})),
            ("GET", [_, herd]) if is_herd(herd) => (200, json!({"name": herd})),
            ("GET", [_, herd, _]) if is_herd(herd) => (200, json!("calm")),
            ("POST", [_, one, _, other]) if one != other && is_herd(one) && is_herd(other) => {
                (200, json!({"name": one}))
            }
            _ => (404, json!({"error": "not found"})),
        }
    });
    let project = Project::new();
    project.write("openapi.yaml", &fixture_text("herds.yaml"));
    let settings = "author: builtin\nspec: openapi.yaml\ndisposable: true\nvalidation: {enabled: false}";
    project.write("antigen.yml", &format!("{settings}\nbaseUrl: http://{}", server.server_addr()));

    let run = project.run(&["generate"]).exits(0).says(&["Attempts: 1"]);

    server.unblock();
    assert!(!run.text.contains("Operations without a test"), "{}", run.text);
    let suite: String = project.files_in(OUTPUT).into_values().collect();
    assert!(suite.contains(r#".getString("$")).isEqualTo("calm")"#), "{suite}");
}

/// A new pen's id is only in the list, and a new stay's is plain text. It reads no time with a zone.
fn kennel(things: &mut BTreeMap<String, Value>, count: u64, method: &str, url: &str, mut sent: Value) -> (u16, Value) {
    let (done, refusal) = (json!({"ok": true}), json!({"error": "no"}));
    let is_stay = things.contains_key(&format!("/pens/{}", sent["penId"]))
        && sent.get("mateId") == Some(&Value::Null)
        && sent["arrival"].as_str().is_some_and(|time| time.len() == 19 && time.contains(' '));
    match (method, url) {
        ("GET", "/pens") => (200, json!({"data": Vec::from_iter(things.values().filter(|it| it["id"].is_number()))})),
        ("POST", "/pens") if sent["name"].is_string() => {
            things.insert(format!("/pens/{count}"), json!({"id": count, "name": sent["name"]}));
            (200, done)
        }
        ("POST", "/stays") if sent["name"].is_string() && is_stay => {
            let id = format!("a1b2c3d4e5{count:06x}");
            sent["id"] = id.clone().into();
            things.insert(format!("/stays/{id}"), sent);
            (201, json!({"plainText": id}))
        }
        ("POST", "/stays") if sent["mateId"].is_number() => (400, json!({"error": "mateId is unknown"})),
        ("POST", _) => (400, refusal),
        ("DELETE", _) => things.remove(url).map_or((404, refusal), |_| (200, done)),
        _ => things.get(url).map_or((404, refusal), |thing| (200, thing.clone())),
    }
}

#[test]
fn things_whose_create_gives_no_id_in_json_are_tested_and_deleted_in_each_language() {
    for language in ["java", "python", "typescript"] {
        let drafts = || Archive::read(&format!("drafts/{language}")).project();
        let Some(project) = (if language == "java" { Some(Project::new()) } else { drafts() }) else { continue };
        let before = BTreeMap::from([("/pens/1".to_owned(), json!({"id": 1, "name": "Theirs"}))]);
        let (things, mut count) = (Arc::new(Mutex::new(before.clone())), 1);
        let shared = Arc::clone(&things);
        let server = serve(move |method, url, sent| {
            count += 1;
            kennel(&mut shared.lock().unwrap(), count, method, url, sent)
        });
        project.write("openapi.yaml", &fixture_text("kennel.yaml"));
        let settings = "author: builtin\nspec: openapi.yaml\nvalidation: {heldOut: false}";
        project.write("antigen.yml", &format!("{settings}\nbaseUrl: http://{}", server.server_addr()));

        project.run(&["generate", "--language", language]).exits(0).says(&["7 of 7 reached", "Attempts: 1"]);

        server.unblock();
        assert_eq!(*things.lock().unwrap(), before, "{language}");
    }
}
