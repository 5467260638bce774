//! Jest, Vitest, Mocha, tape and `node:test`, with Istanbul's counters and Stryker's mutants.

pub mod failure;
mod launch;
mod results;
mod stryker;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use antigen_base::{Error, Result, files, pattern};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, CoverageItem, CoveredLine, Events, MeasuredFile, Tally};
use antigen_process::program::{self, capture, finish};
use antigen_runner::units::{Dependency, commonest};
use antigen_syntax::{Language, TestFile};
use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::manifest::{Framework, Manifest, Script};
use crate::tsc::errors_in;
use antigen_base::lock;
use antigen_runner::{user_cache, write_hooks};
use antigen_scripts::Copy;
use antigen_scripts::{MutantResult, PendingMutant, Plan, SuiteRun, Tools, WorkDir, texts};
use include_dir::{Dir, include_dir};

static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks/units");
/// Stryker 10 needs Node 22.
const PACKAGES: [&str; 5] = [
    "istanbul-lib-instrument@6.0.3",
    "@stryker-mutator/core@9.6.1",
    "@stryker-mutator/jest-runner@9.6.1",
    "@stryker-mutator/mocha-runner@9.6.1",
    "@stryker-mutator/vitest-runner@9.6.1",
];

pub struct NodeTools {
    work_dir: WorkDir,
    manifest: Manifest,
    framework: Framework,
    script: Script,
    has_modules: bool,
    has_types: bool,
    measuring: PathBuf,
    /// By file.
    counted: Mutex<HashMap<String, Counted>>,
    /// Each file with all its mutants in it, of which a variable switches one on.
    switched: Mutex<HashMap<String, String>>,
}

/// A file with Istanbul's counters in it.
#[derive(Deserialize)]
struct Counted {
    file: String,
    code: String,
    lines: Vec<CountedLine>,
}

#[derive(Deserialize)]
struct CountedLine {
    line: u32,
    statements: Vec<String>,
    branches: Vec<String>,
}

#[derive(Deserialize)]
struct Switched {
    file: String,
    code: String,
    changes: Vec<PendingMutant>,
}

/// The folder to install into comes next.
pub const NPM_INSTALL: [&str; 6] =
    ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"];

/// Returns the folder that they are in.
pub async fn measuring_tools(limit: Duration, events: &Events) -> Result<PathBuf> {
    let fill = async |folder: &Path| {
        let mut npm = Command::new(program::find(&["npm"], "Node.js 20 or later")?);
        // The frameworks that Stryker's runners ask for must be the project's own.
        npm.args(NPM_INSTALL).arg(folder).arg("--legacy-peer-deps").args(PACKAGES);
        finish(npm, limit).await?.or_fail("install Istanbul and Stryker with npm").map(drop)
    };
    user_cache::tools(&format!("node-{}", std::env::consts::OS), &PACKAGES, events, fill).await
}

impl NodeTools {
    pub fn new(work_dir: WorkDir, units: &[Unit], tests: &[(String, TestFile)]) -> Result<Self> {
        let manifest = Manifest::read(&work_dir.module_folder())?;
        let imported =
            || commonest(tests.iter().filter_map(|(_, it)| Some(Framework::imported_by(&it.source)?.name())));
        let imported = || Framework::named(imported()?);
        let framework = manifest.framework().or_else(imported).unwrap_or(Framework::Node);
        let has_types = units.iter().any(|unit| Language::of(&unit.file) == Some(Language::TypeScript));
        let imports = |text: &str| pattern!(r"(?m)^(import|export) ").is_match(text);
        let has_modules = manifest.has_modules()
            || has_types
            || framework == Framework::Vitest
            || units.iter().any(|it| imports(&it.source));
        let (script, (measuring, counted, switched)) = (manifest.script(framework), Default::default());
        Ok(Self { work_dir, manifest, framework, script, has_modules, has_types, measuring, counted, switched })
    }

    pub fn facts(&self) -> [(&'static str, String); 2] {
        let framework = match self.framework {
            Framework::Jest | Framework::Mocha => self.framework.title().to_owned(),
            other => format!("{}, imported from '{}'", other.title(), other.name()),
        };
        let imports = match (self.manifest.has_modules() && self.framework != Framework::Vitest, self.has_modules) {
            (true, _) => "import, with each file's ending",
            (_, true) => "import",
            _ => "require",
        };
        [("framework", framework), ("imports", imports.to_owned())]
    }

    /// The others look in `test` alone.
    pub fn finds_tests_anywhere(&self) -> bool {
        matches!(self.framework, Framework::Jest | Framework::Vitest)
    }

    fn package(&self, name: &str) -> Option<PathBuf> {
        self.work_dir
            .module_folder()
            .ancestors()
            .map(|folder| folder.join("node_modules").join(name))
            .find(|it| it.is_dir())
    }

    fn hook(&self, name: &str) -> PathBuf {
        self.work_dir.hooks().join(name)
    }

    async fn ask<T: DeserializeOwned>(&self, question: &str, sources: Vec<(&str, &str)>) -> Result<T> {
        let (folder, mut command) = (&self.work_dir.scratch, Command::new(node_program()?));
        let input =
            tempfile::NamedTempFile::new_in(folder).map_err(|it| Error::io("write to", folder, &it))?.into_temp_path();
        files::write(&input, json!(sources).to_string())?;
        command.arg(self.hook("sources.mjs")).arg(question).arg(&input).arg(&self.measuring).current_dir(folder);
        self.work_dir.answer(command, question).await
    }

    async fn count(&self, targets: &[Unit]) -> Result<()> {
        let new: Vec<_> =
            texts(targets).into_iter().filter(|(file, _)| !lock(&self.counted).contains_key(*file)).collect();
        if !new.is_empty() {
            let counted: Vec<Counted> = self.ask("counters", new).await?;
            lock(&self.counted).extend(counted.into_iter().map(|it| (it.file.clone(), it)));
        }
        Ok(())
    }

    /// As Istanbul counts: a line is covered if any statement that starts on it has run.
    fn measured(&self, unit: &Unit, reached: &HashSet<&CoverageItem>) -> MeasuredFile {
        let has_run =
            |name: &&String| reached.contains(&CoverageItem { file: unit.file.clone(), name: (*name).clone() });
        let line = |it: &CountedLine| CoveredLine {
            line: it.line,
            covered: it.statements.iter().any(|name| has_run(&name)),
            branches: Tally { covered: it.branches.iter().filter(has_run).count(), total: it.branches.len() },
        };
        let lines = lock(&self.counted).get(&unit.file).map(|it| it.lines.iter().map(line).collect());
        MeasuredFile { file: unit.file.clone(), lines: lines.unwrap_or_default(), mutants: Vec::new() }
    }

    /// With the project's own settings, whether or not they include its tests. Errors elsewhere are not the author's.
    async fn check_types(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>> {
        let module_folder = self.work_dir.within(&copy.root);
        let typed: Vec<&String> =
            plan.files.iter().filter(|it| Language::of(it) == Some(Language::TypeScript)).collect();
        let Some(typescript) =
            self.package("typescript").filter(|_| !typed.is_empty() && module_folder.join("tsconfig.json").is_file())
        else {
            return Ok(Vec::new());
        };
        copy.show(plan.tests.clone())?;
        let globals = (self.framework == Framework::Vitest)
            .then(|| self.package("vitest"))
            .flatten()
            .map(|it| it.join("globals.d.ts"));
        let settings = json!({
            "extends": "./tsconfig.json",
            "compilerOptions": {"noEmit": true, "skipLibCheck": true, "composite": false, "incremental": false, "rootDir": copy.root},
            "files": typed.iter().map(|file| copy.root.join(file)).chain(globals).collect::<Vec<_>>(),
            "include": ["**/*.d.ts"],
            "exclude": ["node_modules", "dist", "build"],
        });
        files::write(&module_folder.join("tsconfig.antigen.json"), settings.to_string())?;
        let mut command = Command::new(node_program()?);
        command
            .arg(typescript.join("bin/tsc"))
            .args(["--pretty", "false", "--project"])
            .arg(module_folder.join("tsconfig.antigen.json"));
        command.current_dir(&copy.root);
        let printed = capture(command, self.work_dir.settings.build_timeout).await?.printed;
        let errors = errors_in(&printed).into_iter().map(|it| CompileError { message: copy.tidy(&it.message), ..it });
        // A project that lacks the types of its own test tools does not check its tests.
        let is_of_tools =
            |it: &CompileError| it.message.contains("install type definitions") || it.message.starts_with("TS7016");
        let errors: Vec<CompileError> = errors.filter(|it| typed.contains(&&it.file)).collect();
        Ok(if errors.iter().any(is_of_tools) { Vec::new() } else { errors })
    }
}

#[async_trait]
impl Tools for NodeTools {
    fn needs(&self) -> Vec<Dependency> {
        let need = |name: &str| {
            let remedy = match self.manifest.dependencies().contains_key(name) {
                true => format!("Run `npm install` in {}.", self.work_dir.module_folder().display()),
                false => format!("Run `npm install --save-dev {name}` in {}.", self.work_dir.module_folder().display()),
            };
            Dependency { name: name.to_owned(), found: self.version_of(name), is_required: true, remedy }
        };
        let framework = (self.framework != Framework::Node).then(|| self.framework.name());
        framework.into_iter().chain(self.lacks_a_loader().then_some("tsx")).map(need).collect()
    }

    /// Of the test tools, only those that the project asks for count: npm puts those of its libraries beside them.
    fn version_of(&self, library: &str) -> Option<String> {
        let is_own =
            self.manifest.dependencies().contains_key(library) || library == self.framework.name() || library == "tsx";
        let is_rival = ["jest", "vitest", "tape"].contains(&library) && library != self.framework.name();
        let installed: Value = Manifest::read(&self.package(library).filter(|_| is_own && !is_rival)?).ok()?.0;
        installed["version"].as_str().map(str::to_owned)
    }

    async fn start(&mut self, units: &[Unit]) -> Result<Vec<CompileError>> {
        write_hooks(&HOOKS, &self.work_dir.hooks())?;
        if self.work_dir.settings.challenge.is_some() {
            return Ok(Vec::new());
        }
        self.measuring = measuring_tools(self.work_dir.settings.build_timeout, &self.work_dir.settings.events).await?;
        self.ask("errors", texts(units)).await
    }

    async fn check(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>> {
        // A tester has not seen the code's types, and may break them on purpose.
        if plan.settings.challenge.is_some() {
            return Ok(Vec::new());
        }
        let errors: Vec<CompileError> = self.ask("errors", plan.texts()).await?;
        if errors.is_empty() { self.check_types(copy, plan).await } else { Ok(errors) }
    }

    async fn run_plan(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
        self.count(plan.targets).await?;
        let mut suite_run = SuiteRun::default();
        if !plan.files.is_empty() {
            self.needs().iter().try_for_each(Dependency::require)?;
            let mut overlay = self.hooked(plan);
            overlay.extend(
                plan.targets
                    .iter()
                    .filter_map(|it| Some((it.file.clone(), Some(lock(&self.counted).get(&it.file)?.code.clone())))),
            );
            overlay.extend(
                plan.mutant.map(|change| (change.file.clone(), lock(&self.switched).get(&change.file).cloned())),
            );
            copy.show(overlay)?;
            suite_run = self.launch(copy, plan).await?;
        }
        let reached = suite_run.outcomes.values().flat_map(|it| &it.reached).chain(&suite_run.at_load).collect();
        suite_run.files = plan.targets.iter().map(|unit| self.measured(unit, &reached)).collect();
        Ok(suite_run)
    }

    async fn changes(&self, targets: &[Unit]) -> Result<Vec<PendingMutant>> {
        let mut changes = Vec::new();
        for switched in self.ask::<Vec<Switched>>("mutants", texts(targets)).await? {
            lock(&self.switched).insert(switched.file, switched.code);
            changes.extend(switched.changes);
        }
        Ok(changes)
    }

    async fn try_all(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<Option<HashMap<String, MutantResult>>> {
        if self.runs_files_apart() { Ok(None) } else { self.run_stryker(copy, plan).await.map(Some) }
    }
}

pub fn node_program() -> Result<PathBuf> {
    program::find(&["node"], "Node.js 20 or later")
}
