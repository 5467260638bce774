//! The built-in author against an API whose spec does not tell all that a request needs. The model is a script.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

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

#[test]
fn a_flag_of_the_set_up_and_a_models_value_lead_to_a_suite_that_no_fault_escapes() {
    let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let (requests, mut orchard) = (Arc::clone(&server), Orchard::default());
    std::thread::spawn(move || {
        for mut request in requests.incoming_requests() {
            let sent = serde_json::from_reader(request.as_reader()).unwrap_or_default();
            let (status, reply) = orchard.answer(request.method().as_str(), request.url(), sent);
            let json = Header::from_bytes("Content-Type", "application/json").unwrap();
            let _ =
                request.respond(Response::from_string(reply.to_string()).with_status_code(status).with_header(json));
        }
    });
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
