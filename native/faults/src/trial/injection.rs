//! Puts each fault to the tests that received its reply, until one catches it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use antigen_engine::runner::Mode;
use antigen_engine::{Event, Events, Result, Secrets};

use super::reaction::settle;
use super::{Change, Lane, Lanes, Reaction, Testimony, Witness};

/// The most faults between two controls. It also keeps one large reply from leaving the other lanes idle.
const BATCH_SIZE: usize = 32;
/// Before this many are done, their pace says little about the rest.
const FAULTS_TO_ESTIMATE_BY: usize = 20;

/// Faults, each known by its place.
pub trait FaultSet: Sync {
    /// The tests whose replies a fault changes, likeliest catcher first.
    fn receivers(&self, fault: usize, witnesses: &[Witness]) -> Vec<usize>;

    fn change(&self, fault: usize, witness: usize) -> Change;

    fn share_a_batch(&self, one: usize, other: usize) -> bool;

    /// Whether a test that fails on both has shown that its failure is no chance.
    fn confirm_each_other(&self, _one: usize, _other: usize) -> bool {
        false
    }

    /// What a test did about a fault in an earlier run.
    fn recall(&self, _fault: usize, _witness: usize) -> Option<Reaction> {
        None
    }
}

pub struct Injection<'a> {
    pub faults: &'a dyn FaultSet,
    pub witnesses: &'a [Witness],
    pub secrets: &'a Secrets,
}

struct Progress<'a> {
    done: AtomicUsize,
    total: usize,
    start: Instant,
    events: &'a Events,
}

impl<'a> Injection<'a> {
    /// Fills in the testimonies on these faults. Those of a test that is set aside, now or earlier, are void: they
    /// are dropped, and what it caught is put to the others.
    pub async fn run(
        &self,
        lanes: &'a Lanes<'a>,
        mut open: Vec<usize>,
        testimonies: &mut [Vec<Testimony>],
        events: &Events,
    ) -> Result<()> {
        while !open.is_empty() {
            let progress = Progress { done: AtomicUsize::new(0), total: open.len(), start: Instant::now(), events };
            progress.show(0);
            let heard = lanes
                .share(self.batches(&open, lanes.count()), |lane, batch| self.run_batch(lane, batch, &progress))
                .await?;
            heard.into_iter().flatten().for_each(|(fault, heard)| testimonies[fault] = heard);
            open = self.drop_void(testimonies);
        }
        Ok(())
    }

    /// Drops the testimonies of the tests that are set aside. Returns the faults that have lost their catch.
    pub fn drop_void(&self, testimonies: &mut [Vec<Testimony>]) -> Vec<usize> {
        let is_void = |testimony: &Testimony| self.witnesses[testimony.witness].unfit().is_some();
        let is_void_catch = |testimony: &Testimony| is_void(testimony) && testimony.is_catch();
        let reopened = (0..testimonies.len()).filter(|&fault| testimonies[fault].iter().any(is_void_catch)).collect();
        testimonies.iter_mut().for_each(|heard| heard.retain(|testimony| !is_void(testimony)));
        reopened
    }

    /// One fault on its own, with nothing reused and no short cut. Each testimony comes with what the test printed.
    pub async fn run_alone(&self, lane: Lane<'_>, fault: usize, mode: Mode) -> Result<Vec<(Testimony, String)>> {
        let mut heard: Vec<(Testimony, String)> = Vec::new();
        for witness in self.candidates(fault) {
            if heard.last().is_none_or(|(last, _)| !last.is_catch()) {
                let (reaction, output) = self.ask(lane.in_mode(mode), witness, fault).await?;
                heard.push((Testimony { witness, reaction, is_reused: false }, output));
            }
        }
        Ok(heard)
    }

    /// Whether any of these faults makes a test fail.
    pub async fn can_fail(&self, lane: Lane<'_>, witness: usize, faults: Vec<usize>) -> Result<bool> {
        for fault in faults {
            if matches!(self.ask(lane, witness, fault).await?.0, Reaction::Caught(_)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The fit tests that receive the fault, likeliest catcher first.
    fn candidates(&self, fault: usize) -> Vec<usize> {
        let mut witnesses = self.faults.receivers(fault, self.witnesses);
        witnesses.retain(|&witness| self.witnesses[witness].unfit().is_none());
        witnesses
    }

    fn batches<'f>(&self, open: &'f [usize], lanes: usize) -> Vec<&'f [usize]> {
        let size = open.len().div_ceil(lanes).min(BATCH_SIZE);
        let groups = open.chunk_by(|one, next| self.faults.share_a_batch(*one, *next));
        let mut batches: Vec<_> = groups.flat_map(|faults| faults.chunks(size)).collect();
        batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
        batches
    }

    async fn run_batch(
        &self,
        lane: Lane<'_>,
        batch: &[usize],
        progress: &Progress<'_>,
    ) -> Result<Vec<(usize, Vec<Testimony>)>> {
        let (mut heard, mut catchers) = (Vec::new(), Vec::new());
        for faults in batch.chunk_by(|one, next| self.faults.confirm_each_other(*one, *next)) {
            let first = heard.len();
            for &fault in faults {
                heard.push((fault, self.question(lane, fault, &mut catchers).await?));
                progress.show(progress.done.fetch_add(1, Ordering::Relaxed) + 1);
            }
            self.confirm(lane, &mut heard[first..]).await?;
        }
        // If an earlier fault had left something behind in this worker, the catchers would now fail with none.
        for witness in catchers.into_iter().filter(|_| lane.manner().forgets) {
            self.witnesses[witness].control(lane).await?;
        }
        Ok(heard)
    }

    async fn question(&self, lane: Lane<'_>, fault: usize, catchers: &mut Vec<usize>) -> Result<Vec<Testimony>> {
        let known = |witness: usize| self.faults.recall(fault, witness);
        let mut candidates: Vec<_> =
            self.candidates(fault).into_iter().map(|witness| (witness, known(witness))).collect();
        candidates
            .sort_by_key(|(witness, known)| (!matches!(known, Some(Reaction::Caught(_))), !catchers.contains(witness)));
        let mut testimonies = Vec::new();
        for (witness, known) in candidates {
            let is_reused = known.is_some();
            let reaction = match known {
                Some(reaction) => reaction,
                None => self.ask(lane, witness, fault).await?.0,
            };
            testimonies.push(Testimony { witness, reaction, is_reused });
            if testimonies.last().is_some_and(Testimony::is_catch) {
                catchers.extend(Some(witness).filter(|witness| !is_reused && !catchers.contains(witness)));
                break;
            }
        }
        Ok(testimonies)
    }

    /// A flaky test fails whatever the fault, so one failure proves nothing. A test that failed on each of a field's
    /// faults has borne itself out, if its runs share no state. Any other catch must happen again.
    async fn confirm(&self, lane: Lane<'_>, heard: &mut [(usize, Vec<Testimony>)]) -> Result<()> {
        let forgets = lane.manner().forgets;
        let is_consistent = |witness: usize| {
            let own = || heard.iter().flat_map(|(_, all)| all).filter(|testimony| testimony.witness == witness);
            forgets && own().count() > 1 && own().all(Testimony::is_catch)
        };
        let needs_repeating = |(_, all): &(usize, Vec<Testimony>)| {
            all.last().is_some_and(|last| last.is_catch() && !last.is_reused && !is_consistent(last.witness))
        };
        let doubted: Vec<bool> = heard.iter().map(needs_repeating).collect();
        for ((fault, testimonies), _) in heard.iter_mut().zip(doubted).filter(|(_, is_doubted)| *is_doubted) {
            if !forgets {
                self.confirm_in_clean_worker(lane, *fault, testimonies).await?;
            } else if let Some(catch) = testimonies.last_mut() {
                match self.ask(lane, catch.witness, *fault).await?.0 {
                    Reaction::Missed => {
                        let reason = "It is flaky: it failed on a fault once, and passed the next time";
                        self.witnesses[catch.witness].set_aside(reason.to_owned());
                    }
                    again => catch.reaction = again,
                }
            }
        }
        Ok(())
    }

    /// Here a failure may be the doing of the fault before. Only one that follows a passing control counts.
    async fn confirm_in_clean_worker(
        &self,
        lane: Lane<'_>,
        fault: usize,
        testimonies: &mut Vec<Testimony>,
    ) -> Result<()> {
        let suspect = testimonies.pop().map(|catch| catch.witness);
        let mut waiting = self.candidates(fault);
        waiting.retain(|&witness| testimonies.iter().all(|heard| heard.witness != witness));
        waiting.sort_by_key(|&witness| Some(witness) != suspect);
        for witness in waiting {
            self.witnesses[witness].cleanse(lane).await?;
            testimonies.push(Testimony {
                witness,
                reaction: self.ask(lane, witness, fault).await?.0,
                is_reused: false,
            });
            if testimonies.last().is_some_and(Testimony::is_catch) {
                break;
            }
        }
        Ok(())
    }

    async fn ask(&self, lane: Lane<'_>, witness: usize, fault: usize) -> Result<(Reaction, String)> {
        settle(lane, &self.witnesses[witness], &self.faults.change(fault, witness), self.secrets).await
    }
}

impl Progress<'_> {
    fn show(&self, done: usize) {
        let seconds_left = seconds_left(self.start.elapsed(), done, self.total);
        self.events.emit(Event::Progress { done, total: self.total, seconds_left });
    }
}

fn seconds_left(spent: Duration, done: usize, total: usize) -> Option<u64> {
    (done >= FAULTS_TO_ESTIMATE_BY.min(total / 2).max(1))
        .then(|| (spent.as_secs_f64() * (total - done) as f64 / done as f64).ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_is_guessed_at_the_pace_so_far() {
        let after_ten_seconds = [19, 20, 30, 100].map(|done| seconds_left(Duration::from_secs(10), done, 100));
        assert_eq!(after_ten_seconds, [None, Some(40), Some(24), Some(0)]);
    }
}
