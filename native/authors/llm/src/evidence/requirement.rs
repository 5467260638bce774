//! Checks a test's claim to cover a requirement against what the test sent, received and asserted.
//!
//! The checks use the names that the requirement shares with the spec, and a few English words. They can refute a
//! claim, and cannot prove that a test means all that the sentence means.

use std::collections::BTreeSet;

use antigen_base::pattern;
use antigen_base::text::{leaves, text_of};
use antigen_events::TestExchange;
use antigen_openapi::words;
use antigen_openapi::{Operation, Shape, Spec};
use serde_json::Value;

use super::{TestCode, operation_of};

const REFUSALS: &str = "reject refuse deny denied forbid forbidden unauthorized unauthorised";
const REPETITIONS: &str = "unique duplicate twice";
const FILLERS: &str = "the and for are not all any with from must api";
/// How deep in a schema a requirement's field is looked for.
const FIELD_DEPTH: usize = 3;

type Stems = BTreeSet<String>;

pub struct Requirement<'a> {
    pub text: &'a str,
    stems: Stems,
    statuses: Vec<u16>,
}

impl<'a> Requirement<'a> {
    pub fn new(text: &'a str) -> Self {
        // A number counts as a status only after words that introduce one. In "over 500 euros" it does not.
        let status = pattern!(
            r"(?i)\b(?:with|returns?|answers?|responds?|gives?|gets?|yields?|status|code|http|or)\s+(?:an?\s+)?(20[0-4]|30[1-8]|4[0-2]\d)\b(?:$|[.,;)]|\s+(?:or|and|when|if|for|with|on|to|bad|not|conflict|created|ok|un|forbidden|error|status))"
        );
        let mut statuses = Vec::new();
        while let Some(found) =
            status.captures_at(text, statuses.last().map_or(0, |(_, end)| *end)).and_then(|it| it.get(1))
        {
            statuses.push((found.as_str().parse().unwrap_or_default(), found.end()));
        }
        Self { text, stems: &stems(text) - &stems(FILLERS), statuses: statuses.into_iter().map(|it| it.0).collect() }
    }

    pub fn names_status(&self, status: u16) -> bool {
        self.statuses.contains(&status)
    }

    /// Whether an assertion names something of the requirement, other than the resource.
    pub fn is_subject_of(&self, assertion: &TestCode, spec: &Spec) -> bool {
        let assertion = assertion.value_assertions();
        let in_strings = assertion.literals().filter(|it| !it.starts_with("\"/")).flat_map(stems);
        let in_names: Stems = assertion.names().into_iter().flat_map(stems).collect();
        let resources: Stems = spec.operations.iter().flat_map(path_stems).collect();
        in_strings.chain(&in_names - &resources).any(|stem| self.stems.contains(&stem))
    }

    /// Why a test with these exchanges does not cover it. Completes "The test …".
    pub fn objection(&self, code: &TestCode, exchanges: &[TestExchange], spec: &Spec) -> Option<String> {
        self.misses_operation(code, exchanges, spec)
            .or_else(|| self.misses_status(code, exchanges))
            .or_else(|| self.misses_input(exchanges))
            .or_else(|| self.misses_field(code, exchanges, spec))
    }

    fn says(&self, words: &str) -> bool {
        !self.stems.is_disjoint(&stems(words))
    }

    /// The test must call an operation whose path has the most words of the requirement.
    fn misses_operation(&self, code: &TestCode, exchanges: &[TestExchange], spec: &Spec) -> Option<String> {
        let called: Stems = exchanges.iter().filter_map(|it| operation_of(spec, it)).flat_map(path_stems).collect();
        // A word such as "shipping" may mean a field, and not the path that it resembles.
        let known = &called | &code.value_assertions().literals().flat_map(stems).collect();
        let named: Vec<(&Operation, Stems)> =
            spec.operations.iter().map(|it| (it, &path_stems(it) & &self.stems)).collect();
        let most = named.iter().map(|(_, stems)| stems.len()).max().unwrap_or(0);
        let mut best = named.iter().filter(|(_, stems)| most > 0 && stems.len() == most).peekable();
        if let Some((operation, _)) = best.peek().copied()
            && !best.any(|(_, stems)| stems.is_subset(&known) && !stems.is_disjoint(&called))
        {
            return Some(format!("does not call {}", operation.path));
        }
        // The clean-up of any test sends a DELETE, so the test's own code must ask for it.
        let deletes = exchanges.iter().any(|it| it.method() == "DELETE")
            && code.names().into_iter().flat_map(stems).any(|it| stems("delete remove").contains(&it));
        let can_delete = spec.operations.iter().any(|it| it.method == "DELETE");
        (self.says("delete") && can_delete && !deletes).then(|| "deletes nothing".to_owned())
    }

    fn misses_status(&self, code: &TestCode, exchanges: &[TestExchange]) -> Option<String> {
        let is_shown = |status: u16| exchanges.iter().any(|it| it.status == Some(status)) && code.expects(status);
        if let Some(status) = self.statuses.first().filter(|_| !self.statuses.iter().copied().any(is_shown)) {
            return Some(format!("does not receive and assert the status {status}"));
        }
        (self.says(REFUSALS) && refusal(code, exchanges).is_none()).then(|| "asserts no refusal".to_owned())
    }

    fn misses_input(&self, exchanges: &[TestExchange]) -> Option<String> {
        let repeats = exchanges.iter().enumerate().any(|(index, one)| {
            let is_repeated = |other: &TestExchange| {
                let shares_a_value =
                    one.sent.is_null() || leaves(&one.sent).any(|it| leaves(&other.sent).any(|own| own == it));
                other.operation == one.operation
                    && (shares_a_value || other.succeeded() && !self.names_a_key_of(&one.sent))
            };
            one.method() != "GET" && exchanges[index + 1..].iter().any(is_repeated)
        });
        if self.says(REPETITIONS) && !repeats {
            return Some("sends nothing twice".to_owned());
        }
        let refused = exchanges.iter().filter(|it| it.was_refused());
        let sent: Vec<String> = refused
            .flat_map(|it| {
                let in_body = leaves(&it.sent).map(text_of);
                in_body
                    .chain(it.query.iter().map(|(_, value)| value.clone()))
                    .chain(it.path.split('/').skip(1).map(str::to_owned))
            })
            .collect();
        let is_negative = |text: &String| text.parse::<f64>().is_ok_and(|number| number < 0.0);
        let has_value = sent.iter().any(is_negative);
        (self.says("negative") && !self.text.contains(" or ") && !sent.is_empty() && !has_value)
            .then(|| "sends no negative number".to_owned())
    }

    fn names_a_key_of(&self, body: &Value) -> bool {
        body.as_object().into_iter().flatten().any(|(key, _)| self.names_field(key))
    }

    fn names_field(&self, field: &str) -> bool {
        words::split(field).first().is_some_and(|word| self.stems.contains(&stem(word)))
    }

    /// The test's refusal, or else one of its assertions, must be about a field that the requirement names.
    fn misses_field(&self, code: &TestCode, exchanges: &[TestExchange], spec: &Spec) -> Option<String> {
        if let Some(refused) = refusal(code, exchanges) {
            let operation = operation_of(spec, refused)?;
            let all = fields(&spec.shape(operation.body.as_ref()?.schema), FIELD_DEPTH);
            let resources = path_stems(operation);
            let is_named = |field: &&str| self.names_field(field) && stems(field).is_disjoint(&resources);
            let (named, others): (Vec<&str>, Vec<&str>) = all.into_iter().partition(is_named);
            let is_about_another =
                !named.iter().any(|it| code.mentions(it)) && others.iter().any(|it| code.mentions(it));
            return named.first().filter(|_| is_about_another).map(|field| format!("does not try the field {field}"));
        }
        let assertions = code.value_assertions();
        let replies = exchanges.iter().filter_map(|it| Some(spec.response_shape(operation_of(spec, it)?, it.status?)));
        let resources: Stems = spec.operations.iter().flat_map(path_stems).collect();
        let mut named: Vec<&str> = replies.flat_map(|shape| fields(&shape, FIELD_DEPTH)).collect();
        named.retain(|field| self.names_field(field));
        if named.iter().any(|field| assertions.mentions(field)) {
            return None;
        }
        // A field such as `orderId` matches every requirement about orders.
        match named.iter().find(|field| stems(field).is_disjoint(&resources)) {
            _ if !self.statuses.is_empty() => None,
            Some(field) => Some(format!("asserts nothing about {field}")),
            None if self.says("cannot") && !self.is_subject_of(code, spec) => Some("asserts no refusal".to_owned()),
            None => assertions.is_empty().then(|| "only asserts that its calls succeed".to_owned()),
        }
    }
}

/// The last refusal that the test asserts.
fn refusal<'e>(code: &TestCode, exchanges: &'e [TestExchange]) -> Option<&'e TestExchange> {
    exchanges.iter().rfind(|it| it.was_refused() && it.status.is_some_and(|status| code.expects(status)))
}

fn fields<'s>(shape: &Shape<'s>, depth: usize) -> Vec<&'s str> {
    let mut keys = [shape.keys_where(|_| true), shape.items().keys_where(|_| true)].concat();
    for key in keys.clone().into_iter().filter(|_| depth > 1) {
        let holder = if shape.declares(key) { shape.clone() } else { shape.items() };
        keys.extend(fields(&holder.member(key), depth - 1));
    }
    keys
}

fn path_stems(operation: &Operation) -> Stems {
    operation.path.split('/').filter(|segment| !segment.contains('{')).flat_map(stems).collect()
}

fn stems(text: &str) -> Stems {
    words::split(text).iter().filter(|word| word.len() > 2).map(|word| stem(word)).collect()
}

/// One spelling for `cancel`, `cancels` and `cancelled`.
fn stem(word: &str) -> String {
    let endings = ["ies", "ing", "ed", "es", "s", "e", "y"];
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
    let mut letters: Vec<char> = stem.unwrap_or(word).chars().collect();
    letters.dedup();
    letters.into_iter().collect()
}
