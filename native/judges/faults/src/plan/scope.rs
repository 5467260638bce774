//! What the user has added to the judging, and left out of it.

use antigen_base::glob_matches;
use antigen_config::{Config, Gate, Invariant, MetatestConfig, Waiver};
use antigen_events::TestName;

use crate::body::{Fault, FaultKind};
use crate::traffic::{Exchange, OperationName, Recording};

#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub metatest: MetatestConfig,
    pub waivers: Vec<Waiver>,
    pub invariants: Vec<Invariant>,
    pub gate: Gate,
}

impl Scope {
    pub fn of(config: &Config) -> Self {
        let Config { metatest, waive, invariants, validation, .. } = config.clone();
        Self { metatest, waivers: waive, invariants, gate: validation.faults }
    }

    pub fn invariants_of(&self, operation: &OperationName) -> impl Iterator<Item = &Invariant> {
        self.invariants.iter().filter(|invariant| names(&invariant.method, &invariant.path, operation))
    }

    pub fn covers(&self, recording: &Recording, exchange: &Exchange) -> bool {
        let (request, operation) = (&exchange.request, &exchange.request.operation);
        let url = format!("{}{}", request.origin, request.path);
        let is_excluded = |glob: &String| [&url, &request.path].iter().any(|it| glob_matches(glob, it));
        (exchange.reply.status.is_success() || exchange.reply.status.as_u16() >= 400)
            && !exchange.reply.is_broken
            && self.covers_operation(operation)
            && !self.metatest.excluded_urls.iter().any(is_excluded)
            && !self.leaves_out(&recording.nodes[exchange.owner].test.name)
    }

    pub fn includes(&self, kind: FaultKind) -> bool {
        let is_chosen = |kinds: &Vec<String>| kinds.iter().any(|chosen| chosen == kind.name());
        !kind.is_standard() || self.metatest.fault_types.as_ref().is_none_or(is_chosen)
    }

    pub fn leaves_out(&self, test: &TestName) -> bool {
        let method = test.method.split('[').next().unwrap_or_default();
        let names = [method.to_owned(), test.to_string(), test.class.clone(), format!("{}.{method}", test.class)];
        self.metatest.excluded_tests.iter().any(|glob| names.iter().any(|name| glob_matches(glob, name)))
    }

    /// For an operation that no test may have called.
    pub fn covers_operation(&self, operation: &OperationName) -> bool {
        let is_listed = |(method, path): &(String, String)| names(method, path, operation);
        (self.metatest.endpoints.is_empty() || self.metatest.endpoints.iter().any(is_listed))
            && !self.metatest.excluded_urls.iter().any(|glob| glob_matches(glob, &operation.path))
    }

    pub fn waiver(&self, fault: &Fault) -> Option<String> {
        self.waiver_of(&fault.reply.operation, &fault.field.to_string(), fault.kind.name())
    }

    pub fn waiver_of(&self, operation: &OperationName, field: &str, kind: &str) -> Option<String> {
        let applies = |waiver: &&Waiver| {
            glob_matches(&waiver.operation, &operation.to_string())
                && glob_matches(&waiver.field, field)
                && waiver.fault.as_ref().is_none_or(|waived| waived == kind)
        };
        self.waivers.iter().find(applies).map(|waiver| format!("Waived: {}", waiver.reason))
    }
}

fn names(method: &str, path: &str, operation: &OperationName) -> bool {
    glob_matches(method, &operation.method) && glob_matches(&unnamed(path), &unnamed(&operation.path))
}

/// MetaTest named every parameter `{id}`, so its users' files do too.
fn unnamed(path: &str) -> String {
    path.split('/').map(|segment| if segment.starts_with('{') { "{}" } else { segment }).collect::<Vec<_>>().join("/")
}
