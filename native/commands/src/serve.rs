//! `antigen serve`: the server and the credentials, for tests that something else runs.

use antigen_api_client::Setting;
use antigen_base::{Error, Result, files};
use antigen_config::SuiteLanguage;
use antigen_events::{Event, Summary};
use antigen_jvm::{Purpose, TEST_APPLICATION};
use serde_json::{Map, Value};

use crate::options::{Judging, Serve};
use crate::settings::Settings;
use crate::suite_folder::existing_folder;
use crate::{Context, application, spec, workspace};

/// Never ends by itself.
pub async fn run(options: &Serve, context: &Context) -> Result<Summary> {
    let settings = Settings::load(context, &options.target, &Judging::default())?;
    let config = &settings.config;
    let is_left_to_tests = options.env_file.is_some() && is_started_by_tests(&settings, context);
    // The spec may be one that the application serves.
    let spec = if is_left_to_tests { None } else { spec::load(context, &settings).await? };
    let api = context.server.locate(config, spec.as_deref())?;
    if let Some(file) = &options.env_file {
        let is_wanted = |(name, _): &(String, String)| !is_left_to_tests || *name != Setting::base_url().variable;
        let variables: Map<_, _> =
            api.test_environment().into_iter().filter(is_wanted).map(|(name, value)| (name, value.into())).collect();
        files::write_private(file, Value::from(variables).to_string())?;
    }
    if is_left_to_tests {
        context.events.emit(Event::ServerReady { base_url: String::new() });
    } else if let Some(server) = &config.server {
        let facts = if server.needs_class_path() {
            workspace::facts(context, &settings, Purpose::Writing).await?
        } else {
            Vec::new()
        };
        context.server.start(config, &api, &settings.project, facts.first(), &context.events).await?;
    } else if options.env_file.is_some() {
        // The same task may hold unit tests, which must be able to run while the server is down.
        context.events.emit(Event::ServerReady { base_url: api.base_url });
    } else {
        return Err(Error::bad_input("There is no server to start").hint("Add `server:` to antigen.yml."));
    }
    std::future::pending().await
}

/// Where there is a generated suite, that depends on whether it has the class for it.
fn is_started_by_tests(settings: &Settings, context: &Context) -> bool {
    let Settings { project, config, .. } = settings;
    config.server.as_ref().filter(|server| server.is_spring_boot()).is_some_and(|server| {
        match existing_folder(project, &config.output_dir, SuiteLanguage::Java) {
            Some(folder) => project.join(folder).join(format!("{TEST_APPLICATION}.java")).is_file(),
            None => application::is_public(server, &context.secrets),
        }
    })
}
