//! One run of the binary, and what it said and left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    events: Vec<Value>,
    project: PathBuf,
}

pub struct Finished {
    pub code: i32,
    pub events: Vec<Value>,
    /// The lines that a person would have seen.
    pub text: String,
    report: Option<Value>,
}

impl Running {
    pub fn start(mut command: Command, project: PathBuf) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, lines, events: Vec::new(), project }
    }

    pub fn await_stage(&mut self, stage: &str) {
        while self.next().is_some_and(|event| event["event"] != "stage_started" || event["stage"] != stage) {}
    }

    pub fn await_event(&mut self, name: &str) {
        while self.next().is_some_and(|event| event["event"] != name) {}
    }

    pub fn interrupt(&self) {
        assert!(Command::new("kill").args(["-INT", &self.child.id().to_string()]).status().unwrap().success());
    }

    /// Checks what holds for every run, however it ends.
    pub fn finish(mut self) -> Finished {
        while self.next().is_some() {}
        let code = self.child.wait().unwrap().code().unwrap();
        // Whether a line of progress is printed depends on the machine's speed.
        let steady = self.events.iter().filter(|event| event["event"] != "progress" && event["event"] != "waiting");
        let lines = steady.filter_map(|event| event["text"].as_array()).flatten();
        let text = lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect();
        assert_eq!(self.events[0]["protocol"], 1, "{text}");
        assert_eq!(self.events.last().unwrap()["event"], "finished", "{text}");
        assert_eq!(processes_in(&self.project), [""; 0], "{text}");
        let paths = ["build/reports/antigen/report.json", "target/antigen/report.json"];
        let report = paths.iter().find_map(|path| fs::read(self.project.join(path)).ok());
        let report = report.map(|file| serde_json::from_slice(&file).unwrap());
        Finished { code, events: self.events, text, report }
    }

    fn next(&mut self) -> Option<&Value> {
        let line = self.lines.next()?.unwrap();
        self.events.push(serde_json::from_str(&line).unwrap_or_else(|_| panic!("not an event: {line}")));
        self.events.last()
    }
}

/// The command lines of the processes that work in a folder. Only Linux tells.
fn processes_in(folder: &Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
    let inside = processes.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|it| it.starts_with(folder)));
    inside.filter_map(|process| fs::read_to_string(process.join("cmdline")).ok()).collect()
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    /// Checks that the parts were printed, in this order.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        let mut rest = &*self.text;
        for part in parts {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place in:\n{}", self.text)).1;
        }
        self
    }

    pub fn summary(&self) -> &Value {
        self.events.last().unwrap()
    }

    pub fn report(&self) -> &Value {
        self.report.as_ref().unwrap_or_else(|| panic!("no report:\n{}", self.text))
    }

    /// The tests in one of the report's lists, such as `brittle`, by method.
    pub fn tests_listed(&self, list: &str) -> BTreeSet<String> {
        let report = self.report();
        report[list].as_array().unwrap().iter().map(|note| text(&note["test"]["method"])).collect()
    }

    /// One property of each fault, by the fault's name.
    pub fn faults(&self, property: &str) -> BTreeMap<String, Value> {
        self.report()["faults"]
            .as_array()
            .unwrap()
            .iter()
            .map(|fault| (text(&fault["id"]), fault[property].clone()))
            .collect()
    }

    /// Compares the verdicts on the gate with a table whose rows read `GET /path  field=verdict …`. Where a field's faults fare
    /// differently, each kind is given: `name=missing_field:caught,empty_string:escaped`.
    #[track_caller]
    pub fn has_verdicts(self, table: &str) -> Self {
        let mut fields: BTreeMap<String, BTreeMap<String, Vec<(String, String)>>> = BTreeMap::new();
        let report = self.report();
        for fault in report["faults"].as_array().unwrap().iter().filter(|fault| fault["gated"] == true) {
            let operation = fields.entry(format!("{} {}", text(&fault["method"]), text(&fault["path"]))).or_default();
            operation.entry(text(&fault["field"])).or_default().push((text(&fault["fault"]), text(&fault["verdict"])));
        }
        let cell = |(field, faults): (&String, &Vec<(String, String)>)| {
            if faults.iter().all(|(_, verdict)| *verdict == faults[0].1) {
                return format!("{field}={}", faults[0].1);
            }
            let kinds: Vec<_> = faults.iter().map(|(kind, verdict)| format!("{kind}:{verdict}")).collect();
            format!("{field}={}", kinds.join(","))
        };
        let row = |(operation, fields): (&String, &BTreeMap<_, _>)| {
            format!("{operation} {}", fields.iter().map(cell).collect::<Vec<_>>().join(" "))
        };
        let found: BTreeSet<String> = fields.iter().map(row).collect();
        let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
        let expected: BTreeSet<String> = rows.filter(|row| !row.is_empty()).collect();
        let (missing, other): (Vec<_>, Vec<_>) =
            (expected.difference(&found).collect(), found.difference(&expected).collect());
        assert!(found == expected, "expected {missing:#?}\nfound {other:#?}\n{}", self.text);
        self
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
