//! Tells a bug of the API from a test that merely did not work out.

use super::Explorer;
use crate::call::{Expr, Part, Run};
use crate::scenario::{Finding, Purpose, Scenario};

impl Explorer<'_> {
    /// Notes the operations that fail with a 500 although nothing in the request was guessed.
    pub(super) fn note_crashes(&mut self) {
        for (call, trial) in std::mem::take(&mut self.refused).into_values() {
            let mut values = call.path.iter().chain(&call.query).chain(&call.headers);
            if trial.was_sent && call.body.is_none() && values.all(|(_, value)| matches!(value, Expr::Link(_))) {
                self.note_finding(&Scenario::new(Purpose::Succeeds, call), &trial.run);
            }
        }
    }
    /// Adds a disabled test if the last exchange of `run`, which `scenario` did not expect, is the API's fault.
    pub(super) fn note_finding(&mut self, scenario: &Scenario, run: &Run) {
        let (operation, Some(last)) = (self.operation(scenario.call.operation), run.exchanges.last()) else { return };
        let status = last.status;
        let is_documented = |status: &str| operation.responses.iter().any(|response| response.status == status);
        let refusal = if is_documented("422") && !is_documented("400") { 422 } else { 400 };
        // A thing that is kept and marked as deleted reads differently than when it was made.
        let is_untouched = || {
            let made = scenario.call.target().and_then(|maker| run.success(maker));
            last.reply.is_some() && made.is_some_and(|made| made.part(Part::Reply) == last.part(Part::Reply))
        };
        let (purpose, right_status, complaint) = match (&scenario.purpose, status) {
            (Purpose::Rejects(breach), 200..300 | 500) => {
                (scenario.purpose.clone(), refusal, format!("answers {status} to a request {}", breach.wording))
            }
            (Purpose::Succeeds, 500) if last.operation == scenario.call.operation => {
                (Purpose::Succeeds, operation.success_status(), format!("answers {status}"))
            }
            (Purpose::UnknownId, 500) => (Purpose::UnknownId, 404, format!("answers {status} to an unknown id")),
            (Purpose::NoCredentials, 500) => {
                (Purpose::NoCredentials, 401, format!("answers {status} without credentials"))
            }
            (Purpose::Conflicts, 500) => (Purpose::Conflicts, 409, format!("answers {status} when it is repeated")),
            (Purpose::Succeeds, 200)
                if operation.method == "DELETE" && last.operation != scenario.call.operation && is_untouched() =>
            {
                (Purpose::Removes, 404, "leaves the resource as it was".to_owned())
            }
            _ => return,
        };
        let finding =
            Some(Finding { summary: format!("{operation} {complaint}"), right_status, curl: last.curl.clone() });
        self.known.scenarios.push(Scenario { purpose, finding, runs: vec![run.clone()], ..scenario.clone() });
    }
}
