//! Runs the formatters of a Maven build on chosen files, since the build may fail on a file that they would change.

use std::path::PathBuf;
use std::time::Duration;

use antigen_base::Result;

use super::facts::Formatter;
use super::maven::maven;
use super::{BuildTool, Facts, Purpose, Question};

/// `files` are tests of the module, by their full paths. No other file is changed.
pub async fn format(facts: &Facts, files: &[PathBuf], timeout: Duration) -> Result<()> {
    let (project, scratch) = (facts.folder(), &*facts.build_dir);
    let question = Question { tool: BuildTool::Maven, project, purpose: Purpose::Units, timeout, scratch, tasks: &[] };
    for formatter in facts.code.formatters.iter().filter(|_| !files.is_empty()) {
        let (goal, property) = match formatter {
            Formatter::SpringJavaFormat => ("spring-javaformat:apply", "spring-javaformat.includes"),
            Formatter::Spotless => ("spotless:apply", "spotlessFiles"),
        };
        let pattern = |file: &PathBuf| match formatter {
            Formatter::SpringJavaFormat => {
                let below_root = facts.code.test_dirs.iter().find_map(|root| file.strip_prefix(root).ok())?;
                Some(below_root.display().to_string())
            }
            // A comma would end the pattern.
            Formatter::Spotless => Some(regex_syntax::escape(&file.display().to_string()).replace(',', ".")),
        };
        // With no pattern, it would format every file.
        let Some(patterns) = files.iter().map(pattern).collect::<Option<Vec<_>>>() else { continue };
        let mut command = maven(&question, &facts.root_dir)?;
        command.arg("--non-recursive").arg("--file").arg(&facts.build_file);
        command.arg(goal).arg(format!("-D{property}={}", patterns.join(",")));
        question.run(command, &format!("mvn {goal}")).await?;
    }
    Ok(())
}
