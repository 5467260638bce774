//! Finds, for each operation, a call that gets a 2xx.

use std::sync::Arc;

use antigen_engine::Result;
use antigen_openapi::{Operation, parameter_names};

use super::{Explorer, Obstacle, Trial};
use crate::call::{Call, OperationId};
use crate::request::{Draft, Style, is_safe, wanted_nouns};
use crate::run::Exchange;
use crate::value::leaves;
use crate::words;

const MAX_REPAIRS: usize = 8;
const MAX_VARIANTS: usize = 3;
const MAX_CALLS_PER_OPERATION: usize = 30;
/// How many state changes may have to come before one another: pay, ship, deliver.
const MAX_STATE_CHAIN: usize = 4;
/// Bounds the recursion from an operation to the makers of what it needs.
const MAX_NEED_DEPTH: usize = 12;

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
        let (postponed, mut order): (Vec<_>, Vec<_>) = self.allowed.iter().partition(|&&id| self.leaves_litter(id));
        self.visited.extend(postponed);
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
                    self.search(&Call { operation: id, ..Call::default() })?;
                    self.try_prerequisites(id)?;
                }
            }
            if self.known.recipes.reached.len() == before {
                break;
            }
        }
        self.known.recipes.follow_renames();
        for run in self.untidy.take().unwrap_or_default().into_iter().rev() {
            self.clean_up(run)?;
        }
        self.release_prepared(0)?;
        self.fill_lists()?;
        self.sweep_collections()?;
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
        self.search(&Call { operation: id, ..Call::default() })
    }

    fn sources(&self, id: OperationId) -> Vec<OperationId> {
        let (operation, atlas) = (self.operation(id), &self.known.recipes.atlas);
        let (nouns, outline) = (wanted_nouns(self.spec, operation), atlas.outline(id));
        let stated = atlas.links_to(id).iter().map(|(source, _)| *source);
        let mut ranked: Vec<_> = stated.map(|other| (0, 0, other)).collect();
        for noun in nouns.iter().flat_map(|noun| words::endings(noun)) {
            let makers = atlas.about(&["POST"], noun, id).into_iter();
            let makers = makers.filter(|&other| !words::ends_in_parameter(&self.operation(other).path));
            ranked.extend(makers.map(|other| (0, atlas.outline(other).len(), other)));
        }
        for length in (1..=outline.len()).filter(|_| !nouns.is_empty() || operation.method != "POST") {
            let (is_item, is_own) = (outline[length - 1] == "{}", length == outline.len());
            let is_parent = outline.get(length).is_some_and(|next| next == "{}");
            let rank = |&other: &OperationId| match (self.operation(other).method.as_str(), is_item) {
                ("POST", false) if is_parent || is_own => Some((0, length, other)),
                ("POST", true) => Some((1, length, other)),
                ("PUT", false) if is_parent => Some((2, length, other)),
                ("PUT", true) if operation.method != "POST" || !is_own => Some((2, length, other)),
                ("GET", false) if is_parent => Some((3, length, other)),
                _ => None,
            };
            ranked.extend(atlas.at(&outline[..length]).iter().filter_map(rank));
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, _, other)| other).filter(|other| self.allowed.contains(other)).collect()
    }

    /// Tries each way to fill in the path that has not been tried yet. Each call has the `after` and guard of `frame`.
    pub(super) fn search(&mut self, frame: &Call) -> Result<()> {
        let (id, mut search) = (frame.operation, Search::default());
        let login = self.known.recipes.session.as_ref().map(|session| session.token.operation);
        let mut frame = frame.clone();
        frame.after.extend(login.filter(|_| !self.operation(id).credentials.is_empty()));
        let mut paths = self.linker(id).paths();
        let tried = self.tried_paths.entry(id).or_default();
        paths.retain(|path| !tried.contains(path));
        tried.extend(paths.iter().cloned());
        'paths: for path in paths {
            frame.path = path;
            for (style, variant) in self.styles(id) {
                let mut status = self.try_style(&frame, style, variant, &mut search)?;
                if let Some(login) = login.filter(|it| matches!(status, Some(401 | 403)) && !frame.after.contains(it)) {
                    frame.after.push(login);
                    status = self.try_style(&frame, style, variant, &mut search)?;
                }
                if status == Some(201) && frame.path.is_empty() && style != Style::Full {
                    self.make_distinct(&frame, &mut search)?;
                }
                match status {
                    Some(0 | 200..300 | 401 | 429 | 501) => break 'paths,
                    Some(403..=405) if !matches!(style, Style::Example | Style::Typical | Style::Minimal) => {
                        continue 'paths;
                    }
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
                self.note_obstacle(&call, &trial.exchange);
                self.refused.insert(id, (call, trial));
            }
            None if !self.is_late() => drop(self.known.obstacles.entry(id).or_insert_with(Obstacle::unsafe_to_call)),
            _ => {}
        }
        Ok(())
    }

    /// A body with nothing random in it makes the same thing in every test, and two runs at once would collide on it.
    fn make_distinct(&mut self, frame: &Call, search: &mut Search) -> Result<()> {
        let is_distinct = |(_, Trial { exchange, run, .. }): &(Call, Trial)| {
            exchange.status == 201 && leaves(&exchange.sent, usize::MAX).iter().any(|(_, value)| run.is_fresh(value))
        };
        if search.closest.as_ref().is_some_and(is_distinct) || self.operation(frame.operation).body.is_none() {
            return Ok(());
        }
        let mut fuller = Search { tried: search.tried.clone(), closest: None };
        self.try_style(frame, Style::Full, 0, &mut fuller)?;
        if fuller.closest.as_ref().is_some_and(is_distinct) {
            std::mem::swap(&mut search.closest, &mut fuller.closest);
        }
        fuller
            .closest
            .filter(|(_, unused)| unused.exchange.succeeded())
            .map_or(Ok(()), |(_, unused)| self.finish(&unused))
    }

    pub(super) fn learn(&mut self, call: Call, sample: Arc<Exchange>) {
        self.refused.remove(&call.operation);
        self.known.obstacles.remove(&call.operation);
        self.known.recipes.learn(self.spec, call, sample);
    }

    fn styles(&self, id: OperationId) -> Vec<(Style, usize)> {
        let Some(body) = &self.operation(id).body else {
            let may_want_body = matches!(&*self.operation(id).method, "POST" | "PUT" | "PATCH");
            return [(Style::Typical, 0)].into_iter().chain(may_want_body.then_some((Style::Full, 0))).collect();
        };
        let has_example = !body.examples.is_empty() || !self.spec.shape(body.schema).examples().is_empty();
        let mut styles = Vec::from_iter(has_example.then_some((Style::Example, 0)));
        styles.extend([Style::Typical, Style::Minimal, Style::Linked, Style::Full].map(|style| (style, 0)));
        styles.extend((1..MAX_VARIANTS).map(|variant| (Style::Typical, variant)));
        if self.only_reads(id) && !has_example {
            // The fewer criteria a search has, the more it finds.
            styles.swap(0, 1);
        }
        styles
    }

    /// Sends one style of request, repairing it while the server says what is wrong. Returns the last status.
    fn try_style(&mut self, frame: &Call, style: Style, variant: usize, search: &mut Search) -> Result<Option<u16>> {
        let is_signed_in = frame.after.iter().any(|&earlier| self.known.recipes.is_login(earlier));
        let (mut draft, mut status) = (Draft::new(&frame.path, style, variant), None);
        for _ in 0..=MAX_REPAIRS {
            let drafted = draft.call(&self.linker(frame.operation));
            let call = Call { after: frame.after.clone(), guard: frame.guard.clone(), ..drafted };
            let is_spent = search.tried.len() >= MAX_CALLS_PER_OPERATION || self.is_late();
            if is_spent || search.tried.contains(&call) || !is_safe(self.spec, &self.known.recipes, &call, is_signed_in)
            {
                break;
            }
            let trial = self.try_call(&call)?;
            if !trial.exchange.succeeded() {
                self.finish(&trial)?;
            }
            status = Some(trial.exchange.status).filter(|_| trial.was_sent);
            if status >= Some(500) {
                self.crashes.entry(call.operation).or_insert_with(|| (call.clone(), Arc::clone(&trial.exchange)));
            }
            let can_repair =
                matches!(status, Some(400 | 403 | 404 | 409 | 412 | 422 | 500)) && draft.repair(&trial.exchange);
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
