//! The fence on macOS: a Seatbelt profile, which the system's own `sandbox-exec` applies.
//!
//! A profile is fixed when the program starts, and knows no host but `localhost`. So it allows the loopback ports on
//! which nothing else listens at that time. The system's log tells what was denied.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use tokio::process::Command;

use crate::links::behind_links;
use crate::{Denial, Policy, Record, ports};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// A JVM that loads an agent into itself listens on `.java_pid`, whatever its temporary folder is.
const ALWAYS_WRITABLE: &str =
    r#"(regex #"^/dev/(null|zero|u?random|tty.*|ptmx|dtracehelper|fd/.*)$" #"/\.java_pid[0-9]+(\.tmp)?$")"#;
const SYSTEM_SOCKETS: [&str; 2] = ["/private/var/run/mDNSResponder", "/private/var/run/syslog"];

/// The record of each command so far. A profile's messages hold its index.
static RECORDS: Mutex<Vec<Record>> = Mutex::new(Vec::new());
static LOG_READERS: AtomicUsize = AtomicUsize::new(0);

pub struct Fence {
    policy: Policy,
}

impl Fence {
    pub fn new(policy: &Policy) -> Result<Self, String> {
        if !Path::new(SANDBOX_EXEC).is_file() {
            return Err(format!("there is no {SANDBOX_EXEC}"));
        }
        if LOG_READERS.fetch_add(1, Ordering::Relaxed) == 0 {
            follow_log().map_err(|cause| format!("its log cannot be read ({cause})"))?;
        }
        Ok(Self { policy: policy.clone() })
    }

    pub fn apply(&self, command: &mut Command, record: &Record) -> io::Result<()> {
        let mut records = lock(&RECORDS);
        let profile = profile(&self.policy, &others_ports()?, &format!("{}{}", tag(), records.len()));
        records.push(record.clone());
        let own = std::mem::replace(command, Command::new(SANDBOX_EXEC)).into_std();
        command.arg("-p").arg(profile).arg(own.get_program()).args(own.get_args());
        if let Some(folder) = own.get_current_dir() {
            command.current_dir(folder);
        }
        for (name, value) in own.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(())
    }
}

/// A later rule overrides an earlier one.
fn profile(policy: &Policy, others_ports: &[u16], message: &str) -> String {
    let quoted = |path: &Path| format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""));
    let deny = |what: &str, filter: &str| format!("(deny {what} {filter} (with message \"{message}\"))");
    let below = |path: &Path| format!("(subpath {})", quoted(path));
    let mut rules = vec!["(version 1) (allow default)".to_owned(), deny("file-write*", "")];
    rules.push(format!("(allow file-write* {ALWAYS_WRITABLE})"));
    rules.extend(policy.write.iter().map(|path| format!("(allow file-write* {})", below(path))));
    for folder in &policy.read_only {
        rules.push(deny("file-write*", &below(folder)));
        let opened = policy.write.iter().filter(|path| path.starts_with(folder));
        rules.extend(opened.map(|path| format!("(allow file-write* {})", below(path))));
    }
    for hidden in &policy.hide {
        rules.push(deny("file-read-data file-write*", &below(hidden)));
        let shown = policy.write.iter().filter(|path| path.starts_with(hidden));
        rules.extend(shown.map(|path| format!("(allow file-read-data file-write* {})", below(path))));
    }
    if policy.is_network_open {
        return rules.join("\n");
    }
    let allow = |filter: String| format!("(allow network-outbound {filter})");
    rules.extend([deny("network-outbound", ""), allow("(remote ip \"localhost:*\")".to_owned())]);
    rules
        .extend(others_ports.iter().map(|port| deny("network-outbound", &format!("(remote ip \"localhost:{port}\")"))));
    let sockets = SYSTEM_SOCKETS.iter().map(Path::new).chain(policy.write.iter().map(|path| &**path));
    rules.extend(sockets.map(|path| allow(format!("(remote unix-socket {})", below(path)))));
    rules.push(allow(r#"(remote unix-socket (path-regex #"/\.java_pid[0-9]+$"))"#.to_owned()));
    rules.extend(policy.connect.iter().map(|address| match address.rsplit_once(':') {
        Some((host, port)) if !address.starts_with('/') => {
            let host = if ["localhost", "127.0.0.1", "[::1]"].contains(&host) { "localhost" } else { "*" };
            allow(format!("(remote ip \"{host}:{port}\")"))
        }
        _ => allow(format!("(remote unix-socket (path-literal {}))", quoted(&behind_links(Path::new(address))))),
    }));
    rules.join("\n")
}

/// The ports on which a program other than Antigen listens.
fn others_ports() -> io::Result<Vec<u16>> {
    let table = std::process::Command::new("/usr/sbin/netstat").args(["-an", "-p", "tcp"]).output()?.stdout;
    let own = ports::open().clone();
    let port_in = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, local, _, "LISTEN"] => local.rsplit('.').next()?.parse().ok(),
        _ => None,
    };
    Ok(String::from_utf8_lossy(&table).lines().filter_map(port_in).filter(|port| !own.contains(port)).collect())
}

fn tag() -> String {
    format!("antigen-{}-", std::process::id())
}

fn follow_log() -> io::Result<()> {
    let mut command = Command::new("/usr/bin/log");
    command.args(["stream", "--style", "ndjson", "--predicate", &format!("eventMessage CONTAINS \"{}\"", tag())]);
    let mut command = command.into_std();
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut log = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    antigen_process::end_group_at_exit(log.id());
    let mut lines = BufReader::new(log.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
    // It prints a heading once it is listening.
    lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    std::thread::Builder::new().spawn(move || {
        for (index, denial) in lines.map_while(Result::ok).filter_map(|line| denial_in(&line)) {
            lock(&RECORDS).get(index).inspect(|record| record.deny(denial));
        }
        log.wait()
    })?;
    Ok(())
}

/// An entry reads `Sandbox: NAME(PID) deny(1) OPERATION SUBJECT`, and has the profile's message on its next line.
fn denial_in(line: &str) -> Option<(usize, Denial)> {
    let entry: serde_json::Value = serde_json::from_str(line).ok()?;
    let (report, index) = entry["eventMessage"].as_str()?.rsplit_once(&tag())?;
    let (operation, subject) = report.split_once(" deny(")?.1.split_once(") ")?.1.trim().split_once(' ')?;
    let denial = match operation {
        "network-outbound" => Denial::Connect(subject.trim_start_matches("remote:").replace('*', "localhost")),
        "file-read-data" => Denial::Read(subject.into()),
        _ => Denial::Write(subject.into()),
    };
    Some((index.trim().parse().ok()?, denial))
}
