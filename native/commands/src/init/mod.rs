//! `antigen init`: writes an antigen.yml, and in a folder with no code, a project for the tests. It replaces no file.

mod scaffold;

use std::fs;
use std::path::Path;

use antigen_base::{Error, Result, files};
use antigen_config::SpecSource;
use antigen_events::{Outcome, Summary};
use antigen_jvm::BuildTool;
use antigen_openapi::{Credential, Spec};
use antigen_syntax::Language;
use serde_json::json;

use crate::Context;
use crate::options::{Init, Judging, Target};
use crate::settings::Settings;

const CONFIG_FILE: &str = "antigen.yml";
const SCHEMA_FILE: &str = ".antigen.schema.json";

pub async fn run(options: &Init, context: &Context) -> Result<Summary> {
    let (given, events) = (&context.global.project, &context.events);
    if given.join(CONFIG_FILE).symlink_metadata().is_ok() {
        return Err(Error::bad_input(format!("{} is there already", given.join(CONFIG_FILE).display()))
            .hint("Edit it, or move it away to start anew."));
    }
    fs::create_dir_all(given).map_err(|cause| Error::io("create", given, &cause))?;
    let names = antigen_sandbox::copy::files_of(given)?;
    let found = if options.spec.is_none() { specs_among(given, &names) } else { Vec::new() };
    let spec = options.spec.clone().or(found.first().map(|name| given.join(name)));
    let settings = Settings::load(
        context,
        &Target { spec, base_url: options.base_url.clone(), ..Target::default() },
        &Judging::default(),
    )?;
    let (project, spec) = (&settings.project, crate::spec::read(context, &settings).await?);

    let has_code = BuildTool::of(project).is_some() || names.iter().any(|name| Language::of(name).is_some());
    if spec.is_none() && !has_code {
        return Err(Error::bad_input(format!("{} has no OpenAPI file and no code", project.display()))
            .hint("Name the API's description with --spec, as a file or a URL."));
    }
    let base_url = options.base_url.clone().or(spec.as_ref().and_then(|spec| spec.base_url(None).ok()));
    let config = config_text(&settings, spec.as_deref(), base_url.as_deref())?;
    let schema = format!("{:#}\n", antigen_config::json_schema());
    let own = [(CONFIG_FILE, config.as_bytes()), (SCHEMA_FILE, schema.as_bytes())];
    let build = if has_code {
        &[]
    } else {
        scaffold::files_for(context.global.build_tool.unwrap_or_else(scaffold::usual_tool))
    };
    let mut written = Vec::new();
    for (name, content) in build.iter().chain(&own).filter(|(name, _)| project.join(name).symlink_metadata().is_err()) {
        write(&project.join(name), content)?;
        written.push((*name).to_owned());
    }

    spec.iter().for_each(|it| events.notice(format!("The spec has {} operations.", it.operations.len())));
    if found.len() > 1 {
        events.notice(format!("It is {}. To use another, change `spec`: {}.", found[0], found[1..].join(", ")));
    }
    events.notice(format!("Wrote {}.", written.join(", ")));
    events.notice(match (&spec, BuildTool::of(project)) {
        (None, _) => "No OpenAPI file was found. For API tests, set `spec`. For unit tests, run `antigen debt`.",
        (_, None) => "API tests are Java, and this project is not. Make one for them: antigen init --project api-tests --spec FILE",
        _ if base_url.is_none() => "Next, set `baseUrl` or `server` in antigen.yml, and run `antigen generate`.",
        _ => "Next, start the API and run `antigen generate`.",
    });
    Ok(Summary { files: Some(written), ..Summary::new(Outcome::Success, None) })
}

/// Those outside tests first, and then the nearest to the top.
fn specs_among(project: &Path, names: &[String]) -> Vec<String> {
    let is_spec = |name: &&String| {
        let has_mark = |text: String| {
            antigen_base::pattern!(r#"(?m)(^|[{,\s]")\u{feff}?(openapi|swagger)"?\s*:\s*["']?[23]\.\d"#).is_match(&text)
        };
        [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end))
            && fs::read_to_string(project.join(name)).is_ok_and(has_mark)
    };
    let mut specs: Vec<String> = names.iter().filter(is_spec).cloned().collect();
    specs.sort_by_key(|name| (name.contains("test"), name.matches('/').count()));
    specs
}

fn config_text(settings: &Settings, spec: Option<&Spec>, base_url: Option<&str>) -> Result<String> {
    let address = settings.config.spec.as_ref().map(|source| match source {
        SpecSource::File(file) => {
            let file = files::resolve(file).unwrap_or(file.clone());
            let near = pathdiff::diff_paths(&file, &settings.project).filter(|it| !it.starts_with("../.."));
            files::slashed(&near.unwrap_or(file))
        }
        SpecSource::Url(url) => url.clone(),
    });
    let auth = match spec.iter().flat_map(|it| &it.operations).find_map(|it| it.credentials.first()) {
        Some(Credential::Basic) => r#"basic: {user: qa, password: "${env:QA_PASSWORD}"}"#.to_owned(),
        Some(Credential::Header { name, .. }) => {
            format!(r#"apiKey: {{name: {}, value: "${{env:QA_KEY}}"}}"#, scalar(name))
        }
        _ => "bearer: ${env:QA_TOKEN}".to_owned(),
    };
    let facts = minijinja::context! {spec => address.as_deref().map(scalar), base_url => base_url.map(scalar), auth};
    let text = minijinja::Environment::new().render_str(include_str!("../../templates/antigen.yml"), facts);
    text.map(|text| text + "\n").map_err(|cause| Error::unavailable(format!("Cannot make {CONFIG_FILE}: {cause}")))
}

/// In quotes where YAML could take it for anything but text.
fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "./:_-".contains(letter));
    if is_plain { text.to_owned() } else { json!(text).to_string() }
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    files::write(path, content)?;
    #[cfg(unix)]
    if content.starts_with(b"#!") {
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(path, mode).map_err(|cause| Error::io("write", path, &cause))?;
    }
    Ok(())
}
