//! Runs a session for the mutation judge: with coverage, or with mutants.

use std::time::Instant;

use antigen_base::{Error, Result};
use antigen_events::{MeasuredFile, Mutant, TestName};
use antigen_runner::units::{Build, Order, Run, TIME_ON_A_MUTANT, TestRun, Trial};
use antigen_syntax::{Member, disabled};
use async_trait::async_trait;

use crate::mutation;
use crate::session::Session;
use crate::tools::Plan;

#[async_trait]
impl Build for Session<'_> {
    async fn run(&self, order: Order<'_>) -> Result<Run> {
        let time_limit = |test: Option<&TestName>| self.time_limit(test);
        let left_out: Vec<TestName> = match order {
            Order::Usual { except } => except.iter().flat_map(|test| self.titles(test)).collect(),
            Order::Apart(_) | Order::Watched(_) => self.broken_files(),
        };
        let tests = self.overlay(&left_out);
        let usual = Plan { targets: self.targets, except: left_out, ..self.plan(&tests, &time_limit) };
        let plan = match order {
            Order::Usual { .. } => usual,
            Order::Watched([]) => {
                Plan { files: self.changed.clone(), only: Some(Vec::new()), watches_home: true, ..usual }
            }
            Order::Apart(tests) | Order::Watched(tests) => {
                let watches_home = matches!(order, Order::Watched(_));
                Plan {
                    is_apart: true,
                    watches_home,
                    ..usual.of_only(tests.iter().flat_map(|it| self.titles(&it.name)).collect())
                }
            }
        };
        let has_tests = |file: &&String| {
            self.parsed[*file].tests().any(|it| disabled::reason(it).is_none())
                && self.module.tools.serves(file, self.targets)
        };
        let is_first = plan.only.is_none() && plan.except.is_empty() && self.changed.is_empty();
        let expected = plan.files.iter().find(has_tests).filter(|_| is_first).cloned();
        let run = self.gather(self.complete(plan).await?);
        if let Some(file) = expected.filter(|_| run.tests.is_empty()) {
            return Err(Error::unavailable(format!("No test was run, though {file} holds some")).hint(
                "Check that the project's test settings include that file, and that its tests are not all skipped.",
            ));
        }
        Ok(run)
    }

    async fn mutate(&self, trial: Trial<'_>) -> Result<Vec<(String, Mutant)>> {
        let limit = self.module.work_dir.settings.mutation_timeout;
        mutation::try_all(self, trial, Instant::now() + limit).await
    }

    fn member(&self, test: &TestName) -> Option<&Member> {
        self.parsed.get(&test.class)?.test_titled(&test.method)
    }

    async fn mutants_reached_by(&self, test: &TestRun, file: &MeasuredFile) -> Result<Vec<Mutant>> {
        let is_reached = |mutant: &&Mutant| {
            let change = self.module.run_cache().mutants.get(&mutant.id).cloned();
            change.is_some_and(|change| test.reached.contains(&mutation::coverage_item_of(self, &change)))
        };
        Ok(file.mutants.iter().filter(is_reached).cloned().collect())
    }

    async fn passes_on(&self, test: &TestRun, mutant: &Mutant) -> Result<bool> {
        let Some(change) = self.module.run_cache().mutants.get(&mutant.id).cloned() else { return Ok(false) };
        let (tests, time_limit) = (self.overlay(&self.broken_files()), |_: Option<&TestName>| TIME_ON_A_MUTANT);
        let plan = Plan { mutant: Some(&change), ..self.plan(&tests, &time_limit).of_only(self.titles(&test.name)) };
        let suite_run = self.run_plan(&plan).await?;
        Ok(suite_run.early_exit.is_none() && !suite_run.outcomes.is_empty() && suite_run.failed().next().is_none())
    }
}
