//! The mutants that Gremlins makes: each swaps one operator. Gremlins itself cannot say which test killed one.

use antigen_events::unit::Unit;
use antigen_syntax::go::{Operator, operators};

use super::profile::Block;
use antigen_scripts::PendingMutant;

/// Each with its swaps, as operators and their replacements in turn.
const USUAL: [(&str, &str); 5] = [
    ("ARITHMETIC_BASE", "+ - - + * / / * % *"),
    ("CONDITIONALS_BOUNDARY", "< <= <= < > >= >= >"),
    ("CONDITIONALS_NEGATION", "== != != == < >= <= > > <= >= <"),
    ("INCREMENT_DECREMENT", "++ -- -- ++"),
    ("INVERT_NEGATIVES", "- +"),
];
const THOROUGH: [(&str, &str); 4] = [
    ("INVERT_ASSIGNMENTS", "+= -= -= += *= /= /= *= %= *="),
    ("INVERT_BITWISE", "& | | & ^ & &^ & << >> >> <<"),
    ("INVERT_LOGICAL", "&& || || &&"),
    ("INVERT_LOOPCTRL", "break continue continue break"),
];

pub fn changes(unit: &Unit, blocks: &[Block], is_thorough: bool) -> Vec<PendingMutant> {
    let mut changes = Vec::new();
    for operator in operators(&unit.source) {
        for (mutator, swaps) in USUAL.iter().chain(THOROUGH.iter().filter(|_| is_thorough)) {
            let swaps: Vec<&str> = swaps.split(' ').collect();
            let Some(swap) = swaps.chunks(2).find(|swap| swap[0] == operator.text) else { continue };
            let (before, after) = (
                &unit.source[operator.whole.start..operator.start],
                &unit.source[operator.start + operator.text.len()..operator.whole.end],
            );
            // Without this check, a swap could make `a--1` or `a/*p`, which Go reads as other tokens.
            let gap = if after.starts_with(['-', '+', '*', '&']) { " " } else { "" };
            changes.push(PendingMutant {
                file: unit.file.clone(),
                line: operator.position.0,
                mutator: (*mutator).to_owned(),
                range: operator.whole.clone(),
                replacement: [before, swap[1], gap, after].concat(),
                anchor: anchor(&operator, unit, blocks),
                key: String::new(),
                switch: String::new(),
            });
        }
    }
    changes
}

/// The condition of a `case` is in no block, and may run whenever its function does.
fn anchor(operator: &Operator, unit: &Unit, blocks: &[Block]) -> Option<String> {
    let first_of_function = || {
        let lines = unit.methods.iter().map(|it| it.lines.range()).find(|it| it.contains(&operator.position.0))?;
        blocks.iter().find(|block| lines.contains(&block.start.0))
    };
    blocks.iter().rfind(|block| block.holds(operator.position)).or_else(first_of_function).map(Block::name)
}

#[cfg(test)]
mod tests {
    use antigen_syntax::{Language, read_unit};

    use super::*;

    #[test]
    fn each_operator_is_swapped_and_a_pointer_is_left_alone() {
        let unit =
            read_unit("a.go", Language::Go, "package a\n\nfunc f(p *int) bool {\n\treturn 2**p < 1 && true\n}\n");
        let replacements =
            |is_thorough| changes(&unit, &[], is_thorough).into_iter().map(|it| it.replacement).collect::<Vec<_>>();
        assert_eq!(replacements(false), ["2/ *p", "2**p <= 1", "2**p >= 1"]);
        assert_eq!(replacements(true)[3..], ["2**p < 1 || true"]);
    }
}
