//! Tries each mutant against the tests that reach it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use antigen_base::{Result, files};
use antigen_events::unit::Unit;
use antigen_events::{CoverageItem, Mutant, MutantVerdict, Progress, TestName};
use antigen_runner::units::{SideEffect, TestRun, Trial};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::session::Session;
use crate::tools::{LOADED, MutantResult, PendingMutant, Plan, test_name};
use antigen_base::lock;
use antigen_base::text::single_spaced;

pub const OUT_OF_TIME: &str = "not tried within timeouts.metatest";
/// A mutant's time limit is this many times what its tests take without it, plus the margin.
const SLOWNESS: u32 = 3;
const MARGIN: Duration = Duration::from_secs(3);
const QUOTED_CHARS: usize = 60;

/// The result of some tests when they run together with no mutant.
#[derive(Clone)]
struct Control {
    passing: Vec<TestName>,
    time: Duration,
    side_effects: Vec<SideEffect>,
}

struct MutantRunner<'a> {
    session: &'a Session<'a>,
    plan: Plan<'a>,
    tests: &'a [&'a TestRun],
    deadline: Instant,
    controls: Mutex<HashMap<Vec<TestName>, Control>>,
}

pub async fn try_all(
    session: &Session<'_>,
    Trial { tests, every_killer, settled, known: known_effects }: Trial<'_>,
    deadline: Instant,
) -> Result<Vec<(String, Mutant)>> {
    let (module, mut twins) = (session.module, HashMap::new());
    let identified = |change: PendingMutant| {
        let id = identify(&change, session.targets.iter().find(|unit| unit.file == change.file)?, &mut twins);
        (!settled.contains(&id)).then_some((id, change))
    };
    let (ids, changes): (Vec<String>, Vec<PendingMutant>) =
        changes_of(session).await?.into_iter().filter_map(identified).unzip();
    let (overlay, time_limit) =
        (session.overlay(&session.broken_files()), |test: Option<&TestName>| session.time_limit(test));
    let plan = Plan { stops_at_a_failure: !every_killer, ..session.plan(&overlay, &time_limit) };
    let mut known = None;
    if !tests.is_empty() && !changes.is_empty() {
        let all = plan.of_only(tests.iter().flat_map(|test| session.titles(&test.name)).collect());
        let mut copy = module.take_copy(false)?;
        // A tool that fails may leave its mutants in the copy, which is then not used again.
        known = module.tools.try_all(&mut copy, &Plan { targets: session.targets, ..all }).await?;
        // The tool cannot say which mutant the sandbox stopped, so each is then tried in a run of its own.
        if module.give_back(copy)?.iter().any(|it| it.is_denial() && !it.is_among(known_effects)) {
            known = None;
        }
    }
    let mutant_results: Vec<MutantResult> = match known {
        Some(mut known) => changes
            .iter()
            .map(|it| known.remove(&it.key).unwrap_or(MutantResult::inconclusive("its tool did not try it")))
            .collect(),
        None => {
            let runner = MutantRunner { session, plan, tests, deadline, controls: Mutex::default() };
            let tries: Vec<_> =
                changes.iter().enumerate().map(|(index, change)| runner.located(index, change)).collect();
            let (progress, mut done) = (Progress::start(&module.work_dir.settings.events, "mutants"), 0);
            let count = |_: &_| {
                done += 1;
                progress.report(done, changes.len());
            };
            let mut mutant_results: Vec<_> = stream::iter(tries)
                .buffer_unordered(module.work_dir.settings.jobs)
                .inspect(count)
                .try_collect()
                .await?;
            mutant_results.sort_by_key(|(index, _)| *index);
            mutant_results.into_iter().map(|(_, mutant_result)| mutant_result).collect()
        }
    };
    let mutant = |((id, change), mutant_result): ((String, &PendingMutant), MutantResult)| {
        let unit = session.targets.iter().find(|unit| unit.file == change.file)?;
        let killers: BTreeSet<TestName> = mutant_result.killers.iter().map(|test| session.declared(test)).collect();
        let mutant = Mutant {
            id,
            line: change.line,
            mutator: change.mutator.clone(),
            description: module
                .work_dir
                .settings
                .secrets
                .known_only()
                .mask(&describe(&unit.source[change.range.clone()], &change.replacement)),
            verdict: mutant_result.verdict,
            reason: mutant_result.reason,
            killed_by: killers.into_iter().collect(),
        };
        module.run_cache().mutants.insert(mutant.id.clone(), change.clone());
        Some((change.file.clone(), mutant))
    };
    Ok(ids.into_iter().zip(&changes).zip(mutant_results).filter_map(mutant).collect())
}

async fn changes_of(session: &Session<'_>) -> Result<Vec<PendingMutant>> {
    let module = session.module;
    let new: Vec<Unit> =
        session.targets.iter().filter(|it| !module.run_cache().changes.contains_key(&it.file)).cloned().collect();
    let listed = if new.is_empty() { Vec::new() } else { module.tools.changes(&new).await? };
    let known = &mut module.run_cache().changes;
    known.extend(new.into_iter().map(|unit| (unit.file, Vec::new())));
    listed.into_iter().for_each(|change| known.entry(change.file.clone()).or_default().push(change));
    Ok(session.targets.iter().flat_map(|unit| known[&unit.file].clone()).collect())
}

/// The coverage item of the tests that run this mutant. Code that runs while its file loads may affect any test that
/// loads the file.
pub fn coverage_item_of(session: &Session, change: &PendingMutant) -> CoverageItem {
    let coverage_item = |name: &str| CoverageItem { file: change.file.clone(), name: name.to_owned() };
    let own = change.anchor.as_deref().map(coverage_item).filter(|it| !session.module.run_cache().at_load.contains(it));
    own.unwrap_or_else(|| coverage_item(LOADED))
}

impl MutantRunner<'_> {
    async fn located(&self, index: usize, change: &PendingMutant) -> Result<(usize, MutantResult)> {
        Ok((index, self.mutant_result(change).await?))
    }

    fn reaching(&self, change: &PendingMutant) -> Vec<TestName> {
        let coverage_item = coverage_item_of(self.session, change);
        self.tests
            .iter()
            .filter(|test| test.reached.contains(&coverage_item))
            .flat_map(|test| self.session.titles(&test.name))
            .collect()
    }

    /// Runs the tests with no mutant. A test that depends on one that was left out would fail on any mutant, which must
    /// not count as a kill.
    async fn control(&self, tests: Vec<TestName>) -> Result<Control> {
        let controls = || lock(&self.controls);
        if let Some(known) = controls().get(&tests) {
            return Ok(known.clone());
        }
        let mut passing = tests.clone();
        let control = loop {
            let start = Instant::now();
            let suite_run = self
                .session
                .run_plan(&Plan { stops_at_a_failure: false, ..self.plan.of_only(passing.clone()) })
                .await?;
            let before = passing.len();
            passing.retain(|test| suite_run.outcomes.get(test).is_some_and(|it| it.failure.is_none()));
            if passing.is_empty() || passing.len() == before {
                break Control { passing, time: start.elapsed(), side_effects: suite_run.side_effects };
            }
        };
        controls().insert(tests, control.clone());
        Ok(control)
    }

    async fn mutant_result(&self, change: &PendingMutant) -> Result<MutantResult> {
        let reaching = self.reaching(change);
        if reaching.is_empty() {
            return Ok(MutantResult::plain(MutantVerdict::Uncovered));
        } else if Instant::now() > self.deadline {
            return Ok(MutantResult::inconclusive(OUT_OF_TIME));
        }
        let Control { passing: mut left, time, side_effects: known } = self.control(reaching).await?;
        let mut mutant_result = MutantResult::inconclusive("its tests do not pass on their own");
        let time_limit = |_: Option<&TestName>| time * SLOWNESS + MARGIN;
        let (mut killers, mut has_crashed) = (Vec::new(), false);
        while !left.is_empty() && (killers.is_empty() || !self.plan.stops_at_a_failure) {
            let plan = Plan { mutant: Some(change), time_limit: &time_limit, ..self.plan.of_only(left.clone()) };
            let suite_run = self.session.run_plan(&plan).await?;
            if let Some(denial) = suite_run.side_effects.iter().find(|it| it.is_denial() && !it.is_among(&known)) {
                return Ok(MutantResult::inconclusive(&denial.reason()));
            }
            // A file that loads without the mutant and raises an error with it fails all its tests.
            let has_failed =
                |test: &&TestName| suite_run.failed().any(|(it, _)| it == *test || *it == test_name(&test.class, ""));
            killers.extend(left.iter().filter(has_failed).cloned());
            let last = suite_run.early_exit.as_ref().and_then(|early_exit| early_exit.test.clone());
            let is_rest = suite_run.early_exit.as_ref().is_some_and(|it| !it.is_timeout)
                && last.as_ref().is_some_and(|it| left.contains(it));
            left.retain(|test| {
                !suite_run.outcomes.contains_key(test) && Some(test) != last.as_ref() && !killers.contains(test)
            });
            has_crashed |= is_rest;
            mutant_result = match &suite_run.early_exit {
                Some(early_exit) if early_exit.is_timeout => MutantResult::inconclusive("timed out"),
                _ if has_crashed => MutantResult::inconclusive("it ended the process"),
                None if left.is_empty() => MutantResult::plain(MutantVerdict::Survived),
                _ => MutantResult::inconclusive("the code does not compile or load with it"),
            };
            if !is_rest {
                break;
            }
        }
        Ok(if killers.is_empty() {
            mutant_result
        } else {
            MutantResult { verdict: MutantVerdict::Killed, reason: None, killers }
        })
    }
}

/// A mutant's id comes from its method, its text, and its index among the mutants that have the same of both.
fn identify(change: &PendingMutant, unit: &Unit, twins: &mut HashMap<String, usize>) -> String {
    let method = unit.methods.iter().rfind(|it| it.lines.range().contains(&change.line));
    let (owner, name) = method.map_or(("", ""), |it| (&it.owner, &it.name));
    let key = [&change.file, owner, name, &change.mutator, &unit.source[change.range.clone()], &change.replacement]
        .join("\n");
    let number = twins.entry(key.clone()).and_modify(|it| *it += 1).or_default();
    files::digest(format!("{key}\n{number}"))[..12].to_owned()
}

/// Where the two are long, it quotes only the part in which they differ.
fn describe(original: &str, replacement: &str) -> String {
    let [one, other] = [original, replacement].map(|it| single_spaced(it).chars().collect::<Vec<_>>());
    let same = one.iter().zip(&other).take_while(|(left, right)| left == right).count();
    let skipped = if one.len().max(other.len()) > QUOTED_CHARS { same.saturating_sub(QUOTED_CHARS / 3) } else { 0 };
    let quote = |text: &[char]| {
        let shown: String = text.iter().skip(skipped).take(QUOTED_CHARS).collect();
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("`{}{shown}{}`", dots(skipped > 0), dots(text.len() > skipped + QUOTED_CHARS))
    };
    if other.is_empty() {
        format!("removed {}", quote(&one))
    } else {
        format!("replaced {} with {}", quote(&one), quote(&other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_shows_the_change_however_long_its_code_is() {
        assert_eq!(describe("a <\n  b", "a <= b"), "replaced `a < b` with `a <= b`");
        let start = "é".repeat(80);
        let shown = "é".repeat(18);
        assert_eq!(
            describe(&format!("{start}, 1)"), &format!("{start}, 2)")),
            format!("replaced `…{shown}, 1)` with `…{shown}, 2)`")
        );
    }
}
