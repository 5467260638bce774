//! Asks a Maven build: for each module's classpath, and for the effective POM that says how Surefire runs.

use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result, files};
use tokio::process::Command;

use super::facts::version_of;
use super::{Answer, Purpose, Question, holds, pom};

const CLASSPATH_GOAL: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
const POM_GOAL: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom";
const CLASSPATH_FILE: &str = "antigen/classpath.txt";
/// For a project that has JUnit 4 alone.
const USUAL_PLATFORM: &str = "1.14.5";

pub async fn ask(question: &Question<'_>) -> Result<Answer> {
    let Question { project, purpose, scratch, .. } = *question;
    let root = project.ancestors().take_while(|folder| is_part_of_build(folder, project)).last().unwrap_or(project);
    let phase = if purpose == Purpose::Judging { "test-compile" } else { "process-test-resources" };
    let effective = scratch.join("effective-pom.xml");
    let mut command = maven(question, root)?;
    command.args([phase, CLASSPATH_GOAL, POM_GOAL]).arg(format!("-Doutput={}", effective.display()));
    command.arg(format!("-Dmdep.outputFile=${{project.build.directory}}/{CLASSPATH_FILE}"));
    question.run(command, &format!("mvn {phase}")).await?;

    let mut answer = Answer::default();
    for mut facts in pom::read(&effective, root, purpose)? {
        if facts.folder() != project && !(purpose == Purpose::Judging && facts.folder().starts_with(project)) {
            continue;
        }
        let libraries = read_classpath(&facts.build_dir.join(CLASSPATH_FILE))?;
        let missing = resolve(question, root, &missing_libraries(&libraries)).await?;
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

/// What Surefire adds by itself, each as a group, an artifact and a version.
fn missing_libraries(classpath: &[PathBuf]) -> Vec<[String; 3]> {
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
    missing
        .map(|(group, artifact, version, _)| [format!("org.junit.{group}"), artifact.into(), version.into()])
        .collect()
}

async fn resolve(question: &Question<'_>, root: &Path, libraries: &[[String; 3]]) -> Result<Vec<PathBuf>> {
    let declare = |[group, artifact, version]: &[String; 3]| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version></dependency>"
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
