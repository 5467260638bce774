//! What a reply's status says, by the operation's spec.

use antigen_openapi::Operation;

use crate::run::Exchange;

pub(super) fn is_listed(operation: &Operation, status: u16) -> bool {
    operation.responses.iter().any(|response| response.status == status.to_string())
}

/// A 501 or a 503 says that the server does not offer something or is busy, and a listed 5xx is by design.
pub(super) fn is_crash(operation: &Operation, exchange: &Exchange) -> bool {
    let is_by_design = matches!(exchange.status, 501 | 503) || is_listed(operation, exchange.status);
    let is_error = exchange.status == 500 || exchange.status > 500 && !is_by_design;
    exchange.was_dropped || is_error && !exchange.met_failing_server
}

pub(super) fn answer(exchange: &Exchange) -> String {
    match exchange.was_dropped {
        true => "closes the connection without a reply".to_owned(),
        false => format!("answers {}", exchange.status),
    }
}
