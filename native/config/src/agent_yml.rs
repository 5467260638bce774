//! Reads the `agent.yml` of the unit-test agent that `antigen unit` replaces.

use std::path::{Path, PathBuf};

use antigen_base::{Result, files};

use crate::llm::{read_header_value, read_headers};
use crate::reader::{Environment, Field, Section, Source, home_folder, read_duration};
use crate::unit::{read_percentage, read_points, read_rounds};
use crate::values::parse_url;
use crate::{AuthorName, Config, Connection, UnitConfig, parse_protocol, parse_temperature};

const LLM_KEYS: [&str; 7] =
    ["protocol", "api-key", "base-url", "model-name", "temperature", "timeout", "custom-headers"];
const WORKFLOW_KEYS: [&str; 8] = [
    "max-retries",
    "coverage-threshold",
    "method-coverage-threshold",
    "iterative-mode",
    "skip-low-priority",
    "max-stale-iterations",
    "min-coverage-gain",
    "interactive",
];

/// The first there is: in the project, in the user's folder, or beside the program.
pub fn find(project: &Path, environment: Environment) -> Option<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let folders = [Some(project.to_owned()), home_folder(environment).map(|home| home.join(".utagent")), beside];
    folders.into_iter().flatten().map(|folder| folder.join("agent.yml")).find(|file| file.is_file())
}

pub fn apply(path: &Path, environment: Environment, config: &mut Config) -> Result<()> {
    let text = files::read_user_text(path, "configuration")?;
    let source = Source::parse(path, &text, environment)?;
    if let Some(root) = source.root() {
        let (unit, unused) = (&mut config.unit, &mut Vec::new());
        let keys = section(&root, &["llm", "workflow", "batch", "incremental", "dependencies"], unused)?;
        keys.read("workflow", |field| workflow(&section(field, &WORKFLOW_KEYS, unused)?, unit))?;
        keys.read("batch", |field| batch(&section(field, &["exclude-patterns", "dry-run"], unused)?, unit))?;
        keys.set(&mut unit.changed, "incremental", |field| {
            changed(&section(field, &["mode", "base-ref", "target-ref"], unused)?)
        })?;
        keys.set(&mut unit.least_versions, "dependencies", |field| {
            field
                .entries()?
                .into_iter()
                .map(|(name, version)| Ok((name.to_owned(), version.text()?)))
                .collect::<Result<Vec<_>>>()
        })?;
        match keys.read("llm", |field| connection(&section(field, &LLM_KEYS, unused)?, path)) {
            // A team shares this file, and a member without a key can still use the built-in author.
            Err(error) if source.lacks_variable.get() => {
                config.notices.push(format!("{}, so `llm` is not used.", error.message))
            }
            read => config.llm.files.extend(read?),
        }
        if !unused.is_empty() {
            config.notices.push(format!("{}: Antigen has no use for {}.", path.display(), unused.join(", ")));
        }
    }
    config.secrets.extend(source.into_secrets());
    config.private_files.push(path.to_owned());
    Ok(())
}

fn section<'a>(field: &Field<'a>, known: &[&str], unused: &mut Vec<String>) -> Result<Section<'a>> {
    let (section, others) = field.lenient_section(known)?;
    unused.extend(others.into_iter().map(|(_, other)| format!("`{}`", other.key)));
    Ok(section)
}

fn workflow(keys: &Section, unit: &mut UnitConfig) -> Result<()> {
    keys.set(&mut unit.rounds, "max-retries", |field| {
        if field.text()? == "0" { Ok(1) } else { read_rounds(field).map(|repairs| repairs.saturating_add(1)) }
    })?;
    keys.set(&mut unit.threshold, "coverage-threshold", read_percentage)?;
    if keys.read("iterative-mode", Field::flag)? == Some(true) {
        unit.method_threshold = 0.8;
    }
    keys.set(&mut unit.method_threshold, "method-coverage-threshold", read_percentage)?;
    keys.set(&mut unit.skips_trivial, "skip-low-priority", Field::flag)?;
    keys.set(&mut unit.stale_rounds, "max-stale-iterations", read_rounds)?;
    keys.set(&mut unit.min_gain, "min-coverage-gain", read_points)?;
    keys.set(&mut unit.is_interactive, "interactive", Field::flag)
}

fn batch(keys: &Section, unit: &mut UnitConfig) -> Result<()> {
    keys.set(&mut unit.exclude, "exclude-patterns", |field| field.list(Field::text).map(|lists| split_globs(&lists)))?;
    keys.set(&mut unit.is_dry_run, "dry-run", Field::flag)
}

/// At each comma that is not within braces.
pub fn split_globs(lists: &[String]) -> Vec<String> {
    let mut depth = 0;
    let mut is_between = |letter: char| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    };
    lists.join(",").split(&mut is_between).map(str::trim).filter(|glob| !glob.is_empty()).map(str::to_owned).collect()
}

fn changed(keys: &Section) -> Result<String> {
    let mode = keys.read("mode", |field| field.one_of("a mode", &["uncommitted", "staged", "compare"]))?;
    match mode.as_deref().unwrap_or("uncommitted") {
        "compare" => {
            let target = keys.read("target-ref", Field::text)?.unwrap_or("HEAD".to_owned());
            Ok(format!("{}...{target}", keys.require("base-ref", "main")?.text()?))
        }
        mode => Ok(mode.to_owned()),
    }
}

fn connection(keys: &Section, path: &Path) -> Result<Connection> {
    let connection = Connection {
        origin: path.display().to_string(),
        protocol: keys.read("protocol", |field| field.parsed("a protocol", parse_protocol))?,
        api_key: keys.read("api-key", read_header_value)?,
        base_url: keys.read("base-url", |field| field.parsed("a URL", parse_url))?,
        model: keys.read("model-name", Field::text)?,
        temperature: keys.read("temperature", |field| field.parsed("a temperature", parse_temperature))?,
        timeout: keys.read("timeout", read_duration)?,
        headers: keys.read("custom-headers", read_headers)?.unwrap_or_default(),
        ..Connection::default()
    };
    // Its key is for that provider, and must go to no other.
    let is_set_up = connection.api_key.is_some() || connection.model.is_some();
    Ok(Connection { protocol: connection.protocol.or(is_set_up.then_some(AuthorName::Openai)), ..connection })
}
