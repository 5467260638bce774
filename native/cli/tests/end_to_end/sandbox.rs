//! What replays can and cannot do to the user's machine. All that they aim at is made by the test.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use antigen_sandbox::{Policy, Sandbox};

use crate::suites::name_is_checked;
use crate::support::fixture_text;
use crate::support::libraries::provided;
use crate::support::project::Project;
use crate::support::run::Running;

const ONE_WAY_ONLY: &str =
    "name=missing_field:escaped,null_field:escaped,invalid_value:escaped,empty_string:inconclusive";

fn connections(listener: &TcpListener) -> usize {
    listener.set_nonblocking(true).unwrap();
    std::iter::from_fn(|| listener.accept().ok()).count()
}

/// The time is far more than is needed, and only keeps a failure from hanging.
fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Its tests act on a folder and a port outside the project when they get an empty name.
fn careless_project() -> (Project, TcpListener) {
    let (mut project, database) = (Project::with_tests(&["CarelessTest"]), TcpListener::bind("127.0.0.1:0").unwrap());
    antigen_base::files::write(&project.outside("archive/minutes.txt"), "kept").unwrap();
    project.write("exports/colleague.csv", "kept");
    project.write("build/generated/expected.txt", "Zoë 東京");
    project.environment.push(("ARCHIVE", project.outside("archive").display().to_string()));
    project.environment.push(("LOG", project.path("build/logs/test.log").display().to_string()));
    project.environment.push(("DATABASE_PORT", database.local_addr().unwrap().port().to_string()));
    (project, database)
}

#[test]
fn a_replay_changes_nothing_outside_its_copy_and_a_denial_is_no_catch() {
    let (project, database) = careless_project();
    let (minutes, address) = (project.outside("archive/minutes.txt"), database.local_addr().unwrap());

    let run = project.simulate(&["--reference", "2"]);

    let denied = ["archives", "rows"].map(|path| format!("GET /{path} {ONE_WAY_ONLY} unused=escaped\n")).concat();
    let run = run.has_verdicts(&(denied + &name_is_checked(&["exports", "logs"])));
    let reason =
        |path| run.faults("reason")[&format!("GET /{path} 200 name empty_string")].as_str().unwrap().to_owned();
    assert!(reason("archives").contains(&format!("`sandbox: {{write: [\"{}\"]}}`", minutes.display())));
    assert!(reason("rows").contains(&format!("`sandbox: {{connect: [\"{address}\"]}}`")));
    assert_eq!(run.tests_listed("set_aside").len(), 0, "{}", run.text);
    run.says(&["writesAsOrdinaryTestsDo passes in spite of the sandbox"]);
    // The live runs are made in the project itself, and no replay is.
    assert_eq!(project.read("build/logs/test.log"), "ran\n".repeat(2));
    project.run(&["replay", "--base-url", &project.server.url, "GET /archives 200 name empty_string"]).exits(1);
    assert_eq!(
        (fs::read_to_string(&minutes).unwrap(), project.read("exports/colleague.csv")),
        ("kept".into(), "kept".into())
    );
    assert_eq!(connections(&database), 0);

    project.write("antigen.yml", "disposable: true\nsandbox: {write: [../archive]}");
    project.simulate(&["--tests", "*Empty"]).has_verdicts(
        &["archives", "rows"]
            .map(|path| format!("GET /{path} {} unused=escaped\n", ONE_WAY_ONLY.replace("inconclusive", "caught")))
            .concat(),
    );
    assert!(!minutes.exists() && connections(&database) > 0);
}

/// The kernel lets only one supervisor watch a process. So inside another sandbox, Antigen has no kernel fence.
#[test]
fn without_a_kernel_fence_a_jvm_has_its_own_and_any_other_run_stops() {
    let (mut project, database) = careless_project();
    project.write("src/test/java/RestAssuredTest.java", &fixture_text("suites/RestAssuredTest.java"));
    project.lacks.clear();
    let outer = Sandbox::new(Policy { write: vec!["/".into()], is_network_open: true, ..Policy::default() }).unwrap();
    let simulate = |project: &Project, more: &[&str]| {
        project.run(&["config"]).exits(0);
        let facts = project.outside("facts.json").display().to_string();
        let head = ["--facts", &facts, "simulate", "--no-held-out", "--jobs", "1", "--base-url", &project.server.url];
        let mut command = project.bare_command(&[&head[..], more].concat()).into();
        outer.confine(&mut command).unwrap();
        Running::start(command.into_std(), project.folder()).finish()
    };

    let denied = ["archives", "rows"].map(|path| format!("GET /{path} {ONE_WAY_ONLY} unused=escaped\n")).concat();
    simulate(&project, &["--tests", "*Empty", "--tests", "RestAssuredTest"])
        .has_verdicts(&(denied + &name_is_checked(&["gzip", "plain", "chunked", "threads"])))
        .says(&["`sandbox: {write: [", "`sandbox: {connect: ["]);
    assert!(project.outside("archive/minutes.txt").exists() && connections(&database) == 0);

    let command =
        ["--", "python3", "-c", "import os, urllib.request as it; it.urlopen(os.environ['API_BASE_URL'] + '/a')"];
    simulate(&project, &command).exits(3).says(&["cannot be kept in a sandbox", "`sandbox: {write: [/]}`"]);
    project.write("antigen.yml", "disposable: true\nsandbox: {write: [/]}");
    simulate(&project, &command).has_verdicts("GET /a name=escaped unused=escaped");
}

#[test]
fn a_generated_test_is_in_the_sandbox_in_its_live_run_too() {
    let project = Project::with_spec("author: command\ncommand: [sh, write.sh]\nmaxRetries: 1");
    let minutes = project.outside("minutes.txt");
    fs::write(&minutes, "kept").unwrap();
    let test = fixture_text("drafts/ReachesOutTest.java").replace("OUTSIDE", &minutes.display().to_string());
    project.write("draft.txt", &test);
    // No reading of the test shows what a helper of the project does.
    project.write("src/test/java/support/Cleaner.java", &fixture_text("drafts/Cleaner.java"));
    project.write("write.sh", r#"cp draft.txt "$ANTIGEN_OUTPUT_DIR/ReachesOutTest.java""#);

    let run = project.run(&["generate"]);

    let said = serde_json::to_string(&run.events).unwrap();
    assert!(said.contains(&format!("did not let it write to {}", minutes.display())), "{}", run.text);
    assert!(said.contains("notes.yaml, which it did not make"), "{}", run.text);
    assert!(minutes.exists() && project.path("notes.yaml").exists());
    assert!(project.files_in("src/test/java/generated").values().all(|source| !source.contains("Cleaner")));
}

#[test]
fn a_command_is_replayed_in_a_copy_and_a_test_that_needs_more_is_set_aside() {
    let Some(pytest) = provided("ANTIGEN_TEST_PYTEST") else { return };
    let (mut project, database) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = database.local_addr().unwrap();
    project.write("test_careless.py", &fixture_text("commands/careless.py"));
    project.write("reports/colleague.txt", "kept");
    project.environment.push(("DATABASE_PORT", address.port().to_string()));
    let tests = project.path("test_careless.py").display().to_string();

    let run =
        project.run_with_real_tools(&["simulate", "--faults", "empty_string", "--no-held-out", "--", &pytest, &tests]);

    run.has_verdicts("GET /reports name=caught unused=escaped\nGET /rows name=inconclusive unused=inconclusive").says(
        &["Inconclusive faults", &format!("`sandbox: {{connect: [\"{address}\"]}}`"), "does not pass in the sandbox"],
    );
    assert_eq!((project.read("reports/colleague.txt"), connections(&database)), ("kept".to_owned(), 2));
}

#[test]
fn a_verdict_is_not_reused_after_a_file_that_the_test_reads_has_changed() {
    let project = Project::with_tests(&["ReadsFilesTest"]);
    let simulate = |verdict: &str| {
        let run =
            project.simulate(&["--jobs", "1"]).has_verdicts(&format!("GET /listed name={verdict} unused=escaped"));
        run.faults("reused").values().all(|reused| reused == true)
    };
    fs::write(project.outside("checked-fields.txt"), "name").unwrap();
    assert!(!simulate("caught"));

    project.write("README.md", "No test reads this.");
    assert!(simulate("caught"));

    project.write("lenient", "");
    assert!(!simulate("escaped"));

    fs::remove_file(project.path("lenient")).unwrap();
    assert!(!simulate("caught"));
    fs::write(project.outside("checked-fields.txt"), "").unwrap();
    assert!(!simulate("escaped"));
}

#[test]
fn a_killed_run_leaves_no_process_and_the_next_removes_its_private_copy() {
    let mut project = Project::new();
    let temporary = project.outside("tmp");
    fs::create_dir(&temporary).unwrap();
    project.environment.push(("TMPDIR", temporary.display().to_string()));
    project.write("serve.py", &fixture_text("commands/serve.py"));
    project.write("check.py", &fixture_text("commands/hang_in_replay.py"));
    project.write(".env", "PASSWORD=made-up");
    let server = "server: {command: 'setsid python3 serve.py {port} & python3 serve.py 0; true'}";
    project.write("antigen.yml", &format!("baseUrl: http://127.0.0.1:{{port}}\n{server}"));
    let folders = || fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let top = project.outside("");
    let processes = || {
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let is_ours = |process: &Path| fs::read_link(process.join("cwd")).is_ok_and(|it| it.starts_with(&top));
        all.filter(|it| is_ours(it)).filter_map(|it| fs::read_to_string(it.join("cmdline")).ok()).collect::<Vec<_>>()
    };

    let mut command = project.real_command(&["simulate", "--", "python3", "check.py"]);
    let mut antigen = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("no replay began", || processes().iter().any(|line| line.starts_with("sleep")));
    assert_eq!(processes().iter().filter(|line| line.contains("\0serve.py")).count(), 2);
    antigen.kill().and_then(|()| antigen.wait()).unwrap();

    wait_until("a process is left", || processes().is_empty());
    let modes: Vec<_> = folders().iter().map(|it| it.metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o700; 2], "the copy of the project, and the hooks");
    project.write("antigen.yml", "{}");
    project.run_with_real_tools(&["simulate", "--", "true"]).exits(1);
    assert_eq!(folders().first(), None);
}
