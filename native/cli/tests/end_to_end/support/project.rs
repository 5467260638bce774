//! A user's project in a temporary folder, with a server of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use antigen_base::files;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::libraries::{facts_of, path_with_tools};
use super::run::{Finished, Running};
use super::server::Server;
use super::{fixture, fixture_text};

pub const OUTPUT: &str = "src/test/java/generated";
pub const CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/cache");

pub struct Project {
    root: TempDir,
    pub server: Server,
    pub environment: Vec<(&'static str, String)>,
    /// The start of each jar's name that the project does without.
    pub lacks: Vec<&'static str>,
    /// Which set of `fixtures/libraries` it has.
    pub libraries: &'static str,
    pub java_home: Option<String>,
    pub more_jars: Vec<PathBuf>,
}

impl Project {
    pub fn new() -> Self {
        let project = Self {
            root: TempDir::new().unwrap(),
            server: Server::start(),
            environment: vec![],
            lacks: vec![],
            libraries: "usual",
            java_home: None,
            more_jars: vec![],
        };
        fs::create_dir(project.folder()).unwrap();
        project
    }

    /// A project that holds these classes of `fixtures/suites`.
    pub fn with_tests(classes: &[&str]) -> Self {
        let mut project = Self::new();
        let sources: Vec<_> = classes.iter().map(|class| fixture_text(&format!("suites/{class}.java"))).collect();
        for (class, source) in classes.iter().zip(&sources) {
            project.write(&format!("src/test/java/{class}.java"), source);
        }
        project.write("src/test/java/Http.java", &fixture_text("suites/Http.java"));
        // Workers would spend seconds on loading it.
        if !sources.iter().any(|source| source.contains("io.restassured")) {
            project.lacks.push("rest-assured");
        }
        project
    }

    #[must_use]
    pub fn using(self, libraries: &'static str) -> Self {
        Self { libraries, ..self }
    }

    /// A copy of a folder of `fixtures/projects`.
    pub fn copy_of(name: &str) -> Self {
        let (project, original) = (Self::new(), fixture("projects").join(name));
        for file in files::list(&original).unwrap() {
            project.write(&file, &fs::read_to_string(original.join(&file)).unwrap());
        }
        project
    }

    /// A project that is set up to generate tests for `fixtures/notes.yaml`.
    pub fn with_spec(settings: &str) -> Self {
        let project = Self::new();
        fs::copy(fixture("notes.yaml"), project.path("notes.yaml")).unwrap();
        project.write("antigen.yml", &format!("spec: notes.yaml\nbaseUrl: {}\n{settings}\n", project.server.url));
        project
    }

    pub fn folder(&self) -> PathBuf {
        self.outside("my project")
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        antigen_base::files::resolve(self.root.path()).unwrap().join(name)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        files::write(&self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// Every file below a folder of the project, by name.
    pub fn files_in(&self, folder: &str) -> BTreeMap<String, String> {
        let names = files::list(&self.path(folder)).unwrap();
        names.into_iter().map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }

    /// The binary with nothing of the developer's own settings, and without the project's facts.
    pub fn bare_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_antigen"));
        command.args(["--format", "json"]).args(arguments).current_dir(self.folder());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.outside("home"));
        command.env("ANTIGEN_CACHE_DIR", CACHE);
        command.env("LANG", "C.UTF-8").env("ANTIGEN_JOBS", "2").envs(self.environment.iter().cloned());
        command
    }

    pub fn command_with_facts(&self, arguments: &[&str]) -> Command {
        let facts = self.outside("facts.json");
        fs::write(&facts, self.facts().to_string()).unwrap();
        let arguments = [&["--facts", facts.to_str().unwrap()], arguments].concat();
        self.bare_command(&arguments)
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(self.command_with_facts(arguments), self.folder())
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        self.start(arguments).finish()
    }

    /// With the project's real build tool, and the developer's caches.
    pub fn real_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_antigen"));
        command.args(["--format", "json"]).args(arguments).current_dir(self.folder()).env("PATH", path_with_tools());
        command.env("XDG_CONFIG_HOME", self.outside("home")).env_remove("GITHUB_STEP_SUMMARY");
        // These builds are over before the optimising compiler would pay off.
        command.env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1").env("ANTIGEN_CACHE_DIR", CACHE);
        command.env("GRADLE_OPTS", "-XX:TieredStopAtLevel=1 \"-Dorg.gradle.jvmargs=-Xmx1g -XX:TieredStopAtLevel=1\"");
        command.env("SERVER_URL", &self.server.url).envs(self.environment.iter().cloned());
        command
    }

    pub fn run_with_real_tools(&self, arguments: &[&str]) -> Finished {
        Running::start(self.real_command(arguments), self.folder()).finish()
    }

    pub fn run_line(&self, line: &str) -> Finished {
        self.run_with_real_tools(&line.split(' ').collect::<Vec<_>>())
    }

    /// Makes it a repository with all its files committed.
    pub fn commit(&self) {
        for line in ["init -q", "add .", "-c user.name=Ada -c user.email=ada@example.com commit -qm First"] {
            assert!(Command::new("git").args(line.split(' ')).current_dir(self.folder()).status().unwrap().success());
        }
    }

    /// Judges the faults on the gate alone.
    pub fn simulate(&self, arguments: &[&str]) -> Finished {
        self.simulate_all(&[&["--no-held-out"], arguments].concat())
    }

    pub fn simulate_all(&self, arguments: &[&str]) -> Finished {
        self.run(&[&["simulate", "--base-url", &self.server.url], arguments].concat())
    }

    fn facts(&self) -> Value {
        let mut facts = facts_of(self.libraries);
        let is_kept = |entry: &Value| {
            let name = entry.as_str().unwrap().rsplit('/').next().unwrap();
            name.ends_with(".jar") && !self.lacks.iter().any(|start| name.starts_with(start))
        };
        for classpath in ["compileClasspath", "runtimeClasspath"] {
            facts[classpath].as_array_mut().unwrap().retain(is_kept);
            facts[classpath].as_array_mut().unwrap().extend(self.more_jars.iter().map(|jar| json!(jar)));
        }
        facts["runtimeClasspath"].as_array_mut().unwrap().push(json!(self.path("src/test/resources")));
        let locations = [("rootDir", ""), ("workingDir", ""), ("buildDir", "build"), ("buildFile", "build.gradle")];
        for (key, name) in locations {
            facts[key] = json!(self.path(name));
        }
        self.java_home.iter().for_each(|home| facts["javaHome"] = json!(home));
        facts["testSourceDirs"] = json!([self.path("src/test/java")]);
        facts
    }
}
