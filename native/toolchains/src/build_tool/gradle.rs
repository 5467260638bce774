//! Asks a Gradle build, through an init script.

use antigen_engine::{Result, files};
use tokio::process::Command;

use super::{Answer, Facts, Purpose, Question, holds};

const INIT_SCRIPT: &str = include_str!("../../gradle/facts.init.gradle");
pub const SETTINGS_FILES: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
pub const BUILD_FILES: [&str; 2] = ["build.gradle", "build.gradle.kts"];

pub async fn ask(question: &Question<'_>) -> Result<Answer> {
    let Question { project, purpose, scratch, .. } = *question;
    let root = project.ancestors().find(|folder| holds(folder, &SETTINGS_FILES)).unwrap_or(project);
    let program = question.program(&root.join(if cfg!(windows) { "gradlew.bat" } else { "gradlew" }), "gradle")?;
    let (script, answers) = (scratch.join("antigen.init.gradle"), scratch.join("answers"));
    files::write(&script, INIT_SCRIPT)?;
    files::clear(&answers)?;

    let mut command = Command::new(program);
    // A daemon would outlive the run. The answer is cached, so its warmth would seldom be of use.
    command.args(["--no-daemon", "--quiet", "--console=plain", "--no-configuration-cache"]);
    command.arg("-Dorg.gradle.unsafe.isolated-projects=false").arg("--init-script").arg(&script).arg("antigenFacts");
    command.current_dir(project).env("ANTIGEN_FACTS_PROJECT", project).env("ANTIGEN_FACTS_FOLDER", &answers);
    command.env("ANTIGEN_FACTS_PURPOSE", format!("{purpose:?}"));
    question.run(command, if purpose == Purpose::Judging { "gradle testClasses" } else { "gradle classes" }).await?;

    let mut answer = Answer::default();
    for file in files::list(&answers)?.into_iter().map(|name| answers.join(name)) {
        if file.extension().is_some_and(|extension| extension == "bare") {
            answer.bare.push(files::read_user_text(&file, "answer of Gradle")?.into());
        } else {
            answer.modules.push(Facts::read(&file)?);
        }
    }
    Ok(answer)
}
