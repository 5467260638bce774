//! Reads MetaTest's `config.yml`, both in its documented form and in the form that MetaTest really accepted.

use std::path::Path;

use antigen_base::{Result, SourceText, files};

use crate::reader::{Environment, Field, Section, Source};
use crate::waiver::parse_operation;
use crate::{FaultKind, Invariant, invariant, spelling};

const PLACES: [&str; 2] = ["src/test/resources/config.yml", "src/main/resources/config.yml"];
const FEATURE_FOLDERS: [&str; 2] = ["src/test/resources/antigen/simulation", "src/main/resources/antigen/simulation"];
const TOP_KEYS: [&str; 7] = ["version", "metatest", "faults", "exclusions", "url", "tests", "endpoints"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MetatestConfig {
    pub enabled: bool,
    /// Standard kinds only. `None` means all of them.
    pub fault_types: Option<Vec<String>>,
    /// Only these operations get faults, each a method (or `*`) and a path. Empty means all.
    pub endpoints: Vec<(String, String)>,
    /// Globs of URLs and endpoints whose replies get no faults.
    pub excluded_urls: Vec<String>,
    pub excluded_tests: Vec<String>,
}

impl Default for MetatestConfig {
    fn default() -> Self {
        Self { enabled: true, fault_types: None, endpoints: vec![], excluded_urls: vec![], excluded_tests: vec![] }
    }
}

#[derive(Default)]
pub struct Loaded {
    pub config: MetatestConfig,
    pub invariants: Vec<Invariant>,
    pub notice: Option<String>,
    pub secrets: Vec<String>,
}

pub fn load(project: &Path, environment: Environment) -> Result<Loaded> {
    for location in PLACES {
        let path = project.join(location);
        // Many tools use this file name. A file that cannot be read is an error only if it is clearly MetaTest's.
        let text = match files::read_user_text(&path, "MetaTest configuration") {
            Ok(text) => text,
            Err(error) if path.is_file() && names_metatest(&SourceText::or_empty(&path)) => {
                return Err(error);
            }
            Err(_) => continue,
        };
        let source = match Source::parse(&path, &text, environment) {
            Ok(source) => source,
            Err(error) if names_metatest(&text) => return Err(error),
            Err(_) => continue,
        };
        let Some(root) = source.root().filter(is_metatest) else { continue };
        let mut reading = Reading::default();
        reading.file(&root)?;
        let ignored = reading.ignored.join(", ");
        let notice = (!ignored.is_empty()).then(|| format!("{location}: Antigen does not act on {ignored}"));
        return Ok(Loaded {
            config: reading.config,
            invariants: reading.invariants,
            notice,
            secrets: source.into_secrets(),
        });
    }
    Ok(Loaded::default())
}

/// The invariants of the files that MetaTest's successor read: one for each feature, and one for each test class.
pub fn load_features(project: &Path, environment: Environment) -> Result<Vec<Invariant>> {
    let mut invariants = Vec::new();
    for folder in FEATURE_FOLDERS.map(|folder| project.join(folder)) {
        for name in files::list(&folder)? {
            let key = match name.strip_suffix(".yml").or(name.strip_suffix(".yaml")) {
                Some(stem) if stem.starts_with("features/") => "invariants",
                Some(stem) if stem.ends_with(".antigen") => "endpoints",
                _ => continue,
            };
            let path = folder.join(name);
            let source = Source::parse(&path, &files::read_user_text(&path, "file of invariants")?, environment)?;
            if let Some(root) = source.root() {
                invariants
                    .extend(root.lenient_section(&[key])?.0.read(key, invariant::read_paths)?.unwrap_or_default());
            }
        }
    }
    Ok(invariants)
}

fn standard_names() -> [&'static str; 5] {
    FaultKind::STANDARD.map(FaultKind::name)
}

fn names_metatest(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("metatest:"))
        || text.contains("null_field")
        || text.contains("missing_field")
}

fn is_metatest(root: &Field) -> bool {
    let has = |parent: &str, keys: &[&str]| {
        root.node.get(parent).is_some_and(|node| keys.iter().any(|key| node.get(key).is_some()))
    };
    root.node.get("metatest").is_some()
        || has("faults", &standard_names())
        || root.node.get("endpoints").is_some_and(|paths| paths.holds_key("invariants"))
        || has("exclusions", &["urls", "endpoints", "tests"])
        || has("simulation", &["only_success_responses", "allowed_status_codes", "multiple_endpoints_strategy"])
        || has("settings", &["default_quantifier", "stop_on_first_catch"])
        || ["url", "tests", "endpoints"].iter().any(|parent| has(parent, &["exclude"]))
}

#[derive(Default)]
struct Reading {
    config: MetatestConfig,
    invariants: Vec<Invariant>,
    ignored: Vec<String>,
}

impl Reading {
    fn file(&mut self, root: &Field) -> Result<()> {
        let keys = self.section(root, &TOP_KEYS)?;
        keys.read("faults", |faults| self.fault_switches(faults))?;
        keys.read("metatest", |block| self.documented_form(block))?;
        for (parent, lists) in [
            ("exclusions", &["urls", "endpoints", "tests"][..]),
            ("url", &["exclude"]),
            ("endpoints", &["exclude"]),
            ("tests", &["exclude"]),
        ] {
            keys.read(parent, |field| self.exclusions(field, parent, lists))?;
        }
        Ok(())
    }

    fn section<'a>(&mut self, field: &Field<'a>, known: &[&str]) -> Result<Section<'a>> {
        let (section, unknown) = field.lenient_section(known)?;
        for (name, field) in unknown {
            if name.starts_with('/') {
                self.invariants.extend(invariant::read_path(name, &field)?);
            } else {
                self.ignore(&format!("`{}`", field.key), spelling::nearest(name, known));
            }
        }
        Ok(section)
    }

    fn ignore(&mut self, what: &str, meant: Option<&str>) {
        let entry = meant.map_or_else(|| what.to_owned(), |name| format!("{what} (did you mean `{name}`?)"));
        if !self.ignored.contains(&entry) {
            self.ignored.push(entry);
        }
    }

    fn documented_form(&mut self, field: &Field) -> Result<()> {
        let keys = self.section(field, &["enabled", "fault_types", "endpoints"])?;
        keys.set(&mut self.config.enabled, "enabled", Field::flag)?;
        keys.read("fault_types", |field| field.list(Field::text).map(|kinds| self.choose_faults(kinds)))?;
        let endpoints = keys.read("endpoints", |field| field.list(|endpoint| self.endpoint(endpoint)))?;
        self.config.endpoints = endpoints.unwrap_or_default();
        Ok(())
    }

    fn endpoint(&mut self, field: &Field) -> Result<(String, String)> {
        let keys = self.section(field, &["path", "method"])?;
        let path = keys.require("path", "/api/users/{userId}")?;
        let path = path.parsed("a path", |text| match parse_operation(&format!("* {text}")) {
            Ok(_) => Ok(text.to_owned()),
            Err(_) => Err("Write it as the spec does, such as /api/users/{userId}.".to_owned()),
        })?;
        let method = keys.read("method", |method| {
            method.parsed("a method", |text| match parse_operation(&format!("{text} /")) {
                Ok(_) => Ok(text.to_uppercase()),
                Err(_) => Err("Write one such as GET, or leave it out for all.".to_owned()),
            })
        })?;
        Ok((method.unwrap_or_else(|| "*".to_owned()), path))
    }

    fn fault_switches(&mut self, field: &Field) -> Result<()> {
        let mut kinds = Vec::new();
        for (name, switch) in field.entries()? {
            let enabled = if switch.is_map() {
                switch.lenient_section(&["enabled"])?.0.read("enabled", Field::flag)?.unwrap_or(false)
            } else {
                !switch.is_blank()? && switch.flag()?
            };
            kinds.extend(enabled.then(|| name.to_owned()));
        }
        self.choose_faults(kinds);
        Ok(())
    }

    fn choose_faults(&mut self, kinds: Vec<String>) {
        let mut standard = Vec::new();
        for kind in kinds.iter().map(|kind| kind.to_lowercase()) {
            if !standard_names().contains(&kind.as_str()) {
                self.ignore(&format!("the fault `{kind}`"), spelling::nearest(&kind, &standard_names()));
            } else if !standard.contains(&kind) {
                standard.push(kind);
            }
        }
        // A run with no faults proves nothing, so it could only fail.
        if standard.is_empty() {
            self.ignore("a choice of faults that holds no standard kind (all five are used)", None);
        }
        self.config.fault_types = Some(standard).filter(|kinds| !kinds.is_empty());
    }

    fn exclusions(&mut self, field: &Field, parent: &str, lists: &[&str]) -> Result<()> {
        if !field.is_map() {
            self.ignore(&format!("`{parent}`"), None);
            return Ok(());
        }
        let keys = self.section(field, lists)?;
        for list in lists {
            let globs = keys.read(list, |field| field.list(Field::text))?.unwrap_or_default();
            let names_tests = parent == "tests" || *list == "tests";
            if names_tests { &mut self.config.excluded_tests } else { &mut self.config.excluded_urls }.extend(globs);
        }
        Ok(())
    }
}
