//! Ends Antigen's children when Antigen ends, however it ends.
//!
//! A process that is killed cannot clean up. So a small shell waits for a pipe from Antigen to close, and then ends the
//! process groups that it was last told of.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use antigen_base::lock;

/// A daemon leaves its process group, but keeps its variables. Only Linux shows those, in `/proc`.
const SCRIPT: &str = r#"
    while read -r line; do targets=$line; done
    for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do file=${file%/*}; targets="$targets ${file##*/}"; done
    [ -n "$targets" ] || exit 0
    kill -s TERM -- $targets
    sleep 2
    kill -s KILL -- $targets
"#;

pub const MARK_VARIABLE: &str = "ANTIGEN_RUN";
/// This value is different in each run.
pub static MARK: LazyLock<String> = LazyLock::new(|| {
    let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}-{}.", std::process::id(), started.as_nanos())
});

static WATCHDOG: LazyLock<Mutex<Watchdog>> =
    LazyLock::new(|| Mutex::new(Watchdog { pipe: start(), groups: Vec::new() }));

struct Watchdog {
    pipe: Option<ChildStdin>,
    groups: Vec<u32>,
}

pub fn end_group_at_exit(group: u32) {
    update(|groups| groups.push(group));
}

pub fn forget(group: u32) {
    update(|groups| groups.retain(|known| *known != group));
}

fn update(change: impl FnOnce(&mut Vec<u32>)) {
    let Watchdog { pipe, groups } = &mut *lock(&WATCHDOG);
    change(groups);
    let line = groups.iter().map(|group| format!("-{group}")).collect::<Vec<_>>().join(" ") + "\n";
    if let Some(pipe) = pipe {
        let _ = pipe.write_all(line.as_bytes());
    }
}

/// It has a group of its own, so a signal to Antigen's group does not end it too.
fn start() -> Option<ChildStdin> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "antigen-watchdog", &format!("{MARK_VARIABLE}={}", *MARK)]).current_dir("/");
    shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").process_group(0);
    let started = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    started.inspect_err(|cause| tracing::debug!("the watchdog does not start: {cause}")).ok()?.stdin
}
