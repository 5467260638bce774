//! Divides a unit's gaps among its methods.

use std::cmp::Reverse;

use antigen_events::unit::{Method, Unit};
use antigen_events::{MeasuredFile, MutantVerdict};
use antigen_runner::units::Goal;

/// What one question is about.
pub struct Topic<'a> {
    /// The same in every round. Letters and digits only.
    pub name: String,
    /// `None` for what is left: accessors, and code outside any method.
    pub method: Option<&'a Method>,
    /// The private methods that it is the first to reach, or else the accessors.
    pub others: Vec<&'a Method>,
    /// `None` where nothing is measured.
    pub gaps: Option<MeasuredFile>,
}

impl<'a> Topic<'a> {
    /// Those with gaps, the most complex first.
    pub fn all(unit: &'a Unit, measured: Option<&MeasuredFile>, goal: Goal) -> Vec<Self> {
        let mut methods: Vec<&Method> =
            unit.methods.iter().filter(|it| it.has_body && !it.is_private && !it.is_trivial).collect();
        methods.sort_by_key(|method| {
            Reverse(method.complexity + helpers(unit, method).iter().map(|it| it.complexity).sum::<u32>())
        });
        let (mut topics, mut claimed) = (Vec::new(), Vec::<&Method>::new());
        let holds = |methods: &[&Method], line: u32| methods.iter().any(|it| it.lines.range().contains(&line));
        for method in methods {
            let others: Vec<&Method> = helpers(unit, method).into_iter().filter(|it| !claimed.contains(it)).collect();
            let own = [&[method], &others[..]].concat();
            let gaps = measured.map(|file| file.part(|line| holds(&own, line)));
            let name = format!("{}{}", method.name, method.lines.first)
                .replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
            topics.push(Self { name, method: Some(method), others, gaps });
            claimed.extend(own);
        }
        let is_met = measured.is_none_or(|file| file.figures().lines.share() >= goal.lines);
        // Other tests cover most of the rest on their way, so it waits until they have run.
        let has_run = measured.is_some_and(|file| file.figures().lines.covered > 0);
        if topics.is_empty() || has_run && !(goal.skips_trivial && is_met) {
            let others = unit.methods.iter().filter(|it| it.has_body && !claimed.contains(it)).collect();
            topics.push(Self {
                name: "rest".to_owned(),
                method: None,
                others,
                gaps: measured.map(|file| file.part(|line| !holds(&claimed, line))),
            });
        }
        topics.retain(|topic| topic.gaps.as_ref().is_none_or(has_gaps));
        topics
    }

    pub fn title(&self, unit: &Unit) -> String {
        self.method.map_or(unit.name.clone(), |method| format!("{}.{}", unit.name, method.name))
    }

    pub fn methods(&self) -> impl Iterator<Item = &'a Method> {
        self.method.into_iter().chain(self.others.iter().copied())
    }
}

/// No test can do anything about a mutant that loops for ever.
fn has_gaps(part: &MeasuredFile) -> bool {
    let figures = part.figures();
    figures.lines.share() < 1.0
        || figures.branches.share() < 1.0
        || part.mutants.iter().any(|it| it.verdict <= MutantVerdict::Survived)
}

/// The private methods that it calls, at any depth.
pub fn helpers<'a>(unit: &'a Unit, method: &'a Method) -> Vec<&'a Method> {
    let (mut reached, mut next) = (vec![method], 0);
    while let Some(&caller) = reached.get(next) {
        let called =
            unit.methods.iter().filter(|it| it.is_private && caller.names.contains(&it.name) && !reached.contains(it));
        reached.extend(called.collect::<Vec<_>>());
        next += 1;
    }
    reached.split_off(1)
}
