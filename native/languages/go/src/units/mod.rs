//! `go test`. Each package's tests are compiled from the project through an overlay, and run in the copy.

mod ginkgo;
mod mutators;
mod profile;
mod verbose;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use antigen_base::paths::{file_in, folder_of};
use antigen_base::{Result, files, pattern};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, TestName};
use antigen_process::program::{self, Ended, capture};
use antigen_runner::units::{Dependency, FailureKind};
use antigen_syntax::{Language, TestFile};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use antigen_base::lock;
use antigen_runner::units::Failure;
use antigen_scripts::{Copy, Overlay};
use antigen_scripts::{EarlyExit, PendingMutant, Plan, SuiteRun, Tools, WorkDir, test_name};
use profile::Profile;

pub struct GoTools {
    work_dir: WorkDir,
    /// Each package's name by its folder.
    packages: HashMap<String, String>,
    /// The files that are compiled on this platform.
    compiled: BTreeSet<String>,
    /// By what they were built from. No mutant is among them.
    binaries: Mutex<HashMap<String, PathBuf>>,
    /// The blocks that coverage counts, by file.
    blocks: Mutex<HashMap<String, Vec<profile::Block>>>,
}

/// A package's tests, compiled.
struct Binary<'a> {
    path: PathBuf,
    folder: &'a str,
    copy: &'a Copy,
    plan: &'a Plan<'a>,
    /// Each test function, by its name.
    functions: BTreeMap<String, TestName>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase", default)]
struct Listed {
    dir: PathBuf,
    name: String,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    error: Option<GoError>,
    deps_errors: Vec<GoError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoError {
    err: String,
}

/// The compiler names a file by its path in the overlay, or from the folder that it runs in.
fn errors_in(output: &str, folder: &str) -> Vec<CompileError> {
    let found = pattern!(r"(?m)^(?:vet: )?(?:\S.*[/\\])?([^/\\\s:]+\.go):(\d+)(?::\d+)?: (.*(?:\n\t.*)*)")
        .captures_iter(output);
    found
        .map(|it| CompileError {
            file: file_in(folder, &it[1]),
            line: it[2].parse().unwrap_or(0),
            message: it[3].to_owned(),
        })
        .collect()
}

impl GoTools {
    pub fn new(work_dir: WorkDir) -> Self {
        let (packages, compiled, binaries, blocks) = Default::default();
        Self { work_dir, packages, compiled, binaries, blocks }
    }

    fn command(&self, folder: &Path) -> Result<Command> {
        let mut command = Command::new(program::find(&["go"], "Go 1.20 or later")?);
        command.current_dir(folder).env("PWD", folder);
        Ok(command)
    }

    /// What the compiler is to see of a package in the place of the project's files.
    fn overlay(&self, folder: &str, plan: &Plan) -> Result<Overlay> {
        let mut overlay: Overlay = plan
            .tests
            .iter()
            .filter(|(file, _)| folder_of(file) == folder)
            .map(|(file, it)| (file.clone(), it.clone()))
            .collect();
        // With no test file Go makes no binary, and so tells nothing of what there is to cover.
        let name = self.packages.get(folder).map_or("main", String::as_str);
        overlay.insert(file_in(folder, "antigen_empty_test.go"), Some(format!("package {name}\n")));
        if let Some(change) = plan.mutant {
            overlay.insert(change.file.clone(), Some(self.work_dir.mutated(change)?));
        }
        Ok(overlay)
    }

    /// Returns the binary, or what the compiler and `go vet` said.
    async fn build(&self, folder: &str, copy: &Copy, plan: &Plan<'_>) -> Result<Result<PathBuf, String>> {
        let (overlay, project) = (self.overlay(folder, plan)?, &self.work_dir.settings.project);
        let (key, binaries) = (files::digest(json!(overlay).to_string()), || lock(&self.binaries));
        if let Some(known) = binaries().get(&key) {
            return Ok(Ok(known.clone()));
        }
        let mut replaced = BTreeMap::new();
        for (file, text) in &overlay {
            let path = text.as_ref().map(|text| (copy.beside("overlay").join(file), text));
            path.iter().try_for_each(|(path, text)| files::write(path, text))?;
            replaced.insert(project.join(file), path.map(|(path, _)| path).unwrap_or_default());
        }
        files::write(&copy.beside("overlay.json"), json!({"Replace": replaced}).to_string())?;
        let binary = copy.beside(&format!("{}.exe", if plan.mutant.is_some() { "mutant" } else { &key[..16] }));
        let mut command = self.command(&project.join(folder).components().collect::<PathBuf>())?;
        command
            .args(["test", "-c", "-ldflags=-s -w", "-overlay"])
            .arg(copy.beside("overlay.json"))
            .arg("-o")
            .arg(&binary);
        command.args(if plan.mutant.is_some() {
            ["-vet=off", "-cover=false"]
        } else {
            ["-covermode=set", "-gcflags=-e"]
        });
        command.args(plan.settings.challenge.map(|_| "-vet=off"));
        let ended = program::finish(command, self.work_dir.settings.build_timeout).await?;
        if !ended.is_success() {
            return if ended.status.is_some() {
                Ok(Err(ended.output))
            } else {
                ended.or_fail("compile the tests").map(|_| Ok(binary))
            };
        }
        binaries().extend(plan.mutant.is_none().then(|| (key, binary.clone())));
        Ok(Ok(binary))
    }

    async fn run_package(&self, folder: &str, copy: &Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
        let mut suite_run = SuiteRun::default();
        let path = match self.build(folder, copy, plan).await? {
            Ok(path) => path,
            Err(cause) => {
                for error in errors_in(&cause, folder)
                    .into_iter()
                    .filter(|it| plan.mutant.is_none() && plan.tests.contains_key(&it.file))
                {
                    let failure = Failure::new(FailureKind::Mistake, format!("It does not compile: {}", error.message));
                    let failure = Failure { line: Some(error.line), ..failure };
                    suite_run.fail(test_name(&error.file, ""), failure);
                }
                suite_run.early_exit =
                    suite_run.outcomes.is_empty().then_some(EarlyExit { test: None, cause, is_timeout: false });
                return Ok(suite_run);
            }
        };
        let binary = Binary::new(path, folder, copy, plan);
        let tests = binary.tests().await?;
        let units: Vec<&Unit> = plan
            .targets
            .iter()
            .filter(|it| folder_of(&it.file) == folder && self.compiled.contains(&it.file))
            .collect();
        if plan.settings.challenge.is_some() {
            return binary.run_each_alone(&tests).await;
        } else if units.is_empty() {
            return binary.run(&tests, None, Duration::ZERO).await;
        }
        // Go measures coverage for a whole process, so each test needs a process of its own.
        let (profile, start) = (copy.beside("profile"), Instant::now());
        for test in &tests {
            let mut alone = binary.run_alone(test, Some(&profile)).await?;
            let reached = Profile::take(&profile, folder).coverage_items(&units);
            alone.outcomes.values_mut().for_each(|outcome| outcome.reached.clone_from(&reached));
            suite_run.absorb(alone);
        }
        if plan.is_apart {
            return Ok(suite_run);
        }
        let is_passing =
            |test: &&ginkgo::Test| suite_run.outcomes.get(&test.name).is_some_and(|it| it.failure.is_none());
        let passing: Vec<_> = tests.iter().filter(is_passing).cloned().collect();
        suite_run.absorb(binary.run(&passing, None, start.elapsed() * 2).await?);
        binary.launch(&["-test.run=^$".to_owned()], Some(&profile), (plan.time_limit)(None)).await?;
        let counted = Profile::take(&profile, folder);
        let reached: BTreeSet<_> = suite_run.outcomes.values().flat_map(|outcome| &outcome.reached).collect();
        suite_run.files = units.iter().map(|unit| counted.measured(unit, &reached)).collect();
        lock(&self.blocks).extend(counted.blocks);
        Ok(suite_run)
    }
}

impl<'a> Binary<'a> {
    fn new(path: PathBuf, folder: &'a str, copy: &'a Copy, plan: &'a Plan<'a>) -> Self {
        let mut functions = BTreeMap::new();
        for (file, text) in plan.tests.iter().filter(|(file, _)| folder_of(file) == folder) {
            let parsed = text.as_ref().and_then(|text| TestFile::parse(Language::Go, text, file));
            let own = parsed
                .iter()
                .flat_map(TestFile::tests)
                .filter(|it| it.code.text.contains(&format!("func {}(", it.name)));
            functions.extend(own.map(|it| (it.name.clone(), test_name(file, &it.name))));
        }
        Self { path, folder, copy, plan, functions }
    }

    async fn launch(&self, arguments: &[String], profile: Option<&Path>, limit: Duration) -> Result<Ended> {
        let mut command = Command::new(&self.path);
        command
            .current_dir(self.copy.root.join(self.folder))
            .args(["-test.v=test2json", "-test.paniconexit0"])
            .args(arguments);
        command.args(profile.map(|it| format!("-test.coverprofile={}", it.display())));
        command.args(self.plan.stops_at_a_failure.then_some("-test.failfast"));
        self.plan.memory_mb().into_iter().for_each(|limit| antigen_process::limit_memory(&mut command, limit));
        self.copy.sandbox.confine(&mut command)?;
        capture(command, limit).await
    }

    async fn run_alone(&self, test: &ginkgo::Test, profile: Option<&Path>) -> Result<SuiteRun> {
        let mut alone = self.run(std::slice::from_ref(test), profile, Duration::ZERO).await?;
        if let Some(early_exit) = alone.early_exit.take() {
            alone.fail(test.name.clone(), early_exit.failure(&test.name.class));
        }
        Ok(alone)
    }

    /// A run with no test comes first: what fails there is no test's fault.
    async fn run_each_alone(&self, tests: &[ginkgo::Test]) -> Result<SuiteRun> {
        let (mut suite_run, limit) = (SuiteRun::default(), (self.plan.time_limit)(None));
        let control = self.launch(&["-test.run=^$".to_owned()], None, limit).await?;
        if let Some((exit, file)) =
            verbose::read(&control, &self.functions, self.plan.code, limit).early_exit.zip(self.plan.files.first())
        {
            let panic = verbose::read_panic(&control.output, file, self.plan.code);
            suite_run.fail(test_name(file, ""), panic.unwrap_or_else(|| exit.failure(file)));
            return Ok(suite_run);
        }
        for test in tests {
            suite_run.absorb(self.run_alone(test, None).await?);
        }
        Ok(suite_run)
    }

    /// In one process, and Ginkgo's specs in another. `more` is added to the time that one test may take.
    async fn run(&self, tests: &[ginkgo::Test], profile: Option<&Path>, more: Duration) -> Result<SuiteRun> {
        let limit = tests.iter().map(|test| (self.plan.time_limit)(Some(&test.name))).max().unwrap_or_default() + more;
        let (specs, functions): (Vec<_>, Vec<_>) = tests.iter().partition(|test| test.spec.is_some());
        let mut suite_run = SuiteRun::default();
        if !functions.is_empty() {
            let names: Vec<&str> = functions.iter().map(|test| test.name.method.as_str()).collect();
            let ended = self.launch(&[format!("-test.run=^({})$", names.join("|"))], profile, limit).await?;
            suite_run = verbose::read(&ended, &self.functions, self.plan.code, limit);
        }
        if !specs.is_empty() && !suite_run.ends(self.plan) {
            suite_run.absorb(self.run_specs(&specs, profile, limit).await?);
        }
        Ok(suite_run)
    }
}

#[async_trait]
impl Tools for GoTools {
    fn needs(&self) -> Vec<Dependency> {
        let printed = std::process::Command::new("go").args(["env", "GOVERSION"]).output().ok();
        let found = printed.map(|it| String::from_utf8_lossy(&it.stdout).trim().trim_start_matches("go").to_owned());
        vec![Dependency {
            name: "Go".to_owned(),
            found,
            is_required: true,
            remedy: "Install Go 1.20 or later.".to_owned(),
        }]
    }

    fn version_of(&self, library: &str) -> Option<String> {
        let manifest = fs::read_to_string(self.work_dir.module_folder().join("go.mod")).ok()?;
        let line = manifest.lines().find(|line| line.contains(library) && !line.contains("// indirect"))?;
        line.split_whitespace().find_map(|word| word.strip_prefix('v')).map(str::to_owned)
    }

    async fn start(&mut self, units: &[Unit]) -> Result<Vec<CompileError>> {
        let mut command = self.command(&self.work_dir.module_folder())?;
        command.args(["list", "-e", "-export", "-json=Dir,Name,GoFiles,CgoFiles,Error,DepsErrors", "./..."]);
        let ended = capture(command, self.work_dir.settings.build_timeout)
            .await?
            .or_fail("list the packages with `go list ./...`")?;
        let mut errors = Vec::new();
        for listed in serde_json::Deserializer::from_str(&ended.printed).into_iter::<Listed>().flatten() {
            let Ok(folder) = listed.dir.strip_prefix(&self.work_dir.settings.project) else { continue };
            let folder = files::slashed(folder);
            self.compiled.extend(listed.go_files.iter().chain(&listed.cgo_files).map(|name| file_in(&folder, name)));
            if let Some(GoError { err }) = listed.error.as_ref().or(listed.deps_errors.first()) {
                let located = errors_in(err, &folder);
                errors.extend(units.iter().filter(|unit| folder_of(&unit.file) == folder).map(|unit| {
                    let of_package = CompileError {
                        file: unit.file.clone(),
                        line: 1,
                        message: format!("its package does not: {}", err.trim()),
                    };
                    located.iter().find(|it| it.file == unit.file).cloned().unwrap_or(of_package)
                }));
            }
            self.packages.insert(folder, listed.name);
        }
        // Only the package of its tests matters to `challenge`, and compiling them shows the errors of that one.
        Ok(if self.work_dir.settings.challenge.is_some() { Vec::new() } else { errors })
    }

    async fn check(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>> {
        let mut errors = Vec::new();
        for folder in plan.files.iter().map(|file| folder_of(file)).collect::<BTreeSet<_>>() {
            let Err(output) = self.build(folder, copy, plan).await? else { continue };
            let first = plan.files.iter().find(|file| folder_of(file) == folder).cloned().unwrap_or_default();
            let own: Vec<_> = errors_in(&output, folder)
                .into_iter()
                .filter(|it| plan.settings.challenge.is_some() || plan.files.contains(&it.file))
                .collect();
            // A name that is declared twice is reported at one of its locations, and the other follows.
            let other = || pattern!(r"([^/\\\s:]+\.go):(\d+):\d+: other declaration").captures(&output);
            let line = other().filter(|it| file_in(folder, &it[1]) == first).and_then(|it| it[2].parse().ok());
            let unplaced = CompileError { file: first, line: line.unwrap_or(0), message: copy.tidy(&output) };
            errors.extend(if own.is_empty() { vec![unplaced] } else { own });
        }
        Ok(errors)
    }

    /// As with `go test -cover`, only a package's own tests count for it.
    fn serves(&self, test_file: &str, targets: &[Unit]) -> bool {
        targets.iter().any(|unit| folder_of(&unit.file) == folder_of(test_file))
    }

    async fn run_plan(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
        let files = if plan.targets.is_empty() {
            plan.files.iter().collect()
        } else {
            plan.targets.iter().map(|it| &it.file).collect::<Vec<_>>()
        };
        let mut suite_run = SuiteRun::default();
        for folder in files.into_iter().map(|file| folder_of(file)).collect::<BTreeSet<_>>() {
            if self.packages.contains_key(folder) && !suite_run.ends(plan) {
                suite_run.absorb(self.run_package(folder, copy, plan).await?);
            }
        }
        Ok(suite_run)
    }

    async fn changes(&self, targets: &[Unit]) -> Result<Vec<PendingMutant>> {
        let (blocks, is_thorough) = (lock(&self.blocks), self.work_dir.settings.has_strong_mutants);
        let of = |unit: &Unit| mutators::changes(unit, blocks.get(&unit.file).map_or(&[], Vec::as_slice), is_thorough);
        Ok(targets.iter().filter(|unit| self.compiled.contains(&unit.file)).flat_map(of).collect())
    }
}
