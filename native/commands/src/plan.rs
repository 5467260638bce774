//! `antigen plan`: what the built-in author would try, from the spec alone.

use std::sync::Arc;

use antigen_api_author::BuiltinSettings;
use antigen_base::Result;
use antigen_events::{Event, Outcome, Summary};
use antigen_ownership::Ownership;

use crate::options::{Judging, Plan};
use crate::settings::Settings;
use crate::{Context, exclusions, server, spec};

pub async fn run(options: &Plan, context: &Context) -> Result<Summary> {
    let mut settings = Settings::load(context, &options.target, &Judging::default())?;
    let spec = spec::read(context, &settings).await?.ok_or_else(|| settings.no_spec())?;
    exclusions::resolve(&mut settings.config, &spec)?;
    let api = server::api_at(&settings.config, String::new(), String::new());
    let operations = antigen_api_author::plan(&BuiltinSettings {
        ownership: Arc::new(Ownership::new(Arc::clone(&spec), api.clone(), context.events.clone())),
        restarts: None,
        spec,
        api,
        package: String::new(),
        output: String::new(),
        style: Default::default(),
        live: false,
        requirements: Vec::new(),
        timeout: None,
        test_time: std::time::Duration::MAX,
        search_cache: None,
        secrets: context.secrets.clone(),
        events: context.events.clone(),
    })?;
    context.events.emit(Event::Planned { operations });
    Ok(Summary::new(Outcome::Success, None))
}
