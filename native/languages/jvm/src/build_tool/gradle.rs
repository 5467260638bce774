//! Asks a Gradle build, through an init script.

use antigen_base::{Result, files};

use super::{Answer, Facts, Purpose, Question, UNIT_TOOLS, holds};

const INIT_SCRIPT: &str = include_str!("../../gradle/facts.init.gradle");
pub const SETTINGS_FILES: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
pub const BUILD_FILES: [&str; 2] = ["build.gradle", "build.gradle.kts"];

pub async fn ask(question: &Question<'_>) -> Result<Answer> {
    let Question { project, purpose, scratch, .. } = *question;
    let root = project.ancestors().find(|folder| holds(folder, &SETTINGS_FILES)).unwrap_or(project);
    let mut command = question.command(&root.join(if cfg!(windows) { "gradlew.bat" } else { "gradlew" }), "gradle")?;
    let (script, answers) = (scratch.join("antigen.init.gradle"), scratch.join("answers"));
    files::write(&script, INIT_SCRIPT)?;
    files::clear(&answers)?;

    // A daemon would keep running after Antigen ends. The answer is cached, so a warm daemon would seldom help.
    command.args(["--no-daemon", "--quiet", "--console=plain", "--no-configuration-cache"]);
    command.arg("-Dorg.gradle.unsafe.isolated-projects=false").arg("--init-script").arg(&script).arg("antigenFacts");
    command.current_dir(project).env("ANTIGEN_FACTS_PROJECT", project).env("ANTIGEN_FACTS_FOLDER", &answers);
    command.env("ANTIGEN_FACTS_PURPOSE", format!("{purpose:?}")).env("ANTIGEN_FACTS_TASKS", question.tasks.join("\n"));
    if purpose == Purpose::Units {
        command.args(["antigenBuild", "--continue"]).env("ANTIGEN_FACTS_TOOLS", UNIT_TOOLS);
    }
    let built =
        question.run(command, if purpose == Purpose::Writing { "gradle classes" } else { "gradle testClasses" }).await;
    // Each module that has code leaves a note before the build begins.
    let names = files::list(&answers)?;
    let count = |ending: &str| names.iter().filter(|name| name.ends_with(ending)).count();
    if purpose != Purpose::Units || count(".json") == 0 || count(".json") < count(".due") {
        built?;
    }

    let mut answer =
        Answer { is_conditional: purpose != Purpose::Writing && count(".conditional") > 0, ..Answer::default() };
    for file in
        names.iter().filter(|name| name.ends_with(".json") || name.ends_with(".bare")).map(|name| answers.join(name))
    {
        if file.extension().is_some_and(|extension| extension == "bare") {
            answer.bare.push(files::read_user_text(&file, "answer of Gradle")?.into());
        } else {
            answer.modules.push(Facts::read(&file)?);
        }
    }
    for name in names.iter().filter(|name| name.ends_with(".others")) {
        answer
            .other_tasks
            .extend(files::read_user_text(&answers.join(name), "answer of Gradle")?.lines().map(str::to_owned));
    }
    Ok(answer)
}
