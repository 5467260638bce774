//! Finds the tests that gain nothing over the others.

use std::collections::{BTreeSet, HashMap};

use antigen_events::CoverageItem;

pub struct Candidate<'a> {
    /// The file of the unit that it was written for.
    pub unit: &'a str,
    pub coverage_items: BTreeSet<&'a CoverageItem>,
    /// Whether it must stay even if it adds nothing.
    pub is_safe: bool,
}

/// The indexes of the tests to remove. Of two tests that cover the same, the earlier one stays. A unit keeps its own
/// tests even if another unit's tests cover it too.
pub fn needless(candidates: &[Candidate]) -> Vec<usize> {
    let mut holders: HashMap<(&CoverageItem, bool), usize> = HashMap::new();
    let keys = |candidate: &Candidate, coverage_item: &CoverageItem| {
        [false, true].into_iter().take(if coverage_item.file == candidate.unit { 2 } else { 1 })
    };
    for candidate in candidates {
        for coverage_item in &candidate.coverage_items {
            keys(candidate, coverage_item).for_each(|is_own| *holders.entry((coverage_item, is_own)).or_default() += 1);
        }
    }
    let mut needless = Vec::new();
    for (index, candidate) in candidates.iter().enumerate().rev().filter(|(_, it)| !it.is_safe) {
        if candidate
            .coverage_items
            .iter()
            .all(|coverage_item| holders[&(*coverage_item, coverage_item.file == candidate.unit)] > 1)
        {
            for coverage_item in &candidate.coverage_items {
                keys(candidate, coverage_item)
                    .for_each(|is_own| *holders.entry((coverage_item, is_own)).or_default() -= 1);
            }
            needless.push(index);
        }
    }
    needless
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_coverage_is_lost_and_each_test_that_stays_has_some_of_its_own() {
        let mut random = fastrand::Rng::with_seed(7);
        let all: Vec<CoverageItem> =
            (0..12).map(|it| CoverageItem { file: ["A", "B"][it % 2].into(), name: it.to_string() }).collect();
        for _ in 0..500 {
            let mut draw = |_| Candidate {
                unit: ["A", "B"][random.usize(..2)],
                coverage_items: all.iter().filter(|_| random.u8(..5) == 0).collect(),
                is_safe: false,
            };
            let candidates: Vec<Candidate> = (0..10).map(&mut draw).collect();
            let gone = needless(&candidates);
            let held = |without: &[usize]| {
                let rest = candidates.iter().enumerate().filter(|(index, _)| !without.contains(index));
                let coverage_items = rest.flat_map(|(_, it)| {
                    it.coverage_items.iter().map(|coverage_item| (*coverage_item, coverage_item.file == it.unit))
                });
                coverage_items
                    .flat_map(|(coverage_item, is_own)| [(coverage_item, is_own), (coverage_item, false)])
                    .collect::<BTreeSet<_>>()
            };
            assert_eq!(held(&gone), held(&[]));
            for kept in (0..10).filter(|index| !gone.contains(index)) {
                assert_ne!(held(&[&gone[..], &[kept]].concat()), held(&[]));
            }
        }
    }
}
