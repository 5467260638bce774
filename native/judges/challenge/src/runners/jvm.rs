//! Java and Kotlin. The build is asked about the copy, and the module of `unit` then compiles and runs the tests.

use std::fs;

use antigen_base::{Error, Result, Suite, files, pattern};
use antigen_events::{CompileError, Feedback};
use antigen_jvm::{BuildTool, Facts, JvmModule, Purpose, declaration, version_of};
use antigen_runner::units::{FailureKind, Module, Order, SHARE_OF_ONE_TEST, Settings, SideEffect, TestRun};
use async_trait::async_trait;

use super::{Failure, Kind, Outcome, Runner, SuiteRun};
use crate::ChallengeWorkspace;
use crate::outline::Outline;
use crate::packages::Package;

/// Each with the jar that shows it to be there, and the import that calls for it.
const WELL_KNOWN: [(&str, &str, &str); 4] = [
    ("org.junit.jupiter:junit-jupiter:5.14.5", "junit-jupiter-api", "org.junit.jupiter"),
    ("org.junit.jupiter:junit-jupiter-params:5.14.5", "junit-jupiter-params", "org.junit.jupiter.params"),
    ("org.assertj:assertj-core:3.27.7", "assertj-core", "org.assertj"),
    ("org.jetbrains.kotlin:kotlin-test-junit5:2.0.21", "kotlin-test", "kotlin.test"),
];

pub struct Jvm<'a> {
    workspace: &'a ChallengeWorkspace,
    /// Of the module that has the tests. `None` until the build is asked, and after it changes.
    facts: Option<Facts>,
    /// What the build lacks even so is not asked for again.
    added: Vec<String>,
    side_effects: Vec<SideEffect>,
}

impl<'a> Jvm<'a> {
    pub fn new(workspace: &'a ChallengeWorkspace) -> Self {
        Self { workspace, facts: None, added: Vec::new(), side_effects: Vec::new() }
    }

    /// The build must not see the tests: it would stop at the first that does not bind.
    async fn facts(&mut self, file: &str) -> Result<Facts> {
        if let Some(facts) = &self.facts {
            return Ok(facts.clone());
        }
        let (workspace, place) = (self.workspace, self.workspace.copy.join(file));
        let _ = fs::remove_file(&place);
        if BuildTool::of(&workspace.copy).is_none() {
            return Err(Error::bad_input(format!(
                "{} has no build.gradle(.kts) and no pom.xml",
                workspace.settings.project.display()
            ))
            .hint("Point --project at the top of a Gradle or Maven build."));
        }
        let all = BuildTool::ask(
            &workspace.copy,
            Purpose::Units,
            workspace.settings.build_timeout,
            &workspace.settings.events,
        )
        .await?;
        let own =
            all.into_iter().filter(|it| place.starts_with(it.folder())).max_by_key(|it| it.folder().as_os_str().len());
        let mut facts = own.ok_or_else(|| {
            Error::bad_input(format!("No module of the build holds {file}"))
                .hint("Point --project at the top of the build.")
        })?;
        facts.jvm_args.push(format!("-Xmx{}m", workspace.limits.memory_mb));
        // What the test task sets may come from variables that the user has not named.
        facts.environment.clear();
        facts.test_classes.clear();
        Ok(self.facts.insert(facts).clone())
    }
}

#[async_trait]
impl Runner for Jvm<'_> {
    async fn run(&mut self, file: &str, outline: &Outline) -> Result<SuiteRun> {
        let (workspace, facts) = (self.workspace, self.facts(file).await?);
        let imports = outline.import_texts().join("\n");
        let is_lacking = |(name, jar, import): &(&str, &str, &str)| {
            imports.contains(import)
                && version_of(jar, &facts.compile_classpath).is_none()
                && !self.added.iter().any(|it| it == name)
        };
        if let Some((coordinates, ..)) = WELL_KNOWN.into_iter().find(is_lacking) {
            return Ok(SuiteRun::lacking(coordinates));
        }
        let _ = fs::remove_file(workspace.copy.join(file));
        let mut settings = workspace.for_modules(workspace.limits.time * SHARE_OF_ONE_TEST);
        settings.sandbox.records_reads = true;
        let mut module = JvmModule::open(vec![facts], &settings).await?.swap_remove(0);
        let errors = module.prepare().await?;
        if !errors.is_empty() {
            return Ok(SuiteRun::Unloadable(
                errors.iter().map(|it| Failure::new(Kind::Raised, it.to_string())).collect(),
            ));
        }
        let unbound =
            |error: CompileError| Failure { line: Some(error.line), ..Failure::new(Kind::Unbound, error.message) };
        match module.compile(&Suite::from_iter([(file, &outline.source)]), &[]).await? {
            Ok(build) => {
                let run = build.run(Order::Usual { except: &[] }).await?;
                self.side_effects.extend(run.side_effects);
                Ok(SuiteRun::Ran(run.tests.into_iter().map(outcome).collect()))
            }
            Err(Feedback::CompileErrors(errors)) => Ok(SuiteRun::Unloadable(errors.into_iter().map(unbound).collect())),
            Err(_) => Err(Error::unavailable("The tests could not be compiled")),
        }
    }

    fn identify(&self, missing: &str) -> Package {
        Package { requirement: missing.to_owned(), is_trusted: WELL_KNOWN.iter().any(|(name, ..)| *name == missing) }
    }

    /// Only the copy's build file changes.
    async fn install(&mut self, requirement: &str) -> Result<()> {
        let coordinates = <[&str; 3]>::try_from(requirement.split(':').collect::<Vec<_>>());
        let (Some(facts), Ok(coordinates)) = (self.facts.take(), coordinates) else { return Ok(()) };
        self.added.push(requirement.to_owned());
        let (lines, build) =
            (declaration(coordinates, facts.tool()), fs::read_to_string(&facts.build_file).unwrap_or_default());
        let changed = match facts.tool() {
            BuildTool::Gradle => {
                let lines = lines.replace("testImplementation(", "add(\"testImplementation\", ");
                format!(
                    "{build}\ndependencies {{\n{lines}}}\n{}",
                    if build.contains("repositories") { "" } else { "repositories { mavenCentral() }\n" }
                )
            }
            BuildTool::Maven => with_dependency(&build, &lines),
        };
        files::write(&facts.build_file, changed)
    }

    async fn modules(&mut self, _: &Outline, settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        let modules = JvmModule::open(self.facts.iter().cloned().collect(), &settings).await?;
        Ok(modules.into_iter().map(|it| Box::new(it) as Box<dyn Module>).collect())
    }

    fn take_side_effects(&mut self) -> Vec<SideEffect> {
        std::mem::take(&mut self.side_effects)
    }
}

/// Plugins, profiles and the management section have lists of the same name.
fn with_dependency(pom: &str, dependency: &str) -> String {
    let others = pattern!(
        r"(?s)<!--.*?-->|<dependencyManagement>.*?</dependencyManagement>|<build>.*?</build>|<profiles>.*?</profiles>|<dependencies>"
    );
    match others.find_iter(pom).find(|it| it.as_str() == "<dependencies>") {
        Some(list) => format!("{}{dependency}{}", &pom[..list.end()], &pom[list.end()..]),
        None => pom.replace("</project>", &format!("<dependencies>{dependency}</dependencies></project>")),
    }
}

/// The compiler has bound every name, so what fails at run time is the code, unless it is JUnit or reflection.
fn outcome(test: TestRun) -> Outcome {
    let failure = test.failure.map(|failure| {
        let message = failure.message;
        let thrown = message.split([':', '\n']).next().unwrap_or_default();
        let kind = match thrown {
            _ if test.failure_kind == FailureKind::Crash => Kind::Died,
            _ if test.failure_kind == FailureKind::Blocked => Kind::Unsure,
            _ if pattern!(r"Assertion|opentest4j|Comparison").is_match(thrown) => Kind::Check,
            _ if pattern!(r"^org\.junit\.|NoSuch(Method|Field)|ClassNotFound|NoClassDef|IllegalAccess")
                .is_match(thrown) =>
            {
                Kind::Unbound
            }
            _ => Kind::Raised,
        };
        Failure::new(kind, message)
    });
    Outcome { name: test.name.method, failure }
}
