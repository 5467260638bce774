//! Reads the settings of a run: first the defaults, then the user's own files, then the project's file.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};

use crate::config::{Config, SpecSource, Timeouts, Validation};
use crate::reader::{Environment, Field, Source, read_duration, real_environment, user_folder};
use crate::schema::{FORMAT_VERSION, names};
use crate::values::{parse_base_url, parse_count, parse_output_dir, parse_rate, parse_threshold, parse_url};
use crate::{
    AuthorName, Gate, ServerConfig, SuiteLanguage, agent, agent_yml, auth, given, invariant, llm, metatest, schema,
    server, waiver,
};

pub const KEYS: [&str; 27] = names(&schema::TOP);
pub const TIMEOUT_KEYS: [&str; 4] = names(&schema::TIMEOUTS);
pub const VALIDATION_KEYS: [&str; 8] = names(&schema::VALIDATION);

impl Config {
    /// `explicit` is the file that `--config` names, which takes the place of the project's antigen.yml.
    pub fn load(project: &Path, explicit: Option<&Path>) -> Result<Self> {
        Self::load_with(project, explicit, &real_environment)
    }

    /// Like [`Self::load`], with the environment variables of the caller's choice.
    pub fn load_with(project: &Path, explicit: Option<&Path>, environment: Environment) -> Result<Self> {
        Self::read(project, explicit, environment, None)
    }

    /// Like [`Self::load_with`], with an `agent.yml` between the user's own files and the project's.
    pub fn load_for_units(project: &Path, explicit: Option<&Path>, environment: Environment) -> Result<Self> {
        let is_agent_yml = |path: &&Path| path.file_stem().is_some_and(|stem| stem == "agent");
        match explicit.filter(is_agent_yml) {
            Some(path) => Self::read(project, None, environment, Some(absolute(path)?)),
            None => Self::read(project, explicit, environment, agent_yml::find(project, environment)),
        }
    }

    fn read(project: &Path, explicit: Option<&Path>, environment: Environment, agent: Option<PathBuf>) -> Result<Self> {
        let project = absolute(project)?;
        let file = match explicit {
            Some(path) => Some(absolute(path)?),
            None => {
                ["antigen.yml", "antigen.yaml"].map(|name| project.join(name)).into_iter().find(|path| is_there(path))
            }
        };
        let mut config = Self { file: file.clone(), ..Self::default() };
        let mut port_without_server = None;
        let own = [user_folder(environment).map(|folder| folder.join("config.yml")), llm::saved_file(environment)];
        for path in own.into_iter().flatten().filter(|path| is_there(path)).chain(agent.clone()).chain(file) {
            if agent.as_ref() == Some(&path) {
                agent_yml::apply(&path, environment, &mut config)?;
                continue;
            }
            let text = files::read_user_text(&path, "configuration")?;
            let source = Source::parse(&path, &text, environment)?;
            let root = source.root().ok_or_else(|| {
                Error::bad_input(format!("{}:1: the file is empty", path.display()))
                    .hint("Add a setting, such as `spec: openapi.yaml`, or delete the file.")
            })?;
            config.apply(&root)?;
            if let Some(field) = root.section(&KEYS)?.get("baseUrl")? {
                let hint = "Add `server:` so that Antigen starts it on a free port, or write the port's number.";
                port_without_server = Some(field.error("holds {port}, and no `server` is set", hint));
            }
            config.secrets.extend(source.into_secrets());
            config.private_files.push(path);
        }
        let wants_port = config.base_url.as_ref().is_some_and(|url| url.contains("{port}"));
        if let Some(error) = port_without_server.filter(|_| wants_port && config.server.is_none()) {
            return Err(error);
        }
        if config.server.as_ref().is_some_and(ServerConfig::is_spring_boot) {
            config.base_url.get_or_insert_with(|| "http://localhost:{port}".to_owned());
        }
        let metatest = metatest::load(&project, environment)?;
        config.metatest = metatest.config;
        config.invariants.extend(metatest.invariants);
        config.invariants.extend(metatest::load_features(&project, environment)?);
        config.notices.extend(metatest.notice);
        config.secrets.extend(metatest.secrets);
        config.secrets.sort();
        config.secrets.dedup();
        Ok(config)
    }

    fn apply(&mut self, root: &Field) -> Result<()> {
        // First, so that a newer file is refused for its version and not for one of its new keys.
        root.lenient_section(&["version"])?.0.read("version", check_version)?;
        let keys = root.section(&KEYS)?;
        keys.set(&mut self.spec, "spec", read_spec)?;
        keys.set(&mut self.language, "language", |field| field.parsed("a language", str::parse::<SuiteLanguage>))?;
        keys.set(&mut self.output_dir, "outputDir", |field| field.parsed("a Java package", parse_output_dir))?;
        keys.set(&mut self.max_retries, "maxRetries", |field| {
            let advice = "Write how many attempts there may be in all, 1 or more.";
            field.parsed("a number of attempts", |text| parse_count(text).ok_or_else(|| advice.to_owned()))
        })?;
        keys.set(&mut self.requirements, "requirements", |field| field.list(Field::text))?;
        keys.set(&mut self.prompt_template, "promptTemplate", Field::path)?;
        keys.set(&mut self.author, "author", |field| field.parsed("an author", str::parse::<AuthorName>))?;
        keys.set(&mut self.base_url, "baseUrl", |field| field.parsed("a base URL", parse_base_url))?;
        keys.set(&mut self.server, "server", server::read)?;
        keys.set(&mut self.auth, "auth", auth::read)?;
        keys.set(&mut self.values, "values", given::read)?;
        keys.set(&mut self.rate_limit, "rateLimit", |field| field.parsed("a rate", parse_rate))?;
        if let Some(waivers) = keys.read("waive", waiver::read_all)? {
            (self.waive, self.waived_findings) = waivers;
        }
        keys.set(&mut self.invariants, "invariants", invariant::read_paths)?;
        keys.read("timeouts", |field| self.timeouts.apply(field))?;
        keys.read("validation", |field| self.validation.apply(field))?;
        keys.read("llm", |field| self.llm.apply(field))?;
        keys.read("claude", |field| self.claude.apply(field))?;
        keys.read("codex", |field| self.codex.apply(field))?;
        keys.read("geminiCli", |field| self.gemini_cli.apply(field))?;
        keys.set(&mut self.command, "command", agent::read_command)?;
        keys.read("unit", |field| self.unit.apply(field))?;
        keys.read("sandbox", |field| self.sandbox.apply(field))?;
        keys.set(&mut self.disposable, "disposable", Field::flag)?;
        let read_rules = |field: &Field| {
            field.list(|rule| {
                let location = format!("{}:{}", rule.file().display(), rule.node.line);
                Ok((rule.parsed("an operation", waiver::parse_operation)?, location))
            })
        };
        keys.read("allow", read_rules)?.iter().flatten().try_for_each(|(rule, _)| self.allow.add(rule))?;
        // The exclusions of all files apply, so that one file cannot remove the protection that another gives.
        let excluded = keys.read("exclude", read_rules)?.unwrap_or_default();
        excluded.iter().try_for_each(|(rule, _)| self.exclude.add(rule))?;
        if self.file.as_deref() == Some(root.file()) {
            self.own_exclusions = excluded;
        }
        Ok(())
    }
}

impl Timeouts {
    fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&TIMEOUT_KEYS)?;
        keys.set(&mut self.llm, "llm", read_duration)?;
        keys.set(&mut self.build, "build", read_duration)?;
        keys.set(&mut self.test, "test", read_duration)?;
        keys.set(&mut self.metatest, "metatest", read_duration)
    }
}

impl Validation {
    fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&VALIDATION_KEYS)?;
        let read_threshold = |field: &Field| field.parsed("a threshold", parse_threshold);
        keys.set(&mut self.enabled, "enabled", Field::flag)?;
        keys.set(&mut self.fault_detection_threshold, "faultDetectionThreshold", read_threshold)?;
        keys.set(&mut self.operations_threshold, "operationsThreshold", read_threshold)?;
        keys.set(&mut self.behaviour_threshold, "behaviourThreshold", read_threshold)?;
        keys.set(&mut self.fail_on_findings, "failOnFindings", Field::flag)?;
        keys.set(&mut self.held_out, "heldOut", Field::flag)?;
        keys.set(&mut self.faults, "faults", |field| {
            let chosen = field.list(|name| name.parsed("a kind of fault", str::parse::<Gate>))?;
            Ok(Gate::union(&chosen).unwrap_or_default())
        })?;
        keys.set(&mut self.live_fallback, "liveFallback", Field::flag)
    }
}

fn read_spec(field: &Field) -> Result<SpecSource> {
    if field.text()?.contains("://") {
        return field.parsed("a URL", parse_url).map(SpecSource::Url);
    }
    field.path().map(SpecSource::File)
}

fn check_version(field: &Field) -> Result<()> {
    let advice = format!("Write `version: {FORMAT_VERSION}`, or leave it out.");
    match field.parsed("a version of this format", |text| parse_count(text).ok_or(advice))? {
        FORMAT_VERSION => Ok(()),
        newer => Err(field.error(
            format!("is {newer}, and this Antigen reads version {FORMAT_VERSION}"),
            "Upgrade Antigen to read this file.",
        )),
    }
}

/// Also true for a broken link, so that the link is reported and not silently ignored.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| {
        Error::bad_input(format!("Cannot use the path `{}`: {cause}", path.display())).hint("Give a full path.")
    })
}
