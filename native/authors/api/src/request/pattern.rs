//! Builds a text that a regular expression accepts.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::call::{Alphabet, Expr, Unique};

/// Longer than any field that a person fills in. It bounds what a pattern such as `(a{999}){999}` can cost.
const MAX_LENGTH: usize = 2000;

/// Texts for `pattern`, from the shortest up. With `unique`, the first repeated class is drawn afresh for each test.
pub fn candidates(pattern: &str, unique: bool) -> Vec<Expr> {
    let Ok(hir) = regex_syntax::parse(pattern) else { return Vec::new() };
    let repeats: &[u32] = if unique { &[12, 8, 16, 32, 6, 4] } else { &[1, 2, 3, 4, 6, 8, 12, 16, 32, 64] };
    let build = |&repeats| {
        let mut builder = Builder { repeats, unique, text: String::new(), random: None };
        builder.add(&hir);
        match builder.random {
            Some(random) => Expr::Unique(Unique { suffix: builder.text, ..random }),
            None => Expr::text(&builder.text),
        }
    };
    repeats.iter().map(build).collect()
}

struct Builder {
    repeats: u32,
    unique: bool,
    text: String,
    random: Option<Unique>,
}

impl Builder {
    fn add(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Literal(literal) => self.text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(class) => self.text.extend("a1A".chars().chain(' '..='~').find(|&c| holds(class, c))),
            HirKind::Capture(capture) => self.add(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.add(part)),
            HirKind::Alternation(choices) => choices.iter().take(1).for_each(|choice| self.add(choice)),
            HirKind::Repetition(repetition) => {
                let class = if let HirKind::Class(class) = repetition.sub.kind() { Some(class) } else { None };
                let wanted = if class.is_some() && self.random.is_none() { self.repeats } else { 0 };
                let count = wanted.min(repetition.max.unwrap_or(u32::MAX)).max(repetition.min) as usize;
                let fits =
                    |alphabet: &Alphabet| class.is_some_and(|set| alphabet.letters().chars().all(|c| holds(set, c)));
                match Alphabet::ALL.into_iter().find(fits) {
                    Some(alphabet) if self.unique && self.random.is_none() && (2..MAX_LENGTH).contains(&count) => {
                        let prefix = std::mem::take(&mut self.text);
                        self.random = Some(Unique { prefix, alphabet, length: count, suffix: String::new() });
                    }
                    _ => self.repeat(&repetition.sub, count),
                }
            }
            HirKind::Empty | HirKind::Look(_) => {}
        }
    }

    fn repeat(&mut self, hir: &Hir, count: usize) {
        for _ in 0..count.min(MAX_LENGTH) {
            let before = self.text.len();
            self.add(hir);
            if self.text.len() == before || self.text.len() > MAX_LENGTH {
                return;
            }
        }
    }
}

fn holds(class: &Class, letter: char) -> bool {
    match class {
        Class::Unicode(set) => set.iter().any(|range| (range.start()..=range.end()).contains(&letter)),
        Class::Bytes(set) => {
            set.iter().any(|range| (char::from(range.start())..=char::from(range.end())).contains(&letter))
        }
    }
}
