//! Collects the result of each module, and ends the run with one report and one verdict.

use antigen_base::{Error, Result, Suite};
use antigen_config::Tier;
use antigen_engine::{AttemptResult, Stages};
use antigen_events::unit::Unit;
use antigen_events::{AuthorSummary, Event, FindingCounts, FindingGroup, Measurement, Outcome, Score, Stage, Summary};
use antigen_mutation::{CodeJudge, JudgeOptions, with_suspects_enabled};
use antigen_report::{Baseline, CodeReport, Report};
use antigen_runner::units::{Goal, Module};

use crate::options::Code;
use crate::settings::Settings;
use crate::workspace::Workspace;
use crate::{Context, findings};

pub struct RunSummary<'a> {
    pub workspace: Workspace<'a>,
    pub goal: Goal,
    /// False for `debt`, which only measures.
    has_goal: bool,
    settings: &'a Settings,
    context: &'a Context,
    baseline: Option<Baseline>,
    /// Those that were measured.
    targets: Vec<Unit>,
    measurement: Option<Measurement>,
    broken_files: usize,
    /// Each with its module.
    errors: Vec<(String, Error)>,
    summary: Summary,
    has_done_any: bool,
}

impl<'a> RunSummary<'a> {
    pub fn open(
        options: &Code,
        settings: &'a Settings,
        context: &'a Context,
        workspace: Workspace<'a>,
        has_goal: bool,
    ) -> Result<Self> {
        let config = &settings.config.unit;
        let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?;
        if let Some(path) = options.baseline.as_ref().filter(|_| baseline.as_ref().is_some_and(|it| !it.has_mutants()))
        {
            return Err(Error::bad_input(format!("The baseline {} holds no mutants", path.display()))
                .hint("Give a report.json of `antigen unit` or `antigen debt`, from a tier other than light."));
        }
        if config.tier == Tier::Light && (baseline.is_some() || config.mutation_threshold > 0.0) {
            return Err(Error::bad_input("The light tier tries no mutants, but the goal needs them")
                .hint("Use --tier standard, or do without the mutation threshold and the baseline."));
        }
        let goal = Goal {
            lines: config.threshold,
            method_lines: config.method_threshold,
            mutants: config.mutation_threshold,
            skips_trivial: config.skips_trivial,
        };
        let (targets, measurement, broken_files, errors, has_done_any) = Default::default();
        let summary = Summary::new(Outcome::Success, None);
        Ok(Self {
            workspace,
            goal,
            has_goal,
            settings,
            context,
            baseline,
            targets,
            measurement,
            broken_files,
            errors,
            summary,
            has_done_any,
        })
    }

    /// Returns the targets that compile.
    pub async fn prepare(&mut self, module: &mut dyn Module, mut targets: Vec<Unit>) -> Result<Vec<Unit>> {
        let events = &self.context.events;
        events.emit(Event::Discovered {
            module: module.name().to_owned(),
            conventions: module.conventions().facts.clone(),
        });
        let errors = module.prepare().await?;
        errors.iter().for_each(|error| events.warning(format!("This does not compile, and is left out: {error}")));
        self.broken_files += errors.len();
        targets.retain(|unit| errors.iter().all(|error| error.file != unit.file));
        if module.tests().is_empty() {
            events.notice("It has no tests of its own.");
        }
        Ok(targets)
    }

    pub fn new_judge<'t>(&self, module: &dyn Module, targets: &'t [Unit]) -> CodeJudge<'t> {
        let judge_options = judge_options(self.settings, &self.workspace);
        let (goal, requirements) = (self.has_goal.then_some(self.goal), &self.settings.config.requirements);
        CodeJudge::new(module, targets, goal, judge_options, requirements, &self.context.secrets)
    }

    /// Judges the tests that are there.
    pub async fn judge(&mut self, module: &dyn Module, targets: Vec<Unit>) -> Result<()> {
        let result = self.prove_existing(module, &targets).await?;
        self.add(&targets, result)
    }

    /// Like `judge`, but gives a verdict. If no author can write tests for the module, it must already have some.
    pub async fn validate(&mut self, module: &dyn Module, targets: Vec<Unit>) -> Result<()> {
        let result = self.prove_existing(module, &targets).await?;
        if !module.can_record() && result.score().is_some_and(|it| it.tests == 0 && it.set_aside.is_empty()) {
            return Err(Error::unavailable("No test was run, so there is nothing to validate")
                .hint("Write some with `antigen unit`. `antigen debt` ranks where to begin."));
        }
        self.add(&targets, result)
    }

    /// Also tries the tests that an earlier run disabled. The figures are of the tests as they are in the project.
    async fn prove_existing(&self, module: &dyn Module, targets: &[Unit]) -> Result<AttemptResult<Measurement>> {
        let (enabled, mut judge) = (with_suspects_enabled(module, targets), self.new_judge(module, targets));
        let result = self.prove(module, targets, &enabled, &mut judge).await?;
        if enabled.files.is_empty() || result.score().is_some_and(|it| it.fixed_bugs.is_empty()) {
            return Ok(result);
        }
        self.prove(module, targets, &Suite::default(), &mut judge).await
    }

    pub async fn prove<'t>(
        &self,
        module: &'t dyn Module,
        targets: &'t [Unit],
        suite: &Suite,
        judge: &mut CodeJudge<'t>,
    ) -> Result<AttemptResult<Measurement>> {
        Stages { judge, events: &self.context.events }.prove(module.compile(suite, targets), Stage::Judge, 0).await
    }

    pub fn add(&mut self, targets: &[Unit], result: AttemptResult<Measurement>) -> Result<()> {
        match result {
            AttemptResult::Scored(measurement) => {
                self.measurement.get_or_insert_default().absorb(*measurement);
                self.targets.extend_from_slice(targets);
            }
            AttemptResult::Compiled => {
                self.context.events.warning("These tests are unproven: they compile, and have never been run.")
            }
            failed => return Err(Error::unavailable(failed.summary().message.unwrap_or_default())),
        }
        Ok(())
    }

    pub fn add_writing(&mut self, attempts: u32, files: Vec<String>, account: Option<AuthorSummary>) {
        self.summary.attempts = self.summary.attempts.max(Some(attempts));
        self.summary.files.get_or_insert_default().extend(files);
        // The usage is that of the whole run so far.
        if let Some(mut account) = account {
            account.funnel += self.summary.account.take().map(|earlier| earlier.funnel).unwrap_or_default();
            self.summary.account = Some(Box::new(account));
        }
    }

    /// A problem in one module does not stop the others. A mistake in the settings does, since it affects them all.
    pub fn note(&mut self, module: &dyn Module, done: Result<()>) -> Result<()> {
        match done {
            Ok(()) => self.has_done_any = true,
            Err(error) if error.kind == antigen_base::ErrorKind::BadInput => return Err(error),
            Err(error) => self.errors.push((module.name().to_owned(), error)),
        }
        Ok(())
    }

    pub fn close(mut self) -> Result<Summary> {
        let (events, has_goal, config) = (&self.context.events, self.has_goal, &self.settings.config);
        let bugs = self.measurement.iter().flat_map(|it| &it.suspected_bugs);
        let groups = config.group_findings(bugs.map(|bug| bug.finding.clone()));
        let fatal = self.errors.pop_if(|_| !self.has_done_any);
        self.errors
            .iter()
            .for_each(|(module, error)| events.warning(format!("The module {module} is left out: {error}")));
        if let Some((_, error)) = fatal {
            return Err(error);
        }
        let mut shortfalls =
            Vec::from_iter(self.errors.iter().map(|(module, _)| format!("The module {module} could not be tested")));
        shortfalls.extend(
            (has_goal && self.broken_files > 0)
                .then(|| count(self.broken_files, "file does not compile", "files do not compile")),
        );
        if let Some(mut measurement) = self.measurement.take() {
            measurement.baseline = self.baseline.as_ref().map(|baseline| baseline.compare_mutants(&measurement));
            match &measurement.baseline {
                Some(it) if !it.worse.is_empty() => shortfalls
                    .push(count(it.worse.len(), "mutant lives", "mutants live") + " that did not in the baseline"),
                None if has_goal => shortfalls.extend(self.goal.shortfalls(&measurement, &self.targets)),
                _ => {}
            }
            let (blocked, failing) =
                (measurement.blocked.len(), measurement.set_aside.len() - measurement.blocked.len());
            shortfalls.extend(
                (has_goal && failing > 0)
                    .then(|| count(failing, "test that was there fails", "tests that were there fail")),
            );
            shortfalls.extend(
                (has_goal && blocked > 0).then(|| format!("The sandbox stopped {}", count(blocked, "test", "tests"))),
            );
            measurement.shortfalls = shortfalls.clone();
            let open_findings = FindingCounts::of(&groups).shortfall();
            measurement.shortfalls.extend(open_findings.filter(|_| config.validation.fail_on_findings));
            self.summary = measurement.add_to(self.summary.clone());
            self.publish(measurement, groups.clone())?;
        }
        let message = (!shortfalls.is_empty()).then(|| format!("{}.", shortfalls.join(". ")));
        let outcome = if message.is_some() { Outcome::BelowGoal } else { Outcome::Success };
        Ok(findings::conclude(Summary { outcome, message, ..self.summary }, groups, config, events))
    }

    fn publish(&self, measurement: Measurement, finding_groups: Vec<FindingGroup>) -> Result<()> {
        let (project, Context { events, secrets, global, .. }) = (&self.settings.project, self.context);
        let given = shlex::try_quote(&global.project.to_string_lossy()).unwrap_or_default().into_owned();
        let debts = antigen_mutation::rank(
            project,
            &self.targets,
            &measurement,
            &if given == "." { String::new() } else { format!(" --project {given}") },
        );
        events.emit(Event::Assessed(Box::new(measurement.clone())));
        if !self.has_goal {
            events.emit(Event::Ranked { debts: debts.clone() });
        }
        let measured = self.targets.iter().filter(|unit| measurement.file(&unit.file).is_some());
        let sources = measured.map(|unit| (unit.file.clone(), secrets.known_only().mask(&unit.source))).collect();
        let root = format!("{}/", self.settings.name_of(project)).trim_start_matches('/').to_owned();
        let code = CodeReport { figures: measurement.figures(), measurement, debts, finding_groups, root, sources };
        self.workspace.publish(&Report::of_code(code), "").map(drop)
    }
}

pub fn judge_options(settings: &Settings, workspace: &Workspace) -> JudgeOptions {
    let tier = settings.config.unit.tier;
    JudgeOptions {
        has_mutants: tier != Tier::Light,
        reruns: if tier == Tier::Thorough { 4 } else { 1 },
        results: Some(workspace.layout.work.join("units/results")),
        is_fresh: settings.is_fresh,
        locates_failures: true,
    }
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
