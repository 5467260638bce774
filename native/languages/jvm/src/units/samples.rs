//! Generates texts that match a regular expression, so that the explorer gets past input validation.

use antigen_base::pattern_text::{self, Choices, holds};
use fastrand::Rng;
use regex_syntax::hir::{Class, Repetition};

const SAMPLES: usize = 24;
/// The letters that a class is drawn from, so that a sample reads as something a person might type.
const LETTERS: &str = "0123abxA -.+*_";

/// None for a pattern that only Java can read.
pub fn samples(pattern: &str) -> Vec<String> {
    let parsed =
        regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(&pattern.replace("(?<", "(?P<"));
    let mut choices = RandomChoices(Rng::with_seed(1));
    parsed.map(|hir| (0..SAMPLES).map(|_| pattern_text::build(&hir, &mut choices)).collect()).unwrap_or_default()
}

struct RandomChoices(Rng);

impl Choices for RandomChoices {
    const MAX_LENGTH: usize = 60;

    fn letter(&mut self, class: &Class) -> Option<char> {
        let is_allowed = |letter: &char| holds(class, *letter);
        let usual: Vec<char> = LETTERS.chars().filter(is_allowed).collect();
        let is_enough = usual.len() > 1 || usual == [' '];
        self.0.choice(if is_enough { usual } else { (' '..='~').filter(is_allowed).collect() })
    }

    fn alternative(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    fn repeats(&mut self, repetition: &Repetition, _: &mut String) -> usize {
        let is_optional = repetition.max == Some(1);
        let more = u32::from(self.0.u8(..if is_optional { 5 } else { 10 }) < 3);
        repetition.min.saturating_add(more).min(repetition.max.unwrap_or(u32::MAX)) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_matches_its_pattern_and_they_differ() {
        for pattern in [r"^v?(0|[1-9]\d*)\.(\d+)(?:-(?<tag>[a-z]+))?$", r"^[A-Z]{2}\d{2}(,\s*\w+)*$"] {
            let found: std::collections::HashSet<String> = samples(pattern).into_iter().collect();
            assert!(
                found.len() > 10 && found.iter().all(|text| regex::Regex::new(pattern).unwrap().is_match(text)),
                "{found:?}"
            );
        }
        assert_eq!(samples(r"(?<=a)b++"), [""; 0]);
    }
}
