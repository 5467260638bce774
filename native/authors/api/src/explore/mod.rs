//! Tries the server: first to find a call that works for each operation, then to watch each test run.

mod account;
mod behaviours;
mod broken_calls;
mod choices;
mod closeness;
mod combine;
mod connection;
mod crashes;
mod discover;
mod earlier_calls;
mod findings;
mod follow_ups;
mod health;
mod lists;
mod liveness;
mod lost_writes;
mod map_keys;
mod observe;
mod obstacle;
mod optional_fields;
mod other_ids;
mod other_makers;
mod prerequisites;
mod read_bodies;
mod repeatable;
mod resume;
mod revise;
mod roles;
mod root_causes;
mod search;
mod search_cache;
mod server;
mod session;
mod set_up_budget;
mod set_ups;
mod shared_set_ups;
mod single_things;
mod slow_set_ups;
mod statuses;
mod stub;
mod suggestions;
mod time_limit;
mod unnamed_needs;
mod vary;
mod wide;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
pub use wire::encode;

use antigen_base::{Result, Suite};
use antigen_engine::AttemptResult;
use antigen_events::{Access, Judgement, TestName};
use antigen_openapi::{Operation, Spec};

use crate::BuiltinSettings;
use crate::behaviour::{Second, TestPlan};
use crate::call::{Call, EarlierField, OperationId};
use crate::expect::VolatileFields;
use crate::request::Linker;
use crate::request_templates::RequestTemplates;
use crate::run::{Exchange, Run};
use crate::scenario::{Proposer, Scenario};
pub use account::Account;
pub use follow_ups::MAX_WAIT_FOR_WORK;
pub use obstacle::Obstacle;
pub use roles::token_header;
use search_cache::SearchCache;
use server::Server;
use set_up_budget::SetUpBudget;
use set_ups::CallResult;
pub use suggestions::ValueRequests;

/// The share of the time limit that finding calls may take. The rest is for watching the tests.
const DISCOVERY_SHARE: f64 = 0.5;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
const LEAST_TIME: Duration = Duration::from_secs(5 * 60);
const TIME_PER_OPERATION: Duration = Duration::from_secs(3);
/// A generous count, for the time that a rate limit adds.
const REQUESTS_PER_OPERATION: f64 = 200.0;
/// In a larger spec, an operation gets all its tests only once its gaps have kept an attempt from the goal.
const MAX_THOROUGH_OPERATIONS: usize = 200;

/// All that is kept from one attempt to the next.
#[derive(Default)]
pub struct Knowledge {
    pub templates: RequestTemplates,
    pub scenarios: Vec<Scenario>,
    pub plans: Vec<TestPlan>,
    pub access: Vec<Access>,
    pub obstacles: BTreeMap<OperationId, Obstacle>,
    pub volatile: VolatileFields,
    pub accounts: Vec<Account>,
    /// The suite that was written from it.
    pub written: Suite,
    /// The tests of that suite that its last run began, in their order, each with whether it passed.
    pub last_run: Vec<(TestName, bool)>,
    seconds: BTreeMap<OperationId, Second>,
    /// The operations that get all their tests, however large the spec.
    deepened: BTreeSet<OperationId>,
    /// Each by its operation, its title and its last call.
    tried_plans: BTreeSet<(OperationId, String, Option<String>)>,
}

struct Explorer<'a> {
    settings: &'a BuiltinSettings,
    spec: &'a Spec,
    server: Server<'a>,
    known: Knowledge,
    deadline: Instant,
    last_progress: Instant,
    /// The operations that are neither excluded nor the configured login.
    allowed: BTreeSet<OperationId>,
    visited: BTreeSet<OperationId>,
    /// For each operation, how many had been reached when it was last searched.
    reached_at_last_search: BTreeMap<OperationId, usize>,
    /// For an operation that was not reached, the call that came closest.
    refused: BTreeMap<OperationId, (Call, CallResult)>,
    /// The first call of each operation that got a 5xx.
    crashes: BTreeMap<OperationId, (Call, Arc<Exchange>)>,
    /// The calls of each operation that the server has refused. None is sent twice.
    failures: BTreeMap<OperationId, Vec<(Call, Arc<Exchange>)>>,
    /// Whether every operation has had its first tries, so that time may go into searching.
    searches_deeply: bool,
    /// Whether the time has come for the calls that may change what other tests have made.
    goes_wide: bool,
    /// Whether a stage was cut short, to leave time for the next.
    was_short_of_time: bool,
    /// Set-ups that have run and that no call has changed since, the oldest first.
    prepared: Vec<Run>,
    /// Those that a search adds to, one for each choice of earlier fields.
    shared_set_ups: Vec<Run>,
    /// Whether a slow step may serve again after a call has used it.
    reuses_slow_steps: bool,
    set_up_budget: SetUpBudget,
    /// The operations that were reached, and for which no call works any more.
    broken: BTreeSet<OperationId>,
    /// The creates that are refused while their last thing is still there.
    single_things: BTreeSet<OperationId>,
    /// Each by the operation, the call before it, and whether the operation's request was its plainest.
    tried_prerequisites: BTreeSet<(OperationId, OperationId, bool)>,
    /// The optional fields that their own operation has refused in a set-up, once for each refusal.
    refused_fields: Vec<EarlierField>,
    /// For each operation, and whether its calls ran alone, what its last search of combinations began with.
    combined: BTreeMap<(OperationId, bool), combine::Outset>,
    /// The earlier fields that have made calls work, and how many.
    helpful_fields: Vec<(Vec<EarlierField>, usize)>,
    /// What the next run starts from.
    cache: SearchCache,
    /// `None` where there is no model to ask.
    value_requests: Option<ValueRequests>,
    /// Runs that await their clean-up because the calls that delete are not known yet. None once they are.
    untidy: Option<Vec<Run>>,
}

/// Explores from nothing, or with `earlier`, only revisits the tests that its feedback is about.
pub fn explore(
    settings: &BuiltinSettings,
    earlier: Option<(Knowledge, AttemptResult<Judgement>)>,
    value_requests: Option<ValueRequests>,
    cancelled: Arc<AtomicBool>,
) -> Result<Knowledge> {
    let mut explorer = Explorer::new(settings, value_requests, cancelled)?;
    if let Some((known, feedback)) = earlier {
        explorer.known = known;
        explorer.revise(&feedback)?;
    } else {
        let for_watching = time_limit(settings).mul_f64(1.0 - DISCOVERY_SHARE);
        explorer.deadline -= for_watching;
        explorer.discover()?;
        let was_late = explorer.is_late();
        explorer.deadline += for_watching;
        explorer.observe_all()?;
        explorer.fit_into_test_time();
        if was_late || explorer.is_late() || explorer.was_short_of_time {
            settings.events.warning("The time ran out, so the suite is not all that it could be. Raise timeouts.llm.");
        }
    }
    Ok(Knowledge { accounts: explorer.server.accounts, ..explorer.known })
}

/// The tests that would be tried, by a stub server's replies. `settings` must not be live.
pub fn foresee(settings: &BuiltinSettings) -> Result<Knowledge> {
    let mut explorer = Explorer::new(settings, None, Arc::default())?;
    explorer.discover()?;
    Ok(Knowledge { scenarios: explorer.proposals(), ..explorer.known })
}

/// The operations that log a configured user in, which every test reaches.
pub fn logins(settings: &BuiltinSettings) -> Vec<&Operation> {
    let (api, spec) = (&settings.api, &settings.spec);
    // Tests that sign their own users up can test the login like any other operation.
    let users = api.auth.users().filter(|_| api.auth.main.has_credentials());
    let logins = users.filter_map(|user| user.login.as_ref());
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
    fn new(
        settings: &'a BuiltinSettings,
        value_requests: Option<ValueRequests>,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Self> {
        let (spec, logins, limit) = (&*settings.spec, logins(settings), time_limit(settings));
        let is_allowed = |(_, operation): &(usize, &Operation)| {
            !settings.api.exclusions.matches(&operation.method, &operation.path)
                && !logins.iter().any(|login| std::ptr::eq(*login, *operation))
        };
        Ok(Self {
            settings,
            spec,
            server: Server::connect(settings, limit, cancelled)?,
            known: Knowledge { templates: RequestTemplates::new(spec, &settings.ownership), ..Knowledge::default() },
            deadline: Instant::now() + limit,
            last_progress: Instant::now(),
            allowed: spec.operations.iter().enumerate().filter(is_allowed).map(|(id, _)| id).collect(),
            visited: BTreeSet::new(),
            reached_at_last_search: BTreeMap::new(),
            refused: BTreeMap::new(),
            crashes: BTreeMap::new(),
            failures: BTreeMap::new(),
            searches_deeply: false,
            goes_wide: false,
            was_short_of_time: false,
            prepared: Vec::new(),
            shared_set_ups: Vec::new(),
            reuses_slow_steps: false,
            set_up_budget: SetUpBudget::default(),
            broken: BTreeSet::new(),
            single_things: BTreeSet::new(),
            tried_prerequisites: BTreeSet::new(),
            refused_fields: Vec::new(),
            combined: BTreeMap::new(),
            helpful_fields: Vec::new(),
            cache: SearchCache::default(),
            value_requests,
            untidy: None,
        })
    }

    fn operation(&self, id: OperationId) -> &'a Operation {
        &self.spec.operations[id]
    }

    fn only_reads(&self, id: OperationId) -> bool {
        self.known.templates.operation_index.only_reads(id)
    }

    /// A search that is sent by POST may well leave a mark, such as when the thing was last polled.
    fn is_plain_read(&self, id: OperationId) -> bool {
        self.only_reads(id) && self.operation(id).usual_method != "POST"
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn show_progress(&mut self, doing: &str, id: OperationId) {
        if self.last_progress.elapsed() >= PROGRESS_INTERVAL {
            self.last_progress = Instant::now();
            let (reached, all) = (self.known.templates.reached.len(), self.allowed.len());
            self.settings
                .events
                .notice(format!("  {reached} of {all} operations reached; {doing} {}", self.operation(id)));
        }
    }

    fn linker(&self, id: OperationId) -> Linker<'_> {
        let (api, secrets) = (&self.settings.api, &self.settings.secrets);
        let index = &self.settings.ownership.index;
        Linker {
            spec: self.spec,
            templates: &self.known.templates,
            api,
            index,
            secrets,
            id,
            searches_deeply: self.searches_deeply,
            goes_wide: self.goes_wide,
        }
    }

    fn is_thorough(&self, id: OperationId) -> bool {
        self.spec.operations.len() <= MAX_THOROUGH_OPERATIONS || self.known.deepened.contains(&id)
    }

    fn proposer(&self) -> Proposer<'_> {
        let Knowledge { templates, deepened, .. } = &self.known;
        Proposer { spec: self.spec, templates, auth: &self.settings.api.auth, deepened }
    }

    fn proposals(&self) -> Vec<Scenario> {
        let proposer = self.proposer();
        let reached = self.allowed.iter().filter(|id| self.known.templates.reached.contains_key(*id));
        reached.flat_map(|&id| proposer.propose(id)).collect()
    }

    /// Whether it has an obstacle other than being unsafe to call.
    fn was_tried_in_vain(&self, id: OperationId) -> bool {
        self.known.obstacles.get(&id).is_some_and(|it| !it.is_left_out)
    }

    fn note_obstacle(&mut self, call: &Call, exchange: &Exchange) {
        self.known
            .obstacles
            .insert(call.operation, Obstacle::of_reply(self.spec, call, exchange, &self.settings.secrets));
    }
}
