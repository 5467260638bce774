//! `antigen init`: writes an antigen.yml, and gives the project what an API suite needs, so that `generate` can follow.

mod application;
mod config_text;
mod scaffold;

use std::fs;
use std::path::Path;

use antigen_base::paths::holds;
use antigen_base::{Error, Result, files};
use antigen_config::{SpecSource, SuiteLanguage};
use antigen_events::{Outcome, Summary};
use antigen_jvm::{BuildTool, Declared, Purpose, SuiteNeeds, version_of};
use antigen_runner::editor::Editor;
use antigen_syntax::Language;

use crate::options::{Init, Judging, Target};
use crate::settings::Settings;
use crate::suite_folder::{JAVA_TESTS, SCRIPT_TESTS, default_language, existing_folder, has_own_code};
use crate::{Context, workspace};
use application::{Application, Kind};
use config_text::NewConfig;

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
    let target = Target { spec: options.spec.clone(), base_url: options.base_url.clone(), ..Target::default() };
    let mut settings = Settings::load(context, &target, &Judging::default())?;
    let project = &settings.project.clone();

    let tool = settings.build.tool.filter(|_| BuildTool::of(project).is_some());
    let has_code = tool.is_some() || names.iter().any(|name| Language::of(name).is_some());
    let own_language = own_language(&settings, &names);
    let language = options.language.unwrap_or(own_language);
    let declared = tool.map(|tool| Declared::read(project, tool));
    let application = Application::find(project, &names, own_language, declared.as_ref(), events)?;
    let running_at = options.base_url.as_deref().filter(|url| !url.is_empty());
    // Only tests in Java can start Spring Boot, and only those in Python get what FastAPI needs.
    let started = application.as_ref().filter(|_| running_at.is_none() && language == own_language);
    let starts = |kind| started.is_some_and(|it| it.kind == kind);

    // A springdoc that only the tests have is not in a server that the user runs.
    let serves_spec =
        started.is_some() || running_at.is_some() && declared.as_ref().is_none_or(Declared::has_springdoc);
    let served = application.as_ref().filter(|_| serves_spec).and_then(|it| it.spec_url(running_at));
    let mut found = if options.spec.is_none() { specs_among(project, &names) } else { Vec::new() };
    // FastAPI's own spec is never stale, and a file among the tests may describe another API.
    found.retain(|name| served.is_none() || own_language == SuiteLanguage::Java && !name.contains("test/"));
    if let Some(name) = found.first() {
        settings.config.spec = Some(SpecSource::File(project.join(name)));
    }
    let spec = crate::spec::read(context, &settings).await?;
    let source = settings.config.spec.clone().or(served.map(SpecSource::Url));
    if source.is_none() && !has_code {
        return Err(Error::bad_input(format!("{} has no OpenAPI file and no code", project.display()))
            .hint("Name the API's description with --spec, as a file or a URL."));
    }

    let has_build = match language {
        SuiteLanguage::Java => tool.is_some(),
        SuiteLanguage::Python => own_language == language && (has_code || holds(project, &["pyproject.toml"])),
        SuiteLanguage::TypeScript => holds(project, &["package.json"]),
    };
    let is_new =
        !has_build && source.is_some() && (!has_code || options.language.is_some() || language != SuiteLanguage::Java);
    let mut written = Vec::new();
    let mut write = |name: &str, content: &[u8]| {
        if project.join(name).symlink_metadata().is_ok() {
            return Ok(());
        }
        written.push(name.to_owned());
        write(&project.join(name), content)
    };
    if is_new {
        let tool = context.global.build_tool.unwrap_or_else(scaffold::usual_tool);
        scaffold::files_for(language, tool).iter().try_for_each(|(name, content)| write(name, content))?;
    }
    let base_url = running_at.map(str::to_owned).or(started.map(|it| it.base_url(spec.as_deref())));
    let config = NewConfig {
        base_url: base_url.or(spec.as_ref().and_then(|spec| spec.base_url(None).ok())),
        source,
        spec: spec.as_deref(),
        server: started.map_or(&[], |it| &it.server),
        language: Some(language).filter(|it| *it != default_language(project, &settings.config.output_dir)),
    };

    spec.iter().for_each(|it| events.notice(format!("The spec has {} operations.", it.operations.len())));
    if found.len() > 1 {
        events.notice(format!("It is {}. To use another, change `spec`: {}.", found[0], found[1..].join(", ")));
    }
    let mut editor = Editor::new(project, is_new || !options.no_edit, settings.config.timeouts.build, events);
    let output_dir = &settings.config.output_dir;
    match (language, tool.zip(declared)) {
        _ if config.source.is_none() => {}
        (SuiteLanguage::Python, _) => antigen_python::prepare(&mut editor, starts(Kind::FastApi)).await?,
        (SuiteLanguage::TypeScript, _) => {
            antigen_node::prepare(&mut editor, &format!("{SCRIPT_TESTS}/{output_dir}")).await?
        }
        (SuiteLanguage::Java, Some((tool, mut declared))) => {
            let stays = existing_folder(project, output_dir, language).is_some_and(|it| it.starts_with(JAVA_TESTS));
            let needs = SuiteNeeds {
                is_apart: !stays && has_own_code(project, language),
                starts_spring_boot: starts(Kind::SpringBoot),
                needs_springdoc: spec.is_none() && started.is_some(),
            };
            if application.is_some() && declared.boot_version.is_none() {
                declared.boot_version = boot_version(context, &settings).await;
            }
            if needs.needs_springdoc && declared.has_security() {
                events.notice("If Spring Security guards the spec's URL, permit that path, or set `auth`.");
            }
            antigen_jvm::prepare_build(&mut editor, tool, &declared, needs)?;
        }
        (SuiteLanguage::Java, None) => {}
    }
    // These come last, so that `init` can be run again after an error or an interruption.
    write(CONFIG_FILE, config.text(project)?.as_bytes())?;
    write(SCHEMA_FILE, format!("{:#}\n", antigen_config::json_schema()).as_bytes())?;
    // Prettier and Biome check YAML and JSON too.
    let own: Vec<_> = [CONFIG_FILE, SCHEMA_FILE]
        .iter()
        .filter(|name| written.iter().any(|it| it == *name))
        .map(|name| project.join(name))
        .collect();
    if own_language == SuiteLanguage::TypeScript
        && let Err(error) = antigen_node::format(project, &own, editor.timeout).await
    {
        events.warning(error.message);
    }

    events.notice(format!("Wrote {}.", written.join(", ")));
    let first = if editor.has_left_work { "Next, make the changes above. Then" } else { "Next," };
    events.notice(match config {
        NewConfig { source: None, .. } => "No OpenAPI file was found. For API tests, set `spec`. For unit tests, run `antigen debt`.".to_owned(),
        _ if !has_build && !is_new => "This project has no build for API tests. Make one: antigen init --project api-tests --spec FILE --language NAME".to_owned(),
        NewConfig { base_url: None, .. } => format!("{first} set `baseUrl` or `server` in antigen.yml, and run `antigen generate`."),
        NewConfig { server: [], .. } => format!("{first} start the API and run `antigen generate`."),
        _ => format!("{first} run `antigen generate`. It starts the application with its own settings, so check that its database is one for tests."),
    });
    editor.changed.retain(|name| !written.contains(name));
    Ok(Summary { files: Some([written, editor.changed].concat()), ..Summary::new(Outcome::Success, None) })
}

/// Where no manifest tells it, the sources do.
fn own_language(settings: &Settings, names: &[String]) -> SuiteLanguage {
    let has = |is_it: fn(Language) -> bool| names.iter().any(|name| Language::of(name).is_some_and(is_it));
    match default_language(&settings.project, &settings.config.output_dir) {
        SuiteLanguage::Java
            if BuildTool::of(&settings.project).is_some() || has(|it| it.is_jvm() || it == Language::Go) =>
        {
            SuiteLanguage::Java
        }
        SuiteLanguage::Java if has(|it| it == Language::Python) => SuiteLanguage::Python,
        SuiteLanguage::Java if has(Language::is_node) => SuiteLanguage::TypeScript,
        language => language,
    }
}

/// For a build that gets it from a parent or a plugin that is not on disk.
async fn boot_version(context: &Context, settings: &Settings) -> Option<String> {
    let facts = workspace::facts(context, settings, Purpose::Writing).await.ok()?;
    version_of("spring-boot", &facts.first()?.runtime_classpath).map(str::to_owned)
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

fn write(path: &Path, content: &[u8]) -> Result<()> {
    files::write(path, content)?;
    #[cfg(unix)]
    if content.starts_with(b"#!") {
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(path, mode).map_err(|cause| Error::io("write", path, &cause))?;
    }
    Ok(())
}
