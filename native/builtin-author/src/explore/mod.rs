//! Tries the server: first to find a call that works for each operation, then to watch each test run.

mod discover;
mod findings;
mod imagined;
mod lists;
mod observe;
mod server;
mod session;
mod set_ups;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use antigen_engine::{Feedback, Result};
use antigen_openapi::{Operation, Spec};

use crate::BuiltinSettings;
use crate::call::{Call, Exchange, Members, OperationId, Run};
use crate::recipes::Recipes;
use crate::request::Linker;
use crate::scenario::Scenario;
use server::Server;
use set_ups::Trial;

/// The share of the time limit that finding calls may take. The rest is for watching the tests.
const DISCOVERY_SHARE: f64 = 0.5;
const MAX_QUOTED_CHARACTERS: usize = 160;

/// All that is kept from one attempt to the next.
#[derive(Default)]
pub struct Knowledge {
    pub recipes: Recipes,
    pub scenarios: Vec<Scenario>,
    /// Why an operation has no test.
    pub obstacles: BTreeMap<OperationId, String>,
    /// The exchanges of the login that the user configured.
    pub logins: Vec<Exchange>,
}

struct Explorer<'a> {
    settings: &'a BuiltinSettings,
    spec: &'a Spec,
    server: Server<'a>,
    known: Knowledge,
    deadline: Instant,
    visited: BTreeSet<OperationId>,
    /// For an operation that was not reached, the call that came closest.
    refused: BTreeMap<OperationId, (Call, Trial)>,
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
    let started = Instant::now();
    let mut explorer = Explorer {
        settings,
        spec: &settings.spec,
        server: Server::connect(settings, cancelled)?,
        known: Knowledge::default(),
        deadline: started + settings.timeout,
        visited: BTreeSet::new(),
        refused: BTreeMap::new(),
        tried_paths: BTreeMap::new(),
        prepared: VecDeque::new(),
        tried_prerequisites: BTreeSet::new(),
        untidy: None,
    };
    if let Some((known, feedback)) = earlier {
        explorer.known = known;
        explorer.revise(&feedback)?;
    } else {
        explorer.deadline = started + settings.timeout.mul_f64(DISCOVERY_SHARE);
        explorer.discover()?;
        explorer.deadline = started + settings.timeout;
        explorer.observe_all()?;
    }
    explorer.known.logins = explorer.server.logins;
    Ok(explorer.known)
}

impl<'a> Explorer<'a> {
    fn operation(&self, id: OperationId) -> &'a Operation {
        &self.spec.operations[id]
    }

    /// The operations that are not excluded.
    fn allowed(&self) -> Vec<OperationId> {
        let exclusions = &self.settings.api.exclusions;
        let all = self.spec.operations.iter().enumerate();
        all.filter(|(_, operation)| !exclusions.excludes(&operation.method, &operation.path))
            .map(|(id, _)| id)
            .collect()
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn linker<'b>(&self, recipes: &'b Recipes, id: OperationId) -> Linker<'b>
    where
        'a: 'b,
    {
        Linker { spec: self.spec, recipes, auth: &self.settings.api.auth, secrets: &self.settings.secrets, id }
    }

    fn note_obstacle(&mut self, id: OperationId, exchange: &Exchange) {
        let text = self.settings.secrets.mask(&exchange.text);
        let words: Vec<&str> = text.split(|letter: char| letter.is_whitespace() || letter.is_control()).collect();
        let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let quote: String = words.join(" ").chars().take(MAX_QUOTED_CHARACTERS).collect();
        let reply = if exchange.status == 0 { quote } else { format!("{} {quote}", exchange.status) };
        let obstacle = if exchange.operation == id {
            reply
        } else {
            format!("its set-up {} gave {reply}", self.operation(exchange.operation))
        };
        self.known.obstacles.insert(id, obstacle.trim_end().to_owned());
    }
}
