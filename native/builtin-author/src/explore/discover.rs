//! Finds, for each operation, a call that gets a 2xx.

use std::cmp::Reverse;

use antigen_engine::Result;
use antigen_openapi::{Operation, parameter_names};

use super::{Explorer, Trial};
use crate::call::{Call, Exchange, Members, OperationId};
use crate::recipes::{Recipe, only_reads};
use crate::request::{Draft, Style, is_safe, wanted_nouns};
use crate::words;

const MAX_REPAIRS: usize = 6;
const MAX_VARIANTS: usize = 3;
const MAX_CALLS_PER_OPERATION: usize = 30;
const MAX_PREREQUISITES: usize = 8;
/// How many state changes may have to come before one another: pay, ship, deliver.
const MAX_STATE_CHAIN: usize = 4;
/// Bounds the recursion from an operation to the makers of what it needs.
const MAX_NEED_DEPTH: usize = 12;
const UNSAFE: &str = "not called, since it could change data that the tests did not make";

/// The calls tried for one operation.
#[derive(Default)]
struct Search {
    tried: Vec<Call>,
    closest: Option<(Call, Trial)>,
}

impl Explorer<'_> {
    pub(super) fn discover(&mut self) -> Result<()> {
        self.untidy = Some(Vec::new());
        self.find_session()?;
        // If time runs out, the plainest operations and the means to clean up are the ones to have.
        let mut order = self.allowed();
        order.sort_by_cached_key(|&id| {
            let Operation { method, path, .. } = self.operation(id);
            (parameter_names(path).count(), method != "DELETE" || !words::ends_in_parameter(path))
        });
        for &id in &order {
            self.reach(id, 0)?;
        }
        for _ in 0..MAX_STATE_CHAIN {
            let before = self.known.recipes.reached.len();
            for &id in &order {
                if !self.known.recipes.reached.contains_key(&id) && !self.is_late() {
                    self.search(id)?;
                    self.try_prerequisites(id)?;
                }
            }
            if self.known.recipes.reached.len() == before {
                break;
            }
        }
        self.known.recipes.find_clean_ups(self.spec);
        for run in self.untidy.take().unwrap_or_default().into_iter().rev() {
            self.clean_up(run)?;
        }
        self.release_prepared(0)?;
        self.fill_lists()?;
        self.release_prepared(0)
    }

    /// Reaches the operations that make what `id` needs, and then `id`.
    fn reach(&mut self, id: OperationId, depth: usize) -> Result<()> {
        if depth > MAX_NEED_DEPTH || self.is_late() || !self.visited.insert(id) {
            return Ok(());
        }
        for source in self.sources(id) {
            self.reach(source, depth + 1)?;
        }
        self.search(id)
    }

    fn sources(&self, id: OperationId) -> Vec<OperationId> {
        let operation = self.operation(id);
        let (nouns, outline) = (wanted_nouns(self.spec, operation), words::outline(&operation.path));
        if nouns.is_empty() && operation.method == "POST" {
            return Vec::new();
        }
        let rank = |other: OperationId| {
            let (method, path) = (self.operation(other).method.as_str(), words::outline(&self.operation(other).path));
            let is_parent = outline.starts_with(&path) && outline.get(path.len()) == Some(&"{}");
            let is_wanted = || {
                let subject = words::subject(self.operation(other));
                nouns.iter().any(|noun| noun.ends_with(&subject))
            };
            match (method, path.last() == Some(&"{}")) {
                ("POST", false) if is_parent || path == outline || is_wanted() => Some((0, path.len(), other)),
                ("PUT", false) if is_parent => Some((2, path.len(), other)),
                ("POST", true) if outline.starts_with(&path) => Some((1, path.len(), other)),
                ("PUT", true) if outline.starts_with(&path) && (operation.method != "POST" || path != outline) => {
                    Some((2, path.len(), other))
                }
                ("GET", false) if is_parent => Some((3, path.len(), other)),
                _ => None,
            }
        };
        let unvisited = self.allowed().into_iter().filter(|other| !self.visited.contains(other));
        let mut ranked: Vec<_> = unvisited.filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, _, other)| other).collect()
    }

    /// Tries each way to fill in the path that has not been tried yet.
    pub(super) fn search(&mut self, id: OperationId) -> Result<()> {
        let mut search = Search::default();
        let mut signed_in = !self.operation(id).credentials.is_empty();
        let mut paths = self.linker(&self.known.recipes, id).paths();
        let tried = self.tried_paths.entry(id).or_default();
        paths.retain(|path| !tried.contains(path));
        tried.extend(paths.iter().cloned());
        'paths: for path in paths {
            for (style, variant) in self.styles(id) {
                let mut status = self.try_style(id, &path, (style, variant), signed_in, &mut search)?;
                if matches!(status, Some(401 | 403)) && !signed_in && self.known.recipes.session.is_some() {
                    signed_in = true;
                    status = self.try_style(id, &path, (style, variant), signed_in, &mut search)?;
                }
                match status {
                    Some(0 | 200..300 | 401 | 501) => break 'paths,
                    Some(403..=405) if !matches!(style, Style::Example | Style::Typical) => continue 'paths,
                    _ => {}
                }
            }
        }
        let so_far = self.refused.get(&id).map(|(_, trial)| closeness(trial));
        match search.closest {
            Some((call, trial)) if trial.exchange.succeeded() => {
                self.learn(call, trial.exchange);
                return if trial.is_spent { self.keep_prepared(trial.run) } else { Ok(()) };
            }
            Some((call, trial)) if Some(closeness(&trial)) >= so_far => {
                self.note_obstacle(id, &trial.exchange);
                self.refused.insert(id, (call, trial));
            }
            None if !self.is_late() => drop(self.known.obstacles.entry(id).or_insert_with(|| UNSAFE.to_owned())),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn learn(&mut self, call: Call, sample: Exchange) {
        self.refused.remove(&call.operation);
        self.known.obstacles.remove(&call.operation);
        let operation = self.operation(call.operation);
        self.known.recipes.reached.insert(call.operation, Recipe { call, sample });
        if !only_reads(operation) {
            self.known.recipes.find_makers(self.spec);
            self.known.recipes.find_clean_ups(self.spec);
        }
    }

    fn styles(&self, id: OperationId) -> Vec<(Style, usize)> {
        let Some(body) = &self.operation(id).body else { return vec![(Style::Typical, 0)] };
        let has_example = !body.examples.is_empty() || !self.spec.shape(body.schema).examples().is_empty();
        let mut styles = Vec::from_iter(has_example.then_some((Style::Example, 0)));
        styles.extend([Style::Typical, Style::Minimal, Style::Linked, Style::Full].map(|style| (style, 0)));
        styles.extend((1..MAX_VARIANTS).map(|variant| (Style::Typical, variant)));
        if only_reads(self.operation(id)) && !has_example {
            // The fewer criteria a search has, the more it finds.
            styles.swap(0, 1);
        }
        styles
    }

    /// Sends one style of request, repairing it while the server says what is wrong. Returns the last status.
    fn try_style(
        &mut self,
        id: OperationId,
        path: &Members,
        (style, variant): (Style, usize),
        signed_in: bool,
        search: &mut Search,
    ) -> Result<Option<u16>> {
        let session = self.known.recipes.session.as_ref();
        let login = session.filter(|_| signed_in).map(|session| session.token.operation);
        let mut draft = Draft::new(path, style, variant);
        let mut status = None;
        for _ in 0..=MAX_REPAIRS {
            let call = Call { after: Vec::from_iter(login), ..draft.call(&self.linker(&self.known.recipes, id)) };
            let is_spent = search.tried.len() >= MAX_CALLS_PER_OPERATION || self.is_late();
            if is_spent || search.tried.contains(&call) || !is_safe(self.spec, &call, login.is_some()) {
                break;
            }
            let trial = self.try_call(&call)?;
            if !trial.exchange.succeeded() {
                self.finish(&trial)?;
            }
            status = Some(trial.exchange.status).filter(|_| trial.was_sent);
            let can_repair = matches!(status, Some(400 | 404 | 409 | 412 | 422 | 500)) && draft.repair(&trial.exchange);
            search.tried.push(call.clone());
            if search.closest.as_ref().is_none_or(|(_, best)| closeness(&trial) > closeness(best)) {
                search.closest = Some((call, trial));
            }
            if !can_repair {
                break;
            }
        }
        Ok(status)
    }

    /// Tries a refused call again after each other call that changes the same thing: a payment before shipping.
    fn try_prerequisites(&mut self, id: OperationId) -> Result<()> {
        let Some((call, trial)) = self.refused.get(&id) else { return Ok(()) };
        let (call, status, recipes) = (&call.clone(), trial.exchange.status, &self.known.recipes);
        let Some(target) = call.target().or_else(|| Some(call.links().last()?.operation)) else { return Ok(()) };
        let (set_up, outline) = (recipes.set_up(call), words::outline(&self.operation(id).path));
        let rank = |(&other, recipe): (&OperationId, &Recipe)| {
            let (operation, path) = (self.operation(other), words::outline(&self.operation(other).path));
            let changes_target = !only_reads(operation)
                && operation.method != "DELETE"
                && !set_up.contains(&other)
                && !recipes.set_up(&recipe.call).contains(&id)
                && recipe.call.links().iter().any(|link| link.operation == target);
            let shared = path.iter().zip(&outline).take_while(|(one, other)| one == other).count();
            let is_near = outline.starts_with(&path)
                || shared + 1 >= outline.len() && outline[..shared].last().is_some_and(|segment| *segment != "{}");
            let is_plausible = matches!(status, 400 | 409 | 412 | 422 | 423) || matches!(status, 404 | 500) && is_near;
            (changes_target && is_plausible).then_some((Reverse(shared), other))
        };
        let mut candidates: Vec<_> = recipes.reached.iter().filter_map(rank).collect();
        candidates.sort_unstable();
        for (_, prerequisite) in candidates.into_iter().take(MAX_PREREQUISITES) {
            if self.is_late() || !self.tried_prerequisites.insert((id, prerequisite)) {
                continue;
            }
            let call = Call { after: [&call.after[..], &[prerequisite]].concat(), ..call.clone() };
            let exchange = self.try_once(&call)?.exchange;
            if exchange.succeeded() {
                self.learn(call, exchange);
                break;
            }
        }
        Ok(())
    }
}

/// How near a status is to success. A conflict says that the request itself was understood.
fn closeness(trial: &Trial) -> u8 {
    match trial.exchange.status {
        _ if !trial.was_sent => 0,
        200..300 => 4,
        409 | 412 | 423 => 3,
        400 | 422 => 2,
        401 => 0,
        _ => 1,
    }
}
