//! Finds the tests that gain nothing over the others.

use std::collections::{BTreeSet, HashMap};

use antigen_engine::Merit;

pub struct Candidate<'a> {
    /// The file of the unit that it was written for.
    pub unit: &'a str,
    pub merits: BTreeSet<&'a Merit>,
    /// Whether it stays whatever it gains.
    pub is_safe: bool,
}

/// Of two that do the same, the earlier stays. A unit's own tests are not let off because another unit's reach it too.
pub fn needless(candidates: &[Candidate]) -> Vec<usize> {
    let mut holders: HashMap<(&Merit, bool), usize> = HashMap::new();
    let keys = |candidate: &Candidate, merit: &Merit| {
        [false, true].into_iter().take(if merit.file == candidate.unit { 2 } else { 1 })
    };
    for candidate in candidates {
        for merit in &candidate.merits {
            keys(candidate, merit).for_each(|is_own| *holders.entry((merit, is_own)).or_default() += 1);
        }
    }
    let mut needless = Vec::new();
    for (place, candidate) in candidates.iter().enumerate().rev().filter(|(_, it)| !it.is_safe) {
        if candidate.merits.iter().all(|merit| holders[&(*merit, merit.file == candidate.unit)] > 1) {
            for merit in &candidate.merits {
                keys(candidate, merit).for_each(|is_own| *holders.entry((merit, is_own)).or_default() -= 1);
            }
            needless.push(place);
        }
    }
    needless
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_merit_is_lost_and_each_test_that_stays_has_one_of_its_own() {
        let mut random = fastrand::Rng::with_seed(7);
        let all: Vec<Merit> =
            (0..12).map(|it| Merit { file: ["A", "B"][it % 2].into(), name: it.to_string() }).collect();
        for _ in 0..500 {
            let mut draw = |_| Candidate {
                unit: ["A", "B"][random.usize(..2)],
                merits: all.iter().filter(|_| random.u8(..5) == 0).collect(),
                is_safe: false,
            };
            let candidates: Vec<Candidate> = (0..10).map(&mut draw).collect();
            let gone = needless(&candidates);
            let held = |without: &[usize]| {
                let rest = candidates.iter().enumerate().filter(|(place, _)| !without.contains(place));
                let merits = rest.flat_map(|(_, it)| it.merits.iter().map(|merit| (*merit, merit.file == it.unit)));
                merits.flat_map(|(merit, is_own)| [(merit, is_own), (merit, false)]).collect::<BTreeSet<_>>()
            };
            assert_eq!(held(&gone), held(&[]));
            for kept in (0..10).filter(|place| !gone.contains(place)) {
                assert_ne!(held(&[&gone[..], &[kept]].concat()), held(&[]));
            }
        }
    }
}
