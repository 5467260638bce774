//! What one sandboxed command was denied, and what it read and removed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use antigen_base::{lock, pattern};

/// A loop may be denied without end, and the first few say enough.
#[cfg(any(target_os = "linux", target_os = "macos"))]
const MAX_DENIALS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Denial {
    Write(PathBuf),
    /// `host:port`, or the path of a Unix socket.
    Connect(String),
    /// A file that the policy hides.
    Read(PathBuf),
    /// Something of which the fence cannot see the effect, such as a call of a process that forbids inspection.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// The program asked only whether the file is there.
    Presence,
    Content,
}

/// Covers the command and all that it starts. Clones share their content.
#[derive(Clone, Default)]
pub struct Record(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    denials: Vec<Denial>,
    reads: BTreeMap<PathBuf, Reading>,
    removals: BTreeSet<PathBuf>,
}

impl Denial {
    /// The JVM that Mockito starts, and Go's compiler, try to write files for their own tools. They work without those
    /// files.
    pub fn is_of_tools(&self) -> bool {
        let Self::Write(path) = self else { return false };
        let is_of_jvm = |part: &str| ["hsperfdata_", ".attach_pid"].iter().any(|start| part.starts_with(start));
        path.iter().any(|part| is_of_jvm(&part.to_string_lossy()))
            || path.ancestors().any(|it| it.ends_with("go/telemetry"))
    }

    /// Two sentences: what was denied, and the line that allows it.
    pub fn reason(&self) -> String {
        let advice = |key: &str, value: &str| {
            format!("To allow that, add `sandbox: {{{key}: [{}]}}` to antigen.yml.", serde_json::Value::from(value))
        };
        match self {
            Self::Write(path) => {
                let path = path.to_string_lossy();
                format!("The sandbox did not let it write to {path}. {}", advice("write", &path))
            }
            Self::Connect(address) => {
                format!("The sandbox did not let it connect to {address}. {}", advice("connect", address))
            }
            Self::Read(path) => format!("The sandbox did not let it read {}. That path is hidden.", path.display()),
            Self::Unknown => {
                "The sandbox stopped a program or native code that it cannot watch. Leave this test out.".into()
            }
        }
    }

    /// Names the denial without the parts that change from run to run, such as the date in the name of a log.
    pub fn pattern(&self) -> String {
        match self {
            Self::Write(path) => {
                pattern!(r"[[:alnum:]]*\d[[:alnum:]]*").replace_all(&path.to_string_lossy(), "#").into()
            }
            other => format!("{other:?}"),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.pattern() == other.pattern()
    }
}

impl Record {
    /// What was denied since the last call, in order and without repeats.
    pub fn take_denials(&self) -> Vec<Denial> {
        std::mem::take(&mut self.entries().denials)
    }

    /// What was read since the last call, if the policy asks for it. Paths are as the program wrote them, but absolute.
    pub fn take_reads(&self) -> BTreeMap<PathBuf, Reading> {
        std::mem::take(&mut self.entries().reads)
    }

    /// What was removed or renamed since the last call. Only Linux tells.
    pub fn take_removals(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.entries().removals)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn remove(&self, path: PathBuf) {
        self.entries().removals.insert(path);
    }

    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub(crate) fn deny(&self, denial: Denial) {
        // Python tries to cache each library that it loads, and works without that cache.
        if matches!(&denial, Denial::Write(path) if path.iter().any(|part| part == "__pycache__")) {
            return;
        }
        let denials = &mut self.entries().denials;
        if denials.len() < MAX_DENIALS && !denials.contains(&denial) {
            tracing::debug!("the sandbox denied {denial:?}");
            denials.push(denial);
        }
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn read(&self, path: PathBuf, reading: Reading) {
        self.entries().reads.entry(path).and_modify(|known| *known = reading.max(*known)).or_insert(reading);
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        lock(&self.0)
    }
}
