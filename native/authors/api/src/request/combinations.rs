//! Changes several inputs of a refused call at once, by chance, and learns from the answers which values to avoid.

use std::collections::HashMap;

use antigen_openapi::Shape;
use fastrand::Rng;
use indexmap::IndexMap;

use super::inputs::{Inputs, Place, is_holder, is_in_body, name_of, sent_text, shape_at};
use super::{Draft, Linker, Style, ValidationError, is_descriptive, may_be_switched_on, scalars};
use crate::call::{Call, Expr};
use crate::run::Exchange;
use crate::value::Key;

const MAX_PROVED: usize = 3;
const MAX_BLIND_CHANGES: usize = 3;

pub struct Combinations {
    /// For each input, the likeliest value first.
    values: IndexMap<Place, Vec<Expr>>,
    /// What each input has in the plainest call that sends it.
    plainest: IndexMap<Place, Expr>,
    /// The places that the spec requires, where their holder is sent.
    required: Vec<Place>,
    /// Without what it requires, a bulk change may be about all things.
    may_lack_required: bool,
    /// Seeded, so that a server which answers alike gets the same requests.
    pub random: Rng,
}

impl Combinations {
    /// `earlier` are the calls that have been refused. They may hold fields that only the server knows of.
    pub fn new(linker: &Linker<'_>, frame: &Call, earlier: &[&Call]) -> Self {
        let mut draft = Draft::new(&frame.path, Style::Minimal, 0);
        draft.is_permitted = frame.is_permitted;
        let (forms, with_values) = (draft.sample_forms(linker), draft.sample_values(linker));
        let mut values = IndexMap::<Place, Vec<Expr>>::new();
        for (position, call) in forms.iter().chain(&with_values).chain(earlier.iter().copied()).enumerate() {
            for (place, value) in Inputs::of(call).all() {
                let known = values.entry(place).or_default();
                let is_wanted = position < forms.len() || !is_holder(value) || known.is_empty();
                known.extend((is_wanted && !known.contains(value)).then(|| value.clone()));
            }
        }
        let is_given = |key: &Key| key.as_name().is_some_and(|name| linker.given(name, &Shape::unknown()).is_some());
        values.retain(|place, known| {
            !place[1..].iter().any(is_given) && !known.iter().any(|it| matches!(it, Expr::Repeated(_)))
        });
        // Such a flag sends a message or grants a right, which no guess should do.
        for (_, known) in values.iter_mut().filter(|(place, _)| !may_be_switched_on(name_of(place))) {
            let usual = known[0].clone();
            known.retain(|value| *value == usual || *value != Expr::Literal(true.into()));
        }
        values.values_mut().filter(|known| known.iter().all(is_holder)).for_each(|known| known.sort_by_key(size));
        let required = values.keys().filter(|place| shape_at(linker, place).1).cloned().collect();
        let plainest = values.iter().map(|(place, known)| (place.clone(), known[0].clone())).collect();
        let may_lack_required = linker.only_adds() || frame.target().is_some();
        let mut combinations = Self { values, plainest, required, may_lack_required, random: Rng::with_seed(0) };
        combinations.add_proved_values(linker, frame);
        for place in Vec::from_iter(combinations.values.keys().cloned()) {
            combinations.add_values(&place, linker.guesses(frame, &place));
        }
        combinations
    }

    /// What one operation has accepted under a name, another may accept too.
    fn add_proved_values(&mut self, linker: &Linker<'_>, frame: &Call) {
        let mut proved = HashMap::<String, Vec<Expr>>::new();
        // A body that needed permission may hold a guess at somebody's id.
        let calls = linker.templates.reached.values().map(|it| &it.call);
        let calls = calls.filter(|call| !call.is_permitted || frame.is_permitted);
        // What the user gave for one operation is not for another.
        for call in calls.filter(|&call| !call.clone().scalars_mut().iter().any(|it| matches!(it, Expr::Given(..)))) {
            for (name, value) in call.path.iter().filter(|(_, value)| matches!(value, Expr::Literal(_))) {
                proved.entry(name.clone()).or_default().push(value.clone());
            }
            for (place, value) in Inputs::of(call).all() {
                let is_at_hand = value.links().iter().all(|link| linker.cost_of(link.operation, &[]).is_some());
                if matches!(place[1..], [.., Key::Name(_)]) && is_at_hand && value.repeated().is_none() {
                    proved.entry(name_of(&place).to_owned()).or_default().push(value.clone());
                }
            }
        }
        for (place, known) in self.values.iter_mut().filter(|(place, _)| place.last() != Some(&Key::First)) {
            let is_new = |value: &Expr| {
                !known.contains(value)
                    && *value != Expr::Literal(true.into())
                    && is_holder(value) == is_holder(&known[0])
                    && linker.fits(value, &shape_at(linker, place).0)
            };
            let namesakes = scalars::distinct(proved.get(name_of(place)).cloned().unwrap_or_default());
            let new: Vec<Expr> = namesakes.into_iter().filter(is_new).take(MAX_PROVED).collect();
            known.splice(1..1, new);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.keys().all(|place| place.len() == 1) && self.values.values().all(|known| known.len() < 2)
    }

    /// Puts first the values that a refusal suggests for the inputs that it blames.
    pub fn learn_demands(&mut self, linker: &Linker<'_>, call: &Call, refusal: &Exchange) {
        let inputs = Inputs::of(call);
        for place in self.blamed(refusal) {
            let sent = inputs.get(&place).unwrap_or(&self.plainest[&place]);
            self.add_values(&place, linker.guesses_after(refusal, call, &place, sent));
        }
    }

    fn add_values(&mut self, place: &Place, new: Vec<Expr>) {
        let known = &mut self.values[place];
        let new: Vec<Expr> = scalars::distinct(new).into_iter().filter(|value| !known.contains(value)).collect();
        known.splice(1..1, new);
    }

    /// Puts last each value that has been changed and is blamed. True if the server had nothing against one before.
    pub fn learn_faults(&mut self, before: (&Call, &Exchange), after: (&Call, &Exchange)) -> bool {
        let (old, new, blamed_before) = (Inputs::of(before.0), Inputs::of(after.0), self.blamed(before.1));
        let mut is_setback = false;
        let (blamed, is_alike) =
            (self.blamed(after.1), ValidationError::gist(before.1) == ValidationError::gist(after.1));
        for (place, known) in &mut self.values {
            let Some(value) = new.get(place).filter(|it| Some(*it) != old.get(place)) else { continue };
            // Where nothing is blamed, the values of an input that is always sent take turns.
            if blamed.contains(place) || is_alike && blamed.is_empty() && self.required.contains(place) {
                known.sort_by_key(|known| known == value);
            }
            is_setback |= blamed.contains(place) && !blamed_before.contains(place);
        }
        is_setback
    }

    pub fn change(&mut self, call: &Call, refusal: &Exchange) -> Call {
        let (mut inputs, blamed) = (Inputs::of(call), self.blamed(refusal));
        let is_aimed = !blamed.is_empty() && self.random.f32() < 0.8;
        if is_aimed {
            let chosen = self.random.usize(..blamed.len());
            for (position, place) in blamed.iter().enumerate() {
                if position == chosen || self.random.bool() {
                    self.change_at(&mut inputs, place, true);
                }
            }
        } else if self.random.f32() < 0.3 {
            self.choose_fields(&mut inputs);
        }
        let count = if is_aimed { self.random.usize(..3) / 2 } else { self.random.usize(..=MAX_BLIND_CHANGES).max(1) };
        let error = ValidationError::of(refusal);
        for _ in 0..count {
            if let Some(place) = self.blind_choice(&inputs, &error) {
                self.change_at(&mut inputs, &place, false);
            }
        }
        inputs.put_into(call)
    }

    /// The calls that each do without one input, or give one its plainest value.
    pub fn reductions(&self, call: &Call) -> Vec<(Place, Option<Expr>)> {
        let inputs = Inputs::of(call);
        let all = inputs.all().into_iter().filter(|(place, _)| self.values.contains_key(place));
        let left_out = all.clone().filter(|(place, _)| self.is_optional(place)).map(|(place, _)| (place, None));
        let changed = all.filter(|(place, value)| !is_holder(value) && self.plainest[place] != **value);
        left_out.chain(changed.map(|(place, _)| (place.clone(), Some(self.plainest[&place].clone())))).collect()
    }

    fn is_optional(&self, place: &Place) -> bool {
        place.len() > 1 && place.last() != Some(&Key::First) && !self.required.contains(place)
    }

    /// The inputs that a refusal names, or whose value it quotes.
    fn blamed(&self, refusal: &Exchange) -> Vec<Place> {
        let error = ValidationError::of(refusal);
        let is_blamed = |place: &&Place| error.names(name_of(place)) || error.quotes(sent_text(refusal, place));
        self.values.keys().filter(is_blamed).cloned().collect()
    }

    /// Sends about half of the optional fields that could stand beside those that are there.
    fn choose_fields(&mut self, inputs: &mut Inputs) {
        let is_open = |place: &&Place| self.is_optional(place) && inputs.get(&place[..place.len() - 1]).is_some();
        for place in self.values.keys().filter(is_open).cloned().collect::<Vec<_>>() {
            let value = inputs.get(&place).unwrap_or(&self.values[&place][0]).clone();
            let is_held = inputs.get(&place[..place.len() - 1]).is_some();
            inputs.set(&place, Some(value).filter(|_| is_held && self.random.bool()));
        }
    }

    fn blind_choice(&mut self, inputs: &Inputs, error: &ValidationError) -> Option<Place> {
        let weight = |place: &Place| match inputs.get(place) {
            _ if error.touches(name_of(place)) => 24,
            // One free text is as good as another.
            Some(Expr::Unique(_)) if is_descriptive(name_of(place)) => 1,
            Some(_) => 6,
            None if inputs.get(&place[..place.len() - 1]).is_some() => 6,
            None => 1,
        };
        let lots: Vec<&Place> =
            self.values.keys().flat_map(|place| std::iter::repeat_n(place, weight(place))).collect();
        self.random.choice(lots).cloned()
    }

    fn change_at(&mut self, inputs: &mut Inputs, place: &Place, is_blamed: bool) {
        let sent = inputs.get(place).cloned();
        let others: Vec<&Expr> = self.values[place].iter().filter(|value| Some(*value) != sent.as_ref()).collect();
        // An update often shares the schema of the create, and refuses some of its fields.
        let odds_of_leaving_out = match self.is_optional(place) {
            true => 0.3,
            false => 0.05 * f32::from(is_blamed && self.may_lack_required && place.len() > 1 && is_in_body(place)),
        };
        if others.is_empty() || sent.is_some() && self.random.f32() < odds_of_leaving_out {
            if odds_of_leaving_out > 0.0 {
                inputs.set(place, None);
            }
            return;
        }
        let bias = if sent.is_none() || is_blamed { 3 } else { 2 };
        let value = others[(self.random.f32().powi(bias) * others.len() as f32) as usize].clone();
        for holder in (1..place.len()).map(|length| &place[..length]) {
            if inputs.get(holder).is_none() {
                inputs.set(holder, self.plainest.get(holder).cloned());
            }
        }
        inputs.set(place, Some(value));
    }
}

fn size(value: &Expr) -> usize {
    match value {
        Expr::List(items) => items.iter().map(size).sum::<usize>() + 1,
        _ => value.members().iter().map(|(_, member)| size(member)).sum::<usize>() + 1,
    }
}
