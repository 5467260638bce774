//! Simulates a bug in the recorded calls of each test.

mod checks;
mod lists;
mod removals;
mod scope;
mod writes;

use std::collections::{BTreeSet, HashMap, HashSet};

use hyper::StatusCode;

use super::Rewrite;
use super::bug::Bug;
use super::endpoint::Endpoint;
use super::script::{Call, Script};
use crate::traffic::{OperationName, Reply};

/// All the scripts of a suite, by test case.
pub struct World<'s> {
    scripts: &'s [Script<'s>],
    callers: HashMap<&'s OperationName, BTreeSet<usize>>,
    /// One reply with which each operation accepted a request.
    successes: HashMap<&'s OperationName, &'s Reply>,
    /// The credentials that the server has taken.
    users: HashSet<&'s str>,
}

/// One call of the operation that has the bug.
struct Play<'p, 's> {
    world: &'p World<'s>,
    script: &'s Script<'s>,
    call: Call<'s>,
    rewrite: &'p mut Rewrite,
}

impl<'s> World<'s> {
    pub fn of(scripts: &'s [Script<'s>]) -> Self {
        let (callers, successes, users) = Default::default();
        let mut world = Self { scripts, callers, successes, users };
        for (test_case, call) in
            scripts.iter().enumerate().flat_map(|(index, it)| it.0.iter().map(move |call| (index, call)))
        {
            world.callers.entry(call.step.operation).or_default().insert(test_case);
            if call.succeeded() {
                world.successes.entry(call.step.operation).or_insert(&call.step.recorded.reply);
                world.users.extend(call.endpoint.is_protected.then_some(call.step.user.as_str()));
            }
        }
        world
    }

    /// The tests whose replies the bug changes, likeliest catcher first, and whether a missing probe may hide one.
    pub fn cases(&self, endpoint: Option<&Endpoint>, bug: &Bug) -> (Vec<(usize, Rewrite)>, bool) {
        let test_cases: Vec<usize> = match endpoint {
            Some(endpoint) => self.callers.get(&endpoint.name).into_iter().flatten().copied().collect(),
            None => (0..self.scripts.len()).collect(),
        };
        let (mut cases, mut lacks_probe) = (Vec::new(), false);
        for test_case in test_cases {
            let (script, mut rewrite) = (&self.scripts[test_case], Rewrite::default());
            for &call in script.0.iter().filter(|call| endpoint.is_none_or(|it| it.name == *call.operation)) {
                lacks_probe |= matches!(bug, Bug::IgnoresParameter(name) if lists::lacks_probe(call, name));
                Play { world: self, script, call, rewrite: &mut rewrite }.bug(bug);
            }
            // A test checks the reply to its last call most closely, and a short test is quick to run.
            if let Some(last) = rewrite.last_exchange() {
                let later = script.0.iter().filter(|call| call.exchange > last && call.operation.method != "DELETE");
                cases.push(((later.count(), script.0.len()), test_case, rewrite));
            }
        }
        cases.sort_by_key(|(cost, test_case, _)| (*cost, *test_case));
        (cases.into_iter().map(|(_, test_case, rewrite)| (test_case, rewrite)).collect(), lacks_probe)
    }
}

impl<'s> Play<'_, 's> {
    /// `None` where this call gives the bug nothing to change.
    fn bug(&mut self, bug: &Bug) -> Option<()> {
        match bug {
            Bug::IgnoresOwner => self.ignore_owner(),
            Bug::IgnoresParent => self.ignore_parent(),
            Bug::SkipsRule(rule) => self.accept_if(self.breaks_only(rule)),
            Bug::TakesNoCredentials => self.accept_if(self.lacks_credentials()),
            Bug::TakesWrongCredentials => self.accept_if(self.has_wrong_credentials()),
            Bug::SkipsRefusal(status) => self.accept_if(self.is_plain_refusal(*status)),
            Bug::StoresRefused => self.store_refused(),
            _ if !self.call.succeeded() => None,
            Bug::IgnoresParameter(name) => self.ignore_parameter(name),
            Bug::LosesField(field) => self.lose_field(field),
            Bug::LosesDelete => self.lose_delete(),
            Bug::LosesAction => self.lose_action(),
            Bug::ResetsUnsentFields => self.reset_unsent_fields(),
            Bug::ChangesSiblings => self.change_siblings(),
            Bug::DeletesSiblings => self.delete_siblings(),
            Bug::ReversesSort(name, value) => self.reverse_if(self.is_sorted_by(name, value.as_deref())),
            Bug::ReversesUsualOrder => self.reverse_if(!self.is_sorted()),
            Bug::CountsOnePage(_) => self.count_one_page(),
            Bug::RepeatsEntry(name) => self.repeat_entry(name),
            Bug::SkipsEntry(name) => self.skip_entry(name),
            Bug::OmitsHeader(name) => {
                let mut reply = self.rewrite.current(&self.call).clone();
                reply.headers.remove(name.to_lowercase()).map(|_| self.rewrite.replace(&self.call, reply))
            }
        }
    }

    fn accept_if(&mut self, applies: bool) -> Option<()> {
        applies.then(|| self.accept(self.call))
    }

    /// Turns a refusal into a successful reply of the same operation, about the same record if the test has seen one.
    fn accept(&mut self, call: Call<'s>) {
        let alike = self.script.0.iter().filter(|it| it.operation == call.operation && it.succeeded());
        let own = alike.min_by_key(|it| it.path.last() != call.path.last()).map(|it| &it.step.recorded.reply);
        let reply = own.or(self.world.successes.get(call.operation).copied()).cloned().unwrap_or_else(|| Reply {
            status: StatusCode::from_u16(call.endpoint.success).unwrap_or_default(),
            body: if call.endpoint.success == 204 { "" } else { "{}" }.into(),
            ..Reply::made_up(StatusCode::OK, "")
        });
        self.rewrite.replace(&call, reply);
    }
}
