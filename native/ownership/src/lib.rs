//! Decides which calls may be sent to the server, so that a run changes only what it made.
//!
//! The built-in author and the proxy share one [`Ownership`]. Each asks it before a call and tells it of the reply.

mod changes;
mod clean_up;
mod description;
mod effect;
mod field_names;
mod fields;
mod index;
mod message;
mod new_ids;
mod paths;
mod proof;
mod random;
mod refusal;
mod things;
mod tripwire;
mod values;
mod wording;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use antigen_api_client::Api;
use antigen_base::lock;
use antigen_events::Events;
use antigen_openapi::Spec;

pub use effect::Effect;
pub use field_names::{is_identity, is_party};
pub use fields::Role;
pub use index::Index;
pub use message::{Reader, Reply, Request};
pub use new_ids::{Entry, NewId, bare_id};
pub use refusal::{Reason, Refusal};
pub use wording::{destroys, is_login, is_password};

use paths::Target;
use random::RandomValues;
use things::Things;
use tripwire::Tripwire;

pub struct Ownership {
    pub index: Index,
    api: Api,
    events: Events,
    state: Mutex<State>,
    /// Each call that is under way holds a copy, so that the clean-up can wait for its reply.
    in_flight: Arc<()>,
}

#[derive(Default)]
struct State {
    random: RandomValues,
    things: Things,
    tripwire: Tripwire,
    /// The tokens of the accounts that the run signed up.
    own_tokens: HashSet<String>,
    /// The operations that set off the tripwire, each with what changed.
    dropped: BTreeMap<usize, String>,
    /// Set once the clean-up has begun.
    is_closed: bool,
}

/// How a caller wants a request to be checked.
#[derive(Debug, Clone, Copy, Default)]
pub struct Caller {
    /// Whether it makes its values up, and so can try another where one might name somebody's record.
    pub guesses: bool,
    /// Whether it makes use of `allow` and `disposable`.
    pub uses_permission: bool,
}

/// Shows that a request was checked and may be sent.
pub struct Clearance {
    /// The key that was read and found absent, if it is too short to be unique by chance. Empty for the path's own.
    pub absent_key: Option<String>,
    operation: Option<usize>,
    target: Target,
    is_permitted: bool,
    /// The ids in the collection just before, where nothing else could prove that a new thing is new.
    ids_before: Option<HashSet<String>>,
    _in_flight: Arc<()>,
}

/// What a reply showed.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Whether the call was meant to add a thing, and there is no proof that the thing in its reply is new.
    pub is_unproven: bool,
    /// The id of the new thing, where the reply has it under no usual name, or not at all.
    pub new_id: Option<NewId>,
    /// Set if the call changed something that was there before. Its operation is refused from then on.
    pub harm: Option<Refusal>,
}

/// One request on its way through the rules.
struct Check<'a> {
    index: &'a Index,
    api: &'a Api,
    state: &'a mut State,
    operation: usize,
    request: &'a Request,
    reader: Option<&'a mut Reader<'a>>,
}

impl Ownership {
    pub fn new(spec: Arc<Spec>, api: Api, events: Events) -> Self {
        let mut state = State::default();
        state.random.note_text_of_others(&spec.text);
        // A login's password may look random, and is the user's all the same.
        let logins = api.auth.users().flat_map(|user| &user.login).flat_map(|login| login.body.values());
        logins.for_each(|value| state.random.note_reply(value));
        api.values.iter().for_each(|given| state.random.note_reply(&given.value));
        Self { index: Index::of(spec), api, events, state: Mutex::new(state), in_flight: Arc::default() }
    }

    /// Whether `allow` or `disposable` lets the operation change what the run did not make.
    pub fn is_permitted(&self, operation: usize) -> bool {
        let operation = self.index.operation(operation);
        self.api.disposable || self.api.allowed.matches(&operation.method, &operation.path)
    }

    /// `operation` is `None` for a request that the spec does not describe. Without a `reader` there is no server, and
    /// the spec's word is taken.
    pub fn admit(
        &self,
        operation: Option<usize>,
        request: &Request,
        caller: Caller,
        mut reader: Option<&mut Reader<'_>>,
    ) -> Result<Clearance, Refusal> {
        let mut clearance = Clearance {
            absent_key: None,
            operation,
            target: Target::None,
            is_permitted: false,
            ids_before: None,
            _in_flight: Arc::clone(&self.in_flight),
        };
        let Some(operation) = operation else { return self.admit_unknown(request).map(|()| clearance) };
        let (state, is_live) = (&mut *self.state(), reader.is_some());
        let read = &mut |request: &Request| reader.as_mut()?(request);
        let reader = is_live.then_some(read as &mut Reader<'_>);
        let mut check = Check { index: &self.index, api: &self.api, state, operation, request, reader };
        let verdict = match check.admit(caller, &mut clearance) {
            Err(Reason::Ended) => Err(Reason::Ended),
            Err(_)
                if check.would_lock_out()
                    && (self.is_permitted(operation) || self.index.is_about_caller(operation)) =>
            {
                Err(Reason::LocksOut)
            }
            Err(_) if caller.uses_permission && self.is_permitted(operation) => {
                clearance.is_permitted = true;
                Ok(())
            }
            other => other,
        };
        verdict.map(|()| clearance).map_err(|reason| Refusal::of(self.index.operation(operation), reason))
    }

    pub fn record(
        &self,
        clearance: Clearance,
        request: &Request,
        reply: &Reply,
        mut reader: Option<&mut Reader<'_>>,
    ) -> Outcome {
        let (state, is_live) = (&mut *self.state(), reader.is_some());
        state.random.note_request(request);
        let Some(operation) = clearance.operation.filter(|_| reply.succeeded()) else {
            state.random.note_reply(&reply.body);
            return Outcome::default();
        };
        let read = &mut |request: &Request| reader.as_mut()?(request);
        let reader = is_live.then_some(read as &mut Reader<'_>);
        let mut check = Check { index: &self.index, api: &self.api, state, operation, request, reader };
        let mut new_id = None;
        let is_unproven = !check.learn(&clearance, reply, &mut new_id);
        let change = if self.api.disposable { None } else { check.look_for_harm() };
        let harm = change.filter(|_| !self.is_permitted(operation)).map(|change| {
            let named = self.index.operation(operation);
            self.events.warning(format!(
                "Right after a call of {named}, {change}. That was there before this run, so please check it. \
                 The operation is not called again."
            ));
            state.dropped.insert(operation, change.clone());
            Refusal::of(named, Reason::DidHarm(change))
        });
        state.random.note_reply(&reply.body);
        Outcome { is_unproven, new_id, harm }
    }

    /// Why an operation that worked at first is no longer called.
    pub fn dropped(&self, operation: usize) -> Option<Refusal> {
        let change = self.state().dropped.get(&operation).cloned()?;
        Some(Refusal::of(self.index.operation(operation), Reason::DidHarm(change)))
    }

    /// The spec cannot vouch for it, so only a plain read and the user's own login pass.
    fn admit_unknown(&self, request: &Request) -> Result<(), Refusal> {
        let path = request.path.split('?').next().unwrap_or_default();
        let is_read = effect::is_read_method(&request.method) && !wording::path_says_change(path);
        let is_permitted = self.api.disposable || self.api.allowed.matches(&request.method, path);
        match is_read || is_permitted || request.is_login_of(&self.api) {
            true => Ok(()),
            false => Err(Refusal { operation: format!("{} {path}", request.method), reason: Reason::NotInSpec }),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl std::fmt::Debug for Ownership {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Ownership").finish_non_exhaustive()
    }
}

impl Check<'_> {
    fn effect(&self) -> Effect {
        self.index.effect(self.operation)
    }

    fn only_reads(&self) -> bool {
        self.effect() == Effect::Read && !self.request.query.iter().any(|(_, value)| wording::is_command(value))
    }

    fn admit(&mut self, caller: Caller, clearance: &mut Clearance) -> Result<(), Reason> {
        if self.state.is_closed && !self.only_reads() {
            return Err(Reason::Ended);
        }
        if let Some(change) = self.state.dropped.get(&self.operation) {
            return Err(Reason::DidHarm(change.clone()));
        }
        if self.request.is_login_of(self.api) {
            return Ok(());
        }
        self.watch_others();
        if self.only_reads() {
            return Ok(());
        }
        clearance.target = self.find_target(&mut clearance.absent_key)?;
        self.check_values(clearance, caller)?;
        clearance.ids_before = self.ids_if_needed(&clearance.target);
        Ok(())
    }

    /// A GET with the credentials of the request. `None` if no reply came.
    fn get(&mut self, path: &str) -> Option<Reply> {
        let (spec, read) = (&self.index.spec, self.request.with_same_credentials("GET", path, self.api));
        let operation = spec.find_operation("GET", path).filter(|it| !self.api.exclusions.matches("GET", &it.path))?;
        (self.index.effect(spec.index_of(operation)) == Effect::Read).then(|| self.read(&read))?
    }

    fn read(&mut self, request: &Request) -> Option<Reply> {
        let reply = self.reader.as_mut()?(request)?;
        self.state.random.note_reply(&reply.body);
        Some(reply)
    }

    fn has_own_account(&self) -> bool {
        let carries = |secret: &String| self.request.headers.iter().any(|(_, value)| value.contains(secret));
        self.state.own_tokens.iter().any(carries)
            && !self.api.auth.users().flat_map(|user| user.headers.values()).any(|it| it.len() > 8 && carries(it))
    }

    /// Whether the suite might be unable to log in, or to reach the server at all, after the call.
    fn would_lock_out(&self) -> bool {
        let operation = self.index.operation(self.operation);
        let has_shared_account = self.api.auth.users().any(|user| user.has_credentials()) && !self.has_own_account();
        wording::stops_server(operation)
            || wording::takes_root_away(&self.index.spec, operation)
            || has_shared_account && self.effect() != Effect::Create && wording::endangers_account(operation)
    }
}
