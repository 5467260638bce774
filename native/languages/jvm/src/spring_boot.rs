//! Finds a project's Spring Boot application, and the settings with which its tests would start it.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::text::text_of;
use antigen_base::yaml::{self, Options};
use antigen_base::{SourceText, files, pattern};
use serde_json::Value;

pub struct SpringApplication {
    /// The qualified name of the class that has `@SpringBootApplication`.
    pub class: String,
    /// The folder of its module. Empty for the project itself.
    pub module: String,
    /// Empty, or with a slash at its start and none at its end.
    pub base_path: String,
    /// Where springdoc serves the spec, below the base path.
    pub docs_path: String,
    pub has_docs_turned_off: bool,
    pub has_controllers: bool,
}

impl SpringApplication {
    /// `names` are the project's files. An application in the project itself comes before one in a module.
    pub fn find(project: &Path, names: &[String]) -> Option<Self> {
        let sources = names.iter().filter_map(|name| {
            let module =
                pattern!(r"^(?:(.*)/)?src/main/.*\.(?:java|kt)$").captures(name)?.get(1).map_or("", |it| it.as_str());
            Some((module, SourceText::read(&project.join(name)).ok()?.text))
        });
        let sources: Vec<_> = sources.collect();
        let classes = sources.iter().filter_map(|(module, text)| Some((*module, class_in(text)?)));
        let (module, class) = classes.min_by_key(|(module, class)| (module.len(), class.matches('.').count()))?;
        let settings = settings_of(&project.join(module));
        let path = |key: &str| {
            let path = settings.get(key)?.trim_matches('/');
            (!path.is_empty()).then(|| format!("/{path}"))
        };
        let prefixes = ["server.servlet.contextpath", "spring.mvc.servlet.path", "spring.webflux.basepath"];
        Some(Self {
            class,
            module: module.to_owned(),
            base_path: prefixes.into_iter().filter_map(path).collect(),
            docs_path: path("springdoc.apidocs.path").unwrap_or("/v3/api-docs".to_owned()),
            has_docs_turned_off: settings.get("springdoc.apidocs.enabled").is_some_and(|it| it == "false"),
            has_controllers: sources.iter().any(|(_, text)| text.contains("@RestController")),
        })
    }
}

fn class_in(source: &str) -> Option<String> {
    let code = pattern!(r#"(?s)"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/"#).replace_all(source, " ");
    let class = pattern!(r"(?s)@(?:[\w.]+\.)?SpringBootApplication\b.*?[\s)]class\s+(\w+)").captures(&code)?;
    let package = pattern!(r"\bpackage\s+([\w.`]+)").captures(&code).map(|it| it[1].replace('`', "") + ".");
    Some(package.unwrap_or_default() + &class[1])
}

/// Keys are in lower case and without dashes, since Spring takes any spelling.
fn settings_of(module: &Path) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    let load = |stem: &str, settings: &mut BTreeMap<String, String>| {
        for name in
            ["", "config/"].map(|it| ["yaml", "yml", "properties"].map(|end| format!("{it}{stem}.{end}"))).concat()
        {
            // A file of the tests hides the main one of the same name.
            let file = ["test", "main"]
                .map(|set| module.join(format!("src/{set}/resources/{name}")))
                .into_iter()
                .find(|it| it.is_file());
            let Some(source) = file.and_then(|it| SourceText::read(&it).ok()) else { continue };
            let text = files::user_text(source.text.as_bytes(), &name).unwrap_or_default();
            for document in pattern!(r"(?m)^[#!]?---\s*$").split(&text) {
                let entries = entries_of(document, name.ends_with("properties"));
                let profile = entries.get("spring.config.activate.onprofile");
                if profile.is_none_or(|it| profiles(settings).contains(it)) {
                    settings.extend(entries);
                }
            }
        }
    };
    load("application", &mut settings);
    for profile in profiles(&settings) {
        load(&format!("application-{profile}"), &mut settings);
    }
    settings
}

fn profiles(settings: &BTreeMap<String, String>) -> Vec<String> {
    let active = settings.get("spring.profiles.active").map_or("default", |it| it);
    active.split(',').map(|it| it.trim().to_owned()).collect()
}

fn entries_of(document: &str, is_properties: bool) -> BTreeMap<String, String> {
    let mut entries = Vec::new();
    if is_properties {
        let lines = pattern!(r"(?m)^[ \t]*([\w.-]+)[ \t]*[=: ](.*)$").captures_iter(document);
        entries.extend(lines.map(|it| (it[1].to_owned(), it[2].trim().to_owned())));
    } else if let Ok(Some(top)) = yaml::parse(document, Options { is_strict: false, map_text: |text| text }) {
        flatten("", &top.to_json(), &mut entries);
    }
    let with_default = |value: &str| pattern!(r"\$\{[^:}]*:([^}]*)\}").replace_all(value, "$1").into_owned();
    let entries = entries.iter().map(|(key, value)| (key.to_lowercase().replace(['-', '_'], ""), with_default(value)));
    entries.filter(|(_, value)| !value.contains("${")).collect()
}

fn flatten(key: &str, value: &Value, entries: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, inner)| flatten(&format!("{key}.{name}"), inner, entries))
        }
        Value::Array(items) => entries
            .push((key.trim_start_matches('.').to_owned(), items.iter().map(text_of).collect::<Vec<_>>().join(","))),
        Value::Null => {}
        _ => entries.push((key.trim_start_matches('.').to_owned(), text_of(value))),
    }
}
