//! `--check-env`: the libraries that each module has, and the lines that add the others.

use antigen_base::{Error, Result};
use antigen_config::UnitConfig;
use antigen_events::{Event, Events, Outcome, Summary};
use antigen_runner::units::Module;

pub fn check(modules: &[Box<dyn Module>], config: &UnitConfig, events: &Events) -> Result<Summary> {
    let mut lacks = Vec::new();
    for module in modules.iter().filter(|module| !module.units().is_empty()) {
        events.emit(Event::Discovered {
            module: module.name().to_owned(),
            conventions: module.conventions().facts.clone(),
        });
        for need in module.needs() {
            let (name, remedy) = (need.name, need.remedy);
            events.notice(match need.found {
                Some(version) => format!("{name} {version}: found"),
                None if need.is_required => format!("{name}: missing. {remedy}\n"),
                None => format!("{name}: missing, so nothing can be mocked. {remedy}\n"),
            });
        }
        lacks.extend(super::require_libraries(&**module).err().map(|error| error.message));
        for (library, least) in &config.least_versions {
            if let Some(version) = module.version_of(library).filter(|version| numbers(version) < numbers(least)) {
                lacks.push(format!("{library} is {version}, and agent.yml asks for {least} or later"));
            }
        }
    }
    if lacks.is_empty() {
        return Ok(Summary::new(Outcome::Success, None));
    }
    Err(Error::unavailable(lacks.join("\n")).hint("Change the build as it says above, and check again."))
}

/// The parts of a version without the zeros at its end, so that 5.10 equals 5.10.0.
fn numbers(version: &str) -> Vec<u32> {
    let mut numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    while numbers.pop_if(|last| *last == 0).is_some() {}
    numbers
}
