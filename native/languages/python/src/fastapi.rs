//! Finds a project's FastAPI application by reading its sources. None of them is run.

use std::path::Path;

use antigen_base::paths::{file_in, folder_of};
use antigen_base::{files, pattern};

pub struct FastApi {
    /// Starts it on `{port}`.
    pub command: Vec<String>,
    /// `None` where it serves no spec, or where only running it would tell the path.
    pub spec_path: Option<String>,
    /// The variable that names its SQLite database, and a value that gives it an empty one.
    pub database: Option<(String, String)>,
}

struct Source<'a> {
    name: &'a str,
    text: String,
}

impl FastApi {
    /// `names` are the project's files.
    pub fn find(project: &Path, names: &[String]) -> Option<Self> {
        let is_other = pattern!(r"(^|/)(tests?|docs?|examples?|site-packages)/|(^|/)(test_[^/]*|conftest\.py)$");
        let names_of_code = names.iter().filter(|name| name.ends_with(".py") && !is_other.is_match(name));
        let read = |name| Some(Source { name, text: files::read_user_text(&project.join(name), "source").ok()? });
        let sources: Vec<Source> = names_of_code.map(String::as_str).filter_map(read).collect();

        let makes_one = pattern!(r"(?m)^[^#\n]*\bFastAPI\(");
        let mut factories = Vec::new();
        for source in &sources {
            let functions = pattern!(r"(?m)^def (\w+)\(((?s:.*?))\)[^\n]*:[^\n]*\n((?:[ \t].*\n?|\n)*)")
                .captures_iter(&source.text);
            for function in functions.filter(|it| makes_one.is_match(&it[3])) {
                let needs_arguments = function[2].split(',').any(|it| pattern!(r"^\s*\w+\s*(:[^=\[]*)?$").is_match(it));
                factories.push((source, function[1].to_owned(), needs_arguments));
            }
        }
        // Each has the source that names it, its name, whether it is a factory, and the source that calls `FastAPI`.
        let mut found = Vec::new();
        for source in &sources {
            for it in pattern!(r"(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*(\w+)\(").captures_iter(&source.text) {
                let maker = factories.iter().find(|(_, name, _)| *name == it[2]).map(|(maker, ..)| *maker);
                let maker = if &it[2] == "FastAPI" { Some(source) } else { maker };
                found.extend(maker.map(|maker| (source, it[1].to_owned(), false, maker)));
            }
        }
        let callable = factories.iter().filter(|(.., needs_arguments)| !needs_arguments);
        found.extend(callable.map(|(source, name, _)| (*source, name.clone(), true, *source)));
        let (source, name, is_factory, maker) = found.into_iter().min_by_key(|(source, name, is_factory, _)| {
            (*is_factory, name != "app", !source.name.ends_with("main.py"), source.name.matches('/').count())
        })?;

        let root = import_root(source, names);
        let module = source.name[root.len()..].trim_start_matches('/').trim_end_matches(".py");
        let target = format!("{}:{name}", module.trim_end_matches("/__init__").replace('/', "."));
        let mut command = vec!["python", "-m", "uvicorn", &target];
        command.extend(is_factory.then_some("--factory"));
        command.extend(["--app-dir", root].into_iter().filter(|_| !root.is_empty()));
        command.extend(["--port", "{port}"]);
        Some(Self {
            command: command.into_iter().map(str::to_owned).collect(),
            spec_path: spec_path(maker, &sources),
            database: database(&sources),
        })
    }
}

/// The folder from which a source is imported.
fn import_root<'a>(source: &Source<'a>, names: &[String]) -> &'a str {
    let folders = std::iter::successors(Some(folder_of(source.name)), |it| Some(folder_of(it)));
    let folders: Vec<&str> = folders.take_while(|it| !it.is_empty()).collect();
    let imports = |start: &str| source.text.lines().any(|line| line.starts_with(start));
    // A package needs no `__init__.py`, but then the imports show it.
    let is_package = |folder: &&&str| {
        let name = antigen_base::paths::name_of(folder);
        names.contains(&file_in(folder, "__init__.py")) && name != "src"
            || imports(&format!("from {name}."))
            || imports(&format!("from {name} import"))
            || **folder == folders[0] && imports("from .")
    };
    folders.iter().rev().find(is_package).map_or(folder_of(source.name), |package| folder_of(package))
}

/// An empty database serves only an application that makes its own tables.
fn database(sources: &[Source]) -> Option<(String, String)> {
    let from_variable =
        pattern!(r#"(?:environ\.get|getenv)\(\s*["'](\w+)["'],\s*(?:default=)?f?["'](sqlite[+\w]*):///"#);
    let from_settings = pattern!(r#"(?m)^[ \t]+(\w+)\s*:[^=\n]+=\s*["'](sqlite[+\w]*):///"#);
    let setting = |text: &'_ str| {
        let is_settings = text.contains("(BaseSettings)") && !text.contains("env_prefix");
        let found = from_variable.captures(text).map(|it| (it[1].to_owned(), it[2].to_owned()));
        found.or_else(|| {
            from_settings.captures(text).filter(|_| is_settings).map(|it| (it[1].to_uppercase(), it[2].to_owned()))
        })
    };
    let (variable, scheme) = sources.iter().find_map(|source| setting(&source.text))?;
    let makes_tables = sources.iter().any(|source| source.text.contains(".create_all"));
    makes_tables.then(|| (variable, format!("{scheme}:///{{tempDir}}/api-tests.db")))
}

fn spec_path(maker: &Source, sources: &[Source]) -> Option<String> {
    let given = pattern!(r#"(?m)^[^#\n]*\bopenapi_url\s*=\s*(?:f?["']([^"']*)["']|([\w.]+))"#).captures(&maker.text);
    let Some(given) = given else { return Some("/openapi.json".to_owned()) };
    let mut path = given.get(1).map_or_else(|| format!("{{{}}}", &given[2]), |it| it.as_str().to_owned());
    let constants = pattern!(r#"(?m)^\s*(\w+)\s*(?::[^=\n]+)?=\s*["']([^"'{]*)["']"#);
    while let Some(part) = pattern!(r"\{(?:\w+\.)*(\w+)\}").captures(&path) {
        let constant = sources.iter().flat_map(|it| constants.captures_iter(&it.text)).find(|it| it[1] == part[1])?;
        path = path.replace(&part[0], &constant[2]);
    }
    Some(path).filter(|it| it.starts_with('/') && !it.contains('{'))
}
