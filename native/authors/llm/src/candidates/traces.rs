//! What the suite shows about each requirement.

use antigen_events::Trace;
use antigen_syntax::{Member, SuiteFile};

use super::Candidates;
use crate::evidence::{Requirement, TestCode};

/// A requirement's status, and whether the model can do something about it.
pub struct Coverage {
    pub trace: Trace,
    pub needs_test: bool,
}

impl Candidates {
    /// In the order of the requirements.
    pub fn coverage(&self) -> Vec<Coverage> {
        let by_people = self
            .people
            .files
            .iter()
            .flat_map(|(file, source)| SuiteFile::read(file, source).into_iter().map(move |it| (file, it)));
        let classes: Vec<(&String, SuiteFile)> =
            self.kept.iter().map(|(file, it)| (file, it.clone())).chain(by_people).collect();
        let of = |index: usize| {
            let tests =
                classes.iter().flat_map(|(file, class)| class.tests().map(move |test| (file.as_str(), class, test)));
            self.coverage_by(index, tests.filter(|(.., test)| self.requirements.is_claimed_by(index, test)).collect())
        };
        (0..self.requirements.texts.len()).map(of).collect()
    }

    /// `claims` are the tests whose comment names the requirement, each with its file and class.
    fn coverage_by(&self, index: usize, claims: Vec<(&str, &SuiteFile, &Member)>) -> Coverage {
        let text = &self.requirements.texts[index];
        let requirement = Requirement::new(text);
        let (mut covering, mut violating) = (Vec::new(), Vec::new());
        let (mut reason, mut needs_test) = ("No test claims it.".to_owned(), true);
        for (file, class, test) in claims {
            let (name, code) = (self.name_of(file, &test.name).to_string(), TestCode::of(test, class));
            let runs = self.passing_runs(&self.kept_runs, file, test);
            // Of a parameterized test, one run that fits is enough.
            match runs.map(|run| requirement.objection(&code, &run.exchanges, &self.spec)).min() {
                Some(None) => covering.push(name),
                Some(Some(objection)) if needs_test => reason = format!("{name} claims it, but {objection}."),
                Some(Some(_)) => {}
                None => match self.suspect(file, &test.name) {
                    Some(suspect) if suspect.violates.contains(&index) => violating.push(name),
                    Some(_) => (reason, needs_test) = (format!("{name} is disabled for another bug."), false),
                    None if self.kept_runs.is_empty() => {
                        (reason, needs_test) = (format!("{name} claims it, but was not run."), false);
                    }
                    None if needs_test => reason = format!("{name} claims it, but does not run."),
                    None => {}
                },
            }
        }
        match (violating.is_empty(), covering.is_empty()) {
            (false, _) => Coverage { trace: Trace::violated(text.clone(), violating), needs_test: false },
            (_, false) => Coverage { trace: Trace::covered(text.clone(), covering), needs_test: false },
            _ => Coverage { trace: Trace::untested(text.clone(), &reason), needs_test },
        }
    }
}
