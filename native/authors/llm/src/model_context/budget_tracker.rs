//! Counts tokens and money, and lets no request start that the budget cannot pay for.

use std::sync::{Mutex, MutexGuard};

use antigen_base::lock;
use antigen_config::{Budget, Price};
use antigen_events::Usage;
use tokio::sync::Notify;

/// A reply that must be shorter than this would only be cut off.
const LEAST_OUTPUT_TOKENS: u64 = 500;

pub struct BudgetTracker {
    budget: Budget,
    state: Mutex<State>,
    released: Notify,
}

#[derive(Default)]
struct State {
    spent: Usage,
    /// The most that the running requests may use.
    held_tokens: u64,
    held_usd: f64,
    under_way: usize,
}

/// A share of the budget, held until it is dropped.
pub struct Reservation<'a> {
    budget_tracker: &'a BudgetTracker,
    tokens: u64,
    usd: f64,
    /// The most that the reply may have. `None` without a budget.
    pub output_tokens: Option<u64>,
    /// The money that there is left. `None` without such a budget.
    pub usd_left: Option<f64>,
}

impl BudgetTracker {
    pub fn new(budget: Budget) -> Self {
        Self { budget, state: Mutex::default(), released: Notify::new() }
    }

    pub fn spent(&self) -> Usage {
        self.state().spent
    }

    pub fn add(&self, usage: Usage) {
        self.state().spent += usage;
    }

    /// Waits for the requests under way if this one may not fit beside them. `None` if it does not fit at all.
    pub async fn allow(&self, input: u64, output: u64, price: Option<Price>) -> Option<Reservation<'_>> {
        loop {
            let released = self.released.notified();
            if let Some(decision) = self.decide(input, output, price) {
                return decision;
            }
            released.await;
        }
    }

    fn decide(&self, input: u64, wanted: u64, price: Option<Price>) -> Option<Option<Reservation<'_>>> {
        let mut state = self.state();
        let Price { input: input_price, output: output_price, .. } =
            price.unwrap_or(Price { input: 0.0, cached_input: 0.0, output: 0.0 });
        let used = state.spent.tokens().saturating_add(state.held_tokens).saturating_add(input);
        let by_tokens = self.budget.tokens.map(|limit| limit.saturating_sub(used));
        let usd_left = self.budget.usd.map(|limit| limit - state.spent.cost_usd.unwrap_or(0.0) - state.held_usd);
        // If output is free, any remaining money allows a reply of any length. With no money left, no reply is allowed.
        let by_money = usd_left.map(|left| ((left * 1e6 - input as f64 * input_price) / output_price) as u64);
        let room = by_tokens.into_iter().chain(by_money).min();
        if room.is_some_and(|room| room < wanted || wanted == u64::MAX) && state.under_way > 0 {
            return None;
        }
        if room.is_some_and(|room| room < LEAST_OUTPUT_TOKENS.min(wanted)) {
            return Some(None);
        }
        let output_tokens = room.map(|room| room.min(wanted));
        let output = output_tokens.filter(|_| wanted < u64::MAX).unwrap_or(0);
        let (tokens, usd) = (input + output, (input as f64 * input_price + output as f64 * output_price) / 1e6);
        state.held_tokens += tokens;
        state.held_usd += usd;
        state.under_way += 1;
        Some(Some(Reservation { budget_tracker: self, tokens, usd, output_tokens, usd_left }))
    }

    /// For an agent, whose cost is known only afterwards. Under a budget, one runs at a time.
    pub async fn allow_unknown(&self, input: u64) -> Option<Reservation<'_>> {
        self.allow(input, u64::MAX, None).await
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.budget_tracker.state();
        state.held_tokens -= self.tokens;
        state.held_usd -= self.usd;
        state.under_way -= 1;
        self.budget_tracker.released.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn requests_at_once_never_spend_more_than_the_budget() {
        let (mut random, price) = (fastrand::Rng::with_seed(5), Price { input: 3.0, cached_input: 3.0, output: 15.0 });
        for _ in 0..200 {
            let (usd, tokens) = (0.05 + random.f64() / 4.0, random.u64(5000..40_000));
            let budget_tracker = &BudgetTracker::new(Budget { usd: Some(usd), tokens: Some(tokens) });
            let request = async |(input_tokens, output): (u64, u64)| {
                let reservation = budget_tracker.allow(input_tokens, 8000, Some(price)).await?;
                tokio::task::yield_now().await;
                let output_tokens = output.min(reservation.output_tokens.unwrap());
                let cost_usd = Some((input_tokens * 3 + output_tokens * 15) as f64 / 1e6);
                budget_tracker.add(Usage { input_tokens, output_tokens, cost_usd, ..Usage::default() });
                Some(())
            };
            let sent = join_all((0..20).map(|_| request((random.u64(2000..4000), random.u64(..9000))))).await;
            assert!(sent.contains(&None) && sent.contains(&Some(())));
            assert!(budget_tracker.spent().tokens() <= tokens && budget_tracker.spent().cost_usd.unwrap() <= usd);
        }
    }
}
