//! Starts each framework, with Antigen's hook in its test files.

use std::fs;
use std::path::Path;

use antigen_base::paths::file_in;
use antigen_base::{Result, pattern};
use antigen_events::TestName;
use antigen_runner::units::{Failure, FailureKind};
use antigen_scripts::{Copy, Journal, Overlay, Plan, SuiteRun, test_name};
use serde_json::json;
use tokio::process::Command;

use super::results::Report;
use super::{Framework, NodeTools, failure, node_program};

/// It passes any type check, and finds the hook from inside Jest's sandbox too.
const HOOK: &str = r#"Function("return process.antigen")()"#;
const NODE_TEST_NAMES: [&str; 10] =
    ["test", "it", "describe", "suite", "before", "after", "beforeEach", "afterEach", "mock", "snapshot"];

impl NodeTools {
    /// tape and node:test are libraries, so each test file is a program of its own.
    pub(super) fn runs_files_apart(&self) -> bool {
        matches!(self.framework, Framework::Tape | Framework::Node)
    }

    /// Whether the project has TypeScript, and neither its test script nor Mocha's settings name a loader for it.
    pub(super) fn lacks_a_loader(&self) -> bool {
        let has_settings = fs::read_dir(self.work_dir.module_folder())
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.file_name().to_string_lossy().starts_with(".mocharc"));
        let has_loader = self.script.values(&["--require", "-r", "--import", "--loader"]).next().is_some()
            || self.script.has("--experimental-strip-types");
        self.has_types
            && !self.finds_tests_anywhere()
            && !has_loader
            && !has_settings
            && self.manifest.0["mocha"].is_null()
    }

    /// The test files with the hook in them. No line moves, so that a failure's location stays true.
    pub(super) fn hooked(&self, plan: &Plan) -> Overlay {
        let hooked = |file: &str, text: &str| match self.framework {
            Framework::Jest | Framework::Mocha => {
                format!("{text}\n;{HOOK}.{}(globalThis, {});\n", self.framework.name(), json!(file))
            }
            Framework::Vitest => {
                let globals =
                    if self.script.has("--globals") { "Object.assign(globalThis, antigenVitest); " } else { "" };
                format!(
                    "{globals}{text}\n;import * as antigenVitest from \"vitest\"; {HOOK}.vitest(globalThis, {}, antigenVitest);\n",
                    json!(file)
                )
            }
            Framework::Tape | Framework::Node => {
                let globals = if self.script.has("--globals") {
                    format!("Object.assign(globalThis, {HOOK}.nodeTest); ")
                } else {
                    String::new()
                };
                globals
                    + &pattern!(r#"((?:from|require\()\s*['"])(?:node:(test)|(tape))(['"])"#)
                        .replace_all(text, "${1}antigen-$2$3$4")
            }
        };
        let mut overlay: Overlay =
            plan.tests.iter().map(|(file, text)| (file.clone(), text.as_ref().map(|it| hooked(file, it)))).collect();
        if self.runs_files_apart() {
            // `import` finds the names of a CommonJS module in its text.
            let names: String = NODE_TEST_NAMES.iter().map(|name| format!("0 && (exports.{name} = 0);\n")).collect();
            let stand_ins = [
                ("antigen-test", format!("module.exports = process.antigen.nodeTest;\n{names}")),
                ("antigen-tape", format!("module.exports = process.antigen.tape(require(\"tape\"));\n{names}")),
                ("antigen-reporter", "module.exports = process.antigen.nodeReporter;\n".to_owned()),
            ];
            let location = |name: &str| file_in(&self.work_dir.folder, &format!("node_modules/{name}/index.js"));
            overlay.extend(stand_ins.map(|(name, text)| (location(name), Some(text))));
        }
        overlay
    }

    /// Node in the module's folder, with the hook in every process that it starts.
    pub(super) fn node(&self, copy: &Copy) -> Result<Command> {
        node_program()?;
        // It is looked up on the PATH that the tests are given.
        let (mut command, settings) = (Command::new("node"), &self.work_dir.settings);
        let of_script = self.script.variables.iter().find(|(name, _)| name == "NODE_OPTIONS").map(|(_, it)| it.clone());
        let mut options =
            vec![of_script.or_else(|| settings.variable("NODE_OPTIONS")?.into_string().ok()).unwrap_or_default()];
        options.push(format!(
            "--require {}",
            json!(self.hook(if self.runs_files_apart() { "small-frameworks.cjs" } else { "frameworks.cjs" }))
        ));
        options.extend(self.script.has("--experimental-vm-modules").then(|| "--experimental-vm-modules".to_owned()));
        if self.framework == Framework::Mocha {
            options.extend(self.script.values(&["--import"]).map(|it| format!("--import={it}")));
            options.extend(self.script.values(&["--loader"]).map(|it| format!("--loader={it}")));
            options.extend(self.lacks_a_loader().then(|| "--import=tsx".to_owned()));
        }
        command.current_dir(self.work_dir.within(&copy.root)).envs(self.script.variables.iter().cloned());
        // With CI set, no framework writes a missing snapshot and lets the test pass.
        command.env("NODE_OPTIONS", options.join(" ").trim()).env("CI", "true").env_remove("NODE_TEST_CONTEXT");
        Ok(command)
    }

    fn command(&self, copy: &Copy, plan: &Plan, report: &Path) -> Result<Command> {
        let mut command = self.node(copy)?;
        let script = |name: &str| self.package(self.framework.name()).unwrap_or_default().join(name);
        let is_for_node = |name: &str| ["--import", "--loader", "--experimental-vm-modules"].contains(&name);
        let own = self.script.options.iter().filter(|(name, _)| self.runs_files_apart() || !is_for_node(name));
        let own = own.flat_map(|(name, value)| [name].into_iter().chain(value));
        match self.framework {
            Framework::Jest => command
                .arg(script("bin/jest.js"))
                .args(own)
                .args([
                    "--json",
                    "--runInBand",
                    "--forceExit",
                    "--coverage=false",
                    "--bail=0",
                    "--no-watchman",
                    "--passWithNoTests",
                ])
                .args([
                    format!("--outputFile={}", report.display()),
                    format!("--cacheDirectory={}", copy.beside("jest").display()),
                ])
                .arg("--runTestsByPath"),
            Framework::Vitest => command
                .arg(script("vitest.mjs"))
                .arg("run")
                .args(own)
                .args([
                    "--reporter=json",
                    "--reporter=dot",
                    "--no-file-parallelism",
                    "--coverage.enabled=false",
                    "--bail=0",
                    "--passWithNoTests",
                ])
                .arg(format!("--outputFile.json={}", report.display())),
            Framework::Mocha => command
                .arg(script("bin/_mocha"))
                .args(own)
                .args(["--exit", "--no-bail", "--no-parallel", "--reporter"])
                .arg(self.hook("frameworks.cjs")),
            Framework::Tape | Framework::Node => command
                .args(own.filter(|word| *word != "--globals"))
                .args(self.lacks_a_loader().then_some("--import=tsx"))
                .arg("--test-reporter=antigen-reporter"),
        };
        command.args(plan.files.iter().map(|file| copy.root.join(file)));
        command.envs(plan.mutant.map(|change| ("__STRYKER_ACTIVE_MUTANT__", &change.switch)));
        Ok(command)
    }

    pub(super) async fn launch(&self, copy: &Copy, plan: &Plan<'_>) -> Result<SuiteRun> {
        let of_file = |file: &String| Plan { files: vec![file.clone()], ..plan.clone() };
        let parts: Vec<Plan> = match &plan.only {
            _ if !self.runs_files_apart() => vec![plan.clone()],
            Some(only) if plan.is_apart => only
                .iter()
                .filter(|it| plan.admits(it) && plan.files.contains(&it.class))
                .map(|it| plan.of_only(vec![it.clone()]))
                .collect(),
            _ => plan.files.iter().map(of_file).collect(),
        };
        let (mut suite_run, report) = (SuiteRun::default(), copy.beside("report.json"));
        for part in parts {
            let _ = fs::remove_file(&report);
            let (mut journal, ended) = Journal::run(self.command(copy, &part, &report)?, copy, &part).await?;
            if let Some(report) = fs::read(&report).ok().and_then(|it| serde_json::from_slice(&it).ok()) {
                // Vitest reports even when its worker has died in a test.
                journal.is_done = !journal.is_in_a_test();
                add(report, copy, &mut journal.suite_run);
            }
            suite_run.absorb(failure::explained(journal.close(&ended, &part), &ended.output, plan.code));
            if suite_run.ends(plan) {
                break;
            }
        }
        Ok(suite_run)
    }
}

fn add(report: Report, copy: &Copy, suite_run: &mut SuiteRun) {
    for results in report.test_results {
        let file = copy.tidy(&results.name.replace('/', std::path::MAIN_SEPARATOR_STR)).replace('\\', "/");
        let failure = |text: &str| Failure::new(FailureKind::Unclear, copy.tidy(text));
        let has_failure = results.assertion_results.iter().any(|test| test.status == "failed");
        if results.status == "failed"
            && !has_failure
            && !pattern!("No test (suite )?found|must contain at least one test").is_match(&results.message)
        {
            suite_run.fail(test_name(&file, ""), failure(&results.message));
        }
        for test in results.assertion_results {
            let name: TestName = test_name(&file, &[test.ancestor_titles, vec![test.title]].concat().join(" > "));
            match test.status.as_str() {
                "passed" => _ = suite_run.outcomes.entry(name).or_default(),
                "failed" => suite_run.fail(name, failure(&test.failure_messages.unwrap_or_default().join("\n"))),
                _ => {}
            }
        }
    }
}
