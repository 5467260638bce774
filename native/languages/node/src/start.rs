//! Finds the command that starts a Node project's server from its sources.

use std::path::Path;

use antigen_base::{Result, SourceText, pattern};
use antigen_syntax::Language;

use crate::manifest::Manifest;
use crate::package_manager;

const SCRIPTS: [&str; 6] = ["start", "dev", "start:dev", "serve", "server", "develop"];
const FRAMEWORKS: [&str; 7] = ["express", "fastify", "koa", "@hapi/hapi", "@nestjs/core", "hono", "restify"];

#[derive(Debug, PartialEq, Eq)]
pub enum Start {
    Command(Vec<String>),
    ShellLine(String),
    /// It has a server, which does not read the variable `PORT`.
    FixedPort,
}

/// `names` are the project's files.
pub fn find_start(project: &Path, names: &[String]) -> Result<Option<Start>> {
    let manifest = Manifest::read(project)?;
    let any_source = |has: &dyn Fn(&str) -> bool| {
        let mut sources =
            names.iter().filter(|name| Language::of(name).is_some_and(Language::is_node) || name.starts_with("bin/"));
        sources.any(|name| SourceText::read(&project.join(name)).is_ok_and(|it| has(&it.text)))
    };
    let dependencies = manifest.dependencies();
    if !FRAMEWORKS.iter().any(|it| dependencies.contains_key(*it))
        && !any_source(&|text| text.contains("createServer("))
    {
        return Ok(None);
    }
    if !any_source(&|text| pattern!(r"\bPORT\b").is_match(text)) {
        return Ok(Some(Start::FixedPort));
    }
    let manager = package_manager::of(project);
    let script = |name: &str| manifest.0["scripts"][name].as_str();
    let is_built = |line: &str| {
        let outputs = pattern!(r"(?:^|\s)(?:\./)?((?:dist|build|out|lib)\b\S*)").captures_iter(line);
        let is_source = |path: &str| names.iter().any(|name| name.starts_with(path) && path.starts_with("lib"));
        let runs_main = line.trim() == "node ." && manifest.0["main"].as_str().is_some_and(|it| it.contains("dist/"));
        runs_main || outputs.into_iter().any(|it| !is_source(&it[1]))
    };
    let builds_itself = |name: &str, line: &str| line.contains("&&") || script(&format!("pre{name}")).is_some();
    let watches = |line: &str| pattern!(r"\b(watch|nodemon|ts-node-dev|tsnd)\b").is_match(line);
    let run = |name: &str| Start::Command([manager, "run", name].map(str::to_owned).into());

    let scripts = || SCRIPTS.iter().filter_map(|name| Some((*name, script(name)?)));
    let direct = || scripts().filter(|(name, line)| !is_built(line) || builds_itself(name, line));
    let plain = direct().find(|(_, line)| !watches(line)).map(|(name, _)| run(name));
    // A watcher would restart the server whenever a test is written.
    let unwatched = || direct().find_map(|(_, line)| without_watcher(line, manager)).map(Start::Command);
    let built = || {
        script("build")
            .and(script("start"))
            .map(|_| Start::ShellLine(format!("{manager} run build && {manager} run start")))
    };
    let by_default =
        || names.iter().any(|it| it == "server.js").then(|| Start::Command(vec!["node".into(), "server.js".into()]));
    Ok(plain
        .or_else(unwatched)
        .or_else(built)
        .or_else(|| direct().next().map(|(name, _)| run(name)))
        .or_else(by_default))
}

fn without_watcher(line: &str, manager: &str) -> Option<Vec<String>> {
    let words = shlex::split(line).filter(|_| !line.contains(['&', '|', ';', '$', '>']))?;
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|it| !["watch", "--watch"].contains(it)).collect();
    let (program, arguments) = match words[..] {
        ["nodemon", file] if file.ends_with(".ts") => ("ts-node", vec![file]),
        ["nodemon", file] => ("node", vec![file]),
        ["ts-node-dev" | "tsnd", .., file] => ("ts-node", vec!["--transpile-only", file]),
        [program @ ("node" | "tsx" | "nest"), ..] => (program, words[1..].to_vec()),
        _ => return None,
    };
    let runner: &[&str] = match manager {
        _ if program == "node" => &[],
        "npm" => &["npx"],
        "pnpm" => &["pnpm", "exec"],
        other => &[other, "run"],
    };
    Some(runner.iter().copied().chain([program]).chain(arguments).map(str::to_owned).collect())
}
