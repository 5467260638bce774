//! The tests of any language, run by the user's own command.

mod environment;
mod suite;
mod support;
mod warm;
mod whole;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use antigen_base::{Error, Result, SourceText, files};
use antigen_events::TestName;
use antigen_process::ProcessTree;
use antigen_sandbox::{Policy, PrivateFolder, Record};
use async_trait::async_trait;
pub use suite::{CommandToolchain, SuiteTools};
pub use support::{CommandSupport, HookVariable, MOCKED_HTTP, SPEC_VARIABLE};
use tokio::process::Command;
use tokio::sync::{Mutex, OnceCell};
use warm::WarmProcess;
use whole::{Observer, Started};

use crate::channel::ChannelListener;
use crate::worker_sandbox::PlacedSuite;
use crate::{
    Capabilities, Check, Mode, Route, Run, RunEnd, Runner, Selection, TestEvent, TestNode, WHOLE_COMMAND,
    WorkerSandbox, expiry,
};

/// Most frameworks need a process for each test file, and each holds an application in memory.
const WARM_PROCESSES_PER_WORKER: usize = 8;

#[derive(Clone)]
pub struct CommandSettings {
    /// The program, then its arguments.
    pub words: Vec<String>,
    pub project: PathBuf,
    /// Antigen's own folder.
    pub work: PathBuf,
    pub environment: Vec<(String, String)>,
    /// The certificate, in PEM, that signs those of the proxy.
    pub authority: String,
    /// The number that the user has asked for.
    pub workers: Option<usize>,
    pub sandbox: Policy,
    pub languages: &'static [&'static dyn CommandSupport],
}

pub struct TestCommand {
    settings: CommandSettings,
    program: PathBuf,
    folder: PathBuf,
    /// Holds the hooks and the certificates, outside the project, whose linter would read them.
    scratch: PrivateFolder,
    /// An author's tests, whose live runs are in the sandbox too.
    suite: Option<Arc<PlacedSuite>>,
    /// Whether no hook has reported a test, so that the command is one test.
    is_opaque: AtomicBool,
    live_hooks: OnceCell<Vec<HookVariable>>,
    workers: Vec<Worker>,
}

#[derive(Default)]
struct Worker {
    sandbox: OnceCell<(WorkerSandbox, Vec<HookVariable>)>,
    /// The one that was used longest ago comes first.
    warm: Mutex<Vec<WarmProcess>>,
}

impl TestCommand {
    pub fn new(settings: CommandSettings) -> Result<Self> {
        let folder = settings.work.join("command");
        files::clear(&folder)?;
        Self::open(settings, None, folder)
    }

    fn of_suite(settings: CommandSettings, suite: PlacedSuite, folder: PathBuf) -> Result<Self> {
        Self::open(settings, Some(Arc::new(suite)), folder)
    }

    fn open(settings: CommandSettings, suite: Option<Arc<PlacedSuite>>, folder: PathBuf) -> Result<Self> {
        let name = settings.words.first().map_or("", String::as_str);
        let program = which::which_in(name, std::env::var_os("PATH"), &settings.project).map_err(|_| {
            Error::unavailable(format!("Cannot run the tests: there is no program `{name}`"))
                .hint("After --, give the command that runs them in the project's folder, such as: -- npm test")
        })?;
        let scratch = PrivateFolder::new()?;
        environment::write_certificates(scratch.path(), &settings.authority)?;
        let count = settings.workers.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let workers = (0..count).map(|_| Worker::default()).collect();
        let (is_opaque, live_hooks) = Default::default();
        Ok(Self { settings, program, folder, scratch, suite, is_opaque, live_hooks, workers })
    }

    async fn install_hooks(&self, name: &str, project: &Path) -> Result<Vec<HookVariable>> {
        let mut variables = vec![HookVariable::Set("ANTIGEN_PROJECT_ROOT", project.display().to_string())];
        for (index, language) in self.settings.languages.iter().enumerate() {
            variables
                .extend(language.install_hooks(&self.scratch.path().join(format!("{name}-{index}")), project).await?);
        }
        Ok(variables)
    }

    /// Also returns whether it is new, so that compilers and caches have yet to see its copy of the project.
    async fn sandbox_of(&self, worker: usize) -> Result<(&WorkerSandbox, &[HookVariable], bool)> {
        let (sandbox, hooks) = self.open_sandbox(worker).await?;
        Ok((sandbox, hooks, sandbox.prepare_replay()?))
    }

    async fn open_sandbox(&self, worker: usize) -> Result<&(WorkerSandbox, Vec<HookVariable>)> {
        let open = async || {
            let sandbox =
                WorkerSandbox::new(&self.settings.sandbox, &self.settings.project)?.holding(self.suite.clone())?;
            let root = sandbox.copy.path_of(&self.settings.project);
            Result::<_>::Ok((sandbox, self.install_hooks(&format!("hooks-{worker}"), &root).await?))
        };
        self.workers[worker].sandbox.get_or_try_init(open).await
    }

    /// A live run of the user's own tests has no sandbox, and runs as it does without Antigen.
    fn command(&self, sandbox: Option<&WorkerSandbox>, hooks: &[HookVariable]) -> Command {
        let redirected = |word: &str| sandbox.map_or_else(|| word.to_owned(), |it| it.copy.with_copied_paths(word));
        let mut command = Command::new(redirected(&self.program.to_string_lossy()));
        command
            .args(self.settings.words[1..].iter().map(|word| redirected(word)))
            .current_dir(&self.settings.project)
            .envs(self.settings.environment.clone());
        if let Some(sandbox) = sandbox {
            sandbox.redirect(&mut command);
            let options = sandbox.sandbox.jvm_options().map(|option| format!("\"{option}\""));
            environment::add(&mut command, &HookVariable::Option("JAVA_TOOL_OPTIONS", options.join(" ")));
            // uv would install the copy into the project's environment.
            command.env("UV_NO_SYNC", "1").env_remove(SPEC_VARIABLE);
        }
        // With CI set, snapshot tests do not save a reply with a fault as their new snapshot.
        command.envs([("CI", "true"), ("NO_COLOR", "1")]);
        hooks.iter().for_each(|variable| environment::add(&mut command, variable));
        command
    }

    /// With no route, no request has anywhere to go.
    async fn start(
        &self,
        mut command: Command,
        route: Option<&Route>,
        sandbox: Option<&WorkerSandbox>,
    ) -> Result<(Started, Record)> {
        let listener = ChannelListener::give(&mut command).await;
        let listener = listener.map_err(|cause| Error::io("open a port for", &self.program, &cause))?;
        let nowhere = Route { proxy_port: listener.port(), api: None };
        environment::lead_to_proxy(&mut command, route.unwrap_or(&nowhere), self.scratch.path());
        let record = sandbox.map(|it| it.sandbox.confine(&mut command)).transpose()?.unwrap_or_default();
        let process = ProcessTree::spawn(command).map_err(|cause| Error::io("start", &self.program, &cause))?;
        let name = TestName { class: String::new(), method: self.settings.words.join(" ") };
        Ok((Started { process, listener, name }, record))
    }

    /// A command with no hook would ignore `--tests`, and send all its tests to the server. A start in a sandbox shows
    /// whether it has one.
    async fn require_hook(&self, run: &Run<'_>) -> Result<()> {
        let policy = Policy { connect: Vec::new(), is_network_open: false, ..self.settings.sandbox.clone() };
        let sandbox = WorkerSandbox::new(&policy, &self.settings.project)?;
        let hooks = self.install_hooks("hooks-tried", &sandbox.copy.path_of(&self.settings.project)).await?;
        let (mut started, _record) = self.start(self.command(Some(&sandbox), &hooks), None, Some(&sandbox)).await?;
        tokio::select! {
            biased;
            Ok(_) = started.listener.accept() => return Ok(()),
            _ = started.process.wait() => {}
            () = expiry(run, false) => {}
        }
        Err(Error::bad_input("--tests cannot choose among the tests of this command")
            .hint("Give the command its own filter, after --."))
    }

    async fn run_live(&self, run: &Run<'_>, observer: Observer<'_>) -> Result<RunEnd> {
        let hooks = self.live_hooks.get_or_try_init(|| self.install_hooks("hooks", &self.settings.project)).await?;
        let (started, _) = self.start(self.command(None, hooks), Some(run.route), None).await?;
        Ok(in_time(started.run_whole(run, observer), run, false).await)
    }

    async fn run_in_sandbox(&self, worker: usize, run: &Run<'_>, observer: Observer<'_>) -> Result<RunEnd> {
        let (sandbox, hooks, is_cold) = self.sandbox_of(worker).await?;
        let (started, record) = self.start(self.command(Some(sandbox), hooks), Some(run.route), Some(sandbox)).await?;
        let mut forward = |event| sandbox.forward(event, &record, run.route, observer);
        let end = in_time(started.run_whole(run, &mut forward), run, is_cold).await;
        WorkerSandbox::report_denials(&record, run.route, observer);
        sandbox.restore(&record)?;
        Ok(end)
    }

    /// A warm process of this worker that has the test, or else a new one.
    async fn process_for(
        &self,
        worker: usize,
        id: &str,
        run: &Run<'_>,
        observer: Observer<'_>,
    ) -> Result<Result<WarmProcess, RunEnd>> {
        let mut warm = self.workers[worker].warm.lock().await;
        if let Some(index) = warm.iter().position(|process| process.serves(id)) {
            return Ok(Ok(warm.remove(index)));
        }
        observer(TestEvent::Preparing);
        if warm.len() >= WARM_PROCESSES_PER_WORKER {
            warm.remove(0).end().await;
        }
        let (sandbox, hooks, _) = self.sandbox_of(worker).await?;
        let mut command = self.command(Some(sandbox), hooks);
        command.env("ANTIGEN_FIRST_TEST", id);
        let (started, record) = self.start(command, Some(run.route), Some(sandbox)).await?;
        let connected = tokio::select! {
            connected = WarmProcess::connect(started, record, observer) => connected,
            () = expiry(run, true) => return Ok(Err(RunEnd::TimedOut)),
        };
        Ok(connected.map_err(|(end, record)| {
            WorkerSandbox::report_denials(&record, run.route, observer);
            end
        }))
    }

    async fn replay_tests(
        &self,
        worker: usize,
        ids: &[String],
        run: &Run<'_>,
        observer: Observer<'_>,
    ) -> Result<RunEnd> {
        if run.mode != Mode::Fast {
            self.replace(worker).await;
        }
        let mut process = match self.process_for(worker, &ids[0], run, observer).await? {
            Ok(process) => process,
            Err(end) => return Ok(end),
        };
        let (sandbox, ..) = self.sandbox_of(worker).await?;
        let WarmProcess { channel, record, .. } = &mut process;
        let followed = async {
            channel.send(&run.selection.words()).await?;
            channel.follow(&mut |event| sandbox.forward(event, record, run.route, observer)).await
        };
        // A set-up that another test ran in the live run may have to run here, which takes time.
        let is_reusable = tokio::select! {
            is_reusable = followed => Some(is_reusable),
            () = expiry(run, true) => None,
        };
        WorkerSandbox::report_denials(record, run.route, observer);
        sandbox.restore(record)?;
        match is_reusable {
            None => return Ok(RunEnd::TimedOut),
            Some(Err(_)) => return Ok(RunEnd::Crashed(process.output().await)),
            Some(Ok(_)) if run.mode == Mode::Shown => {
                observer(TestEvent::Output(sandbox.copy.with_original_paths(&process.output().await)))
            }
            Some(Ok(true)) => self.workers[worker].warm.lock().await.push(process),
            Some(Ok(false)) => process.end().await,
        }
        Ok(RunEnd::Completed)
    }

    /// The framework of a test, its language, and the text of its file.
    fn language_of<'t>(&self, test: &'t TestNode) -> Option<(&'t str, &dyn CommandSupport, String)> {
        let framework = test.id.split('/').next()?;
        let language = self.settings.languages.iter().find(|it| it.frameworks().contains(&framework))?;
        let location = test.location.as_deref().unwrap_or_default();
        let file = self.settings.project.join(location.rsplit_once(':').map_or(location, |(file, _)| file));
        let drafted = self.suite.as_deref().and_then(|PlacedSuite { suite, layout, .. }| {
            suite.files.iter().find(|(name, _)| layout.path_of(name) == file).map(|(_, source)| source.clone())
        });
        let source = drafted.or_else(|| SourceText::read(&file).ok().map(|it| it.text));
        Some((framework, *language, source.unwrap_or_default()))
    }
}

async fn in_time(work: impl Future<Output = RunEnd>, run: &Run<'_>, is_cold: bool) -> RunEnd {
    tokio::select! {
        end = work => end,
        () = expiry(run, is_cold) => RunEnd::TimedOut,
    }
}

#[async_trait]
impl Runner for TestCommand {
    fn workers(&self) -> usize {
        // Two runs at once would use the same database, or the same files of an unknown command.
        let may_collide = self.capabilities().is_opaque || self.settings.sandbox.reaches_outside();
        if may_collide && self.settings.workers.is_none() { 1 } else { self.workers.len() }
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn prepare_for(&self, nodes: &[&TestNode]) {
        let is_opaque = nodes.iter().all(|node| !node.is_test || node.id == WHOLE_COMMAND);
        self.is_opaque.store(is_opaque, Ordering::Relaxed);
    }

    fn capabilities(&self) -> Capabilities {
        let is_opaque = self.is_opaque.load(Ordering::Relaxed);
        Capabilities { starts_clean: is_opaque, is_opaque, keeps_variables: !is_opaque }
    }

    fn blind_spot(&self, test: &TestNode) -> String {
        if let Some((framework, language, source)) = self.language_of(test) {
            return format!("It ran in {framework}. {}", language.blind_spot(&source));
        }
        let known: Vec<&str> = self.settings.languages.iter().flat_map(|it| it.frameworks()).copied().collect();
        format!(
            "The command started none of the test runners that Antigen has a hook for ({}), and sent nothing through \
             HTTP_PROXY. Pass --base-url, and have the tests read API_BASE_URL.",
            known.join(", ")
        )
    }

    fn assertion(&self, check: &Check, test: &TestNode) -> Option<String> {
        self.language_of(test).and_then(|(_, language, source)| language.assertion(check, &source))
    }

    fn digest(&self) -> String {
        files::digest(self.settings.words.join(" "))
    }

    /// A command may read any file.
    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>> {
        vec![None; tests.len()]
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        match run.selection {
            Selection::Matching(_) if self.suite.is_some() => self.run_in_sandbox(worker, &run, observer).await,
            Selection::Matching(globs) => {
                if !globs.is_empty() && !self.live_hooks.initialized() {
                    self.require_hook(&run).await?;
                }
                self.run_live(&run, observer).await
            }
            Selection::Ids(ids @ [first, ..]) if first != WHOLE_COMMAND => {
                self.replay_tests(worker, ids, &run, observer).await
            }
            Selection::Ids(_) => self.run_in_sandbox(worker, &run, observer).await,
        }
    }

    async fn replace(&self, worker: usize) {
        for mut process in self.workers[worker].warm.lock().await.drain(..) {
            process.end().await;
        }
    }

    async fn finish(&self) {
        for worker in 0..self.workers.len() {
            self.replace(worker).await;
        }
    }
}
