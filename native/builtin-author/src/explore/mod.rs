//! Tries the server: first to find a call that works for each operation, then to watch each test run.

mod account;
mod connection;
mod discover;
mod findings;
mod imagined;
mod lists;
mod observe;
mod obstacle;
mod prerequisites;
mod revise;
mod server;
mod session;
mod set_ups;
mod sweeps;
mod wire;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use antigen_engine::{Feedback, Result};
use antigen_openapi::{Operation, Spec};

use crate::BuiltinSettings;
use crate::call::{Call, Members, OperationId};
use crate::expect::Unsteady;
use crate::recipes::Recipes;
use crate::request::Linker;
use crate::run::{Exchange, Run};
use crate::scenario::{Proposer, Scenario};
pub use account::Account;
pub use obstacle::Obstacle;
use server::Server;
use set_ups::Trial;

/// The share of the time limit that finding calls may take. The rest is for watching the tests.
const DISCOVERY_SHARE: f64 = 0.5;
const LEAST_TIME: Duration = Duration::from_secs(5 * 60);
const TIME_PER_OPERATION: Duration = Duration::from_secs(3);
/// A generous count, for the time that a rate limit adds.
const REQUESTS_PER_OPERATION: f64 = 200.0;

/// All that is kept from one attempt to the next.
#[derive(Default)]
pub struct Knowledge {
    pub recipes: Recipes,
    pub scenarios: Vec<Scenario>,
    pub obstacles: BTreeMap<OperationId, Obstacle>,
    pub unsteady: Unsteady,
    pub accounts: Vec<Account>,
}

struct Explorer<'a> {
    settings: &'a BuiltinSettings,
    spec: &'a Spec,
    server: Server<'a>,
    known: Knowledge,
    deadline: Instant,
    /// The operations that are neither excluded nor the configured login.
    allowed: BTreeSet<OperationId>,
    visited: BTreeSet<OperationId>,
    /// For an operation that was not reached, the call that came closest.
    refused: BTreeMap<OperationId, (Call, Trial)>,
    /// The first call of each operation that got a 5xx.
    crashes: BTreeMap<OperationId, (Call, Arc<Exchange>)>,
    /// The ways to fill in its path that each operation has been tried with.
    tried_paths: BTreeMap<OperationId, Vec<Members>>,
    /// Set-ups that have run and that no call has changed since, the oldest first.
    prepared: VecDeque<Run>,
    tried_prerequisites: BTreeSet<(OperationId, OperationId)>,
    /// Runs that await their clean-up because the calls that delete are not known yet. None once they are.
    untidy: Option<Vec<Run>>,
}

/// Explores from nothing, or with `earlier`, only revisits the tests that its feedback is about.
pub fn explore(
    settings: &BuiltinSettings,
    earlier: Option<(Knowledge, Feedback)>,
    cancelled: Arc<AtomicBool>,
) -> Result<Knowledge> {
    let mut explorer = Explorer::new(settings, cancelled)?;
    if let Some((known, feedback)) = earlier {
        explorer.known = known;
        explorer.revise(&feedback)?;
    } else {
        let end = explorer.deadline;
        explorer.deadline -= time_limit(settings).mul_f64(1.0 - DISCOVERY_SHARE);
        explorer.discover()?;
        let was_late = explorer.is_late();
        explorer.deadline = end;
        explorer.observe_all()?;
        if was_late || explorer.is_late() {
            settings.events.warning("The time ran out, so the suite is not all that it could be. Raise timeouts.llm.");
        }
    }
    Ok(Knowledge { accounts: explorer.server.accounts, ..explorer.known })
}

/// The tests that would be tried, by an imagined server's replies. `settings` must not be live.
pub fn foresee(settings: &BuiltinSettings) -> Result<Knowledge> {
    let mut explorer = Explorer::new(settings, Arc::default())?;
    explorer.discover()?;
    Ok(Knowledge { scenarios: explorer.proposals(), ..explorer.known })
}

/// The operations that log a configured user in, which every test reaches.
pub fn logins(settings: &BuiltinSettings) -> Vec<&Operation> {
    let (api, spec) = (&settings.api, &settings.spec);
    let logins = api.auth.users().filter_map(|user| user.login.as_ref());
    logins
        .filter_map(|it| spec.find_operation(&it.method, it.url(&api.base_url).strip_prefix(&api.base_url)?))
        .collect()
}

fn time_limit(settings: &BuiltinSettings) -> Duration {
    let pacing =
        settings.api.rate_limit.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(REQUESTS_PER_OPERATION / rate));
    let by_size = (TIME_PER_OPERATION + pacing) * settings.spec.operations.len() as u32;
    settings.timeout.unwrap_or(by_size.max(LEAST_TIME))
}

impl<'a> Explorer<'a> {
    fn new(settings: &'a BuiltinSettings, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let (spec, logins, limit) = (&*settings.spec, logins(settings), time_limit(settings));
        let is_allowed = |(_, operation): &(usize, &Operation)| {
            !settings.api.exclusions.excludes(&operation.method, &operation.path)
                && !logins.iter().any(|login| std::ptr::eq(*login, *operation))
        };
        Ok(Self {
            settings,
            spec,
            server: Server::connect(settings, limit, cancelled)?,
            known: Knowledge { recipes: Recipes::new(spec), ..Knowledge::default() },
            deadline: Instant::now() + limit,
            allowed: spec.operations.iter().enumerate().filter(is_allowed).map(|(id, _)| id).collect(),
            visited: BTreeSet::new(),
            refused: BTreeMap::new(),
            crashes: BTreeMap::new(),
            tried_paths: BTreeMap::new(),
            prepared: VecDeque::new(),
            tried_prerequisites: BTreeSet::new(),
            untidy: None,
        })
    }

    fn operation(&self, id: OperationId) -> &'a Operation {
        &self.spec.operations[id]
    }

    fn only_reads(&self, id: OperationId) -> bool {
        self.known.recipes.atlas.only_reads(id)
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn linker(&self, id: OperationId) -> Linker<'_> {
        let (api, secrets) = (&self.settings.api, &self.settings.secrets);
        Linker { spec: self.spec, recipes: &self.known.recipes, api, secrets, id }
    }

    fn proposals(&self) -> Vec<Scenario> {
        let proposer = Proposer { spec: self.spec, recipes: &self.known.recipes, auth: &self.settings.api.auth };
        let reached = self.allowed.iter().filter(|id| self.known.recipes.reached.contains_key(*id));
        reached.flat_map(|&id| proposer.propose(id)).collect()
    }

    fn note_obstacle(&mut self, call: &Call, exchange: &Exchange) {
        self.known
            .obstacles
            .insert(call.operation, Obstacle::of_reply(self.spec, call, exchange, &self.settings.secrets));
    }
}
