//! Replies from a server that does not keep one parent's or one user's things apart.

use super::Play;
use super::lists::is_whole;
use crate::behaviour::script::{Call, subject};

impl<'s> Play<'_, 's> {
    pub(super) fn ignore_parent(&mut self) -> Option<()> {
        let (call, script) = (self.call, self.script);
        let depth = call.path.len() - usize::from(call.endpoint.ends_in_parameter());
        let is_under_other_parent = |it: &Call| {
            it.endpoint.outline.starts_with(&call.endpoint.outline[..depth])
                && it.path.len() - usize::from(it.endpoint.ends_in_parameter()) == depth
                && it.path[..depth] != call.path[..depth]
        };
        if call.endpoint.is_list {
            return self.add_products(call, is_under_other_parent);
        }
        let has_this_id = |it: &Call<'s>| script.thing_of(*it).is_some_and(|it| it.address.last() == call.path.last());
        let exists = self.makers(is_under_other_parent).iter().any(has_this_id);
        self.accept_if(exists && matches!(call.status(), 403 | 404))
    }

    pub(super) fn ignore_owner(&mut self) -> Option<()> {
        let call = self.call;
        if call.endpoint.thing_depth().is_none() {
            return self.add_products(call, |it| it.path == call.path && it.user != call.user);
        }
        // Some servers also answer 403 for a record that does not exist.
        let address = &call.path[..call.endpoint.thing_depth()?];
        let was_made = self
            .script
            .before(call)
            .any(|it| it.has_created() && self.script.thing_of(it).is_some_and(|it| it.address == address));
        let is_absent = (was_made || call.has_fresh_id(address.len())) && self.script.maker_of(address, call).is_none();
        let is_forbidden = call.status() == 403 && !call.user.is_empty() && !is_absent;
        self.accept_if(is_forbidden || call.status() == 404 && self.is_by_stranger())
    }

    /// Whether the call names an existing record that another user created.
    pub(super) fn is_by_stranger(&self) -> bool {
        let (call, script) = (self.call, self.script);
        let maker = call.endpoint.thing_depth().and_then(|depth| script.maker_of(&call.path[..depth], call));
        maker.is_some_and(|maker| maker.user != call.user && !call.user.is_empty())
    }

    /// The calls of this sort whose things are still there.
    fn makers(&self, is_such: impl Fn(&Call<'s>) -> bool) -> Vec<Call<'s>> {
        let (call, script) = (self.call, self.script);
        let is_there =
            |it: &Call<'s>| script.thing_of(*it).is_some_and(|it| script.maker_of(&it.address, call).is_some());
        script.before(call).filter(|it| it.has_created() && is_such(it) && is_there(it)).collect()
    }

    /// Adds to a list the records that such calls created, and that existed when the bug took effect.
    pub(super) fn add_products(&mut self, list: Call<'s>, is_such: impl Fn(&Call<'s>) -> bool) -> Option<()> {
        let list = Some(list).filter(|it| it.succeeded() && is_whole(*it))?;
        for maker in self.makers(is_such) {
            let product = subject(&maker.step.body);
            let is_shown = product.is_object();
            self.rewrite.edit_list(&list, |entries| {
                let is_known =
                    |it: &serde_json::Value| it == product || it.get("id").is_some_and(|id| *id == product["id"]);
                if is_shown && !entries.iter().any(is_known) {
                    entries.insert(0, product.clone());
                }
            });
        }
        Some(())
    }
}
