//! Sets up the copy of a Node project for `challenge`.

use std::fs;
use std::path::PathBuf;

use antigen_base::paths::{file_in, folder_of};
use antigen_base::text::is_among;
use antigen_base::{Result, files, pattern};
use antigen_events::unit::Unit;
use antigen_process::program;
use antigen_runner::units::{Failure, FailureKind, Module, Settings};
use antigen_runner::{ChallengeProject, ChallengeSetup, Package, TestStyle, path_variable_for};
use antigen_scripts::{ScriptLanguage, ScriptModule};
use antigen_syntax::{Language, Outline, words_in};
use async_trait::async_trait;
use serde_json::{Map, Value, json};

use crate::manifest::{Framework, Manifest};
use crate::units::{NPM_INSTALL, failure, measuring_tools, node_program};

const WELL_KNOWN: &str = "jest @jest/globals vitest mocha chai expect fast-check supertest tsx";

pub struct NodeSetup {
    project: ChallengeProject,
    language: &'static dyn ScriptLanguage,
    node: PathBuf,
    /// What the project depends on, each with its range.
    declared: Map<String, Value>,
}

/// The one that the tests import, else the project's. `None` is Node's own.
fn framework_of(outline: &Outline, style: &TestStyle) -> Option<Framework> {
    let imports = outline.import_texts().join("\n");
    let named = Framework::imported_by(&imports).filter(|it| *it != Framework::Tape);
    let has_global_expect = outline.names().contains("expect") && !outline.imported_words().contains("expect");
    let unnamed = style.framework.and_then(Framework::named).or(has_global_expect.then_some(Framework::Vitest));
    named.or(unnamed).filter(|_| !imports.contains("node:test"))
}

pub fn test_file(tests: &Outline, unit: &Unit, style: &TestStyle) -> String {
    let is_module = tests.import_texts().iter().any(|import| import.starts_with("import"));
    // Node itself goes by the extension. Jest and Vitest rewrite either kind of import.
    let extension = match framework_of(tests, style) {
        _ if tests.language == Language::TypeScript => "ts",
        Some(Framework::Jest | Framework::Vitest) => "js",
        _ if is_module == style.has_modules => "js",
        _ if is_module => "mjs",
        _ => "cjs",
    };
    let neighbour = style.neighbour.as_deref().unwrap_or_default();
    let kind = if neighbour.contains(".spec.") { "spec" } else { "test" };
    file_in(folder_of(neighbour), &format!("{}.challenge.{kind}.{extension}", unit.file_stem()))
}

impl NodeSetup {
    pub async fn open(project: ChallengeProject, language: &'static dyn ScriptLanguage) -> Result<Self> {
        // A version manager's shim does not work without its variables, so the real program is needed.
        let answer = project.run_tool(&node_program()?, &["-p", "process.execPath"], "run node").await?;
        // A package from a workspace or a path is left out, since its name on npm may belong to someone else.
        let is_published = |(_, range): &(String, Value)| {
            range.as_str().is_some_and(|it| it.starts_with("npm:") || !it.contains([':', '/']))
        };
        let declared = Manifest::read(&project.copy)?.dependencies().into_iter().filter(is_published).collect();
        Ok(Self { project, language, node: answer.lines().last().unwrap_or("node").into(), declared })
    }

    fn folder_of(&self, package: &str) -> Option<PathBuf> {
        let folders = [&self.project.copy, &self.project.scratch].map(|it| it.join("node_modules").join(package));
        folders.into_iter().find(|it| it.is_dir())
    }

    /// Mocha and node:test need it for TypeScript.
    fn needs_tsx(&self, tests: &Outline) -> Result<bool> {
        let is_typed = |file: &String| Language::of(file) == Some(Language::TypeScript) && !file.ends_with(".d.ts");
        Ok(matches!(framework_of(tests, &self.project.style), None | Some(Framework::Mocha))
            && (tests.language == Language::TypeScript
                || antigen_sandbox::copy::files_of(&self.project.copy)?.iter().any(is_typed)))
    }
}

#[async_trait]
impl ChallengeSetup for NodeSetup {
    async fn lacking_package(&mut self, _: &str, tests: &Outline) -> Result<Option<String>> {
        let framework = framework_of(tests, &self.project.style).map(Framework::name);
        let mut needed = framework.into_iter().chain(self.needs_tsx(tests)?.then_some("tsx"));
        Ok(needed.find(|name| self.folder_of(name).is_none()).map(str::to_owned))
    }

    /// `require` gives `undefined` for a name that is not there, and a test that expects any error would pass on it.
    fn mistakes(&self, outline: &Outline, code: &[Unit]) -> Vec<Failure> {
        let is_known = |name: &str| code.iter().any(|it| words_in(&it.source).any(|own| own == name));
        let own = outline
            .import_texts()
            .into_iter()
            .filter(|it| pattern!(r#"['"]\.[^'"]*"#).find(it).is_some_and(|it| !it.as_str().ends_with(".json")));
        let unknown = |import: &str| {
            let listed = pattern!(r"\{([^}]*)\}").captures(import)?.extract::<1>().1[0];
            let mut names = listed.split(',').filter_map(|entry| words_in(entry).find(|word| *word != "type"));
            let failure = Failure::new(
                FailureKind::Mistake,
                format!("The code has no export '{}'", names.find(|name| !is_known(name))?),
            );
            Some(Failure {
                line: Some(outline.source[..outline.source.find(import)?].matches('\n').count() as u32 + 1),
                ..failure
            })
        };
        own.filter_map(unknown).collect()
    }

    /// The copy's test script is what tells a module its framework.
    async fn modules(&mut self, tests: &Outline, mut settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        if settings.challenge.is_none() {
            measuring_tools(self.project.build_timeout, &self.project.events).await?;
        }
        let framework = framework_of(tests, &self.project.style);
        let mut script = String::from(match framework {
            Some(Framework::Vitest) => "vitest --globals",
            Some(Framework::Jest) if self.project.style.has_modules => "node --experimental-vm-modules jest",
            Some(other) => other.name(),
            None => "node --globals --test",
        });
        if let Some((framework, limits)) = framework.zip(settings.challenge) {
            let option = if framework == Framework::Mocha { "--timeout" } else { "--testTimeout" };
            script += &format!(" {option} {}", limits.time.as_millis());
        }
        script.extend(self.needs_tsx(tests)?.then_some(" --import tsx"));
        let mut manifest = Manifest::read(&self.project.copy)?.0.as_object().cloned().unwrap_or_default();
        manifest.insert("scripts".to_owned(), json!({"test": script}));
        files::write(&self.project.copy.join("package.json"), json!(manifest).to_string())?;
        settings.variables.push(path_variable_for(&self.node));
        ScriptModule::discover(&[self.language], &settings)
    }

    fn missing_package(&self, error: &str) -> Option<String> {
        let name = pattern!(r"^(@[\w.-]+/)?\w[\w.-]*").find(failure::missing_module(error)?)?.as_str();
        (!self.project.copy.join(name).exists() && Language::of(name).is_none()).then(|| name.to_owned())
    }

    fn identify(&self, missing: &str) -> Package {
        let is_trusted = self.declared.contains_key(missing) || is_among(missing, WELL_KNOWN);
        Package { requirement: missing.to_owned(), is_trusted }
    }

    /// Node looks in the folder above the copy too. If one of the project's own is missing, so are the others.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        let scratch = &self.project.scratch;
        let mut wanted = Manifest::read(scratch)?.dependencies();
        if self.declared.contains_key(requirement) {
            wanted.extend(self.declared.clone().into_iter().filter(|(name, _)| self.folder_of(name).is_none()));
        }
        wanted.entry(requirement).or_insert(json!("*"));
        files::write(&scratch.join("package.json"), json!({"private": true, "dependencies": wanted}).to_string())?;
        let _ = fs::copy(self.project.copy.join(".npmrc"), scratch.join(".npmrc"));
        let folder = scratch.to_string_lossy();
        let options = [&NPM_INSTALL[..], &[&folder]].concat();
        self.project
            .run_tool(&program::find(&["npm"], "npm")?, &options, &format!("install {requirement}"))
            .await
            .map(drop)
    }
}
