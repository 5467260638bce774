//! Refusals that a server with a skipped check would not give.

use super::Play;
use crate::behaviour::rules::Rule;

impl Play<'_, '_> {
    pub(super) fn is_invalid(&self) -> bool {
        matches!(self.call.status(), 400 | 422) || self.call.status() < 300 && !self.call.succeeded()
    }

    /// A request that breaks another rule too would still be refused.
    pub(super) fn breaks_only(&self, rule: &Rule) -> bool {
        let is_broken = |other: &Rule| other.is_broken_by(&self.call);
        self.is_invalid() && is_broken(rule) && !self.call.endpoint.rules.iter().any(|it| it != rule && is_broken(it))
    }

    pub(super) fn lacks_credentials(&self) -> bool {
        self.call.user.is_empty() && matches!(self.call.status(), 401 | 403)
    }

    pub(super) fn has_wrong_credentials(&self) -> bool {
        let is_unknown = !self.call.user.is_empty() && !self.world.users.contains(self.call.user.as_str());
        self.call.endpoint.is_protected && is_unknown && self.call.status() == 401
    }

    /// Whether the refusal comes from neither the check for credentials nor the check for the owner.
    pub(super) fn is_plain_refusal(&self, status: u16) -> bool {
        let is_of_other_check = match status {
            403 => self.lacks_credentials(),
            404 => self.is_by_stranger(),
            _ => false,
        };
        self.call.status() == status && !is_of_other_check
    }
}
