//! Asks a Maven build: for each module's classpath, and for the effective POM that says how Surefire runs.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, SourceText, files};
use roxmltree::Document;
use tokio::process::Command;

use super::facts::version_of;
use super::pom::MavenModule;
use super::pom_values::Properties;
use super::{Answer, Purpose, Question, UNIT_TOOLS, pom};

const CLASSPATH_GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
const HELP_PLUGIN: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1";
/// Each writes a file of its own name.
const HELP_GOALS: [&str; 3] = ["effective-pom", "evaluate", "system"];
/// The properties with which Antigen asks. They are not the user's.
const OWN_PROPERTIES: [&str; 4] = ["output", "expression", "mdep.outputFile", "maven.main.skip"];
/// It holds the class that matches Surefire's patterns.
const SUREFIRE_API: &str = "org.apache.maven.surefire:surefire-api:3.5.4";
const TESTNG_ENGINE: &str = "org.junit.support:testng-engine:1.0.6";
const WITHOUT_TESTS: &str = "process-test-resources";
const CLASSPATH_FILE: &str = "antigen/classpath.txt";
/// For a project that has JUnit 4 alone.
const USUAL_PLATFORM: &str = "1.14.5";

pub async fn ask(question: &Question<'_>) -> Result<Answer> {
    let Question { project, purpose, scratch, .. } = *question;
    let root = project.ancestors().take_while(|folder| is_part_of_build(folder, project)).last().unwrap_or(project);
    let [effective, user_properties, system_properties] = HELP_GOALS.map(|goal| scratch.join(goal));
    let build = async |phase: &[&str]| {
        let mut command = maven(question, root)?;
        command.args(phase).arg(CLASSPATH_GOAL).args(HELP_GOALS.map(|goal| format!("{HELP_PLUGIN}:{goal}")));
        command
            .arg("-Dexpression=session.userProperties")
            .arg(format!("-Doutput={}", scratch.join("${mojo.goal}").display()));
        command.arg(format!("-Dmdep.outputFile=${{project.build.directory}}/{CLASSPATH_FILE}"));
        question.run(command, &format!("mvn {}", phase[0])).await
    };
    let (mut built, mut is_broken) = (purpose, false);
    if let Err(error) = build(&[if purpose == Purpose::Writing { WITHOUT_TESTS } else { "test-compile" }]).await {
        if purpose != Purpose::Units {
            return Err(error);
        }
        // What Maven cannot compile is left to Antigen, which does without the files that are to blame.
        (built, is_broken) = (Purpose::Writing, build(&[WITHOUT_TESTS]).await.is_err());
        if is_broken {
            build(&[WITHOUT_TESTS, "-Dmaven.main.skip=true"]).await.map_err(|_| error)?;
        }
    }

    let mut properties = Properties::read(&user_properties, &system_properties)?;
    properties.user.retain(|name, _| !OWN_PROPERTIES.contains(&name.as_str()));
    let mut answer = Answer::default();
    for MavenModule { mut facts, declared_engines, inputs, is_wanted } in
        pom::read(&effective, root, question, built, &properties)?
    {
        answer.inputs.extend(inputs);
        if !is_wanted {
            answer
                .other_tasks
                .extend(facts.task.clone().filter(|_| facts.why_skipped.is_none() && facts.has_tests() == Ok(true)));
            continue;
        }
        let libraries = read_classpath(&facts.build_dir.join(CLASSPATH_FILE))?;
        let missing = resolve(question, root, &missing_libraries(&libraries, &declared_engines)).await?;
        if !facts.filters.surefire_includes.is_empty() || !facts.filters.surefire_excludes.is_empty() {
            facts.filters.surefire_library = resolve(question, root, &[SUREFIRE_API.to_owned()]).await?;
        }
        if purpose == Purpose::Units {
            let has_kotlin = facts.code.source_dirs.iter().any(|folder| folder.ends_with("kotlin"));
            let kotlin = version_of("kotlin-stdlib", &libraries).filter(|_| has_kotlin);
            (facts.code.tools, facts.code.is_broken) = (resolve(question, root, &unit_tools(kotlin)).await?, is_broken);
        }
        facts.compile_classpath.extend(libraries.iter().cloned());
        facts.server_classpath.extend(libraries.iter().cloned());
        facts.runtime_classpath.extend(libraries.into_iter().chain(missing));
        answer.modules.push(facts);
    }
    if answer.modules.is_empty() && purpose == Purpose::Writing {
        return Err(Error::bad_input(format!("{} only gathers other modules", project.join("pom.xml").display()))
            .hint("Point --project at the module that the tests belong in."));
    }
    Ok(answer)
}

/// A module's siblings resolve only in a build that is started at the top.
fn is_part_of_build(folder: &Path, project: &Path) -> bool {
    let pom = SourceText::or_empty(&folder.join("pom.xml"));
    let lists_modules = |pom: Document| pom.descendants().any(|it| it.tag_name().name() == "module");
    folder == project || Document::parse(&pom).is_ok_and(lists_modules)
}

pub(super) fn maven(question: &Question, root: &Path) -> Result<Command> {
    // The Maven plugin names the Maven that runs it, with its options.
    let mut command = match std::env::var_os("ANTIGEN_INNER_MAVEN") {
        Some(script) => Command::new(script),
        None => question.command(&root.join(if cfg!(windows) { "mvnw.cmd" } else { "mvnw" }), "mvn")?,
    };
    command.args(["--batch-mode", "--quiet"]).current_dir(root);
    Ok(command)
}

fn read_classpath(file: &Path) -> Result<Vec<PathBuf>> {
    let text = files::read_user_text(file, "classpath that Maven wrote")?;
    Ok(std::env::split_paths(text.trim()).filter(|entry| !entry.as_os_str().is_empty()).collect())
}

fn unit_tools(kotlin: Option<&str>) -> Vec<String> {
    let lines = UNIT_TOOLS.lines().filter_map(|line| line.split_once(' '));
    let wanted = lines.filter(|(when, _)| *when == "any" || *when == "kotlin" && kotlin.is_some());
    wanted.map(|(_, tool)| tool.replace("{kotlin}", kotlin.unwrap_or_default())).collect()
}

/// What Surefire adds by itself, or has as its own `declared_engines`.
fn missing_libraries(classpath: &[PathBuf], declared_engines: &[String]) -> Vec<String> {
    let has = |module| version_of(module, classpath).is_some();
    let platform = version_of("junit-platform-commons", classpath).unwrap_or(USUAL_PLATFORM);
    let engine = platform.strip_prefix("1.").map_or(platform.to_owned(), |rest| format!("5.{rest}"));
    let runs = |engine: &str, by_default: bool| {
        if declared_engines.is_empty() { by_default } else { declared_engines.iter().any(|it| it == engine) }
    };
    // Surefire prefers the JUnit Platform to TestNG, and TestNG to JUnit 4.
    if has("testng") && !has("junit-platform-commons") {
        // Maven would else take some of these in the older version that the engine names.
        let parts = ["launcher", "engine", "commons"]
            .map(|part| format!("org.junit.platform:junit-platform-{part}:{platform}"));
        return parts.into_iter().chain([TESTNG_ENGINE.to_owned()]).collect();
    }
    let needed = [
        ("jupiter", "junit-jupiter-engine", &*engine, has("junit-jupiter-api") && runs("junit-jupiter-engine", true)),
        (
            "vintage",
            "junit-vintage-engine",
            &engine,
            has("junit") && runs("junit-vintage-engine", !has("junit-platform-engine")),
        ),
        ("platform", "junit-platform-launcher", platform, has("junit") || has("junit-platform-commons")),
    ];
    let missing = needed.into_iter().filter(|(_, artifact, _, is_needed)| *is_needed && !has(artifact));
    missing.map(|(group, artifact, version, _)| format!("org.junit.{group}:{artifact}:{version}")).collect()
}

/// Each library is written as in Gradle.
async fn resolve(question: &Question<'_>, root: &Path, libraries: &[String]) -> Result<Vec<PathBuf>> {
    let declare = |library: &String| {
        let parts = ["groupId", "artifactId", "version", "classifier"].iter().zip(library.split(':'));
        format!(
            "<dependency>{}</dependency>",
            parts.map(|(tag, part)| format!("<{tag}>{part}</{tag}>")).collect::<String>()
        )
    };
    let dependencies: String = libraries.iter().map(declare).collect();
    // Modules that lack the same libraries share one answer.
    let classpath = question.scratch.join(files::digest(&dependencies));
    if libraries.is_empty() {
        return Ok(Vec::new());
    }
    if !classpath.exists() {
        let pom = question.scratch.join("pom.xml");
        files::write(
            &pom,
            include_str!("../../maven/launcher.pom.xml").replace("<!-- dependencies -->", &dependencies),
        )?;
        let mut command = maven(question, root)?;
        command.arg("--file").arg(pom).arg(CLASSPATH_GOAL).arg(format!("-Dmdep.outputFile={}", classpath.display()));
        question.run(command, "mvn test").await?;
    }
    read_classpath(&classpath)
}
