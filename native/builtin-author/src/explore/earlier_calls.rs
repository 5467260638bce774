//! Gives a refused call's set-up one more optional field: a snapshot may need a name before it can be shared.

use antigen_engine::Result;

use super::Explorer;
use super::search::Search;
use crate::call::{Call, Expr, Members, OperationId};
use crate::request::{Complaint, Draft, Style};
use crate::run::Exchange;

/// Of the fields that the refusal does not speak of, only those of the thing itself are tried.
const MAX_BLIND_TRIES: usize = 3;
const MAX_TRIES: usize = 6;

impl Explorer<'_> {
    /// The maker keeps the field in every test, since an operation has one recipe.
    pub(super) fn vary_earlier_calls(&mut self, id: OperationId) -> Result<()> {
        let Some((call, trial)) = self.refused.get(&id).filter(|(_, trial)| trial.was_sent) else { return Ok(()) };
        let (call, refusal) = (call.clone(), trial.exchange.clone());
        if !matches!(refusal.meaning(), 400 | 403 | 409 | 412 | 422 | 423) || self.missing_maker(&call).is_some() {
            return Ok(());
        }
        for (maker, member) in self.fields_to_add(&call, &refusal) {
            if self.is_late() || !self.tried_fields.insert((id, maker, format!("{member:?}"))) {
                continue;
            }
            let plain = self.known.recipes.call(maker).clone();
            let members = [plain.body.as_ref().map_or(&[][..], Expr::members), &[member]].concat();
            let richer = Call { body: Some(Expr::Object(members)), ..plain.clone() };
            self.replace_recipe(richer.clone())?;
            let (earlier, mut search) = (self.failures.remove(&id), Search::default());
            self.attempt(call.clone(), &mut search)?;
            if let Some((call, trial)) = search.closest.filter(|(_, trial)| trial.exchange.succeeded()) {
                self.finish(&trial)?;
                trial
                    .run
                    .exchanges
                    .iter()
                    .filter(|it| it.operation == maker)
                    .take(1)
                    .for_each(|made| self.learn(richer.clone(), made.clone()));
                self.learn(call, trial.exchange);
                return Ok(());
            }
            self.failures.insert(id, earlier.unwrap_or_default());
            self.replace_recipe(plain)?;
        }
        Ok(())
    }

    fn replace_recipe(&mut self, call: Call) -> Result<()> {
        self.release_prepared(0)?;
        let id = call.operation;
        self.known.recipes.reached[&id].call = call;
        Ok(())
    }

    fn fields_to_add(&self, call: &Call, refusal: &Exchange) -> Vec<(OperationId, (String, Expr))> {
        let (recipes, complaint) = (&self.known.recipes, Complaint::of(refusal));
        let makers = recipes
            .set_up(call)
            .into_iter()
            .rev()
            .filter(|&maker| recipes.makes_own(maker) && !recipes.is_login(maker));
        let all = makers
            .flat_map(|maker| self.unsent_fields(recipes.call(maker)).into_iter().map(move |field| (maker, field)));
        let (mut named, others): (Vec<_>, Vec<_>) = all.partition(|(_, (key, _))| complaint.touches(key));
        let is_telling = |(maker, (_, value)): &(OperationId, (String, Expr))| {
            Some(*maker) == call.target() && call.body.is_none() && !value.is_fresh()
        };
        named.extend(others.into_iter().filter(is_telling).take(MAX_BLIND_TRIES));
        named.truncate(MAX_TRIES);
        named
    }

    /// Those that need no other call, each with a value that it would not have anyway.
    fn unsent_fields(&self, maker: &Call) -> Members {
        let Some(Expr::Object(sent)) = &maker.body else { return Vec::new() };
        let mut fields = Members::new();
        for variant in 0..2 {
            let mut draft = Draft::new(&maker.path, Style::Full, variant);
            draft.varies = true;
            let body = draft.call(&self.linker(maker.operation)).body;
            for field in body.iter().flat_map(Expr::members) {
                let is_new = sent.iter().all(|(key, _)| *key != field.0) && fields.iter().all(|known| known != field);
                fields.extend((is_new && field.1.links().is_empty()).then(|| field.clone()));
            }
        }
        fields
    }
}
