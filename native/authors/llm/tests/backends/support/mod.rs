//! A project in a temporary folder, and a record of what was said about it.

pub mod scripted_model;
pub mod strict_server;

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use antigen_base::{Layout, Result, Secrets, files};
use antigen_config::{AuthorName, Budget, Config, Connection};
use antigen_events::{Event, Events};
use antigen_llm_author::{Agent, AgentSettings, Answer, Backend, ModelApi, ModelContext, ModelError, Prompt, Question};
use tempfile::TempDir;

use strict_server::KEY;

pub const OUTPUT: &str = "src/test/java/generated";
pub const SECRET: &str = "shop-key-5ecret";
/// Each of these signs means something in a permission rule.
const PROJECT: &str = "my [shop] (v2), new";

pub struct Fixture {
    root: TempDir,
    pub layout: Layout,
    pub config: Config,
    pub connection: Connection,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Fixture {
    pub fn new() -> Self {
        // Codex does without its helper programs when its home is in the system's temporary folder.
        let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let project = root.path().join(PROJECT);
        let work = project.join("build/antigen");
        let layout = Layout { project, output: OUTPUT.into(), package: "generated".into(), work };
        files::write(&root.path().join("specs/api.yaml"), "openapi: 3.0.3\n").unwrap();
        fs::create_dir_all(&layout.project).unwrap();
        Self { root, layout, config: Config::default(), connection: Connection::default(), events: Arc::default() }
    }

    /// A shell script outside the project.
    #[cfg(unix)]
    pub fn script(&self, script: &str) -> PathBuf {
        let (text, path) = (self.outside("agent.txt"), self.outside("agent"));
        fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
        // A file that this process wrote could still be open in another test's child, and then would not run.
        assert!(std::process::Command::new("cp").args([&text, &path]).status().unwrap().success());
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn in_project(&self, name: &str) -> PathBuf {
        self.layout.project.join(name)
    }

    pub fn model_context(&self) -> ModelContext {
        self.model_context_with(Budget::default())
    }

    pub fn model_context_with(&self, budget: Budget) -> ModelContext {
        let (secrets, events) = (Secrets::default(), Arc::clone(&self.events));
        [SECRET, KEY].iter().for_each(|secret| secrets.add(secret));
        ModelContext::new(
            &self.layout.work,
            budget,
            true,
            secrets,
            Events::new(move |event| events.lock().unwrap().push(event)),
        )
    }

    pub fn said(&self) -> String {
        let words = |event: &Event| match event {
            Event::Notice { message } | Event::Warning { message } => format!("{message}\n"),
            Event::Rejected { tests } => tests.iter().map(|note| format!("{note}\n")).collect(),
            _ => String::new(),
        };
        self.events.lock().unwrap().iter().map(words).collect()
    }

    pub fn agent(&self, name: AuthorName) -> Result<Backend> {
        let settings = AgentSettings::of(&self.config, self.layout.clone(), self.connection.clone());
        let settings = AgentSettings { spec: Some(self.outside("specs/api.yaml")), ..settings };
        Ok(Backend::Agent(Box::new(Agent::find(name, &self.config, settings)?)))
    }

    pub fn api(&self, protocol: AuthorName, url: &str) -> ModelApi {
        let (api_key, model) = (self.connection.api_key.clone().or(Some(KEY.into())), Some("some-model".to_owned()));
        let flags = Connection { api_key, model, base_url: Some(url.into()), ..self.connection.clone() };
        ModelApi::new(self.config.llm.endpoint(protocol, &flags, &|_| None).unwrap(), None).unwrap()
    }

    pub async fn ask(&self, name: AuthorName, question: &Question) -> Result<Answer> {
        self.agent(name)?.ask(question, &self.model_context()).await
    }
}

/// A file of the output folder, from an agent's working directory.
pub fn staged(name: &str) -> PathBuf {
    PathBuf::from(OUTPUT).join(name)
}

pub fn question() -> Question {
    let prompt = Prompt { prefix: "The rules.".into(), body: "The resource.".into() };
    Question { name: "Note".into(), prompt, ..Question::default() }
}

pub fn sources(answer: &Answer) -> Vec<&str> {
    answer.written.iter().map(|file| file.source.trim()).collect()
}

#[track_caller]
pub fn shortfall(answer: Result<Answer>) -> String {
    match answer.unwrap().model_error {
        Some(ModelError::Shortfall(reason)) => reason,
        other => panic!("no shortfall: {other:?}"),
    }
}

#[track_caller]
pub fn check_holds(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
