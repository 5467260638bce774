//! A project, and the real CLI shut in with a scripted model.

pub mod scripted_model;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use antigen_api::Api;
use antigen_config::ClaudeConfig;
use antigen_engine::{Author, Brief, Event, Events, Feedback, Layout, Result, Secrets, Step, Suite, files};
use antigen_model_authors::{ClaudeAuthor, ClaudeCli, ClaudeSettings};
use scripted_model::{ScriptedModel, Turn, real_claude};
use tempfile::TempDir;

pub const OUTPUT: &str = "src/test/java/generated";
pub const SECRET: &str = "shop-key-5ecret";
/// Each of these signs means something in a permission rule.
const PROJECT: &str = "my [shop] (v2), new";

pub struct Bench {
    root: TempDir,
    real: PathBuf,
    pub layout: Layout,
    pub config: ClaudeConfig,
    pub timeout: Duration,
    pub model: ScriptedModel,
    said: Arc<Mutex<Vec<String>>>,
}

impl Bench {
    /// `None` without the real CLI.
    pub fn new() -> Option<Self> {
        let (real, root) = (real_claude()?, TempDir::new().unwrap());
        let project = root.path().join(PROJECT);
        let work = project.join("build/antigen");
        let layout = Layout { project, output: OUTPUT.into(), package: "generated".into(), work };
        files::write(&root.path().join("specs/api.yaml"), "openapi: 3.0.3\n").unwrap();
        fs::create_dir_all(&layout.project).unwrap();
        let (config, timeout, model) =
            (ClaudeConfig::default(), Duration::from_secs(120), ScriptedModel::start(vec![]));
        let mut bench = Self { root, real, layout, config, timeout, model, said: Arc::default() };
        bench.play(vec![]);
        Some(bench)
    }

    pub fn play(&mut self, runs: Vec<Vec<Turn>>) {
        self.model = ScriptedModel::start(runs);
        self.launch_with("", "");
    }

    /// Points `claude.path` at a script that gives the real CLI its environment, whatever this process has.
    pub fn launch_with(&mut self, variables: &str, flags: &str) {
        let environment = self.model.environment(&self.outside("home"));
        let environment: String = environment.iter().map(|(name, value)| format!("{name}='{value}' ")).collect();
        let (url, real) = (&self.model.url, self.real.display());
        self.use_script(&format!(
            "[ \"$1\" != -p ] || [ \"$ANTHROPIC_BASE_URL\" = '{url}' ] || exit 97\n\
             exec env -i PATH=\"$PATH\" {environment} {variables} '{real}' {flags} \"$@\""
        ));
    }

    pub fn use_script(&mut self, script: &str) {
        let (text, path) = (self.outside("claude.txt"), self.outside("claude"));
        fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
        // A file that this process wrote could still be open in another test's child, and then would not run.
        assert!(std::process::Command::new("cp").args([&text, &path]).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        self.config.path = Some(path);
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn in_project(&self, name: &str) -> PathBuf {
        self.layout.project.join(name)
    }

    pub fn in_mirror(&self, name: &str) -> PathBuf {
        self.layout.work.join("mirror").join(name)
    }

    pub fn staged(&self, name: &str) -> PathBuf {
        self.in_mirror(OUTPUT).join(name)
    }

    pub fn events(&self) -> Events {
        let said = Arc::clone(&self.said);
        Events::new(move |event| {
            if let Event::Notice { message } | Event::Warning { message } = event {
                said.lock().unwrap().push(message);
            }
        })
    }

    pub fn said(&self) -> String {
        self.said.lock().unwrap().join("\n")
    }

    pub fn author(&self) -> ClaudeAuthor {
        self.author_with(None).unwrap()
    }

    pub fn author_with(&self, template: Option<&Path>) -> Result<ClaudeAuthor> {
        let (secrets, url) = (Secrets::default(), "http://localhost:8080".to_owned());
        secrets.add(SECRET);
        let (auth, exclusions) = Default::default();
        ClaudeAuthor::new(ClaudeSettings {
            cli: ClaudeCli::find(&self.config)?,
            config: self.config.clone(),
            layout: self.layout.clone(),
            spec: self.outside("specs/api.yaml"),
            requirements: vec!["Cover paging".to_owned()],
            prompt_template: template.map(Path::to_owned),
            api: Api { base_url: url.clone(), default_base_url: url, auth, exclusions, ..Api::default() },
            timeout: self.timeout,
            llm_base_url: Some(format!("{}/v1/", self.model.url)),
            secrets,
            events: self.events(),
        })
    }
}

/// An attempt with no files to start from.
pub async fn attempt(author: &mut ClaudeAuthor, feedback: Option<&Feedback>) -> Result<Step<Suite>> {
    let none = &Suite::default();
    author.write(Brief { attempt: 1, previous: none, kept: none, feedback }).await
}

#[track_caller]
pub fn check_holds(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
