//! The last search for an operation. It changes several inputs at once, and goes on from each refusal that is rare.

use std::sync::Arc;
use std::time::Duration;

use antigen_base::Result;
use antigen_ownership::{Effect, is_login};
use indexmap::IndexMap;

use super::closeness::closeness;
use super::search::Search;
use super::{CallResult, Explorer};
use crate::call::{Call, Expr, OperationId};
use crate::request::{Combinations, Inputs, ValidationError};
use crate::run::Exchange;

/// How many requests in a row may bring nothing new. Other operations wait for one that makes a thing.
const PATIENCE: usize = 30;
const PATIENCE_WITH_MAKERS: usize = 100;
const MAX_REQUESTS: usize = 300;
/// Most draws cost no request, once all the likely calls have been sent.
const MAX_DRAWS: usize = 1200;
/// The server's time for one operation, or that of this many ordinary requests.
const TIME: Duration = Duration::from_secs(3);
const ORDINARY_REQUESTS: u32 = 400;
/// A refusal that a guess has caused counts as heard this often.
const SETBACK: usize = 6;

/// How many of the calls that an operation may need were reached, and its closest refusal.
pub(super) type Outset = (usize, (u16, String));

/// A call that got one kind of refusal, to go on from.
struct Start {
    call: Call,
    refusal: Arc<Exchange>,
    /// How often that refusal was heard or built on.
    uses: usize,
}

impl Explorer<'_> {
    pub(super) fn combine(&mut self, id: OperationId) -> Result<()> {
        let Some(frame) = self.frame_to_combine(id) else { return Ok(()) };
        let mut starts = self.starts(&frame);
        let sources = self.sources(id).into_iter().filter(|&source| self.is_reached(source)).count();
        let outset = (sources, ValidationError::gist(&self.refused[&id].1.exchange));
        // Another search is of use only if there is something new to start from.
        if starts.is_empty() || self.combined.insert((id, frame.runs_alone), outset.clone()) == Some(outset) {
            return Ok(());
        }
        let earlier: Vec<&Call> = self.failures.get(&id).into_iter().flatten().map(|(call, _)| call).collect();
        let mut combinations = Combinations::new(&self.linker(id), &frame, &earlier);
        if combinations.is_empty() {
            return Ok(());
        }
        self.show_progress("trying", id);
        starts.values().for_each(|it| combinations.learn_demands(&self.linker(id), &it.call, &it.refusal));
        let (mut search, heard) = (Search::default(), Vec::from_iter(starts.keys().cloned()));
        self.send_combinations(&mut combinations, &mut starts, &mut search)?;
        if search.has_succeeded() {
            self.reduce(&combinations, &mut search)?;
            return self.accept_if_it_works(search);
        }
        // A body that the server now takes may only lack an earlier call.
        let is_closer = |(_, it): &(Call, CallResult)| {
            closeness(it) > closeness(&self.refused[&id].1).max(2)
                && !heard.contains(&ValidationError::gist(&it.exchange))
        };
        if search.closest.as_ref().is_some_and(is_closer) {
            self.tried_prerequisites.retain(|(refused, ..)| *refused != id);
            self.conclude(id, search)?;
            self.try_prerequisites(id)?;
        }
        Ok(())
    }

    fn send_combinations(
        &mut self,
        combinations: &mut Combinations,
        starts: &mut IndexMap<(u16, String), Start>,
        search: &mut Search,
    ) -> Result<()> {
        let id = starts[0].call.operation;
        let is_maker = self.settings.ownership.index.effect(id) == Effect::Create;
        let (patience, share) = if is_maker { (PATIENCE_WITH_MAKERS, 1) } else { (PATIENCE, 3) };
        let time = TIME.max(self.known.templates.median_duration() * ORDINARY_REQUESTS) / share;
        let (end, mut sent, mut in_vain) = (self.server.time_waited() + time, 0, 0);
        for _ in 0..MAX_DRAWS {
            if in_vain >= patience || sent >= MAX_REQUESTS || self.server.time_waited() > end || self.is_late() {
                break;
            }
            let rarity = |start: &Start| combinations.random.f32() / start.uses as f32;
            let lots: Vec<f32> = starts.values().map(rarity).collect();
            let drawn = (0..lots.len()).max_by(|&one, &other| lots[one].total_cmp(&lots[other])).unwrap_or(0);
            starts[drawn].uses += 1;
            let (from, before) = (starts[drawn].call.clone(), Arc::clone(&starts[drawn].refusal));
            let call = combinations.change(&from, &before);
            if let Some(known) = self.earlier_refusal(&call) {
                combinations.learn_faults((&from, &before), (&call, known));
                continue;
            }
            let Some(answer) = self.attempt(call.clone(), search)?.filter(|it| !it.was_withheld()) else { continue };
            if answer.succeeded() || matches!(answer.status, 401 | 429) || answer.refusal.is_some() {
                break;
            }
            (sent, in_vain) = (sent + 1, in_vain + 1);
            if !may_be_mended(&call, &answer) {
                continue;
            }
            let is_setback = combinations.learn_faults((&from, &before), (&call, &answer));
            let gist = ValidationError::gist(&answer);
            if let Some(known) = starts.get_mut(&gist) {
                known.uses += 1;
                // Changes that the server does not object to add up.
                if !is_setback && Arc::ptr_eq(&known.refusal, &before) && combinations.random.f32() < 0.2 {
                    (known.call, known.refusal) = (call, answer);
                }
                continue;
            }
            combinations.learn_demands(&self.linker(id), &call, &answer);
            in_vain = if is_setback { in_vain } else { 0 };
            let uses = if is_setback { SETBACK } else { 1 };
            starts.insert(gist, Start { call, refusal: answer, uses });
        }
        Ok(())
    }

    fn frame_to_combine(&self, id: OperationId) -> Option<Call> {
        let (operation, is_create) = (self.operation(id), self.settings.ownership.index.effect(id) == Effect::Create);
        // Many wrong passwords could lock the account.
        let checks_password = self.has_password_field(operation) && (!is_create || is_login(operation));
        let (call, call_result) = self.refused.get(&id).filter(|_| !checks_password && self.settings.live)?;
        self.frame_to_vary(call, call_result)
    }

    /// For each kind of refusal so far, the first call that got it. The closest call's is built on most.
    fn starts(&self, frame: &Call) -> IndexMap<(u16, String), Start> {
        let (mut starts, closest) = (IndexMap::new(), Arc::clone(&self.refused[&frame.operation].1.exchange));
        let failures = self.failures.get(&frame.operation).into_iter().flatten();
        let all = [(frame, &closest)].into_iter().chain(failures.map(|(call, refusal)| (call, refusal)));
        for (call, refusal) in all {
            let call = Call { is_permitted: frame.is_permitted, ..call.clone() };
            let is_usable = (call.runs_alone, call.actor) == (frame.runs_alone, frame.actor)
                && may_be_mended(&call, refusal)
                && self.missing_maker(&call).is_none()
                && self.forbidden_guess(&call).is_none();
            if is_usable {
                let uses = if starts.is_empty() { 1 } else { SETBACK / 2 };
                starts.entry(ValidationError::gist(refusal)).or_insert(Start { call, refusal: refusal.clone(), uses });
            }
        }
        starts
    }

    /// Takes out of a call that works each change that it can do without.
    fn reduce(&mut self, combinations: &Combinations, search: &mut Search) -> Result<()> {
        let Some(mut call) = search.closest.as_ref().map(|(call, _)| call.clone()) else { return Ok(()) };
        for (place, value) in combinations.reductions(&call) {
            let mut inputs = Inputs::of(&call);
            if inputs.get(&place).is_some() && !self.is_late() {
                inputs.set(&place, value);
                let smaller = inputs.put_into(&call);
                if self.replace_if_it_works(smaller.clone(), search)? {
                    call = smaller;
                }
            }
        }
        Ok(())
    }
}

/// Whether another query or body could turn this refusal into a success.
fn may_be_mended(call: &Call, refusal: &Exchange) -> bool {
    let is_there = |(_, value): &(String, Expr)| matches!(value, Expr::Link(_) | Expr::Given(..));
    refusal.operation == call.operation
        && !refusal.met_failing_server
        && match refusal.meaning() {
            400 | 409 | 422 | 500 => true,
            403 | 404 => call.path.iter().all(is_there),
            _ => false,
        }
}
