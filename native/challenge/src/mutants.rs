//! Scores the passing tests with `antigen debt`, run on the copy and within its limits.

use antigen_ecosystems::program::{Ended, capture};
use antigen_engine::unit::Unit;
use antigen_engine::{Error, MeasuredFile, Measurement, MutantVerdict, Result, files};
use serde_json::Value;

use crate::code::Code;
use crate::outline::Outline;
use crate::runners::Runner;
use crate::{Site, Subject};

pub async fn score(
    site: &Site,
    runner: &mut dyn Runner,
    file: &str,
    passing: &Outline,
    code: &Code,
) -> Result<Measurement> {
    let mut targets = code.used_by(passing);
    if let Subject::Change { files, .. } = &site.settings.subject {
        targets = code.units.iter().filter(|unit| files.contains(&unit.file)).collect();
    }
    if targets.is_empty() {
        return Err(Error::unavailable("They call no function of the code by name."));
    }
    files::write(&site.copy.join(file), &passing.source)?;
    // The project's own settings may need variables that were not passed on.
    let settings = site.scratch().join("antigen.yml");
    files::write(&settings, "version: 1\n")?;
    let mut command = runner.antigen(passing).await?;
    command.args(["debt", "--format", "json", "--config"]).arg(settings);
    command.args(targets.iter().flat_map(|unit| ["--target", &unit.file]));
    command.envs(antigen_toolchains::cache_folder().map(|folder| ("ANTIGEN_CACHE_DIR", folder)));
    let limit = site.settings.mutation_timeout;
    let Ended { status, printed: text, .. } = capture(command, limit).await?;
    if status.is_none() {
        return Err(Error::unavailable(format!("The mutants took longer than {limit:?} (timeouts.metatest).")));
    }
    tracing::debug!("{text}");
    let events: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let last = |name: &str| events.iter().rfind(|event| event["event"] == name);
    let measured = last("assessed").and_then(|event| serde_json::from_value::<Measurement>(event.clone()).ok());
    let Some(mut measurement) = measured else {
        let cause = last("error").and_then(|event| event["message"].as_str());
        return Err(Error::unavailable(cause.unwrap_or("The run of the mutants crashed.")));
    };
    if let Some(note) = measurement.set_aside.first() {
        return Err(Error::unavailable(format!("One fails where mutants are run: {note}")));
    }
    let reached = |file: &MeasuredFile| Some(reached(file, targets.iter().find(|unit| unit.file == file.file)?));
    measurement.files = measurement.files.iter().filter_map(reached).filter(|it| !it.mutants.is_empty()).collect();
    (measurement.shortfalls, measurement.flaws) = Default::default();
    Ok(measurement)
}

/// A file may hold much that the task is not about.
fn reached(file: &MeasuredFile, unit: &Unit) -> MeasuredFile {
    let is_reached = |lines: &std::ops::RangeInclusive<u32>| {
        file.mutants.iter().any(|it| it.verdict != MutantVerdict::Uncovered && lines.contains(&it.line))
    };
    let methods: Vec<_> = unit.methods.iter().map(|method| method.lines.range()).filter(is_reached).collect();
    file.part(|line| methods.iter().any(|lines| lines.contains(&line)))
}
