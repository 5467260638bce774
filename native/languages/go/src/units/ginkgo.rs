//! Ginkgo runs all of a package's specs from one Go test. Here each spec is a test of its own.

use std::fs;
use std::path::Path;
use std::time::Duration;

use antigen_base::Result;
use antigen_base::paths::{file_in, name_of};
use antigen_events::TestName;
use antigen_process::program::Ended;
use antigen_runner::units::{Failure, FailureKind};
use antigen_scripts::{EarlyExit, SuiteRun, test_name};
use serde::Deserialize;

use super::Binary;

#[derive(Debug, Clone)]
pub struct Test {
    pub name: TestName,
    /// The line of a spec. `None` for a function.
    pub spec: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    spec_reports: Option<Vec<Spec>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Spec {
    container_hierarchy_texts: Option<Vec<String>>,
    leaf_node_type: String,
    leaf_node_text: String,
    leaf_node_location: Location,
    state: String,
    failure: Option<GoError>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase", default)]
struct GoError {
    message: String,
    forwarded_panic: String,
    location: Location,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase", default)]
struct Location {
    file_name: String,
    line_number: u32,
}

impl Spec {
    fn name(&self, folder: &str) -> TestName {
        let titles: Vec<&str> =
            self.container_hierarchy_texts.iter().flatten().chain([&self.leaf_node_text]).map(String::as_str).collect();
        let file = self.leaf_node_location.file_name.rsplit(['/', '\\']).next().unwrap_or_default();
        test_name(&file_in(folder, file), &titles.join(" > "))
    }
}

impl Binary<'_> {
    /// The function that hands over to Ginkgo.
    fn suite(&self) -> Option<&str> {
        let runs_specs = |name: &TestName| {
            let text = self.plan.tests[&name.class].as_deref().unwrap_or_default();
            let body = text.split(&format!("func {}(", name.method)).nth(1).and_then(|rest| rest.split("\n}").next());
            body.is_some_and(|body| body.contains("RunSpecs("))
        };
        self.functions.values().find(|name| runs_specs(name)).map(|name| name.method.as_str())
    }

    /// Those that the plan wants.
    pub(super) async fn tests(&self) -> Result<Vec<Test>> {
        let suite = self.suite();
        let functions = self.functions.values().filter(|name| Some(name.method.as_str()) != suite);
        let mut tests: Vec<Test> = functions.map(|name| Test { name: name.clone(), spec: None }).collect();
        if suite.is_some() {
            let (specs, _) =
                self.report(vec!["-ginkgo.dry-run".to_owned()], None, (self.plan.time_limit)(None)).await?;
            let specs = specs.iter().filter(|spec| spec.leaf_node_type == "It" && spec.state == "passed");
            tests.extend(
                specs.map(|it| Test { name: it.name(self.folder), spec: Some(it.leaf_node_location.line_number) }),
            );
        }
        tests.retain(|test| self.plan.admits(&test.name) && self.plan.files.contains(&test.name.class));
        Ok(tests)
    }

    async fn report(
        &self,
        mut arguments: Vec<String>,
        profile: Option<&Path>,
        limit: Duration,
    ) -> Result<(Vec<Spec>, Ended)> {
        let path = self.copy.beside("ginkgo.json");
        let _ = fs::remove_file(&path);
        arguments.push(format!("-test.run=^{}$", self.suite().unwrap_or_default()));
        arguments.extend([format!("-ginkgo.json-report={}", path.display()), "-ginkgo.seed=1".to_owned()]);
        let ended = self.launch(&arguments, profile, limit).await?;
        let reports: Vec<Report> =
            fs::read(&path).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
        Ok((reports.into_iter().flat_map(|it| it.spec_reports.unwrap_or_default()).collect(), ended))
    }

    pub(super) async fn run_specs(&self, tests: &[&Test], profile: Option<&Path>, limit: Duration) -> Result<SuiteRun> {
        let focus = |test: &&Test| {
            let name = regex::escape(name_of(&test.name.class));
            format!(r"-ginkgo.focus-file=(^|[/\\]){name}$:{}", test.spec.unwrap_or(0))
        };
        let (specs, ended) = self.report(tests.iter().map(focus).collect(), profile, limit).await?;
        let mut suite_run = SuiteRun::default();
        for spec in &specs {
            // A suite's own set-up fails all its specs.
            let own = tests.iter().filter(|test| spec.leaf_node_type != "It" || test.name == spec.name(self.folder));
            for test in own {
                match &spec.failure {
                    Some(it) if ["failed", "panicked"].contains(&&*spec.state) => {
                        let text = format!(
                            "{} {}\n at {}:{}",
                            it.message, it.forwarded_panic, it.location.file_name, it.location.line_number
                        );
                        suite_run.fail(test.name.clone(), Failure::read(FailureKind::Check, &text, &test.name.class));
                    }
                    _ if spec.state == "passed" && spec.leaf_node_type == "It" => {
                        _ = suite_run.outcomes.entry(test.name.clone()).or_default()
                    }
                    _ => {}
                }
            }
        }
        if specs.is_empty() {
            let cause =
                if ended.status.is_none() { format!("It did not end within {limit:.0?}") } else { ended.output };
            suite_run.early_exit = Some(EarlyExit { test: None, cause, is_timeout: ended.status.is_none() });
        }
        Ok(suite_run)
    }
}
