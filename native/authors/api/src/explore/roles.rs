//! Finds who can do what, where antigen.yml has several users.

use antigen_base::{Result, Secrets};
use antigen_events::Access;

use super::Explorer;
use super::behaviours::Outcome;
use crate::call::Actor;
use crate::scenario::Purpose;
use crate::words;

/// A user of such a name is meant to reach other people's things.
const HIGH_ROLES: &str = "admin administrator staff root superuser manager moderator operator support";

impl Explorer<'_> {
    /// The other user who should be kept from the main one's things: the first that has no more rights.
    pub(super) fn choose_stranger(&mut self) {
        let templates = &self.known.templates;
        let has_more_rights = |&user: &usize| {
            words::mentions(&self.server.accounts[user].user.name, HIGH_ROLES)
                || templates.reached.values().any(|template| template.call.actor == Actor::User(user))
        };
        let stranger = (1..self.server.accounts.len()).find(|user| !has_more_rights(user));
        self.known.templates.stranger = stranger.filter(|_| self.known.templates.usual_session().is_none());
    }

    pub(super) fn observe_access(&mut self) -> Result<()> {
        let names: Vec<String> = self.server.accounts.iter().map(|it| it.name(&self.settings.api.auth)).collect();
        let tested = self.known.scenarios.iter().filter(|it| it.purpose == Purpose::Succeeds && it.finding.is_none());
        let templates = &self.known.templates;
        let calls = tested
            .map(|it| it.call.clone())
            .filter(|it| !it.runs_alone && it.actor != Actor::Nobody && names.len() > 1);
        // Another user's own account is not the run's to change.
        let is_open = |id| !templates.is_login(id) && !self.settings.ownership.index.is_about_caller(id);
        let (mut plans, mut rights_differ) = (Vec::new(), false);
        for call in calls.filter(|it| is_open(it.operation) && self.proposer().is_protected(it)).collect::<Vec<_>>() {
            let id = call.operation;
            for (user, name) in names.iter().enumerate() {
                let actor = if user == 0 { Actor::Owner } else { Actor::User(user) };
                let mut plan = self.planner(&self.known.seconds, true).as_user(id, actor);
                let status = match actor == call.actor {
                    true => self.known.templates.reached[&id].sample.status,
                    false if self.watch(&mut plan)? == Outcome::Holds => {
                        plan.runs[0].exchanges.last().map_or(0, |it| it.status)
                    }
                    false => continue,
                };
                self.known.access.push(Access {
                    operation: self.operation(id).to_string(),
                    user: name.clone(),
                    status,
                });
                rights_differ |= status == 403 && (call.target().is_none() || call.actor != Actor::Owner);
                // What a stranger gets of another's thing has its own test, or is a suspected bug.
                let is_isolation =
                    |it: &crate::scenario::Scenario| it.call.operation == id && it.purpose == Purpose::Isolates;
                let is_said =
                    self.known.templates.stranger == Some(user) && self.known.scenarios.iter().any(is_isolation);
                if actor != call.actor && !is_said && matches!(status, 200..300 | 401 | 403 | 404) {
                    plan.title = format!("{name} {} {}", if status < 300 { "can" } else { "cannot" }, plan.title);
                    plans.push((status < 300, plan));
                }
            }
        }
        // Among equals, what one user can do says nothing new about another.
        self.known.plans.extend(plans.into_iter().filter(|(can, _)| rights_differ || !can).map(|(_, plan)| plan));
        Ok(())
    }

    /// The header whose token a test may alter. A wrong password for a real name could lock that account.
    pub(super) fn altered_header(&self) -> Option<String> {
        token_header(&self.known.templates, &self.settings.api.auth.main)
    }
}

pub fn token_header(
    templates: &crate::request_templates::RequestTemplates,
    user: &antigen_api_client::User,
) -> Option<String> {
    let of_login = user.login.as_ref().filter(|it| !it.is_in_query && it.suffix.is_empty()).map(|it| &it.carrier);
    let is_token = |(name, value): &(&String, &String)| {
        Secrets::is_credential_header(name) && !value.to_lowercase().starts_with("basic ")
    };
    let fixed = user.headers.iter().find(is_token).map(|(name, _)| name);
    // A cookie may hold more than the token, and which part is altered would be chance.
    templates
        .usual_session()
        .map(|it| &it.header)
        .or(of_login)
        .or(fixed)
        .filter(|it| !it.eq_ignore_ascii_case("cookie"))
        .cloned()
}
