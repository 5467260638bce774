//! Tells the user what the suite leaves out, and what is wrong with the API.

use crate::BuiltinSettings;
use crate::explore::Knowledge;
use crate::scenario::Purpose;

const OUT_OF_TIME: &str = "the time ran out before it was tried; raise timeouts.llm";

pub fn announce(settings: &BuiltinSettings, known: &Knowledge) {
    let say = |heading: String, entries: Vec<String>| {
        if !entries.is_empty() {
            settings.events.notice(settings.secrets.mask(&format!("{heading}\n  {}", entries.join("\n  "))));
        }
    };
    let heading = "The built-in author does not act on requirements, so these are unmet. A model author can meet them.";
    say(heading.to_owned(), settings.requirements.clone());
    let unreached = unreached(settings, known);
    say(format!("Operations without a test ({}):", unreached.len()), unreached);
    let findings = known.scenarios.iter().filter_map(|scenario| {
        let (finding, (class, method)) = (scenario.finding.as_ref()?, &scenario.name);
        Some(format!("{} ({class}.{method})\n    {}", finding.summary, finding.curl))
    });
    let findings: Vec<String> = findings.collect();
    say(format!("Likely bugs in the API, each with a disabled test ({}):", findings.len()), findings);
}

/// Each operation that is neither excluded nor tested, with the reason.
pub fn unreached(settings: &BuiltinSettings, known: &Knowledge) -> Vec<String> {
    let login =
        settings.api.auth.login.as_ref().and_then(|login| settings.spec.find_operation(&login.method, &login.path));
    let successes =
        known.scenarios.iter().filter(|scenario| scenario.purpose == Purpose::Succeeds && scenario.finding.is_none());
    let tested: std::collections::BTreeSet<_> = successes.map(|scenario| scenario.call.operation).collect();
    let untested = settings.spec.operations.iter().enumerate().filter(|(id, operation)| {
        !tested.contains(id)
            && !settings.api.exclusions.excludes(&operation.method, &operation.path)
            && !login.is_some_and(|login| std::ptr::eq(login, *operation))
    });
    untested
        .map(|(id, operation)| format!("{operation}: {}", known.obstacles.get(&id).map_or(OUT_OF_TIME, String::as_str)))
        .collect()
}
