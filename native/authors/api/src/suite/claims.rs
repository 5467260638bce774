//! Turns a test's claims about values into assertions.

use serde_json::Value;

use super::assertions::equals;
use super::model::{Predicate, Statement, Term};
use super::requests::Block;
use crate::call::Part;
use crate::claims::{Expected, ValueCheck, View};
use crate::value::{Key, value_at};

pub struct Claims<'a> {
    pub block: &'a Block,
    pub view: &'a View<'a>,
    /// What the claims are about: a reply, or one entry of it.
    pub value: &'a Term,
}

impl Claims<'_> {
    pub fn assertions(&self) -> Vec<Statement> {
        self.view.claims.iter().filter_map(|claim| self.assertion(claim)).collect()
    }

    fn assertion(&self, claim: &ValueCheck) -> Option<Statement> {
        let at = |keys: &[Key]| self.value.clone().at(keys);
        let each = |list: &[Key], keys: &[Key]| Term::Each(Box::new(self.value.clone()), list.to_vec(), keys.to_vec());
        let (subject, predicate) = match claim {
            ValueCheck::Equals(keys, expected) => {
                let seen = self.view.values.iter().filter_map(|value| value_at(value, keys));
                return Some(equals(at(keys), self.expected(expected)?, seen.chain(self.seen(expected))));
            }
            ValueCheck::EndsWith(keys, expected) => {
                let (ending, is_text) = (self.expected(expected)?, self.seen(expected).is_some_and(Value::is_string));
                (at(keys), Predicate::EndsWith(if is_text { ending } else { Term::AsText(Box::new(ending)) }))
            }
            ValueCheck::Matches(keys, source, names) => {
                (at(keys), Predicate::IsEquivalent(self.expected(&Expected::At(source.clone()))?, names.clone()))
            }
            ValueCheck::IsRecent(keys) => {
                (at(keys), Predicate::IsRecent(self.block.reply_at(self.view.position)?.name.clone()))
            }
            ValueCheck::HasSize(keys, size) => (at(keys), Predicate::HasSize(*size)),
            ValueCheck::HasNoDuplicates(keys) => (at(keys), Predicate::IsDistinct),
            ValueCheck::OneFills(list, map) => (each(list, std::slice::from_ref(map)), Predicate::HasOneFilled),
            ValueCheck::AllHave(list, keys, expected) => {
                (each(list, keys), Predicate::ContainsOnly(self.expected(expected)?))
            }
            ValueCheck::NoneHas(list, keys, expected) => (each(list, keys), Predicate::Lacks(self.expected(expected)?)),
        };
        Some(Statement::Assert(subject, predicate))
    }

    /// `None` where the test cannot tell the value.
    pub fn expected(&self, expected: &Expected) -> Option<Term> {
        match expected {
            Expected::Literal(value) => Some(Term::Literal(value.clone())),
            Expected::At(source) if source.part == Part::Sent => {
                self.block.reply_at(source.position)?.sent_value(&source.keys)
            }
            Expected::At(source) => Some(self.block.reply_at(source.position)?.part(source.part, &source.keys)),
            Expected::Beside(keys) => Some(self.value.clone().at(keys)),
        }
    }

    fn seen<'s>(&'s self, expected: &'s Expected) -> Option<&'s Value> {
        match expected {
            Expected::Literal(value) => Some(value),
            Expected::At(source) => {
                value_at(self.block.reply_at(source.position)?.seen.part(source.part), &source.keys)
            }
            Expected::Beside(keys) => value_at(self.view.values.first()?, keys),
        }
    }
}
