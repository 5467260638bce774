//! Finds the source of a test's expectation: a sentence of a doc comment, a requirement, or a declared constraint.

use std::collections::BTreeSet;
use std::fmt;

use antigen_base::pattern;
use antigen_base::text::{is_among, shortened, single_spaced};
use antigen_events::ExpectationSource;
use antigen_events::unit::{Method, Unit};

use crate::{Member, cases_of, doc_comments};

/// Models drop or change a word when they quote. With a lower share of its words, a comment is no quote.
const LEAST_SHARE_QUOTED: f64 = 0.75;
/// Fewer words than this are shared by chance.
const LEAST_WORDS: usize = 3;
const MAX_SENTENCE_CHARS: usize = 200;
const FILLERS: &str = "a an and any are as at be by code doc for from given if in is it its link of on or other param \
                       return returns should test that the then this to when with";

/// One thing that the code is said to do.
#[derive(Debug, Clone, PartialEq)]
pub struct Expectation<'u> {
    pub source: ExpectationSource,
    pub text: String,
    /// `None` where it is about a whole type or file.
    pub method: Option<&'u Method>,
}

/// How surely a test states an expectation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// They share some words. That is enough only if a mutant makes the test pass.
    Related,
    /// The test quotes it, or uses its words and its values.
    Stated,
}

/// A requirement counts for a unit if it names the unit or one of its methods.
pub fn expectations<'u>(unit: &'u Unit, requirements: &[String]) -> Vec<Expectation<'u>> {
    let mut all = Vec::new();
    for comment in doc_comments(unit) {
        let of = |text| Expectation { source: ExpectationSource::DocComment, text, method: comment.method };
        all.extend(sentences(&comment.text).into_iter().map(of));
    }
    for requirement in requirements {
        let names = |name: &str| pattern!(r"\w+").find_iter(requirement).any(|word| word.as_str() == name);
        let method = unit.methods.iter().find(|method| !method.is_constructor && names(&method.name));
        if method.is_some() || names(&unit.name) {
            all.push(Expectation { source: ExpectationSource::Requirement, text: requirement.clone(), method });
        }
    }
    let parameters = unit.methods.iter().flat_map(|method| method.parameters.iter().map(move |it| (it, Some(method))));
    let fields = unit.types.iter().flat_map(|outline| &outline.fields).map(|it| (it, None));
    for (parameter, method) in parameters.chain(fields).filter(|(it, _)| !cases_of(it).is_empty()) {
        all.extend(parameter.annotations.iter().map(|annotation| Expectation {
            source: ExpectationSource::Constraint,
            text: format!("{annotation} {}", parameter.name),
            method,
        }));
    }
    all
}

impl Expectation<'_> {
    /// The evidence that the test states this, and how many words the two share.
    pub fn evidence_in(&self, test: &Member) -> Option<(Evidence, usize)> {
        let own = words(&self.text);
        let is_number = |word: &&String| word.starts_with(|it: char| it.is_ascii_digit());
        let docstring = pattern!(r#"(?s):\s*\n\s*(?:"{3}(.*?)"{3}|'{3}(.*?)'{3})"#).captures(&test.code.text);
        let docstring = docstring.and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str());
        let comments = [test.code.comments.join("\n"), docstring.unwrap_or_default().to_owned()];
        if self.source == ExpectationSource::Constraint {
            let annotation = self.text.rsplit_once(' ')?.0;
            return comments.iter().any(|it| it.contains(annotation)).then_some((Evidence::Stated, own.len()));
        }
        let quoted = |comment: &str| {
            let quote = words(comment);
            let shared = quote.intersection(&own).count();
            let is_most_of = |all: &BTreeSet<String>| shared as f64 >= all.len() as f64 * LEAST_SHARE_QUOTED;
            // A quote with another number in it states something else.
            let is_part = is_most_of(&quote) && quote.iter().filter(is_number).all(|it| own.contains(it));
            let is_whole = is_most_of(&own) && own.iter().filter(is_number).all(|it| quote.contains(it));
            (shared >= LEAST_WORDS.min(own.len()).max(2) && (is_part || is_whole)).then_some(shared)
        };
        let parts = test.code.comments.iter().chain(&comments);
        if let Some(shared) = parts.filter_map(|it| quoted(it)).max() {
            return Some((Evidence::Stated, shared));
        }

        let method = self.method.filter(|it| calls(test, it))?;
        let used = &words(&test.code.text) - &words(&method.name);
        let shared: Vec<&String> = own.intersection(&used).collect();
        let shares_a_number = shared.iter().any(is_number);
        let names_a_type = |word: regex::Match| test.code.names.contains(word.as_str());
        let shares_a_type = pattern!(r"\b[A-Z][a-z]+[A-Z]\w+").find_iter(&self.text).any(names_a_type);
        if (shares_a_number || shares_a_type) && shared.len() >= LEAST_WORDS && shared.len() * 2 >= own.len() {
            return Some((Evidence::Stated, shared.len()));
        }
        let has_numbers = own.iter().any(|word| is_number(&word));
        (shares_a_number || !has_numbers && shared.len() >= 2).then_some((Evidence::Related, shared.len()))
    }
}

/// The reason of a disabled test.
impl fmt::Display for Expectation<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} says '{}'", self.source, shortened(&self.text, MAX_SENTENCE_CHARS))
    }
}

/// Whether a test names a method, or the type of a constructor.
pub fn calls(test: &Member, method: &Method) -> bool {
    test.code.names.contains(if method.is_constructor { &method.owner } else { &method.name })
}

/// A tag such as `@throws`, an item of a list and an empty line each start a sentence too.
fn sentences(comment: &str) -> Vec<String> {
    let marked = pattern!(r"(?m)^(@|:\w|[-*] |>>> |<p>|$)").replace_all(comment, "\0$1");
    let marked = pattern!(r"([.!?])\s+([\p{Lu}`{])").replace_all(&marked, "$1\0$2");
    let sentences = marked.split('\0').map(single_spaced);
    sentences.filter(|it| !it.is_empty()).collect()
}

/// In lower case, without the plural's ending, and without the words that any sentence has.
fn words(text: &str) -> BTreeSet<String> {
    let digits_joined = pattern!(r"(\d)[_,](\d{3})\b").replace_all(text, "$1$2");
    let found = pattern!(r"\d+(?:\.\d+)?|\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+").find_iter(&digits_joined);
    let telling = found.map(|it| it.as_str().to_lowercase()).filter(|it| !is_among(it, FILLERS));
    telling.map(|word| word.strip_suffix('s').unwrap_or(&word).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Language, TestFile, read_unit};

    const CODE: &str = r#"
def fare(age, zone):
    """Works out the fare of a ride. Riders of 65 years or older travel free.

    Raises ValueError for a negative age.
    """
    return 3
"#;

    fn evidence(test: &str) -> Option<(Evidence, String)> {
        let unit = read_unit("fares.py", Language::Python, CODE);
        let file = TestFile::parse(Language::Python, test, "").unwrap();
        let all = expectations(&unit, &["Zone 9 doubles what fare gives.".to_owned(), "Users log in.".to_owned()]);
        let rated = all.iter().filter_map(|it| Some((it.evidence_in(&file.members[0])?, it.text[..6].to_owned())));
        rated.max().map(|((evidence, _), start)| (evidence, start))
    }

    #[test]
    fn a_test_has_a_source_if_it_quotes_one_or_uses_its_words_and_values() {
        let stated = |start: &str| Some((Evidence::Stated, start.to_owned()));
        assert_eq!(
            evidence("# Source: \"Riders of 65 years or older travel free.\"\ndef test_a():\n assert fare(70, 1) == 0"),
            stated("Riders")
        );
        assert_eq!(
            evidence("def test_a():\n \"\"\"Older riders travel free.\"\"\"\n assert fare(70, 1) == 0"),
            stated("Riders")
        );
        assert_eq!(evidence("def test_riders_travel_free():\n assert fare(65, 1) == 0"), stated("Riders"));
        assert_eq!(evidence("def test_negative_age():\n with raises(ValueError):\n  fare(-1, 1)"), stated("Raises"));
        assert_eq!(
            evidence("# Zone 9 doubles what fare gives.\ndef test_a():\n assert fare(30, 9) == 6"),
            stated("Zone 9")
        );
        assert_eq!(
            evidence("def test_the_limit():\n assert fare(65, 1) == 0"),
            Some((Evidence::Related, "Riders".to_owned()))
        );
    }

    #[test]
    fn a_guess_or_a_made_up_quote_has_none() {
        assert_eq!(evidence("def test_an_adult_pays_four():\n assert fare(30, 1) == 4"), None);
        assert_eq!(
            evidence("# Riders of 60 years or older travel free.\ndef test_a():\n assert fare(60, 1) == 0"),
            None
        );
        assert_eq!(evidence("# Users log in.\ndef test_a():\n assert fare(1, 1) == 0"), None);
    }
}
