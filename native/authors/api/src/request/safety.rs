//! Keeps guesses out of the paths of calls that change something.
//!
//! The rules of ownership judge one request. A guess may pass them by chance, and name another's thing in a later run.

use antigen_openapi::{Location, Spec};

use crate::call::{Call, Expr, OperationId};
use crate::request_templates::RequestTemplates;
use crate::words;

/// The parameter that is filled by a guess, or from a list that holds other people's things.
pub fn guessed_parameter<'c>(spec: &Spec, templates: &RequestTemplates, call: &'c Call) -> Option<&'c str> {
    let operation = &spec.operations[call.operation];
    let is_about_own = |source: OperationId| templates.makes_own(source) || templates.call(source).target().is_some();
    let chooses_key = words::ends_in_parameter(&operation.path);
    let adds =
        operation.usual_method == "POST" && !chooses_key || call.path.last().is_some_and(|(_, it)| it.is_fresh());
    let mut is_below_own = false;
    let guessed = call.path.iter().find(|(name, value)| {
        let shape = spec.shape(operation.parameter(Location::Path, name).and_then(|parameter| parameter.schema));
        let is_guess = match value {
            Expr::Literal(value) => shape.allowed_values().is_empty() && !(is_below_own && value.is_string()),
            Expr::Link(link) => !link.owned && !is_about_own(link.operation) && !adds,
            _ => false,
        };
        is_below_own |= value.links().iter().any(|link| link.owned);
        is_guess
    });
    guessed.map(|(name, _)| name.as_str())
}
