//! The `server:` block: a service that Antigen starts, awaits and stops.

use std::time::Duration;

use antigen_base::Result;

use crate::reader::{Field, read_duration};
use crate::schema::{self, names};
use crate::values::{is_java_identifier, parse_url_path};

pub const KEYS: [&str; 7] = names(&schema::SERVER);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// It may migrate a database, or start one in a container.
const SPRING_BOOT_TIMEOUT: Duration = Duration::from_secs(180);

/// `{port}` in the command, the arguments and the environment stands for a free port.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerConfig {
    pub launch: Launch,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Follows the base URL's origin, and is awaited until its status is below 500. Without it, the port is awaited.
    pub ready_path: Option<String>,
    pub timeout: Duration,
    /// Whether a part of it came from a variable, and so must not be written into tests.
    pub has_variables: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Launch {
    MainClass(String),
    /// With the class path of the tests, which start it themselves outside Antigen.
    SpringBoot(String),
    Shell(String),
    /// The program, then its arguments. Never empty.
    Command(Vec<String>),
}

impl ServerConfig {
    pub fn is_spring_boot(&self) -> bool {
        matches!(self.launch, Launch::SpringBoot(_))
    }

    /// Whether only the project's Gradle or Maven build knows how to start it.
    pub fn needs_class_path(&self) -> bool {
        matches!(self.launch, Launch::MainClass(_) | Launch::SpringBoot(_))
    }
}

pub fn read(field: &Field) -> Result<Option<ServerConfig>> {
    let variables_before = field.variables_read();
    let keys = field.section(&KEYS)?;
    if keys.is_empty() {
        return Ok(None);
    }
    let launch = match (keys.get("mainClass")?, keys.get("command")?, keys.get("springBootApplication")?) {
        (None, None, Some(class)) => Launch::SpringBoot(class.parsed("a class name", parse_class)?),
        (main_class, _, Some(_)) => {
            let other = if main_class.is_some() { "mainClass" } else { "command" };
            return Err(field.error(format!("has both `springBootApplication` and `{other}`"), "Keep one of the two."));
        }
        (Some(class), None, None) => Launch::MainClass(class.parsed("a class name", parse_class)?),
        (None, Some(command), None) => read_command(command)?,
        (Some(_), Some(_), None) => {
            return Err(field.error("has both `mainClass` and `command`", "Keep one of the two."));
        }
        (None, None, None) => {
            let hint = "Say what to start, such as `mainClass: com.acme.App` or `command: npm start`. \
                        For Spring Boot, write `springBootApplication: com.acme.App`.";
            return Err(field.error("needs `mainClass` or `command`", hint));
        }
    };
    let is_spring_boot = matches!(launch, Launch::SpringBoot(_));
    if let Some(env) = keys.get("env")?.filter(|_| is_spring_boot) {
        let hint = "Tests cannot set variables for an application in their own JVM. \
                    Give properties in `args`, such as [--spring.profiles.active=test].";
        return Err(env.error("does not go with `springBootApplication`", hint));
    }
    let usual_timeout = if is_spring_boot { SPRING_BOOT_TIMEOUT } else { DEFAULT_TIMEOUT };
    Ok(Some(ServerConfig {
        launch,
        args: keys.read("args", read_arguments)?.unwrap_or_default(),
        env: keys.read("env", read_environment)?.unwrap_or_default(),
        ready_path: keys.read("readyPath", |path| path.parsed("a path", parse_url_path))?,
        timeout: keys.read("timeout", read_duration)?.unwrap_or(usual_timeout),
        has_variables: field.variables_read() > variables_before,
    }))
}

fn parse_class(text: &str) -> Result<String, String> {
    if text.split('.').all(is_java_identifier) {
        return Ok(text.to_owned());
    }
    Err("Write the class's full name, such as com.acme.App. Its arguments go in `args`.".to_owned())
}

fn read_command(field: &Field) -> Result<Launch> {
    if !field.is_list() {
        return Ok(Launch::Shell(field.text()?));
    }
    let words = read_arguments(field)?;
    if words.first().is_none_or(|program| program.trim().is_empty()) {
        return Err(field.error("names no program", "Put the program first, such as [node, server.js]."));
    }
    Ok(Launch::Command(words))
}

fn read_arguments(field: &Field) -> Result<Vec<String>> {
    if !field.is_list() && field.text()?.contains(char::is_whitespace) {
        return Err(field.error("must be a list", "Give each argument its own item, such as [--port, {port}]."));
    }
    field.all_items().iter().map(Field::exact_text).collect()
}

fn read_environment(field: &Field) -> Result<Vec<(String, String)>> {
    let variable = |(name, value): (&str, Field)| {
        if name.is_empty() || name.contains(|letter: char| letter.is_whitespace() || "=:\0".contains(letter)) {
            return Err(value.error("is not a variable's name", "Write `NAME: value`, with a space after the colon."));
        }
        Ok((name.to_owned(), value.exact_text()?))
    };
    field.entries()?.into_iter().map(variable).collect()
}
