//! Ctrl-C. That no process is left is checked after every run.

use crate::support::project::{OUTPUT, Project};

#[test]
fn an_interrupt_in_any_state_leaves_the_earlier_suite() {
    let project = Project::with_spec("author: builtin");
    project.run(&["generate", "--no-server"]).exits(0);
    let earlier = project.files_in(OUTPUT);

    for stage in ["write", "compile", "run_clean", "judge"] {
        if stage == "write" {
            project.server.stop_answering();
        }
        let mut running = project.start(&["generate"]);
        running.await_stage(stage);
        project.server.await_unanswered_request();
        running.interrupt();

        let run = running.finish().exits(130).says(&["=== INTERRUPTED ==="]);
        assert_eq!(run.summary()["outcome"], "interrupted");
        assert_eq!(project.files_in(OUTPUT), earlier, "{stage}");
        project.server.answer_again();
    }
}

#[test]
fn an_interrupt_stops_a_server_that_is_still_starting() {
    let project = Project::with_spec("");
    let server = "server: {command: 'sleep 600 & touch started; wait'}";
    project.write(
        "antigen.yml",
        &format!("spec: notes.yaml\nauthor: builtin\nbaseUrl: http://127.0.0.1:{{port}}\n{server}"),
    );

    let running = project.start(&["generate"]);
    while !project.path("started").exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    running.interrupt();

    running.finish().exits(130);
}
