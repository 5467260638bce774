//! Has Stryker try all mutants, in the copy. Its runners keep the framework loaded from one to the next.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use antigen_base::paths::file_in;
use antigen_base::{Error, Result, files, pattern};
use antigen_events::{MutantVerdict, TestName};
use antigen_process::program::finish;
use antigen_sandbox::copy;
use serde::Deserialize;
use serde_json::json;

use super::{Framework, NodeTools};
use antigen_scripts::Copy;

use antigen_scripts::OUT_OF_TIME;
use antigen_scripts::{MutantResult, Plan};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    files: HashMap<String, Mutated>,
    #[serde(default)]
    test_files: HashMap<String, Tests>,
}

#[derive(Deserialize)]
struct Mutated {
    mutants: Vec<Tried>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tried {
    mutator_name: String,
    replacement: String,
    location: Span,
    status: String,
    #[serde(default)]
    killed_by: Vec<String>,
}

#[derive(Deserialize)]
struct Span {
    start: Point,
    end: Point,
}

#[derive(Deserialize)]
struct Point {
    line: u32,
    column: u32,
}

#[derive(Deserialize)]
struct Tests {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    id: String,
    name: String,
}

impl NodeTools {
    /// A runner imports its framework, so it is copied to where the project's own is the nearest.
    fn runner(&self) -> Result<PathBuf> {
        let (name, packages) = (self.framework.name(), self.work_dir.scratch.join("stryker/node_modules"));
        let (installed, runner) = (self.measuring.join("node_modules"), format!("@stryker-mutator/{name}-runner"));
        if !packages.is_dir() {
            for file in files::list(&installed.join(&runner))? {
                files::write(&packages.join(&runner).join(&file), files::read(&installed.join(&runner).join(&file))?)?;
            }
            let linked = copy::link(&self.package(name).unwrap_or_default(), &packages.join(name));
            linked
                .and_then(|()| copy::link_packages(&installed, &packages, &packages, &packages))
                .map_err(|it| Error::io("link", &installed, &it))?;
        }
        Ok(packages.join(runner).join("dist/src/index.js"))
    }

    pub(super) async fn run_stryker(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<HashMap<String, MutantResult>> {
        let settings = &self.work_dir.settings;
        // Stryker runs every test file that it finds.
        let mut overlay = self.hooked(plan);
        overlay.iter_mut().filter(|(file, _)| !plan.files.contains(file)).for_each(|(_, text)| *text = None);
        copy.show(overlay)?;
        let inner = |file: &str| file[self.work_dir.folder.len()..].trim_start_matches('/').to_owned();
        let glob = |file: &str| pattern!(r"[\[\](){}*?!+@]").replace_all(&inner(file), "[$0]").into_owned();
        let (config, report) = (copy.beside("stryker.json"), copy.beside("mutation.json"));
        let own_config = self.script.values(&["--config", "-c"]).next();
        let mut options = json!({
            "testRunner": self.framework.name(),
            "plugins": [self.runner()?],
            "mutate": plan.targets.iter().map(|unit| glob(&unit.file)).collect::<Vec<_>>(),
            "inPlace": true,
            "tempDirName": copy.beside("stryker"),
            "coverageAnalysis": "perTest",
            "disableBail": !plan.stops_at_a_failure,
            "concurrency": settings.jobs,
            "dryRunTimeoutMinutes": settings.test_timeout.as_secs_f64() / 60.0,
            "reporters": ["json"],
            "jsonReporter": {"fileName": report},
            "allowConsoleColors": false,
            "logLevel": "warn",
        });
        match self.framework {
            Framework::Mocha => {
                let mut mocha = json!({"spec": plan.files.iter().map(|file| glob(file)).collect::<Vec<_>>()});
                let required: Vec<&str> = self.script.values(&["--require", "-r"]).collect();
                let given = [
                    ("require", json!(required)),
                    ("config", json!(own_config)),
                    ("ui", json!(self.script.values(&["--ui"]).next())),
                ];
                given
                    .into_iter()
                    .filter(|(_, it)| !it.is_null() && *it != json!([]))
                    .for_each(|(key, it)| mocha[key] = it);
                options["mochaOptions"] = mocha;
            }
            other => own_config.into_iter().for_each(|file| options[other.name()] = json!({"configFile": file})),
        }
        files::write(&config, options.to_string())?;
        let _ = fs::remove_file(&report);
        let mut command = self.node(copy)?;
        command.arg(self.measuring.join("node_modules/@stryker-mutator/core/bin/stryker.js")).arg("run").arg(config);
        antigen_scripts::write_plan(&mut command, copy, plan, None)?;
        copy.sandbox.confine(&mut command)?;
        let ended = finish(command, settings.mutation_timeout).await?;
        let Some(report) = fs::read(&report).ok().and_then(|it| serde_json::from_slice::<Report>(&it).ok()) else {
            let said = ended
                .output
                .lines()
                .filter(|line| !line.trim_start().starts_with("at "))
                .collect::<Vec<_>>()
                .join("\n");
            let cause = if ended.status.is_none() {
                format!("Some were {OUT_OF_TIME}.")
            } else {
                settings.secrets.mask(&copy.tidy(&said))
            };
            return Err(Error::unavailable(format!("Stryker could not try the mutants\n{cause}"))
                .hint("Choose fewer files with --target, or measure coverage alone with --tier light."));
        };
        Ok(self.mutant_results(report, plan))
    }

    fn mutant_results(&self, report: Report, plan: &Plan) -> HashMap<String, MutantResult> {
        let whole = |file: &str| file_in(&self.work_dir.folder, &file.replace('\\', "/"));
        // Stryker joins a test's titles with spaces, and Mocha's runner may not know its file.
        let spaced = |title: &str| title.replace(" > ", " ").trim().to_owned();
        let mut by_name: HashMap<String, Vec<&TestName>> = HashMap::new();
        plan.only.iter().flatten().for_each(|test| by_name.entry(spaced(&test.method)).or_default().push(test));
        let mut tests: HashMap<&str, Vec<TestName>> = HashMap::new();
        for (file, test) in
            report.test_files.iter().flat_map(|(file, it)| it.tests.iter().map(move |test| (file, test)))
        {
            let named = by_name.get(&spaced(&test.name)).into_iter().flatten();
            tests.insert(
                &test.id,
                named.filter(|it| file.is_empty() || it.class == whole(file)).map(|it| (*it).clone()).collect(),
            );
        }
        let mut mutant_results = HashMap::new();
        for (file, mutant) in
            report.files.iter().flat_map(|(file, it)| it.mutants.iter().map(move |mutant| (file, mutant)))
        {
            let killers: Vec<TestName> =
                mutant.killed_by.iter().filter_map(|id| tests.get(id.as_str())).flatten().cloned().collect();
            let mutant_result = match mutant.status.as_str() {
                "Killed" if !killers.is_empty() => {
                    MutantResult { verdict: MutantVerdict::Killed, reason: None, killers }
                }
                "Survived" => MutantResult::plain(MutantVerdict::Survived),
                "NoCoverage" => MutantResult::plain(MutantVerdict::Uncovered),
                "Timeout" => MutantResult::inconclusive("timed out"),
                _ => MutantResult::inconclusive("it broke the run outside any test"),
            };
            let Span { start, end } = &mutant.location;
            let path = format!("{}:{}-{}:{}", start.line, start.column, end.line, end.column);
            mutant_results.insert(
                [&whole(file), &path, &mutant.mutator_name, &mutant.replacement].map(String::as_str).join(" "),
                mutant_result,
            );
        }
        mutant_results
    }
}
