//! Uses failing tests to find suspected bugs and regressions, and the new tests that expect the buggy behaviour.

mod inputs;

use std::collections::BTreeSet;

use antigen_base::{Result, Secrets, Suite, text};
use antigen_events::unit::{Method, Unit};
use antigen_events::{
    ExpectationSource, Finding, FindingKind, MeasuredFile, Measurement, Mutant, MutantVerdict, SourceLocation,
    SuspectedBug, TestName, TestNote,
};
use antigen_runner::units::{Build, FailureKind, Module, Run, TestLocation, TestRun};
use antigen_syntax::{Evidence, Expectation, Member, calls, disabled, expectations};

use inputs::has_same_input;

/// Each costs a run of the failing test.
const MAX_MUTANTS_TRIED: usize = 24;
/// With more failing tests than this, the build is broken, and mutants would not tell why.
const MAX_REGRESSIONS_LOCATED: usize = 3;
const MAX_FAILURE_CHARS: usize = 200;

pub(crate) struct Suspects<'a> {
    /// Each target, with what it is said to do.
    units: Vec<(&'a Unit, Vec<Expectation<'a>>)>,
    test_locations: Vec<TestLocation>,
    secrets: Secrets,
    suspects: Vec<Suspect<'a>>,
    /// The tests that an earlier run disabled, and that pass now.
    fixed: Vec<TestName>,
}

/// A failing test that may show a bug of the code.
struct Suspect<'a> {
    run: TestRun,
    member: Member,
    unit: &'a Unit,
    /// The methods of the unit that it calls.
    methods: Vec<&'a Method>,
    origin: Origin,
    /// The mutants on which it passes. `None` until they are tried.
    fixes: Option<Vec<Mutant>>,
}

enum Origin {
    /// An author wrote it in this run.
    New { source: ExpectationSource, reason: String, evidence: Evidence },
    /// An earlier run disabled it.
    Disabled { reason: String },
    /// It was there, and is enabled.
    Regression,
}

/// The targets' test files in which an earlier run disabled a test, with those tests enabled.
pub fn with_suspects_enabled(module: &dyn Module, targets: &[Unit]) -> Suite {
    let enabled = |test_location: TestLocation| {
        let existing = test_location.existing?;
        Some((test_location.file, disabled::enable(&existing, |_| true)))
            .filter(|(_, source)| *source != existing.source)
    };
    targets.iter().filter_map(|unit| enabled(module.test_location(unit))).collect()
}

impl<'a> Suspects<'a> {
    pub fn new(module: &dyn Module, targets: &'a [Unit], requirements: &[String], secrets: &Secrets) -> Self {
        Self {
            units: targets.iter().map(|unit| (unit, expectations(unit, requirements))).collect(),
            test_locations: targets.iter().map(|unit| module.test_location(unit)).collect(),
            secrets: secrets.known_only(),
            suspects: Vec::new(),
            fixed: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.suspects.is_empty()
    }

    /// The new and the disabled tests that fail. A run must leave them out.
    pub fn failing(&self, build: &dyn Build) -> Vec<TestName> {
        let is_in_build = |suspect: &&Suspect| {
            build.member(&suspect.run.name).is_some_and(|it| it.code.text == suspect.member.code.text)
        };
        self.suspects.iter().filter(is_in_build).map(|it| it.run.name.clone()).collect()
    }

    /// Takes note of a test that was there. Returns whether an earlier run disabled it.
    pub fn note_existing(&mut self, test: &TestRun, build: &dyn Build) -> bool {
        let disabled = self.test_locations.iter().zip(&self.units).find_map(|(test_location, (unit, _))| {
            let name = test_location.member_of(&test.name)?;
            Some((*unit, disabled::reason(test_location.existing.as_ref()?.tests().find(|it| it.name == name)?)?))
        });
        let (is_disabled, Some(member)) = (disabled.is_some(), build.member(&test.name)) else { return false };
        match (disabled, &test.failure) {
            (Some(_), None) if !self.fixed.contains(&test.name) => self.fixed.push(test.name.clone()),
            (Some(_), Some(_)) if test.failure_kind() == Some(FailureKind::Blocked) => return false,
            (Some((unit, reason)), Some(_)) => self.add(test, member, unit, Origin::Disabled { reason }),
            (None, Some(_)) if test.has_wrong_result() => {
                let units: Vec<&Unit> = self.units.iter().map(|(unit, _)| *unit).collect();
                let tested = units.into_iter().filter(|unit| test.reaches(unit) && !called(unit, member).is_empty());
                tested.for_each(|unit| self.add(test, member, unit, Origin::Regression));
            }
            _ => {}
        }
        is_disabled
    }

    /// Whether it is a new test whose check fails, and whose expectation has a source.
    pub fn has_source(&self, test: &TestRun, build: &dyn Build) -> bool {
        let member = build.member(&test.name).filter(|_| test.revision.is_some() && test.has_wrong_result());
        let counts = |evidence| evidence == Evidence::Stated || !build.is_recorded(&test.name);
        member.and_then(|member| self.source_of(test, member)).is_some_and(|(.., evidence)| counts(evidence))
    }

    /// Takes a test for which [`Self::has_source`] holds.
    pub fn take_new(&mut self, test: &TestRun, build: &dyn Build) {
        let Some(member) = build.member(&test.name) else { return };
        let Some((unit, expectation, evidence)) = self.source_of(test, member) else { return };
        let reason = self.secrets.mask(&expectation.to_string());
        self.add(test, member, unit, Origin::New { source: expectation.source, reason, evidence });
    }

    fn add(&mut self, test: &TestRun, member: &Member, unit: &'a Unit, origin: Origin) {
        let methods = called(unit, member);
        self.suspects.push(Suspect { run: test.clone(), member: member.clone(), unit, methods, origin, fixes: None });
    }

    fn source_of(&self, test: &TestRun, member: &Member) -> Option<(&'a Unit, &Expectation<'a>, Evidence)> {
        let reached = self.units.iter().filter(|(unit, _)| test.reaches(unit));
        let all = reached.flat_map(|(unit, expectations)| expectations.iter().map(move |it| (*unit, it)));
        let rated = all.filter_map(|(unit, it)| Some((unit, it, it.evidence_in(member)?)));
        rated.rev().max_by_key(|(.., rating)| *rating).map(|(unit, it, (evidence, _))| (unit, it, evidence))
    }

    /// Adds the suspected bugs to the measurement of `run`, with the new tests that must go because of them.
    pub async fn judge(
        &mut self,
        build: &dyn Build,
        run: &Run,
        measurement: &mut Measurement,
        locates: bool,
    ) -> Result<()> {
        let regressions = self.suspects.iter().filter(|it| matches!(it.origin, Origin::Regression)).count();
        for suspect in self.suspects.iter_mut().filter(|it| it.fixes.is_none()) {
            let is_worth_it = regressions <= MAX_REGRESSIONS_LOCATED || !matches!(suspect.origin, Origin::Regression);
            suspect.fixes = Some(match measurement.file(&suspect.unit.file).filter(|_| locates && is_worth_it) {
                Some(file) => mutants_that_fix(&suspect.run, file, build).await?,
                None => Vec::new(),
            });
        }
        for index in (0..self.suspects.len()).rev() {
            if let Some(reason) = self.objection(index, build, run, measurement) {
                measurement.rejected.push(TestNote { test: self.suspects.remove(index).run.name, reason });
            }
        }
        for suspect in &self.suspects {
            let fix = self.likeliest_fix(suspect, build, run, measurement);
            let opposites = run.tests.iter().filter(|it| it.revision.is_some());
            let opposites = opposites.filter(|it| self.may_pin(suspect, fix.as_ref(), it, build));
            measurement.rejected.extend(opposites.map(|it| TestNote {
                test: it.name.clone(),
                reason: format!(
                    "It may expect the result that the failing test {} shows to be wrong.",
                    suspect.run.name
                ),
            }));
            measurement
                .faulty_methods
                .extend(suspect.methods.iter().map(|it| (suspect.unit.file.clone(), it.name.clone())));
            suspect.report(fix.as_ref(), measurement);
        }
        let is_fixed = |test: &&TestName| self.suspects.iter().all(|it| it.run.name != **test);
        measurement.fixed_bugs = self.fixed.iter().filter(is_fixed).cloned().collect();
        Ok(())
    }

    /// Why a new failing test is not kept after all.
    fn objection(&self, index: usize, build: &dyn Build, run: &Run, measurement: &Measurement) -> Option<String> {
        let suspect = &self.suspects[index];
        let Origin::New { evidence, reason, .. } = &suspect.origin else { return None };
        let is_twin = |other: &&Suspect| {
            other.origin.reason() == Some(reason) && has_same_input(suspect.unit, &suspect.member, &other.member)
        };
        if let Some(twin) = self.suspects[..index].iter().find(is_twin) {
            return Some(format!("The test {} already shows this suspected bug.", twin.run.name));
        }
        let is_opposite =
            |test: &TestName| build.member(test).is_some_and(|it| has_same_input(suspect.unit, &suspect.member, it));
        let is_confirmed = self
            .likeliest_fix(suspect, build, run, measurement)
            .is_some_and(|fix| fix.killed_by.iter().all(is_opposite));
        // A test that is already disabled has been accepted before.
        let is_pending = self.failing(build).contains(&suspect.run.name);
        (*evidence == Evidence::Related && is_pending && !is_confirmed)
            .then(|| format!("It fails: {}", suspect.failure()))
    }

    /// Among the mutants on which the test passes, the one that the fewest other tests kill. A mutant is not a fix if
    /// an existing test, or a test with a source for its expectation, kills it with another input.
    fn likeliest_fix(
        &self,
        suspect: &Suspect,
        build: &dyn Build,
        run: &Run,
        measurement: &Measurement,
    ) -> Option<Mutant> {
        let is_other_input = |test: &&TestRun| {
            build.member(&test.name).is_none_or(|it| !has_same_input(suspect.unit, &suspect.member, it))
        };
        let mutants = &measurement.file(&suspect.unit.file)?.mutants;
        let fixes = suspect.fixes.iter().flatten().filter_map(|fix| mutants.iter().find(|it| it.id == fix.id));
        let rated = fixes.filter_map(|fix| {
            let killers: Vec<_> =
                run.tests.iter().filter(|it| fix.killed_by.contains(&it.name)).filter(is_other_input).collect();
            killers.iter().all(|it| !self.is_trusted(it, build)).then_some((killers.len(), fix))
        });
        rated.min_by_key(|(killers, _)| *killers).map(|(_, fix)| fix.clone())
    }

    fn is_trusted(&self, test: &TestRun, build: &dyn Build) -> bool {
        let source = || self.source_of(test, build.member(&test.name)?);
        test.revision.is_none() || source().is_some_and(|(.., evidence)| evidence == Evidence::Stated)
    }

    /// Whether a passing new test may fail once the bug is fixed.
    fn may_pin(&self, suspect: &Suspect, fix: Option<&Mutant>, test: &TestRun, build: &dyn Build) -> bool {
        let Some(member) = build.member(&test.name).filter(|_| test.reaches(suspect.unit)) else { return false };
        let calls_it = suspect.methods.iter().any(|method| calls(member, method));
        let path = |test: &TestRun| {
            BTreeSet::from_iter(test.reached.iter().filter(|it| it.file == suspect.unit.file).cloned())
        };
        match fix {
            _ if calls_it && !matches!(suspect.origin, Origin::New { .. }) => true,
            Some(fix) => fix.killed_by.contains(&test.name),
            None if has_same_input(suspect.unit, &suspect.member, member) => true,
            None => path(&suspect.run).is_subset(&path(test)) && !self.is_trusted(test, build),
        }
    }
}

impl Suspect<'_> {
    fn failure(&self) -> &str {
        self.run.failure.as_ref().map_or("", |failure| &failure.message)
    }

    fn report(&self, fix: Option<&Mutant>, measurement: &mut Measurement) {
        let hint = fix.map(|it| {
            format!("\nThe test passes with this change at {}:{}: {}", self.unit.file, it.line, it.description)
        });
        let hint = hint.unwrap_or_default();
        let (source, reason) = match &self.origin {
            Origin::New { source, reason, .. } => (*source, reason),
            Origin::Disabled { reason } => {
                let others = [ExpectationSource::Requirement, ExpectationSource::Constraint];
                let named = others.into_iter().find(|it| reason.starts_with(&it.to_string()));
                (named.unwrap_or(ExpectationSource::DocComment), reason)
            }
            Origin::Regression => {
                let own = measurement.set_aside.iter_mut().filter(|it| it.test == self.run.name);
                return own.for_each(|note| note.reason += &hint);
            }
        };
        let method = self.methods.first();
        let operation = method.map_or(self.unit.name.clone(), |it| format!("{}.{}", self.unit.name, it.name));
        let failure = text::shortened(&text::single_spaced(self.failure()), MAX_FAILURE_CHARS);
        let line = fix.map(|it| it.line).or(method.map(|it| it.lines.first)).unwrap_or(1);
        let finding = Finding {
            summary: format!("{operation}: {reason}, and the test of that fails: {failure}{hint}"),
            test: self.run.name.to_string(),
            kind: match source {
                ExpectationSource::Requirement => FindingKind::ViolatedRequirement,
                _ => FindingKind::FailingTest,
            },
            source,
            location: Some(SourceLocation { file: self.unit.file.clone(), line }),
            cause: format!("{operation}: {reason}"),
            operation,
            ..Finding::default()
        };
        measurement.suspected_bugs.push(SuspectedBug { test: self.run.name.clone(), reason: reason.clone(), finding });
    }
}

impl Origin {
    fn reason(&self) -> Option<&String> {
        match self {
            Self::New { reason, .. } | Self::Disabled { reason } => Some(reason),
            Self::Regression => None,
        }
    }
}

/// The methods that a test is about, the most complex first. Accessors and constructors count only if it calls no other.
fn called<'u>(unit: &'u Unit, test: &Member) -> Vec<&'u Method> {
    let all = unit.methods.iter().filter(|method| !method.is_private && calls(test, method));
    let (mut main, others): (Vec<&Method>, _) = all.partition(|it| !it.is_trivial && !it.is_constructor);
    main.sort_by_key(|method| std::cmp::Reverse(method.complexity));
    if main.is_empty() { others } else { main }
}

/// The mutants of one line on which the test passes. Those that the fewest tests kill are tried first.
async fn mutants_that_fix(test: &TestRun, file: &MeasuredFile, build: &dyn Build) -> Result<Vec<Mutant>> {
    let mut mutants = build.mutants_reached_by(test, file).await?;
    mutants.retain(|mutant| mutant.verdict != MutantVerdict::Inconclusive);
    mutants.sort_by_key(|mutant| mutant.killed_by.len());
    let mut fixes: Vec<Mutant> = Vec::new();
    for mutant in mutants.into_iter().take(MAX_MUTANTS_TRIED) {
        if fixes.first().is_none_or(|first| first.line == mutant.line) && build.passes_on(test, &mutant).await? {
            fixes.push(mutant);
        }
    }
    Ok(fixes)
}
