//! Gets the spec: from a file, from a URL, or from the server that this run starts.

use std::sync::Arc;

use antigen_api_client::{is_loopback, origin_of};
use antigen_base::{Error, Result};
use antigen_config::SpecSource;
use antigen_jvm::Purpose;
use antigen_openapi::{Address, Spec};
use url::Url;

use crate::settings::Settings;
use crate::{Context, workspace};

/// More warnings than this about one spec would bury the run's own output.
const MAX_WARNINGS: usize = 10;

/// Starts the server of antigen.yml first, if that is what serves the spec.
pub async fn load(context: &Context, settings: &Settings) -> Result<Option<Arc<Spec>>> {
    let config = &settings.config;
    if let Some((SpecSource::Url(_), server)) = config.spec.as_ref().zip(config.server.as_ref())
        && is_served_by_api(context, settings)?
    {
        let needs_facts = server.needs_class_path();
        let facts = if needs_facts { workspace::facts(context, settings, Purpose::Writing).await? } else { Vec::new() };
        let api = context.server.locate(config, None)?;
        context.server.launch_if_down(config, &api, &settings.project, facts.first(), &context.events).await?;
    }
    read(context, settings).await
}

/// Starts nothing.
pub async fn read(context: &Context, settings: &Settings) -> Result<Option<Arc<Spec>>> {
    let spec = match &settings.config.spec {
        None => return Ok(None),
        Some(SpecSource::File(file)) => Spec::load(file)?,
        Some(SpecSource::Url(url)) => {
            let url = Url::parse(&context.server.with_port(url)?).map_err(|cause| {
                Error::bad_input(format!("The spec's URL is not usable: {cause}")).hint("Correct `spec` or --spec.")
            })?;
            // With no base URL, the API is the server on this machine that serves the spec.
            let is_api =
                is_served_by_api(context, settings)? || settings.config.base_url.is_none() && is_loopback(&url);
            let headers: Vec<_> = settings.config.auth.main.headers.clone().into_iter().filter(|_| is_api).collect();
            let fetching = tokio::task::spawn_blocking(move || Spec::read(Address::Web(url), &headers));
            fetching.await.map_err(|cause| Error::unavailable(format!("Cannot fetch the spec: {cause}")))??
        }
    };
    context.secrets.note_public(spec.constants());
    let shown = if context.global.verbose { usize::MAX } else { MAX_WARNINGS };
    spec.warnings.iter().take(shown).for_each(|warning| context.events.warning(warning));
    if spec.warnings.len() > shown {
        let more = spec.warnings.len() - shown;
        context.events.warning(format!("The spec has {more} more flaws. --verbose lists them."));
    }
    Ok(Some(Arc::new(spec)))
}

fn is_served_by_api(context: &Context, settings: &Settings) -> Result<bool> {
    let (Some(SpecSource::Url(url)), Some(base_url)) = (&settings.config.spec, &settings.config.base_url) else {
        return Ok(false);
    };
    Ok(origin_of(&context.server.with_port(url)?) == origin_of(&context.server.with_port(base_url)?))
}
