//! Antigen's own Java for one module: it is compiled on first use, and its warm JVM does all that runs no test.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result, files, lock};
use antigen_runner::Child;
use include_dir::{Dir, include_dir};
use tokio::sync::Mutex;

use crate::units::text;
use crate::{Facts, Jdk, SHARED_SOURCES, path_list, version_of};

static JAVA: Dir = include_dir!("$CARGO_MANIFEST_DIR/java-units/io/antigen");
const FILTER_SERVICE: &str = "META-INF/services/org.junit.platform.launcher.PostDiscoveryFilter";
const PIT_PLUGINS: [(&str, &str); 3] = [
    ("org.pitest.mutationtest.build.MutationGrouperFactory", "io.antigen.pit.SharedJvms"),
    ("org.pitest.mutationtest.build.TestPrioritiserFactory", "io.antigen.pit.TestOrder"),
    ("org.pitest.mutationtest.MutationEngineFactory", "io.antigen.pit.CountingEngine"),
];

/// The JVMs of modules that are done with, by their folders. `None` unless the process will open modules again.
static IDLE: std::sync::Mutex<Option<Vec<(PathBuf, Child)>>> = std::sync::Mutex::new(None);

/// A compiler that has run once is several times as quick.
pub fn keep_compilers_warm() {
    lock(&IDLE).get_or_insert_default();
}

pub struct ToolJvm {
    pub jdk: Jdk,
    pub tools: Vec<PathBuf>,
    /// Holds the compiled Java. Modules with the same JDK and tools share it.
    folder: PathBuf,
    timeout: Duration,
    helper: Mutex<Option<Child>>,
}

impl ToolJvm {
    pub async fn open(facts: &Facts, work: &Path, timeout: Duration) -> Result<Self> {
        let (jdk, tools) = (Jdk::at(&facts.java_home)?, facts.code.tools.clone());
        let sources = JAVA.dirs().flat_map(Dir::files).map(|file| file.contents_utf8()).collect::<Vec<_>>();
        let identity = files::digest(format!("{sources:?} {SHARED_SOURCES:?} {} {tools:?}", jdk.release));
        let folder = work.join("java").join(&identity[..12]);
        let idle = lock(&IDLE).as_mut().and_then(|all| all.extract_if(.., |(own, _)| *own == folder).next());
        let is_ready = folder.join("ready").exists();
        let helper = Mutex::new(idle.filter(|_| is_ready).map(|(_, helper)| helper));
        let tool_jvm = Self { jdk, tools, folder, timeout, helper };
        if !is_ready {
            tool_jvm.set_up().await?;
        }
        Ok(tool_jvm)
    }

    async fn set_up(&self) -> Result<()> {
        files::clear(&self.folder)?;
        let mut sources = self.write_sources(&["tools", "explorer"], 1)?;
        sources.retain(|file| {
            version_of("kotlin-metadata-jvm", &self.tools).is_some() || !file.ends_with("KotlinView.java")
        });
        let options = ["-cp", &path_list(&self.tools), "-d", &text(self.folder.join("classes"))];
        if let Some(complaint) = self.jdk.javac(&[options.map(String::from).into(), sources].concat()).await? {
            return Err(unfit(&complaint));
        }
        self.compile_own(self.write_sources(&["fence"], 0)?, "", &self.folder.join("fence")).await?;
        self.ask("fence", [text(self.folder.join("fence"))]).await?;
        self.compile_own(self.write_sources(&["pit"], 0)?, &path_list(&self.tools), &self.pit_plugins()).await?;
        for (service, class) in PIT_PLUGINS {
            files::write(&self.pit_plugins().join("META-INF/services").join(service), class)?;
        }
        files::write(&self.folder.join("ready"), "")
    }

    /// With the first `shared` of the sources that the workers of API tests have too.
    fn write_sources(&self, packages: &[&str], shared: usize) -> Result<Vec<String>> {
        let own = packages.iter().filter_map(|package| JAVA.get_dir(package)).flat_map(Dir::files);
        let own = own.map(|file| (file.path(), file.contents()));
        let shared = SHARED_SOURCES[..shared].iter().map(|(name, source)| (Path::new(name), source.as_bytes()));
        let write = |(name, source): (&Path, &[u8])| {
            let file = self.folder.join("sources").join(name);
            files::write(&file, source).map(|()| text(file))
        };
        own.chain(shared).map(write).collect()
    }

    async fn compile_own(&self, sources: Vec<String>, class_path: &str, classes: &Path) -> Result<()> {
        files::clear(classes)?;
        let options = ["-nowarn", "-proc:none", "-XDstringConcat=inline", "-cp", class_path, "-d", &text(classes)];
        let errors = self.ask("java", options.map(String::from).into_iter().chain(sources)).await?;
        errors.first().map_or(Ok(()), |error| Err(unfit(&error.join(": "))))
    }

    /// The classes that run tests with this JUnit.
    pub async fn session_classes(&self, runtime: &[PathBuf]) -> Result<PathBuf> {
        let is_junit = |jar: &&PathBuf| jar.file_name().is_some_and(|name| text(name).starts_with("junit-platform"));
        let junit = path_list(runtime.iter().filter(is_junit));
        let classes = self.folder.join(&files::digest(&junit)[..12]);
        if !classes.join(FILTER_SERVICE).exists() {
            self.compile_own(self.write_sources(&["session"], SHARED_SOURCES.len())?, &junit, &classes).await?;
            files::write(&classes.join(FILTER_SERVICE), "io.antigen.session.Chosen\n")?;
        }
        Ok(classes)
    }

    pub fn pit_plugins(&self) -> PathBuf {
        self.folder.join("pit")
    }

    pub fn class_path(&self) -> String {
        path_list([&self.folder.join("classes")].into_iter().chain(&self.tools))
    }

    /// The option that puts the fence into a JVM.
    pub fn fence(&self) -> String {
        format!("--patch-module=java.base={}", self.folder.join("fence").display())
    }

    pub fn tool(&self, name: &str) -> Result<&PathBuf> {
        let found = self.tools.iter().find(|jar| version_of(name, std::slice::from_ref(jar)).is_some());
        found.ok_or_else(|| {
            Error::unavailable(format!("The build did not supply {name}"))
                .hint("Use the Antigen binary that came with this version of the plugin.")
        })
    }

    /// Gives one of the commands of `Tools.java`, and returns the messages of its answer.
    pub async fn ask(&self, command: &str, arguments: impl IntoIterator<Item = String>) -> Result<Vec<Vec<String>>> {
        let request: Vec<String> = [command.to_owned()].into_iter().chain(arguments).collect();
        let mut slot = self.helper.lock().await;
        let mut helper = match slot.take() {
            Some(helper) => helper,
            None => self.jdk.start(&["-cp".into(), self.class_path(), "io.antigen.tools.Tools".into()], |_| {}).await?,
        };
        let started = std::time::Instant::now();
        let talk = async {
            helper.channel.send(&request).await?;
            let mut messages = Vec::new();
            loop {
                match helper.channel.receive().await? {
                    message if message == ["done"] => return std::io::Result::Ok(messages),
                    message => messages.push(message),
                }
            }
        };
        match tokio::time::timeout(self.timeout, talk).await {
            Ok(Ok(messages)) => {
                tracing::debug!("{command} took {:?}", started.elapsed());
                *slot = Some(helper);
                Ok(messages)
            }
            Ok(Err(_)) => Err(unfit(&helper.last_words().await)),
            Err(_) => Err(Error::unavailable(format!("Compiling did not finish within {:?}", self.timeout))
                .hint("Raise timeouts.build in antigen.yml, or --timeout-build.")),
        }
    }
}

impl Drop for ToolJvm {
    fn drop(&mut self) {
        if let Some((idle, helper)) = lock(&IDLE).as_mut().zip(self.helper.get_mut().take()) {
            idle.push((self.folder.clone(), helper));
        }
    }
}

fn unfit(complaint: &str) -> Error {
    Error::unavailable(format!("Antigen's tools do not work with this project\n{complaint}"))
        .hint("They need JDK 17 or later, and JUnit 5.8 or later in one version.")
}
