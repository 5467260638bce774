//! The tests that a project already has, in all its modules, as one suite.

use crate::workers::advice;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use antigen_base::SourceText;
use antigen_base::{Layout, Result, files, lock};
use antigen_events::{Feedback, Stage, Step};
use antigen_runner::Check;
use antigen_runner::{Capabilities, Input, Run, RunEnd, Runner, Selection, TestEvent, TestNode};
use async_trait::async_trait;

use super::{CompiledSuite, Jvm, JvmSettings, Tests, WarmUp};
use crate::Facts;

/// Each module needs a JVM of its own. One parallel job keeps this many of them alive.
const MODULES_PER_WORKER: usize = 2;

pub struct Modules {
    jvms: Vec<Jvm>,
    project: PathBuf,
    folder: PathBuf,
}

impl Modules {
    /// Each module must have tests.
    pub fn new(modules: Vec<Facts>, settings: &JvmSettings) -> Result<Self> {
        let jvm = |mut facts: Facts| {
            let layout = Layout { work: facts.work_folder(), ..settings.layout.clone() };
            facts.apply_testng_suites()?;
            // Libraries look for a test's resources and services on the class path.
            facts.runtime_classpath.splice(..0, test_folders(&facts));
            Jvm::running(Tests::Existing, facts, JvmSettings { layout, ..settings.clone() })
        };
        let jvms = modules.into_iter().map(jvm).collect::<Result<Vec<_>>>()?;
        let compiled_here = jvms.iter().map(|jvm| &jvm.pool.facts).filter(|facts| facts.test_classes.is_empty());
        // A JVM drops a folder from its class path if it is not there at the start.
        compiled_here.flat_map(test_folders).try_for_each(|folder| files::clear(&folder))?;
        Ok(Self {
            jvms,
            project: settings.layout.project.clone(),
            folder: settings.layout.work.join("attempts").join("1"),
        })
    }

    /// Of the module that runs first.
    pub fn warm_up(&self) -> Option<WarmUp> {
        self.jvms.first().map(|jvm| jvm.warm_up(Stage::Judge))
    }

    /// Compiles those tests that the build has not.
    pub async fn compile(&self) -> Result<Step<Arc<dyn Runner>>> {
        let mut suites = Vec::new();
        for jvm in &self.jvms {
            let (facts, folder) = (&jvm.pool.facts, jvm.layout.work.join("attempts").join("1"));
            let tests = test_folders(facts);
            if facts.test_classes.is_empty()
                && let Err(feedback) = jvm.run_compiler(facts.java_tests()?, &tests[0], &folder).await?
            {
                return Ok(Err(feedback));
            }
            suites.push(CompiledSuite::new(&jvm.pool, folder, &tests, &facts.filters)?);
        }
        let Some(workers) = suites.first().map(Runner::workers) else {
            return Ok(Err(Feedback::Stalled("There are no tests in this project.".to_owned())));
        };
        let sources = self.jvms.iter().map(|jvm| jvm.pool.facts.test_sources()).collect::<Result<_>>()?;
        Ok(Ok(Arc::new(Suites {
            suites,
            sources,
            project: self.project.clone(),
            folder: self.folder.clone(),
            alive: Mutex::new(vec![Vec::new(); workers]),
        })))
    }
}

fn test_folders(facts: &Facts) -> Vec<PathBuf> {
    if facts.test_classes.is_empty() {
        return vec![facts.work_folder().join("attempts").join("1").join("classes")];
    }
    facts.test_classes.iter().filter(|folder| folder.is_dir()).cloned().collect()
}

/// A test's id is its module's index, a slash, and its id in the module.
struct Suites {
    suites: Vec<CompiledSuite>,
    /// By module, the files of its tests.
    sources: Vec<Vec<PathBuf>>,
    project: PathBuf,
    folder: PathBuf,
    /// For each parallel job, the modules that have a worker there, the one used longest ago first.
    alive: Mutex<Vec<Vec<usize>>>,
}

impl Suites {
    fn split<'a>(&self, id: &'a str) -> (usize, &'a str) {
        let (module, inner) = id.split_once('/').unwrap_or_default();
        (module.parse().unwrap_or(0).min(self.suites.len() - 1), inner)
    }

    /// A file need not be in the folder of its package.
    fn source_of(&self, test: &TestNode) -> Option<(&Path, String)> {
        let path = PathBuf::from(test.name.class.split('$').next()?.replace('.', "/"));
        let named = self.sources[self.split(&test.id).0].iter().filter(|file| file.file_stem() == path.file_name());
        let file = named.max_by_key(|file| file.with_extension("").ends_with(&path))?;
        Some((file, SourceText::read(file).ok()?.text))
    }

    async fn run_module(
        &self,
        module: usize,
        worker: usize,
        run: Run<'_>,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) -> Result<RunEnd> {
        let stalest = {
            let alive = &mut lock(&self.alive)[worker];
            alive.retain(|&other| other != module);
            alive.push(module);
            (alive.len() > MODULES_PER_WORKER).then(|| alive.remove(0))
        };
        if let Some(stalest) = stalest {
            self.suites[stalest].replace(worker).await;
        }
        let mut observer = |event| match event {
            TestEvent::Started(node) => {
                observer(TestEvent::Started(TestNode { id: format!("{module}/{}", node.id), ..node }))
            }
            other => observer(other),
        };
        self.suites[module].run(worker, run, &mut observer).await
    }
}

#[async_trait]
impl Runner for Suites {
    fn workers(&self) -> usize {
        self.suites[0].workers()
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            starts_clean: self.suites.iter().all(|suite| suite.capabilities().starts_clean),
            ..self.suites[0].capabilities()
        }
    }

    fn blind_spot(&self, test: &TestNode) -> String {
        advice::blind_spot(&self.source_of(test).map(|(_, text)| text).unwrap_or_default()).to_owned()
    }

    fn location_of(&self, test: &TestNode) -> Option<String> {
        let ((file, text), method) = (self.source_of(test)?, test.name.method.split('[').next()?);
        let starts = [format!(" {method}("), format!("`{method}`(")];
        let line = text.lines().position(|line| starts.iter().any(|start| line.contains(start))).unwrap_or(0);
        Some(format!("{}:{}", files::relative(&self.project, file), line + 1))
    }

    fn assertion(&self, check: &Check, test: &TestNode) -> Option<String> {
        advice::assertion(check, &self.source_of(test).map(|(_, text)| text).unwrap_or_default())
    }

    fn digest(&self) -> String {
        files::digest(self.suites.iter().map(Runner::digest).collect::<String>())
    }

    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>> {
        let module_of = |test: &TestNode| self.split(&test.id).0;
        let of_module = |(module, suite): (usize, &CompiledSuite)| {
            suite
                .fingerprints(&tests.iter().copied().filter(|test| module_of(test) == module).collect::<Vec<_>>())
                .into_iter()
        };
        let mut by_module: Vec<_> = self.suites.iter().enumerate().map(of_module).collect();
        tests.iter().map(|test| by_module[module_of(test)].next().flatten()).collect()
    }

    fn inputs(&self) -> Vec<Input> {
        self.suites.iter().flat_map(Runner::inputs).collect()
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        if let Selection::Ids(ids @ [first, ..]) = run.selection {
            let inner: Vec<String> = ids.iter().map(|id| self.split(id).1.to_owned()).collect();
            let run = Run { selection: Selection::Ids(&inner), ..run };
            return self.run_module(self.split(first).0, worker, run, observer).await;
        }
        for module in 0..self.suites.len() {
            match self.run_module(module, worker, run, observer).await? {
                RunEnd::Completed => {}
                early => return Ok(early),
            }
            if self.suites.len() > MODULES_PER_WORKER {
                self.suites[module].end_live_worker().await;
            }
        }
        Ok(RunEnd::Completed)
    }

    async fn replace(&self, worker: usize) {
        for suite in &self.suites {
            suite.replace(worker).await;
        }
    }

    async fn end_live_worker(&self) {
        for suite in &self.suites {
            suite.end_live_worker().await;
        }
    }
}
