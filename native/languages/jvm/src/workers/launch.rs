//! How a worker's JVM is started: its options and its host.

use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use antigen_runner::WorkerSandbox;
use antigen_sandbox::{Policy, Record, Sandbox};
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::arguments::{private_file, quick_options};
use super::jdk::Jdk;
use super::{HOST_COMMAND, worker_code};
use crate::Facts;
use crate::build_tool::path_list;

/// Loading RestAssured or Spring would else verify thousands of classes, and stop for a full collection every few hundred.
const LOADING_OPTIONS: [&str; 3] =
    ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:MetaspaceSize=128m"];
/// The `java` command takes these as two arguments, and JNI only as one.
const OPTIONS_WITH_A_VALUE: [&str; 7] = [
    "--add-opens",
    "--add-exports",
    "--add-modules",
    "--add-reads",
    "--patch-module",
    "--module-path",
    "--enable-native-access",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// This binary, through JNI.
    Jni,
    /// The JDK's `java`, for a JVM that this binary cannot load.
    Java,
}

pub struct Launch {
    jdk: Jdk,
    options: Vec<String>,
    environment: Vec<(String, String)>,
    working_dir: PathBuf,
}

impl Launch {
    pub async fn prepare(jdk: &Jdk, facts: &Facts, environment: &[(String, String)], work: &Path) -> Result<Self> {
        let classes = worker_code::compile(jdk, facts, work).await?;
        let mut options = quick_loading_options(&facts.jvm_args);
        if worker_code::routes_channels(facts) {
            options.push("--add-opens=java.base/sun.nio.ch=ALL-UNNAMED".to_owned());
        }
        options.extend(join_values(&facts.jvm_args));
        options.extend(facts.system_properties.iter().map(|(name, value)| format!("-D{name}={value}")));
        options
            .push(format!("-Djava.class.path={}", path_list([&classes].into_iter().chain(&facts.runtime_classpath))));
        let environment = facts.environment.clone().into_iter().chain(environment.iter().cloned()).collect();
        Ok(Self { jdk: jdk.clone(), options, environment, working_dir: facts.working_dir.clone() })
    }

    /// The command, and the file of options that must exist until it has started. `None` if there is no such host.
    pub fn command(&self, host: Host, sandbox: Option<&WorkerSandbox>) -> Result<Option<(Command, NamedTempFile)>> {
        let options = sandbox.map_or_else(|| self.options.clone(), |sandbox| self.options_in(sandbox));
        let (mut command, options) = match (host, self.jdk.libjvm(), std::env::current_exe()) {
            (Host::Jni, Some(libjvm), Ok(this_binary)) => {
                let options = private_file(&serde_json::to_vec(&options).unwrap_or_default())?;
                let mut command = Command::new(this_binary);
                command.arg(HOST_COMMAND).arg(libjvm).arg(options.path());
                (command, options)
            }
            (Host::Jni, ..) => return Ok(None),
            (Host::Java, ..) => self.jdk.java(&[&options[..], &["io.antigen.worker.Worker".to_owned()]].concat())?,
        };
        command.current_dir(&self.working_dir).envs(self.environment.iter().cloned());
        sandbox.inspect(|sandbox| sandbox.redirect(&mut command));
        Ok(Some((command, options)))
    }

    /// Properties lead to the copy of the project. Classes and agents are only read, so they stay where they are.
    fn options_in(&self, sandbox: &WorkerSandbox) -> Vec<String> {
        let is_property = |option: &str| option.starts_with("-D") && !option.starts_with("-Djava.class.path=");
        let redirected =
            |option: &String| if is_property(option) { sandbox.copy.with_copied_paths(option) } else { option.clone() };
        let for_fence = ["-Djava.security.manager=allow", "-Djdk.attach.allowAttachSelf=true"].map(String::from);
        let for_fence = for_fence.into_iter().filter(|_| self.needs_own_fence(&sandbox.sandbox));
        self.options.iter().map(redirected).chain(sandbox.sandbox.jvm_options()).chain(for_fence).collect()
    }

    /// Fails where neither the kernel nor the JVM has a fence.
    pub fn confine(&self, command: &mut Command, sandbox: &Sandbox) -> Result<Record> {
        if !self.needs_own_fence(sandbox) {
            return sandbox.confine(command);
        }
        let Policy { write, connect, is_network_open, .. } = sandbox.leave_fence_to_runtime(command);
        let lines = write.iter().map(|path| format!("write {}", path.display()));
        let lines = lines.chain(connect.iter().map(|address| format!("connect {address}")));
        let lines: Vec<_> = lines.chain(is_network_open.then(|| "open network".to_owned())).collect();
        command.env("ANTIGEN_WORKER_FENCE", lines.join("\n"));
        Ok(Record::default())
    }

    fn needs_own_fence(&self, sandbox: &Sandbox) -> bool {
        !sandbox.can_confine() && self.jdk.has_security_manager()
    }
}

/// Runs a class of the project's main code. The file must exist until the JVM has started.
pub fn java_command(facts: &Facts, main_class: &str) -> Result<(Command, NamedTempFile)> {
    Jdk::at(&facts.java_home)?.java(&["-cp".to_owned(), path_list(&facts.server_classpath), main_class.to_owned()])
}

/// Runs an application as `@SpringBootTest` would: with the libraries, resources and settings of the tests.
/// Their classes are left out, since only in a test does Spring keep them from its component scan.
pub fn spring_boot_command(facts: &Facts, class: &str) -> Result<(Command, NamedTempFile)> {
    let resources = facts.build_dir.join("antigen").join("test-resources");
    files::clear(&resources)?;
    let is_of_tests = |entry: &&PathBuf| {
        entry.starts_with(&facts.build_dir) && entry.is_dir() && !facts.server_classpath.contains(entry)
    };
    let (of_tests, others): (Vec<_>, Vec<_>) =
        facts.test_classes.iter().chain(&facts.runtime_classpath).partition(is_of_tests);
    for folder in of_tests.into_iter().rev() {
        for name in files::list(folder)?.iter().filter(|name| !name.ends_with(".class")) {
            let original = folder.join(name);
            files::write_like(&resources.join(name), files::read(&original)?, &original)?;
        }
    }
    let properties = facts.system_properties.iter().map(|(name, value)| format!("-D{name}={value}"));
    // Kotlin puts a `main` that stands beside the class into a class of its own.
    let of_kotlin = format!("{class}Kt");
    let is_in = |folder: &&PathBuf| folder.join(of_kotlin.replace('.', "/") + ".class").is_file();
    let class = if others.iter().any(is_in) { &of_kotlin } else { class };
    let class_path = path_list([&resources].into_iter().chain(others));
    let rest = ["-Dspring.devtools.restart.enabled=false", "-cp", &class_path, class].map(String::from);
    let (mut command, file) = Jdk::at(&facts.java_home)?.java(&properties.chain(rest).collect::<Vec<_>>())?;
    command.envs(&facts.environment);
    Ok((command, file))
}

/// For one that also loads a framework, such as Spring.
pub fn quick_loading_options(others: &[String]) -> Vec<String> {
    [quick_options(others), LOADING_OPTIONS.map(String::from).into()].concat()
}

fn join_values(arguments: &[String]) -> Vec<String> {
    let mut options: Vec<String> = Vec::new();
    for argument in arguments {
        match options.last_mut().filter(|last| OPTIONS_WITH_A_VALUE.contains(&last.as_str())) {
            Some(option) => *option = format!("{option}={argument}"),
            None => options.push(argument.clone()),
        }
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_and_its_value_become_one_argument() {
        let arguments = ["--add-opens", "java.base/java.lang=ALL-UNNAMED", "-ea", "--add-modules=ALL-SYSTEM", "-Xss2m"];
        assert_eq!(
            join_values(&arguments.map(String::from)),
            ["--add-opens=java.base/java.lang=ALL-UNNAMED", "-ea", "--add-modules=ALL-SYSTEM", "-Xss2m"]
        );
    }
}
