//! Decides what a test shows from its code, its recorded exchanges and the spec. What the model says about it is not
//! used.

mod anomaly;
mod requirement;
mod schema;
mod statements;
mod statuses;
mod test_code;
#[cfg(test)]
mod tests;

use antigen_base::pattern;
use antigen_events::{ExpectationSource, Finding, FindingKind, TestExchange};
use antigen_openapi::{Operation, Spec};

use anomaly::{Anomaly, Demand};
pub use requirement::Requirement;
pub use test_code::TestCode;

/// A test that has failed against the server.
pub struct FailedTest<'a> {
    pub code: &'a TestCode,
    /// The statement that failed, with the helpers that it calls.
    pub failing: &'a TestCode,
    pub message: &'a str,
    pub exchanges: &'a [TestExchange],
}

impl FailedTest<'_> {
    /// The bug that the test shows. The exchanges must break a rule, and the failed assertion must check that rule.
    pub fn bug(&self, spec: &Spec) -> Option<Finding> {
        let expected = self.failing.unmet_status(self.exchanges.last()?.status?);
        let is_demanded = |anomaly: &Anomaly, is_last: bool| match &anomaly.demand {
            Demand::NoServerError => is_last,
            Demand::Status(right) => is_last && expected.is_some_and(|status| right.contains(&status)),
            Demand::Field(name) => {
                expected.is_none()
                    && self.has_failed_an_assertion()
                    && (self.failing.mentions(name)
                        || self.failing.checks_a_whole_body() && self.message.contains(name))
            }
        };
        // A test may assert on a reply after it has made more calls.
        (1..=self.exchanges.len()).rev().find_map(|count| {
            let mut anomalies = anomaly::in_last(spec, &self.exchanges[..count]).into_iter();
            anomalies.find(|anomaly| is_demanded(anomaly, count == self.exchanges.len())).map(|it| it.finding)
        })
    }

    /// The finding, if the test really tries the requirement and the API does not keep it.
    pub fn violation(&self, requirement: &Requirement, spec: &Spec) -> Option<Finding> {
        let (last, earlier) = self.exchanges.split_last()?;
        let status = last.status.filter(|status| *status < 500)?;
        operation_of(spec, last).filter(|_| self.has_failed_an_assertion())?;
        let mut as_expected = self.exchanges.to_vec();
        let is_about_it = match self.failing.unmet_status(status) {
            Some(expected) => {
                as_expected[earlier.len()].status = Some(expected);
                // A refusal where the test expects a success is more likely the test's own mistake.
                let is_let_through = last.succeeded() && (400..500).contains(&expected);
                is_let_through || requirement.names_status(expected) && expected / 100 == status / 100
            }
            None => last.succeeded() && requirement.is_subject_of(self.failing, spec),
        };
        (is_about_it && requirement.objection(self.code, &as_expected, spec).is_none()).then(|| Finding {
            kind: FindingKind::ViolatedRequirement,
            source: ExpectationSource::Requirement,
            summary: format!("{} violates the requirement: {}", last.operation, requirement.text),
            cause: requirement.text.to_owned(),
            ..finding_at(earlier, last)
        })
    }

    /// Any other exception, such as a wrong cast, is a mistake in the test.
    fn has_failed_an_assertion(&self) -> bool {
        // Python has a `KeyError` where the other languages compare a missing field. Jest's error has no name of its own.
        let failure = pattern!(r"^[^:\n]*(Assertion|opentest4j|assertj|KeyError)|^(Error: )?\S*expect\(");
        self.failing.asserts() && failure.is_match(self.message)
    }
}

/// The bug that a passing test expects, as a sentence. A server error or a lost write is always a bug. Other anomalies
/// may come from a careless spec, so they count only if they are among the `known` findings.
pub fn demanded_bug(code: &TestCode, exchanges: &[TestExchange], known: &[&Finding], spec: &Spec) -> Option<String> {
    (1..=exchanges.len()).find_map(|count| {
        let status = exchanges[count - 1].status?;
        let is_demanded = |Anomaly { finding, demand, field }: &Anomaly| {
            let is_known = known.iter().any(|it| (it.kind, &it.operation) == (finding.kind, &finding.operation));
            let is_bug = is_known || matches!(finding.kind, FindingKind::ServerError | FindingKind::LostWrite);
            is_bug
                && match demand {
                    Demand::Field(name) => code.value_assertions().mentions(name),
                    _ => code.expects(status) && field.as_ref().is_none_or(|name| code.mentions(name)),
                }
        };
        anomaly::in_last(spec, &exchanges[..count]).into_iter().find(is_demanded).map(|it| it.finding.summary)
    })
}

fn operation_of<'a>(spec: &'a Spec, exchange: &TestExchange) -> Option<&'a Operation> {
    let (method, path) = exchange.operation.split_once(' ')?;
    spec.operations.iter().find(|operation| operation.method == method && operation.path == path)
}

/// A finding that `exchange` shows, with no kind or words yet.
fn finding_at(earlier: &[TestExchange], exchange: &TestExchange) -> Finding {
    Finding {
        operation: exchange.operation.clone(),
        curl: exchange.curl.clone(),
        set_up: earlier.iter().filter(|it| it.method() != "GET").map(|it| it.operation.clone()).collect(),
        ..Finding::default()
    }
}
