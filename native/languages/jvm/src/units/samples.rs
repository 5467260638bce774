//! Makes up texts that a regular expression accepts, so that the explorer gets past a grammar.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

const SAMPLES: usize = 24;
const MAX_LENGTH: usize = 60;
/// The letters that a class is drawn from, so that a sample reads as something a person might type.
const LETTERS: &str = "0123abxA -.+*_";

/// None for a pattern that only Java can read.
pub fn samples(pattern: &str) -> Vec<String> {
    let parsed =
        regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(&pattern.replace("(?<", "(?P<"));
    let mut random = Rng::with_seed(1);
    let sample = |hir: &Hir, random: &mut Rng| {
        let mut text = String::new();
        add(hir, random, &mut text);
        text
    };
    parsed.map(|hir| (0..SAMPLES).map(|_| sample(&hir, &mut random)).collect()).unwrap_or_default()
}

fn add(hir: &Hir, random: &mut Rng, text: &mut String) {
    match hir.kind() {
        _ if text.len() > MAX_LENGTH => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => {
            let holds = |letter: &char| match class {
                Class::Unicode(set) => set.ranges().iter().any(|range| (range.start()..=range.end()).contains(letter)),
                Class::Bytes(set) => {
                    set.ranges().iter().any(|range| (range.start()..=range.end()).contains(&(*letter as u8)))
                }
            };
            let usual: Vec<char> = LETTERS.chars().filter(holds).collect();
            text.extend(random.choice(if usual.len() > 1 || usual == [' '] {
                usual
            } else {
                (' '..='~').filter(holds).collect()
            }));
        }
        HirKind::Capture(capture) => add(&capture.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| add(part, random, text)),
        HirKind::Alternation(choices) => add(&choices[random.usize(..choices.len())], random, text),
        HirKind::Repetition(repetition) => {
            let is_optional = repetition.max == Some(1);
            let more = u32::from(random.u8(..if is_optional { 5 } else { 10 }) < 3);
            (0..repetition.min.saturating_add(more).min(repetition.max.unwrap_or(u32::MAX)).min(MAX_LENGTH as u32))
                .for_each(|_| add(&repetition.sub, random, text));
        }
        HirKind::Empty | HirKind::Look(_) => {}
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
