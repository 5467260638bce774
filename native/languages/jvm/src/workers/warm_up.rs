//! Lets workers load their libraries while the server starts and the author writes, when the cores would otherwise be
//! idle.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use antigen_events::Stage;
use futures_util::future::{Either, join_all, select};
use tokio::time::sleep;

use super::pool::Pool;
use super::worker::Worker;

const TIMEOUT: Duration = Duration::from_secs(60);
/// A small suite never needs more workers, and the rest start when a large one does.
const MAX_WORKERS: usize = 8;

pub struct WarmUp {
    pub(crate) pool: Arc<Pool>,
    pub(crate) last: Stage,
    /// The arguments with which to compile the warm-up tests. `None` if there are none, or the build compiles the tests.
    pub(crate) compilation: Option<Vec<String>>,
}

impl WarmUp {
    /// Returns as soon as `work` does. A failure to warm up shows again, and is reported, when a worker is needed.
    pub async fn beside<T>(self, work: impl Future<Output = T>) -> T {
        self.ahead_of(work, |_| false).await
    }

    /// For `work` after which the workers may be needed. It then waits for them, since one that is interrupted ends.
    pub async fn ahead_of<T>(self, work: impl Future<Output = T>, are_needed: impl FnOnce(&T) -> bool) -> T {
        // The worker for the live runs takes a core too.
        let workers = self.pool.live_worker().into_iter().chain(0..self.pool.size());
        let count = self.pool.size().min(MAX_WORKERS).max(1 + self.pool.live_worker().iter().count());
        let warming = join_all(workers.take(count).map(|worker| self.warm(worker)));
        match select(pin!(work), warming).await {
            Either::Left((result, warming)) => {
                if are_needed(&result) {
                    warming.await;
                }
                result
            }
            Either::Right((_, work)) => work.await,
        }
    }

    async fn warm(&self, worker: usize) {
        let pool = &self.pool;
        if let Some(arguments) = self.compilation.clone().filter(|_| worker == pool.compiler()) {
            let compile = async |worker: &mut Worker| worker.compile(arguments).await;
            drop(pool.lend(worker, |_| sleep(TIMEOUT), compile).await);
        }
        // One worker makes the clean run. The others have until that is over.
        let runs_clean = pool.live_worker().map_or(worker == 0 && pool.size() > 1, |live| worker == live);
        let needed_from = if runs_clean { Stage::RunClean } else { Stage::Judge };
        if needed_from == Stage::Judge {
            pool.first_compilation.wait().await;
        }
        if needed_from <= self.last {
            drop(pool.lend(worker, |_| sleep(TIMEOUT), async |worker: &mut Worker| worker.warm_up().await).await);
        }
    }
}
