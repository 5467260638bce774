//! The author that needs no model: it tries the live server and writes what it saw as tests.

mod behaviour;
mod call;
mod claims;
mod expect;
mod explore;
mod listing;
mod namesakes;
mod naming;
mod observations;
mod operation_index;
mod paging;
mod path_values;
mod pool;
mod render;
mod report;
mod request;
mod request_templates;
mod run;
mod samples;
mod scenario;
mod suite;
mod value;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use antigen_api_client::Api;
use antigen_base::{Error, Result, Secrets, Suite};
use antigen_engine::{AttemptResult, Author, ValueSource};
use antigen_events::{
    Access, Event, Events, Exploration, Feedback, Finding, Judgement, Observation, Step, TestEnd, TestRun, Unreached,
};
use antigen_openapi::{Spec, words};
use antigen_ownership::Ownership;
use async_trait::async_trait;

use explore::Knowledge;
pub use report::plan;

/// Is dropped once the server has been started again.
pub type RestartRequest = std::sync::mpsc::Sender<()>;

pub struct BuiltinSettings {
    pub spec: Arc<Spec>,
    pub api: Api,
    /// Shared with the proxy, and with the clean-up at the end of the run.
    pub ownership: Arc<Ownership>,
    /// Asks for the server to be started again. `None` where Antigen did not start it.
    pub restarts: Option<tokio::sync::mpsc::UnboundedSender<RestartRequest>>,
    pub package: String,
    /// The output folder, relative to the project.
    pub output: String,
    pub style: antigen_runner::SuiteStyle,
    /// False writes tests from the spec alone and calls nothing.
    pub live: bool,
    pub requirements: Vec<String>,
    /// For all its exploring. Without one, the limit grows with the spec.
    pub timeout: Option<Duration>,
    /// For one run of the suite.
    pub test_time: Duration,
    /// The file in which a search leaves what it found for the next run.
    pub search_cache: Option<PathBuf>,
    pub secrets: Secrets,
    pub events: Events,
}

pub struct BuiltinAuthor {
    settings: Arc<BuiltinSettings>,
    value_source: Option<Box<dyn ValueSource>>,
    /// What the last attempt was written from.
    known: Option<Knowledge>,
    told: Exploration,
}

/// The files of a suite that has no test yet. It calls nothing.
pub fn helpers(settings: &BuiltinSettings) -> Result<Suite> {
    render::write(settings, &mut Knowledge::default())
}

/// Stops the exploring thread when the attempt that started it is dropped.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl BuiltinAuthor {
    pub fn new(settings: BuiltinSettings) -> Self {
        Self { settings: Arc::new(settings), value_source: None, known: None, told: Exploration::default() }
    }

    /// It asks `source` about the requests that it cannot get to work.
    #[must_use]
    pub fn asking(self, source: Box<dyn ValueSource>) -> Self {
        Self { value_source: Some(source), ..self }
    }
}

#[async_trait]
impl Author<Judgement> for BuiltinAuthor {
    fn id(&self) -> &'static str {
        "builtin"
    }

    fn title(&self) -> &'static str {
        "the built-in author"
    }

    async fn write(&mut self, last: Option<&AttemptResult<Judgement>>) -> Result<Step<Suite>> {
        let (settings, cancel) = (Arc::clone(&self.settings), CancelOnDrop(Arc::default()));
        let (earlier, cancelled) = (self.known.take().zip(last.cloned()), Arc::clone(&cancel.0));
        let (value_requests, mut questions) = tokio::sync::mpsc::unbounded_channel();
        let value_requests = (self.value_source.is_some() && settings.live).then_some(value_requests);
        let work = tokio::task::spawn_blocking(move || {
            let mut known = explore::explore(&settings, earlier, value_requests, cancelled)?;
            let suite = render::write(&settings, &mut known)?;
            known.written = suite.clone();
            Ok::<_, Error>((known, suite))
        });
        while let (Some((refused, answer)), Some(source)) = (questions.recv().await, &self.value_source) {
            let _ = answer.send(source.suggest(&refused).await?);
        }
        let (known, suite) = work.await.map_err(|cause| {
            Error::unavailable(format!("The built-in author stopped: {cause}"))
                .hint("This is a bug in Antigen. Please report it.")
        })??;
        let found = report::exploration(&self.settings, &known);
        // A curl line's random values are no news.
        let gist = |it: &Exploration| {
            [it.unreached.len(), it.left_out.len(), it.findings.len(), it.spec_gaps.len(), it.unmet_requirements.len()]
        };
        if gist(&found) != gist(&self.told) {
            self.settings.events.emit(Event::Explored(found.clone()));
        }
        self.told = found;
        if !known.scenarios.iter().any(|scenario| scenario.finding.is_none() && scenario.purpose.accepts(200)) {
            return Ok(Err(Feedback::Stalled(
                "No operation answered with a 2xx, so there is nothing to test.".to_owned(),
            )));
        }
        self.known = Some(known);
        Ok(Ok(suite))
    }

    fn observe(&mut self, runs: &[TestRun]) {
        if let Some(known) = &mut self.known {
            known.last_run = runs.iter().map(|run| (run.test.clone(), run.end == TestEnd::Passed)).collect();
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.told.findings.clone()
    }

    fn left_out(&self) -> Vec<Unreached> {
        self.told.left_out.clone()
    }

    fn access(&self) -> Vec<Access> {
        self.known.as_ref().map(|known| known.access.clone()).unwrap_or_default()
    }

    fn observations(&self) -> Vec<Observation> {
        let known = self.known.as_ref().filter(|_| self.settings.live);
        known.map(|known| observations::observations(&self.settings, known)).unwrap_or_default()
    }
}
