//! The work on one resource: what is still to be done there, and when to give up.

use std::collections::{BTreeSet, HashMap};

use antigen_events::Judgement;
use antigen_openapi::words;
use antigen_openapi::{Operation, Spec};
use indexmap::IndexMap;

use crate::candidates::Rejection;
use crate::requirements::Requirements;

/// A resource with more is split, so that no prompt grows with the spec.
const MAX_OPERATIONS: usize = 12;
/// How many operations of other resources a requirement brings into the prompt.
const MAX_RELATED: usize = 4;
/// After this many of the same error, a model is asked for its root cause. After one more, it is not asked again.
const STRIKES: u32 = 3;
const ERROR_CHARS: usize = 200;

#[derive(Debug, Default)]
pub struct Assignment {
    pub name: String,
    /// What the name of the draft's class begins with.
    pub resource: String,
    /// Indexes in the spec.
    pub operations: Vec<usize>,
    pub related: Vec<usize>,
    /// The requirements that the model is asked for again if no test covers them.
    pub requirements: Vec<usize>,
    /// Those that were written for it.
    pub files: BTreeSet<String>,
    pub times_asked: u32,
    pub is_closed: bool,
    /// How many of its behaviour faults were not caught when it was last asked.
    pub gaps_when_asked: Option<usize>,
    pub work: Work,
    errors: HashMap<String, u32>,
}

#[derive(Debug, Default)]
pub struct Work {
    pub is_untouched: bool,
    /// Why the last answer gave nothing.
    pub model_error: Option<String>,
    pub rejections: Vec<Rejection>,
    /// The requirements that are untested, each with the reason.
    pub unmet: Vec<(usize, String)>,
    /// The gaps that keep its operations below the goal.
    pub gaps: Option<Judgement>,
    /// Whether its last answer closed gaps of behaviour, and left some open.
    pub is_gaining: bool,
    pub needs_root_cause: bool,
}

impl Work {
    /// Whether there is work that must be done even if the goal is met.
    pub fn is_pressing(&self) -> bool {
        self.is_untouched || self.model_error.is_some() || !self.rejections.is_empty() || !self.unmet.is_empty()
    }

    /// The errors, without the values that differ from run to run. If a test has an error, other problems are left out.
    fn errors(&self) -> BTreeSet<String> {
        let mut errors: Vec<String> =
            self.rejections.iter().map(|it| it.reason.clone()).chain(self.model_error.clone()).collect();
        if errors.is_empty() {
            errors.extend(self.unmet.iter().map(|(location, _)| format!("R{location}")));
            let gist = |it: &Judgement| format!("{} {} {:?}", it.escapes.len(), it.behaviour_gaps.len(), it.unreached);
            errors.extend(self.gaps.iter().map(gist));
        }
        let is_steady = |word: &&str| word.len() <= 3 || !word.contains(|letter: char| letter.is_ascii_digit());
        let gist = |error: &String| {
            let words = error.lines().next().unwrap_or_default().split(|letter: char| !letter.is_alphanumeric());
            words.filter(is_steady).flat_map(str::chars).take(ERROR_CHARS).collect()
        };
        errors.iter().map(gist).collect()
    }
}

impl Assignment {
    pub fn divide(spec: &Spec, is_wanted: impl Fn(&Operation) -> bool, requirements: &Requirements) -> Vec<Self> {
        let mut resources: IndexMap<String, (String, Vec<usize>)> = IndexMap::new();
        for (index, operation) in spec.operations.iter().enumerate().filter(|(_, operation)| is_wanted(operation)) {
            let resource = words::resource_name(operation);
            resources.entry(resource.to_lowercase()).or_insert((resource, Vec::new())).1.push(index);
        }
        let mut all = Vec::new();
        for (resource, operations) in resources.into_values() {
            let size = operations.len().div_ceil(operations.len().div_ceil(MAX_OPERATIONS));
            all.extend(operations.chunks(size).zip(1..).map(|(operations, part)| Self {
                name: if part == 1 { resource.clone() } else { format!("{resource}Part{part}") },
                resource: resource.clone(),
                operations: operations.to_vec(),
                work: Work { is_untouched: true, ..Work::default() },
                ..Self::default()
            }));
        }
        for (index, text) in requirements.texts.iter().enumerate() {
            Self::assign(&mut all, spec, index, text);
        }
        all
    }

    /// Gives a requirement to the resource that has the operation with most of its words.
    fn assign(all: &mut [Self], spec: &Spec, requirement: usize, text: &str) {
        let wanted: BTreeSet<String> = words::split(text).into_iter().filter(|word| word.len() > 3).collect();
        let shared = |text: &str| {
            let words = words::split(text);
            wanted.iter().filter(|want| words.iter().any(|word| word.len() > 3 && want.starts_with(word))).count()
        };
        let fit = |operation: &Operation| {
            2 * shared(&operation.path) + shared(operation.summary.as_deref().unwrap_or_default())
        };
        let indexes =
            all.iter().enumerate().flat_map(|(owner, it)| it.operations.iter().map(move |&index| (owner, index)));
        let mut ranked: Vec<_> = indexes.map(|(owner, index)| (fit(&spec.operations[index]), owner, index)).collect();
        ranked.sort_by_key(|(fit, ..)| std::cmp::Reverse(*fit));
        let Some(&(_, owner, _)) = ranked.first() else { return };
        let others = ranked.iter().filter(|(fit, other, _)| *fit > 0 && *other != owner).take(MAX_RELATED);
        let assignment = &mut all[owner];
        assignment.requirements.push(requirement);
        for &(.., index) in others {
            if !assignment.related.contains(&index) && assignment.related.len() < MAX_OPERATIONS {
                assignment.related.push(index);
            }
        }
    }

    /// How well the name of a model's file fits it, if at all.
    pub fn fit_of(&self, file: &str) -> Option<usize> {
        let letters = |name: &str| name.replace(['_', '-'], "").to_lowercase();
        let (file, name) = (letters(file.trim_start_matches("test_")), letters(&self.name));
        (file.starts_with(&name) || file.trim_start_matches("more").starts_with(&name)).then_some(name.len())
    }

    pub fn behaviour_gaps(&self, judgement: &Judgement, spec: &Spec) -> usize {
        self.share_of(judgement, spec).map_or(0, |share| share.behaviour_gaps.len())
    }

    pub fn has_work(&self) -> bool {
        !self.is_closed && (self.work.is_pressing() || self.work.gaps.is_some())
    }

    /// The part of a judgement that is about its operations, if any is.
    pub fn share_of(&self, judgement: &Judgement, spec: &Spec) -> Option<Judgement> {
        let own: Vec<String> = self.operations.iter().map(|&index| spec.operations[index].to_string()).collect();
        let share = Judgement {
            score: judgement.score,
            escapes: judgement.escapes.iter().filter(|escape| own.contains(&escape.operation)).cloned().collect(),
            unreached: judgement.unreached.iter().filter(|name| own.contains(name)).cloned().collect(),
            behaviour_gaps: judgement.behaviour_gaps.iter().filter(|it| own.contains(&it.operation)).cloned().collect(),
            report: judgement.report.clone(),
            ..Judgement::default()
        };
        (share.escapes.len() + share.unreached.len() + share.behaviour_gaps.len() > 0).then_some(share)
    }

    /// Counts the errors of its last answer. Returns whether it is now given up.
    pub fn count_errors(&mut self) -> bool {
        let mut most = 0;
        for error in self.work.errors() {
            let count = self.errors.entry(error).or_default();
            *count += 1;
            most = most.max(*count);
        }
        self.work.needs_root_cause = most == STRIKES;
        self.is_closed |= most > STRIKES;
        most > STRIKES
    }
}
