//! The `server:` block: a service that Antigen starts, awaits and stops.

use std::time::Duration;

use antigen_base::Result;

use crate::config::read_duration;
use crate::reader::Field;
use crate::schema::{self, names};
use crate::values::{is_java_identifier, parse_url_path};

pub const KEYS: [&str; 6] = names(&schema::SERVER);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// `{port}` in the command, the arguments and the environment stands for a free port.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerConfig {
    pub launch: Launch,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Follows the base URL's origin, and is awaited until its status is below 500. Without it, the port is awaited.
    pub ready_path: Option<String>,
    pub timeout: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Launch {
    MainClass(String),
    Shell(String),
    /// The program, then its arguments. Never empty.
    Command(Vec<String>),
}

pub fn read(field: &Field) -> Result<Option<ServerConfig>> {
    let keys = field.section(&KEYS)?;
    if keys.is_empty() {
        return Ok(None);
    }
    let launch = match (keys.get("mainClass")?, keys.get("command")?) {
        (Some(class), None) => Launch::MainClass(class.parsed("a class name", parse_class)?),
        (None, Some(command)) => read_command(command)?,
        (Some(_), Some(_)) => return Err(field.error("has both `mainClass` and `command`", "Keep one of the two.")),
        (None, None) => {
            let hint = "Say what to start, such as `mainClass: com.acme.App` or `command: npm start`.";
            return Err(field.error("needs `mainClass` or `command`", hint));
        }
    };
    Ok(Some(ServerConfig {
        launch,
        args: keys.read("args", read_arguments)?.unwrap_or_default(),
        env: keys.read("env", read_environment)?.unwrap_or_default(),
        ready_path: keys.read("readyPath", |path| path.parsed("a path", parse_url_path))?,
        timeout: keys.read("timeout", read_duration)?.unwrap_or(DEFAULT_TIMEOUT),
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
