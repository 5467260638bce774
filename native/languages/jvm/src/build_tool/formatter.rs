//! Runs the formatters of a build on chosen files, since the build may fail on a file that they would change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Result, files};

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
        match tool {
            // With no file named, it would format all.
            _ if files.is_empty() => {}
            BuildTool::Maven => with_maven(&question, facts, *formatter, &files).await?,
            BuildTool::Gradle => with_gradle(&question, facts, *formatter, &files).await?,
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

async fn with_gradle(question: &Question<'_>, facts: &Facts, formatter: Formatter, files: &[&Path]) -> Result<()> {
    let task = match formatter {
        Formatter::SpringJavaFormat => "format",
        Formatter::Spotless => "spotlessApply",
    };
    let script = question.scratch.join("antigen").join("format.init.gradle");
    files::write(&script, INIT_SCRIPT)?;
    let wrapper = facts.root_dir.join(if cfg!(windows) { "gradlew.bat" } else { "gradlew" });
    let mut command = question.command(&wrapper, "gradle")?;
    command.args(["--no-daemon", "--quiet", "--console=plain", "--no-configuration-cache"]);
    command.arg("-Dorg.gradle.unsafe.isolated-projects=false").arg("--init-script").arg(script).arg(task);
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    command.current_dir(question.project).env("ANTIGEN_FORMAT_FILES", names.join("\n"));
    question.run(command, &format!("gradle {task}")).await
}
