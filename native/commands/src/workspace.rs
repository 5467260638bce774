//! The project that one run has locked, and the settings of its toolchain and its judge.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use antigen_api_author::RestartRequest;
use antigen_api_client::{Api, Setting};
use antigen_base::{Error, Layout, Result, Secrets, files};
use antigen_config::ServerConfig;
use antigen_faults::{FaultJudge, HeldOut, JudgeSettings, Target};
use antigen_jvm::{BuildTool, Facts, JvmSettings, Purpose};
use antigen_openapi::{Address, Spec};
use antigen_report::{Destination, Goal, Report, SourceLine};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::settings::Settings;
use crate::{Context, untracked};

/// The file at which a report shows an escaped fault if there is no spec: the first of these that the project has.
const LANDMARKS: [&str; 8] = [
    "antigen.yml",
    "build.gradle.kts",
    "build.gradle",
    "pom.xml",
    "package.json",
    "pyproject.toml",
    "go.mod",
    "README.md",
];

pub struct Workspace<'a> {
    context: &'a Context,
    settings: &'a Settings,
    pub modules: Vec<Facts>,
    pub layout: Layout,
    pub reports: PathBuf,
    _lock: File,
}

pub async fn facts(context: &Context, settings: &Settings, purpose: Purpose) -> Result<Vec<Facts>> {
    let modules = match &context.global.facts {
        Some(file) => vec![Facts::read(file)?],
        None => {
            BuildTool::ask(&settings.project, &settings.build, purpose, settings.config.timeouts.build, &context.events)
                .await?
        }
    };
    let values = modules.iter().flat_map(|facts| facts.system_properties.iter().chain(&facts.environment));
    values.for_each(|(name, value)| note_if_secret(name, value, &context.secrets));
    Ok(modules)
}

pub fn note_if_secret(name: &str, value: &str, secrets: &Secrets) {
    // `DESKTOP_SESSION` and its like name the user's desktop.
    if !name.ends_with("SESSION") {
        secrets.learn(&[name], value);
    }
}

impl<'a> Workspace<'a> {
    pub fn open(context: &'a Context, settings: &'a Settings, modules: Vec<Facts>) -> Result<Self> {
        // Tests inherit these, and a failure may quote one.
        std::env::vars_os().for_each(|(name, value)| {
            note_if_secret(&name.to_string_lossy(), &value.to_string_lossy(), &context.secrets)
        });
        let project = &settings.project;
        let own = own_module(&modules, project);
        let build = own.map_or_else(|| settings.usual_build_dir(), |facts| facts.build_dir.clone());
        let layout = settings.layout(&build);
        let reports = settings.reports_folder(&build);
        Ok(Self { context, settings, modules, _lock: lock(&layout)?, layout, reports })
    }

    pub async fn start_server(&self, api: &Api) -> Result<()> {
        let Settings { config, project, .. } = self.settings;
        let own = own_module(&self.modules, project);
        let needs_facts = config.server.as_ref().is_some_and(ServerConfig::needs_class_path);
        let asked = if needs_facts && own.is_none() {
            facts(self.context, self.settings, Purpose::Writing).await?
        } else {
            Vec::new()
        };
        self.context.server.start(config, api, project, own.or(asked.first()), &self.context.events).await
    }

    /// Starts the server of antigen.yml again each time that it is asked to. Ends only if that fails.
    pub async fn restart_server_on(&self, mut requests: UnboundedReceiver<RestartRequest>, api: &Api) -> Error {
        while let Some(_request) = requests.recv().await {
            self.context.server.stop().await;
            if let Err(error) = self.start_server(api).await {
                return error;
            }
        }
        std::future::pending().await
    }

    /// The variables from which tests take the base URL and the credentials.
    pub fn test_environment(&self, api: Option<&Api>) -> Vec<(String, String)> {
        let variables = api.map_or_else(|| self.settings.config.auth.variables(), Api::test_environment);
        // The proxy enforces the rate limit. If the tests did so too, they would wait in every replay.
        [variables, vec![(Setting::rate_limit().variable, "0".to_owned())]].concat()
    }

    pub fn jvm_settings(&self, api: Option<&Api>, judge: &FaultJudge) -> JvmSettings {
        JvmSettings {
            layout: self.layout.clone(),
            environment: self.test_environment(api),
            authority: judge.authority(),
            workers: self.settings.workers,
            compile_timeout: self.settings.config.timeouts.build,
            sandbox: self.sandbox_policy(),
        }
    }

    pub fn sandbox_policy(&self) -> antigen_sandbox::Policy {
        self.settings.config.sandbox_policy()
    }

    /// The settings for judging all of an author's tests. `held_out` says when to inject the faults that do not count
    /// for the goal.
    pub fn judge_settings(
        &self,
        api: Option<&Api>,
        spec: Option<Arc<Spec>>,
        goal: Goal,
        held_out: HeldOut,
    ) -> JudgeSettings {
        let config = &self.settings.config;
        JudgeSettings {
            target: Target {
                base_url: api.map(|api| api.base_url.clone()),
                exclusions: config.exclude.clone(),
                is_fenced: true,
                ownership: None,
                users_classes: Vec::new(),
                login_origins: api.map(Api::login_origins).unwrap_or_default(),
                rate_limit: config.rate_limit,
            },
            spec_name: match spec.as_ref().map(|spec| &spec.address) {
                Some(Address::File(file)) => self.settings.name_of(file),
                _ => String::new(),
            },
            spec,
            config: config.clone(),
            goal,
            held_out: if config.validation.held_out { held_out } else { HeldOut::Never },
            tests: Vec::new(),
            users_classes: Vec::new(),
            probes_each_test: false,
            sets_failures_aside: false,
            recording: None,
            shard: None,

            reference: None,
            result_cache: self.layout.work.join("verdicts.json"),
            is_fresh: self.settings.is_fresh,
            secrets: self.context.secrets.clone(),
            events: self.context.events.clone(),
        }
    }

    /// Returns the path of the first file that it names.
    pub fn publish(&self, report: &Report, replay_options: &str) -> Result<PathBuf> {
        let project = &self.layout.project;
        let landmark = LANDMARKS.iter().map(|name| project.join(name)).find(|file| file.is_file());
        let file = self.settings.name_of(&landmark.unwrap_or_else(|| project.join(LANDMARKS[0])));
        let replay_options = self.context.secrets.mask_own_text(replay_options);
        let destination = Destination {
            project,
            folder: &self.reports,
            fallback_location: SourceLine { file, line: 1 },
            replay_options,
            fails_on_findings: self.settings.config.validation.fail_on_findings,
        };
        let mut paths = antigen_report::publish(&self.context.secrets.mask_document(report.clone()), &destination)?;
        untracked::ignore_reports(project, &self.reports);
        let shown: Vec<_> =
            paths.iter().map(|path| path.strip_prefix(project).unwrap_or(path).display().to_string()).collect();
        self.context.events.notice(format!("Reports: {}", shown.join(", ")));
        Ok(paths.swap_remove(0))
    }
}

fn own_module<'a>(modules: &'a [Facts], project: &Path) -> Option<&'a Facts> {
    modules
        .iter()
        .find(|facts| files::resolve(facts.folder()).is_ok_and(|folder| folder == project) || facts.folder() == project)
}

/// The system releases the lock when the process ends, even after a crash.
fn lock(layout: &Layout) -> Result<File> {
    let path = layout.work.join("lock");
    let file = std::fs::create_dir_all(&layout.work).and_then(|()| File::create(&path));
    let file = file.map_err(|cause| Error::io("create", &path, &cause))?;
    untracked::ignore_folder(&layout.work);
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(Error::unavailable(format!("Another run of Antigen is working in {}", layout.project.display()))
                .hint("Wait for it to end, or stop it."))
        }
        // Some network file systems have no locks. The run then goes on without one.
        _ => Ok(file),
    }
}
