//! Finds the harmless changes that a test fails on.

use std::sync::Arc;

use antigen_engine::Result;

use super::{Change, Lane, Witness};
use crate::body::Harmless;
use crate::plan::Catalog;

/// Each change that the test fails on, with the failure's message.
pub async fn find_brittleness(
    lane: Lane<'_>,
    witness: &Witness,
    catalog: &Arc<Catalog>,
) -> Result<Vec<(Harmless, String)>> {
    let mut found = Vec::new();
    // Most tests pass all changes at once, and need no more runs.
    if witness.unfit().is_some() || fail_on(lane, witness, &Harmless::ALL, catalog).await?.is_none() {
        return Ok(found);
    }
    for change in Harmless::ALL {
        found.extend(fail_on(lane, witness, &[change], catalog).await?.map(|message| (change, message)));
    }
    witness.control(lane).await?;
    Ok(if witness.unfit().is_some() { Vec::new() } else { found })
}

async fn fail_on(
    lane: Lane<'_>,
    witness: &Witness,
    changes: &[Harmless],
    catalog: &Arc<Catalog>,
) -> Result<Option<String>> {
    if lane.time_left().is_zero() {
        return Ok(None);
    }
    let (_, session) = witness.run(lane, Change::Harmless(changes.to_vec(), Arc::clone(catalog))).await?;
    // In an ordered class, an earlier test's failure is that test's to answer for.
    let is_own = |test: &antigen_engine::TestName| *test == witness.name || test.method.is_empty();
    let failed = session.failures.into_iter().next().filter(|failed| {
        is_own(&failed.test)
            && !failed.failure.cause.may_be_chance()
            && failed.standing.departure.is_none()
            && witness.new_denial(&failed.standing).is_none()
    });
    Ok(failed.map(|failed| failed.failure.message))
}
