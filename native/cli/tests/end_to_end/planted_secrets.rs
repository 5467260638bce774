//! Secrets of many kinds are planted in a server, a project and the settings. No command may write one down.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use antigen_base::files;
use antigen_base::text::is_invisible_command;
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::archive::Archive;
use crate::support::project::Project;
use crate::support::strict_server::{KEY, Say, StrictServer};

/// Each kind, what stands before its telling part, that part, and what follows it. The telling part has no sign that
/// could be escaped, so one search finds every spelling. No scanner takes the pieces for a leak.
const PLANTED: [(&str, &str, &str, &str); 14] = [
    ("HEADER", "", "lighthouse", "-41"),
    ("VARIABLE", "", "periwinkle", "9 &\"é"),
    ("ARGUMENT", "", "saxophone", "-52"),
    ("BY_USE", "", "marmalade", "/one+two=="),
    ("BY_NAME", "", "Nightjar", "!7"),
    ("BY_PARENT", "", "gooseberry", "-tart"),
    ("PREFIXED", "xo", "xb-7Qp2Lm9Zt4Rw8Kd3", "Vb6"),
    ("JWT", "ey", "JhbGciOiJub25lIn0", ".e30.c2lnbmVk"),
    ("HASH", "$2", "", "y$10$Hq4Tz8Wn2Xc6Bv0Lk5Jm"),
    ("IN_URL", "mysql://shop:", "tangerine", "5@db/shop"),
    ("RANDOM", "", "Zk8Qw3Rt7Yp1Xc5Vb9Nm2Lj6Hg4Fd0S", "q"),
    ("IN_LOCATION", "", "windmill", "-63"),
    ("IN_CODE", "", "Albatross", "#3"),
    ("IN_FORM", "", "clementine", "8"),
];
/// Of a record that was on the server before.
const OTHERS_DATA: [&str; 2] = ["Ottilie Brandt", "sarcoidosis"];
/// A server's try to steer a terminal and a CI log.
const HOSTILE: &str = "\u{1b}]0;title\u{7}\n::error::forged\n##vso[task.complete]\u{202e}";

fn value_of(kind: &str) -> String {
    PLANTED.iter().filter(|it| it.0 == kind).flat_map(|it| [it.1, it.2, it.3]).collect()
}

fn planted(text: &str) -> String {
    PLANTED.iter().fold(text.to_owned(), |text, (kind, ..)| text.replace(&format!("<{kind}>"), &value_of(kind)))
}

fn serve() -> String {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let headers: Vec<String> = request.headers().iter().map(ToString::to_string).collect();
            let (status, body) = match request.url().split('?').next().unwrap() {
                "/tickets" => (200, json!({"ticket": "<BY_USE>"})),
                "/patients" => (200, json!([{"id": 7, "name": OTHERS_DATA[0], "diagnosis": OTHERS_DATA[1]}])),
                "/integrations" => (
                    200,
                    json!({"relayPass": "<BY_NAME>", "secrets": {"db": "<BY_PARENT>"}, "chat": "<PREFIXED>",
                           "renewal": "<JWT>", "stored": "<HASH>", "source": "<IN_URL>", "blob": "<RANDOM>"}),
                ),
                _ => (403, json!({"error": format!("Not for {headers:?}{HOSTILE}")})),
            };
            let location = Header::from_bytes("Location", planted("/back#id_token=<IN_LOCATION>")).unwrap();
            let json = Header::from_bytes("Content-Type", "application/json").unwrap();
            // PHP escapes each slash.
            let response = Response::from_string(planted(&body.to_string()).replace('/', "\\/"));
            let _ = request.respond(response.with_status_code(status).with_header(json).with_header(location));
        }
    });
    url
}

struct Search {
    project: Project,
    /// The files in which the secrets were planted.
    sources: BTreeMap<String, String>,
    /// All are shown at the end, since one run of this test takes a minute.
    problems: RefCell<BTreeSet<String>>,
}

impl Search {
    /// Runs a command, and searches what it printed and each file that is there afterwards. Returns what it printed.
    #[track_caller]
    fn run(&self, mut command: Command, code: i32) -> String {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        if output.status.code() != Some(code) {
            self.problems.borrow_mut().insert(format!("{} in the place of {code}:\n{printed}", output.status));
        }
        self.check(&format!("the output of {:?}", command.get_args().next().unwrap()), &printed);
        let is_steering = |line: &&str| {
            line.contains(is_invisible_command) || line.contains("##vso[") || line.trim_start().starts_with("::")
        };
        assert_eq!(printed.split('\n').find(is_steering), None);
        for name in files::list(&self.project.outside("")).unwrap() {
            let is_planted = self.sources.keys().any(|source| name == format!("my project/{source}"));
            if !is_planted && !name.contains("/.git/") && !name.ends_with(".pyc") {
                self.check(&name, &String::from_utf8_lossy(&fs::read(self.project.outside(&name)).unwrap()));
            }
        }
        printed
    }

    /// With the output for people, and the log.
    fn command(&self, line: &str) -> Command {
        let usual = self.project.real_command(&[]);
        let mut command = Command::new(usual.get_program());
        command.args(planted(line).split(' ')).current_dir(self.project.folder());
        command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("GITHUB_STEP_SUMMARY", self.project.outside("step-summary.md"));
        command
    }

    fn check(&self, source: &str, text: &str) {
        let secrets = PLANTED.iter().map(|(_, _, telling, after)| if telling.is_empty() { after } else { telling });
        // A recording must hold the replies, and only its owner can read it.
        let others = OTHERS_DATA.iter().filter(|_| !source.ends_with("recording.json"));
        for part in secrets.chain(others).chain([&KEY]) {
            let line = text.lines().find(|line| line.contains(part));
            self.problems.borrow_mut().extend(line.map(|line| format!("`{part}` is in {source}:\n{line}")));
        }
    }
}

#[test]
fn no_command_writes_down_a_secret_or_someone_elses_record() {
    let archive = Archive::read("secrets");
    let Some(mut project) = archive.project() else { return };
    let sources: BTreeMap<_, _> = archive.files().map(|(name, text)| (name.clone(), planted(text))).collect();
    sources.iter().for_each(|(name, text)| project.write(name, text));
    let replies = ["reply to generate", "reply to unit"].map(|name| archive.text(name).to_owned());
    let model = StrictServer::start(move |asked, _| {
        Say::Text(replies[usize::from(!asked.system.contains("API tests"))].clone())
    });
    project.environment.extend([
        ("CLINIC_URL", serve()),
        ("CLINIC_KEY", value_of("HEADER")),
        ("CLINIC_PWD", value_of("VARIABLE")),
        ("ANTIGEN_LLM_API_KEY", KEY.to_owned()),
        ("ANTIGEN_LLM_BASE_URL", model.url.clone()),
    ]);
    project.commit();
    let search = Search { project, sources, problems: RefCell::default() };
    let project = &search.project;
    let run = |line: &str, code| search.run(search.command(line), code);
    let pytest = format!("-- {} -q checks/api.py", crate::support::libraries::provided("ANTIGEN_TEST_PYTEST").unwrap());
    let few = "--no-held-out --faults null_field";
    let report = || serde_json::from_str::<Value>(&project.read("build/reports/antigen/report.json")).unwrap();
    let verdicts = || Vec::from_iter(report()["faults"].as_array().unwrap().iter().map(|it| it["verdict"].clone()));

    run(&format!("simulate -v {few} {pytest}"), 1);
    let live = verdicts();
    assert!(live.iter().filter(|verdict| *verdict == "caught").count() >= 10, "{:#}", report());
    run(&format!("simulate --record recording.json {pytest}"), 0);
    assert_eq!(project.path("recording.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    run(&format!("simulate --format json {few} --fresh --recording recording.json --shard 1/1 {pytest}"), 0);
    run("merge", 1);
    assert_eq!((verdicts(), &report()["set_aside"]), (live, &json!([])), "the recording replays");

    let mut replay = search.command("replay");
    replay.arg("GET /patients 200 [].id null_field").args(pytest.split(' '));
    search.run(replay, 0);
    let failed = run("simulate -v -- python3 checks/denied.py --client-secret <ARGUMENT>", 1);
    assert!(failed.contains("forged"), "{failed}");

    run("plan", 0);
    run("config", 0);
    run("debug", 0);
    run("debt --tier light --target mail.py", 0);
    run("unit -v --target mail.py --loop 1 --tier light", 0);
    project.write("mail.py", &project.read("mail.py").replace("count * 2", &planted("2 * count  # pwd='<IN_CODE>'")));
    run("challenge -v --diff --no-mutants", 0);
    let generated =
        search.run(project.command_with_facts(&["generate", "-v", "--max-retries", "2", "--threshold", "0"]), 0);

    let prompts: String = model.asked().iter().map(|asked| format!("{}\n{}\n", asked.system, asked.user)).collect();
    search.check("the prompts", &prompts);
    let problems = Vec::from_iter(search.problems.take());
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    assert!(generated.contains("src/test/java/generated/"), "the password `test` garbles no path:\n{generated}");
    for part in ["RELAY_PASS = \"***\"", "GET /integrations -> 200", "readsPatients: "] {
        assert!(prompts.contains(part), "no `{part}` in:\n{prompts}");
    }
}
