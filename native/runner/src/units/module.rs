//! What a language supplies for unit tests. The loop, the judge and the authors see no more of it than this.

use std::collections::{BTreeMap, HashSet};

use crate::units::{Failure, FailureKind};
use antigen_base::paths::name_of;
use antigen_base::{Error, Result, Suite};
use antigen_events::unit::{Technique, Unit};
use antigen_events::{CompileError, CoverageItem, MeasuredFile, Mutant, Step, TestFailure, TestName};
use antigen_syntax::{Language, Member, TestFile};
use async_trait::async_trait;

use crate::units::SideEffect;

/// A part of a project that is built and tested on its own. All paths are relative to the project.
#[async_trait]
pub trait Module: Send + Sync {
    /// Its folder.
    fn name(&self) -> &str;

    /// Every source file, less those that the project keeps out of its coverage.
    fn units(&self) -> &[Unit];

    fn conventions(&self) -> &Conventions;

    /// Whether a framework runs its code. An application's accessors get no tests of their own.
    fn is_application(&self) -> bool {
        false
    }

    /// The libraries that are needed to write its tests.
    fn needs(&self) -> Vec<Dependency>;

    /// The version of a library that its tests have.
    fn version_of(&self, library: &str) -> Option<String>;

    /// Where a unit's tests belong.
    fn test_location(&self, unit: &Unit) -> TestLocation;

    /// People's test files, each with its name.
    fn tests(&self) -> &[(String, TestFile)];

    /// Other files of people's that hold helpers for tests.
    fn test_support(&self) -> &[TestFile] {
        &[]
    }

    /// Compiles the existing tests, and returns the errors of the files that had to be left out. Call it before the
    /// methods below.
    async fn prepare(&mut self) -> Result<Vec<CompileError>>;

    /// How each of these types can be called, by what the compiler made of it. Types that it cannot find are left out.
    async fn describe(&self, types: &[String]) -> Result<BTreeMap<String, Description>>;

    /// Whether [`Self::record`] can write anything.
    fn can_record(&self) -> bool {
        true
    }

    /// Runs the unit's code with no model, and returns a test file that asserts what the code did.
    async fn record(&self, unit: &Unit, with_trivial: bool) -> Result<Recording>;

    /// Runs the project's own formatter on test files that have been written.
    async fn format(&self, _files: &[String]) -> Result<()> {
        Ok(())
    }

    /// `suite` holds whole test files, which take the place of those of their names. `targets` are measured.
    async fn compile<'a>(&'a self, suite: &Suite, targets: &'a [Unit]) -> Result<Step<Box<dyn Build + 'a>>>;
}

/// A module's tests, ready to run.
#[async_trait]
pub trait Build: Send + Sync {
    /// A test that hangs or ends its process fails, and the others still run.
    async fn run(&self, order: Order<'_>) -> Result<Run>;

    /// Every mutant of the targets with its file, and its verdict against the trial's tests. Mutants never change the
    /// project's files.
    async fn mutate(&self, trial: Trial<'_>) -> Result<Vec<(String, Mutant)>>;

    /// It changes with anything that could change what the test does. `None` where that cannot be told.
    fn test_fingerprint(&self, _test: &TestRun) -> Option<String> {
        None
    }

    /// It changes with the mutants of a target's file.
    fn file_fingerprint(&self, _file: &str) -> Option<String> {
        None
    }

    /// The member of a test file that a test is, or is nested in.
    fn member(&self, test: &TestName) -> Option<&Member>;

    /// Whether [`Module::record`] wrote it. It then expects what the code was seen to do, unless it quotes a source.
    fn is_recorded(&self, _test: &TestName) -> bool {
        false
    }

    /// A test's place among the members of its file. `None` where tests run in that order anyway.
    fn position(&self, _test: &TestName) -> Option<usize> {
        None
    }

    /// The mutants of a file that a test runs. They come from an earlier call of [`Self::mutate`].
    async fn mutants_reached_by(&self, test: &TestRun, file: &MeasuredFile) -> Result<Vec<Mutant>>;

    /// Whether a test that fails on the code passes on this mutant.
    async fn passes_on(&self, test: &TestRun, mutant: &Mutant) -> Result<bool>;
}

#[derive(Debug, Clone, Copy)]
pub struct Trial<'a> {
    /// In the order in which each mutant should meet them.
    pub tests: &'a [&'a TestRun],
    /// Whether to go on after a test has killed a mutant.
    pub every_killer: bool,
    /// The ids of the mutants whose verdict is already known. The verdicts that are returned for them must be ignored.
    pub settled: &'a HashSet<String>,
    /// What the tests try without a mutant. If the sandbox denies a mutant anything else, it is inconclusive.
    pub known: &'a [SideEffect],
}

/// What the built-in author saw a unit do.
#[derive(Debug, Default)]
pub struct Recording {
    /// A test file. Empty if there is no test.
    pub source: String,
    /// The names of its tests, and of those that show a method's main path.
    pub tests: Vec<String>,
    pub main_paths: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Order<'a> {
    /// As the build would run them. A name without a method leaves out its whole class.
    Usual { except: &'a [TestName] },
    /// One after another, each on its own.
    Apart(&'a [&'a TestRun]),
    /// The same, and their use of the home folder is watched. With no test, the new test files are only loaded.
    Watched(&'a [&'a TestRun]),
}

#[derive(Debug, Default)]
pub struct Run {
    pub tests: Vec<TestRun>,
    /// Without mutants.
    pub files: Vec<MeasuredFile>,
    /// What the whole run did beyond its own temporary files.
    pub side_effects: Vec<SideEffect>,
}

/// One test, with all its invocations.
#[derive(Debug, Clone, Default)]
pub struct TestRun {
    pub name: TestName,
    /// By which its module can run it again.
    pub id: String,
    /// Set if an author wrote it in this run. It changes with its text.
    pub revision: Option<String>,
    pub failure: Option<Failure>,
    pub reached: Vec<CoverageItem>,
}

impl TestRun {
    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    pub fn has_wrong_result(&self) -> bool {
        self.failure_kind().is_some_and(FailureKind::is_wrong_result)
    }

    /// Its failure, as events and authors are told it.
    pub fn test_failure(&self) -> Option<TestFailure> {
        let (failure, file) = (self.failure.as_ref()?, name_of(&self.name.class));
        let location = failure.line.map(|line| format!("{file}:{line}"));
        Some(TestFailure { test: self.name.clone(), message: failure.message.clone(), location })
    }

    pub fn reaches(&self, unit: &Unit) -> bool {
        self.reached.iter().any(|coverage_item| coverage_item.file == unit.file)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Conventions {
    /// For people and for models: `framework`, `mocks`, `assertions`, `names` and so on.
    pub facts: BTreeMap<&'static str, String>,
    /// A short test class of the project's, or of the knowledge base.
    pub example: Option<String>,
    /// Those that its libraries allow.
    pub techniques: Vec<Technique>,
}

/// With type arguments filled in.
#[derive(Debug, Clone, Default)]
pub struct Description {
    pub supertypes: Vec<String>,
    /// With those that it inherits.
    pub methods: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Dependency {
    pub name: String,
    /// The version that the project has.
    pub found: Option<String>,
    /// Whether no test can be written without it.
    pub is_required: bool,
    /// What adds it to the build, and where.
    pub remedy: String,
}

#[derive(Debug, Clone)]
pub struct TestLocation {
    pub file: String,
    /// The folder of tests that holds it.
    pub root: String,
    pub language: Language,
    pub package: String,
    pub class: String,
    pub existing: Option<TestFile>,
}

impl Conventions {
    /// A technique is allowed where the facts name a library for it.
    pub fn new(facts: BTreeMap<&'static str, String>, example: Option<String>) -> Self {
        let by_library = [
            ("mocks", Technique::MockBased),
            ("properties", Technique::PropertyBased),
            ("integration", Technique::Integration),
            ("architecture", Technique::Architecture),
        ];
        let allowed = by_library.into_iter().filter(|(fact, _)| facts.contains_key(fact)).map(|(_, it)| it);
        Self { techniques: allowed.chain([Technique::Contract]).collect(), facts, example }
    }
}

impl Dependency {
    /// Fails if it is missing and no test can be written or run without it.
    pub fn require(&self) -> Result<()> {
        if self.is_required && self.found.is_none() {
            return Err(Error::unavailable(format!("The test dependencies lack {}", self.name)).hint(&self.remedy));
        }
        Ok(())
    }
}

impl TestLocation {
    /// The member of this file that a test is, or is nested in.
    pub fn member_of<'t>(&self, test: &'t TestName) -> Option<&'t str> {
        let inner = test.class.strip_prefix(&self.package)?.trim_start_matches('.').strip_prefix(&self.class)?;
        if inner.is_empty() { Some(&test.method) } else { inner.strip_prefix('$')?.split('$').next() }
    }

    pub fn name_of(&self, member: &str) -> TestName {
        let class = format!("{}.{}", self.package, self.class);
        TestName { class: class.trim_start_matches('.').to_owned(), method: member.to_owned() }
    }
}
