//! Builds a text that a regular expression accepts.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

/// Decides wherever the expression leaves a choice.
pub trait Choices {
    const MAX_LENGTH: usize;

    fn letter(&mut self, class: &Class) -> Option<char>;

    fn alternative(&mut self, count: usize) -> usize;

    /// How often to repeat. It may change the `text` that was built so far.
    fn repeats(&mut self, repetition: &Repetition, text: &mut String) -> usize;
}

pub fn build(expression: &Hir, choices: &mut impl Choices) -> String {
    let mut text = String::new();
    add(expression, choices, &mut text);
    text
}

fn add<C: Choices>(expression: &Hir, choices: &mut C, text: &mut String) {
    match expression.kind() {
        _ if text.len() > C::MAX_LENGTH => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => text.extend(choices.letter(class)),
        HirKind::Capture(capture) => add(&capture.sub, choices, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| add(part, choices, text)),
        HirKind::Alternation(all) => add(&all[choices.alternative(all.len())], choices, text),
        HirKind::Repetition(repetition) => {
            for _ in 0..choices.repeats(repetition, text).min(C::MAX_LENGTH) {
                let before = text.len();
                add(&repetition.sub, choices, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Empty | HirKind::Look(_) => {}
    }
}

pub fn holds(class: &Class, letter: char) -> bool {
    match class {
        Class::Unicode(set) => set.iter().any(|range| (range.start()..=range.end()).contains(&letter)),
        Class::Bytes(set) => {
            set.iter().any(|range| (char::from(range.start())..=char::from(range.end())).contains(&letter))
        }
    }
}
