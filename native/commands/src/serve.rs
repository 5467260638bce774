//! `antigen serve`: the server and the credentials, for tests that something else runs.

use antigen_base::{Error, Result, files};
use antigen_events::{Event, Summary};
use antigen_jvm::Purpose;
use serde_json::{Map, Value};

use crate::options::{Judging, Serve};
use crate::settings::Settings;
use crate::{Context, spec, workspace};

/// Never ends by itself.
pub async fn run(options: &Serve, context: &Context) -> Result<Summary> {
    let settings = Settings::load(context, &options.target, &Judging::default())?;
    let config = &settings.config;
    let spec = spec::load(context, &settings).await?;
    let api = context.server.locate(config, spec.as_deref())?;
    if let Some(file) = &options.env_file {
        let variables: Map<_, _> =
            api.test_environment().into_iter().map(|(name, value)| (name, value.into())).collect();
        files::write_private(file, Value::from(variables).to_string())?;
    }
    if config.server.is_some() {
        let facts = workspace::facts(context, &settings, Purpose::Writing).await?;
        context.server.start(config, &api, &settings.project, facts.first(), &context.events).await?;
    } else if options.env_file.is_some() {
        // The same task may hold unit tests, which must be able to run while the server is down.
        context.events.emit(Event::ServerReady { base_url: api.base_url });
    } else {
        return Err(Error::bad_input("There is no server to start").hint("Add `server:` to antigen.yml."));
    }
    std::future::pending().await
}
