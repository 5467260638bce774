//! Vitest, Jest, Mocha, or Node's own runner.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files, pattern};
use antigen_process::program::finish;
use antigen_runner::units::{Module, Settings};
use antigen_scripts::node::results::{Report, TestReport};
use antigen_scripts::node::{Framework, Manifest, measuring_tools, node_program};
use antigen_syntax::Language;
use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{Failure, Kind, Outcome, Runner, START_TIME, SuiteRun, path_with, program, script_modules, tool};
use crate::outline::{Outline, words_in};
use crate::packages::Package;
use crate::{ChallengeWorkspace, Discovery};

const REPORTER: &str = include_str!("../../hooks/reporter.cjs");
const WELL_KNOWN: &str = "jest @jest/globals vitest mocha chai expect fast-check supertest tsx";

pub struct Node<'a> {
    workspace: &'a ChallengeWorkspace,
    node: PathBuf,
    /// What the project depends on, each with its range.
    declared: Map<String, Value>,
}

/// The one that the tests import, else the project's. `None` is Node's own.
pub fn framework_of(outline: &Outline, discovery: &Discovery) -> Option<Framework> {
    let imports = outline.import_texts().join("\n");
    let named = Framework::imported_by(&imports).filter(|it| *it != Framework::Tape);
    let has_global_expect = outline.names().contains("expect") && !outline.imported_words().contains("expect");
    let unnamed = discovery.framework.or(has_global_expect.then_some(Framework::Vitest));
    named.or(unnamed).filter(|_| !imports.contains("node:test"))
}

impl<'a> Node<'a> {
    pub async fn open(workspace: &'a ChallengeWorkspace) -> Result<Self> {
        // A version manager's shim is lost without its variables.
        let asked = ["-p", "process.execPath"];
        let answer = tool(workspace, node_program()?, &asked, "run node").await?;
        let node = answer.lines().last().unwrap_or("node");
        // One from a workspace or a path may be a stranger's on npm.
        let is_published = |(_, range): &(String, Value)| {
            range.as_str().is_some_and(|it| it.starts_with("npm:") || !it.contains([':', '/']))
        };
        let declared = Manifest::read(&workspace.copy)?.dependencies().into_iter().filter(is_published).collect();
        files::write(&workspace.scratch().join("reporter.cjs"), REPORTER)?;
        Ok(Self { workspace, node: node.into(), declared })
    }

    fn folder_of(&self, package: &str) -> Option<PathBuf> {
        let places = [&self.workspace.copy, self.workspace.scratch()].map(|it| it.join("node_modules").join(package));
        places.into_iter().find(|it| it.is_dir())
    }

    fn path(&self) -> (String, OsString) {
        ("PATH".to_owned(), path_with(self.node.parent().map(Path::to_owned)))
    }

    /// What follows `node`, or else the package that is missing.
    fn arguments(&self, file: &str, outline: &Outline, report: &str) -> Result<Vec<String>, &'static str> {
        let (discovery, limit) = (&self.workspace.settings.discovery, self.workspace.limits.time.as_millis());
        let (framework, reporter) =
            (framework_of(outline, discovery), self.workspace.scratch().join("reporter.cjs").display().to_string());
        let script = |package: &'static str, script: &str| {
            Ok::<_, &'static str>(self.folder_of(package).ok_or(package)?.join(script).display().to_string())
        };
        let has_types = self.workspace.code.get().is_some_and(|code| {
            code.used_by(outline).iter().any(|it| Language::of(&it.file) == Some(Language::TypeScript))
        });
        let mut words: Vec<String> = Vec::new();
        if matches!(framework, None | Some(Framework::Mocha)) && (has_types || outline.language == Language::TypeScript)
        {
            words.extend(script("tsx", "").map(|_| "--import=tsx".to_owned()).map(|it| [it])?);
        }
        words.extend(match framework {
            None | Some(Framework::Node | Framework::Tape) => {
                vec![format!("--require={reporter}"), "--test-reporter=../reporter.cjs".to_owned()]
            }
            Some(Framework::Mocha) => {
                let options = [
                    "--exit".into(),
                    "--no-bail".into(),
                    format!("--timeout={limit}"),
                    format!("--reporter={reporter}"),
                ];
                [script("mocha", "bin/_mocha")?].into_iter().chain(options).collect()
            }
            Some(Framework::Jest) => {
                let modules = discovery.has_modules.then(|| "--experimental-vm-modules".to_owned());
                let options = "--json --runInBand --forceExit --coverage=false --bail=0 --no-watchman"
                    .split(' ')
                    .map(String::from);
                let own =
                    [format!("--testTimeout={limit}"), format!("--outputFile={report}"), "--runTestsByPath".to_owned()];
                modules.into_iter().chain([script("jest", "bin/jest.js")?]).chain(options).chain(own).collect()
            }
            Some(Framework::Vitest) => {
                let options =
                    "run --globals --reporter=json --coverage.enabled=false --bail=0".split(' ').map(String::from);
                let own = [format!("--testTimeout={limit}"), format!("--outputFile={report}")];
                [script("vitest", "vitest.mjs")?].into_iter().chain(options).chain(own).collect::<Vec<_>>()
            }
        });
        Ok([words, vec![file.to_owned()]].concat())
    }

    /// `require` gives `undefined` for a name that is not there, and a test that expects any error would pass on it.
    fn unknown_names(&self, outline: &Outline) -> Vec<Failure> {
        let is_known = |name: &str| {
            self.workspace
                .code
                .get()
                .is_some_and(|code| code.units.iter().any(|it| words_in(&it.source).any(|own| own == name)))
        };
        let own = outline
            .import_texts()
            .into_iter()
            .filter(|it| pattern!(r#"['"]\.[^'"]*"#).find(it).is_some_and(|it| !it.as_str().ends_with(".json")));
        let unknown = |import: &str| {
            let listed = pattern!(r"\{([^}]*)\}").captures(import)?.extract::<1>().1[0];
            let mut names = listed.split(',').filter_map(|entry| words_in(entry).find(|word| *word != "type"));
            let failure = Failure::new(
                Kind::Unbound,
                format!("The code has no export '{}'", names.find(|name| !is_known(name))?),
            );
            Some(Failure {
                line: Some(outline.source[..outline.source.find(import)?].matches('\n').count() as u32 + 1),
                ..failure
            })
        };
        own.filter_map(unknown).collect()
    }

    /// Goes by the words of an error, and by whether its stack passes through the code.
    fn failure(&self, text: &str, file: &str, is_of_loading: bool) -> Failure {
        let text = antigen_base::text::without_colours(text).replace('\\', "/");
        let text = antigen_scripts::copy::without_folder(&text, &self.workspace.copy);
        let frames = pattern!(
            r"(?m)^(?:\s*at (?:.*\()?|\s*❯ (?:\S+ )?|SyntaxError: )?([^\s():][^():\n]*\.[cm]?[jt]sx?)(?::|: .*\()(\d+)"
        )
        .captures_iter(&text);
        let frames: Vec<(&str, u32)> =
            frames.filter_map(|it| Some((it.get(1)?.as_str(), it[2].parse().ok()?))).collect();
        let is_code =
            |name: &str| self.workspace.code.get().is_some_and(|code| code.units.iter().any(|unit| unit.file == name));
        let in_code = frames.iter().find(|(name, _)| is_code(name));
        let message = gist(&text, is_of_loading);
        let missing =
            pattern!(r#"(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+)"#)
                .captures(&text);
        let importer =
            pattern!(r#"(?:imported from|' from|" from|Require stack:\s*-|\) in) ['"]?([^\s'"]+?)['".]*(?:\s|$)"#)
                .captures(&text);
        let is_by_code = missing.is_some() && importer.is_some_and(|it| is_code(&it[1]));
        let is_of_a_name = pattern!(
            r"is not (a function|a constructor|defined|iterable)|Cannot read propert|cannot be invoked without|does not provide an export|Promise ?\{"
        );
        let is_check = pattern!(r"^(AssertionError|Error: expect\(|JestAssertionError)").is_match(&message);
        let kind = match in_code {
            _ if pattern!(
                r"Exceeded timeout of|[Tt]imed out in \d|Timeout of \d+ms|Promise resolution is still pending"
            )
            .is_match(&message) =>
            {
                Kind::Died
            }
            None if is_by_code => Kind::Raised,
            None if is_of_a_name.is_match(&text) => Kind::Unbound,
            _ if is_check && !is_of_loading && in_code.is_none_or(|_| !text.contains("is not defined")) => Kind::Check,
            // A module that is loaded the wrong way fails in the code, through no fault of its own.
            Some(_)
                if pattern!(
                    r"Cannot use import statement|Unexpected token 'export'|ERR_REQUIRE_|not defined in ES module"
                )
                .is_match(&text) =>
            {
                Kind::Unbound
            }
            Some(_) => Kind::Raised,
            None => Kind::Unbound,
        };
        let place = in_code.filter(|_| kind == Kind::Raised).map(|(name, line)| format!(" ({name}:{line})"));
        let package = missing.and_then(|it| pattern!(r"^(@[\w.-]+/)?\w[\w.-]*").find(it.get(1)?.as_str()));
        let package = package
            .map(|it| it.as_str().to_owned())
            .filter(|it| !self.workspace.copy.join(it).exists() && Language::of(it).is_none());
        Failure {
            line: frames.iter().rfind(|(name, _)| *name == file).map(|(_, line)| *line),
            missing: package,
            ..Failure::new(kind, message + &place.unwrap_or_default())
        }
    }
}

/// An error's own words, with no stack and no excerpt of source.
fn gist(text: &str, is_of_loading: bool) -> String {
    let start = pattern!(r"(?m)^\s*(\w*Error\b|Cannot find|.*\berror\b ?TS\d)").find(text).filter(|_| is_of_loading);
    let lines = text[start.map_or(0, |it| it.start())..].trim().lines();
    let words = lines.take_while(|line| !pattern!(r"^\s*(at |>? *\d+ \||Require stack)").is_match(line));
    let words: Vec<&str> = words.filter(|line| !line.trim().is_empty()).collect();
    words[..words.len().min(if is_of_loading { 1 } else { 12 })].join("\n")
}

#[async_trait]
impl Runner for Node<'_> {
    async fn run(&mut self, file: &str, outline: &Outline) -> Result<SuiteRun> {
        let (workspace, report, unknown) =
            (self.workspace, self.workspace.scratch().join("report.json"), self.unknown_names(outline));
        if !unknown.is_empty() {
            return Ok(SuiteRun::Unloadable(unknown));
        }
        let _ = fs::remove_file(&report);
        let mut command = Command::new(&self.node);
        command.current_dir(&workspace.copy).envs([self.path()]).env("CI", "true");
        match self.arguments(file, outline, &report.to_string_lossy()) {
            Ok(arguments) => command.args(arguments),
            Err(package) => return Ok(SuiteRun::lacking(package)),
        };
        let framework = framework_of(outline, &workspace.settings.discovery);
        command.env("ANTIGEN_REPORT", &report).env("ANTIGEN_FRAMEWORK", framework.map_or("node", Framework::name));
        let is_slow_to_start = matches!(framework, Some(Framework::Jest | Framework::Vitest));
        let ended = finish(
            workspace.confined(command)?,
            workspace.limits.time + START_TIME * if is_slow_to_start { 4 } else { 1 },
        )
        .await?;
        let report = fs::read(&report).ok().and_then(|it| serde_json::from_slice::<Report>(&it).ok());
        let report = report.and_then(|it| it.test_results.into_iter().next());
        let has_error = pattern!(r"(?m)^\s*(Exception during run: )?\w*Error\b").is_match(&ended.output);
        let outcome = |test: TestReport| {
            let text = test.failure_messages.unwrap_or_default().into_iter().next().unwrap_or_default();
            let failure = (test.status == "failed")
                .then(|| Failure { compared: test.compared, ..self.failure(&text, file, false) });
            (failure.is_some() || test.status == "passed")
                .then_some(Outcome { name: test.full_name.trim().to_owned(), failure })
        };
        Ok(match report {
            Some(report) if report.assertion_results.iter().any(|it| it.status != "pending") => {
                SuiteRun::Ran(report.assertion_results.into_iter().filter_map(outcome).collect())
            }
            _ if outline.tests.is_empty() && (ended.is_success() || report.is_some()) => SuiteRun::Ran(Vec::new()),
            Some(report) if !report.message.is_empty() => {
                SuiteRun::Unloadable(vec![self.failure(&report.message, file, true)])
            }
            _ if ended.status.is_some_and(|it| it.code() == Some(1))
                && has_error
                && !ended.output.contains("Worker") =>
            {
                SuiteRun::Unloadable(vec![self.failure(
                    &ended.output.replace("Exception during run: ", ""),
                    file,
                    true,
                )])
            }
            _ => SuiteRun::Died(Failure::of_crash(&ended, workspace)),
        })
    }

    fn identify(&self, missing: &str) -> Package {
        let is_trusted = self.declared.contains_key(missing) || WELL_KNOWN.split(' ').any(|known| known == missing);
        Package { requirement: missing.to_owned(), is_trusted }
    }

    /// Node looks in the folder above the copy too. If one of the project's own is missing, so are the others.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        let scratch = self.workspace.scratch();
        let mut wanted = Manifest::read(scratch)?.dependencies();
        if self.declared.contains_key(requirement) {
            wanted.extend(self.declared.clone().into_iter().filter(|(name, _)| self.folder_of(name).is_none()));
        }
        wanted.entry(requirement).or_insert(json!("*"));
        files::write(&scratch.join("package.json"), json!({"private": true, "dependencies": wanted}).to_string())?;
        let _ = fs::copy(self.workspace.copy.join(".npmrc"), scratch.join(".npmrc"));
        let options = [
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
            "--prefix",
            &scratch.to_string_lossy(),
        ];
        tool(self.workspace, program(&["npm"], "npm")?, &options, &format!("install {requirement}")).await.map(drop)
    }

    /// The copy's test script is what tells it the framework.
    async fn modules(&mut self, passing: &Outline, mut for_modules: Settings) -> Result<Vec<Box<dyn Module>>> {
        let settings = &self.workspace.settings;
        measuring_tools(settings.build_timeout, &settings.events).await?;
        let script = match framework_of(passing, &settings.discovery) {
            Some(Framework::Vitest) => "vitest --globals",
            Some(Framework::Jest) if settings.discovery.has_modules => "node --experimental-vm-modules jest",
            Some(other) => other.name(),
            None => "node --globals --test",
        };
        let mut manifest = Manifest::read(&self.workspace.copy)?.0.as_object().cloned().unwrap_or_default();
        manifest.insert("scripts".to_owned(), json!({"test": script}));
        files::write(&self.workspace.copy.join("package.json"), json!(manifest).to_string())?;
        for_modules.variables.push(self.path());
        script_modules(&for_modules)
    }
}
