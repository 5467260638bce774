//! Suites as people write them: their clients, their servers and their kinds of test.

use std::io::Write;
use std::net::TcpListener;
use std::process::Command;

use crate::support::libraries::provided;
use crate::support::project::Project;
use crate::support::run::Finished;

/// For operations of which a test checks the name alone.
pub fn name_is_checked(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("GET /{path} name=caught unused=escaped\n")).collect()
}

fn simulate_with_no_address(mut project: Project) -> Finished {
    project.environment.push(("SERVER_URL", project.server.url.clone()));
    project.run(&["simulate", "--no-held-out"])
}

fn every_client_is_seen(java_home: Option<String>) {
    let mut project = Project::with_tests(&["ClientsTest"]).using("clients");
    project.java_home = java_home;
    let table = name_is_checked(&["private-jdk", "gzip-okhttp", "chunked-apache4", "apache5", "channels"]);
    simulate_with_no_address(project).has_verdicts(&(table + "POST /login token=escaped unused=escaped"));
}

#[test]
fn every_client_is_seen_on_the_usual_jdk() {
    every_client_is_seen(None);
}

#[test]
fn every_client_is_seen_on_jdk_25() {
    provided("ANTIGEN_TEST_JDK_25").into_iter().for_each(|home| every_client_is_seen(Some(home)));
}

#[test]
fn rest_assured_6_and_junit_6_are_judged_on_jdk_25() {
    let Some(home) = provided("ANTIGEN_TEST_JDK_25") else { return };
    let mut project = Project::with_tests(&["RestAssuredTest"]).using("newest");
    project.java_home = Some(home);
    project
        .simulate(&["--reference", "2"])
        .says(&["2 of 2 verdicts agree"])
        .has_verdicts(&name_is_checked(&["gzip", "plain", "chunked", "threads"]));
}

#[test]
fn https_to_a_server_in_the_tests_own_jvm_is_seen() {
    let project = Project::with_tests(&["WireMockTest"]).using("clients");
    let mut keytool = Command::new("keytool");
    keytool.args("-genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost -storetype JKS".split(' '));
    keytool.args("-keystore server.jks -storepass password -keypass password".split(' ')).current_dir(project.folder());
    assert!(keytool.output().unwrap().status.success());
    simulate_with_no_address(project).has_verdicts(&name_is_checked(&["tunnelled", "direct"]));
}

#[test]
fn a_spring_application_on_a_random_port_starts_once_and_leaks_no_fault() {
    let remembered = "GET /remembered \
        name=missing_field:escaped,null_field:escaped,invalid_value:caught,empty_string:escaped unused=escaped";
    simulate_with_no_address(Project::with_tests(&["shop/ShopTest"]).using("spring"))
        .has_verdicts(&(name_is_checked(&["blocking", "reactive"]) + remembered));
}

#[test]
fn repeated_dynamic_nested_and_threaded_tests_are_judged() {
    let others = "POST /left      id=escaped name=escaped unused=escaped
                  POST /fixtures  id=caught name=escaped unused=escaped";
    let table = name_is_checked(&["repeated", "dynamic-a", "dynamic-b", "right"]) + others;
    Project::with_tests(&["ShapesTest"]).simulate(&[]).has_verdicts(&table);
}

#[test]
fn a_test_that_polls_in_vain_has_caught_the_fault() {
    let project = Project::with_tests(&["PollingTest"]).using("clients");
    project.simulate(&[]).has_verdicts(&name_is_checked(&["jobs"]));
    assert_eq!(project.server.calls().len(), 4);
}

#[test]
fn tests_that_need_the_same_port_take_turns() {
    let mut project = Project::with_tests(&["FixedPortTest"]);
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    project.environment.push(("FIXED_PORT", free.to_string()));
    let run = project.simulate(&[]).has_verdicts(&name_is_checked(&["ports"]));
    assert_eq!(run.summary()["tests"], serde_json::json!({"total": 6, "set_aside": 0, "brittle": 0}));
}

#[test]
fn a_database_is_left_alone_and_a_test_with_no_call_is_named() {
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = database.local_addr().unwrap();
    std::thread::spawn(move || database.incoming().for_each(|client| drop(client.unwrap().write_all(b"!"))));
    let mut project = Project::with_tests(&["UnseenTest"]);
    project.environment.push(("DATABASE_PORT", address.port().to_string()));
    project.write("antigen.yml", &format!("sandbox: {{connect: ['localhost:{}']}}", address.port()));

    let run = project.simulate(&[]).has_verdicts(&name_is_checked(&["stored"]));

    assert_eq!(run.tests_listed("silent").len(), 2);
    run.says(&["UnseenTest.addsNumbers\n      It opened no connection"])
        .says(&[&format!("UnseenTest.readsOnlyTheDatabase\n      It connected to {address}")]);
}

#[test]
fn a_server_that_is_down_is_named_although_no_address_was_given() {
    let mut project = Project::with_tests(&["ClientsTest"]).using("clients");
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project.environment.push(("SERVER_URL", format!("http://{free}")));
    project.run(&["simulate"]).exits(3).says(&[&format!("The server at http://{free} does not answer")]);
}

#[test]
fn a_class_that_a_library_defines_beside_the_projects_is_found_again() {
    Project::with_tests(&["ProxyTest"]).simulate(&[]).has_verdicts(&name_is_checked(&["proxies"]));
}

#[test]
fn a_test_that_cannot_be_recorded_is_set_aside_and_the_rest_are_judged() {
    Project::with_tests(&["SocketTest"])
        .simulate(&[])
        .has_verdicts(&name_is_checked(&["beside"]))
        .says(&["3, 0 brittle, 2 set aside", "opensAWebSocket: /chat is a WebSocket, which Antigen cannot record"])
        .says(&["downloadsTooMuch: The reply to GET /huge is larger than 64 MB"]);
}
