//! Asks a Maven build: for each module's classpath, and for the effective POM that says how Surefire runs.

use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result, files};
use tokio::process::Command;

use super::facts::version_of;
use super::{Answer, Purpose, Question, UNIT_TOOLS, holds, pom};

const CLASSPATH_GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
const POM_GOAL: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom";
const WITHOUT_TESTS: &str = "process-test-resources";
const CLASSPATH_FILE: &str = "antigen/classpath.txt";
/// For a project that has JUnit 4 alone.
const USUAL_PLATFORM: &str = "1.14.5";

pub async fn ask(question: &Question<'_>) -> Result<Answer> {
    let Question { project, purpose, scratch, .. } = *question;
    let root = project.ancestors().take_while(|folder| is_part_of_build(folder, project)).last().unwrap_or(project);
    let effective = scratch.join("effective-pom.xml");
    let build = async |phase: &[&str]| {
        let mut command = maven(question, root)?;
        command.args(phase).args([CLASSPATH_GOAL, POM_GOAL]).arg(format!("-Doutput={}", effective.display()));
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

    let mut answer = Answer::default();
    for mut facts in pom::read(&effective, root, built)? {
        if facts.folder() != project && !(purpose != Purpose::Writing && facts.folder().starts_with(project)) {
            continue;
        }
        let libraries = read_classpath(&facts.build_dir.join(CLASSPATH_FILE))?;
        let missing = resolve(question, root, &missing_libraries(&libraries)).await?;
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
    let lists_modules = || std::fs::read_to_string(folder.join("pom.xml")).is_ok_and(|pom| pom.contains("<module>"));
    folder == project || holds(folder, &["pom.xml"]) && lists_modules()
}

fn maven(question: &Question, root: &Path) -> Result<Command> {
    let mut command =
        Command::new(question.program(&root.join(if cfg!(windows) { "mvnw.cmd" } else { "mvnw" }), "mvn")?);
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

/// What Surefire adds by itself.
fn missing_libraries(classpath: &[PathBuf]) -> Vec<String> {
    let has = |module| version_of(module, classpath).is_some();
    let platform = version_of("junit-platform-commons", classpath).unwrap_or(USUAL_PLATFORM);
    let engine = platform.strip_prefix("1.").map_or(platform.to_owned(), |rest| format!("5.{rest}"));
    let is_jupiter = has("junit-jupiter-api");
    let needed = [
        ("jupiter", "junit-jupiter-engine", &*engine, is_jupiter),
        ("vintage", "junit-vintage-engine", &engine, has("junit") && !has("junit-platform-engine") && !is_jupiter),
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
