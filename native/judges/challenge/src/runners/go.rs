//! Go: the tests are compiled once, and each runs in a process of its own, since a panic ends them all.

use std::path::PathBuf;

use antigen_base::{Error, Result, pattern};
use antigen_process::program::{Ended, capture};
use async_trait::async_trait;
use tokio::process::Command;

use super::{Failure, Kind, Outcome, Runner, SuiteRun, program, tool};
use crate::ChallengeWorkspace;
use crate::outline::Outline;
use crate::packages::Package;

const WELL_KNOWN: [&str; 5] = [
    "github.com/stretchr/testify",
    "github.com/google/go-cmp",
    "github.com/onsi/gomega",
    "gotest.tools/v3",
    "pgregory.net/rapid",
];

pub struct Go<'a> {
    workspace: &'a ChallengeWorkspace,
    go: PathBuf,
}

impl<'a> Go<'a> {
    pub async fn open(workspace: &'a ChallengeWorkspace) -> Result<Self> {
        let go = program(&["go"], "Go")?;
        if !workspace.copy.join("go.mod").exists() {
            tool(workspace, &go, &["mod", "init", "challenge"], "make a Go module of the copy").await?;
        }
        Ok(Self { workspace, go })
    }

    /// Compiling runs none of the code, so it may use the user's caches.
    async fn compile(&self, file: &str, binary: &str) -> Result<Vec<Failure>> {
        let folder = format!("./{}", file.rsplit_once('/').map_or("", |(folder, _)| folder));
        let options = ["test", "-c", "-vet=off", "-trimpath", "-gcflags=-e", "-o", binary, &folder];
        let Err(error) = tool(self.workspace, &self.go, &options, "compile the tests").await else {
            return Ok(Vec::new());
        };
        let errors = pattern!(r"(?m)^(?:\./)?(\S+\.go):(\d+)(?::\d+)?: (.*(?:\n\t.*)*)").captures_iter(&error.message);
        let failure = |groups: regex::Captures| {
            let (whole, [name, line, message]) = groups.extract();
            let missing =
                pattern!(r"(?:provides|providing|find module providing) package ([^\s;:]+)").captures(message);
            let failure = match name.replace('\\', "/") == file {
                true => Failure { line: line.parse().ok(), ..Failure::new(Kind::Unbound, message) },
                false => Failure::new(Kind::Raised, whole),
            };
            Failure { missing: missing.map(|it| it[1].to_owned()), ..failure }
        };
        let failures: Vec<Failure> = errors.map(failure).collect();
        if failures.is_empty() { Err(error) } else { Ok(failures) }
    }

    fn failure(&self, ended: &Ended, log: &str, file: &str) -> Failure {
        let name = file.rsplit('/').next().unwrap_or(file);
        let places = pattern!(r"(?m)^\s+(\S+\.go):(\d+)(:? )?")
            .captures_iter(log)
            .map(|it| (it[1].to_owned(), it[2].to_owned()));
        let places: Vec<(String, String)> = places.collect();
        let line = places.iter().find(|(own, _)| own.ends_with(name)).and_then(|(_, line)| line.parse().ok());
        let units = self.workspace.code.get().into_iter().flat_map(|code| &code.units);
        let module = self.module();
        let in_code = places.iter().find_map(|(own, line)| {
            Some(format!("{}:{line}", units.clone().find(|unit| *own == format!("{module}/{}", unit.file))?.file))
        });
        let crash = pattern!(r"(?m)^(?:panic|fatal error): .*?(?: \[recovered.*\])?$")
            .find(log)
            .map(|it| it.as_str().split(" [recovered").next().unwrap_or_default());
        let said = pattern!(r"(?m)^\s+\S+_test\.go:\d+: ?((?s).*?)\n(?:\s*--- |FAIL|panic: |\s+\S+_test\.go:\d+: )")
            .captures(log);
        let case = pattern!(r"--- FAIL: \w+/(\S+)").captures(log).map(|it| format!("the case {}", &it[1]));
        let failure = match (said, crash, in_code) {
            (Some(said), ..) => Failure::new(Kind::Check, said[1].trim()),
            (_, Some(crash), Some(place)) if !crash.contains("memory") || crash.contains("nil pointer") => {
                Failure::new(Kind::Raised, format!("{crash} ({place})"))
            }
            (_, Some(crash), None) if crash.starts_with("panic") => Failure::new(Kind::Unbound, crash),
            _ if log.contains("--- FAIL") => Failure::new(Kind::Check, "the check failed"),
            _ => Failure::of_crash(
                &Ended { printed: String::new(), status: ended.status, output: log.to_owned() },
                self.workspace,
            ),
        };
        Failure { line, case, ..failure }
    }

    fn manifest(&self) -> String {
        std::fs::read_to_string(self.workspace.copy.join("go.mod")).unwrap_or_default()
    }

    fn module(&self) -> String {
        pattern!(r#"(?m)^module\s+"?([^\s"]+)"#)
            .captures(&self.manifest())
            .map(|it| it[1].to_owned())
            .unwrap_or_default()
    }
}

#[async_trait]
impl Runner for Go<'_> {
    async fn run(&mut self, file: &str, outline: &Outline) -> Result<SuiteRun> {
        let (workspace, binary) = (self.workspace, self.workspace.scratch().join("tests.exe"));
        let failures = self.compile(file, &binary.to_string_lossy()).await?;
        if !failures.is_empty() {
            return Ok(SuiteRun::Unloadable(failures));
        }
        let folder = workspace.copy.join(file).with_file_name("");
        let run = async |name: &str| {
            let mut command = Command::new(&binary);
            command.current_dir(&folder).args(["-test.v", &format!("-test.run=^{name}$")]);
            let ended = capture(workspace.confined(command)?, workspace.limits.time).await?;
            Ok::<_, Error>(Ended { output: format!("{}{}", ended.printed, ended.output), ..ended })
        };
        // The control: what fails with no test to run is no test's finding.
        let control = run("NoTest").await?;
        if !control.is_success() {
            let failure = self.failure(&control, &control.output, file);
            return match failure.kind {
                Kind::Raised | Kind::Unbound => Ok(SuiteRun::Unloadable(vec![failure])),
                _ => Err(Error::unavailable(format!("The tests cannot be started: {}", failure.message))
                    .hint("Raise --time-limit or --memory-limit.")),
            };
        }
        let mut outcomes = Vec::new();
        for test in &outline.tests {
            let ended = run(&test.name).await?;
            let has_run = !ended.is_success() || !ended.output.contains("--- SKIP") && ended.output.contains("=== RUN");
            let failure = (!ended.is_success()).then(|| self.failure(&ended, &ended.output, file));
            outcomes.extend(has_run.then(|| Outcome { name: test.name.clone(), failure }));
        }
        Ok(SuiteRun::Ran(outcomes))
    }

    fn identify(&self, missing: &str) -> Package {
        let is_in = |module: &str| missing == module || missing.starts_with(&format!("{module}/"));
        let manifest = self.manifest();
        let required =
            pattern!(r"(?m)^\s*(?:require\s+)?(\S+) (v\S+)").captures_iter(&manifest).find(|it| is_in(&it[1]));
        Package {
            is_trusted: required.is_some() || WELL_KNOWN.into_iter().any(is_in),
            requirement: required.map_or(missing.to_owned(), |it| format!("{missing}@{}", &it[2])),
        }
    }

    /// Only the copy's go.mod changes.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        tool(self.workspace, &self.go, &["get", requirement], &format!("install {requirement}")).await.map(drop)
    }
}
