//! Runs the suite that is there, and decides whether it may be replaced.

use std::sync::Arc;

use antigen_base::Result;
use antigen_engine::Toolchain;
use antigen_events::{Event, Events, Regression, TestEnd};
use antigen_faults::FaultJudge;
use antigen_runner::Runner;

use super::Contract;

/// Why the suite that is there must not be replaced.
pub struct Stop {
    pub regressions: Vec<Regression>,
    /// It has no full stop at its end.
    pub message: String,
}

/// Runs the suite that is there. No author works meanwhile, since each would change the data that the other reads.
///
/// A regression stops the whole run: a new suite would also rewrite the helpers that the failing test asserts with.
pub async fn check<'a>(
    contract: Contract<'a>,
    toolchain: &mut impl Toolchain<Build = Arc<dyn Runner>>,
    judge: &mut FaultJudge,
    accepts: bool,
    events: &Events,
) -> Result<Result<Contract<'a>, Stop>> {
    let Some(suite) = contract.proved_suite() else { return Ok(Ok(contract)) };
    events.notice("Running the tests that are there...");
    let (has_compiled, checked) = match toolchain.compile(0, suite).await? {
        Ok(runner) => (true, judge.check(&*runner).await?),
        Err(feedback) => (false, Err(feedback)),
    };
    let contract = match checked {
        Ok(runs) => contract.with_runs(runs),
        Err(feedback) => {
            let cause = feedback.gist();
            events.warning(format!("The tests that are there could not be checked for regressions. {cause}"));
            if accepts || !has_compiled {
                return Ok(Ok(contract));
            }
            let message = "The tests that are there did not finish, so the suite is left as it was. \
                           Run again, or pass --accept to replace it";
            return Ok(Err(Stop { regressions: Vec::new(), message: message.to_owned() }));
        }
    };
    let regressions = if accepts { Vec::new() } else { contract.regressions() };
    let passed = contract.runs().iter().filter(|run| run.end == TestEnd::Passed).count();
    let failed = contract.runs().iter().filter(|run| run.has_failed()).count();
    events.emit(Event::Checked { passed, failed, regressions: regressions.clone() });
    let tests = match regressions.len() {
        0 => return Ok(Ok(contract)),
        1 => "1 proved test now fails".to_owned(),
        count => format!("{count} proved tests now fail"),
    };
    let spec = if contract.knows_earlier_spec() {
        "the spec of the failing operations has not changed"
    } else {
        "the manifest is too old to tell whether the spec has changed"
    };
    let message = format!(
        "{tests}, and {spec}. The suite is left as it was. Fix the API, or pass --accept if it was meant to change"
    );
    Ok(Err(Stop { regressions, message }))
}
