//! A suite fits into the project that it is for.

use std::process::Command;

use antigen_base::files;

use crate::support::project::Project;

#[test]
fn a_missing_library_is_named_with_the_projects_own_install_command() {
    let project = Project::with_spec("");
    project.write("package.json", r#"{"devDependencies": {"jest": "30", "@swc/jest": "0.2"}}"#);
    project.write("pnpm-lock.yaml", "");
    project.write("node_modules/ajv/package.json", r#"{"version": "6.12.6"}"#);
    let install = "pnpm add -D jest @jest/globals @swc/jest typescript @types/node ajv@8";
    project.run_line("generate --author builtin").exits(3).says(&[install]);
}

#[test]
fn under_gradle_a_suite_stays_out_of_the_task_test_and_git_shows_nothing_else() {
    let project = Project::with_spec("");
    project.write("src/main/java/App.java", "class App {}");
    project.commit();

    project.run(&["generate", "--no-held-out"]).says(&["JvmTestSuite", "Run the suite with: gradle apiTest"]);

    assert!(project.path("fault_simulation_report.json").is_file());
    let status = Command::new("git").args(["status", "--porcelain"]).current_dir(project.folder()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&status.stdout), "?? src/apiTest/\n");
}

#[test]
fn serve_hands_over_credentials_and_leaves_a_spring_application_to_the_tests() {
    let project = Project::new();
    let settings = "spec: http://localhost:{port}/v3/api-docs\nserver: {springBootApplication: a.App}\n";
    project.write("antigen.yml", &format!("{settings}auth: {{headers: {{X-Api-Key: k3y-of-the-notes}}}}"));

    let mut serving = project.start(&["serve", "--env-file", "env.json"]);
    serving.await_event("server_ready");
    serving.interrupt();
    serving.finish();

    let variables = files::read_user_text(&project.path("env.json"), "variables").unwrap();
    assert_eq!(variables, r#"{"API_HEADER_X_API_KEY":"k3y-of-the-notes"}"#);
}
