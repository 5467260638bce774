//! Has workers load their libraries while the server boots and the author writes, when cores would else be idle.

use std::sync::Arc;
use std::time::Duration;

use antigen_engine::Stage;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::pool::Pool;
use super::worker::Worker;
use super::worker_code::can_rehearse;

const TIMEOUT: Duration = Duration::from_secs(60);
/// A small suite never needs more workers, and the rest start when a large one does.
const MAX_WORKERS: usize = 8;

pub struct WarmUp {
    pub(crate) pool: Arc<Pool>,
    pub(crate) last: Stage,
    /// The arguments with which to compile the rehearsal. `None` where the build has compiled the tests.
    pub(crate) compilation: Option<Vec<String>>,
}

impl WarmUp {
    /// Returns as soon as `work` does. A failure to warm up shows again, and is reported, when a worker is needed.
    pub async fn beside<T>(self, work: impl Future<Output = T>) -> T {
        let warming = async {
            join_all((0..self.pool.size().min(MAX_WORKERS)).map(|worker| self.warm(worker))).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            result = work => result,
            never = warming => never,
        }
    }

    async fn warm(&self, worker: usize) {
        let pool = &self.pool;
        if let Some(arguments) =
            self.compilation.clone().filter(|_| worker == pool.compiler() && can_rehearse(&pool.facts))
        {
            let compile = async |worker: &mut Worker| worker.compile(arguments).await;
            drop(pool.lend(worker, |_| sleep(TIMEOUT), compile).await);
        }
        // The first worker makes the clean run. The others have until that is over.
        let needed_from = if worker == 0 && pool.size() > 1 { Stage::RunClean } else { Stage::Judge };
        if needed_from == Stage::Judge {
            pool.first_compilation.wait().await;
        }
        if needed_from <= self.last {
            drop(pool.lend(worker, |_| sleep(TIMEOUT), async |worker: &mut Worker| worker.rehearse().await).await);
        }
    }
}
