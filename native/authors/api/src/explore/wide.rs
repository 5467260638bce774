//! Calls that `allow` or `disposable` lets change what the test did not make, such as "delete all".
//!
//! They are tried last, and their tests take a lock that keeps other runs of the suite on this machine out.

use antigen_base::{Error, Result};
use antigen_ownership::destroys;

use super::Explorer;
use super::search::Search;
use super::search_cache::SearchCache;
use crate::call::{Call, OperationId};
use crate::run::Run;

/// A delete may rightly take the things of a few reads with it.
const MIN_LOST_READS: usize = 4;

impl Explorer<'_> {
    pub(super) fn reach_wide_operations(&mut self, order: &[OperationId], earlier: &SearchCache) -> Result<()> {
        let is_open = |id: &OperationId| self.settings.ownership.is_permitted(*id) && !self.is_reached(*id);
        let mut open: Vec<OperationId> = order.iter().copied().filter(is_open).collect();
        open.sort_by_key(|&id| destroys(self.operation(id)));
        self.goes_wide = true;
        self.repeat_calls(earlier)?;
        let exhausted = self.find_exhausted(earlier)?;
        self.reach_in_rounds(&open, &exhausted)
    }

    /// The frame for an operation's calls. One that empties a collection first puts something into it.
    pub(super) fn wide_frame(&self, frame: &Call) -> Call {
        let templates = &self.known.templates;
        let lists = templates.lists_emptied_by(frame.operation).filter(|_| destroys(self.operation(frame.operation)));
        let mut makers = lists.map(|list| templates.listings[&list].identity.operation);
        let maker = makers.find(|maker| {
            templates.clean_ups.contains_key(maker) && !self.operation(frame.operation).path.contains('{')
        });
        let after = frame.after.iter().copied().chain(maker).collect();
        Call { after, is_permitted: true, runs_alone: true, ..frame.clone() }
    }

    /// Nothing can be tested once a call has taken the user's account with it, or the thing that all others are under.
    pub(super) fn check_access_after(&mut self, search: &Search) -> Result<()> {
        let wide = search.closest.as_ref().filter(|(call, _)| call.runs_alone && search.has_succeeded());
        let Some(culprit) = wide.map(|(call, _)| call.operation) else { return Ok(()) };
        let templates = &self.known.templates;
        let is_plain_read =
            |call: &&Call| templates.operation_index.only_reads(call.operation) && templates.set_up(call).is_empty();
        let mut reads: Vec<&Call> = templates.reached.values().map(|it| &it.call).filter(is_plain_read).collect();
        reads.sort_by_key(|read| self.operation(read.operation).credentials.is_empty());
        let mut problem = (reads.len() >= MIN_LOST_READS).then_some("refuses all the reads that worked before");
        for read in reads {
            problem = match self.server.send(read, &mut Run::default(), templates)?.status {
                401 => Some("refuses the credentials"),
                403 | 404 | 410 => continue,
                _ => None,
            };
            break;
        }
        let (Some(problem), culprit) = (problem, self.operation(culprit)) else { return Ok(()) };
        Err(Error::unavailable(format!("Since a call of {culprit}, the server {problem}"))
            .hint(format!("Set the server up again, and add exclude: [\"{culprit}\"] to antigen.yml.")))
    }
}
