//! Tries one mutant in a JVM of its own, where PIT's verdict cannot be trusted.

use std::collections::{HashMap, HashSet};
use std::sync::MutexGuard;

use antigen_base::{Result, files};
use antigen_events::{Mutant, MutantVerdict};
use antigen_runner::units::{FailureKind, Order, Run, SideEffect, TestRun};

use crate::path_list;
use crate::units::module_state::MutantLocation;
use crate::units::session::JvmBuild;
use crate::units::text;
use antigen_base::lock;

impl JvmBuild<'_> {
    /// By id. Those of a file whose verdicts come from an earlier run were saved by that run.
    pub fn locations(&self) -> MutexGuard<'_, HashMap<String, MutantLocation>> {
        let mut known = lock(&self.prepared.mutants);
        if known.is_empty() {
            let saved = self.targets.keys().filter_map(|source| std::fs::read(self.locations_file(source)).ok());
            known.extend(saved.filter_map(|it| serde_json::from_slice::<HashMap<_, _>>(&it).ok()).flatten());
        }
        known
    }

    pub fn save_locations(&self) -> Result<()> {
        let known = self.locations();
        for source in self.targets.keys() {
            let is_own = |class: &String| self.target_classes().any(|it| it.name == *class && it.source == *source);
            let own: HashMap<_, _> = known.iter().filter(|(_, location)| is_own(&location[0])).collect();
            files::write(&self.locations_file(source), serde_json::to_vec(&own).unwrap_or_default())?;
        }
        Ok(())
    }

    /// The run holds no coverage. It holds no test if the mutant cannot be made.
    pub async fn run_on(&self, mutant: &Mutant, tests: &[&TestRun]) -> Result<Run> {
        let (facts, folder) = (&self.prepared.facts, self.module.work.join("mutant"));
        let Some(path) = self.locations().get(&mutant.id).cloned() else { return Ok(Run::default()) };
        files::clear(&folder)?;
        let class_path = path_list(facts.code.classes.iter().chain(&facts.runtime_classpath));
        if self.prepared.tool_jvm.ask("mutant", [class_path, text(&folder)].into_iter().chain(path)).await?.is_empty() {
            return Ok(Run::default());
        }
        let (results, side_effects) = self.run_suites(Order::Apart(tests), Some(&folder), None).await?;
        Ok(Run { tests: results.into_iter().map(|(test, _)| test).collect(), files: Vec::new(), side_effects })
    }

    /// Replaces the verdict of a mutant in `file` with that of a new JVM.
    pub async fn judge_alone(
        &self,
        file: &str,
        mutant: &mut Mutant,
        tests: &[&TestRun],
        known: &[SideEffect],
    ) -> Result<()> {
        let is_chosen = |test: &&TestRun| match mutant.verdict {
            MutantVerdict::Killed => mutant.killed_by.contains(&test.name),
            _ => test.reached.iter().any(|coverage_item| coverage_item.file == file),
        };
        let tests: Vec<&TestRun> = tests.iter().copied().filter(is_chosen).collect();
        if tests.is_empty() {
            return Ok(());
        }
        let run = self.run_on(mutant, &tests).await?;
        let failed = || run.tests.iter().filter(|test| test.failure.is_some());
        let is_verdict =
            |test: &&TestRun| !matches!(test.failure_kind(), Some(FailureKind::Crash | FailureKind::Blocked));
        // A class whose set-up fails stands for all its tests.
        let fails = |test: &&&TestRun| {
            failed()
                .filter(is_verdict)
                .any(|it| it.name.class == test.name.class && (it.name.method.is_empty() || it.name == test.name))
        };
        let killers: Vec<_> = tests.iter().filter(fails).map(|test| test.name.clone()).collect();
        let denial = run.side_effects.iter().find(|it| it.is_denial() && !it.is_among(known));
        (mutant.verdict, mutant.reason, mutant.killed_by) = match (denial, failed().next()) {
            (Some(denial), _) => (MutantVerdict::Inconclusive, Some(denial.reason()), Vec::new()),
            _ if !killers.is_empty() => (MutantVerdict::Killed, None, killers),
            (_, Some(_)) => {
                (MutantVerdict::Inconclusive, Some("it timed out, or ended its JVM".to_owned()), Vec::new())
            }
            _ => return Ok(()),
        };
        Ok(())
    }

    /// PIT puts a mutant into classes that are initialized already, and runs a shared set-up for one test only.
    /// So a mutant in code that runs once may seem to survive, although the tests would fail on it.
    pub async fn retry_code_that_runs_once(
        &self,
        mutants: &mut [(String, Mutant)],
        tests: &[&TestRun],
        known: &[SideEffect],
    ) -> Result<()> {
        let tests_classes = self.prepared.suites.iter().flat_map(|suite| self.test_classes(suite));
        let folders = self.prepared.facts.code.classes.iter().cloned().chain(tests_classes).filter(|it| it.is_dir());
        let folders: Vec<String> = folders.map(text).collect();
        let initializing: HashSet<String> =
            self.prepared.tool_jvm.ask("initializing", folders).await?.concat().into_iter().collect();
        for (file, mutant) in mutants.iter_mut().filter(|(_, it)| it.verdict == MutantVerdict::Survived) {
            let method = self.locations().get(&mutant.id).map(|it| format!("{} {}{}", it[0], it[1], it[2]));
            let is_shared = lock(&self.prepared.shared_lines).contains(&(file.clone(), mutant.line));
            if is_shared || method.is_some_and(|it| initializing.contains(&it)) {
                self.judge_alone(file, mutant, tests, known).await?;
            }
        }
        Ok(())
    }
}
