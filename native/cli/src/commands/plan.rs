//! `antigen plan`: what the built-in author would try, from the spec alone.

use antigen_builtin_author::BuiltinSettings;
use antigen_engine::{Event, Outcome, Result, Summary};

use super::Context;
use crate::arguments::{Judging, Plan};
use crate::settings::Settings;
use crate::{server, spec};

pub async fn run(options: &Plan, context: &Context) -> Result<Summary> {
    let settings = Settings::load(context, &options.target, &Judging::default())?;
    let spec = spec::read(context, &settings).await?.ok_or_else(|| settings.no_spec())?;
    let operations = antigen_builtin_author::plan(&BuiltinSettings {
        spec,
        api: server::api_at(&settings.config, String::new(), String::new()),
        package: String::new(),
        live: false,
        requirements: Vec::new(),
        timeout: None,
        secrets: context.secrets.clone(),
        events: context.events.clone(),
    })?;
    context.events.emit(Event::Planned { operations });
    Ok(Summary::new(Outcome::Success, None))
}
