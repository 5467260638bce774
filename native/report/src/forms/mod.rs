//! The forms in which a report is written, for people and for other tools.

mod bugs;
mod html;
mod html_behaviour;
mod html_code;
mod html_overview;
mod junit;
mod sarif;
mod simulation;
mod stryker;
mod summary;

use std::borrow::Cow;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use antigen_base::text::is_invisible_command;
use antigen_base::{Error, Result, files};
use indexmap::IndexMap;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde::Serialize;

use crate::{Judged, REPORT_FILE, Report, SourceLine};

pub const SIMULATION_REPORT: &str = "fault_simulation_report.json";

pub struct Destination<'a> {
    pub project: &'a Path,
    /// For all forms but the simulation report.
    pub folder: &'a Path,
    /// What an escape is pinned to where no spec describes its operation.
    pub fallback_location: SourceLine,
    /// What must follow `antigen replay FAULT` for it to run the same tests.
    pub replay_options: String,
    /// Whether a finding that is not waived misses the goal.
    pub fails_on_findings: bool,
}

/// Writes every form, and returns the paths of those that people open. A shard's report has no form but its own.
pub fn publish(report: &Report, destination: &Destination) -> Result<Vec<PathBuf>> {
    let folder = destination.folder;
    if let Some(share) = &report.shard {
        let file = folder.join(share.shard.file_name());
        return report.write(&file).map(|()| vec![file]);
    }
    let (page, full) = (folder.join("index.html"), folder.join(REPORT_FILE));
    let own = &*with_gate(report, destination.fails_on_findings);
    let report = &with_other_half(own, &full);
    report.write(&full)?;
    files::write(&page, html::render(report, &destination.replay_options)?)?;
    files::write(&folder.join("junit.xml"), junit::render(report)?)?;
    files::write(
        &folder.join("report.sarif"),
        format!("{:#}\n", sarif::render(report, &destination.fallback_location)),
    )?;
    files::write(&folder.join("mutation.json"), stryker::render(report))?;
    files::write(&folder.join("summary.md"), summary::render(report)?)?;
    let summary = summary::render(own)?;
    if let Some(step) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty()).map(PathBuf::from) {
        let file = OpenOptions::new().create(true).append(true).open(&step);
        file.and_then(|mut file| file.write_all(summary.as_bytes()))
            .map_err(|cause| Error::io("write", &step, &cause))?;
    }
    let simulation = own.is_judged().then(|| write_simulation_report(own, destination.project)).transpose()?;
    Ok(simulation.into_iter().chain([page, full]).collect())
}

/// Findings are checked against the goal last, since no test that an author writes can remove one.
fn with_gate(report: &Report, fails_on_findings: bool) -> Cow<'_, Report> {
    let mut report = Cow::Borrowed(report);
    if fails_on_findings {
        let Report { shortfalls, score, .. } = report.to_mut();
        shortfalls.extend(score.findings.shortfall());
    }
    report
}

/// A run judges either faults or mutants. What the last run of the other kind found stays in the report.
fn with_other_half<'a>(report: &'a Report, path: &Path) -> Cow<'a, Report> {
    match Report::read(path) {
        Ok(earlier) if report.code.is_some() => Cow::Owned(Report { code: report.code.clone(), ..earlier }),
        Ok(Report { code: code @ Some(_), .. }) => Cow::Owned(Report { code, ..report.clone() }),
        _ => Cow::Borrowed(report),
    }
}

pub fn write_simulation_report(report: &Report, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(SIMULATION_REPORT);
    files::write(&path, simulation::render(report)).map(|()| path)
}

fn by_reply<'a>(faults: impl IntoIterator<Item = &'a Judged>) -> IndexMap<String, Vec<&'a Judged>> {
    let mut replies: IndexMap<String, Vec<&Judged>> = IndexMap::new();
    faults.into_iter().for_each(|fault| replies.entry(fault.reply()).or_default().push(fault));
    replies
}

/// The ending of `name` decides how values are escaped.
fn fill(name: &str, template: &str, values: &impl Serialize) -> Result<String> {
    let attempt = || {
        let mut environment = minijinja::Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.add_filter("cell", summary::cell);
        environment.render_named_str(name, template, Serde(values))
    };
    let text = attempt().map_err(|cause| Error::unavailable(format!("Cannot write {name}: {cause}")))?;
    // XML cannot hold most of these characters, and the others would reverse the direction of the text.
    let is_illegal = |letter: char| is_invisible_command(letter) || "\u{fffe}\u{ffff}".contains(letter);
    Ok(text.replace(is_illegal, "\u{fffd}") + "\n")
}

#[cfg(test)]
mod tests;
