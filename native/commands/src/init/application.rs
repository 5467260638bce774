//! Finds the application that a project holds, so that antigen.yml can say how to start it.

use std::path::Path;

use antigen_base::Result;
use antigen_config::SuiteLanguage;
use antigen_events::Events;
use antigen_jvm::{Declared, SpringApplication};
use antigen_node::Start;
use antigen_openapi::Spec;
use antigen_python::FastApi;

use super::config_text::{list, scalar};

const ORIGIN: &str = "http://localhost:{port}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    SpringBoot,
    FastApi,
    Node,
}

pub struct Application {
    pub kind: Kind,
    /// The lines below `server` in antigen.yml.
    pub server: Vec<String>,
    /// What it puts before all of its paths.
    base_path: String,
    /// Where it serves its spec, below the base path.
    spec_path: Option<String>,
}

impl Application {
    /// `build` is that of Gradle or Maven, and `names` are the project's files.
    pub fn find(
        project: &Path,
        names: &[String],
        own_language: SuiteLanguage,
        build: Option<&Declared>,
        events: &Events,
    ) -> Result<Option<Self>> {
        let plain = |kind, server| Self { kind, server, base_path: String::new(), spec_path: None };
        Ok(match own_language {
            SuiteLanguage::Java => build.and_then(|build| Self::spring_boot(project, names, build, events)),
            SuiteLanguage::Python => FastApi::find(project, names).map(|FastApi { command, spec_path, database }| {
                let own_database =
                    |(name, url): (String, String)| format!("env: {{{}: {}}}", scalar(&name), scalar(&url));
                let server = [format!("command: {}", list(&command))].into_iter().chain(database.map(own_database));
                Self { spec_path, ..plain(Kind::FastApi, server.collect()) }
            }),
            SuiteLanguage::TypeScript => {
                let command = match antigen_node::find_start(project, names)? {
                    Some(Start::Command(words)) => list(&words),
                    Some(Start::ShellLine(line)) => scalar(&line),
                    Some(Start::FixedPort) => {
                        events.notice("The server does not read the variable PORT, so the tests cannot start it.");
                        return Ok(None);
                    }
                    None => return Ok(None),
                };
                Some(plain(Kind::Node, vec![format!("command: {command}"), r#"env: {PORT: "{port}"}"#.to_owned()]))
            }
        })
    }

    fn spring_boot(project: &Path, names: &[String], build: &Declared, events: &Events) -> Option<Self> {
        let found =
            SpringApplication::find(project, names).filter(|it| it.has_controllers || build.has_web_starter())?;
        if !found.module.is_empty() {
            let SpringApplication { class, module, .. } = found;
            events.notice(format!("{class} is in a module. For its API tests, run: antigen init --project {module}"));
            return None;
        }
        let mut server = vec![format!("springBootApplication: {}", scalar(&found.class))];
        server.extend(found.has_docs_turned_off.then(|| "args: [--springdoc.api-docs.enabled=true]".to_owned()));
        Some(Self { kind: Kind::SpringBoot, server, base_path: found.base_path, spec_path: Some(found.docs_path) })
    }

    /// `running_at` is the base URL of a server that the user runs.
    pub fn spec_url(&self, running_at: Option<&str>) -> Option<String> {
        let origin = running_at.map_or(ORIGIN.to_owned(), |url| antigen_api_client::origin_of(url).to_string());
        Some(format!("{origin}{}{}", self.base_path, self.spec_path.as_ref()?))
    }

    /// A spec may name the application's base path in its server or in its paths, and it must come once.
    pub fn base_url(&self, spec: Option<&Spec>) -> String {
        let has_base = |path: &str| format!("{path}/").starts_with(&format!("{}/", self.base_path));
        let of_spec = spec.and_then(|it| it.base_url(Some("http://localhost")).ok()).unwrap_or_default();
        let of_spec = of_spec.trim_start_matches("http://localhost");
        let is_in_paths =
            of_spec.is_empty() && spec.is_some_and(|it| it.operations.iter().all(|it| has_base(&it.path)));
        format!("{ORIGIN}{}{of_spec}", if has_base(of_spec) || is_in_paths { "" } else { &self.base_path })
    }
}
