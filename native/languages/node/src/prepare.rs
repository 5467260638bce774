//! Adds what an API suite needs to a Node project, with the project's own package manager.

use std::collections::BTreeMap;
use std::ops::Range;

use antigen_base::paths::holds;
use antigen_base::{Result, pattern};
use antigen_process::program::capture;
use antigen_runner::editor::{Edit, Editor, append, extend_list, indent_at};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::process::Command;

use crate::manifest::Manifest;
use crate::package_manager::{self, LOCK_FILES};

const MANIFEST: &str = "package.json";
const SCRIPT: &str = "test:api";
const REPORTS: &str = "/build/antigen/\n/build/reports/antigen/\n/fault_simulation_report.json\n";
/// Assumed where Node cannot be asked.
const USUAL_NODE: (u32, u32) = (22, 12);

/// `folder` is that of the suite, from the project.
pub async fn prepare(editor: &mut Editor<'_>, folder: &str) -> Result<()> {
    let manifest = Manifest::read(editor.project)?;
    let dependencies = manifest.dependencies();
    let has = |name: &str| dependencies.contains_key(name);
    let uses_jest = manifest.prefers_jest();
    if manifest.0["scripts"][SCRIPT].is_null() {
        let line = if uses_jest {
            format!("jest --config {folder}/jest.config.cjs")
        } else {
            format!("vitest run --config {folder}/vitest.config.ts")
        };
        let entry = format!("\"{SCRIPT}\": {}", json!(line));
        let edits = script_edits(&editor.read(MANIFEST), &entry).ok_or("its `scripts` is no object".to_owned());
        editor.add(MANIFEST, &format!("the script {SCRIPT}"), edits, &format!("\"scripts\": {{{entry}}}"))?;
    }

    let mut command = Command::new("node");
    command.arg("--version").current_dir(editor.project);
    let node = capture(command, editor.timeout).await.ok().and_then(|it| version_in(&it.printed)).unwrap_or(USUAL_NODE);
    let major = |name: &str| Some(version_in(dependencies.get(name)?.as_str()?)?.0);
    let mut wanted = vec![("typescript", 5), ("@types/node", node.0), ("ajv", 8)];
    if uses_jest {
        let jest = major("jest").unwrap_or(30);
        wanted.extend([("jest", jest), ("@jest/globals", jest)]);
        let has_transformer = has("@swc/jest") || has("@babel/preset-typescript");
        // ts-jest 29 serves Jest 30 too.
        wanted.extend((!has_transformer).then_some(("ts-jest", jest.min(29))));
    } else if !has("vitest") {
        let runs_vite_7 = node >= (22, 12) || node.0 == 20 && node.1 >= 19;
        wanted.push(("vitest", if runs_vite_7 && major("vite").is_none_or(|it| it >= 6) { 4 } else { 3 }));
        wanted.extend((!runs_vite_7).then_some(("vite", 6)));
    }
    // Prettier reads no ignore file below the project's top, and .gitignore only since version 3.
    if has("prettier") || has("@biomejs/biome") {
        let name = if major("prettier").is_some_and(|it| it < 3) { ".prettierignore" } else { ".gitignore" };
        let text = editor.read(name);
        if !pattern!(r"(?m)^/?build(/antigen)?/?\s*$").is_match(&text) {
            editor.add(name, "Antigen's reports", Ok(vec![append(&text, REPORTS)]), REPORTS)?;
        }
    }
    if major("ajv").is_some_and(|it| it < 8) {
        editor.leave(format!("The tests need ajv 8, and {MANIFEST} has an older one. Raise its version."));
    }
    let missing: Vec<String> =
        wanted.iter().filter(|(name, _)| !has(name)).map(|(name, major)| format!("{name}@{major}")).collect();

    let manager = package_manager::of(editor.project);
    let is_there = |name: &str| editor.project.ancestors().any(|it| it.join("node_modules").join(name).is_dir());
    let is_installed = dependencies.keys().all(|name| is_there(name));
    let arguments: &[&str] = match manager {
        _ if missing.is_empty() && is_installed => return Ok(()),
        _ if missing.is_empty() => &["install"],
        "npm" => &["install", "--save-dev"],
        "pnpm" if holds(editor.project, &["pnpm-workspace.yaml"]) => &["add", "-D", "--ignore-workspace-root-check"],
        _ => &["add", "-D"],
    };
    let words: Vec<String> = [manager].iter().chain(arguments).map(|it| (*it).to_owned()).chain(missing).collect();
    let watched: Vec<&str> = [MANIFEST].into_iter().chain(LOCK_FILES.map(|(lock, _)| lock)).collect();
    editor.run(&words, &watched).await;
    Ok(())
}

fn version_in(text: &str) -> Option<(u32, u32)> {
    let found = pattern!(r"(\d+)(?:\.(\d+))?").captures(text)?;
    Some((found[1].parse().ok()?, found.get(2).and_then(|it| it.as_str().parse().ok()).unwrap_or(0)))
}

fn script_edits(text: &str, entry: &str) -> Option<Vec<Edit>> {
    let range_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let members = |object: Range<usize>| serde_json::from_str::<BTreeMap<String, &RawValue>>(&text[object]).ok();
    let last_of =
        |members: &BTreeMap<String, &RawValue>| members.values().map(|it| range_of(it.get())).max_by_key(|it| it.end);
    let whole = range_of(text.trim_start_matches('\u{feff}').trim());
    let top = members(whole.clone())?;
    let (object, entry) = match (top.get("scripts"), text.find('"').and_then(|it| indent_at(text, it))) {
        (Some(scripts), _) => (range_of(scripts.get()), entry.to_owned()),
        (None, Some(unit)) => (whole, format!("\"scripts\": {{\n{unit}{unit}{entry}\n{unit}}}")),
        (None, None) => (whole, format!("\"scripts\": {{{entry}}}")),
    };
    Some(extend_list(text, object.clone(), last_of(&members(object)?), &[entry]))
}
