//! What a search found, kept for the next run. That run sends each call again before it relies on it.

use std::collections::HashMap;

use antigen_base::{Result, files};
use serde::{Deserialize, Serialize};

use crate::BuiltinSettings;
use crate::call::{Call, Expr, OperationId};

#[derive(Default, Serialize, Deserialize)]
pub struct SearchCache {
    /// A digest of the version and the settings. With others, nothing here counts.
    settings: String,
    /// The name and the digest of each operation, in the order in which calls number them.
    operations: Vec<(String, String)>,
    /// Those that worked or got a 5xx, in the order of sending, each with whether it was among the last to be tried.
    pub calls: Vec<(Call, bool)>,
    /// For each operation that a whole search did not reach, the closest call and a digest of its refusal.
    pub refusals: Vec<(Call, String)>,
    /// Whether a model has been asked about those.
    pub has_asked_model: bool,
}

impl SearchCache {
    /// Holds only what is about operations that have not changed.
    pub fn read(settings: &BuiltinSettings) -> Self {
        let bytes = settings.search_cache.as_ref().and_then(|file| std::fs::read(file).ok());
        let cache = bytes.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let Some(cache) = cache.filter(|cache| cache.settings == digest_of(settings)) else { return Self::default() };
        let ids: HashMap<_, _> = operations_of(settings).into_iter().zip(0..).collect();
        let renumber = |call| renumbered(call, |old| ids.get(cache.operations.get(old)?).copied());
        Self {
            calls: cache.calls.iter().filter_map(|(call, wide)| Some((renumber(call.clone())?, *wide))).collect(),
            refusals: cache
                .refusals
                .iter()
                .filter_map(|(call, it)| Some((renumber(call.clone())?, it.clone())))
                .collect(),
            has_asked_model: cache.has_asked_model,
            ..Self::default()
        }
    }

    pub fn note_call(&mut self, call: &Call, is_wide: bool) {
        self.calls.push((call.clone(), is_wide));
    }

    pub fn write(mut self, settings: &BuiltinSettings) -> Result<()> {
        let Some(file) = &settings.search_cache else { return Ok(()) };
        let is_secret = |value: &mut Expr| match value {
            Expr::Given(_, Some(_)) => true,
            Expr::Literal(value) => value.as_str().is_some_and(|text| settings.secrets.mask(text) != text),
            _ => false,
        };
        self.calls.retain_mut(|(call, _)| !call.scalars_mut().into_iter().any(is_secret));
        self.refusals.retain_mut(|(call, _)| !call.scalars_mut().into_iter().any(is_secret));
        let cache = Self { settings: digest_of(settings), operations: operations_of(settings), ..self };
        files::write_private(file, serde_json::to_vec(&cache).unwrap_or_default())
    }
}

fn digest_of(settings: &BuiltinSettings) -> String {
    let api = &settings.api;
    let values = api.values.iter().map(|it| (&it.operation, &it.name, it.setting.is_none().then_some(&it.value)));
    let users = api.auth.users().map(|user| (&user.name, user.has_credentials()));
    let (values, users): (Vec<_>, Vec<_>) = (values.collect(), users.collect());
    let all = (env!("CARGO_PKG_VERSION"), api.disposable, &api.allowed, &api.exclusions, values, users);
    files::digest(format!("{all:?}"))
}

fn operations_of(settings: &BuiltinSettings) -> Vec<(String, String)> {
    let names = settings.spec.operations.iter().map(ToString::to_string);
    names.map(|name| (name.clone(), settings.spec.digests.get(&name).cloned().unwrap_or_default())).collect()
}

/// `None` if an operation that it names has no new number.
fn renumbered(mut call: Call, new: impl Fn(OperationId) -> Option<OperationId>) -> Option<Call> {
    for value in call.scalars_mut() {
        if let Expr::Link(link) = value {
            link.operation = new(link.operation)?;
        }
    }
    let earlier = call.earlier_fields.iter_mut().map(|field| &mut field.operation);
    for id in call.after.iter_mut().chain(earlier).chain(&mut call.again).chain([&mut call.operation]) {
        *id = new(*id)?;
    }
    Some(call)
}
