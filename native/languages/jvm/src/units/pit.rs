//! Has PIT try its mutants, which live only in its own JVMs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result, files};
use antigen_events::{Events, Mutant, MutantVerdict, Progress, TestName};
use antigen_process::ProcessTree;
use antigen_runner::units::{Module, TestRun, Trial};
use roxmltree::{Document, Node};

use crate::units::class_graph::Weight;
use crate::units::module_state::PreparedModule;
use crate::units::session::JvmBuild;
use crate::units::text;
use crate::{argument_file, path_list, quick_loading_options, survives_as_utf8};

const MAIN_CLASS: &str = "org.pitest.mutationtest.commandline.MutationCoverageReport";
const ID_START: &str = "[engine:";

impl JvmBuild<'_> {
    /// A mutant comes once for each suite that has some of the tests.
    pub async fn run_pit(&self, trial: Trial<'_>) -> Result<Vec<(String, Mutant)>> {
        let Trial { tests, known, settled, .. } = trial;
        if self.target_classes().next().is_none() {
            return Ok(Vec::new());
        }
        let (made, mut mutants) = (self.compiler_made().await?, Vec::new());
        let locations: BTreeSet<Option<usize>> =
            if tests.is_empty() { [None].into() } else { tests.iter().map(|test| self.suite_of(test)).collect() };
        for location in locations {
            let own: Vec<&TestRun> = tests.iter().copied().filter(|test| self.suite_of(test) == location).collect();
            let classes: Vec<&str> = self.target_classes().map(|class| class.name.as_str()).collect();
            let mut groups = vec![&classes[..]];
            while let Some(group) = groups.pop() {
                let started = std::time::Instant::now();
                let report = self.report(location, group, Trial { tests: &own, ..trial }).await?;
                tracing::debug!("PIT took {:?} with {} tests", started.elapsed(), own.len());
                let mut found = self.read(&report, &own, &made)?;
                found.retain(|(_, mutant)| !settled.contains(&mutant.id));
                // PIT cannot say which mutant the sandbox stopped. Halving finds its class, whose mutants then run alone.
                if self.prepared.work_dir.plain.take_side_effects().iter().any(|it| !it.is_among(known)) {
                    if group.len() > 1 {
                        groups.extend(group.chunks(group.len().div_ceil(2)));
                        continue;
                    }
                    for (file, mutant) in found.iter_mut().filter(|(_, it)| it.verdict != MutantVerdict::Uncovered) {
                        self.judge_alone(file, mutant, &own, known).await?;
                    }
                }
                mutants.extend(found);
            }
        }
        self.save_locations()?;
        self.retry_code_that_runs_once(&mut mutants, tests, known).await?;
        Ok(mutants)
    }

    /// The locations in Kotlin's methods that nobody wrote, each as a class, a method and a number.
    async fn compiler_made(&self) -> Result<HashSet<String>> {
        let files: Vec<String> = self
            .target_classes()
            .filter(|class| class.source.ends_with(".kt"))
            .map(|class| class.file.clone())
            .collect();
        let methods = self.prepared.tool_jvm.ask("made", files).await?;
        Ok(methods
            .iter()
            .flat_map(|it| it[2].split_whitespace().map(|location| format!("{} {} {location}", it[0], it[1])))
            .collect())
    }

    async fn report(
        &self,
        index: Option<usize>,
        classes: &[&str],
        Trial { tests, every_killer, settled, .. }: Trial<'_>,
    ) -> Result<String> {
        let (PreparedModule { tool_jvm, work_dir, .. }, settings) = (self.prepared, &self.module.settings);
        let (suite, folder) = (index.map(|index| &self.prepared.suites[index]), work_dir.path("pit"));
        let (facts, main) = (suite.unwrap_or(&self.prepared.facts), &self.prepared.facts.code.classes);
        files::clear(&folder)?;
        let mut class_path: Vec<PathBuf> = match index {
            Some(index) => {
                [self.class_path(index).await?, vec![tool_jvm.tool("pitest-junit5-plugin")?.clone()]].concat()
            }
            None => main.iter().chain(&facts.runtime_classpath).filter(|it| it.exists()).cloned().collect(),
        };
        class_path.extend([tool_jvm.tool("pitest")?.clone(), tool_jvm.pit_plugins()]);
        let (class_path_file, chosen) = (folder.join("classpath.txt"), folder.join("chosen.txt"));
        files::write(&class_path_file, class_path.iter().map(|entry| text(entry) + "\n").collect::<String>())?;
        files::write(&chosen, tests.iter().map(|test| format!("{}\n", test.id)).collect::<String>())?;
        let settled: String =
            settled.iter().filter_map(|id| Some(self.locations().get(id)?.join(" ") + "\n")).collect();
        let generated = self.target_classes().flat_map(|class| {
            let unit = self.targets[&class.source];
            let lines = (1..=unit.source.lines().count() as u32).filter(|line| self.is_generated(&unit.file, *line));
            lines.map(|line| format!("{}:{line}\n", class.name))
        });
        files::write(&folder.join("settled.txt"), settled + &generated.collect::<String>())?;
        let for_plugins = format!("-Dantigen.pit={}", folder.display());

        let mut options = self.jvm_options(facts);
        options.extend(work_dir.plain.sandbox.jvm_options());
        options.extend([format!("-Dantigen.chosen={}", chosen.display()), for_plugins.clone()]);
        require_readable(class_path.iter().chain([&folder]))?;
        let minions = argument_file(&[quick_loading_options(&options), options].concat())?;
        let commas = |names: BTreeSet<&str>| names.into_iter().collect::<Vec<_>>().join(",");
        let test_classes =
            tests.iter().filter_map(|test| test.name.class.split('$').next()).chain(tests.is_empty().then_some("-"));
        let pit = [
            ("reportDir", text(&folder)),
            ("sourceDirs", text(&folder)),
            ("classPathFile", text(class_path_file)),
            ("mutableCodePaths", main.iter().map(text).collect::<Vec<_>>().join(",")),
            ("targetClasses", commas(classes.iter().copied().collect())),
            ("targetTests", commas(test_classes.collect())),
            ("mutators", if settings.has_strong_mutants { "STRONGER" } else { "DEFAULTS" }.to_owned()),
            ("mutationEngine", "antigen".to_owned()),
            ("fullMutationMatrix", every_killer.to_string()),
            ("threads", settings.jobs.to_string()),
            ("jvmArgs", format!("@{}", minions.path().display())),
            ("outputFormats", "XML".to_owned()),
            ("outputEncoding", "UTF-8".to_owned()),
            ("includeLaunchClasspath", "false".to_owned()),
            ("failWhenNoMutations", "false".to_owned()),
            // A test that passes on the module path may fail on PIT's class path.
            ("skipFailingTests", index.is_some_and(|it| self.prepared.module_paths[it].is_some()).to_string()),
            ("verbosity", "NO_SPINNER".to_owned()),
        ];
        let is_its_own = |jar: &&PathBuf| {
            !text(jar.file_name().unwrap_or_default()).starts_with("kotlin")
                && (suite.is_some() || !text(jar).contains("junit5-plugin"))
        };
        // It reads the file of the class path in the default encoding.
        let own = path_list(tool_jvm.tools.iter().filter(is_its_own).chain([&tool_jvm.pit_plugins()]));
        // An application that one test starts would keep the effects of a mutant for the next class's.
        let is_plain = |test: &&TestRun| self.graph.weight(&test.name.class.replace('.', "/")) == Weight::Plain;
        let shares = format!("-Dantigen.pit.shares={}", self.module.is_application() && tests.iter().all(is_plain));
        let launch = ["-Dfile.encoding=UTF-8", &for_plugins, &shares, "-cp", &own, MAIN_CLASS].map(String::from);
        let (mut command, _arguments) = tool_jvm.jdk.java(
            &[
                quick_loading_options(&[]),
                work_dir.plain.sandbox.jvm_options().into(),
                launch.into(),
                pit.map(|(name, value)| format!("--{name}={value}")).into(),
            ]
            .concat(),
        )?;

        work_dir.copy.update()?;
        command.current_dir(work_dir.copy.path_of(&facts.working_dir)).envs(work_dir.environment(facts));
        work_dir.plain.confine(&mut command)?;
        let mut process =
            ProcessTree::spawn(command).map_err(|cause| Error::io("start", &tool_jvm.jdk.tool("java"), &cause))?;
        let ended = tokio::select! {
            ended = tokio::time::timeout(settings.mutation_timeout, process.wait()) => ended,
            never = show_progress(&folder, &settings.events) => match never {},
        };
        match ended {
            // It writes no report where there is nothing to mutate.
            Ok(Ok(status)) if status.success() => {
                Ok(std::fs::read_to_string(folder.join("mutations.xml")).unwrap_or("<none/>".to_owned()))
            }
            Ok(_) => Err(Error::unavailable(format!(
                "PIT failed on {}\n{}",
                self.module.name(),
                process.output().await
            ))
            .hint("Leave out the tests or the code that it names, with --tests or --exclude, or use --tier light.")),
            Err(_) => Err(Error::unavailable(format!(
                "The mutants of {} took longer than {:?}",
                self.module.name(),
                settings.mutation_timeout
            ))
            .hint("Raise timeouts.metatest in antigen.yml or --timeout-metatest, or choose less with --target.")),
        }
    }

    fn read(&self, report: &str, tests: &[&TestRun], made: &HashSet<String>) -> Result<Vec<(String, Mutant)>> {
        let document = Document::parse(report).map_err(|cause| {
            Error::unavailable(format!("Cannot read PIT's report: {cause}")).hint("Run again, or use --tier light.")
        })?;
        let files: HashMap<&str, &str> = self
            .target_classes()
            .map(|class| (class.name.as_str(), self.targets[&class.source].file.as_str()))
            .collect();
        let mut nodes: Vec<Node> = document.descendants().filter(|node| node.has_tag_name("mutation")).collect();
        nodes.sort_by_cached_key(|node| field(*node, "index").parse::<u32>().ok());
        let (mut counts, mut mutants) = (HashMap::<String, usize>::new(), Vec::new());
        for node in nodes {
            let [class, method, descriptor, index, mutator] =
                ["mutatedClass", "mutatedMethod", "methodDescription", "index", "mutator"]
                    .map(|name| field(node, name));
            let Some(file) =
                files.get(class).filter(|_| !made.contains(&format!("{class} {method}{descriptor} {index}")))
            else {
                continue;
            };
            if self.is_generated(file, field(node, "lineNumber").parse().unwrap_or(0)) {
                continue;
            }
            let location = [class, method, descriptor, index, mutator].map(str::to_owned);
            let mutator = mutator.rsplit('.').next().unwrap_or_default().replace("Mutator", "");
            let kind = format!("{class}.{method}{descriptor} {mutator}");
            let number = counts.entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1);
            let killed_by = killers(&format!("{}{}", field(node, "killingTest"), field(node, "killingTests")), tests);
            let (verdict, reason) = match node.attribute("status").unwrap_or_default() {
                "NON_VIABLE" => continue,
                "KILLED" if killed_by.is_empty() => {
                    (MutantVerdict::Inconclusive, Some("a test failed that does not count"))
                }
                "KILLED" => (MutantVerdict::Killed, None),
                "SURVIVED" => (MutantVerdict::Survived, None),
                "NO_COVERAGE" => (MutantVerdict::Uncovered, None),
                "TIMED_OUT" => (MutantVerdict::Inconclusive, Some("it timed out")),
                "MEMORY_ERROR" => (MutantVerdict::Inconclusive, Some("it ran out of memory")),
                _ => (MutantVerdict::Inconclusive, Some("its JVM crashed")),
            };
            let mutant = Mutant {
                id: format!("{kind} {number}"),
                line: field(node, "lineNumber").parse().unwrap_or(0),
                mutator,
                description: field(node, "description").split(" for ").next().unwrap_or_default().to_owned(),
                verdict,
                reason: reason.map(str::to_owned),
                killed_by: if verdict == MutantVerdict::Killed { killed_by } else { Vec::new() },
            };
            self.locations().insert(mutant.id.clone(), location);
            mutants.push(((*file).to_owned(), mutant));
        }
        Ok(mutants)
    }
}

/// Antigen's plugins count the mutants in the lengths of two files.
async fn show_progress(folder: &Path, events: &Events) -> Infallible {
    let count = |name: &str| std::fs::metadata(folder.join(name)).map_or(0, |it| it.len() as usize);
    let mut progress = None;
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if let Some(done) = count("started").checked_sub(1) {
            progress.get_or_insert_with(|| Progress::start(events, "mutants")).report(done, count("planned").max(1));
        }
    }
}

/// PIT hands its JVMs their paths in UTF-8, and on Windows `java` reads them in the system's code page.
fn require_readable<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let Some(path) = paths.map(text).find(|path| !survives_as_utf8(path)) else { return Ok(()) };
    Err(Error::unavailable(format!("PIT cannot use {path}: on Windows its paths must be ASCII"))
        .hint("Move that folder, switch Windows' system locale to UTF-8, or use --tier light."))
}

fn field<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    node.descendants().find(|it| it.has_tag_name(name)).and_then(|it| it.text()).unwrap_or_default()
}

/// PIT names a test by its class and its id, which may be that of one invocation, or of a class whose set-up failed.
fn killers(listed: &str, tests: &[&TestRun]) -> Vec<TestName> {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let ids =
        listed.split(ID_START).skip(1).filter_map(|rest| Some(format!("{ID_START}{}", &rest[..=rest.rfind(']')?])));
    let found = ids.filter_map(|id| tests.iter().find(|test| is_within(&id, &test.id) || is_within(&test.id, &id)));
    found.map(|test| test.name.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}
