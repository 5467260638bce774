//! How a worker's JVM is started: its options and its host.

use std::io::Write;
use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result};
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::HOST_COMMAND;
use super::jdk::Jdk;
use super::worker_code;
use crate::Facts;
use crate::build_tool::path_list;

/// A run is over before the optimising compiler or a parallel collector would earn back the cores that they take.
pub const SHORT_RUN_OPTIONS: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
/// Loading RestAssured would else verify thousands of classes, and stop for a full collection every few hundred.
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
        let mut options: Vec<String> = SHORT_RUN_OPTIONS.into_iter().chain(LOADING_OPTIONS).map(String::from).collect();
        if !facts.jvm_args.iter().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC")) {
            options.push("-XX:+UseSerialGC".to_owned());
        }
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
    pub fn command(&self, host: Host) -> Result<Option<(Command, NamedTempFile)>> {
        let (mut command, options) = match (host, self.jdk.libjvm(), std::env::current_exe()) {
            (Host::Jni, Some(libjvm), Ok(this_binary)) => {
                let options = private_file(&serde_json::to_string(&self.options).unwrap_or_default())?;
                let mut command = Command::new(this_binary);
                command.arg(HOST_COMMAND).arg(libjvm).arg(options.path());
                (command, options)
            }
            (Host::Jni, ..) => return Ok(None),
            (Host::Java, ..) => {
                let options = argument_file(&self.options)?;
                let mut command = Command::new(self.jdk.tool("java"));
                command.arg(format!("@{}", options.path().display())).arg("io.antigen.worker.Worker");
                (command, options)
            }
        };
        command.current_dir(&self.working_dir).envs(self.environment.iter().cloned());
        Ok(Some((command, options)))
    }
}

/// Runs a class of the project's main code. The file must exist until the JVM has started.
pub fn java_command(facts: &Facts, main_class: &str) -> Result<(Command, NamedTempFile)> {
    let options = argument_file(&["-cp".to_owned(), path_list(&facts.server_classpath)])?;
    let mut command = Command::new(Jdk::at(&facts.java_home)?.tool("java"));
    command.arg(format!("@{}", options.path().display())).arg(main_class);
    Ok((command, options))
}

/// Arguments for a JDK tool, to be passed as `@file`. A command line has a length limit, and anyone can read it.
pub fn argument_file(arguments: &[String]) -> Result<NamedTempFile> {
    let quote = |argument: &String| {
        let escaped = argument.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
        format!("\"{escaped}\"\n")
    };
    private_file(&arguments.iter().map(quote).collect::<String>())
}

fn private_file(content: &str) -> Result<NamedTempFile> {
    let written = NamedTempFile::new().and_then(|mut file| file.write_all(content.as_bytes()).map(|()| file));
    written.map_err(|cause| Error::io("write a file in", &std::env::temp_dir(), &cause))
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
