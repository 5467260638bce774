//! Who may call an operation: each user of antigen.yml, and no one with a token that has been altered.

use antigen_events::FindingKind;

use super::{Expect, Planner, TestPlan, Topic};
use crate::call::{Actor, Call, OperationId};
use crate::scenario::Purpose;

impl Planner<'_> {
    /// One for a read and one for a write. A server may lock out a client that sends many.
    pub fn altered_tokens(&self) -> Vec<TestPlan> {
        let guarded = self.scenarios.iter().filter(|it| it.purpose == Purpose::NoCredentials && it.finding.is_none());
        let calls = guarded
            .map(|it| self.templates.call(it.call.operation))
            .filter(|it| it.actor == Actor::Owner && !it.runs_alone);
        let plan = |only_reads: bool| {
            let alike =
                calls.clone().filter(|it| self.templates.operation_index.only_reads(it.operation) == only_reads);
            let call = alike.min_by_key(|it| self.templates.set_up(it).len())?;
            let mut steps = self.steps();
            steps.send(&Call { actor: Actor::Forger, ..call.clone() }, "");
            steps.insist_on(Expect::OneOf(&[401, 403]));
            let plan = steps.finish(
                call.operation,
                Topic::Other,
                format!("refuses to {} with altered token", self.command(call)),
            );
            Some(plan.suspecting(FindingKind::MissingAuthentication, "takes a token that has been altered"))
        };
        [true, false].into_iter().filter_map(plan).collect()
    }

    /// The operation's usual call, as another user makes it. Its title follows from what the server answers.
    pub fn as_user(&self, id: OperationId, actor: Actor) -> TestPlan {
        let (mut steps, call) = (self.steps(), self.templates.call(id));
        steps.send(&Call { actor, ..call.clone() }, "");
        steps.expect(Expect::AsSeen);
        steps.finish(id, Topic::Other, self.command(call))
    }
}
