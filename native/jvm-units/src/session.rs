//! Runs a module's tests, each time in a new JVM, with JaCoCo's agent.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use antigen_engine::unit::Unit;
use antigen_engine::{
    CoveredLine, Error, MeasuredFile, Merit, Mutant, Result, Suite, Tally, TestFailure, TestName, files,
};
use antigen_source::TestFile;
use antigen_toolchains::{Child, Facts, path_list};
use antigen_units::{Build, Module, Order, Run, TestRun};
use async_trait::async_trait;
use tokio::time::Instant;

use crate::module::{Class, Ground, JvmModule, source_key};
use crate::text;

pub struct JvmBuild<'a> {
    pub module: &'a JvmModule,
    pub ground: &'a Ground,
    /// By their source keys.
    pub targets: BTreeMap<String, &'a Unit>,
    /// Of the files that an author has written or added to.
    classes: PathBuf,
    /// The digest of each member that an author wrote.
    revisions: BTreeMap<TestName, String>,
}

/// A test as its JVM told of it, with the name of JaCoCo's file on it.
type Told = (TestRun, String);

impl<'a> JvmBuild<'a> {
    pub fn new(
        module: &'a JvmModule,
        ground: &'a Ground,
        targets: &'a [Unit],
        suite: &Suite,
        classes: PathBuf,
    ) -> Self {
        let mut revisions = BTreeMap::new();
        for home in targets.iter().map(|unit| module.home(unit)) {
            let written =
                suite.files.get(&home.file).and_then(|source| TestFile::parse(home.language, source, &home.class));
            let is_new = |key: &String| home.existing.iter().flat_map(|it| &it.members).all(|own| own.key != *key);
            let new = written.iter().flat_map(TestFile::tests).filter(|test| is_new(&test.key));
            revisions.extend(new.map(|test| (home.name_of(&test.name), files::digest(&test.code.text))));
        }
        Self {
            module,
            ground,
            targets: targets.iter().map(|unit| (source_key(unit), unit)).collect(),
            classes,
            revisions,
        }
    }

    pub fn target_classes(&self) -> impl Iterator<Item = &'a Class> {
        self.ground.classes.iter().filter(|class| self.targets.contains_key(&class.source))
    }

    fn test_classes(&self, suite: &Facts) -> Vec<PathBuf> {
        let new = Some(&self.classes).filter(|_| suite.build_dir == self.ground.facts.build_dir);
        new.into_iter().chain(&suite.test_classes).cloned().collect()
    }

    /// The module's own classes come before any jar that holds a copy of them.
    pub async fn class_path(&self, suite: &Facts) -> Result<Vec<PathBuf>> {
        let own = self.ground.workshop.session_classes(&suite.runtime_classpath).await?;
        let rest = self.ground.facts.code.classes.iter().chain(&suite.runtime_classpath).cloned();
        Ok(self.test_classes(suite).into_iter().chain(rest).chain([own]).filter(|entry| entry.exists()).collect())
    }

    /// The project's own options, and the fence.
    pub fn jvm_options(&self, suite: &Facts) -> Result<Vec<String>> {
        let temporary = self.module.work.join("tmp");
        files::clear(&temporary)?;
        let own = [("java.io.tmpdir", &temporary), ("antigen.fence.project", &suite.root_dir)]
            .map(|(name, path)| format!("-D{name}={}", path.display()));
        let properties = suite.system_properties.iter().map(|(name, value)| format!("-D{name}={value}"));
        Ok(suite.jvm_args.iter().cloned().chain(properties).chain(own).chain([self.ground.workshop.fence()]).collect())
    }

    /// The suite that holds a test's class.
    pub fn suite_of(&self, test: &TestRun) -> Option<usize> {
        let file = format!("{}.class", test.name.class.replace('.', "/"));
        self.ground
            .suites
            .iter()
            .position(|suite| self.test_classes(suite).iter().any(|folder| folder.join(&file).is_file()))
    }

    /// Goes on in a new JVM after a test that hangs or ends its own.
    async fn run_suite(&self, place: usize, order: Order<'_>, dumps: &Path) -> Result<Vec<Told>> {
        let (suite, mut told) = (&self.ground.suites[place], Vec::<Told>::new());
        let deadline = Instant::now() + self.module.settings.test_timeout;
        let key = |name: &TestName| format!("{}#{}", name.class, name.method);
        loop {
            let mut entries: Vec<(&str, Vec<String>)> = suite.filters.entries().into();
            entries.push(("tests", self.test_classes(suite).iter().map(text).collect()));
            entries.push(("fenced", self.revisions.keys().map(key).collect()));
            entries.push(("coverage", vec![text(dumps)]));
            let mut options = [self.jvm_options(suite)?, vec![self.coverage_agent()?]].concat();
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
                        except.iter().chain(told.iter().map(|(test, _)| &test.name)).map(key).collect(),
                    ));
                }
                Order::Apart(tests) => {
                    let is_due = |test: &&&TestRun| {
                        self.suite_of(test) == Some(place)
                            && told.iter().all(|(done, _)| {
                                done.id != test.id
                                    && !(done.name.method.is_empty() && done.name.class == test.name.class)
                            })
                    };
                    let ids: Vec<String> = tests.iter().filter(is_due).map(|test| test.id.clone()).collect();
                    if ids.is_empty() {
                        return Ok(told);
                    }
                    entries.push(("apart", ids));
                }
            }
            let description = self.module.work.join("session.txt");
            let lines = entries.iter().flat_map(|(key, values)| {
                values.iter().map(move |value| format!("{key}\t{}\n", value.replace('\n', " ")))
            });
            files::write(&description, lines.collect::<String>())?;
            options.extend([
                "-cp".to_owned(),
                path_list(&self.class_path(suite).await?),
                "io.antigen.session.Session".to_owned(),
                text(description),
            ]);
            let session = self.ground.workshop.jdk.start(&options, |command| {
                command.current_dir(&suite.working_dir).envs(&suite.environment);
            });
            if self.follow(session.await?, deadline, &mut told).await? {
                return Ok(told);
            }
        }
    }

    fn coverage_agent(&self) -> Result<String> {
        let pattern = |class: &Class| format!("{}*", class.name.split('$').next().unwrap_or_default());
        let includes: Vec<String> =
            self.target_classes().map(pattern).chain(["-".to_owned()]).collect::<BTreeSet<_>>().into_iter().collect();
        Ok(format!(
            "-javaagent:{}=output=none,includes={}",
            text(self.ground.workshop.tool("org.jacoco.agent")?),
            includes.join(":")
        ))
    }

    /// Returns whether the run came to its end.
    async fn follow(&self, mut session: Child, deadline: Instant, told: &mut Vec<Told>) -> Result<bool> {
        let mut running = Vec::<TestRun>::new();
        loop {
            let is_new = running.last().is_some_and(|test| test.revision.is_some());
            let limit = self.module.settings.time_for_a_test(is_new);
            let cause =
                match tokio::time::timeout_at(deadline.min(Instant::now() + limit), session.channel.receive()).await {
                    Ok(Ok(message)) if message == ["done"] => return Ok(true),
                    Ok(Ok(message)) => {
                        self.note(&message, &mut running, told);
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
                .filter(|test| !test.name.class.is_empty() && told.iter().all(|(done, _)| done.name != test.name));
            let Some(test) = blamed else {
                return Err(Error::unavailable(format!(
                    "The tests of {} cannot be started\n{cause}",
                    self.module.name()
                ))
                .hint("Check that the build's own test task runs."));
            };
            told.push((self.failed(test, cause.trim()), String::new()));
            return Ok(false);
        }
    }

    fn note(&self, message: &[String], running: &mut Vec<TestRun>, told: &mut Vec<Told>) {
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
            ["finished", result, failure, dump] => match (running.pop(), result) {
                (Some(test), "passed") => told.push((test, dump.into())),
                (Some(test), "failed") => told.push((self.failed(test, failure), dump.into())),
                _ => {}
            },
            _ => {}
        }
    }

    fn failed(&self, test: TestRun, message: &str) -> TestRun {
        let failure = TestFailure {
            test: test.name.clone(),
            message: self.module.settings.secrets.mask(message),
            location: None,
        };
        TestRun { failure: Some(failure), ..test }
    }

    async fn measure(&self, told: Vec<Told>, dumps: &Path) -> Result<Run> {
        let sources: HashMap<&str, &str> = self
            .target_classes()
            .map(|class| (class.name.as_str(), self.targets[&class.source].file.as_str()))
            .collect();
        let mut files: BTreeMap<&str, MeasuredFile> = BTreeMap::new();
        let mut reached: HashMap<String, Vec<Merit>> = HashMap::new();
        let arguments: Vec<String> =
            [text(dumps)].into_iter().chain(self.target_classes().map(|class| class.file.clone())).collect();
        for message in self.ground.workshop.ask("coverage", arguments).await? {
            match &message.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                &["probes", dump, class, probes] if sources.contains_key(class) => {
                    let merit =
                        |probe: &str| Merit { file: sources[class].to_owned(), name: format!("{class} {probe}") };
                    reached.entry(dump.to_owned()).or_default().extend(probes.split_whitespace().map(merit));
                }
                &["line", source, line, instructions, covered, total] if self.targets.contains_key(source) => {
                    let (file, count) = (&self.targets[source].file, |text: &str| text.parse().unwrap_or(0));
                    let line = CoveredLine {
                        line: count(line) as u32,
                        covered: count(instructions) > 0,
                        branches: Tally { covered: count(covered), total: count(total) },
                    };
                    files
                        .entry(file)
                        .or_insert_with(|| MeasuredFile { file: file.clone(), ..MeasuredFile::default() })
                        .lines
                        .push(line);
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
        let tests =
            told.into_iter().map(|(test, dump)| TestRun { reached: reached.remove(&dump).unwrap_or_default(), ..test });
        Ok(Run { tests: tests.collect(), files: files.into_values().collect() })
    }
}

#[async_trait]
impl Build for JvmBuild<'_> {
    async fn run(&self, order: Order<'_>) -> Result<Run> {
        let (dumps, mut told) = (self.module.work.join("coverage"), Vec::new());
        files::clear(&dumps)?;
        for (place, suite) in self.ground.suites.iter().enumerate() {
            if self.test_classes(suite).iter().any(|folder| files::list(folder).is_ok_and(|names| !names.is_empty())) {
                told.extend(self.run_suite(place, order, &dumps).await?);
            }
        }
        self.measure(told, &dumps).await
    }

    async fn mutate(&self, tests: &[&TestRun], every_killer: bool) -> Result<Vec<(String, Mutant)>> {
        self.run_pit(tests, every_killer).await
    }
}
