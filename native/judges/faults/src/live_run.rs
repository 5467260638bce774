//! One run of the whole suite against the server.

use std::sync::Arc;

use antigen_base::Result;
use antigen_events::{Feedback, TestFailure, TestName, TestNote};
use antigen_runner::{RunEnd, Runner, Selection};

use crate::JudgeSettings;
use crate::execution::{Session, Worker};
use crate::traffic::Recording;

pub struct CleanRun {
    pub(crate) runner: Arc<dyn Runner>,
    pub(crate) recording: Arc<Recording>,
    /// The second live run, if it has been made already.
    pub(crate) second: Option<Recording>,
}

/// Runs the whole suite against the server.
pub(crate) async fn run_live(
    worker: Worker<'_>,
    settings: &JudgeSettings,
    wants_probes: bool,
) -> Result<(Recording, Option<Feedback>)> {
    let timeout = settings.config.timeouts.test.min(worker.time_left());
    let (end, session) =
        worker.run(Selection::Matching(&settings.tests), || Session::live(wants_probes), timeout).await?;
    let Session { recording, mut failures, mut refusals, run_state, .. } = session;
    // The user's build has no sandbox. A model's test that ignores a denial here would really do the denied thing
    // there.
    for (test, denial) in run_state.denials.into_iter().filter(|_| settings.probes_each_test) {
        if refusals.iter().all(|refusal| refusal.test != test) {
            refusals.push(TestFailure { test, message: denial.reason, location: None });
        }
    }
    // An author must replace such a test. A user's test is set aside.
    for TestNote { test, reason } in recording.obstacles() {
        failures.retain(|failed| failed.test != test);
        refusals.extend(settings.target.is_fenced.then_some(TestFailure { test, message: reason, location: None }));
    }
    let failures = failures.into_iter().filter(|failed| refusals.iter().all(|refusal| refusal.test != failed.test));
    let failures = failures.map(|failed| TestFailure {
        test: failed.test,
        message: settings.present(&failed.failure.message),
        location: failed.failure.location,
    });
    let failures: Vec<_> = refusals.iter().cloned().chain(failures).collect();
    let running = Some(recording.running_test()).filter(|test| *test != TestName::default());
    let position = running.map(|test| format!(" in {test}")).unwrap_or_default();
    let feedback = match end {
        RunEnd::TimedOut => {
            Some(Feedback::Stalled(format!("The tests timed out{position} after {timeout:?} (timeouts.test).")))
        }
        RunEnd::Crashed(output) => {
            Some(Feedback::Stalled(format!("The tests' process ended{position}: {}", settings.present(&output))))
        }
        RunEnd::Completed => (!failures.is_empty()).then_some(Feedback::TestFailures(failures)),
    };
    Ok((recording, feedback))
}
