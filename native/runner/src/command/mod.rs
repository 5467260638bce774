//! The tests of any language, run by the user's own command. Its HTTP reaches the proxy through the environment.

mod clean_up;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use antigen_api_client::Setting;
use antigen_base::{Error, Result, files};
use antigen_events::TestName;
use antigen_process::ProcessTree;
use antigen_sandbox::Policy;
use async_trait::async_trait;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::channel::{ChannelListener, expiry};
use crate::worker_sandbox::WorkerSandbox;
use crate::{
    Capabilities, Failure, FailureCause, Mode, Run, RunEnd, Runner, Selection, TestEvent, TestNode, TestResult,
};
use clean_up::CleanUpHooks;

const PYTEST_PLUGIN: (&str, &str) = ("antigen_pytest.py", include_str!("../../hooks/antigen_pytest.py"));
const NODE_HOOK: (&str, &str) = ("route.cjs", include_str!("../../hooks/route.cjs"));
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
const CERTIFICATES: &str = "certificates.pem";
const SYSTEM_CERTIFICATES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
const BLIND_SPOT: &str = "It may need no server, or its client ignores HTTP_PROXY, as Go's does for localhost. \
                          Pass --base-url, and have the tests read API_BASE_URL.";
/// A shell or npm reports a child that a signal ended with a code from here on.
const FIRST_SIGNAL_CODE: i32 = 128;

pub struct CommandSettings {
    /// The program, then its arguments.
    pub words: Vec<String>,
    pub project: PathBuf,
    /// Antigen's own folder.
    pub work: PathBuf,
    pub environment: Vec<(String, String)>,
    /// The certificate, in PEM, that signs those of the proxy.
    pub authority: String,
    pub workers: usize,
    pub sandbox: Policy,
}

pub struct TestCommand {
    settings: CommandSettings,
    program: PathBuf,
    folder: PathBuf,
    /// pytest takes a plugin that reports each test. Any other command is one test, judged by its exit code.
    is_pytest: bool,
    clean_up_hooks: OnceCell<CleanUpHooks>,
    /// By worker.
    sandboxes: Vec<OnceCell<WorkerSandbox>>,
}

impl TestCommand {
    pub fn new(settings: CommandSettings) -> Result<Self> {
        let name = settings.words.first().map_or("", String::as_str);
        let program = which::which_in(name, std::env::var_os("PATH"), &settings.project).map_err(|_| {
            Error::unavailable(format!("Cannot run the tests: there is no program `{name}`"))
                .hint("After --, give the command that runs them in the project's folder, such as: -- npm test")
        })?;
        let folder = settings.work.join("command");
        files::clear(&folder)?;
        [PYTEST_PLUGIN, NODE_HOOK].iter().try_for_each(|(name, source)| files::write(&folder.join(name), source))?;
        // TLS that goes past the proxy, such as a database's, must still find its authorities.
        let bundles = std::env::var_os("SSL_CERT_FILE")
            .map(PathBuf::from)
            .into_iter()
            .chain(SYSTEM_CERTIFICATES.map(PathBuf::from));
        let others = bundles.filter_map(|bundle| std::fs::read_to_string(bundle).ok()).next().unwrap_or_default();
        files::write(&folder.join(CERTIFICATES), format!("{}\n{others}", settings.authority))?;
        let is_pytest =
            settings.words.iter().any(|word| Path::new(word).file_stem().is_some_and(|stem| stem == "pytest"));
        let sandboxes = (0..settings.workers).map(|_| OnceCell::new()).collect();
        Ok(Self { settings, program, folder, is_pytest, clean_up_hooks: OnceCell::new(), sandboxes })
    }

    /// A replay is given a sandbox. A live run has none, and runs as it does without Antigen.
    fn command(&self, run: &Run, sandbox: Option<&WorkerSandbox>) -> Command {
        let redirected = |word: &str| sandbox.map_or_else(|| word.to_owned(), |it| it.copy.with_copied_paths(word));
        let mut command = Command::new(redirected(&self.program.to_string_lossy()));
        command
            .args(self.settings.words[1..].iter().map(|word| redirected(word)))
            .current_dir(&self.settings.project)
            .envs(self.settings.environment.clone());
        if let Some(sandbox) = sandbox {
            sandbox.redirect(&mut command);
            let options = sandbox.sandbox.jvm_options().map(|option| format!("\"{option}\""));
            extend(&mut command, "JAVA_TOOL_OPTIONS", " ", &options.join(" "));
            // uv would install the copy into the project's environment.
            command.env("UV_NO_SYNC", "1");
        }
        let proxy = format!("http://127.0.0.1:{}", run.route.proxy_port);
        if let Some(api) = &run.route.api {
            // Some clients send nothing for this machine to a proxy, so the proxy is named as the API itself.
            let own = std::env::vars_os().filter_map(|(name, value)| Some((name, value.into_string().ok()?)));
            for (name, value) in own.chain([(Setting::base_url().variable.into(), api.base_url.clone())]) {
                if let Some(path) =
                    value.strip_prefix(&api.origin).filter(|path| path.is_empty() || path.starts_with('/'))
                {
                    command.env(name, format!("{proxy}{path}"));
                }
            }
        }
        command.envs(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"].map(|name| (name, &proxy)));
        command
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .env("ANTIGEN_PROXY_PORT", run.route.proxy_port.to_string());
        let readers = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
        command.envs(readers.map(|name| (name, self.folder.join(CERTIFICATES))));
        // With CI set, snapshot tests do not save a faulted reply as the new truth.
        command.envs([("CI", "true"), ("NO_COLOR", "1"), ("npm_config_update_notifier", "false")]);

        let hook = files::slashed(&self.folder.join(NODE_HOOK.0));
        extend(&mut command, "NODE_OPTIONS", " ", &format!("--require \"{hook}\""));
        let is_replay = matches!(run.selection, Selection::Ids(_));
        extend(&mut command, "GOFLAGS", " ", if is_replay { "-count=1 -p=1 -failfast" } else { "-count=1 -p=1" });
        if self.is_pytest {
            extend(&mut command, "PYTHONPATH", PATH_SEPARATOR, &self.folder.display().to_string());
            extend(&mut command, "PYTEST_ADDOPTS", " ", "-p antigen_pytest");
        }
        command
    }

    fn start(&self, command: Command) -> Result<ProcessTree> {
        ProcessTree::spawn(command).map_err(|cause| Error::io("start", &self.program, &cause))
    }

    async fn run_whole(
        &self,
        command: Command,
        run: &Run<'_>,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) -> Result<RunEnd> {
        let name = TestName { class: String::new(), method: self.settings.words.join(" ") };
        observer(TestEvent::Started(TestNode { id: "command".to_owned(), ..TestNode::default() }));
        observer(TestEvent::Started(TestNode { id: "command/all".to_owned(), name, is_test: true, is_ordered: false }));
        let mut process = self.start(command)?;
        let code = process.wait().await.ok().as_ref().and_then(ExitStatus::code);
        let output = process.output().await;
        if run.mode == Mode::Shown {
            observer(TestEvent::Output(output.clone()));
        }
        let result = match code {
            Some(0) => TestResult::Passed,
            Some(code @ 1..FIRST_SIGNAL_CODE) => {
                let is_port_in_use = output.contains("EADDRINUSE") || output.contains("ddress already in use");
                let cause = if is_port_in_use { FailureCause::PortInUse } else { FailureCause::Test };
                TestResult::Failed(Failure { cause, message: format!("exit code {code}\n{output}"), location: None })
            }
            _ => return Ok(RunEnd::Crashed(output)),
        };
        [result, TestResult::Passed]
            .into_iter()
            .for_each(|result| observer(TestEvent::Finished { result, other_socket: None }));
        Ok(RunEnd::Completed)
    }

    async fn run_pytest(
        &self,
        mut command: Command,
        run: &Run<'_>,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) -> Result<RunEnd> {
        let channel_listener = ChannelListener::give(&mut command)
            .await
            .map_err(|cause| Error::io("open a port for", &self.program, &cause))?;
        let mut process = self.start(command)?;
        let channel = tokio::select! {
            biased;
            channel = channel_listener.accept() => channel,
            _ = process.wait() => Err(std::io::ErrorKind::UnexpectedEof.into()),
        };

        let followed = async {
            let mut channel = channel?;
            channel.send(&run.selection.words()).await?;
            channel.follow(observer).await
        };
        if followed.await.is_err() {
            return Ok(RunEnd::Crashed(process.output().await));
        }
        if run.mode == Mode::Shown {
            observer(TestEvent::Output(process.output().await));
        }
        Ok(RunEnd::Completed)
    }

    async fn run_in_time(
        &self,
        command: Command,
        run: &Run<'_>,
        is_cold: bool,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) -> Result<RunEnd> {
        let work = async {
            match self.is_pytest {
                true => self.run_pytest(command, run, observer).await,
                false => self.run_whole(command, run, observer).await,
            }
        };
        tokio::select! {
            end = work => end,
            // pytest collects all its tests before it runs one, which a test's own time says nothing of.
            () = expiry(run, is_cold || self.is_pytest) => Ok(RunEnd::TimedOut),
        }
    }
}

#[async_trait]
impl Runner for TestCommand {
    fn workers(&self) -> usize {
        self.settings.workers
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { forgets: true, is_opaque: !self.is_pytest, blind_spot: BLIND_SPOT }
    }

    fn digest(&self) -> String {
        files::digest(self.settings.words.join(" "))
    }

    /// A command may read any file.
    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>> {
        vec![None; tests.len()]
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        if matches!(run.selection, Selection::Matching(_)) {
            return self.run_in_time(self.command(&run, None), &run, false, observer).await;
        }
        let CommandSettings { project, sandbox: policy, .. } = &self.settings;
        let sandbox = self.sandboxes[worker].get_or_try_init(async || WorkerSandbox::new(policy, project)).await?;
        // Compilers and caches have yet to see the copy.
        let is_cold = sandbox.prepare_replay()?;
        let mut command = self.command(&run, Some(sandbox));
        if !self.is_pytest {
            let hooks = self.clean_up_hooks.get_or_try_init(|| CleanUpHooks::write(&self.folder, project)).await?;
            hooks.add_to(&mut command);
        }
        let record = sandbox.sandbox.confine(&mut command)?;
        let end = self
            .run_in_time(command, &run, is_cold, &mut |event| sandbox.forward(event, &record, run.route, observer))
            .await;
        WorkerSandbox::report_denials(&record, run.route, observer);
        sandbox.restore(&record)?;
        end
    }

    /// Each run is a new process.
    async fn replace(&self, _: usize) {}
}

/// Adds to a variable, after what the command or the user has in it.
fn extend(command: &mut Command, name: &str, separator: &str, addition: &str) {
    let own = command.as_std().get_envs().find(|(known, _)| *known == name).map(|(_, it)| it.map(OsStr::to_owned));
    let mut value: OsString = own.unwrap_or_else(|| std::env::var_os(name)).unwrap_or_default();
    value.push(if value.is_empty() { "" } else { separator });
    value.push(addition);
    command.env(name, value);
}
