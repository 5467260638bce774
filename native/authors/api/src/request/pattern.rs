//! Values for a field that has a `pattern`.

use antigen_base::pattern_text::{self, Choices, holds};
use regex_syntax::hir::{Class, HirKind, Repetition};

use crate::call::{Alphabet, Expr, MIN_RANDOM, Unique};

const MAX_ALTERNATIVES: usize = 4;

/// Texts for `pattern`, from the shortest up. With `unique`, repeated classes are drawn afresh for each test, until
/// enough is random that two tests do not meet by chance.
pub fn candidates(pattern: &str, unique: bool) -> Vec<Expr> {
    let Ok(hir) = regex_syntax::parse(pattern) else { return Vec::new() };
    let repeats: &[u32] = if unique { &[12, 8, 16, 32, 6, 4] } else { &[1, 2, 3, 4, 6, 8, 12, 16, 32, 64] };
    let build = |(repeats, alternative)| {
        let mut choices = PlainChoices { repeats, alternative, unique, random: Vec::new() };
        let text = pattern_text::build(&hir, &mut choices);
        let Some(last) = choices.random.last_mut() else { return Expr::text(&text) };
        last.suffix = text;
        let mut parts: Vec<Expr> = choices.random.into_iter().map(Expr::Unique).collect();
        if parts.len() == 1 { parts.remove(0) } else { Expr::Text(parts) }
    };
    let alternatives = (1..MAX_ALTERNATIVES).filter(|_| pattern.contains('|')).map(|it| (repeats[0], it));
    repeats.iter().map(|&count| (count, 0)).chain(alternatives).map(build).collect()
}

struct PlainChoices {
    repeats: u32,
    alternative: usize,
    unique: bool,
    random: Vec<Unique>,
}

impl Choices for PlainChoices {
    /// Longer than any field that a person fills in. It bounds what a pattern such as `(a{999}){999}` can cost.
    const MAX_LENGTH: usize = 2000;

    fn letter(&mut self, class: &Class) -> Option<char> {
        "a1A".chars().chain(' '..='~').find(|&letter| holds(class, letter))
    }

    fn alternative(&mut self, count: usize) -> usize {
        self.alternative.min(count - 1)
    }

    fn repeats(&mut self, repetition: &Repetition, text: &mut String) -> usize {
        let class = if let HirKind::Class(class) = repetition.sub.kind() { Some(class) } else { None };
        let wanted = if class.is_some() && self.random.is_empty() { self.repeats } else { 0 };
        let count = wanted.min(repetition.max.unwrap_or(u32::MAX)).max(repetition.min) as usize;
        let fits = |alphabet: &Alphabet| class.is_some_and(|set| alphabet.letters().chars().all(|c| holds(set, c)));
        let may_repeat = self.random.iter().map(|part| part.length).sum::<usize>() < MIN_RANDOM;
        match Alphabet::ALL.into_iter().find(fits) {
            Some(alphabet) if self.unique && may_repeat && (2..Self::MAX_LENGTH).contains(&count) => {
                let prefix = std::mem::take(text);
                self.random.push(Unique { prefix, alphabet, length: count, suffix: String::new() });
                0
            }
            _ => count,
        }
    }
}
