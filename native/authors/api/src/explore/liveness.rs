//! Notices that the server has died or hangs, names the request that did it, and waits for the server to come back.

use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use antigen_base::{Error, Result};

use super::connection::{Connection, Silence};
use super::health::Health;
use super::obstacle::FAILING_SERVER_REMEDY;
use super::wire::Request;
use crate::BuiltinSettings;
use crate::call::Call;
use crate::run::Exchange;

/// How long the server may take to come back.
const RECOVERY_TIME: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// After this many, no more requests are sent to the operation.
const MAX_OUTAGES_PER_OPERATION: usize = 2;
/// A server that is started again for failing, and fails again this often, is left as it is.
const MAX_RESTARTS: usize = 3;

/// A request after which the server answered no other.
pub struct Outage {
    pub call: Call,
    pub exchange: Exchange,
    pub hangs: bool,
}

pub struct Liveness<'a> {
    settings: &'a BuiltinSettings,
    pub connection: Connection,
    /// A read that has been answered, to ask whether the server is still there.
    probe: Request,
    /// The last request that was answered, unless an equal one had done no harm before.
    suspect: Option<(Call, Exchange)>,
    answered: Vec<Call>,
    /// One of those, under which the server has gone down since its last answer.
    doubted: Option<Call>,
    health: Health,
    /// How often the server has begun to fail.
    failure_count: usize,
    pub outages: Vec<Outage>,
    /// With those that no request is to blame for.
    pub outage_count: usize,
}

impl<'a> Liveness<'a> {
    pub fn new(settings: &'a BuiltinSettings, connection: Connection) -> Self {
        let probe = Request { method: "HEAD".to_owned(), url: settings.api.base_url.clone(), ..Request::default() };
        Self {
            settings,
            connection,
            probe,
            suspect: None,
            answered: Vec::new(),
            doubted: None,
            health: Health::default(),
            failure_count: 0,
            outages: Vec::new(),
            outage_count: 0,
        }
    }

    pub fn is_fatal(&self, call: &Call) -> bool {
        let of_operation = || self.outages.iter().filter(|outage| outage.call.operation == call.operation);
        of_operation().any(|outage| outage.call == *call)
            || of_operation().count() >= MAX_OUTAGES_PER_OPERATION && !self.answered.contains(call)
    }

    /// Fills in the reply of `exchange`, or status 0 and why there is none.
    pub fn transmit(&mut self, call: &Call, request: &Request, exchange: &mut Exchange) -> Result<()> {
        if self.is_fatal(call) {
            exchange.text = "not sent again, since it took the server down".to_owned();
            return Ok(());
        }
        let Some(silence) = self.connection.transmit(request, exchange)? else {
            self.note_answer(call, request, exchange);
            return self.check_health(call, request, exchange);
        };
        let Some(state) = self.connection.transmit(&self.probe, &mut Exchange::default())? else {
            exchange.was_dropped = silence == Silence::Broken;
            return Ok(());
        };
        // A request that found the server gone cannot be what ended it.
        let culprit = match silence {
            Silence::Refused => self.suspect.take(),
            // One that has done no harm before may have met a server that was going down, so it is tried again.
            _ if self.answered.contains(call) && self.doubted.replace(call.clone()).as_ref() != Some(call) => None,
            _ => Some((call.clone(), exchange.clone())),
        };
        let hangs = state == Silence::TimedOut;
        self.outage_count += 1;
        self.outages.extend(culprit.clone().map(|(call, exchange)| Outage { call, exchange, hangs }));
        self.await_recovery(culprit.map(|(_, exchange)| exchange))
    }

    fn note_answer(&mut self, call: &Call, request: &Request, exchange: &Exchange) {
        self.doubted.take_if(|doubted| doubted == call);
        // The last suspect is cleared, since the server answered after it.
        self.answered.extend(self.suspect.take().map(|(call, _)| call));
        if !self.answered.iter().rev().any(|known| known.operation == call.operation && known == call) {
            let (curl, status, operation) = (exchange.curl.clone(), exchange.status, exchange.operation);
            self.suspect = Some((call.clone(), Exchange { curl, status, operation, ..Exchange::default() }));
        } else if request.method == "GET" && call.path.is_empty() && self.probe.method != "GET" && exchange.succeeded()
        {
            self.probe = request.clone();
        }
    }

    fn check_health(&mut self, call: &Call, request: &Request, exchange: &mut Exchange) -> Result<()> {
        let has_begun_to_fail = self.health.check(call, request, exchange, &mut self.connection)?;
        exchange.met_failing_server = self.health.explains(exchange);
        self.failure_count += usize::from(has_begun_to_fail);
        if !has_begun_to_fail || self.failure_count > MAX_RESTARTS {
            return Ok(());
        }
        let BuiltinSettings { spec, events, .. } = self.settings;
        let (operation, status) = (&spec.operations[call.operation], exchange.status);
        let problem = format!("The server now fails requests that worked before, since {operation} answered {status}.");
        let Some(restart) = self.ask_for_restart() else {
            events.warning(format!("{problem} These failures are not reported as bugs. {FAILING_SERVER_REMEDY}"));
            return Ok(());
        };
        events.warning(format!("{problem} It is started again."));
        self.outage_count += 1;
        self.health.forget_failures();
        // Only the channel's end counts. Asking the server would not do, as the old process still answers for a moment.
        let _ = restart.recv_timeout(RECOVERY_TIME);
        Ok(())
    }

    /// `None` where Antigen did not start the server.
    fn ask_for_restart(&self) -> Option<Receiver<()>> {
        let (request, restart) = channel();
        self.settings.restarts.as_ref()?.send(request).ok().map(|()| restart)
    }

    fn await_recovery(&mut self, culprit: Option<Exchange>) -> Result<()> {
        let BuiltinSettings { spec, api, events, secrets, .. } = self.settings;
        let operation = culprit.as_ref().map(|exchange| &spec.operations[exchange.operation]);
        let after = operation.map(|operation| format!(" after {operation}")).unwrap_or_default();
        let next = if self.ask_for_restart().is_some() {
            "It is started again".to_owned()
        } else {
            format!("Waiting up to {RECOVERY_TIME:?} for it")
        };
        events.warning(format!("The server stopped answering{after}. {next}."));
        let started = Instant::now();
        while started.elapsed() < RECOVERY_TIME.min(self.settings.timeout.unwrap_or(Duration::MAX)) {
            std::thread::sleep(POLL_INTERVAL);
            let mut answer = Exchange::default();
            if self.connection.transmit(&self.probe, &mut answer)?.is_none() && !(502..=504).contains(&answer.status) {
                return Ok(());
            }
        }
        let Some((operation, exchange)) = operation.zip(culprit.as_ref()) else {
            return Err(api.server_down("it stopped while it was explored"));
        };
        let curl = secrets.mask(&exchange.curl);
        let (message, cause) = match exchange.status {
            0 => (format!("{operation} took the server down"), "That is a bug of the API"),
            _ => (
                format!("The server went down after it had answered {operation}"),
                "That request, or work that an earlier one began, has met a bug of the API. Its log tells which",
            ),
        };
        let message = format!("{message}, and it has not come back. The request:\n{curl}");
        Err(Error::unavailable(message).hint(format!(
            "{cause}. Until it is fixed, add exclude: [\"{operation}\"] to antigen.yml, \
             or add `server:` so that Antigen can start the server again."
        )))
    }
}
