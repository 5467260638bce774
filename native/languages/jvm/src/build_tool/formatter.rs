//! Runs the formatters of a build on chosen files, since the build may fail on a file that they would change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Result, files};
use antigen_process::program::finish;
use tokio::process::Command;

use super::facts::Formatter;
use super::maven::maven;
use super::{BuildTool, Facts, Purpose, Question, edit_gradle};

const INIT_SCRIPT: &str = include_str!("../../gradle/format.init.gradle");

/// `files` belong to the tests of the module, and have full paths. No other file is changed.
pub async fn format(facts: &Facts, files: &[PathBuf], timeout: Duration) -> Result<()> {
    let (tool, project, scratch) = (facts.tool(), facts.folder(), &*facts.build_dir);
    let question = Question { tool, project, purpose: Purpose::Units, timeout, scratch, tasks: &[] };
    let mut formatters = facts.code.formatters.clone();
    // The facts that Antigen's Gradle plugin gives name none.
    if formatters.is_empty() && tool == BuildTool::Gradle {
        formatters = edit_gradle::formatters(project);
    }
    for formatter in &formatters {
        let is_known =
            |file: &&Path| *formatter == Formatter::Spotless || file.extension().is_some_and(|it| it == "java");
        let files: Vec<&Path> = files.iter().map(PathBuf::as_path).filter(is_known).collect();
        match (tool, formatter) {
            // With no file named, it would format all.
            _ if files.is_empty() => {}
            (BuildTool::Maven, _) => with_maven(&question, facts, *formatter, &files).await?,
            (BuildTool::Gradle, Formatter::Spotless) => with_spotless_hook(&question, facts, &files).await?,
            (BuildTool::Gradle, Formatter::SpringJavaFormat) => {
                let script = scratch.join("antigen").join("format.init.gradle");
                files::write(&script, INIT_SCRIPT)?;
                let mut command = gradle(&question, facts, "format")?;
                command.arg("--init-script").arg(script).env("ANTIGEN_FORMAT_FILES", joined(&files, "\n"));
                question.run(command, "gradle format").await?;
            }
        }
    }
    Ok(())
}

async fn with_maven(question: &Question<'_>, facts: &Facts, formatter: Formatter, files: &[&Path]) -> Result<()> {
    let (goal, property) = match formatter {
        Formatter::SpringJavaFormat => ("spring-javaformat:apply", "spring-javaformat.includes"),
        Formatter::Spotless => ("spotless:apply", "spotlessFiles"),
    };
    let pattern = |file: &&Path| match formatter {
        Formatter::SpringJavaFormat => {
            let below_root = facts.code.test_dirs.iter().find_map(|root| file.strip_prefix(root).ok())?;
            Some(below_root.display().to_string())
        }
        // A comma would end the pattern.
        Formatter::Spotless => Some(regex_syntax::escape(&file.display().to_string()).replace(',', ".")),
    };
    let Some(patterns) = files.iter().map(pattern).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let mut command = maven(question, &facts.root_dir)?;
    command.arg("--non-recursive").arg("--file").arg(&facts.build_file);
    command.arg(goal).arg(format!("-D{property}={}", patterns.join(",")));
    question.run(command, &format!("mvn {goal}")).await
}

async fn with_spotless_hook(question: &Question<'_>, facts: &Facts, files: &[&Path]) -> Result<()> {
    let takes = async |files: &[&Path]| -> Result<bool> {
        let mut command = gradle(question, facts, "spotlessApply")?;
        command.arg(format!("-PspotlessIdeHook={}", joined(files, ",")));
        let ended = finish(command, question.timeout).await?.or_fail("run Spotless on the generated files")?;
        Ok(["IS CLEAN", "IS DIRTY"].iter().any(|answer| ended.output.contains(answer)))
    };
    // An older Spotless takes one file at a time, and is silent about a list.
    if !takes(files).await? && files.len() > 1 {
        for file in files.iter().filter(|file| file.extension().is_some_and(|it| it != "json")) {
            if !takes(&[file]).await? {
                break;
            }
        }
    }
    Ok(())
}

fn gradle(question: &Question, facts: &Facts, task: &str) -> Result<Command> {
    let wrapper = facts.root_dir.join(if cfg!(windows) { "gradlew.bat" } else { "gradlew" });
    let mut command = Command::new(question.program(&wrapper, "gradle")?);
    command.args(["--no-daemon", "--quiet", "--console=plain", "--no-configuration-cache", task]);
    command.current_dir(question.project);
    Ok(command)
}

fn joined(files: &[&Path], separator: &str) -> String {
    files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join(separator)
}
