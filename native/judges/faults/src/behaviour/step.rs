//! One exchange of a test, with its request and its reply parsed.

use std::collections::HashSet;

use antigen_base::Secrets;
use antigen_base::text::text_of;
use antigen_openapi::{Credential, Spec, words};
use hyper::header::{AUTHORIZATION, HeaderName};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::plan::Catalog;
use crate::traffic::{Exchange, OperationName, Recording, Request, operation_of};

/// A larger body is not looked into. All are kept as trees at once.
pub const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Step<'r> {
    pub exchange: usize,
    pub recorded: &'r Exchange,
    pub operation: &'r OperationName,
    /// The segments below the base path.
    pub path: Vec<String>,
    pub query: Vec<(String, String)>,
    pub sent: Value,
    /// What the same step sent in the second live run.
    pub sent_again: Value,
    pub path_again: Vec<String>,
    /// Null where the reply is not JSON.
    pub body: Value,
    /// Its credentials. Empty where it has none.
    pub user: String,
}

impl<'r> Step<'r> {
    /// By exchange. `None` for one with another server than the API.
    pub fn all_of(
        recording: &'r Recording,
        twins: &[Option<&Exchange>],
        catalog: &'r Catalog,
        spec: Option<&Spec>,
    ) -> Vec<Option<Self>> {
        let sent =
            |request: &Request| request.sent().filter(|_| request.body.len() <= MAX_BODY_BYTES).unwrap_or_default();
        let request_ids = request_id_headers(recording);
        let step = |(exchange, recorded): (usize, &'r Exchange)| {
            let (operation, request) = (&catalog.classes[exchange].as_ref()?.operation, &recorded.request);
            let below_base = |request: &Request| {
                let own = words::segments_like(&operation.path, &request.path)?.into_iter();
                Some(own.map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned()).collect())
            };
            let reply = Some(&recorded.reply).filter(|it| it.body.len() <= MAX_BODY_BYTES).and_then(|it| it.json());
            let schemes = spec.and_then(|spec| operation_of(operation, spec)).map_or(&[][..], |it| &it.credentials);
            Some(Self {
                exchange,
                recorded,
                operation,
                path: below_base(request)?,
                path_again: twins[exchange].and_then(|twin| below_base(&twin.request)).unwrap_or_default(),
                query: request.query_pairs(),
                sent: sent(request),
                sent_again: twins[exchange].map(|twin| sent(&twin.request)).unwrap_or_default(),
                body: reply.map(|document| document.value(&document.root)).unwrap_or_default(),
                user: user_of(request, schemes, &request_ids),
            })
        };
        recording.exchanges.iter().enumerate().map(step).collect()
    }

    pub fn status(&self) -> u16 {
        self.recorded.reply.status.as_u16()
    }

    pub fn succeeded(&self) -> bool {
        self.recorded.reply.status.is_success() && !antigen_api_client::reports_failure(&self.body)
    }

    /// Whether the segment at this depth of its path was another in the second live run.
    pub fn has_fresh_id(&self, depth: usize) -> bool {
        self.path_again.get(depth - 1).is_some_and(|again| *again != self.path[depth - 1])
    }

    /// In its query, or at the top of its body.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let in_query = self.query.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
        in_query.or_else(|| self.sent.get(name).filter(|value| !value.is_null()).map(text_of))
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &String> {
        self.query.iter().map(|(name, _)| name).chain(self.sent.as_object().into_iter().flat_map(|it| it.keys()))
    }

    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        (self.operation, &self.path, &self.query, &self.sent, &self.user)
            == (other.operation, &other.path, &other.query, &other.sent, &other.user)
    }
}

/// The headers that every request has, each time with another value. They identify a request and not a user, even if
/// they are called a token, as Postman's is.
pub fn request_id_headers(recording: &Recording) -> Vec<&HeaderName> {
    let requests = || recording.exchanges.iter().map(|it| &it.request).filter(|it| !it.is_foreign);
    let count_values =
        |name: &HeaderName| requests().filter_map(|it| it.headers.get(name)).collect::<HashSet<_>>().len();
    let names = requests().take(1).flat_map(|first| first.headers.keys());
    names.filter(|name| **name != AUTHORIZATION && count_values(name) == requests().count().max(3)).collect()
}

pub fn user_of(request: &Request, schemes: &[Credential], request_ids: &[&HeaderName]) -> String {
    let is_named = |name: &str| schemes.iter().any(|it| it.header().is_some_and(|it| it.eq_ignore_ascii_case(name)));
    let headers = request.headers.iter().filter(|(name, _)| {
        Secrets::is_credential_header(name.as_str()) && !request_ids.contains(name) || is_named(name.as_str())
    });
    let in_query = request.query_pairs().into_iter().filter(|(name, _)| crate::traffic::is_credential_parameter(name));
    headers
        .map(|(_, value)| String::from_utf8_lossy(value.as_bytes()).into_owned())
        .chain(in_query.map(|(_, it)| it))
        .collect()
}
