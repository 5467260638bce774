//! Finds a call of one operation that gets a 2xx.

use std::collections::HashMap;
use std::sync::Arc;

use antigen_base::Result;
use antigen_openapi::Location;
use antigen_ownership::{Effect, Reason, Refusal, is_login};

use super::closeness::{blames_guess, closeness};
use super::{CallResult, Explorer, Obstacle};
use crate::call::{Actor, Call, Expr, Members, OperationId};
use crate::request::{Draft, Style, ValidationError, guessed_parameter};
use crate::run::{Exchange, Run};
use crate::words;

const MAX_REPAIRS: usize = 8;
/// Repairs that bring the same refusal this often are left to the search that comes later.
const MAX_REPEATS: usize = 3;
/// A request that the rules of ownership refuse costs no call, so there may be more of them.
const MAX_AVOIDED: usize = 24;
const MAX_VARIANTS: usize = 3;
const MAX_CALLS_PER_OPERATION: usize = 30;

/// The calls tried for one operation.
#[derive(Default)]
pub(super) struct Search {
    pub tried: Vec<Call>,
    sent: usize,
    /// How often each refusal has come.
    heard: HashMap<(u16, String), usize>,
    pub closest: Option<(Call, CallResult)>,
    /// Why the first call that was not sent was refused.
    refusal: Option<Refusal>,
    follows_clue: bool,
}

/// One way to fill in a body.
#[derive(Clone, Copy)]
pub(super) struct BodyForm {
    pub style: Style,
    pub variant: usize,
    pub varies: bool,
}

impl Search {
    /// One that sends none of these calls.
    pub fn without(tried: Vec<Call>) -> Self {
        Self { tried, ..Self::default() }
    }

    pub fn after_clue() -> Self {
        Self { follows_clue: true, ..Self::default() }
    }

    /// Of two refusals of one rank, the later one says what is still wrong.
    pub fn note_progress(&mut self, call: Call, refusal: &Arc<Exchange>) {
        let call_result =
            CallResult { exchange: Arc::clone(refusal), run: Run::default(), was_sent: true, is_spent: false };
        let is_as_close = |best: &(Call, CallResult)| {
            closeness(&call_result) >= closeness(&best.1) && !blames_guess(&call, &call_result, best)
        };
        if self.closest.as_ref().is_none_or(is_as_close) {
            self.closest = Some((call, call_result));
        }
    }

    /// After a fuller set-up, a conflict that has turned into a validation error is progress too.
    pub fn take_unless_worse(&mut self, other: Self) {
        let rank = |search: &Self| search.closest.as_ref().map(|(_, call_result)| closeness(call_result));
        if rank(&other) >= rank(self) || other.is_refused_as_invalid() {
            self.closest = other.closest;
        }
    }

    pub fn is_refused_as_invalid(&self) -> bool {
        self.closest.as_ref().is_some_and(|(_, it)| it.was_sent && matches!(it.exchange.meaning(), 400 | 422))
    }

    /// The closest call, if the server has refused it.
    pub fn refused(&self) -> Option<(Call, Arc<Exchange>)> {
        let (call, call_result) = self.closest.as_ref().filter(|(_, it)| it.was_sent && !it.exchange.succeeded())?;
        Some((call.clone(), Arc::clone(&call_result.exchange)))
    }

    pub fn has_succeeded(&self) -> bool {
        self.closest.as_ref().is_some_and(|(_, call_result)| call_result.exchange.succeeded())
    }
}

impl Explorer<'_> {
    /// Tries each way to fill in the path. Calls that need no permission come first.
    pub(super) fn search(&mut self, id: OperationId) -> Result<()> {
        self.show_progress("trying", id);
        self.reached_at_last_search.insert(id, self.known.templates.reached.len());
        // Such a thing is often a setting, which changes what the server takes.
        for maker in self.single_things.clone() {
            self.delete_earlier_thing(maker)?;
        }
        let (mut search, mut frame) = (Search::default(), Call { operation: id, ..Call::default() });
        let login = self.known.templates.usual_session().map(|session| session.token.operation);
        frame.after.extend(login.filter(|_| !self.operation(id).credentials.is_empty()));
        let paths = self.linker(id).paths();

        self.try_paths(&frame, &paths, &mut search)?;
        let own_login = self.known.templates.session.as_ref().map(|session| session.token.operation);
        let needs_account = self.settings.ownership.index.is_about_caller(id) && search.refusal.is_some();
        if let Some(login) =
            own_login.filter(|it| needs_account && !frame.after.contains(it) && !search.has_succeeded())
        {
            self.try_paths(&Call { after: vec![login], ..frame.clone() }, &paths, &mut search)?;
        }
        // Another user of antigen.yml may have the right. That user's own account is never the run's to change.
        for user in (1..self.server.accounts.len()).filter(|_| !self.settings.ownership.index.is_about_caller(id)) {
            let forbidden = search
                .closest
                .as_ref()
                .filter(|(_, call_result)| call_result.was_sent && call_result.exchange.status == 403);
            if let Some(after) = forbidden.map(|(call, _)| call.after.clone()) {
                self.try_paths(&Call { after, actor: Actor::User(user), ..frame.clone() }, &paths, &mut search)?;
            }
        }
        if let Some(frame) = self.permitted_frame(&frame, &search) {
            search.refusal = None;
            self.try_paths(&frame, &paths, &mut search)?;
        }
        self.try_other_ids(&mut search)?;
        self.try_other_makers(&mut search)?;
        self.try_proved_bodies(&mut search)?;
        self.try_own_accounts(&mut search)?;
        self.try_fuller_set_ups(&paths, &mut search)?;
        if let Some(frame) = search.closest.as_ref().and_then(|(call, it)| self.frame_to_vary(call, it)) {
            self.vary(&frame, &mut search)?;
            self.try_pairs(&frame, &mut search)?;
            self.try_other_ids(&mut search)?;
            self.try_read_bodies(&mut search)?;
            self.try_as_list(&frame, &mut search)?;
        }
        self.drop_needless_fields(&mut search)?;
        self.ask_for_reply(&mut search)?;
        self.fill_from_parent(&mut search)?;
        self.check_access_after(&search)?;
        self.conclude(id, search)
    }

    /// A refused call with the permission that it may have, if another body or query could mend it.
    pub(super) fn frame_to_vary(&self, call: &Call, call_result: &CallResult) -> Option<Call> {
        if !self.searches_deeply || !call_result.was_sent {
            return None;
        }
        let id = call.operation;
        let is_permitted = call.is_permitted || self.settings.ownership.is_permitted(id) && !self.only_reads(id);
        let may_lack_parameter = self.operation(id).parameters.iter().any(|it| it.location == Location::Query)
            && guessed_parameter(self.spec, &self.known.templates, call).is_none()
            && call.path.iter().all(|(_, value)| !value.is_fresh());
        let has_inputs = call.body.is_some() || call_result.exchange.meaning() != 404 || may_lack_parameter;
        // A field that names another's thing may be what is forbidden.
        let is_forbidden =
            call_result.exchange.status == 403 || call_result.exchange.status == 401 && self.may_go_on_after_401(id);
        let is_forbidden_input = is_forbidden && (call.body.is_some() || !call.headers.is_empty());
        ((is_forbidden_input || matches!(call_result.exchange.meaning(), 400 | 404 | 409 | 415 | 422 | 500))
            && has_inputs
            && self.missing_maker(call).is_none())
        .then(|| Call { is_permitted, ..call.clone() })
    }

    /// The operation that should have made what the path only guesses at.
    pub(super) fn missing_maker(&self, call: &Call) -> Option<OperationId> {
        let (operation_index, index) = (&self.known.templates.operation_index, &self.settings.ownership.index);
        let outline = operation_index.outline(call.operation);
        let collections = (0..outline.len()).filter(|&length| outline[length] == "{}").zip(&call.path);
        let guessed = collections.filter(|(_, (_, value))| !matches!(value, Expr::Link(_) | Expr::Given(..)));
        let mut makers = guessed.flat_map(|(length, _)| operation_index.at(&outline[..length])).copied();
        makers.find(|&maker| {
            self.operation(maker).usual_method == "POST"
                && index.effect(maker) != Effect::Read
                && !self.is_reached(maker)
        })
    }

    /// The frame for another search, if `allow` or `disposable` lets in what the last one had to leave out.
    fn permitted_frame(&self, frame: &Call, search: &Search) -> Option<Call> {
        let (id, ownership) = (frame.operation, &self.settings.ownership);
        if search.has_succeeded() || !ownership.is_permitted(id) {
            return None;
        }
        let is_narrow =
            self.only_reads(id) || self.is_on_single_thing(id) || ownership.index.effect(id) == Effect::Create;
        match search.refusal.as_ref().map(|refusal| &refusal.reason) {
            Some(Reason::NoOwnTarget | Reason::OthersInPath(_)) if !is_narrow => {
                self.goes_wide.then(|| self.wide_frame(frame))
            }
            None if search.closest.is_none() || self.only_reads(id) => None,
            _ => Some(Call { is_permitted: true, ..frame.clone() }),
        }
    }

    pub(super) fn try_paths(&mut self, frame: &Call, paths: &[Members], search: &mut Search) -> Result<()> {
        let login = self.known.templates.usual_session().map(|session| session.token.operation);
        search.sent = 0;
        let mut frame = frame.clone();
        'paths: for path in paths {
            frame.path = path.clone();
            if let Some(name) = self.forbidden_guess(&frame) {
                let (operation, reason) = (self.operation(frame.operation).to_string(), Reason::OthersInPath(name));
                search.refusal.get_or_insert(Refusal { operation, reason });
                continue;
            }
            // No body mends a path to a thing that is not there.
            let is_blind = self.missing_maker(&frame).is_some();
            for form in self.forms(frame.operation).into_iter().take(if is_blind { 2 } else { usize::MAX }) {
                let mut status = self.try_form(&frame, form, search)?;
                if let Some(login) = login.filter(|it| matches!(status, Some(401 | 403)) && !frame.after.contains(it)) {
                    frame.after.push(login);
                    status = self.try_form(&frame, form, search)?;
                }
                if status == Some(201) && frame.path.is_empty() && form.style != Style::Full {
                    self.make_distinct(&frame, search)?;
                }
                match status {
                    Some(401) if self.may_go_on_after_401(frame.operation) => continue 'paths,
                    Some(0 | 200..300 | 401 | 429 | 501) => break 'paths,
                    Some(404) if is_blind => continue 'paths,
                    Some(403..=405) if !matches!(form.style, Style::Example | Style::Typical | Style::Minimal) => {
                        continue 'paths;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Once the credentials have worked, a 401 may be about a thing that is another user's.
    fn may_go_on_after_401(&self, id: OperationId) -> bool {
        // More wrong passwords could lock the account.
        let checks_password = |id| is_login(self.operation(id)) || self.has_password_field(self.operation(id));
        // A spec may not say what needs credentials, but little other than a sign-up can be made without them.
        let templates = &self.known.templates;
        let needed_credentials = |&other: &OperationId| {
            !self.operation(other).credentials.is_empty() || templates.creates(other) && !checks_password(other)
        };
        !checks_password(id) && templates.reached.keys().any(needed_credentials)
    }

    /// Even on a disposable server, a test that deletes what it did not make would fail once that is used up.
    pub(super) fn forbidden_guess(&self, call: &Call) -> Option<String> {
        let operation = self.operation(call.operation);
        let is_named = self.settings.api.allowed.matches(&operation.method, &operation.path);
        let uses_up = operation.usual_method == "DELETE" && words::ends_in_parameter(&operation.path) && !is_named;
        // An own thing's reply may show one that it only refers to.
        let is_shown_only = |(_, id): &&(String, Expr)| uses_up && call.target().is_none() && !id.links().is_empty();
        let shown = call.path.last().filter(is_shown_only).map(|(name, _)| name.as_str());
        let guessed = guessed_parameter(self.spec, &self.known.templates, call).or(shown)?;
        let is_last = call.path.last().is_some_and(|(name, _)| name == guessed) && call.target().is_none();
        let is_free = self.only_reads(call.operation) || call.is_permitted && !(uses_up && is_last);
        (!is_free).then(|| guessed.to_owned())
    }

    pub(super) fn conclude(&mut self, id: OperationId, search: Search) -> Result<()> {
        let so_far = self.refused.get(&id).map(|(_, call_result)| closeness(call_result));
        let is_harmful = |refusal: &Refusal| matches!(refusal.reason, Reason::DidHarm(_));
        match (search.closest, search.refusal) {
            (Some((mut call, call_result)), _) if call_result.exchange.succeeded() => {
                let call_result = self.make_repeatable(&mut call, call_result)?;
                self.cache.note_call(&call, self.goes_wide);
                let call_result = self.prove_new(&mut call, call_result)?;
                self.settle_earlier_fields(&mut call, &call_result)?;
                self.learn(call, call_result.exchange);
                return if call_result.is_spent { self.keep_prepared(call_result.run) } else { Ok(()) };
            }
            (_, Some(refusal)) if is_harmful(&refusal) => {
                drop(self.known.obstacles.insert(id, Obstacle::left_out(&refusal)))
            }
            (Some((call, call_result)), refusal) if Some(closeness(&call_result)) >= so_far => {
                // A server that knows none of the unused ids leaves only those of other people's things.
                let lacks_id = refusal.filter(|it| matches!(it.reason, Reason::OthersInField(_)));
                match lacks_id.filter(|_| !self.settings.ownership.is_permitted(id)) {
                    Some(refusal) => drop(self.known.obstacles.insert(id, Obstacle::left_out(&refusal))),
                    None => self.note_obstacle(&call, &call_result.exchange),
                }
                self.refused.insert(id, (call, call_result));
            }
            (None, Some(refusal)) if so_far.is_none() => {
                let obstacle = self.obstacle_of(id, &refusal);
                self.known.obstacles.insert(id, obstacle);
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends a search that began with a refused call. It keeps no more permission and set-up than it needs.
    pub(super) fn accept_if_it_works(&mut self, mut search: Search) -> Result<()> {
        self.drop_needless_fields(&mut search)?;
        let Some((call, _)) = search.closest.as_ref().filter(|_| search.has_succeeded()) else { return Ok(()) };
        let (id, plain) = (call.operation, Call { is_permitted: false, ..call.clone() });
        // A test that has permission is skipped on a server that is not disposable.
        if call.is_permitted && !call.runs_alone {
            self.replace_if_it_works(plain, &mut search)?;
        }
        self.check_access_after(&search)?;
        self.conclude(id, search)
    }

    /// An operation counts as left out only if it is not safe. One whose thing could not be made is not reached.
    fn obstacle_of(&self, id: OperationId, refusal: &Refusal) -> Obstacle {
        let (operation_index, ownership) = (&self.known.templates.operation_index, &self.settings.ownership);
        let outline = operation_index.outline(id);
        let collections = (1..outline.len()).filter(|&length| outline[length] == "{}");
        let mut makers = collections.flat_map(|length| operation_index.at(&outline[..length]));
        let has_failed =
            |maker: &&OperationId| ownership.index.effect(**maker) == Effect::Create && self.was_tried_in_vain(**maker);
        match makers.find(has_failed).filter(|_| matches!(refusal.reason, Reason::OthersInPath(_))) {
            Some(&maker) => Obstacle::lacks_maker(self.spec, maker),
            None if ownership.is_permitted(id) && refusal.reason != Reason::LocksOut => {
                Obstacle::unreliable("no call makes a thing for it to act on")
            }
            None => Obstacle::left_out(refusal),
        }
    }

    pub(super) fn learn(&mut self, call: Call, sample: Arc<Exchange>) {
        self.refused.remove(&call.operation);
        self.known.obstacles.remove(&call.operation);
        self.known.templates.learn(self.spec, call, sample);
    }

    pub(super) fn is_update(&self, id: OperationId) -> bool {
        matches!(&*self.operation(id).usual_method, "PUT" | "PATCH")
    }

    fn forms(&self, id: OperationId) -> Vec<BodyForm> {
        let form = |style| BodyForm { style, variant: 0, varies: false };
        let Some(body) = &self.operation(id).body else {
            let operation = self.operation(id);
            let may_want_body = matches!(&*operation.usual_method, "POST" | "PUT" | "PATCH")
                || operation.usual_method == "DELETE" && !words::ends_in_parameter(&operation.path);
            let mut forms = vec![form(Style::Typical)];
            forms.extend(may_want_body.then_some(form(Style::Full)));
            // These take the fields that the thing's update or read has.
            if self.linker(id).item_shape().is_some() {
                forms.extend([Style::Typical, Style::Full].map(|style| BodyForm { variant: 1, ..form(style) }));
            }
            return forms;
        };
        let has_example = !body.examples.is_empty() || !self.spec.shape(body.schema).examples().is_empty();
        let mut forms = Vec::from_iter(has_example.then_some(form(Style::Example)));
        forms.extend([Style::Typical, Style::Minimal, Style::Linked, Style::Full].map(form));
        forms.extend((1..MAX_VARIANTS).map(|variant| BodyForm { variant, ..form(Style::Typical) }));
        if self.only_reads(id) && !has_example {
            // The fewer criteria a search has, the more it finds.
            forms.swap(0, 1);
        }
        if self.is_update(id) {
            forms.insert(0, BodyForm { varies: true, ..forms[0] });
        }
        forms
    }

    /// Sends one form of request, repairing it while the server says what is wrong. Returns the last status.
    pub(super) fn try_form(&mut self, frame: &Call, form: BodyForm, search: &mut Search) -> Result<Option<u16>> {
        let mut draft = Draft::new(&frame.path, form.style, form.variant);
        (draft.is_permitted, draft.varies) = (frame.is_permitted, form.varies);
        let (mut status, mut repairs, mut avoided, mut withheld) = (None, 0, 0, None);
        while repairs <= MAX_REPAIRS
            && avoided < MAX_AVOIDED
            && search.sent < MAX_CALLS_PER_OPERATION
            && !self.is_late()
        {
            let call = self.call_of(&mut draft, frame);
            // The rules of ownership may read from the server to judge a request, so none is put to them twice.
            if search.tried.contains(&call) || withheld.as_ref() == Some(&call) {
                break;
            }
            let exchange = self.attempt(call.clone(), search)?;
            if let Some(refusal) = exchange.as_ref().and_then(|it| it.refusal.as_ref()) {
                let Reason::OthersInField(key) = &refusal.reason else { break };
                draft.avoid(key);
                (avoided, withheld) = (avoided + 1, Some(call));
                continue;
            }
            if let Some(key) = exchange.as_ref().and_then(|it| it.lacking.as_ref()) {
                draft.avoid(key);
                search.tried.push(call);
                avoided += 1;
                continue;
            }
            status = exchange.as_ref().map(|it| it.meaning());
            search.tried.push(call);
            (search.sent, repairs) = (search.sent + 1, repairs + 1);
            if matches!(status, Some(200..300)) && repairs > 2 && form.style != Style::Full {
                self.shrink(draft, frame, search)?;
                break;
            }
            let is_mendable = matches!(status, Some(400 | 403 | 404 | 409 | 412 | 415 | 422 | 428 | 500));
            let Some(refusal) = exchange.filter(|_| is_mendable) else { break };
            let count =
                search.heard.entry(ValidationError::gist(&refusal)).and_modify(|count| *count += 1).or_insert(1);
            if *count > MAX_REPEATS || !draft.repair(&refusal) {
                break;
            }
        }
        // A request that ended the server is not sent again, but another may work.
        Ok(status.filter(|_| !search.tried.last().is_some_and(|call| self.server.is_fatal(call))))
    }

    pub(super) fn call_of(&self, draft: &mut Draft<'_>, frame: &Call) -> Call {
        let Call { after, earlier_fields, actor, is_permitted, runs_alone, .. } = frame.clone();
        Call { after, earlier_fields, actor, is_permitted, runs_alone, ..draft.call(&self.linker(frame.operation)) }
    }

    /// Permission changes what may be sent, and not what the server says to it.
    pub(super) fn earlier_refusal(&self, call: &Call) -> Option<&Arc<Exchange>> {
        let plain = Call { is_permitted: false, ..call.clone() };
        // What a read does not find under one new name, it does not find under another.
        let unnamed = self.only_reads(call.operation).then(|| with_plain_names(&plain));
        let is_missed_too = |failed: &Call, refusal: &Exchange| {
            refusal.status == 404 && unnamed.as_ref().is_some_and(|it| with_plain_names(failed) == *it)
        };
        let mut failures = self.failures.get(&call.operation)?.iter();
        failures
            .find(|(failed, refusal)| *failed == plain || is_missed_too(failed, refusal))
            .map(|(_, refusal)| refusal)
    }

    /// The first tries have no budget. Nor have the few that follow a clue in a refusal.
    fn is_over_budget(&self, call: &Call, search: &Search) -> bool {
        self.searches_deeply
            && !self.is_reached(call.operation)
            && !search.follows_clue
            && !search.has_succeeded()
            && !self.set_up_budget.allows(call, &self.known.templates)
    }

    fn send_in_search(&mut self, call: &Call) -> Result<CallResult> {
        let before = self.server.time_waited();
        let call_result = self.try_in_search(call)?;
        let call_result = self.unless_by_chance(call, call_result)?;
        let exchange = &call_result.exchange;
        if !exchange.succeeded() {
            self.finish(&call_result)?;
        }
        if !exchange.succeeded() && exchange.refusal.is_none() && !exchange.met_failing_server {
            self.note_refused_field(call, exchange);
            let plain = Call { is_permitted: false, ..call.clone() };
            self.failures.entry(call.operation).or_default().push((plain, Arc::clone(exchange)));
        }
        let time = (self.server.time_waited() - before).saturating_sub(exchange.duration);
        self.set_up_budget.spend(call, exchange, time, &self.known.templates);
        Ok(call_result)
    }

    /// Sends a call, unless the server has refused it before. `None` where its set-up failed, or would cost too much.
    pub(super) fn attempt(&mut self, call: Call, search: &mut Search) -> Result<Option<Arc<Exchange>>> {
        // A call that is searched anew must not build on itself, or on one that has stopped working.
        let is_unusable = |step: &OperationId| *step == call.operation || self.broken.contains(step);
        if self.is_reached(call.operation) && self.known.templates.set_up(&call).iter().any(is_unusable) {
            return Ok(None);
        }
        let call_result = match self.earlier_refusal(&call) {
            Some(exchange) => CallResult {
                exchange: Arc::clone(exchange),
                run: Run::default(),
                was_sent: exchange.operation == call.operation,
                is_spent: false,
            },
            None if self.is_over_budget(&call, search) => return Ok(None),
            None => self.send_in_search(&call)?,
        };
        let exchange = call_result.was_sent.then(|| Arc::clone(&call_result.exchange));
        if let Some(refusal) = exchange.as_ref().and_then(|it| it.refusal.clone()) {
            let did_harm = matches!(refusal.reason, Reason::DidHarm(_));
            search.refusal = search.refusal.take().filter(|_| !did_harm).or(Some(refusal));
            return Ok(exchange);
        }
        exchange.iter().for_each(|exchange| self.remember_crash(&call, exchange));
        let is_closer = |best: &(Call, CallResult)| {
            closeness(&call_result) > closeness(&best.1) && !blames_guess(&call, &call_result, best)
        };
        if search.closest.as_ref().is_none_or(is_closer) {
            search.closest = Some((call, call_result));
        }
        Ok(exchange)
    }
}

/// The call with one and the same text in the place of each new name of its query.
fn with_plain_names(call: &Call) -> Call {
    let mut call = call.clone();
    call.query.iter_mut().filter(|(_, value)| value.is_fresh()).for_each(|(_, value)| *value = Expr::Uuid);
    call
}
