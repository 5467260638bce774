//! The server under test: where it is, and starting and stopping it if antigen.yml says how.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use antigen_api_client::{Api, client, describe_failure};
use antigen_base::{Error, Result, lock};
use antigen_config::{Config, Launch, ServerConfig};
use antigen_events::{Event, Events};
use antigen_jvm::{Facts, java_command, spring_boot_command};
use antigen_openapi::Spec;
use antigen_ownership::Ownership;
use antigen_process::{ProcessTree, shell_command};
use antigen_sandbox::PrivateFolder;
use tokio::net::TcpStream;
use tokio::process::Command;
use url::Url;

const PORT: &str = "{port}";
pub const TEMP_DIR: &str = "{tempDir}";
/// Stands in for a free port in what is written into tests, where the spec names none.
const USUAL_PORT: &str = "8080";
/// These are below the ports that the system assigns, so no other program gets the port while a slow server starts.
const QUIET_PORTS: Range<u16> = 20_000..30_000;
const PORT_TRIES: usize = 20;
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const ANSWER_TIME: Duration = Duration::from_secs(10);

/// The server that this run started. It lives longer than the command, so that it can be stopped cleanly after Ctrl-C.
#[derive(Default)]
pub struct Server {
    process: Mutex<Option<ProcessTree>>,
    free_port: OnceLock<u16>,
    /// This folder is kept when the server is restarted.
    folder: Mutex<Option<PrivateFolder>>,
    /// Knows what the run has made on it.
    ownership: OnceLock<Arc<Ownership>>,
}

pub fn api_at(config: &Config, base_url: String, default_base_url: String) -> Api {
    let Config { auth, exclude: exclusions, allow: allowed, disposable, values, rate_limit, .. } = config.clone();
    Api { base_url, default_base_url, auth, exclusions, allowed, disposable, values, rate_limit }
}

impl Server {
    /// `text` with this run's one free port for each `{port}`.
    pub fn with_port(&self, text: &str) -> Result<String> {
        if text.contains(PORT) && self.free_port.get().is_none() {
            let _ = self.free_port.set(free_port()?);
        }
        Ok(text.replace(PORT, &self.free_port.get().copied().unwrap_or_default().to_string()))
    }

    /// Settles the base URL.
    pub fn locate(&self, config: &Config, spec: Option<&Spec>) -> Result<Api> {
        let complete = |given: Option<&str>| match (spec, given) {
            (Some(spec), _) => spec.base_url(given),
            (None, Some(given)) => Ok(given.to_owned()),
            (None, None) => Err(Error::bad_input("The server's address is not known")
                .hint("Set baseUrl or spec in antigen.yml, or pass --base-url http://localhost:8080.")),
        };
        let (base_url, default_base_url) = match config.base_url.as_deref() {
            Some(open) if open.contains(PORT) => {
                // A spec that the server itself serves names the port of this run.
                let picked = self.with_port(&format!(":{PORT}"))?;
                let of_spec = complete(None).ok().filter(|url| !url.contains(&picked));
                let usual = of_spec.map_or_else(|| complete(Some(&open.replace(PORT, USUAL_PORT))), Ok)?;
                (complete(Some(&self.with_port(open)?))?, usual)
            }
            fixed => (complete(fixed)?, complete(fixed)?),
        };
        Ok(api_at(config, base_url, default_base_url))
    }

    /// Returns once the server answers.
    pub async fn start(
        &self,
        config: &Config,
        api: &Api,
        project: &Path,
        facts: Option<&Facts>,
        events: &Events,
    ) -> Result<()> {
        self.launch_if_down(config, api, project, facts, events).await?;
        events.emit(Event::ServerReady { base_url: api.base_url.clone() });
        Ok(())
    }

    pub async fn launch_if_down(
        &self,
        config: &Config,
        api: &Api,
        project: &Path,
        facts: Option<&Facts>,
        events: &Events,
    ) -> Result<()> {
        let url = Url::parse(&api.base_url).map_err(|cause| api.server_down(&cause.to_string()))?;
        let process = || lock(&self.process);
        match (&config.server, connect(&url).await) {
            (None, found) => found.map_err(|cause| api.server_down(&cause))?,
            (Some(_), Ok(())) if process().is_some() => {}
            (Some(_), Ok(())) => {
                events.notice(format!("A server is already running at {}, and is used.", api.base_url))
            }
            (Some(server), Err(_)) => {
                let launched = launch(server, &url, project, facts, &self.folder(server)?).await?;
                *process() = Some(launched);
            }
        }
        Ok(())
    }

    /// Empty for a server that this run did not start. It may hold secrets.
    pub fn output(&self) -> String {
        lock(&self.process).as_ref().map(ProcessTree::output_so_far).unwrap_or_default()
    }

    /// Must be called explicitly, because the process exits without dropping this value.
    pub fn remove_folder(&self) {
        lock(&self.folder).take();
    }

    /// Empty where the server does not ask for one.
    fn folder(&self, server: &ServerConfig) -> Result<PathBuf> {
        let words = match &server.launch {
            Launch::Shell(line) => std::slice::from_ref(line),
            Launch::Command(words) => words,
            Launch::MainClass(_) | Launch::SpringBoot(_) => &[],
        };
        let mut texts = words.iter().chain(&server.args).chain(server.env.iter().map(|(_, value)| value));
        let mut folder = lock(&self.folder);
        if folder.is_none() && texts.any(|text| text.contains(TEMP_DIR)) {
            *folder = Some(PrivateFolder::new()?);
        }
        Ok(folder.as_ref().map(|it| it.path().to_owned()).unwrap_or_default())
    }

    /// The rules for what authors may change on this server.
    pub fn ownership(&self, spec: &Arc<Spec>, api: &Api, events: &Events) -> Arc<Ownership> {
        Arc::clone(
            self.ownership.get_or_init(|| Arc::new(Ownership::new(Arc::clone(spec), api.clone(), events.clone()))),
        )
    }

    /// Deletes what the run's authors made on it and their tests have not deleted.
    pub async fn clean_up(&self) {
        if let Some(ownership) = self.ownership.get().cloned() {
            let _ = tokio::task::spawn_blocking(move || ownership.clean_up()).await;
        }
    }

    pub async fn stop(&self) {
        let process = lock(&self.process).take();
        if let Some(process) = process {
            process.stop().await;
        }
    }
}

async fn launch(
    server: &ServerConfig,
    url: &Url,
    project: &Path,
    facts: Option<&Facts>,
    folder: &Path,
) -> Result<ProcessTree> {
    let port = url.port_or_known_default().unwrap_or_default().to_string();
    let fill = |text: &String| text.replace(PORT, &port).replace(TEMP_DIR, &folder.to_string_lossy());
    let arguments: Vec<String> = server.args.iter().map(fill).collect();
    let facts_for = |key: &str| {
        facts.ok_or_else(|| {
            Error::bad_input(format!("{} has no main code to start `server.{key}` from", project.display()))
                .hint("Point --project at the module that has it, or use `server.command`.")
        })
    };
    let path = path_variable(project);
    let (mut command, _file) = match &server.launch {
        Launch::MainClass(class) => {
            let (mut command, file) = java_command(facts_for("mainClass")?, class)?;
            command.args(arguments);
            (command, Some(file))
        }
        Launch::SpringBoot(class) => {
            let (mut command, file) = spring_boot_command(facts_for("springBootApplication")?, class)?;
            command.args(arguments).arg(format!("--server.port={port}"));
            (command, Some(file))
        }
        Launch::Shell(line) => (shell_command(&fill(line), &arguments), None),
        Launch::Command(words) => {
            let mut command = Command::new(locate_program(&words[0], project, &path));
            command.args(words[1..].iter().map(fill)).args(arguments);
            (command, None)
        }
    };
    command.current_dir(project).env("PATH", path).envs(server.env.iter().map(|(name, value)| (name, fill(value))));
    antigen_process::mark_descendants(&mut command);

    let failed = |what: String| Error::unavailable(format!("The server {}", what.trim_end()));
    let mut process = ProcessTree::spawn(command).map_err(|cause| {
        failed(format!("cannot be started: {cause}")).hint("Check `server.command` in antigen.yml.")
    })?;
    let mut last_answer = String::new();
    let exit_with_failure = async {
        match process.wait().await {
            // A launcher may leave the real server running, and exit.
            Ok(status) if status.success() => std::future::pending().await,
            ended => ended.map_or_else(|cause| cause.to_string(), |status| status.to_string()),
        }
    };
    let ready = tokio::time::timeout(server.timeout, await_ready(url, server.ready_path.as_deref(), &mut last_answer));
    let ended = tokio::select! {
        ready = ready => match ready {
            Ok(ready) => return ready.map(|()| process),
            Err(_) => None,
        },
        status = exit_with_failure => Some(status),
    };
    let (output, timeout) = (process.output().await, server.timeout);
    Err(match ended {
        Some(status) => failed(format!("ended before it was ready ({status})\n{output}"))
            .hint("Check `server` in antigen.yml. The lines above are the last that the server printed."),
        None => failed(format!("was not ready at {url} within {timeout:?}: {last_answer}\n{output}"))
            .hint("Check that it listens on baseUrl's port, and `server.readyPath`. Or raise `server.timeout`."),
    })
}

/// The programs that the project has installed come first, as they do under `uv run` or `npm run`.
fn path_variable(project: &Path) -> OsString {
    let own = std::env::var_os("PATH").unwrap_or_default();
    let of_python = antigen_python::environment_python(&[project]).and_then(|it| it.parent().map(Path::to_owned));
    let of_node = project.ancestors().map(|it| it.join("node_modules").join(".bin")).filter(|it| it.is_dir());
    std::env::join_paths(of_python.into_iter().chain(of_node).chain(std::env::split_paths(&own))).unwrap_or(own)
}

/// As the project's own tools would find it: its virtual environment and its `node_modules` come first.
pub fn project_program(name: &str, project: &Path) -> PathBuf {
    locate_program(name, project, &path_variable(project))
}

/// A relative one is the project's, wherever Antigen was started. On Windows, `npm` is `npm.cmd`.
fn locate_program(name: &str, project: &Path, path: &OsStr) -> PathBuf {
    let find = |name: &str| which::which_in(name, Some(path), project).ok();
    let found = find(name).or_else(|| find("python3").filter(|_| name == "python"));
    let in_project = || Some(project.join(name)).filter(|path| name.contains('/') && path.exists());
    found.or_else(in_project).unwrap_or_else(|| name.into())
}

async fn await_ready(url: &Url, path: Option<&str>, last_answer: &mut String) -> Result<()> {
    let client = client(url.as_str())?;
    loop {
        let answer = match path {
            None => connect(url).await,
            Some(path) => {
                let address = format!("{}{path}", url.origin().ascii_serialization());
                match client.get(address).timeout(ANSWER_TIME).send().await {
                    Ok(reply) if reply.status().is_server_error() => Err(format!("{path} answers {}", reply.status())),
                    other => other.map(drop).map_err(|failure| describe_failure(&failure)),
                }
            }
        };
        let Err(answer) = answer else { return Ok(()) };
        *last_answer = answer;
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

async fn connect(url: &Url) -> Result<(), String> {
    let address = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    match tokio::time::timeout(ANSWER_TIME, TcpStream::connect(address)).await {
        Ok(connected) => connected.map(drop).map_err(|cause| cause.to_string()),
        Err(_) => Err(format!("no connection within {ANSWER_TIME:?}")),
    }
}

fn free_port() -> Result<u16> {
    let bind = |port| std::net::TcpListener::bind(("127.0.0.1", port));
    let listener = (0..PORT_TRIES).find_map(|_| bind(fastrand::u16(QUIET_PORTS)).ok()).map_or_else(|| bind(0), Ok);
    let address = listener.and_then(|listener| listener.local_addr());
    address.map(|address| address.port()).map_err(|cause| {
        Error::unavailable(format!("Cannot find a free port: {cause}")).hint("Write a port's number in baseUrl.")
    })
}
