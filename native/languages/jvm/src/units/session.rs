//! Runs a module's tests, each time in a new JVM, with JaCoCo's agent.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use antigen_base::{Error, Result, Suite, files, lock, pattern};
use antigen_events::unit::Unit;
use antigen_events::{CoverageItem, CoveredLine, MeasuredFile, Mutant, Tally, TestName};
use antigen_runner::Child;
use antigen_runner::units::{
    Build, Failure, FailureKind, Module, Order, Run, SideEffect, TIME_ON_A_MUTANT, TestRun, TestSandbox, Trial,
};
use antigen_syntax::{Member, TestFile};
use async_trait::async_trait;
use tokio::time::Instant;

use crate::units::class_graph::ClassGraph;
use crate::units::module_state::{Class, JvmModule, PreparedModule, source_key};
use crate::units::text;
use crate::units::work_dir::start_jvm;
use crate::{Facts, path_list};

/// The folder of JaCoCo's files.
pub const DUMPS: &str = "coverage";

pub struct JvmBuild<'a> {
    pub module: &'a JvmModule,
    pub prepared: &'a PreparedModule,
    /// By their source keys.
    pub targets: BTreeMap<String, &'a Unit>,
    /// Of the files that an author has written or added to.
    classes: PathBuf,
    /// The digest of each member that an author wrote.
    revisions: BTreeMap<TestName, String>,
    /// The files that an author has written or added to.
    pub written: Vec<TestFile>,
    pub graph: ClassGraph,
    /// The digest of what each test class can reach, with or without itself.
    pub reaches: Mutex<HashMap<(String, bool), String>>,
}

/// A test's result, with the name of its JaCoCo file.
pub type TestResult = (TestRun, String);

impl<'a> JvmBuild<'a> {
    pub fn new(
        module: &'a JvmModule,
        prepared: &'a PreparedModule,
        targets: &'a [Unit],
        suite: &Suite,
        classes: PathBuf,
    ) -> Result<Self> {
        let (mut revisions, mut all_written) = (BTreeMap::new(), Vec::new());
        for test_location in targets.iter().map(|unit| module.test_location(unit)) {
            let written = suite
                .files
                .get(&test_location.file)
                .and_then(|source| TestFile::parse(test_location.language, source, &test_location.class));
            let is_new =
                |key: &String| test_location.existing.iter().flat_map(|it| &it.members).all(|own| own.key != *key);
            let new = written.iter().flat_map(TestFile::tests).filter(|test| is_new(&test.key));
            revisions.extend(new.map(|test| (test_location.name_of(&test.name), files::digest(&test.code.text))));
            all_written.extend(written);
        }
        let tests: Vec<PathBuf> =
            [&classes].into_iter().chain(prepared.suites.iter().flat_map(|it| &it.test_classes)).cloned().collect();
        let folders = prepared.suites.iter().flat_map(|it| &it.runtime_classpath).chain(&module.sibling_classes);
        let others: BTreeSet<PathBuf> =
            prepared.facts.code.classes.iter().chain(folders).filter(|it| it.is_dir()).cloned().collect();
        Ok(Self {
            graph: ClassGraph::read(&tests, &Vec::from_iter(others))?,
            reaches: Mutex::default(),
            module,
            prepared,
            targets: targets.iter().map(|unit| (source_key(unit), unit)).collect(),
            classes,
            revisions,
            written: all_written,
        })
    }

    pub fn target_classes(&self) -> impl Iterator<Item = &'a Class> {
        self.prepared.classes.iter().filter(|class| self.targets.contains_key(&class.source))
    }

    /// Lombok puts the methods that it makes on the line of an annotation or a field, and marks them only if told to.
    pub fn is_generated(&self, file: &str, line: u32) -> bool {
        let Some(unit) = self.targets.values().find(|it| it.file == file && uses_lombok(it)) else { return false };
        let text = unit.source.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default();
        let is_declaration = pattern!(r"^\s*(@\w.*|[\w\s<>,.?\[\]]+(=[^(]*(\(\))?)?;\s*(//.*)?)$").is_match(text);
        is_declaration && unit.methods.iter().all(|method| !method.lines.range().contains(&line))
    }

    pub fn test_classes(&self, suite: &Facts) -> Vec<PathBuf> {
        let new = Some(&self.classes).filter(|_| suite.build_dir == self.prepared.facts.build_dir);
        new.into_iter().chain(&suite.test_classes).cloned().collect()
    }

    /// The module's own classes come before any jar that holds a copy of them.
    pub async fn class_path(&self, index: usize) -> Result<Vec<PathBuf>> {
        let suite = &self.prepared.suites[index];
        let own = self.prepared.tool_jvm.session_classes(&suite.runtime_classpath).await?;
        let services = self.prepared.module_paths[index].iter().map(|it| &it.services);
        let rest = self.prepared.facts.code.classes.iter().chain(&suite.runtime_classpath).chain(services).cloned();
        Ok(self.test_classes(suite).into_iter().chain(rest).chain([own]).filter(|entry| entry.exists()).collect())
    }

    /// The project's own options, less its coverage agent, which cannot run beside Antigen's.
    pub fn jvm_options(&self, suite: &Facts) -> Vec<String> {
        let is_coverage = |option: &&String| pattern!(r"^-javaagent:[^=]*(jacoco|kover)[^/\\=]*\.jar").is_match(option);
        let property =
            |(name, value): (&String, &String)| format!("-D{name}={}", self.prepared.work_dir.in_copy(value));
        let own = suite.jvm_args.iter().filter(|option| !is_coverage(option)).cloned();
        own.chain(suite.system_properties.iter().map(property)).collect()
    }

    /// Where the classes are, with those of a mutant before all others.
    async fn path_options(&self, index: usize, mutant: Option<&Path>) -> Result<Vec<String>> {
        let (mut entries, mut options) = (self.class_path(index).await?, Vec::new());
        if let Some(modules) = &self.prepared.module_paths[index] {
            let is_own_suite = entries.contains(&self.classes);
            let new_tests = if is_own_suite { &self.classes } else { &modules.services };
            options = modules.options(new_tests, mutant, &self.prepared.facts.code.classes)?;
            entries.retain(|entry| !modules.holds(entry) && *entry != self.classes);
        }
        entries.splice(..0, mutant.map(Path::to_owned));
        Ok([options, vec!["-cp".to_owned(), path_list(&entries)]].concat())
    }

    /// Runs every suite, on the code or on a folder that holds a mutant's class. Coverage is added to the dumps.
    /// `only` holds the test classes that may run, with slashes.
    pub async fn run_suites(
        &self,
        order: Order<'_>,
        mutant: Option<&Path>,
        only: Option<&BTreeSet<&str>>,
    ) -> Result<(Vec<TestResult>, Vec<SideEffect>)> {
        let (work_dir, mut results) = (&self.prepared.work_dir, Vec::new());
        let sandbox = if matches!(order, Order::Watched(_)) { &work_dir.watched } else { &work_dir.plain };
        work_dir.copy.update()?;
        let left_out = self.graph.test_classes().filter(|class| only.is_some_and(|only| !only.contains(class)));
        let left_out: Vec<String> = left_out.map(|class| format!("{class}.class")).collect();
        for (index, suite) in self.prepared.suites.iter().enumerate() {
            if self.test_classes(suite).iter().any(|folder| files::list(folder).is_ok_and(|names| !names.is_empty())) {
                results.extend(self.run_suite(index, order, mutant, sandbox, &left_out).await?);
            }
        }
        Ok((results, sandbox.take_side_effects()))
    }

    pub fn file_and_member(&self, test: &TestName) -> Option<(&TestFile, &Member)> {
        let (class, inner) = test.class.split_once('$').unwrap_or((&test.class, &test.method));
        let (package, name) = class.rsplit_once('.').unwrap_or(("", class));
        let mut files = self.written.iter().chain(self.module.tests().iter().map(|(_, file)| file));
        let file = files.find(|file| file.package == package && file.name == name)?;
        Some((file, file.test_titled(if test.class.contains('$') { inner.split('$').next()? } else { inner })?))
    }

    /// The suite that holds a test's class.
    pub fn suite_of(&self, test: &TestRun) -> Option<usize> {
        let file = format!("{}.class", test.name.class.replace('.', "/"));
        self.prepared
            .suites
            .iter()
            .position(|suite| self.test_classes(suite).iter().any(|folder| folder.join(&file).is_file()))
    }

    /// Goes on in a new JVM after a test that hangs or ends its own.
    async fn run_suite(
        &self,
        index: usize,
        order: Order<'_>,
        mutant: Option<&Path>,
        sandbox: &TestSandbox,
        left_out: &[String],
    ) -> Result<Vec<TestResult>> {
        let PreparedModule { tool_jvm, work_dir, .. } = self.prepared;
        let (suite, mut results) = (&self.prepared.suites[index], Vec::<TestResult>::new());
        let deadline = Instant::now() + self.module.settings.test_timeout;
        let key = |name: &TestName| format!("{}#{}", name.class, name.method);
        loop {
            let mut entries: Vec<(&str, Vec<String>)> = suite.filters.entries().into();
            entries.push(("leftOutFiles", left_out.to_vec()));
            entries.push(("tests", self.test_classes(suite).iter().map(text).collect()));
            entries.push(("fenced", self.revisions.keys().filter(|_| mutant.is_none()).map(key).collect()));
            entries.push(("coverage", vec![text(work_dir.path(DUMPS))]));
            let mut options = self.jvm_options(suite);
            options.push(format!("-Dantigen.fence.project={}", work_dir.copy.root().display()));
            options.extend([tool_jvm.fence(), self.coverage_agent()?]);
            match order {
                Order::Usual { except } => {
                    let (globs, new) = (
                        &self.module.settings.tests,
                        self.revisions.keys().map(|name| format!("{}.{}", name.class, name.method)),
                    );
                    entries.push((
                        "globs",
                        if globs.is_empty() { Vec::new() } else { globs.iter().cloned().chain(new).collect() },
                    ));
                    entries.push((
                        "except",
                        except.iter().chain(results.iter().map(|(test, _)| &test.name)).map(key).collect(),
                    ));
                }
                Order::Apart(tests) | Order::Watched(tests) => {
                    let is_due = |test: &&&TestRun| {
                        self.suite_of(test) == Some(index)
                            && results.iter().all(|(done, _)| {
                                done.id != test.id
                                    && !(done.name.method.is_empty() && done.name.class == test.name.class)
                            })
                    };
                    let ids: Vec<String> = tests.iter().filter(is_due).map(|test| test.id.clone()).collect();
                    if ids.is_empty() {
                        return Ok(results);
                    }
                    entries.push(("apart", ids));
                }
            }
            let description = self.module.work.join("session.txt");
            let lines = entries.iter().flat_map(|(key, values)| {
                values.iter().map(move |value| format!("{key}\t{}\n", value.replace('\n', " ")))
            });
            files::write(&description, lines.collect::<String>())?;
            options.extend(self.path_options(index, mutant).await?);
            options.extend(["io.antigen.session.Session".to_owned(), text(description)]);
            let (folder, environment) = (work_dir.copy.path_of(&suite.working_dir), work_dir.environment(suite));
            let session = start_jvm(&tool_jvm.jdk, sandbox, &options, &folder, &environment).await?;
            let has_ended = self.follow(session, deadline, mutant.is_some(), &mut results).await?;
            let crashes = results.iter().filter(|(test, _)| test.failure_kind() == Some(FailureKind::Crash)).count();
            // A mutant that hangs would do so in each test.
            if has_ended || mutant.is_some() || self.module.settings.stops_after(crashes) {
                return Ok(results);
            }
        }
    }

    fn coverage_agent(&self) -> Result<String> {
        let pattern = |class: &Class| format!("{}*", class.name.split('$').next().unwrap_or_default());
        let includes: Vec<String> =
            self.target_classes().map(pattern).chain(["-".to_owned()]).collect::<BTreeSet<_>>().into_iter().collect();
        Ok(format!(
            "-javaagent:{}=output=none,includes={}",
            text(self.prepared.tool_jvm.tool("org.jacoco.agent")?),
            includes.join(":")
        ))
    }

    /// Returns whether the run came to its end.
    async fn follow(
        &self,
        mut session: Child,
        deadline: Instant,
        has_mutant: bool,
        results: &mut Vec<TestResult>,
    ) -> Result<bool> {
        let mut running = Vec::<TestRun>::new();
        loop {
            let is_new = running.last().is_some_and(|test| test.revision.is_some());
            let limit = if has_mutant {
                TIME_ON_A_MUTANT
            } else if running.iter().any(|test| !test.name.method.is_empty()) {
                self.module.settings.time_for_a_test(is_new)
            } else {
                self.module.settings.time_to_start()
            };
            let cause =
                match tokio::time::timeout_at(deadline.min(Instant::now() + limit), session.channel.receive()).await {
                    Ok(Ok(message)) if message == ["done"] => return Ok(true),
                    Ok(Ok(message)) => {
                        self.note(&message, &mut running, results);
                        continue;
                    }
                    Ok(Err(_)) => format!("It ends its JVM. {}", session.last_words().await),
                    Err(_) if Instant::now() < deadline => format!("It does not end within {limit:?}."),
                    Err(_) => {
                        return Err(Error::unavailable(format!(
                            "The tests of {} did not finish within {:?}",
                            self.module.name(),
                            self.module.settings.test_timeout
                        ))
                        .hint("Raise timeouts.test in antigen.yml or --timeout-test, or choose some with --tests."));
                    }
                };
            let blamed = running
                .pop()
                .filter(|test| !test.name.class.is_empty() && results.iter().all(|(done, _)| done.name != test.name));
            let Some(test) = blamed else {
                return Err(Error::unavailable(format!(
                    "The tests of {} cannot be started\n{cause}",
                    self.module.name()
                ))
                .hint("Check that the build's own test task runs."));
            };
            results.push((self.failed(test, cause.trim(), FailureKind::Crash), String::new()));
            return Ok(false);
        }
    }

    fn note(&self, message: &[String], running: &mut Vec<TestRun>, results: &mut Vec<TestResult>) {
        match message.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["started", id, class, method] => {
                let name = TestName { class: class.into(), method: method.into() };
                let nested = class.split_once('$').map(|(class, inner)| TestName {
                    class: class.into(),
                    method: inner.split('$').next().unwrap_or_default().into(),
                });
                let revision = self.revisions.get(nested.as_ref().unwrap_or(&name)).cloned();
                running.push(TestRun { name, id: id.into(), revision, ..TestRun::default() });
            }
            ["finished", result, failure, kind, dump] => match (running.pop(), result) {
                (Some(test), "passed") => results.push((test, dump.into())),
                (Some(test), "failed") => {
                    let kind = match kind {
                        "check" => FailureKind::Check,
                        // The set-up of a class says nothing about one behaviour of the code.
                        "raised" if test.name.method.is_empty() => FailureKind::Unclear,
                        "raised" => FailureKind::Raised,
                        // A test of `challenge` has no mocks, so a null that it trips over came from the code.
                        "null" if self.module.settings.challenge.is_some() => FailureKind::Raised,
                        "blocked" => FailureKind::Blocked,
                        _ => FailureKind::Mistake,
                    };
                    results.push((self.failed(test, failure, kind), dump.into()));
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn failed(&self, test: TestRun, message: &str, failure_kind: FailureKind) -> TestRun {
        let message = self.module.settings.secrets.mask(&self.prepared.work_dir.copy.with_original_paths(message));
        TestRun { failure: Some(Failure::new(failure_kind, message)), ..test }
    }

    async fn measure(&self, results: Vec<TestResult>, dumps: &Path) -> Result<Run> {
        let sources: HashMap<&str, &str> = self
            .target_classes()
            .map(|class| (class.name.as_str(), self.targets[&class.source].file.as_str()))
            .collect();
        let mut files: BTreeMap<&str, MeasuredFile> = BTreeMap::new();
        let mut reached: HashMap<String, Vec<CoverageItem>> = HashMap::new();
        let arguments: Vec<String> =
            [text(dumps)].into_iter().chain(self.target_classes().map(|class| class.file.clone())).collect();
        for message in self.prepared.tool_jvm.ask("coverage", arguments).await? {
            match &message.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                &["probes", dump, class, probes] if sources.contains_key(class) => {
                    let coverage_item = |probe: &str| CoverageItem {
                        file: sources[class].to_owned(),
                        name: format!("{class} {probe}"),
                    };
                    reached.entry(dump.to_owned()).or_default().extend(probes.split_whitespace().map(coverage_item));
                }
                &["line", source, line, instructions, covered, total] if self.targets.contains_key(source) => {
                    let (file, count) = (&self.targets[source].file, |text: &str| text.parse().unwrap_or(0));
                    let line = CoveredLine {
                        line: count(line) as u32,
                        covered: count(instructions) > 0,
                        branches: Tally { covered: count(covered), total: count(total) },
                    };
                    let measured = files
                        .entry(file)
                        .or_insert_with(|| MeasuredFile { file: file.clone(), ..MeasuredFile::default() });
                    measured.lines.extend(Some(line).filter(|it| !self.is_generated(file, it.line)));
                }
                &["shared", source, line, instructions, ..]
                    if instructions != "0" && self.targets.contains_key(source) =>
                {
                    let line = (self.targets[source].file.clone(), line.parse().unwrap_or(0));
                    lock(&self.prepared.shared_lines).insert(line);
                }
                ["differs", class] => {
                    return Err(Error::unavailable(format!(
                        "The tests ran another version of {class} than the build made"
                    ))
                    .hint("Remove the other copy from the test classpath, or the agent that changes it."));
                }
                _ => {}
            }
        }
        let tests = results
            .into_iter()
            .map(|(test, dump)| TestRun { reached: reached.remove(&dump).unwrap_or_default(), ..test });
        Ok(Run { tests: tests.collect(), files: files.into_values().collect(), side_effects: Vec::new() })
    }
}

pub fn uses_lombok(unit: &Unit) -> bool {
    unit.imports.iter().any(|import| import.starts_with("import lombok."))
}

#[async_trait]
impl Build for JvmBuild<'_> {
    async fn run(&self, order: Order<'_>) -> Result<Run> {
        files::clear(&self.prepared.work_dir.path(DUMPS))?;
        let (results, side_effects) = match order {
            Order::Usual { except } => self.run_usual(except).await?,
            _ => self.run_suites(order, None, None).await?,
        };
        Ok(Run { side_effects, ..self.measure(results, &self.prepared.work_dir.path(DUMPS)).await? })
    }

    async fn mutate(&self, trial: Trial<'_>) -> Result<Vec<(String, Mutant)>> {
        self.run_pit(trial).await
    }

    fn test_fingerprint(&self, test: &TestRun) -> Option<String> {
        Some(self.fingerprint_of_test(&test.name))
    }

    fn file_fingerprint(&self, file: &str) -> Option<String> {
        let (source, _) = self.targets.iter().find(|(_, unit)| unit.file == file)?;
        Some(self.fingerprint_of_source(source))
    }

    fn member(&self, test: &TestName) -> Option<&Member> {
        Some(self.file_and_member(test)?.1)
    }

    fn is_recorded(&self, test: &TestName) -> bool {
        lock(&self.module.recorded).contains(test)
    }

    fn position(&self, test: &TestName) -> Option<usize> {
        let (file, member) = self.file_and_member(test)?;
        file.members.iter().position(|it| it.key == member.key)
    }

    async fn mutants_reached_by(&self, test: &TestRun, file: &MeasuredFile) -> Result<Vec<Mutant>> {
        let alone = self.run(Order::Apart(&[test])).await?;
        let lines = alone.files.iter().filter(|it| it.file == file.file).flat_map(|it| &it.lines);
        // JaCoCo reports the lines before an exception as not run. So all lines of a method that the test enters count
        // as reached.
        let covered: Vec<u32> = lines.filter(|it| it.covered).map(|it| it.line).collect();
        let methods = self.targets.values().filter(|it| it.file == file.file).flat_map(|it| &it.methods);
        let entered: Vec<_> =
            methods.map(|it| it.lines.range()).filter(|it| covered.iter().any(|line| it.contains(line))).collect();
        Ok(file.part(|line| covered.contains(&line) || entered.iter().any(|it| it.contains(&line))).mutants)
    }

    async fn passes_on(&self, test: &TestRun, mutant: &Mutant) -> Result<bool> {
        let run = self.run_on(mutant, &[test]).await?;
        Ok(!run.tests.is_empty() && run.tests.iter().all(|test| test.failure.is_none()))
    }
}
