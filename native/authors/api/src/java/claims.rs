//! Renders a test's claims about values as AssertJ statements.

use indexmap::IndexMap;

use super::assertions::{assert_that, select};
use super::requests::part_of;
use super::syntax::Code;
use crate::call::Part;
use crate::expect::{Expected, Path, Source, Step, ValueCheck};
use crate::value::Key;

/// More constants than this read better as one chain.
const MAX_SEPARATE_CONSTANTS: usize = 4;

pub struct Renderer<'a> {
    /// Holds the value that the claims are about.
    pub variable: &'a str,
    /// Holds the reply that it is in.
    pub reply: &'a str,
    /// The variable for the reply at each position of the run.
    pub replies: &'a [String],
}

impl Renderer<'_> {
    pub fn claims(&self, claims: &[ValueCheck]) -> Vec<String> {
        let is_constant =
            |claim: &&ValueCheck| matches!(claim, ValueCheck::Equals(keys, Expected::Literal(_)) if !keys.is_empty());
        let chains = claims.iter().filter(is_constant).count() > MAX_SEPARATE_CONSTANTS;
        let subject = format!("assertThat({})", self.variable);
        let (mut statements, mut constants, mut recent) = (Vec::new(), Vec::new(), Vec::new());
        let mut agreements: IndexMap<String, Vec<Code>> = IndexMap::new();
        for claim in claims {
            match claim {
                ValueCheck::Equals(keys, Expected::Literal(value)) if chains && !keys.is_empty() => {
                    constants.push([path(keys), Code::literal(value)]);
                }
                ValueCheck::Equals(keys, Expected::At(source))
                    if *keys == source.keys && !keys.is_empty() && source.part != Part::Path =>
                {
                    let whole = self.source(&Source { keys: Vec::new(), ..source.clone() });
                    agreements.entry(whole.flat()).or_default().push(path(keys));
                }
                ValueCheck::IsRecent(keys) => recent.push(path(keys)),
                _ => statements.push(self.single(claim)),
            }
        }
        let with = |method: &str, first: String, rest: Vec<Code>| {
            Code::call(&format!("{subject}.{method}"), [Code::Atom(first)].into_iter().chain(rest))
        };
        statements.extend(agreements.into_iter().map(|(source, paths)| with("agreesWith", source, paths)));
        statements
            .extend((!recent.is_empty()).then(|| with("hasTimesCloseTo", format!("{}.time()", self.reply), recent)));
        statements.extend(
            chains.then(|| constants.into_iter().fold(Code::Atom(subject.clone()), |it, pair| it.then("has", pair))),
        );
        statements.iter().flat_map(|statement| statement.statement("")).collect()
    }

    fn single(&self, claim: &ValueCheck) -> Code {
        let at = |keys: &[Key]| assert_that(self.variable, &Path::of(keys));
        let in_each = |list: &[Key], keys: &[Key]| {
            assert_that(self.variable, &Path([Path::of(list).then(Step::Elements).0, Path::of(keys).0].concat()))
        };
        match claim {
            ValueCheck::Equals(keys, expected) => at(keys).then("isEqualTo", [self.expected(expected)]),
            ValueCheck::EndsWith(keys, expected) => at(keys).then("endsWith", [self.expected(expected)]),
            ValueCheck::Matches(keys, source, names) if names.is_empty() => {
                at(keys).then("matches", [self.source(source)])
            }
            ValueCheck::Matches(keys, source, names) => {
                let arguments = [self.source(source)].into_iter().chain(names.iter().map(|name| Code::string(name)));
                Code::call(&format!("{}.matchesExcept", at(keys).flat()), arguments)
            }
            ValueCheck::IsRecent(keys) => {
                at(&[]).then("hasTimesCloseTo", [Code::Atom(format!("{}.time()", self.reply)), path(keys)])
            }
            ValueCheck::HasSize(keys, size) => at(keys).then("hasSize", [Code::Atom(size.to_string())]),
            ValueCheck::HasNoDuplicates(keys) => at(keys).then("hasNoDuplicates", []),
            ValueCheck::OneFills(list, map) => {
                let steps = [Path::of(list).then(Step::Elements).0, Path::of(std::slice::from_ref(map)).0].concat();
                assert_that(self.variable, &Path(steps).then(Step::Values)).then("hasAny", [])
            }
            ValueCheck::AllHave(list, keys, expected) => {
                in_each(list, keys).then("containsOnly", [self.expected(expected)])
            }
            ValueCheck::NoneHas(list, keys, expected) => {
                in_each(list, keys).then("doesNotContain", [self.expected(expected)])
            }
        }
    }

    pub fn expected(&self, expected: &Expected) -> Code {
        match expected {
            Expected::Literal(value) => Code::literal(value),
            Expected::At(source) => self.source(source),
            Expected::Beside(keys) => select(Code::Atom(self.variable.to_owned()), &Path::of(keys)),
        }
    }

    fn source(&self, Source { position, part, keys }: &Source) -> Code {
        part_of(Code::Atom(self.replies[*position].clone()), *part, keys)
    }
}

pub fn path(keys: &[Key]) -> Code {
    Code::string(&Path::of(keys).to_string())
}
