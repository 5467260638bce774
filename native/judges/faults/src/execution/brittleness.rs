//! Finds the harmless changes that a test fails on.

use std::sync::Arc;

use antigen_base::Result;

use super::{Change, TestCase, Worker};
use crate::body::Harmless;
use crate::plan::Catalog;

/// Each change that the test fails on, with the failure's message.
pub async fn find_brittleness(
    worker: Worker<'_>,
    test_case: &TestCase,
    catalog: &Arc<Catalog>,
) -> Result<Vec<(Harmless, String)>> {
    let mut found = Vec::new();
    // Most tests pass all changes at once, and need no more runs.
    if test_case.unfit().is_some() || fail_on(worker, test_case, &Harmless::ALL, catalog).await?.is_none() {
        return Ok(found);
    }
    for change in Harmless::ALL {
        found.extend(fail_on(worker, test_case, &[change], catalog).await?.map(|message| (change, message)));
    }
    test_case.control(worker).await?;
    Ok(if test_case.unfit().is_some() { Vec::new() } else { found })
}

async fn fail_on(
    worker: Worker<'_>,
    test_case: &TestCase,
    changes: &[Harmless],
    catalog: &Arc<Catalog>,
) -> Result<Option<String>> {
    if worker.time_left().is_zero() {
        return Ok(None);
    }
    let (_, session) = test_case.run(worker, Change::Harmless(changes.to_vec(), Arc::clone(catalog))).await?;
    // In an ordered class, an earlier test's failure is reported for that earlier test.
    let is_own = |test: &antigen_events::TestName| *test == test_case.name || test.method.is_empty();
    let failed = session.failures.into_iter().next().filter(|failed| {
        is_own(&failed.test)
            && !failed.failure.cause.may_be_chance()
            && failed.run_state.left_recording.is_none()
            && test_case.new_denial(&failed.run_state).is_none()
    });
    Ok(failed.map(|failed| failed.failure.message))
}
