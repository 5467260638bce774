//! Finds the entry of a list that a test can speak of, and what holds for the list as a whole.

use antigen_openapi::{Location, Spec};
use serde_json::Value;

use super::view::DataOwner;
use super::{Entry, Expected, Source, ValueCheck, View};
use crate::BuiltinSettings;
use crate::call::{Link, Part};
use crate::explore::Knowledge;
use crate::listing::Listing;
use crate::scenario::{ExpectedEffect, Purpose, Scenario};
use crate::value::{Key, lists_in, value_at};
use crate::words;

/// With their claims about lists, and no others yet.
pub(super) fn views_of<'r>(settings: &BuiltinSettings, known: &'r Knowledge, scenario: &'r Scenario) -> Vec<View<'r>> {
    let follow_up = scenario.follow_up.iter().map(|it| (scenario.position() + 1, &it.call, Some(it.shows)));
    let mut views = Vec::new();
    for (position, call, shows) in [(scenario.position(), &scenario.call, None)].into_iter().chain(follow_up) {
        let replies =
            scenario.runs.iter().map(|run| run.exchanges.get(position).filter(|it| it.succeeded())?.reply.as_ref());
        let Some(values) = replies.collect::<Option<Vec<_>>>().filter(|it| settings.live && !it.is_empty()) else {
            continue;
        };
        let mut whole = View::new(known, &scenario.runs, position, call, values);
        let entry = match (known.templates.listings.get(&call.operation), shows) {
            (Some(listing), Some(ExpectedEffect::Absence)) => {
                whole.claims.extend(whole.source_of(&listing.identity).map(|own| lacks(listing, own)));
                None
            }
            (Some(listing), _) if scenario.purpose == Purpose::Pages => {
                whole.add_page_claims(listing, shows.is_some(), scenario.finding.is_some());
                None
            }
            _ if scenario.finding.is_some() => {
                whole.add_lost_fields(&scenario.purpose);
                None
            }
            (Some(listing), _) => whole.own_entry(&settings.spec, listing, scenario),
            _ => None,
        };
        whole.enters_lists &= !known.templates.listings.contains_key(&call.operation);
        if scenario.purpose == Purpose::Succeeds && scenario.strikes == 0 && shows.is_none() {
            whole.add_list_claims();
            whole.add_filled_maps();
        }
        views.extend([whole].into_iter().chain(entry));
    }
    views
}

fn lacks(listing: &Listing, source: Source) -> ValueCheck {
    ValueCheck::NoneHas(listing.list.clone(), listing.keys.clone(), Expected::At(source))
}

impl<'r> View<'r> {
    fn source_of(&self, link: &Link) -> Option<Source> {
        let mut calls = self.runs[0].exchanges.iter().enumerate().filter(|(_, it)| it.operation == link.operation);
        let (position, _) = calls.nth(usize::from(link.is_second))?;
        Some(Source { position, part: link.part, keys: link.keys.clone() })
    }

    fn lists_at(&self, keys: &[Key]) -> Option<Vec<&'r Vec<Value>>> {
        self.at(keys)?.into_iter().map(Value::as_array).collect()
    }

    /// A list of the test's own may have an entry that came with its parent, and fills a map that the others do not.
    fn add_filled_maps(&mut self) {
        for list in lists_in(self.values[0]).into_iter().filter(|_| self.call.target().is_some()) {
            let runs = self.lists_at(&list).unwrap_or_default();
            let names =
                runs.first().and_then(|entries| entries.first()?.as_object()).into_iter().flat_map(|it| it.keys());
            for name in names.filter(|name| !words::looks_like_data(name)) {
                let has = |entries: &[Value], is_empty| {
                    entries.iter().any(|it| it[name].as_object().is_some_and(|map| map.is_empty() == is_empty))
                };
                if runs.iter().all(|entries| has(entries, true) && has(entries, false)) {
                    self.claims.push(ValueCheck::OneFills(list.clone(), Key::name(name)));
                }
            }
        }
    }

    fn of_entry(&self, entry: Entry, values: Vec<&'r Value>, data_owner: DataOwner) -> Self {
        let mut view = Self {
            data_owner,
            enters_lists: true,
            ..Self::new(self.known, self.runs, self.position, self.call, values)
        };
        view.covered.insert(entry.keys.clone());
        view.cite(&entry.identity);
        Self { entry: Some(entry), ..view }
    }

    /// None also where the entry would drop off the page as runs of the suite pile data up.
    fn own_entry(&mut self, spec: &Spec, listing: &Listing, scenario: &Scenario) -> Option<Self> {
        let found = self.runs.iter().map(|run| listing.own_entry(&run.exchanges[self.position], run));
        let (positions, values): (Vec<usize>, Vec<&Value>) = found.collect::<Option<_>>()?;
        let own = self.source_of(&listing.identity)?;
        if let Purpose::Filters { field: Some(field), .. } = &scenario.purpose {
            let source = Source { position: own.position, part: Part::Reply, keys: field.clone() };
            let lists = self.lists_at(&listing.list)?.into_iter().zip(self.at_source(&source).unwrap_or_default());
            let fits: Vec<bool> =
                lists.map(|(list, own)| list.iter().all(|it| value_at(it, field) == Some(own))).collect();
            // A text may be searched for, and then others' entries that only hold it turn up too.
            if !fits.is_empty() && !fits.contains(&false) {
                self.claims.push(ValueCheck::AllHave(listing.list.clone(), field.clone(), Expected::At(source)));
            }
        }
        let operation = &spec.operations[self.call.operation];
        let mut parameters = operation.parameters.iter().filter(|parameter| parameter.location == Location::Query);
        let is_paged =
            operation.body.is_some() || parameters.any(|it| words::mentions(&it.name, "page limit size offset cursor"));
        let stays = !is_paged
            || self.data_owner == DataOwner::Own
            || positions.iter().all(|&position| position == 0)
            || self.known.templates.clean_ups.contains_key(&listing.identity.operation);
        let entry = Entry { list: listing.list.clone(), keys: listing.keys.clone(), identity: Expected::At(own) };
        stays.then(|| self.of_entry(entry, values, DataOwner::Own))
    }

    fn add_lost_fields(&mut self, purpose: &Purpose) {
        let Purpose::KeepsWrite { write, view, fields } = purpose else { return };
        let is_view = *view == self.position;
        for (sent, shown) in fields.iter().filter(|_| is_view) {
            self.claim(shown.clone(), Expected::At(Source { position: *write, part: Part::Sent, keys: sent.clone() }));
        }
    }

    fn add_page_claims(&mut self, listing: &Listing, is_second: bool, is_finding: bool) {
        self.claims.push(ValueCheck::HasSize(listing.list.clone(), 1));
        // In a list that others add to, an entry may move on to the next page between two reads.
        let first = Source {
            position: self.position - 1,
            part: Part::Reply,
            keys: [Key::First.after(&listing.list), listing.keys.clone()].concat(),
        };
        if is_second
            && self.at_source(&first).is_some()
            && (is_finding || self.data_owner == DataOwner::Own && !self.agrees(&first.keys, &first))
        {
            self.claims.push(lacks(listing, first));
        }
    }

    fn add_list_claims(&mut self) {
        let listed = self.known.templates.listings.get(&self.call.operation).map(|listing| &listing.list);
        for keys in lists_in(self.values[0]).into_iter().filter(|keys| keys.is_empty() || Some(keys) == listed) {
            let Some(lists) = self.lists_at(&keys) else { continue };
            let is_distinct =
                |list: &&Vec<Value>| !list.is_empty() && (1..list.len()).all(|at| !list[..at].contains(&list[at]));
            if self.call.target().is_some() && listed.is_some() && lists.iter().all(|list| list.len() == 1) {
                self.claims.push(ValueCheck::HasSize(keys, 1));
            } else if lists.iter().all(is_distinct) && listed.is_some() {
                self.claims.push(ValueCheck::HasNoDuplicates(keys));
            }
        }
    }
}
